package postgres_test

import (
	"fmt"
	"os"
	"testing"

	"gooseneck/internal/db"
	"gooseneck/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

func TestAKeptSessionIsCleanAndSeesNewColumns(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec("create table t (a int); create sequence s")
	var cache db.Cache
	defer cache.Close()
	use := func(statements ...string) (process, state string, columns int) {
		conn, err := cache.Open(t.Context(), db.Config{URL: d.URL})
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		rows, err := db.Texts(t.Context(), conn,
			`select pg_backend_pid(), current_setting('search_path'), current_setting('role'), to_regclass('pg_temp.scratch'),
			(select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()), (select count(*) from pg_cursors where name = 'c'),
			(select count(*) from pg_prepared_statements where from_sql), current_setting('extra_float_digits')`)
		if err != nil {
			t.Fatal(err)
		}
		table, err := conn.Table(t.Context(), db.TableName{Name: "t"})
		for i := 0; i < len(statements) && err == nil; i++ {
			_, err = conn.Exec(t.Context(), statements[i])
		}
		if err != nil {
			t.Fatal(err)
		}
		return rows[0][0], fmt.Sprint(rows[0][1:]), len(table.Columns)
	}
	first, clean, _ := use("create temp table scratch (a int)", "select pg_advisory_lock(1)", "declare c cursor with hold for select 1",
		"set extra_float_digits = 0", "set search_path = nowhere", "set role pg_monitor")
	for n := 1; n < 12; n++ { // past the point where the server stops planning anew
		if process, state, columns := use(fmt.Sprintf("alter table t add c%d int", n)); process != first || state != clean || columns != n {
			t.Fatalf("use %d: process %s after %s, %s after %s, %d columns", n, process, first, state, clean, columns)
		}
	}
	for _, statement := range []string{"prepare p as select 1", "deallocate all"} {
		for range 4 {
			use()
		}
		use(statement)
		if _, state, _ := use(); state != clean {
			t.Errorf("after %s: %s", statement, state)
		}
	}
}
