package database_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

// The tests that are named InAnyZone expect the same in every zone, and make quick-zones runs them in several.

func tableInput(name, sql string) string {
	return fmt.Sprintf("{name: %s, table_input: {connection: db, sql: %q}}", name, sql)
}

func TestATableAndAFileAgreeInAnyZone(t *testing.T) {
	dbtest.On(t, dbtest.Servers, func(t *testing.T, d *database) {
		days := []string{"2018-11-04", "2024-03-31", "2024-10-27"}
		for _, c := range []struct {
			column, field string
			values        []string
		}{
			{"date", "type: Date, format: yyyy-MM-dd", days},
			{"date", "type: Date, format: yyyy-MM-dd, time_zone: Asia/Tokyo", days},
			{"date", "type: Timestamp", days},
			{"MOMENT", "type: Timestamp", clockChanges},
			{"MOMENT", "type: Date", clockChanges},
			{"MOMENT", "type: Timestamp, time_zone: UTC", clockChanges},
		} {
			create(d, "DROP TABLE IF EXISTS t; CREATE TABLE t (v "+c.column+")")
			d.Exec("INSERT INTO t VALUES ('" + strings.Join(c.values, "'), ('") + "')")
			old := tableInput("old", "SELECT v FROM t")
			file := grid("{name: v, "+c.field+"}", "['"+strings.Join(c.values, "'], ['")+"']")
			for _, steps := range [][]string{
				{old, file, "merge_rows: {old: old, new: in, keys: [v]}", "{name: it, filter_rows: flag == 'identical'}"},
				{old, file, "{name: it, merge_join: {left: old, right: in, keys: [v]}}"},
				{old, file, "stream_lookup: {in: old, keys: [v], fields: [{name: v, as: w}]}", "{name: it, filter_rows: v == w}"},
			} {
				if got := succeed(t, run(t, d, steps...)).Rows("it"); len(got) != len(c.values) {
					t.Errorf("%s and %s, %s: only %q match", c.column, c.field, steps[2], got)
				}
			}
			succeed(t, run(t, d, file, step("delete", "table: t, keys: [v]")))
			d.WantRows("SELECT count(*) FROM t", "0")
		}
	})
}

func TestWallClockTimesKeepTheirValueInAnyZone(t *testing.T) {
	d := dbtest.New(t, pg)
	d.Exec("CREATE TABLE t (v timestamp); INSERT INTO t SELECT generate_series(timestamp '2024-01-01', '2025-01-01', '15 minutes')")
	run(t, d, tableInput("in", "SELECT v, v::text AS own, (v + interval '1 hour') AS later, v::date AS d FROM t"),
		"{name: it, filter_rows: \"string(v) != own or addHours(v, 1) != later or secondsBetween(v, later) != 3600 or startOfDay(v) != d "+
			"or v + duration('1h') != later or not (v < later)\"}").WantRows(t, "it")
	sorted := succeed(t, run(t, d, tableInput("in", "SELECT v FROM t ORDER BY v DESC"), "{name: it, sort_rows: [v]}"))
	sorted.WantRows(t, "it", d.Rows("SELECT v FROM t ORDER BY v")...)
}

func TestASkippedTimeIsNamedAsItWasGiven(t *testing.T) {
	d := dbtest.New(t, pg)
	d.Exec("CREATE TABLE t (v timestamptz)")
	keys := grid("{name: v, type: Timestamp, time_zone: Europe/Berlin}", "['2024-03-31 02:30:00']")
	run(t, d, keys, step("table_lookup", "table: t, keys: [v]")).WantError(t, "2024-03-31 02:30:00", "skipped")
}

func TestTimesAreWrittenByTheirKindInAnyZone(t *testing.T) {
	d := dbtest.New(t, pg)
	file := filepath.Join(t.TempDir(), "out.csv")
	const sql = "SELECT date '2018-11-04' d, timestamp '2024-03-31 02:30' w, timestamptz '2024-10-27 00:30Z' i, date 'infinity' e"
	succeed(t, run(t, d, tableInput("in", sql), fmt.Sprintf("text_output: {file: %q, fields: [%s]}", file,
		"{name: d, time_zone: Asia/Tokyo}, {name: w, time_zone: Asia/Tokyo}, {name: i, time_zone: Europe/Berlin}, e")))
	steptest.WantFile(t, file, "d,w,i,e\n2018-11-04,2024-03-31 02:30:00,2024-10-27 02:30:00+02:00,infinity\n")
	run(t, d, tableInput("in", sql), "compute: [{name: y, is: year(e)}]").WantError(t, "infinity is no real date")
}

func TestInstantsAreKeysInAnyZone(t *testing.T) {
	dbtest.On(t, append([]dbtest.Kind{lite}, dbtest.Servers...), func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int, v " + d.Pick(texts{pg: "timestamptz", "": "timestamp null"}) + " UNIQUE)")
		var rows []string
		for i, at := range repeatedHours {
			rows = append(rows, fmt.Sprintf("[%d, '%sZ']", i, at))
		}
		fields := ints("id") + ", {name: v, type: Timestamp}"
		for range 2 {
			succeed(t, run(t, d, grid(fields, strings.Join(rows, ", ")), step("insert_update", "table: t, keys: [v]")))
		}
		run(t, d, grid(fields, rows[6]+", "+rows[7]), step("table_lookup", "table: t, keys: [v], columns: [{column: id, as: found}]"),
			"{name: wrong, filter_rows: id != found}").WantRows(t, "wrong")
		succeed(t, run(t, d, grid(fields, rows[1]+", "+rows[2]+", "+rows[7]), step("delete", "table: t, keys: [v]")))
		d.WantRows("SELECT id FROM t ORDER BY id", "0", "3", "4", "5", "6")
	})
}

func TestMySQLsTimestampIsAnInstantInAnyZone(t *testing.T) {
	dbtest.On(t, onlyMySQL, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int, v timestamp null); CREATE TABLE u LIKE t; INSERT INTO t VALUES (1, from_unixtime(1433460600))")
		steptest.Run(t, fmt.Sprintf(`
connections: {db: {url: %q, setup: "SET time_zone = '+09:00'"}, other: %[1]q}
steps:
  - table_input: {connection: db, sql: SELECT * FROM t}
  - table_output: {connection: other, table: u}
  - table_lookup: {connection: other, table: t, keys: [id], columns: [{column: v, as: w}]}
  - {name: it, filter_rows: "v != w or v != '2015-06-04 23:30:00Z'"}`, d.URL), engine.Options{}).WantRows(t, "it")
		d.WantRows("SELECT unix_timestamp(v) FROM u", "1433460600")
	})
}

func TestAnAliasedTimestampIsRightOrRefusedInAnyZone(t *testing.T) {
	dbtest.On(t, onlyMySQL, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (v timestamp null, n bigint); SET time_zone = '+00:00'")
		d.Exec("INSERT INTO t (v) VALUES ('"+strings.Join(repeatedHours, "'), ('")+"')", "UPDATE t SET n = unix_timestamp(v) * 1000")
		d.Exec("CREATE VIEW through AS SELECT v AS w, n FROM t")
		queries := []string{
			"SELECT v AS w, n FROM t", "SELECT * FROM through", "SELECT * FROM (SELECT v AS w, n FROM t) x",
			"SELECT w, n FROM (SELECT 1) one, (SELECT v AS w, n FROM t) x",
		}
		if d.AtLeast(8) {
			queries = append(queries, "WITH x AS (SELECT v AS w, n FROM t) SELECT * FROM x")
		}
		for _, sql := range queries {
			o := run(t, d, tableInput("in", sql), "{name: it, filter_rows: int(w) != n}")
			if o.Err != nil && d.Kind == dbtest.MySQL {
				o.WantError(t, "column w, row", "SET time_zone")
			} else {
				o.WantRows(t, "it")
			}
		}
	})
}

func TestRowsThatATimestampIdentifiesAreDeletedInAnyZone(t *testing.T) {
	dbtest.On(t, onlyMySQL, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (v timestamp NOT NULL DEFAULT '2000-01-01' PRIMARY KEY, id int); SET time_zone = '+00:00'",
			"CREATE TABLE c (id int PRIMARY KEY, v timestamp NULL, FOREIGN KEY (v) REFERENCES t (v))")
		for i, at := range repeatedHours {
			d.Exec(fmt.Sprintf("INSERT INTO t VALUES ('%s', %d); INSERT INTO c VALUES (%[2]d, '%[1]s')", at, i))
		}
		succeed(t, run(t, d, grid(ints("id"), "[0], [3], [4], [7]"), step("delete", "table: t, keys: [id], cascade: true")))
		d.WantRows("SELECT id FROM t ORDER BY id", "1", "2", "5", "6")
		d.WantRows("SELECT id FROM c ORDER BY id", "1", "2", "5", "6")
	})
}

func TestAQueryRunsOnceInAnyZone(t *testing.T) {
	dbtest.On(t, onlyMySQL, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE calls (n int); CREATE TABLE t (v timestamp null); INSERT INTO t VALUES (now())")
		d.Exec("CREATE FUNCTION f() RETURNS int BEGIN INSERT INTO calls VALUES (1); RETURN 1; END")
		queries := []string{"SELECT f()", "SELECT f() n, max(v) v FROM t", "SELECT v, f() n FROM t ORDER BY v", "SELECT (SELECT f()) n"}
		if d.AtLeast(8) {
			queries = append(queries, "WITH x AS (SELECT f() n) SELECT * FROM x")
		}
		for _, sql := range queries {
			succeed(t, run(t, d, tableInput("in", sql)))
		}
		d.WantRows("SELECT count(*) FROM calls", fmt.Sprint(len(queries)))
	})
}

func TestScriptsSeeDaysAsWrittenInAnyZone(t *testing.T) {
	d := dbtest.New(t, pg)
	run(t, d, tableInput("in", "SELECT date '2024-03-01' d, timestamp '2024-03-31 02:30' w"),
		`{name: it, javascript: {script: "var s = d.getDate() + ' ' + d.getHours() + ' ' + date2str(w, 'HH:mm'), c = w", `+
			`fields: [s, {name: c, type: Date}]}}`).
		WantRows(t, "it", "2024-03-01 00:00:00|2024-03-31 02:30:00|1 0 02:30|2024-03-31 02:30:00")
}

func TestAFloatIsReadWithAllItsDigits(t *testing.T) {
	dbtest.On(t, onlyMySQL, func(t *testing.T, d *database) {
		d.Exec("CREATE TABLE t (id int, f float primary key); INSERT INTO t VALUES (1, 1234567.875), (2, 1234570)")
		run(t, d, grid(ints("id"), "[1]"), step("table_lookup", "table: t, keys: [id], columns: [f]")).WantRows(t, "it", "1|1234567.9")
		run(t, d, grid(ints("id"), "[1]"), step("query_join", "sql: 'SELECT f, f FROM t WHERE id = ?', parameters: [id]")).
			WantRows(t, "it", "1|1234567.9|1234567.9")
		succeed(t, run(t, d, tableInput("in", "SELECT f FROM t WHERE f < 1234568"), step("delete", "table: t")))
		d.WantRows("SELECT id FROM t", "2")
	})
}

func TestUnsignedMergesWithSigned(t *testing.T) {
	d := dbtest.New(t, my)
	d.Exec("CREATE TABLE t (a bigint unsigned, b bigint); INSERT INTO t VALUES (7, 7), (18446744073709551615, -1)")
	run(t, d, tableInput("old", "SELECT b id FROM t"), tableInput("new", "SELECT a id FROM t"),
		"{name: it, merge_rows: {old: old, new: new, keys: [id]}}").
		WantRows(t, "it", "-1|deleted", "7|identical", "18446744073709551615|new")
}

func TestNaNSortsLast(t *testing.T) {
	d := dbtest.New(t, pg)
	run(t, d, tableInput("in", "SELECT unnest('{NaN,0,-1,5}'::numeric[]) n"), "sort_rows: [n]", "{name: it, filter_rows: n >= 0}").
		WantRows(t, "it", "0", "5", "NaN")
}
