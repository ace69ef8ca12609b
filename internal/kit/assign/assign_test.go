package assign_test

import (
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestARowIsRejectedOnceAndAsItCame(t *testing.T) {
	o := steptest.Run(t, steptest.Grid+`compute: [{name: s, is: upper(s), replace: true}, {name: a, is: 1 / (n + 2)}, {name: b, is: n % (n + 2), temporary: true}]
    on_error: {step: dummy, fields_field: field}
  - dummy:`, engine.Options{})
	o.WantRows(t, "dummy", "É b|-2|a")
	if got := o.Rows("step"); len(got) != 2 || !strings.HasPrefix(got[0], "A-1|7|0.111") {
		t.Errorf("got %q", got)
	}
}

func TestEmptyTextSurvivesAsSuchWhereItCountsAsNull(t *testing.T) {
	o := steptest.Run(t, `
conventions: {empty_is_null: true}
steps:
  - data_grid: {fields: [s], rows: [[''], [null]]}
  - filter_rows: {condition: {field: s, is: missing}}
  - calculate: [{name: mark, function: constant, value: '!', temporary: true}, {name: joined, function: add, of: [s, mark]}]
`, engine.Options{})
	o.WantRows(t, "calculate", "NULL|!", "NULL|NULL")
}
