package database_test

import (
	"testing"

	"gooseneck/internal/testkit/dbtest"
)

func TestAKeyFromSQLiteMatchesOnlyItsOwnStorageClass(t *testing.T) {
	d := dbtest.New(t, lite)
	for _, declared := range []string{"", "blob"} {
		for _, id := range []string{"1", "2", "3", "4", "5", "6", "7", "8", "9", "10"} {
			d.Exec("DROP TABLE IF EXISTS t; CREATE TABLE t (id int, v "+declared+")", `INSERT INTO t VALUES (0, NULL),
				(1, 'a'), (2, x'61'), (3, 7), (4, '7'), (5, x'37'), (6, 1.5), (7, '1.5'), (8, '0x61'), (9, ''), (10, x'')`)
			others := d.Rows("SELECT id FROM t WHERE id <> " + id)
			succeed(t, run(t, d, tableInput("in", "SELECT v FROM t WHERE id IN (0, "+id+")"), "sort_rows: [v]",
				"select_values: {select: [{name: v, rename: w}]}", step("delete", "table: t, keys: [{column: v, field: w}]")))
			d.WantRows("SELECT id FROM t", others...)
		}
	}
}

func TestATypedKeyMatchesEachStorageClassThatLooksLikeIt(t *testing.T) {
	d := dbtest.New(t, lite)
	d.Exec("CREATE TABLE t (v); INSERT INTO t VALUES (7), ('7'), (8)")
	succeed(t, run(t, d, grid("v", "['7']"), step("delete", "table: t, keys: [v]")))
	d.WantRows("SELECT v FROM t", "8")
}

func TestStorageClassesAreCopiedOrRefused(t *testing.T) {
	d := dbtest.New(t, lite)
	for _, c := range []struct {
		declared, values string
		fits             bool
	}{
		{"", "(1), (1.5)", true},
		{"", "(NULL), (9007199254740993)", true},
		{"", "(NULL), (x'00ff')", true},
		{"blob", "('a'), ('5')", true},
		{"uuid", "(NULL), (x'00ff')", true},
		{"", "(1.5), (9007199254740993)", false},
		{"", "('a'), (1)", false},
		{"", "(1), ('1')", false},
		{"blob", "(x'61'), (5)", false},
		{"text", "('a'), (x'61')", false},
		{"int", "(1), (x'37')", false},
	} {
		t.Run(c.declared+c.values, func(t *testing.T) {
			d.Exec("DROP TABLE IF EXISTS s; DROP TABLE IF EXISTS t")
			d.Exec("CREATE TABLE s (v "+c.declared+")", "CREATE TABLE t (v "+c.declared+")", "INSERT INTO s VALUES "+c.values)
			o := run(t, d, tableInput("in", "SELECT v FROM s"), step("table_output", "table: t"))
			if !c.fits {
				o.WantError(t, "column v, row 2", "typeof()")
				return
			}
			succeed(t, o)
			d.WantRows("SELECT count(*) FROM s JOIN t ON s.v IS t.v", "2")
		})
	}
}

func TestAKeyKeepsItsStorageClassAfterManyNulls(t *testing.T) {
	d := dbtest.New(t, lite)
	keys := tableInput("in", "SELECT v FROM t WHERE typeof(v) <> 'text' ORDER BY v")
	remove := step("delete", "table: t, keys: [v]")
	d.Exec("CREATE TABLE t (v); INSERT INTO t VALUES (7), ('7')", "INSERT INTO t SELECT NULL FROM "+d.Numbers(5000))
	succeed(t, run(t, d, keys, remove))
	d.WantRows("SELECT typeof(v) FROM t WHERE v IS NOT NULL", "text")

	d.Exec("INSERT INTO t VALUES (7)", "INSERT INTO t SELECT NULL FROM "+d.Numbers(200_000))
	run(t, d, keys, remove).WantError(t, "column v, row 205001", "typeof()")
}
