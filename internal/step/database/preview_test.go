package database_test

import (
	"fmt"
	"strconv"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

func TestPreviewChangesNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		create(d, "create table t (id SERIAL, n int, version int, date_from MOMENT, date_to MOMENT); insert into t (n) values (1)")
		for kind, settings := range map[string]string{
			"table_output": "table: t, truncate: true, columns: [n]", "insert_update": "table: t, keys: [n], columns: [n]",
			"update":             "table: t, keys: [n], ignore_missing: true, columns: [{column: version, field: n}]",
			"synchronise":        "table: t, keys: [n], columns: [n], operation_field: op",
			"combination_lookup": "table: t, keys: [n], key_column: id, serial: true",
			"dimension_update":   "table: t, keys: [n], key_column: id",
			"delete":             "table: t, keys: [n], undo: false", "execute_sql": "sql: delete from t",
			"execute_sql_field": "field: script",
		} {
			in := grid(ints("n")+", op, script", "[1, deleted, delete from t], [2, new, delete from t]")
			o := preview(t, d, in, step(kind, settings))
			if succeed(t, o).Rows("it") == nil {
				t.Errorf("%s showed no rows", kind)
			}
			d.WantRows("select n, version from t", "1|NULL")
		}
	})
}

func preview(t *testing.T, d *database, steps ...string) *steptest.Outcome {
	t.Helper()
	return runWith(t, d, engine.Options{Preview: "it"}, steps...)
}

// writingQueries makes a table t with one row, and returns queries that would change it.
func writingQueries(d *database) []string {
	d.Exec("create table t (n int); insert into t values (1)")
	queries := []string{"delete from t", "drop table t"}
	switch d.Kind {
	case pg:
		d.Exec("create function wipe() returns int language sql as $$ delete from t returning n $$")
		return append(queries, "select wipe()", "with gone as (delete from t returning n) select * from gone", "truncate t")
	case lite:
		return append(queries, "delete from t returning n", "with x as (select 1) update t set n = 2 returning n")
	}
	d.Exec("create function wipe() returns int deterministic modifies sql data begin delete from t; return 1; end",
		"create procedure wipe_all() begin delete from t; select 1; end")
	return append(queries, "select wipe()", "call wipe_all()", "truncate t")
}

func TestAPreviewOfAQueryThatWritesChangesNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *database) {
		for _, sql := range writingQueries(d) {
			for _, steps := range [][]string{
				{step("table_input", "sql: "+strconv.Quote(sql))},
				{grid("s", "[a], [b]"), step("query_join", "sql: "+strconv.Quote(sql))},
			} {
				o := preview(t, d, steps...)
				if !d.IsPortable() { // that dialect may run it, and roll it back
					o.WantError(t, "a preview or a dry run only reads")
				}
				d.WantRows("select n from t", "1")
			}
		}
	})
}

func TestAPreviewThroughAPoolerChangesNothingAndLeavesNoSetting(t *testing.T) {
	d := dbtest.New(t, pg)
	queries := writingQueries(d)
	pooled := *d
	pooled.URL = d.ThroughPooler(1)
	for _, sql := range queries {
		preview(t, &pooled, step("table_input", "sql: "+strconv.Quote(sql))).WantError(t, "read-only transaction")
	}
	succeed(t, run(t, &pooled, grid(ints("n"), "[2]"), step("table_output", "table: t")))
	d.WantRows("select n from t order by n", "1", "2")
}

func TestAPreviewRunsTheSetupButForItsWrites(t *testing.T) {
	dbtest.On(t, append([]dbtest.Kind{lite}, dbtest.Servers...), func(t *testing.T, d *database) {
		d.Exec("create table visits (n int)")
		const setup = "insert into visits values (1); create temporary table wanted (n int); insert into wanted values (7); " +
			"insert into visits values (2)"
		query := step("table_input", "sql: select n from wanted")
		pipeline := fmt.Sprintf("connections: {db: {url: %q, setup: %q}}\nsteps: [%s]", d.URL, setup, query)
		steptest.Run(t, pipeline, engine.Options{Preview: "it"}).WantRows(t, "it", "7")
		d.WantRows("select n from visits")
		steptest.Run(t, pipeline, engine.Options{}).WantRows(t, "it", "7")
		d.WantRows("select n from visits order by n", "1", "2")
	})
}

func TestAPreviewTakesNoNumberFromASequence(t *testing.T) {
	dbtest.On(t, sequenced, func(t *testing.T, d *database) {
		d.Exec("create sequence s; create table t (id int primary key, n int)")
		in := grid(ints("n"), "[5]")
		preview(t, d, in, step("sequence", "sequence: s, field: id")).WantRows(t, "it", "5|NULL")
		preview(t, d, in, step("combination_lookup", "table: t, keys: [n], key_column: id, sequence: s")).WantRows(t, "it", "5|1")
		run(t, d, in, step("sequence", "sequence: s, field: id")).WantRows(t, "it", "5|1")
	})
}
