package purge_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gooseneck/internal/db"
	"gooseneck/internal/purge"
	"gooseneck/internal/purge/record"
	"gooseneck/internal/testkit/dbtest"
)

func family(d *database, rule string) {
	d.Exec(`CREATE TABLE parent (id int PRIMARY KEY);
		CREATE TABLE child (id int PRIMARY KEY, parent_id int, FOREIGN KEY (parent_id) REFERENCES parent (id) ` + rule + `);
		INSERT INTO parent VALUES (1), (2), (3), (4), (5), (6); INSERT INTO child VALUES (10, 2), (11, 2), (12, 5)`)
}

func (r *deletion) transactions() []*record.Transaction {
	r.t.Helper()
	run, err := r.store.Find("last")
	if err != nil {
		r.t.Fatal(err)
	}
	deletes, err := run.Deletes()
	if err != nil {
		r.t.Fatal(err)
	}
	_, history, err := deletes[0].Status()
	if err != nil {
		r.t.Fatal(err)
	}
	return history.Committed
}

func TestOnlyGuiltyKeysAreRejected(t *testing.T) {
	for _, settings := range []string{"commit: auto", "commit: row", "commit: all", "commit: 4, batch_size: 3", "pool: p"} {
		t.Run(settings, func(t *testing.T) {
			dbtest.Each(t, func(t *testing.T, d *database) {
				family(d, "")
				r := remove(t, d, ids(6, 2, 1, 5, 2, 9, 3), "table: parent, status_field: outcome, max_errors: 2, "+settings).
					want("7 0 3 1 3")
				r.WantRows(t, "delete", "6|deleted", "2|error", "1|deleted", "5|error", "2|error", "9|not found", "3|deleted")
				d.WantRows("SELECT id FROM parent ORDER BY 1", "2", "4", "5")
			})
		})
	}
}

func TestDeferredConstraintRejectsItsKey(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.SQLite, dbtest.Postgres}, func(t *testing.T, d *database) {
		family(d, "DEFERRABLE INITIALLY DEFERRED")
		remove(t, d, ids(1, 2, 3), "table: parent, max_errors: 1").want("3 0 1 0 2")
		// In a pool, the children may go after their parent.
		r := runWith(t, pipeline(d, ids(2), "table: parent, pool: p")+
			"  - {name: children, delete: {connection: db, pool: p, table: child, keys: [{column: parent_id, field: id}]}}",
			purge.Supervisor{})
		r.WantRows(t, "children", "2")
		d.WantRows("SELECT id FROM parent UNION ALL SELECT id FROM child ORDER BY 1", "4", "5", "6", "12")
	})
}

func TestAFailureKeepsWhatCameBeforeItInKeyOrder(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		family(d, "")
		remove(t, d, ids(6, 5, 4, 3, 1), "table: parent, commit: all").WantError(t, "row 2")
		d.WantRows("SELECT count(*) FROM parent", "6")
		r := remove(t, d, ids(6, 5, 4, 3, 1), "table: parent, commit: 2")
		r.WantError(t, "row 2", "a key was rejected")
		d.WantRows("SELECT id FROM parent ORDER BY 1", "2", "4", "5", "6")
		if got := r.receipt; got.RowsDeleted != 2 || got.KeysPending != 3 || !got.Resumable {
			t.Errorf("receipt = %+v", got)
		}
	})
}

func TestCompositeKeysGoInThePrimaryKeysOrder(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (a int, b varchar(5), PRIMARY KEY (a, b)); INSERT INTO t VALUES (1, 'z'), (2, 'y'), (3, 'x')",
			"CREATE TABLE child (a int, b varchar(5), FOREIGN KEY (a, b) REFERENCES t (a, b)); INSERT INTO child VALUES (2, 'y')")
		r := remove(t, d, grid("b, a", "[x, 3], [y, 2], [z, 1]"), "table: t, keys: [b, a], commit: 1, batch_size: 1")
		r.WantError(t, `key "y", "2"`)
		d.WantRows("SELECT a FROM t ORDER BY 1", "1", "2") // a commit for each row keeps the input's order

		d.Exec("INSERT INTO t VALUES (0, 'zz'), (3, 'a'), (4, 'b')")
		remove(t, d, grid("b, a", "[a, 3], [b, 4], [y, 2], [z, 1], [zz, 0]"), "table: t, keys: [b, a], commit: 2").
			WantError(t, `key "y", "2"`)
		d.WantRows("SELECT a FROM t ORDER BY 1", "2", "3", "4")
	})
}

func TestErrorHopAndItsLimits(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		family(d, "")
		run := func(limits string) *deletion {
			text := strings.Replace(pipeline(d, ids(1, 2, "x", 5), "table: parent"), "name: delete,",
				"name: delete, on_error: {step: bad, code_field: code"+limits+"},", 1)
			return runWith(t, text+"  - {name: bad, dummy: }", purge.Supervisor{})
		}
		run(", max_errors: 2").WantError(t, "3 keys were rejected, and the limit is 2")
		run(", max_percent: 70").WantError(t, "3 keys were rejected, and the limit is 2")
		d.WantRows("SELECT count(*) FROM parent", "6")
		r := run("").want("4 0 3 0 1")
		r.WantRows(t, "delete", "1")
		r.WantRows(t, "bad", "2|DEL001", "x|DEL001", "5|DEL001")
	})
}

func TestPoolIsOneTransaction(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		family(d, "")
		undo := fmt.Sprint("undo: ", d.Conn().Traits().ReadsForeignKeys)
		text := func(parents string) string {
			return pipeline(d, "table_input: {connection: db, pool: p, sql: 'SELECT id FROM parent WHERE id < 3 ORDER BY 1'}",
				"pool: p, table: child, keys: [{column: parent_id, field: id}]") +
				"  - {name: parents, delete: {connection: db, pool: p, " + undo + ", table: " + parents + "}}"
		}
		failed := runWith(t, text("missing"), purge.Supervisor{})
		failed.WantError(t, `no table "missing"`)
		if failed.receipt.RowsDeleted != 0 || failed.receipt.Resumable {
			t.Errorf("the receipt of a rollback is %+v", failed.receipt)
		}
		d.WantRows("SELECT count(*) FROM child", "3")
		r := runWith(t, text("parent"), purge.Supervisor{}).want("2 0 0 0 2")
		d.WantRows("SELECT count(*) FROM child UNION ALL SELECT count(*) FROM parent", "1", "4")
		if d.Conn().Traits().ReadsForeignKeys && r.undo().RowsRestored != 4 {
			t.Error("undo did not restore the parents and then their children")
		}
	})
}

func TestReceiptsComeInTheOrderOfTheSteps(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	family(d, "")
	r := runWith(t, pipeline(d, ids(2), "table: child, keys: [{column: parent_id, field: id}]")+"  - delete: {connection: db, table: "+
		"parent}\n    name: parents", purge.Supervisor{})
	var tables []string
	for _, report := range r.Program.Reports() {
		tables = append(tables, report.(record.Receipt).Table)
	}
	if fmt.Sprint(tables) != "[child parent]" {
		t.Errorf("the receipts are of %v: %v", tables, r.Err)
	}
}

func TestAnAbortElsewhereStopsTheDelete(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	family(d, "")
	runWith(t, fmt.Sprintf(`
steps:
  - %s
  - {validate: {keep: passing, rules: [{field: id, matches: '\d'}]}, on_error: abort}
  - delete: {connection: %q, table: parent}
  - abort:`, ids(1, 3, "x"), d.URL), purge.Supervisor{}).WantError(t, "abort")
	d.WantRows("SELECT count(*) FROM parent", "6")
}

func TestGuards(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int, keep int); CREATE INDEX i ON t (id); INSERT INTO t VALUES (1, 0), (1, 0), (1, 1), (2, 1), (3, 0)")
		remove(t, d, ids(1, 2), "table: t, keys: id, commit: row, max_rows: 3").wantRefusal("4 rows of t would go")
		remove(t, d, ids(1), "table: t, keys: id, where: 'keep = 0) OR (1 = 1'").WantError(t, "parentheses")
		d.WantRows("SELECT count(*) FROM t", "5")
		const settings = "table: t, keys: id, max_rows: 2, where: 'keep = 0 OR t.keep = 7 -- not the others'"
		if spared := plan(t, d, ids(1, 2), settings).want("2 0 0 1 2").plan.RowsSpared; spared != 2 {
			t.Errorf("spared = %d", spared)
		}
		if p := plan(t, d, ids(1, 2, 9), settings).want("3 0 0 2 2").plan; p.KeysSpared != 1 || len(p.Spared) != 1 || len(p.NotFound) != 1 {
			t.Errorf("spared %d keys, %q; not found %q", p.KeysSpared, p.Spared, p.NotFound)
		}
		// Rows that come after the plan count too.
		runWith(t, pipeline(d, ids(1, 2), settings), purge.Supervisor{Confirm: func(*purge.Plan) error {
			d.Exec("INSERT INTO t VALUES (2, 0)")
			return nil
		}}).wantRefusal("3 rows of t would go")
		remove(t, d, ids(1), settings).want("1 0 0 0 2")
		d.WantRows("SELECT * FROM t ORDER BY 1, 2", "1|1", "2|0", "2|1", "3|0")
	})
}

func TestTableThatCannotRollBack(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.MariaDB, dbtest.MySQL}, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int PRIMARY KEY) ENGINE = MyISAM; INSERT INTO t VALUES (1), (2), (3)")
		remove(t, d, ids(1, 2), "table: t").wantRefusal("cannot roll back")
		for _, settings := range []string{"commit: row", "commit: 100, row_by_row: true"} {
			roundTrip(t, d, []string{"t"}, func() *deletion { return remove(t, d, ids(1, 2, 9), "table: t, "+settings).want("3 0 0 1 2") })
		}
	})
}

func TestTriggerThatKeepsARow(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.SQLite, dbtest.Postgres}, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)", d.Pick(texts{
			dbtest.SQLite: "CREATE TRIGGER keep BEFORE DELETE ON t WHEN old.id = 2 BEGIN SELECT RAISE(IGNORE); END",
			dbtest.Postgres: `CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN CASE WHEN old.id <> 2 THEN old END; END$$;
				CREATE TRIGGER keep BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION keep()`,
		}))
		roundTrip(t, d, []string{"t"}, func() *deletion { return remove(t, d, ids(1, 2), "table: t").want("2 0 0 1 1") })
	})
}

func TestOneKeyWithManyRowsGoesInParts(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		// The rate makes the bound on a transaction 5,000 rows.
		const settings = "keys: id, rate: 20000, table: "
		for table, key := range map[string]string{"keyed": "PRIMARY KEY", "unkeyed": ""} {
			d.Exec("CREATE TABLE " + table + " (n int " + key + ", id int); CREATE INDEX i" + table + " ON " + table + " (id)")
			fill(d, table, "n, CASE WHEN n <= 12000 THEN 2 ELSE n % 4 END", 12_100)
			roundTrip(t, d, []string{table}, func() *deletion {
				r := remove(t, d, ids(1, 2, 3, 4), settings+table).want("4 0 0 1 12075")
				for _, tx := range r.transactions() {
					if tx.Matched > 5000 && (key != "" || d.Conn().Traits().Returning) {
						t.Errorf("a transaction took %d rows of %s", tx.Matched, table)
					}
				}
				return r
			})
		}
	})
}

func TestSeveralConnections(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE child (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id))")
		fill(d, "t", "n", 30_000)
		d.Exec("INSERT INTO child VALUES (25500)")
		r := remove(t, d, query("SELECT id FROM t ORDER BY id DESC"), "table: t, connections: 4, commit: 1000")
		r.WantError(t, "row 4501")
		d.WantRows("SELECT min(id), count(*) FROM t", "25001|5000")
		if r.receipt.RowsDeleted != 25_000 {
			t.Errorf("receipt = %+v", r.receipt)
		}
	})
}

func TestKeysWithManyRowsOnSeveralConnections(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.Postgres}, func(t *testing.T, d *database) {
		// One key in the middle has more rows than a transaction may take.
		d.Exec(`CREATE TABLE t (id int PRIMARY KEY, owner int); CREATE INDEX ON t (owner);
			INSERT INTO t SELECT n, CASE WHEN n <= 9000 THEN n % 3000 ELSE 1500 END FROM generate_series(1, 115000) n`)
		keys := query("SELECT n AS owner FROM generate_series(100, 3099) n")
		roundTrip(t, d, []string{"t"}, func() *deletion {
			r := remove(t, d, keys, "table: t, keys: [owner], connections: 3").want("3000 0 0 100 114700")
			d.WantRows("SELECT count(*), max(owner) FROM t", "300|99")
			return r
		})
	})
}

func TestTwoSpellingsOfAKeyOnSeveralConnections(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.Postgres, dbtest.MariaDB, dbtest.MySQL}, func(t *testing.T, d *database) {
		if d.Kind == dbtest.Postgres {
			d.Exec("CREATE EXTENSION citext; CREATE TABLE t (code citext PRIMARY KEY)")
		} else {
			d.Exec("CREATE TABLE t (code varchar(20) COLLATE utf8mb4_general_ci PRIMARY KEY)")
		}
		fill(d, "t", "concat('k', n)", 11_000)
		// Each connection gets all rows, in its own spelling.
		keys := query("SELECT code FROM t WHERE code <> 'k1' UNION ALL SELECT upper(code) FROM t WHERE code <> 'k1'")
		roundTrip(t, d, []string{"t"}, func() *deletion {
			r := remove(t, d, keys, "table: t, commit: 10999, retries: 0, lock_wait: 20ms").want("21998 0 0 10999 10999")
			if first := r.transactions()[0]; first.Matched != 10_999 {
				t.Errorf("the first spelling took %d rows", first.Matched)
			}
			return r
		})
	})
}

// hold locks a row of parent from another session, until release is called.
func hold(t *testing.T, d *database) (release func()) {
	other := d.Open()
	if err := other.Begin(t.Context(), db.ReadWrite); err != nil {
		t.Fatal(err)
	}
	if _, err := other.Exec(t.Context(), "UPDATE parent SET id = id WHERE id = 3"); err != nil {
		t.Fatal(err)
	}
	return func() { other.Close() }
}

func TestLockedRowsAreTriedAgain(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		family(d, "")
		release := hold(t, d)
		remove(t, d, ids(1, 3), "table: parent, lock_wait: 20ms, retries: 1").WantError(t, "after 2 tries")
		d.WantRows("SELECT count(*) FROM parent", "6")
		time.AfterFunc(1200*time.Millisecond, release)
		roundTrip(t, d, []string{"parent"}, func() *deletion {
			return remove(t, d, ids(1, 3), "table: parent, lock_wait: 20ms").want("2 0 0 0 2")
		})
	})
}

func TestThrottleAndPauseHoldTheDelete(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.SQLite, dbtest.Postgres, dbtest.MariaDB}, func(t *testing.T, d *database) {
		family(d, "")
		d.Exec("CREATE TABLE replica (seconds int); INSERT INTO replica VALUES (NULL)")
		remove(t, d, ids(1), "table: parent, throttle_query: select nonsense").WantError(t, "the throttle query")
		pause := filepath.Join(t.TempDir(), "pause")
		if err := os.WriteFile(pause, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		text := pipeline(d, ids(1), "table: parent, throttle_query: select seconds from replica, throttle_above: 5, pause_file: "+pause)
		done := make(chan *deletion)
		go func() { done <- runWith(t, text, purge.Supervisor{}) }()
		for _, ease := range []func(){func() { os.Remove(pause) }, func() { d.Exec("UPDATE replica SET seconds = 6") },
			func() { d.Exec("UPDATE replica SET seconds = 5") }} {
			time.Sleep(400 * time.Millisecond)
			d.WantRows("SELECT count(*) FROM parent", "6")
			ease()
		}
		(<-done).want("1 0 0 0 1")
	})
}

func TestPlan(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		d.Exec(`CREATE TABLE t (id int PRIMARY KEY, team int, name varchar(9));
			INSERT INTO t VALUES (1, 1, 'a'), (2, 1, NULL), (3, 2, 'c'), (4, 3, 'd')`)
		for table, rule := range map[string]string{"blocks": "", "goes": "ON DELETE CASCADE", "stays": "ON DELETE SET NULL"} {
			d.Exec("CREATE TABLE " + table + " (t_id int, FOREIGN KEY (t_id) REFERENCES t (id) " + rule + "); " +
				"INSERT INTO " + table + " VALUES (3), (3), (4)")
		}
		d.Exec("INSERT INTO goes VALUES (1), (2), (2); INSERT INTO stays VALUES (1)", d.Pick(texts{
			"":               "CREATE TRIGGER audit AFTER DELETE ON goes FOR EACH ROW BEGIN DELETE FROM stays WHERE 0; END",
			dbtest.SQLServer: "CREATE TRIGGER audit ON goes AFTER DELETE AS SET NOCOUNT ON",
			dbtest.Postgres: "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN old; END$$; " +
				"CREATE TRIGGER audit AFTER DELETE ON goes EXECUTE FUNCTION f()",
		}))
		tables := []string{"t", "blocks", "goes", "stays"}
		before := contents(d, tables...)
		r := plan(t, d, ids(1, 2, 7), "table: t, keys: [{column: team, field: id}]").want("3 0 1 1 2").wantTables(counts{"t": 2, "goes": 3})
		p := r.plan
		var references []string
		for _, reference := range p.References {
			references = append(references, fmt.Sprint(reference.Table, " ", reference.Effect, " ", reference.Rows))
		}
		got := fmt.Sprintln(p.TableRows, p.KeysSeveral, p.Several, p.NotFound, references, len(p.Sample))
		if want := `4 1 [row 1 (key "1"): 2 rows] [row 3 (key "7")] [blocks block 2 goes cascade 3 stays set null 1] 2` + "\n"; got != want {
			t.Errorf("got  %swant %s", got, want)
		}
		warnings := strings.Join(p.Warnings, "\n")
		for _, part := range []string{"would stop part of the way", "trigger audit", "t_team_idx",
			d.Pick(texts{"": "goes_t_id_idx", dbtest.MariaDB: ""})} {
			if !strings.Contains(warnings, part) {
				t.Errorf("the warnings lack %q:\n%s", part, warnings)
			}
		}
		if runs, _ := r.store.List(); len(runs) > 0 || !slices.Equal(before, contents(d, tables...)) {
			t.Error("the plan changed something")
		}
		// The cures work.
		for _, warning := range p.Warnings {
			if _, cure, found := strings.Cut(warning, "The cure: "); found {
				d.Exec(cure)
			}
		}
		if left := strings.Join(plan(t, d, ids(1), "table: t, keys: [{column: team, field: id}]").plan.Warnings,
			""); strings.Contains(left, "index") {
			t.Errorf("after the cures: %s", left)
		}
	})
}

func TestUserWithFewPrivileges(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, d *database) {
		family(d, "ON DELETE CASCADE")
		user := d.Name
		d.Exec("CREATE USER " + user + "; GRANT SELECT ON parent TO " + user + "; GRANT SELECT, REFERENCES ON child TO " + user)
		defer d.Exec(d.Pick(texts{dbtest.Postgres: "DROP OWNED BY " + user}), "DROP USER "+user)
		text := strings.Replace(pipeline(d, ids(2), "table: parent"), "//"+d.User+"@", "//"+user+"@", 1)
		if d.Kind != dbtest.Postgres { // they hide the foreign keys of tables on which a user has no privilege
			runWith(t, text, purge.Supervisor{}).wantRefusal("may see only some tables", "GRANT SELECT ON", "--no-undo")
			runWith(t, text, purge.Supervisor{DryRun: true}).wantRefusal("may see only some tables")
			d.Exec("GRANT SELECT ON " + d.Name + ".* TO " + user)
		}
		r := runWith(t, text, purge.Supervisor{DryRun: true}).want("1 0 0 0 1")
		for _, part := range []string{"lacks the DELETE privilege on parent", "lacks the INSERT privilege on child"} {
			if !strings.Contains(strings.Join(r.plan.Warnings, "\n"), part) {
				t.Errorf("the warnings lack %q: %q", part, r.plan.Warnings)
			}
		}
		// That is all that the database asks of a DELETE that cascades.
		d.Exec("GRANT DELETE ON parent TO " + user)
		runWith(t, text, purge.Supervisor{}).wantTables(counts{"parent": 1, "child": 2})
	})
}

func TestLockOnAnotherRowHoldsNothingUp(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE parent (id int PRIMARY KEY, note text)")
		fill(d, "parent", "n, 'text'", 1200)
		d.Exec(d.Pick(texts{dbtest.Postgres: "ANALYZE parent", "": "ANALYZE TABLE parent"}))
		defer hold(t, d)()
		// With so many of its keys, reading the whole table looks cheaper to MySQL and MariaDB.
		remove(t, d, query("SELECT id FROM parent WHERE id > 200"), "table: parent, lock_wait: 20ms, retries: 0").want("1000 0 0 0 1000")
	})
}
