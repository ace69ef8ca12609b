package all_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/base/spill"
	"gooseneck/internal/engine"
	_ "gooseneck/internal/step/all"
	"gooseneck/internal/testkit/steptest"
)

// samples gives awkward values of each type, as YAML. The text x is cut to empty text by a later step.
var samples = map[string][]string{
	"String":    {"x", "x", `""`, `" "`, "é𝒳", `"a\0b"`},
	"Integer":   {"0", "-9223372036854775808", "9223372036854775807"},
	"Number":    {"-0.0", "0.1", "123456789.125"},
	"BigNumber": {"0.00", "-2.50", "123456789012345678901234567890.5"},
	"Boolean":   {"Y", "N"},
	"Date":      {"0001-01-01", `"2024-02-29 13:05:09.5"`},
	"Timestamp": {`"1969-12-31 23:59:59.999999999"`},
	"Binary":    {"a", `"\0"`},
}

// neutralSteps returns steps that must give back the rows that they get from the step named from, in the same order.
// Each list ends in a step named name.
func neutralSteps(name, from string, fields []string) []string {
	picks := func(function string) string {
		var list []string
		for _, field := range fields {
			list = append(list, fmt.Sprintf("{name: %[1]s, function: %[2]s, of: %[1]s}", field, function))
		}
		return strings.Join(list, ", ")
	}
	steps := []string{
		`{name: NAME, from: [FROM], sort_rows: [id]}`,
		`{name: NAME 1, from: [FROM], sort_rows: [String, Number]}; {name: NAME, sort_rows: [id]}`,
		`{name: NAME, from: [FROM], unique: {by: [id]}}`,
		`{name: NAME, from: [FROM], group_by: {by: [id], fields: [` + picks("first_row") + `]}}`,
		`{name: NAME, from: [FROM], group_by: {by: [id], adjacent: true, fields: [` + picks("last_row") + `]}}`,
		`{name: NAME 1, from: [FROM], dummy: }; {name: NAME, from: [FROM], wait_for_steps: [NAME 1]}`,
		`{name: NAME 1, from: [FROM], select_values: {select: [id]}}; ` +
			`{name: NAME, from: [NAME 1, FROM], stream_lookup: {in: FROM, keys: [id], fields: [` + strings.Join(fields, ", ") + `]}}`,
		`{name: NAME 1, from: [FROM], dummy: , distribute: true}; {name: NAME 2, dummy: , copies: 4}; {name: NAME, dummy: }`,
	}
	for i, text := range steps {
		steps[i] = "  - " + strings.NewReplacer("NAME", name, "FROM", from, "; ", "\n  - ").Replace(text) + "\n"
	}
	return steps
}

func drawGrid(t *rapid.T, types []string) string {
	fields := []string{"{name: id, type: Integer}"}
	for _, name := range types {
		fields = append(fields, fmt.Sprintf("{name: %[1]s, type: %[1]s}", name))
	}
	rows := make([]string, rapid.IntRange(1, 40).Draw(t, "rows"))
	for id := range rows {
		cells := []string{fmt.Sprint(id)}
		for _, name := range types {
			cells = append(cells, rapid.SampledFrom(append([]string{"null"}, samples[name]...)).Draw(t, name))
		}
		rows[id] = "[" + strings.Join(cells, ", ") + "]"
	}
	return fmt.Sprintf("  - data_grid: {fields: [%s], rows: [%s]}\n", strings.Join(fields, ", "), strings.Join(rows, ", "))
}

func TestStepsThatOnlyMoveRowsChangeNoValue(t *testing.T) {
	types := slices.Sorted(maps.Keys(samples))
	rapid.Check(t, func(r *rapid.T) {
		head := fmt.Sprintf("conventions: {empty_is_null: %v}\nsteps:\n", rapid.Bool().Draw(r, "empty is null")) + drawGrid(r, types) +
			"  - {name: step 0, replace_text: [{field: String, find: x}]}\n"
		// Only a script, or joining, tells a null that was empty text from any other.
		const tail = "  - {name: out, javascript: {script: 'var seen = \"<\" + String + \">\"', fields: [seen]}}\n"
		want := steptest.Run(t, head+tail, engine.Options{})
		want.WantSuccess(t)

		text := head
		for i := range rapid.IntRange(1, 3).Draw(r, "steps") {
			text += rapid.SampledFrom(neutralSteps(fmt.Sprint("step ", i+1), fmt.Sprint("step ", i), types)).Draw(r, "step")
		}
		got := steptest.Run(t, text+tail, engine.Options{
			Budget:    spill.NewBudget(rapid.SampledFrom([]int64{0, 5 << 10, spill.DefaultMemory}).Draw(r, "budget")),
			BatchRows: rapid.SampledFrom([]int{1, 3, engine.DefaultBatchRows}).Draw(r, "batch"),
		})
		if got.Err != nil || !slices.Equal(got.Rows("out"), want.Rows("out")) {
			r.Fatalf("%s\nerror: %v\ngot:  %q\nwant: %q", text, got.Err, got.Rows("out"), want.Rows("out"))
		}
	})
}
