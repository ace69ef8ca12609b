package purge_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"gooseneck/internal/purge"
	"gooseneck/internal/purge/record"
	"gooseneck/internal/testkit/dbtest"
)

func withSideTable(d *database, key string) {
	d.Exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3)",
		"CREATE TABLE side (id int "+key+", t_id int, n int); INSERT INTO side VALUES (10, 1, 5), (11, 1, 5), (12, 2, 5), (13, 3, 5)")
}

func TestWhatTriggersChangeIsArchived(t *testing.T) {
	for name, c := range map[string]struct {
		onDelete, onInsert   string
		deleted, overwritten int64
	}{
		"delete":          {onDelete: "DELETE FROM side WHERE t_id = OLD.id", deleted: 3},
		"update":          {onDelete: "UPDATE side SET n = n - 1", overwritten: 4},
		"update of a key": {onDelete: "UPDATE side SET id = -id WHERE t_id = OLD.id", overwritten: 3},
		"update and back": {onDelete: "UPDATE side SET n = n - 1", onInsert: "UPDATE side SET n = n + 1", overwritten: 4},
		"update, then go": {onDelete: "UPDATE side SET n = 0 WHERE t_id = OLD.id; DELETE FROM side WHERE n = 0", deleted: 3},
		"only on the undo": {onDelete: "DELETE FROM side WHERE 1 = 0",
			onInsert: "UPDATE side SET n = n + 1; DELETE FROM side WHERE id = 13"},
	} {
		for _, key := range []string{"PRIMARY KEY", ""} {
			t.Run(name+" "+key, func(t *testing.T) {
				dbtest.On(t, withCapture, func(t *testing.T, d *database) {
					withSideTable(d, key)
					trigger(d, "tidy", "AFTER DELETE", "t", c.onDelete)
					if c.onInsert != "" {
						trigger(d, "again", "AFTER INSERT", "t", c.onInsert)
					}
					user := asApplication(t, d)
					roundTrip(t, d, []string{"t", "side"}, func() *deletion {
						r := remove(t, user, ids(1, 2), "table: t").want("2 0 0 0 2")
						if got := r.receipt; got.Tables["side"] != c.deleted || got.Overwritten["side"] != c.overwritten {
							t.Errorf("receipt = %+v", got)
						}
						return r
					})
					roundTrip(t, d, []string{"t", "side"}, func() *deletion {
						return remove(t, user, ids(1, 2, 3), "table: t, commit: row")
					})
				})
			})
		}
	}
}

func TestTriggersThatCannotBeArchivedAreRefused(t *testing.T) {
	for _, body := range []string{"DELETE FROM side WHERE t_id = OLD.id", "UPDATE side SET n = 0 WHERE t_id = OLD.id"} {
		t.Run(body[:6], func(t *testing.T) {
			dbtest.On(t, mysqlFamily, func(t *testing.T, d *database) {
				withSideTable(d, "PRIMARY KEY")
				trigger(d, "tidy", "AFTER DELETE", "t", body)
				tables := []string{"t", "side"}
				refused(t, d, tables, func() *deletion { return remove(t, d, ids(1), "table: t") }, "trigger tidy", "--accept-loss",
					"--no-undo")
				user := asApplication(t, d) // who may not see the trigger
				refused(t, d, tables, func() *deletion { return remove(t, user, ids(1), "table: t") }, "trigger")

				r := remove(t, d, ids(1), "table: t, accept_loss: true").want("1 0 0 0 1")
				if undone := r.undo(); r.receipt.OtherRows != 2 || undone.Unarchived != 2 || undone.Shortfall() == nil {
					t.Errorf("receipt = %+v, and of the undo %+v", r.receipt, undone)
				}
				if r := remove(t, d, ids(2), "table: t, undo: false").want("1 0 0 0 1"); r.receipt.OtherRows != 1 {
					t.Errorf("receipt = %+v", r.receipt)
				}
				d.Exec("ALTER TABLE side ENGINE = MyISAM")
				refused(t, d, tables, func() *deletion { return remove(t, d, ids(3), "table: t") }, "side, which cannot roll back")

				d.Exec("DROP TRIGGER tidy", "CREATE PROCEDURE tidy_up(gone int) "+strings.Replace(body, "OLD.id", "gone", 1))
				trigger(d, "tidy", "AFTER DELETE", "t", "CALL tidy_up(OLD.id)")
				refused(t, d, tables, func() *deletion { return remove(t, d, ids(3), "table: t") }, "side, which cannot roll back")
				// Nothing warns a user who may not see the trigger, so all that is left is to say what has happened.
				r = remove(t, user, ids(3), "table: t")
				if _, isRefusal := errors.AsType[*purge.Refusal](r.Err); isRefusal ||
					!strings.Contains(fmt.Sprint(r.Err), "those changes stand") {
					t.Errorf("error = %v", r.Err)
				}
			})
		})
	}
}

func TestReceiptCountsWhatTriggersDeleteWithoutUndo(t *testing.T) {
	dbtest.On(t, withCapture, func(t *testing.T, d *database) {
		withSideTable(d, "")
		trigger(d, "tidy", "AFTER DELETE", "t", "DELETE FROM side WHERE t_id = OLD.id")
		remove(t, d, ids(1), "table: t, undo: false").wantTables(counts{"t": 1, "side": 2})
		r := remove(t, d, ids(2), "table: t, accept_loss: true").wantTables(counts{"t": 1, "side": 1})
		if undone := r.undo(); undone.RowsRestored != 1 || undone.Unarchived != 1 {
			t.Errorf("receipt = %+v", undone)
		}
		if run, err := r.store.Find("last"); err != nil || run.Overview().State != record.PartlyUndone {
			t.Errorf("the run is %+v: %v", run.Overview(), err)
		}
	})
}

func TestTriggersThatOnlyInsertGoOnWorking(t *testing.T) {
	for _, settings := range []string{"commit: auto", "pool: p"} {
		t.Run(settings, func(t *testing.T) {
			dbtest.On(t, withUndo, func(t *testing.T, d *database) {
				family(d, "")
				d.Exec("CREATE TABLE log (what varchar(9), id int)")
				trigger(d, "gone", "AFTER DELETE", "parent", "INSERT INTO log VALUES ('gone', OLD.id)")
				trigger(d, "back", "AFTER INSERT", "parent", "INSERT INTO log VALUES ('back', NEW.id)")
				user := asApplication(t, d)
				roundTrip(t, d, []string{"parent"}, func() *deletion {
					return remove(t, user, ids(1, 2, 3), "table: parent, max_errors: 1, "+settings).
						want("3 0 1 0 2").wantTables(counts{"parent": 2})
				})
				d.WantRows("SELECT * FROM log ORDER BY 1, 2", "back|1", "back|3", "gone|1", "gone|3")
			})
		})
	}
}

func TestTombstonesAreLeftToTheirTriggers(t *testing.T) {
	dbtest.On(t, withCapture, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1); CREATE TABLE tombstone (id int PRIMARY KEY)")
		trigger(d, "gone", "AFTER DELETE", "t", "INSERT INTO tombstone VALUES (OLD.id)")
		trigger(d, "back", "AFTER INSERT", "t", "DELETE FROM tombstone WHERE id = NEW.id")
		roundTrip(t, d, []string{"t", "tombstone"}, func() *deletion { return remove(t, d, ids(1), "table: t") })
	})
}

func TestUndoPutsRightWhatAnInsertTriggerRewrites(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE payment (id int PRIMARY KEY, paid date); INSERT INTO payment VALUES (1, '2005-05-25'), (2, '2005-06-15'), " +
			"(3, NULL)")
		stamp(d, "paid_now", "INSERT", "payment", "paid", "CURRENT_DATE")
		user := asApplication(t, d)
		roundTrip(t, d, []string{"payment"}, func() *deletion { return remove(t, user, ids(1, 2, 3), "table: payment") })

		// With a trigger on updates too, only someone who may write without triggers can do it.
		stamp(d, "paid_again", "UPDATE", "payment", "paid", "CURRENT_DATE")
		if d.Kind != dbtest.SQLite {
			refused(t, d, []string{"payment"}, func() *deletion { return remove(t, user, ids(1), "table: payment") },
				`payment (id = "1"): differs in paid`)
			undone := remove(t, user, ids(1), "table: payment, accept_loss: true").undo()
			if undone.RowsRestored != 1 || undone.Shortfall() == nil ||
				fmt.Sprint(undone.Alterations) != `[payment (id = "1"): differs in paid]` {
				t.Errorf("receipt = %+v", undone)
			}
		}
		if d.Kind == dbtest.SQLite || d.Kind == dbtest.Postgres {
			roundTrip(t, d, []string{"payment"}, func() *deletion { return remove(t, d, ids(2, 3), "table: payment") })
		}
	})
}

func TestInsertTriggerOfATableWithNoKey(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int, s varchar(9)); INSERT INTO t VALUES (1, 'a'), (1, 'a'), (2, 'b')")
		stamp(d, "stamped", "INSERT", "t", "s", "'new'")
		run := func() *deletion { return remove(t, d, ids(1), "table: t, keys: id") }
		if d.Kind == dbtest.SQLite || d.Kind == dbtest.Postgres {
			roundTrip(t, d, []string{"t"}, run)
		} else {
			refused(t, d, []string{"t"}, run, "differs in s")
		}
	})
}

func TestChildrenThatAnInsertTriggerMakesGiveWayToTheArchivedOnes(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		d.Exec(`CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2);
			CREATE TABLE profile (id int PRIMARY KEY, theme varchar(9), FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE);
			INSERT INTO profile VALUES (1, 'dark')`)
		trigger(d, "welcome", "AFTER INSERT", "t", "INSERT INTO profile VALUES (NEW.id, 'default')")
		user := asApplication(t, d)
		roundTrip(t, d, []string{"t", "profile"}, func() *deletion { return remove(t, user, ids(1, 2), "table: t") })
	})
}

func TestUpdateTriggerOfAChildThatIsSetNull(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		family(d, "ON DELETE SET NULL")
		d.Exec("ALTER TABLE child ADD changed varchar(9) DEFAULT 'long ago'")
		stamp(d, "touched", "UPDATE", "child", "changed", "'today'")
		run := func() *deletion { return remove(t, d, ids(2), "table: parent") }
		if d.Kind == dbtest.SQLite || d.Kind == dbtest.Postgres {
			roundTrip(t, d, []string{"parent", "child"}, run)
		} else {
			refused(t, d, []string{"parent", "child"}, run, "differs in changed")
		}
	})
}

func TestTriggersOnAChildWithNoKeyThatIsSetNull(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		d.Exec(`CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2);
			CREATE TABLE c (id int, n int, t_id int, FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE SET NULL); INSERT INTO c VALUES (1, 5, 1), (2, 5, 2)`)
		tables := []string{"t", "c"}
		run := func() *deletion { return remove(t, d, ids(1), "table: t") }
		if slices.Contains(mysqlFamily, d.Kind) {
			stamp(d, "touched", "UPDATE", "c", "n", "0")
			refused(t, d, tables, run, "in a trial")
		} else {
			trigger(d, "back", "AFTER INSERT", "t", "UPDATE c SET n = n + 1 WHERE id = 2")
			roundTrip(t, d, tables, run)
		}
	})
}

func TestValueThatSomeoneChangedAfterATriggerIsNotOverwritten(t *testing.T) {
	dbtest.On(t, withCapture, func(t *testing.T, d *database) {
		withSideTable(d, "PRIMARY KEY")
		trigger(d, "tidy", "AFTER DELETE", "t", "UPDATE side SET n = 0 WHERE t_id = OLD.id")
		r := remove(t, d, ids(1), "table: t")
		d.Exec("UPDATE side SET n = 9 WHERE id = 10; UPDATE side SET t_id = 3 WHERE id = 11")
		if got := r.undo(); got.Conflicts != 1 || !strings.Contains(got.Conflicting[0], `side (id = "10")`) ||
			!maps.Equal(got.Reverted, counts{"side": 1}) {
			t.Errorf("receipt = %+v", got)
		}
		d.WantRows("SELECT * FROM side WHERE id < 12 ORDER BY 1", "10|1|9", "11|3|5")
	})
}

func TestCounterThatOthersMoveBeforeTheUndo(t *testing.T) {
	for added := range 4 {
		t.Run(fmt.Sprint(added), func(t *testing.T) {
			dbtest.On(t, withCapture, func(t *testing.T, d *database) {
				d.Exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3); " +
					"CREATE TABLE total (id int PRIMARY KEY, n int); INSERT INTO total VALUES (1, 3)")
				trigger(d, "fewer", "AFTER DELETE", "t", "UPDATE total SET n = n - 1")
				trigger(d, "more", "AFTER INSERT", "t", "UPDATE total SET n = n + 1")
				r := remove(t, d, ids(1, 2), "table: t")
				for i := range added {
					d.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d)", 10+i))
				}
				if undone := r.undo(); undone.Shortfall() != nil {
					t.Errorf("receipt = %+v", undone)
				}
				d.WantRows("SELECT n FROM total", fmt.Sprint(3+added))
			})
		})
	}
}

func TestChildThatIsEditedAfterItWasSetNullGetsItsReferenceBack(t *testing.T) {
	dbtest.On(t, withCapture, func(t *testing.T, d *database) {
		d.Exec(`CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1);
			CREATE TABLE c (id int PRIMARY KEY, t_id int REFERENCES t ON DELETE SET NULL, note text, version int); INSERT INTO c VALUES (7, 1, 'old', 1)`)
		stamp(d, "touched", "UPDATE", "c", "version", "OLD.version + 1")
		r := remove(t, d, ids(1), "table: t")
		d.Exec("UPDATE c SET note = 'new'")
		if undone := r.undo(); undone.Shortfall() != nil {
			t.Errorf("receipt = %+v", undone)
		}
		d.WantRows("SELECT t_id, note FROM c", "1|new")
	})
}

func TestTriggerThatReplacesRowsIsRefused(t *testing.T) {
	dbtest.On(t, withCapture, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2); CREATE TABLE total (n int); " +
			"INSERT INTO total VALUES (2)")
		trigger(d, "recount", "AFTER DELETE", "t", "DELETE FROM total; INSERT INTO total SELECT count(*) FROM t")
		refused(t, d, []string{"t", "total"}, func() *deletion { return remove(t, d, ids(1), "table: t") }, "replaces rows of total")
	})
}

func TestRowThatATriggerReplacesUnderItsKeyComesBack(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3)",
		"CREATE TABLE total (name text PRIMARY KEY, n int); INSERT INTO total VALUES ('t', 3)")
	const recount = "INSERT OR REPLACE INTO total SELECT 't', count(*) FROM t"
	run := func() *deletion { return remove(t, d, ids(1, 2), "table: t").wantTables(counts{"t": 2}) }
	trigger(d, "fewer", "AFTER DELETE", "t", recount)
	roundTrip(t, d, []string{"t", "total"}, run)
	trigger(d, "more", "AFTER INSERT", "t", recount)
	roundTrip(t, d, []string{"t", "total"}, run)
}

func TestValuesInVirtualTablesAreNotLost(t *testing.T) {
	for name, sql := range map[string]string{
		"overwritten": `CREATE VIRTUAL TABLE v USING fts5(tags); INSERT INTO v VALUES ('precious');
			CREATE TRIGGER gone AFTER DELETE ON t BEGIN UPDATE v SET tags = ''; END`,
		"back as a default": `CREATE VIRTUAL TABLE v USING rtree(id, x0, x1); INSERT INTO v VALUES (1, 5, 9);
			CREATE TRIGGER gone AFTER DELETE ON t BEGIN DELETE FROM v WHERE id = OLD.id; END;
			CREATE TRIGGER back AFTER INSERT ON t BEGIN INSERT INTO v VALUES (NEW.id, 0, 0); END`,
	} {
		t.Run(name, func(t *testing.T) {
			d := dbtest.New(t, dbtest.SQLite)
			d.Exec("CREATE TABLE t (id integer PRIMARY KEY); INSERT INTO t VALUES (1)", sql)
			refused(t, d, []string{"t", "v"}, func() *deletion { return remove(t, d, ids(1), "table: t") }, "virtual table v")
		})
	}
}

func TestUnusualTriggersOnPostgres(t *testing.T) {
	const function = "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN %s; RETURN NULL; END$$; "
	const tidy = "DELETE FROM side WHERE t_id = OLD.id"
	const forStatement = "CREATE TRIGGER g AFTER DELETE ON t EXECUTE FUNCTION f()"
	for name, c := range map[string]struct{ sql, refusal string }{
		"deferred": {sql: fmt.Sprintf(function, tidy) +
			"CREATE CONSTRAINT TRIGGER g AFTER DELETE ON t DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION f()"},
		"for the statement": {sql: fmt.Sprintf(function, "DELETE FROM side WHERE t_id IN (SELECT id FROM gone)") +
			"CREATE TRIGGER g AFTER DELETE ON t REFERENCING OLD TABLE AS gone EXECUTE FUNCTION f()"},
		"rule": {sql: "CREATE TABLE below (id int REFERENCES t ON DELETE CASCADE); CREATE RULE g AS ON DELETE TO t DO ALSO " + tidy},
		"soft delete": {sql: fmt.Sprintf(function,
			"UPDATE t SET id = -id WHERE id = OLD.id") + "CREATE TRIGGER g BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION f()"},
		"partitions": {sql: `DROP TABLE side; CREATE TABLE side (t_id int, at timestamptz) PARTITION BY LIST (t_id);
			CREATE TABLE one PARTITION OF side FOR VALUES IN (1); CREATE TABLE rest PARTITION OF side DEFAULT;
			INSERT INTO side VALUES (1, now()), (2, now()), (3, now());` + fmt.Sprintf(function, tidy) +
			"CREATE TRIGGER g AFTER DELETE ON t FOR EACH ROW EXECUTE FUNCTION f()"},
		"truncate": {fmt.Sprintf(function, "TRUNCATE side") + "CREATE TRIGGER g AFTER DELETE ON t EXECUTE FUNCTION f()",
			"drops side"},
		"dropped table":    {fmt.Sprintf(function, "DROP TABLE side") + forStatement, "drops a table"},
		"dropped column":   {fmt.Sprintf(function, "ALTER TABLE side DROP n") + forStatement, "drops side"},
		"table made again": {fmt.Sprintf(function, "DROP TABLE side; CREATE TABLE side (id int PRIMARY KEY)") + forStatement, "drops side"},
		"temporary table":  {sql: fmt.Sprintf(function, "CREATE TEMP TABLE scratch (id int); DROP TABLE scratch") + forStatement},
		"new table":        {sql: fmt.Sprintf(function, "CREATE TABLE log AS SELECT 1 id") + forStatement},
		"move between partitions": {`DROP TABLE side; CREATE TABLE side (t_id int, state text) PARTITION BY LIST (state);
			CREATE TABLE live PARTITION OF side FOR VALUES IN ('live'); CREATE TABLE rest PARTITION OF side DEFAULT; INSERT INTO side VALUES (1, 'live');` +
			fmt.Sprintf(function, "UPDATE side SET state = 'dead'") + forStatement, "moves them between partitions"},
		"foreign table": {`CREATE EXTENSION postgres_fdw; DO $$BEGIN EXECUTE format(
				'CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host %L, port %L, dbname %L)', host(inet_server_addr()), inet_server_port(), current_database());
			END$$; CREATE USER MAPPING FOR PUBLIC SERVER s OPTIONS (user 'postgres');
			 CREATE FOREIGN TABLE far (t_id int) SERVER s OPTIONS (table_name 'side');` +
			fmt.Sprintf(function, "DELETE FROM far") + "CREATE TRIGGER g AFTER DELETE ON t EXECUTE FUNCTION f()",
			"far, or writes to it on another server"},
		"large object": {"SELECT lo_create(id) FROM t;" + fmt.Sprintf(function, "PERFORM lo_unlink(OLD.id)") +
			"CREATE TRIGGER g AFTER DELETE ON t FOR EACH ROW EXECUTE FUNCTION f()", "large objects"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := dbtest.New(t, dbtest.Postgres)
			withSideTable(d, "PRIMARY KEY")
			d.Exec(c.sql)
			run := func() *deletion { return remove(t, d, ids(1, 2), "table: t") }
			if c.refusal != "" {
				refused(t, d, []string{"t", "side"}, run, c.refusal)
			} else {
				roundTrip(t, d, []string{"t", "side"}, run)
			}
		})
	}
}

func TestSQLiteTablesWithSearchIndexes(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec(`CREATE TABLE t (id integer PRIMARY KEY, body text, x real);
		CREATE VIRTUAL TABLE words USING fts5(body, content = t, content_rowid = id); CREATE VIRTUAL TABLE places USING rtree(id, x0, x1)`)
	trigger(d, "back", "AFTER INSERT", "t",
		"INSERT INTO words (rowid, body) VALUES (NEW.id, NEW.body); INSERT INTO places VALUES (NEW.id, NEW.x, NEW.x)")
	trigger(d, "gone", "AFTER DELETE", "t",
		"INSERT INTO words (words, rowid, body) VALUES ('delete', OLD.id, OLD.body); DELETE FROM places WHERE id = OLD.id")
	d.Exec("INSERT INTO t VALUES (1, 'grey goose', 1), (2, 'grey heron', 2); CREATE VIEW grey AS SELECT rowid FROM words('grey')")
	tables := []string{"t", "grey", "places"}
	roundTrip(t, d, tables, func() *deletion {
		defer d.WantRows("SELECT * FROM grey", "2")
		return remove(t, d, ids(1), "table: t").wantTables(counts{"t": 1})
	})
	d.Exec("INSERT INTO words (words, rank) VALUES ('integrity-check', 1); DROP TRIGGER back")
	refused(t, d, tables, func() *deletion { return remove(t, d, ids(1), "table: t") }, "virtual table places")
}
