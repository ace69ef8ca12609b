package database_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

func TestFailureKeepsWhatWasCommitted(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("create table t (n int primary key)")
		for settings, want := range map[string]string{
			"commit: row": "3", "commit: 2": "2", "commit: all": "0", "commit: 0": "0", "commit: 2, pool: p": "0",
		} {
			d.Exec("delete from t")
			run(t, d, grid(ints("n"), "[1], [2], [3], [1], [5]"), step("table_output", "table: t, "+settings)).WantError(t, `step "it"`)
			d.WantRows("select count(*) from t", want)
		}
	})
}

func TestErrorLimitRollsBack(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("create table t (n int primary key)")
		it := strings.Replace(guarded("table_output", "table: t"), "on_error: bad", "on_error: {step: bad, max_errors: 1}", 1)
		run(t, d, grid(ints("n"), "[1], [1], [2], [2]"), it).WantError(t, "max_errors")
		d.WantRows("select count(*) from t", "0")
	})
}

func TestFailedTruncateAndLoadKeepsTheOldRows(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("create table t (n int primary key); insert into t values (9)")
		run(t, d, grid(ints("n"), "[1], [1]"), step("table_output", "table: t, truncate: true, commit: all")).WantError(t)
		d.WantRows("select n from t", "9")
	})
}

func TestGeneratedKeys(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		create(d, "create table t (s varchar(5), id SERIAL)")
		run(t, d, grid("s", "[c], [a], [b]"), step("table_output", "table: t, key_field: id")).WantRows(t, "it", "c|1", "a|2", "b|3")
		run(t, d, grid(ints("id"), "[20], [10]"), step("table_output", "table: t, key_field: got")).WantRows(t, "it", "20|20", "10|10")
	})
}

func TestTableForEachRow(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("create table a (n int); create table b (n int)")
		o := run(t, d, grid("to, "+ints("n"), "[a, 1], [b, 2], ['a; drop table b', 3], [a, 4]"), guarded("table_output", "table_field: to"))
		o.WantRows(t, "bad", "a; drop table b|3")
		d.WantRows("select n from a union all select -n from b order by 1", "-2", "1", "4")
		succeed(t, run(t, d, grid("to, op, "+ints("n"), "[a, deleted, 1], [b, new, 5], [a, new, 1], [b, deleted, 2]"),
			step("synchronise", "table_field: to, operation_field: op, keys: [n]")))
		d.WantRows("select n from a union all select -n from b order by 1", "-5", "1", "4")
	})
}

func TestReadingAndWritingOneTable(t *testing.T) {
	dbtest.On(t, append([]dbtest.Kind{dbtest.SQLite}, dbtest.Servers...), func(t *testing.T, d *database) {
		// The rows are too many for the hops and the sockets to hold.
		d.Exec("create table t (n int primary key, v int, pad varchar(500))",
			"insert into t select n, 0, '"+strings.Repeat("x", 500)+"' from "+d.Numbers(21_000))
		const read = "{name: in, table_input: {connection: db, sql: 'select n, v + 1 as v, pad from t'}}"
		const again = "{name: again, from: [%s], update: {connection: db, table: t, columns: [{column: v, field: n}], commit: all}}"
		small := engine.Options{BatchRows: 100}
		succeed(t, runWith(t, d, small, read, step("table_output", "table: t, truncate: true")))
		d.WantRows("select count(*), sum(v) from t", "21000|21000")
		succeed(t, runWith(t, d, small, read, step("insert_update", "table: t, commit: all"), fmt.Sprintf(again, "it")))
		d.WantRows("select count(*) from t where v = n", "21000")
	})
}

func TestTriggersSeeOneRowAtATime(t *testing.T) {
	dbtest.On(t, postgres, func(t *testing.T, d *database) {
		d.Exec(`create table t (n int); create table seen (n int, rows int);
			create function note() returns trigger language plpgsql as $$ begin insert into seen select new.n, count(*) from t; return null; end $$;
			create trigger note after insert on t for each row execute function note()`)
		succeed(t, run(t, d, grid(ints("n"), "[7], [8]"), step("table_output", "table: t")))
		d.WantRows("select * from seen order by n", "7|1", "8|2")
	})
}

func TestTableThatCannotRollBack(t *testing.T) {
	dbtest.On(t, mySQLs, func(t *testing.T, d *database) {
		d.Exec("create table t (n int unique) engine = MyISAM")
		run(t, d, grid(ints("n"), "[1], [2], [1], [3]"), guarded("table_output", "table: t")).WantRows(t, "bad", "1")
		d.WantRows("select n from t order by n", "1", "2", "3")
	})
}

func TestNoValueIsCutShort(t *testing.T) {
	dbtest.On(t, mySQLs, func(t *testing.T, d *database) {
		d.Exec("create table t (s varchar(2) not null) engine = MyISAM")
		for _, rows := range []string{"[a], [long]", "[a], [null]"} {
			run(t, d, grid("s", rows), step("table_output", "table: t")).WantError(t, "'s'")
		}
		d.WantRows("select s from t", "a", "a")
	})
}

func TestTextIsNeverArithmetic(t *testing.T) {
	dbtest.On(t, append(dbtest.Servers[:3:3], dbtest.PortableMariaDB), func(t *testing.T, d *database) {
		d.Exec("create table t (n int)")
		run(t, d, grid("n", "['3-1'], [' 4'], [e]"), guarded("table_output", "table: t")).WantRows(t, "bad", "3-1", "e")
		d.WantRows("select n from t", "4")
	})
}

func TestBinaryCopyAgreesWithTheServer(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec("create table t (i smallint, m numeric, f float8, d date, at timestamp, z timestamptz, b boolean, u uuid)",
		"create table m (like t)")
	patterns := []string{
		`-?[1-9][0-9]{0,3}`, `-?[0-9]{1,22}(\.[0-9]{1,13})?`, `-?[0-9]{1,9}\.[0-9]{1,9}`, `[12][0-9]{3}-0[1-9]-(0[1-9]|2[0-8])`,
		`[12][0-9]{3}-12-31 [01][0-9]:[0-5][0-9]:[0-5][0-9](\.[0-9]{1,6})?`, `[12][0-9]{3}-02-28 23:59:59\+0[0-3]:00`, `true|false`,
		`[0-9a-fA-F]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`,
	}
	var rows []string
	for seed := range 300 {
		var cells []string
		for _, pattern := range patterns {
			cells = append(cells, "'"+rapid.StringMatching(pattern).Example(seed)+"'")
		}
		rows = append(rows, strings.Join(cells, ", "))
	}
	// A value that is not plain sends its whole batch as text, so it has a run of its own.
	for _, rows := range [][]string{rows, {rows[0], "'1', 'NaN', 'Infinity', 'infinity', 'epoch', 'epoch', 'on', null", rows[0]}} {
		d.Exec("insert into m values (" + strings.Join(rows, "), (") + ")")
		succeed(t, run(t, d, grid("i, m, f, d, at, z, b, u", "["+strings.Join(rows, "], [")+"]"), step("table_output", "table: t")))
	}
	const trimmed = "case when scale(m) > 0 then rtrim(rtrim(m::text, '0'), '.') else m::text end" // PostgreSQL 12 has no trim_scale
	const all = "select i, " + trimmed + ", f, d, at, z, b, u from "
	d.WantRows(all+"t", d.Rows(all+"m")...)
	run(t, d, grid("i, d", "[32768], [1, '2023-02-29'], [1]"), guarded("table_output", "table: t")).WantRows(t, "it", "1|NULL")
}

func TestSlowStreamIsWrittenAsItComes(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec("create table t (n int)")
	// The source never ends, so only a row that has been committed can stop the run.
	run(t, d, "{generate_rows: {forever: true, interval: 50ms}}", "{counter: n}", step("table_output", "table: t"),
		"{name: stop, abort: {}}").WantError(t, "stop")
	d.WantRows("select min(n) from t", "1")
}

// A key field makes the step insert by statements, from the values' text.
func TestPackedValuesAgreeWithTheirText(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	for _, table := range []string{"packed", "spelled"} {
		d.Exec("create table " + table +
			" (id serial, small smallint, big bigint, note varchar(9), wall timestamp(3), at timestamptz, price numeric(6, 2))")
		key := map[string]string{"spelled": ", key_field: id"}[table]
		outcome := steptest.Run(t, `
steps:
  - data_grid:
      fields:
        - {name: small, type: Integer}
        - {name: big, type: Integer}
        - note
        - {name: wall, type: Timestamp, time_zone: America/New_York}
        - {name: at, type: Timestamp, time_zone: Asia/Kolkata}
        - {name: price, type: Number}
      rows:
        - [-32768, -9223372036854775808, ' Zoë ', '1969-12-31 23:59:59.9999996', '1999-12-31 23:59:59.000001', 1.005]
        - [32767, 9223372036854775807, '', '2024-11-03 01:30:00.0015', '2400-02-29 00:00:00', -0.5]
        - [null, null, null, null, null, null]
        - [0, 0, old, '1850-01-01 00:00:00', '0001-01-02 00:00:00', 0]
        - [32768, 0, too large, null, null, null]
        - [1, 0, far too long, null, null, null]
  - table_output: {connection: '`+d.URL+`', table: `+table+key+`}
    on_error: bad
  - name: bad
    dummy:`, engine.Options{BatchRows: 1})
		succeed(t, outcome)
	}
	const query = "select small, big, note, wall, at, price from %s order by id"
	if want := d.Rows(fmt.Sprintf(query, "spelled")); len(want) == 4 {
		d.WantRows(fmt.Sprintf(query, "packed"), want...)
	} else {
		t.Errorf("got %q", want)
	}
}
