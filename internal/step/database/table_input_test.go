package database_test

import (
	"fmt"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

func TestVariableInQuotesStaysText(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("create table c (id int, country varchar(30)); insert into c values (1, 'Cote d''Ivoire'), (2, 'Mexico')")
		text := fmt.Sprintf("params: {COUNTRY: {}}\nconnections: {db: %q}\nsteps:\n  - %s", d.URL,
			step("table_input", `sql: "select id from c where country like '${COUNTRY}' order by id"`))
		for country, want := range map[string][]string{
			"Cote d'Ivoire": {"1"}, "%o": {"2"}, `x' or 'a' like 'a`: nil, `\' or 1=1 -- `: nil,
		} {
			steptest.Run(t, text, engine.Options{Params: map[string]string{"COUNTRY": country}}).WantRows(t, "it", want...)
		}
	})
}

func TestTableInputParametersAndLimit(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("create table c (id int, name varchar(9)); insert into c values (1, 'a?'), (2, 'b'), (3, null)")
		keys := grid(ints("n"), "[2], [1]")
		run(t, d, keys, step("table_input",
			`sql: "select id, name from c where id >= ? order by id", parameters_from: in, each_row: true, limit: 1`)).
			WantRows(t, "it", "2|b", "1|a?")
		run(t, d, keys, step("table_input", `sql: "select id from c where id in (?, ?) and name <> '?' order by id", parameters_from: in`)).
			WantRows(t, "it", "1", "2")
		run(t, d, keys, step("table_input", `sql: "select id from c where id = ?", parameters_from: in`)).
			WantError(t, "1 ? markers", "2 values")
		run(t, d, step("table_input", "sql: select nothing_here from c")).WantError(t, "nothing_here")

		empty := run(t, d, grid(ints("n"), ""),
			step("table_input", `sql: "select id, name from c where id = ?", parameters_from: in, each_row: true`))
		empty.WantRows(t, "it")
		if fmt.Sprint(empty.Fields["it"].Names()) != "[id name]" {
			t.Errorf("with no rows, the fields are %v", empty.Fields["it"].Names())
		}
	})
}

func TestValuesComeBackAsTheyWent(t *testing.T) {
	const fields = "{name: i, type: Integer}, s, {name: f, type: Number}, {name: m, type: BigNumber}, {name: y, type: Binary}, " +
		"{name: d, type: Date, format: yyyy-MM-dd, time_zone: UTC}, {name: at, type: Timestamp, time_zone: UTC}"
	const rows = `[-9223372036854775808, "a\tb\\N 'q' \"東京😀\"\n", 0.1, -12345.0625, "\\x", 1900-01-01, "1969-12-31 23:59:59.000001"],
    [0, "", 123456789.125, 0.0001, a, 2024-02-29, "2024-02-29 00:00:00"], [7], [9223372036854775807, "007", -2.5, 10000.5001, "0", 9999-12-31, "9999-12-31 23:59:59.5"]`
	dbtest.Each(t, func(t *testing.T, d *database) {
		create(d, "create table v (i bigint, s text, f double precision, m decimal(20, 4), y "+
			d.Pick(texts{dbtest.Postgres: "bytea", "": "blob"})+", d date, at MOMENT)")
		written := succeed(t, run(t, d, grid(fields, rows), step("table_output", "table: v"))).Rows("it")
		run(t, d, step("table_input", `sql: "select i, s, f, m, y from v order by i"`)).WantRows(t, "it",
			"-9223372036854775808|a\tb\\N 'q' \"東京😀\"\n|0.1|-12345.0625|\\x", "0||123456789.125|0.0001|a", "7|NULL|NULL|NULL|NULL",
			"9223372036854775807|007|-2.5|10000.5001|0")
		again := succeed(t, run(t, d, grid(fields, rows), step("insert_update", "table: v, keys: [i]")))
		if stats := again.Stats("it"); len(written) != 4 || stats.Output+stats.Updated != 0 {
			t.Errorf("the same values counted as changes: %+v", stats)
		}
		d.WantRows("select i from v where d = '1900-01-01' and at = '1969-12-31 23:59:59.000001'", "-9223372036854775808")
	})
}
