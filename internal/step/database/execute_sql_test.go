package database_test

import (
	"slices"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/dbtest"
)

func TestExecuteSQLKeepsTheRowsBeforeAFailure(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("create table t (n int primary key)")
		const settings = `each_row: true, sql: "insert into t values (?)", parameters: [n], inserted_field: done`
		run(t, d, grid(ints("n"), "[1], [2], [1], [3]"), step("execute_sql", settings)).WantError(t)
		d.WantRows("select n from t order by n", "1", "2")
		o := run(t, d, grid(ints("n"), "[3], [2], [4]"), guarded("execute_sql", settings))
		o.WantRows(t, "it", "3|1", "4|1")
		o.WantRows(t, "bad", "2")
		run(t, d, grid(ints("n"), "[5]"), step("execute_sql", `each_row: true, sql: "select ?, ?", parameters: [n]`)).
			WantError(t, "2 ? markers")
	})
}

func TestExecuteSQLChecksADeferredConstraintForEachRow(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.Postgres, dbtest.SQLite}, func(t *testing.T, d *database) {
		d.Exec("create table t (n int primary key, up int references t deferrable initially deferred)")
		const settings = `each_row: true, sql: "insert into t values (?, ?)", parameters: [n, up]`
		run(t, d, grid(ints("n")+", "+ints("up"), "[1, 1], [2, 1], [3, 4], [4, 1]"), step("execute_sql", settings)).WantError(t)
		d.WantRows("select n from t order by n", "1", "2")
	})
}

func TestACopiedDoubleKeepsItsDigitsInANumeric(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	d.Exec("create table a (v float8); create table t (v numeric); insert into a values (123456789.12345678)")
	run(t, d, "table_input: {connection: db, sql: select v from a}", step("table_output", "table: t, create: true")).WantSuccess(t)
	d.WantRows("select v from t", "123456789.12345678")
}

func TestAnSQLModeInTheURLStaysStrict(t *testing.T) {
	dbtest.On(t, []dbtest.Kind{dbtest.MariaDB, dbtest.MySQL}, func(t *testing.T, d *database) {
		d.Exec("create table t (s varchar(3))")
		d.URL += "&sessionVariables=sql_mode=''"
		run(t, d, grid("s", "[toolong]"), step("table_output", "table: t")).WantError(t, "too long")
	})
}

func TestPastedTextStaysTextInsideQuotes(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("create table t (n int, s varchar(50))")
		o := run(t, d, grid(ints("n")+", s", `[-1, "x'); delete from t; -- \\"], [2, "it''s"], [3, "?"]`),
			guarded("execute_sql", `each_row: true, markers: paste, sql: "insert into t values (10-?, '<?>')", parameters: [n, s]`))
		o.WantRows(t, "bad", "2|it''s")
		d.WantRows("select * from t order by n", "7|<?>", `11|<x'); delete from t; -- \>`)
	})
}

func TestPastedTextCannotEndABody(t *testing.T) {
	run(t, dbtest.New(t, dbtest.Postgres), grid("s", `["it's"], ["$$; select 1; --"]`),
		guarded("execute_sql", `each_row: true, markers: paste, sql: "do $$ begin perform '?'; end $$", parameters: [s]`)).
		WantRows(t, "it", "it's")
}

func TestScriptsFromAField(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		o := run(t, d, grid("s", "['create table t (n int)'], [nonsense], ['insert into t values (1), (2); select * from t']"),
			guarded("execute_sql_field", "field: s, commit: all, inserted_field: i, read_field: r"))
		o.WantRows(t, "it", "create table t (n int)|0|0", "insert into t values (1), (2); select * from t|2|2")
		o.WantRows(t, "bad", "nonsense")
		run(t, d, grid("s", "[t], [u], [null]"), step("table_exists", "table_field: s, found_field: f")).
			WantRows(t, "it", "t|true", "u|false", "NULL|false")
	})
}

func TestQueryJoin(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("create table t (k int, v int); insert into t values (1, 10), (1, 11), (1, 12), (2, 20)")
		run(t, d, grid(ints("k"), "[3], [1], [null], [2]"),
			step("query_join", `sql: "select v from t where k = ? order by v desc", parameters: [k], outer: true, limit: 2`)).
			WantRows(t, "it", "3|NULL", "1|12", "1|11", "NULL|NULL", "2|20")
		o := run(t, d, grid("q", "['select v from t where k = 2'], [nonsense], ['select k, v from t'], ['select k from t where k = 2']"),
			guarded("query_join", "sql: select v from t, sql_field: q, pool: p"))
		o.WantRows(t, "it", "select v from t where k = 2|20", "select k from t where k = 2|2")
		o.WantRows(t, "bad", "nonsense", "select k, v from t")
	})
}

func TestQueryThatFailsLateGivesNoRows(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	it := guarded("query_join", `sql: "select 6 / (n - ?) from generate_series(1, 3) n", parameters: [k]`)
	runWith(t, d, engine.Options{BatchRows: 2}, grid(ints("k"), "[3], [0]"), it).WantRows(t, "it", "0|6", "0|3", "0|2")
}

func TestCallProcedure(t *testing.T) {
	dbtest.On(t, append(slices.Clip(sequenced), dbtest.MySQL), func(t *testing.T, d *database) {
		out := "out"
		if d.Kind == dbtest.Postgres && !d.AtLeast(14) { // its procedures give values back only through inout
			out = "inout"
		}
		d.Exec(d.Pick(texts{
			dbtest.Postgres: `create procedure p(a bigint, inout b bigint, ` + out + ` c text) language sql as $$ select a + b, 'c' || a $$;
				create function f(a bigint) returns bigint language sql as $$ select a * 2 $$`,
			dbtest.SQLServer: `create procedure p @a bigint, @b bigint out, @c varchar(9) out
				as begin select @b += @a, @c = concat('c', @a) end;
				create function f(@a bigint) returns bigint as begin return @a * 2 end`,
			"": `create procedure p(a bigint, inout b bigint, out c text) begin set b = a + b, c = concat('c', a); end;
				create function f(a bigint) returns bigint deterministic return a * 2`,
		}))
		in := grid(ints("a", "b"), "[1, 2], [3, null]")
		const arguments = "[a, {name: b, direction: inout, type: Integer}, {name: c, direction: out}]"
		o := run(t, d, in, step("call_procedure", "procedure: p, arguments: "+arguments))
		if d.IsPortable() && d.Kind != dbtest.SQLServer {
			o.WantError(t, "cannot have out or inout arguments")
		} else {
			o.WantRows(t, "it", "1|3|c1", "3|NULL|c3")
		}
		f := d.Pick(texts{dbtest.SQLServer: "dbo.f", "": "f"})
		run(t, d, in, step("call_procedure", "procedure: "+f+", arguments: [a], result: {name: r, type: Integer}, one_transaction: true")).
			WantRows(t, "it", "1|2|2", "3|NULL|6")
	})
}

func TestSequences(t *testing.T) {
	in := grid("s", "[a], [b], [c]")
	dbtest.On(t, sequenced, func(t *testing.T, d *database) {
		d.Exec("create sequence q start with 5 increment by 2")
		run(t, d, in, step("sequence", "sequence: q, field: n")).WantRows(t, "it", "a|5", "b|7", "c|9")
	})
	d := dbtest.New(t, dbtest.SQLite)
	run(t, d, in, step("sequence", "sequence: q, field: n")).WantError(t, "has no sequences")
	run(t, d, in, "{name: it, counter: {field: n, last: 2}}").WantRows(t, "it", "a|1", "b|2", "c|1")
	run(t, d, in, "{name: it, counter: {field: n, start: 9223372036854775806}}").WantError(t, "limit of an Integer")
}
