package database_test

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

func TestFailuresGiveThePlaceOfARowInPlaceOfItsValue(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec("create table t (id int primary key, s text)")
	d.Exec("insert into t values (1, 'ann@x'), (2, 'ann@x')")
	steptest.InFolder(t, "in.csv", "id\n1\nann@x\n", "keys.csv", "id\nann@x\n5\n6\n7\n8\nann_x y\n")
	in := grid("id", "[1], [1], [ann@x]")
	erase := step("delete", "table: t, keys: [id], undo: false")
	const typed = "{csv_input: {file: in.csv, fields: [{name: id, type: Integer}]}}"
	const lookup = "table: t, keys: [{column: s, field: id}], columns: [s], reject_multiple: true"
	for _, c := range []struct {
		want  string
		steps []string
	}{
		{`in.csv, line 3: field "id": a value is not an Integer`, []string{typed, erase}},
		{`row 3: field "id": a value is not`, []string{in, "{select_values: {change: [{name: id, type: Integer}]}}", erase}},
		{"row 3: ", []string{in, "{filter_rows: {condition: {field: id, as: Integer, is: '>', value: 0}}}", erase}},
		{"too many", []string{in, "{abort: {message: too many, tolerate: 2}}", erase}},
		{"keys.csv, line 7: a value is unlike", []string{"{key_file: {file: keys.csv, fields: [id]}}", erase}},
		{"row 3: table t has several rows for this row's key", []string{in, step("table_lookup", lookup)}},
		{"row 3: ", []string{in, "{validate: {rules: [{field: id, as: Integer, min: 0}], keep: passing, stop_on_failure: true}}"}},
	} {
		var log bytes.Buffer
		o := runWith(t, d, engine.Options{BatchRows: 2, Log: slog.New(slog.NewTextHandler(&log, nil))}, c.steps...)
		o.WantError(t, c.want)
		if shown := o.Err.Error() + log.String(); strings.Contains(shown, "ann@x") || strings.Contains(shown, "ann_x") {
			t.Errorf("the value is in %s", shown)
		}
	}
	run(t, d, typed, step("delete", "table: t, keys: [id]")).WantError(t, `"ann@x" is not an Integer`)
	const withHop = "{name: it, on_error: {step: bad, message_field: m}, table_lookup: {connection: db, " + lookup + "}}"
	run(t, d, in, withHop, "{name: bad, dummy: {}}").
		WantRows(t, "bad", "1|No lookup found", "1|No lookup found", `ann@x|table t has several rows for id "ann@x"`)
}
