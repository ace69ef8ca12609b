package database_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gooseneck/internal/testkit/dbtest"
)

var mySQLs = []dbtest.Kind{dbtest.MariaDB, dbtest.MySQL}

func TestTriggersSeeEachChangeInItsTurn(t *testing.T) {
	var rows, seen []string
	for id := 40; id > 0; id-- {
		rows = append(rows, fmt.Sprintf("[%d, 1]", id))
		seen = append(seen, fmt.Sprint(map[bool]string{true: "UPDATE|", false: "INSERT|"}[id%2 == 0], id))
	}
	in := grid(ints("id", "v"), strings.Join(append(rows, "[7, 1]", "[7, -1]", "[7, 2]"), ", "))
	for name, c := range map[string]struct {
		meddling string
		want     []string
	}{
		"that leaves others alone": {"", seen},
		// The row for 9 is there, and up to date, by the time that its turn comes.
		"that adds another key": {
			"if new.id = 20 then insert into t values (9, 1); end if;",
			slices.Insert(slices.Delete(slices.Clone(seen), 31, 32), 21, "INSERT|9"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := dbtest.New(t, dbtest.Postgres)
			d.Exec(`create table t (id int primary key, v int check (v >= 0)); insert into t select 2 * n, 0 from generate_series(1, 20) n;
				create table seen (n serial, what text, id int);
				create function note() returns trigger language plpgsql as $$ begin
					insert into seen (what, id) values (tg_op, new.id); ` + c.meddling + ` return null; end $$;
				create trigger note after insert or update on t for each row execute function note()`)
			o := run(t, d, in, guarded("insert_update", "table: t"))
			o.WantRows(t, "bad", "7|-1")
			d.WantRows("select what, id from seen order by n", append(slices.Clone(c.want), "UPDATE|7")...)
			if stats := o.Stats("it"); stats.Updated != 21 || c.meddling != "" && stats.Output != 19 {
				t.Errorf("inserted %d and updated %d", stats.Output, stats.Updated)
			}
		})
	}
}

func TestKeysOfEveryKindAreUpdatedAsASet(t *testing.T) {
	const id1, id2 = "00000000-0000-0000-0000-00000000000a", "00000000-0000-0000-0000-00000000000b"
	dbtest.Each(t, func(t *testing.T, d *database) {
		create(d, "create table t (c char(3), u "+d.Pick(texts{dbtest.Postgres: "uuid", "": "char(36)"})+
			", m decimal(6, 2), f double precision, s varchar(5))")
		d.Exec("insert into t (c, u, m) values ('a', '"+id1+"', 1.5), ('b', '"+id2+"', 2)", "create index t_u on t (u)")
		for round, keys := range []string{"c", "u", "m", "c, u, m"} {
			in := grid("c, u, {name: m, type: Number}, {name: f, type: Number}, s",
				fmt.Sprintf(`[a, %s, 1.5, 0.000000000000000000000000000000000000000001, "%d'\\"], [b, %s, 2, 1000000000000000000000000000000, null]`, id1, round, id2))
			succeed(t, run(t, d, in, step("update", "table: t, columns: [f, s], keys: ["+keys+"]")))
			d.WantRows("select s from t where f = 1e-42 or f = 1e30 order by m", fmt.Sprintf(`%d'\`, round), "NULL")
		}
	})
}

func TestKeysInAnotherCharacterSet(t *testing.T) {
	dbtest.On(t, mySQLs, func(t *testing.T, d *database) {
		// This table cannot roll back, so no chunk that fails is tried again in parts.
		d.Exec("create table t (k varchar(5) collate latin1_general_ci primary key, v int) engine = MyISAM",
			"insert into t values ('é', 0), ('e', 0), ('?', 0)")
		succeed(t, run(t, d, grid("k, "+ints("v"), "[É, 1], [e, 2], [ü, 3], [Ü, 4]"),
			step("insert_update", "table: t, columns: [{column: k, insert_only: true}, v]")))
		run(t, d, grid("k, "+ints("v"), "[e, 5], [東, 5]"), step("update", "table: t, columns: [v], skip_lookup: true")).
			WantError(t, "latin1")
		d.WantRows("select k, v from t order by v", "?|0", "é|1", "e|2", "ü|4")
	})
}

func TestLookupOfRanges(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("create table t (low int, high int, name varchar(5)); insert into t values (1, 2, 'a'), (2, 4, 'b'), (9, 9, 'c')")
		in := grid("{name: n, type: Number}, {name: to, type: Number}", "[2, 9], [2.4, 8.6], [0.6, 1], [null, 1]")
		const around = "[{column: low, condition: <=, field: n}, {column: high, condition: '>=', field: n}]"
		run(t, d, in, step("table_lookup", "table: t, keys: "+around+", order_by: name, columns: [name]")).
			WantRows(t, "it", "2|9|a", "2.4|8.6|b", "0.6|1|NULL", "NULL|1|NULL")
		run(t, d, in, step("table_lookup",
			"table: t, keys: [{column: low, condition: between, field: n, to: to}], order_by: name desc, columns: [name]")).
			WantRows(t, "it", "2|9|c", "2.4|8.6|NULL", "0.6|1|a", "NULL|1|NULL")
	})
}

func TestKeysThatOnlyTheCollationHoldsEqual(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.SQLite, dbtest.MariaDB, dbtest.MySQL}, func(t *testing.T, d *database) {
		create(d, "create table t (k CASELESS, n int, v int)")
		in := grid("k, "+ints("n", "v"), "[a, 1, 1], [b, 1, 2], [A, 1, 3], [A, 2, 4], [B, 1, 5]")
		succeed(t, run(t, d, in, step("insert_update", "table: t, keys: [k, n], columns: [k, n, v]")))
		d.WantRows("select lower(k), n, v from t order by v", "a|1|3", "a|2|4", "b|1|5")
	})
}
