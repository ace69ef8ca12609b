package database_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

func TestPaddingIsNoPartOfAValue(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (v char(5) PRIMARY KEY); INSERT INTO t VALUES ('a'), ('b'), ('c')")
		succeed(t, run(t, d, tableInput("old", "SELECT v FROM t"), grid("v", "[a], [b]"), "merge_rows: {old: old, new: in, keys: [v]}",
			"filter_rows: flag == 'deleted'", step("delete", "table: t, keys: [v], undo: false")))
		d.WantRows("SELECT rtrim(v) FROM t ORDER BY v", "a", "b")
	})
}

// eachRoute copies a PostgreSQL expression into a new table, directly and through CSV.
func eachRoute(t *testing.T, from, to *database, expression, declared string, check func(*steptest.Outcome)) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "rows.csv")
	read := fmt.Sprintf("table_input: {connection: from, sql: %q}", "SELECT "+expression+" AS v")
	succeed(t, between(t, from, to, read, fmt.Sprintf("text_output: {file: %q}", file)))
	for _, source := range []string{read, fmt.Sprintf("csv_input: {file: %q, fields: [v]}", file)} {
		create(to, "DROP TABLE IF EXISTS copied; CREATE TABLE copied (v "+declared+")")
		check(between(t, from, to, source, writeCopied))
	}
}

func TestAValueGoesIntoAColumnOfAnotherType(t *testing.T) {
	dbtest.On(t, append([]dbtest.Kind{lite}, dbtest.Servers...), func(t *testing.T, to *database) {
		from := dbtest.New(t, pg)
		for _, c := range [][3]string{
			{"true", "boolean", "true"},
			{"false", "boolean", "false"},
			{"true", "integer", "1"},
			{"(-1234.5)::money", "decimal(10,2)", "-1234.5"},
			{"1.3333333333333333333", "decimal(30,19)", "1.3333333333333333333"},
		} {
			eachRoute(t, from, to, c[0], c[1], func(o *steptest.Outcome) {
				if o.Err != nil {
					t.Errorf("%s into %s: %v", c[0], c[1], o.Err)
				}
				to.WantRows("SELECT count(*) FROM copied WHERE v = "+c[2], "1")
			})
		}
		to.Exec("DROP TABLE copied; CREATE TABLE copied (v integer)")
		succeed(t, between(t, from, to, `table_input: {connection: from, sql: "SELECT b'00001010' AS v"}`, writeCopied))
		to.WantRows("SELECT v FROM copied", "10")
	})
}

func TestTextWithAnOffsetIsStoredAsItsInstantInAnyZone(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, d *database) {
		create(d, "CREATE TABLE t (d date, w MOMENT)")
		const at = "'2024-05-31 19:00:00-04:00'"
		succeed(t, run(t, d, grid("{name: d, time_zone: Europe/Berlin}, {name: w, time_zone: Europe/Berlin}", "["+at+", "+at+"]"),
			step("table_output", "table: t")))
		d.WantRows("SELECT count(*) FROM t WHERE d = '2024-06-01' AND w = '2024-06-01 01:00:00'", "1")
	})
}

func TestSQLiteDoesNotRoundALongDecimal(t *testing.T) {
	from := dbtest.New(t, pg)
	to := dbtest.New(t, lite)
	for _, expression := range []string{"12345678901234567.89", "92233720368547758.07::money"} {
		eachRoute(t, from, to, expression, "numeric", func(o *steptest.Outcome) {
			o.WantError(t, "column v", "declare the column as TEXT")
		})
	}
}

func TestValuesThatAreNotFiniteAreKeys(t *testing.T) {
	d := dbtest.New(t, pg)
	for _, c := range [][3]string{
		{"numeric", "NaN", "1"}, {"real", "NaN", "1"}, {"float8", "-Infinity", "Infinity"},
		{"date", "infinity", "-infinity"}, {"timestamptz", "-infinity", "infinity"},
	} {
		sources := []string{tableInput("in", "SELECT v FROM t WHERE id = 1")}
		if c[1] != "NaN" { // which is no key as text
			sources = append(sources, grid("v", "['"+c[1]+"']"))
		}
		for _, keys := range sources {
			d.Exec(fmt.Sprintf("DROP TABLE IF EXISTS t; CREATE TABLE t (id int, v %s); INSERT INTO t VALUES (1, '%s'), (2, '%s')",
				c[0], c[1], c[2]))
			succeed(t, run(t, d, keys, step("delete", "table: t, keys: [v]")))
			d.WantRows("SELECT id FROM t", "2")
		}
	}
}

func TestADocumentIsAKey(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int PRIMARY KEY, v "+d.Pick(texts{pg: "jsonb", my: "json"})+")",
			`INSERT INTO t VALUES (1, '{"a": 1}'), (2, '[1, "ü"]'), (3, '7'), (4, '"b"'), (5, '"7"')`)
		for _, picked := range []string{"id = 1", "id < 5"} {
			others := d.Rows("SELECT id FROM t WHERE NOT (" + picked + ") ORDER BY id")
			succeed(t, run(t, d, tableInput("in", "SELECT v FROM t WHERE "+picked), step("delete", "table: t, keys: [v]")))
			d.WantRows("SELECT id FROM t ORDER BY id", others...)
		}
	})
}

func TestAPaddedExportMatchesItsTable(t *testing.T) {
	d := dbtest.New(t, pg)
	d.Exec("CREATE TABLE t (v char(5)); INSERT INTO t VALUES ('a'), ('b')")
	old := tableInput("old", "SELECT v FROM t ORDER BY v")
	file := grid("v", "['a    '], [b]")
	for _, steps := range [][]string{
		{old, file, "merge_rows: {old: old, new: in, keys: [v]}", "{name: it, filter_rows: flag == 'identical'}"},
		{old, file, "{name: it, merge_join: {left: old, right: in, keys: [v]}}"},
		{old, file, "stream_lookup: {in: old, keys: [v], fields: [{name: v, as: w}]}", "{name: it, filter_rows: w != nil}"},
	} {
		if got := succeed(t, run(t, d, steps...)).Rows("it"); len(got) != 2 {
			t.Errorf("%s: only %q match", steps[2], got)
		}
	}
}
