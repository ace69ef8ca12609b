package purge_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"gooseneck/internal/purge"
	"gooseneck/internal/testkit/dbtest"
)

func TestSchemaThatChangesAfterItWasRead(t *testing.T) {
	const late = "CREATE TABLE late (id int PRIMARY KEY, t_id int, FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE %s); " +
		"INSERT INTO late VALUES (7, 1)"
	for name, c := range map[string]struct{ change, query, want string }{
		"cascade":        {fmt.Sprintf(late, "CASCADE"), "SELECT * FROM late", "7|1"},
		"set null":       {fmt.Sprintf(late, "SET NULL"), "SELECT * FROM late", "7|1"},
		"blocking key":   {fmt.Sprintf(late, "RESTRICT"), "SELECT * FROM late", "7|1"},
		"new column":     {"ALTER TABLE t ADD extra int; UPDATE t SET extra = 42", "SELECT * FROM t WHERE id = 1", "1|a|42"},
		"dropped column": {"ALTER TABLE t DROP COLUMN s", "SELECT * FROM t WHERE id = 1", "1"},
	} {
		t.Run(name, func(t *testing.T) {
			dbtest.On(t, withUndo, func(t *testing.T, d *database) {
				d.Exec("CREATE TABLE t (id int PRIMARY KEY, s varchar(9)); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
				user := asApplication(t, d)
				r := removeAfter(t, user, ids(1), "table: t, cascade: true", func() {
					d.Exec(c.change, d.Pick(texts{dbtest.Postgres: grantToApplication(d)}))
				}).want("1 0 0 0 1")
				if got := r.receipt.Tables["late"] + r.receipt.Cleared["late"]; (got == 1) != strings.Contains(c.change, "late") {
					t.Errorf("receipt = %+v", r.receipt)
				}
				if undone := r.undo(); undone.Shortfall() != nil {
					t.Errorf("receipt = %+v", undone)
				}
				d.WantRows(c.query, c.want)
			})
		})
	}
}

func TestKeyColumnThatChangesItsTypeStopsTheDelete(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
		removeAfter(t, d, ids(1), "table: t", func() {
			d.Exec(d.Pick(texts{dbtest.Postgres: "ALTER TABLE t ALTER id TYPE text", "": "ALTER TABLE t MODIFY id varchar(9)"}))
		}).wantRefusal("key column id of t")
		d.WantRows("SELECT * FROM t", "1")
	})
}

func TestChildrenAreSoughtByTheKeysOwnOperator(t *testing.T) {
	for name, c := range map[string]struct{ parent, child, parentKey, childKey string }{
		"citext":        {"other.citext", "other.citext", "a@x", "A@X"},
		"padded parent": {"char(5)", "text", "ab", "ab  "},
		"padded child":  {"text", "char(5)", "ab", "ab"},
		"numeric":       {"numeric", "int", "1.0", "1"},
	} {
		for _, rule := range []string{"CASCADE", "SET NULL", "RESTRICT"} {
			t.Run(name+" "+rule, func(t *testing.T) {
				t.Parallel()
				d := dbtest.New(t, dbtest.Postgres)
				d.Exec("CREATE SCHEMA other; CREATE EXTENSION citext SCHEMA other", fmt.Sprintf(`
					CREATE TABLE t (id int PRIMARY KEY, k %s UNIQUE, UNIQUE (id, k)); INSERT INTO t VALUES (1, '%s');
					CREATE TABLE c (id int PRIMARY KEY, k %s REFERENCES t (k) ON DELETE %s); INSERT INTO c VALUES (1, '%s');
					CREATE TABLE pair (id int, k %[3]s, FOREIGN KEY (id, k) REFERENCES t (id, k) ON DELETE %s); INSERT INTO pair VALUES (1, '%s')`,
					c.parent, c.parentKey, c.child, rule, c.childKey))
				if got := plan(t, d, ids(1), "table: t, cascade: true").receipt; got.RowsChanged() != 3 {
					t.Errorf("plan = %+v", got)
				}
				roundTrip(t, d, []string{"t", "c", "pair"}, func() *deletion { return remove(t, d, ids(1), "table: t, cascade: true") })
				if name == "citext" {
					remove(t, d, ids("A@x"), "table: t, cascade: true, keys: [{column: k, field: id}]").want("1 0 0 0 1")
				}
			})
		}
	}
}

func TestForeignKeyThatDoesNotAct(t *testing.T) {
	for name, change := range map[string]string{
		"triggers disabled": "ALTER TABLE parent DISABLE TRIGGER ALL",
		"replica role":      "ALTER DATABASE {db} SET session_replication_role = replica",
		"not enforced":      "ALTER TABLE child ALTER CONSTRAINT child_parent_id_fkey NOT ENFORCED",
	} {
		t.Run(name, func(t *testing.T) {
			d := dbtest.New(t, dbtest.Postgres)
			if name == "not enforced" && !d.AtLeast(18) {
				t.Skip("it needs PostgreSQL 18")
			}
			family(d, "ON DELETE CASCADE")
			d.Exec("ALTER TABLE child DROP CONSTRAINT child_pkey", strings.ReplaceAll(change, "{db}", d.Name))
			planned := plan(t, d, ids(2), "table: parent").wantTables(counts{"parent": 1}).plan
			if !strings.Contains(fmt.Sprint(planned.Warnings), "does not act on foreign key child_parent_id_fkey") {
				t.Errorf("warnings = %q", planned.Warnings)
			}
			roundTrip(t, d, []string{"parent", "child"}, func() *deletion {
				return remove(t, d, ids(2), "table: parent").wantTables(counts{"parent": 1})
			})
		})
	}
}

func TestChildThatIsSetNullIntoAnotherPartition(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec(`CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2);
		CREATE TABLE c (id int, t_id int REFERENCES t ON DELETE SET NULL) PARTITION BY LIST (t_id);
		CREATE TABLE one PARTITION OF c FOR VALUES IN (1); CREATE TABLE rest PARTITION OF c DEFAULT; INSERT INTO c VALUES (10, 1), (20, 2)`)
	roundTrip(t, d, []string{"t", "c"}, func() *deletion { return remove(t, d, ids(1, 2), "table: t").wantTables(counts{"t": 2}) })
	stamp(d, "same", "INSERT", "t", "id", "NEW.id")
	refused(t, d, []string{"t", "c"}, func() *deletion { return remove(t, d, ids(1), "table: t") }, "left its partition")
}

func TestUndoOfSetDefaultInAKey(t *testing.T) {
	for _, key := range []string{"t_id", "t_id, n"} {
		t.Run(key, func(t *testing.T) {
			dbtest.On(t, withCapture, func(t *testing.T, d *database) {
				d.Exec(`CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (0), (1), (2);
					CREATE TABLE c (t_id int NOT NULL DEFAULT 0 REFERENCES t ON DELETE SET DEFAULT, n int NOT NULL, PRIMARY KEY (` + key + `));
					INSERT INTO c VALUES (1, 7), (2, 7)`)
				roundTrip(t, d, []string{"t", "c"}, func() *deletion { return remove(t, d, ids(1), "table: t") })
			})
		})
	}
}

func TestChildWithNoKeyBesideOneThatIsNearlyAlike(t *testing.T) {
	dbtest.On(t, mysqlFamily, func(t *testing.T, d *database) {
		d.Exec(`CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1);
			CREATE TABLE c (s varchar(9) CHARACTER SET latin1, b blob, x double, t_id int, FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE SET NULL);
			INSERT INTO c VALUES ('É', 'b', 0.1, NULL), ('é', NULL, 0.1, NULL), ('é', 'b', 0.2, NULL), ('é', 'b', 0.1, 1)`)
		roundTrip(t, d, []string{"t", "c"}, func() *deletion { return remove(t, d, ids(1), "table: t") })
	})
}

func TestErrorValueOfAnEnumComesBack(t *testing.T) {
	dbtest.On(t, mysqlFamily, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int PRIMARY KEY, e enum('', 'a')); INSERT IGNORE INTO t VALUES (1, 'none'), (2, ''), (3, 'a')")
		roundTrip(t, d, []string{"t"}, func() *deletion { return remove(t, d, ids(1, 2, 3), "table: t") })
		d.WantRows("SELECT e + 0 FROM t ORDER BY id", "0", "1", "2")
	})
}

func TestTemporalKeys(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	if !d.AtLeast(18) {
		t.Skip("it needs PostgreSQL 18")
	}
	d.Exec(`CREATE EXTENSION btree_gist; CREATE TABLE room (id int, during int4range, PRIMARY KEY (id, during WITHOUT OVERLAPS));
		CREATE TABLE stay (id int, during int4range, FOREIGN KEY (id, PERIOD during) REFERENCES room (id, PERIOD during));
		INSERT INTO room VALUES (1, '[0,10)'), (1, '[10,20)'), (2, '[0,10)'); INSERT INTO stay VALUES (1, '[2,3)'), (1, '[9,11)'), (2, '[1,2)')`)
	plan(t, d, ids(1), "table: room, keys: id").want("1 0 1 0 0")
	tables := []string{"room", "stay"}
	roundTrip(t, d, tables, func() *deletion {
		return remove(t, d, ids(1), "table: room, keys: id, cascade: true").wantTables(counts{"room": 2, "stay": 2})
	})
	roundTrip(t, d, tables, func() *deletion {
		return remove(t, d, query("SELECT * FROM room WHERE id = 1 AND during @> 15"), "table: room, cascade: true").
			wantTables(counts{"room": 1, "stay": 1})
	})
}

func TestOrphansComeBack(t *testing.T) {
	for _, key := range []string{"PRIMARY KEY", ""} {
		t.Run(key, func(t *testing.T) {
			dbtest.On(t, withUndo, func(t *testing.T, d *database) {
				d.Exec(`CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY); INSERT INTO a VALUES (1); INSERT INTO b VALUES (1), (2);
					CREATE TABLE t (id int ` + key + `, a_id int, b_id int, FOREIGN KEY (a_id) REFERENCES a (id), FOREIGN KEY (b_id) REFERENCES b (id))`)
				withoutChecks(d, "INSERT INTO t VALUES (1, 1, 1), (2, 99, 1), (3, 99, 2)")
				run := func() *deletion { return remove(t, d, ids(1, 2, 3), "table: t, keys: id") }
				roundTrip(t, d, []string{"t"}, run)

				// Being an orphan by one key is no reason to become one by another.
				r := run()
				d.Exec("DELETE FROM b WHERE id = 2")
				if got := r.undo(); got.RowsRestored != 2 || got.Conflicts != 1 {
					t.Errorf("receipt = %+v", got)
				}
				d.WantRows("SELECT id FROM t ORDER BY 1", "1", "2")
			})
		})
	}
}

func TestOrphanGetsItsOtherReferenceBack(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		d.Exec(`CREATE TABLE t (id int PRIMARY KEY, a int, b int,
				FOREIGN KEY (a) REFERENCES t (id) ON DELETE SET NULL, FOREIGN KEY (b) REFERENCES t (id) ON DELETE SET NULL);
			INSERT INTO t VALUES (1, NULL, NULL), (2, NULL, NULL), (3, 1, 2), (4, NULL, 2)`)
		withoutChecks(d, "DELETE FROM t WHERE id = 1")
		roundTrip(t, d, []string{"t"}, func() *deletion { return remove(t, d, ids(2), "table: t") })
	})
}

func TestRowsThatBreakACheckComeBack(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.SQLite, dbtest.MariaDB}, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int PRIMARY KEY, s varchar(9) CHECK (s <> 'a)'), CONSTRAINT small CHECK ((id) < 3))",
			d.Pick(texts{dbtest.SQLite: "PRAGMA ignore_check_constraints = on", "": "SET check_constraint_checks = 0"}),
			"INSERT INTO t VALUES (1, 'a)'), (2, 'b'), (3, NULL)")
		roundTrip(t, d, []string{"t"}, func() *deletion { return remove(t, d, ids(1, 2, 3), "table: t") })
	})
}

func TestWhatCouldNotBePutBackIsFoundBeforeTheDelete(t *testing.T) {
	for name, c := range map[string]struct{ sql, refusal string }{
		"orphan": {"CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p SELECT generate_series(1, 1499);" +
			"ALTER TABLE t ADD CONSTRAINT late FOREIGN KEY (id) REFERENCES p NOT VALID", `t (id = "1500") breaks the constraint late`},
		"check": {"ALTER TABLE t ADD CONSTRAINT late CHECK (id < 1500) NOT VALID", `t (id = "1500") breaks the constraint late`},
		"no policy": {"ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY s ON t FOR SELECT USING (true); " +
			"CREATE POLICY d ON t FOR DELETE USING (true)", "no policy"},
		"policy": {"ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY a ON t USING (true) WITH CHECK (id > 1)",
			"row-level security"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := dbtest.New(t, dbtest.Postgres)
			d.Exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 1500)", c.sql)
			user := asApplication(t, d)
			refused(t, d, []string{"t"}, func() *deletion { return remove(t, user, query("SELECT id FROM t"), "table: t") }, c.refusal)
			if name != "policy" {
				plan(t, user, query("SELECT id FROM t"), "table: t").wantRefusal(c.refusal)
			}
		})
	}
}

func TestOneBadRowHoldsUpNoOthers(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		family(d, "")
		r := remove(t, d, ids(1, 3, 4), "table: parent")
		trigger(d, "picky", "BEFORE INSERT", "parent", d.Pick(texts{
			dbtest.SQLite:   "SELECT json(CASE WHEN NEW.id = 3 THEN 'no' ELSE '1' END)",
			dbtest.Postgres: "IF NEW.id = 3 THEN RAISE 'no' USING ERRCODE = 'ZZ123'; END IF",
			dbtest.MariaDB:  "IF NEW.id = 3 THEN SIGNAL SQLSTATE 'ZZ123'; END IF",
		}))
		if got := r.undo(); got.RowsRestored != 2 || got.Conflicts != 1 || !strings.Contains(got.Conflicting[0], `parent (id = "3")`) {
			t.Errorf("receipt = %+v", got)
		}
	})
}

func TestUndoOfSetDefaultThroughADomain(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec(`CREATE DOMAIN ref AS int DEFAULT 0; CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (0), (1);
		CREATE TABLE c (id int PRIMARY KEY, t_id ref REFERENCES t ON DELETE SET DEFAULT); INSERT INTO c VALUES (1, 1), (2, 0)`)
	roundTrip(t, d, []string{"t", "c"}, func() *deletion { return remove(t, d, ids(1), "table: t") })
}

func TestLongValuesComeBack(t *testing.T) {
	dbtest.On(t, mysqlFamily, func(t *testing.T, d *database) {
		// Over half of a packet, which is too long to be written in hex.
		d.Exec("CREATE TABLE t (id int PRIMARY KEY, b longblob, s longtext); INSERT INTO t VALUES (1, 'a', 'a'), (3, 'c', 'c')",
			`INSERT INTO t VALUES (2, repeat(x'ff00275c', least(@@max_allowed_packet * 9 / 64, 3e6)), repeat('é''', 300000))`,
			"CREATE VIEW sums AS SELECT id, crc32(b) b, crc32(s) s FROM t")
		roundTrip(t, d, []string{"sums"}, func() *deletion { return remove(t, d, ids(1, 2, 3), "table: t") })
	})
}

func TestBytesOfOtherCharacterSetsComeBack(t *testing.T) {
	dbtest.On(t, mysqlFamily, func(t *testing.T, d *database) {
		// cp932 has two codes for each of these characters, and cp1251 has no character for 98.
		d.Exec(`CREATE TABLE t (k varchar(9) CHARACTER SET cp932 COLLATE cp932_bin PRIMARY KEY, id int, ru text CHARACTER SET cp1251);
			CREATE TABLE c (k varchar(9) CHARACTER SET cp932 COLLATE cp932_bin, FOREIGN KEY (k) REFERENCES t (k) ON DELETE CASCADE);
			INSERT INTO t VALUES (x'8790', 1, x'c098'), (x'81e0', 2, x'c0'), (x'ed40', 3, NULL), ('', 4, ''); INSERT INTO c SELECT k FROM t;
			CREATE VIEW bytes AS SELECT hex(k) k, hex(ru) ru FROM t UNION ALL SELECT hex(k), 'child' FROM c`)
		roundTrip(t, d, []string{"bytes"}, func() *deletion {
			return remove(t, d, ids(1, 3, 4), "table: t, keys: id").wantTables(counts{"t": 3, "c": 3})
		})
	})
}

func TestTypesInsideJSONComeBack(t *testing.T) {
	d := dbtest.New(t, dbtest.MySQL)
	d.Exec(`CREATE TABLE t (id int PRIMARY KEY, j json); INSERT INTO t VALUES (1, '{"a": [1.5, "2020-01-01", 1e300]}'), (2, NULL), (3, 'null'),
		(4, CAST(12345678901234567890.10 AS JSON)),
		(5, JSON_OBJECT('b', JSON_ARRAY(1.50, JSON_OBJECT('z "<é', DATE '2020-01-01'), 0.1e0 + 0.2e0, JSON_ARRAY(CAST(5 AS DECIMAL))),
			'aa', TIMESTAMP '2020-01-01 10:00:00.5', 'c', JSON_OBJECT('d', x'ff', 't', TIME '-10:00:00', 'u', 1.5)));
		CREATE VIEW types AS SELECT id, JSON_TYPE(j) j, JSON_TYPE(j->'$.b[3][0]') b, JSON_TYPE(j->'$.aa') a, JSON_TYPE(j->'$.c.u') u,
			JSON_TYPE(j->'$.c.d') d, JSON_TYPE(j->'$.c.t') t, JSON_TYPE(JSON_EXTRACT(j->'$.b[1].*', '$[0]')) z FROM t`)
	run := func() *deletion { return remove(t, d, ids(1, 2, 3, 4, 5), "table: t") }
	if !d.AtLeast(8) {
		refused(t, d, []string{"t"}, run, "column j", "cannot show which")
		return
	}
	roundTrip(t, d, []string{"t", "types"}, run)
	d.Exec("CREATE TABLE source (b blob); INSERT INTO source VALUES ('x'); UPDATE t, source SET j = JSON_ARRAY(b) WHERE id = 1")
	refused(t, d, []string{"t"}, run, `column j of t (id = "1")`, "BLOB")
}

func TestUndoInAnotherTimeZone(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec(`CREATE TABLE t (id int, at timestamptz, during tstzrange, PRIMARY KEY (id, at));
		INSERT INTO t VALUES (1, '2024-03-31 01:30+00', tstzrange(now(), NULL))`)
	roundTrip(t, d, []string{"t"}, func() *deletion {
		defer d.Exec("ALTER DATABASE " + d.Name + " SET TimeZone = 5")
		return remove(t, d, ids(1), "table: t, keys: id")
	})
}

func TestSystemVersionedTable(t *testing.T) {
	for _, period := range []string{"", ", s timestamp(6) AS ROW START, e timestamp(6) AS ROW END, PERIOD FOR SYSTEM_TIME (s, e)"} {
		d := dbtest.New(t, dbtest.MariaDB)
		d.Exec("CREATE TABLE t (id int PRIMARY KEY"+period+") WITH SYSTEM VERSIONING; INSERT INTO t (id) VALUES (1), (2)",
			"CREATE VIEW ids AS SELECT id FROM t")
		refused(t, d, []string{"ids"}, func() *deletion { return remove(t, d, ids(1), "table: t, undo: false") }, "stay in its history")
		user := asApplication(t, d)
		roundTrip(t, d, []string{"ids"}, func() *deletion {
			r := remove(t, user, ids(1), "table: t").want("1 0 0 0 1")
			if fmt.Sprint(r.receipt.KeptInHistory) != "[t]" {
				t.Errorf("receipt = %+v", r.receipt)
			}
			return r
		})
	}
}

func TestSchemaThatTheUserCannotSee(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec(`CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2); CREATE SCHEMA hidden;
		CREATE TABLE hidden.goes (id int REFERENCES t ON DELETE CASCADE); INSERT INTO hidden.goes VALUES (1), (1), (2);
		CREATE TABLE hidden.stays (id int REFERENCES t ON DELETE SET NULL); INSERT INTO hidden.stays VALUES (1), (2);
		CREATE TABLE hidden.blocks (id int REFERENCES t)`)
	user := asApplication(t, d)
	plan(t, user, ids(1), "table: t, undo: false").want("1 0 0 0 1")
	r := remove(t, user, ids(1), "table: t, undo: false").wantTables(counts{"t": 1, "hidden.goes": 2})
	if r.receipt.Cleared["hidden.stays"] != 1 {
		t.Errorf("receipt = %+v", r.receipt)
	}
	grantUntilItWorks(t, d, func() error {
		r = remove(t, user, ids(2), "table: t")
		return r.Err
	})
	r.wantTables(counts{"t": 1, "hidden.goes": 1})
}

// grantUntilItWorks runs the GRANT statements of each refusal, of which there must be one.
func grantUntilItWorks(t *testing.T, d *database, try func() error) {
	t.Helper()
	for round := range 5 {
		err := try()
		if err == nil && round > 0 {
			return
		}
		if !errors.As(err, new(*purge.Refusal)) || !strings.Contains(err.Error(), "GRANT ") {
			t.Fatalf("got %v, want a refusal with a GRANT", err)
		}
		for line := range strings.Lines(err.Error()) {
			if at := strings.Index(line, "GRANT "); at >= 0 {
				d.Exec(line[at : strings.LastIndex(line, ";")+1])
			}
		}
	}
	t.Fatal("the cures do not work")
}

func TestRefusalsGiveTheGrant(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, d *database) {
		family(d, "")
		user := asApplication(t, d)
		d.Exec(strings.NewReplacer("GRANT SELECT,", "REVOKE", " TO ", " FROM ").Replace(grantToApplication(d)))
		var r *deletion
		grantUntilItWorks(t, d, func() error {
			r = remove(t, user, ids(2), "table: parent, cascade: true")
			return r.Err
		})
		grantUntilItWorks(t, d, func() error {
			_, err := r.tryUndo(purge.Decisions{})
			return err
		})
		d.WantRows("SELECT count(*) FROM child", "3")
	})
}

func TestForeignKeyInADatabaseThatTheUserCannotSee(t *testing.T) {
	dbtest.On(t, mysqlFamily, func(t *testing.T, d *database) {
		other := dbtest.New(t, d.Kind)
		d.Exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
		other.Exec("CREATE TABLE c (id int, FOREIGN KEY (id) REFERENCES " + d.Name + ".t (id) ON DELETE CASCADE); INSERT INTO c VALUES (1)")
		user := asApplication(t, d)
		d.Exec("GRANT PROCESS ON *.* TO " + d.Name)
		var r *deletion
		grantUntilItWorks(t, d, func() error {
			r = remove(t, user, ids(1), "table: t")
			return r.Err
		})
		r.wantTables(counts{"t": 1, other.Name + ".c": 1})
	})
}

func TestAcceptedPlanIsALimit(t *testing.T) {
	for name, arrival := range map[string]string{
		"rows of parent would go": "INSERT INTO parent VALUES (7)", "rows of child would go": "INSERT INTO child VALUES (13, 2)",
	} {
		t.Run(name, func(t *testing.T) {
			dbtest.On(t, withUndo, func(t *testing.T, d *database) {
				family(d, "ON DELETE CASCADE")
				runWith(t, pipeline(d, ids(2, 7), "table: parent"), purge.Supervisor{Confirm: func(*purge.Plan) error {
					d.Exec(arrival)
					return nil
				}}).wantRefusal(name, "the plan that was accepted")
				d.WantRows("SELECT count(*) FROM parent WHERE id = 2", "1")
			})
		})
	}
}

func TestGuardsOfAllDeletesComeFirst(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		family(d, "")
		children := pipeline(d, ids(2, 5), "table: child, keys: [{column: parent_id, field: id}]")
		const parents = "  - {name: parents, delete: {connection: db, table: parent, max_rows: %d}}\n"
		for _, text := range []string{
			children + fmt.Sprintf(parents, 1),
			children + "  - {name: more, " + ids(1, 3) + "}\n" + fmt.Sprintf(parents, 1),
		} {
			refused(t, d, []string{"parent", "child"}, func() *deletion { return runWith(t, text, purge.Supervisor{}) },
				"2 rows of parent would go")
		}
		runWith(t, children+fmt.Sprintf(parents, 2), purge.Supervisor{}).want("2 0 0 0 2")
	})
}

func TestColumnWhoseNameAnotherHasTaken(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 10)")
	r := remove(t, d, ids(1), "table: t")
	d.Exec("ALTER TABLE t RENAME v TO v_old; ALTER TABLE t ADD v int")
	if _, err := r.tryUndo(purge.Decisions{}); !errors.As(err, new(*purge.Refusal)) || !strings.Contains(err.Error(), "v_old of t may be") {
		t.Errorf("err = %v", err)
	}
}
