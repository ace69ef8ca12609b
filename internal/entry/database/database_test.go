package database_test

import (
	"fmt"
	"os"
	"testing"

	"gooseneck/internal/engine"
	_ "gooseneck/internal/entry/all"
	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

func TestEntriesOnEveryDatabase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *dbtest.Database) {
		const body = "insert into seen values (new.v); insert into seen values ('a;b');"
		trigger := d.Pick(map[dbtest.Kind]string{
			"": "create trigger g after insert on item for each row begin " + body + " end",
			dbtest.SQLServer: "create trigger g on item after insert as begin " +
				"insert into seen select v from inserted; insert into seen values ('a;b'); end",
			dbtest.Oracle: "create trigger g after insert on item for each row begin " +
				"insert into seen values (:new.v); insert into seen values ('a;b'); end",
			dbtest.Postgres: "create function f() returns trigger language plpgsql as $$ begin " + body + " return new; end $$; " +
				"create trigger g after insert on item for each row execute function f()",
		})
		outcome := steptest.Run(t, `
params: {V: "d'Ivoire"}
connections: {db: "`+d.URL+`"}
entries:
  - check_connections: db
  - table_exists: {connection: db, table: item}
    on_success: abort
    on_failure: sql
  - sql:
      connection: db
      sql: |
        create table item (v varchar(20)); create table seen (v varchar(20));
        `+trigger+`;
        insert into item values ('${V}');
  - count_rows: {connection: db, table: SEEN, is: equal, count: 2}
  - truncate: {connection: db, tables: item}
  - abort:`, engine.Options{})
		if outcome.Err != nil {
			t.Fatal(outcome.Err)
		}
		d.WantRows("select v from seen order by v", "a;b", "d'Ivoire")
		d.WantRows("select count(*) from item", "0")
	})
}

func TestAScriptMustEndItsTransaction(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec("CREATE TABLE t (n int)")
	job := func(script string) string {
		return fmt.Sprintf("entries: [{sql: {connection: %q, sql: %q}}]", d.URL, script)
	}
	steptest.RunJob(t, job("BEGIN; INSERT INTO t VALUES (1); END; begin; INSERT INTO t VALUES (2); ROLLBACK")).WantSuccess(t)
	steptest.RunJob(t, job("INSERT INTO t VALUES (3); BEGIN TRANSACTION; INSERT INTO t VALUES ('commit')")).WantError(t, "add COMMIT")
	d.WantRows("SELECT n FROM t", "1")
}
