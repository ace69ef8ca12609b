package field_test

import (
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func selectValues(t *testing.T, settings, later string) *steptest.Outcome {
	t.Helper()
	return steptest.Run(t, `
steps:
  - data_grid:
      fields: [id, day, {name: Price, type: Number, format: '0.00'}]
      rows: [[' 1', 29/02/2024, 2.5], [é, x, null]]
  - select_values: `+settings+"\n"+later, engine.Options{})
}

func TestSelectValues(t *testing.T) {
	for settings, want := range map[string][]string{
		`{select: [price, {name: id, rename: a}, {name: id, rename: b}]}`:                      {"Price|a|b", "2.5| 1| 1", "NULL|é|é"},
		`{select: [id], others: true}`:                                                         {"id|Price|day", " 1|2.5|29/02/2024", "é|NULL|x"},
		`{remove: [ID, day], change: [{name: price, type: String}]}`:                           {"Price", "2.50", "NULL"},
		`{select: [{name: price, rename: p}], change: [{name: p, rename: q, type: Integer}]}`:  {"q", "3", "NULL"},
		`{select: [id], change: [{name: id, type: Binary, encoding: ISO-8859-1, trim: both}]}`: {"id", "1", "\xe9"},
	} {
		t.Run(settings, func(t *testing.T) {
			o := selectValues(t, settings, "")
			o.WantRows(t, "select_values", want[1:]...)
			if got := strings.Join(o.Fields["select_values"].Names(), "|"); got != want[0] {
				t.Errorf("the fields are %s", got)
			}
		})
	}
}

func TestSelectValuesRejectsARowOnceAndAsItCame(t *testing.T) {
	o := selectValues(t, "{remove: price, change: [{name: day, type: Date, format: dd/MM/yyyy}, {name: id, type: Integer, trim: left}]}",
		"    on_error: {step: dummy, fields_field: field, code_field: code}\n  - dummy:")
	o.WantRows(t, "select_values", "1|2024-02-29 00:00:00")
	o.WantRows(t, "dummy", "é|x|NULL|day|SELECT001")
}

func TestSelectValuesNamesWhatIsWrong(t *testing.T) {
	for settings, want := range map[string]string{
		`{}`: "nothing to do", `{select: [dya]}`: `did you mean "day"`, `{select: [id, id]}`: "two fields the name",
		`{change: [id, ID]}`: "listed twice", `{change: [{name: day, type: Date}]}`: `field "day": "29/02/2024"`,
	} {
		t.Run(settings, func(t *testing.T) { selectValues(t, settings, "").WantError(t, want) })
	}
}
