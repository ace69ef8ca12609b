package database_test

import (
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

func TestNaNInAColumnOfWholeDecimalsIsCopied(t *testing.T) {
	d := dbtest.New(t, pg)
	d.Exec(`CREATE TABLE a (id numeric(3), v numeric(10,0), w numeric(18)); CREATE TABLE b (LIKE a);
		INSERT INTO a VALUES (1, 7, 'NaN'), (2, NULL, 999999999999999999), (3, 'NaN', -1)`)
	load := func(batchRows int, columns string) *steptest.Outcome {
		d.Exec("DELETE FROM b")
		return runWith(t, d, engine.Options{BatchRows: batchRows},
			tableInput("in", "SELECT "+columns+" FROM a ORDER BY id"), step("table_output", "table: b"))
	}
	load(2, "*").WantError(t, "column v, row 3", "cast the column to numeric")
	for batchRows, columns := range map[int]string{100: "*", 2: "id, v::numeric, w"} {
		succeed(t, load(batchRows, columns))
		d.WantRows("SELECT id::text, v::text, w::text FROM b ORDER BY 1", "1|7|NaN", "2|NULL|999999999999999999", "3|NaN|-1")
	}
}

func TestWholeDecimalsWithoutNaNAreIntegers(t *testing.T) {
	d := dbtest.New(t, pg)
	const script = "{name: it, javascript: {script: 'var type = v.getTypeDesc()', compatible: true, fields: [type]}}"
	run(t, d, tableInput("in", "SELECT 7::numeric(10,0) v"), script).WantRows(t, "it", "7|Integer")
	run(t, d, tableInput("in", "SELECT 7::numeric(10,0) v WHERE false"), script).WantRows(t, "it")
}
