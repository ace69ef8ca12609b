package mysql_test

import (
	"testing"

	"gooseneck/internal/db"
	"gooseneck/internal/testkit/dbtest"
)

func TestOnlyOurSemicolonsSeparateStatements(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.MariaDB, dbtest.MySQL}, func(t *testing.T, d *dbtest.Database) {
		d.Exec("create table t (s varchar(99)); create table kept (n int); insert into kept values (1)")
		conn, err := db.Open(t.Context(), db.Config{URL: d.URL, JoinsStatements: true})
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		insert := func(text string) db.Command { return db.Command{SQL: "insert into t values (?)", Args: []any{text}} }
		wantRefusal := func(commands ...db.Command) {
			t.Helper()
			if conn.RunSeveral(t.Context(), commands, nil) == nil {
				t.Errorf("%v has run", commands)
			}
			d.WantRows("select n from kept", "1")
		}
		for _, sql := range []string{
			"insert into t values ('a'); delete from kept",
			"insert into t values ('a') /*! ; delete from kept */",
			"insert into t values ('a", "insert into t values (\"a", "insert into t values ('a' /*",
		} {
			wantRefusal(insert("first"), db.Command{SQL: sql}, insert(`"*/); delete from kept; -- `))
		}
		d.WantRows("select distinct s from t", "first")

		// The session does not notice this change, and so takes a backslash to be a character like any other.
		err = db.RunAll(t.Context(), conn, "set sql_mode = 'NO_BACKSLASH_ESCAPES'", "prepare p from 'set sql_mode = default'", "execute p")
		if err != nil {
			t.Fatal(err)
		}
		wantRefusal(insert(`\'); delete from kept; -- `), insert("b"))
		wantRefusal(insert(`\`), insert("); delete from kept; -- "))
	})
}
