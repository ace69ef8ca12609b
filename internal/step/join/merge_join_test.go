package join_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

const noRow = "NULL|NULL|NULL"

// eachKey calls visit with each input's rows for every key, in the order of the keys.
func eachKey(inputs [][]steptest.Row, visit func(key string, rows [][]string)) {
	byKey := map[string][][]string{}
	for i, rows := range inputs {
		for _, row := range rows {
			if byKey[row.Key] == nil {
				byKey[row.Key] = make([][]string, len(inputs))
			}
			byKey[row.Key][i] = append(byKey[row.Key][i], row.String())
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		visit(key, byKey[key])
	}
}

func orNoRow(rows []string, allowed bool) []string {
	if rows == nil && allowed {
		return []string{noRow}
	}
	return rows
}

func TestMergeJoinMatchesAModel(t *testing.T) {
	steptest.CheckModel(t, func(t *rapid.T) (string, []string) {
		lefts, leftGrid := steptest.DrawRows(t, "l", 30)
		rights, rightGrid := steptest.DrawRows(t, "r", 30)
		kind := rapid.SampledFrom([]string{"inner", "left", "right", "full"}).Draw(t, "type")
		matchNulls := rapid.Bool().Draw(t, "nulls")
		var want []string
		pair := func(lefts, rights []string) {
			for _, left := range orNoRow(lefts, rights != nil && (kind == "right" || kind == "full")) {
				for _, right := range orNoRow(rights, kind == "left" || kind == "full") {
					want = append(want, left+"|"+right)
				}
			}
		}
		eachKey([][]steptest.Row{lefts, rights}, func(key string, rows [][]string) {
			if key == steptest.Null && !matchNulls {
				pair(rows[0], nil)
				pair(nil, rows[1])
			} else {
				pair(rows[0], rows[1])
			}
		})
		return leftGrid + rightGrid + fmt.Sprintf("  - {name: out, merge_join: {left: l, right: r, keys: [key], type: %s, match_nulls: %v}}", kind, matchNulls), want
	})
}

func TestMultiwayJoinMatchesAModel(t *testing.T) {
	steptest.CheckModel(t, func(t *rapid.T) (steps string, want []string) {
		var inputs [][]steptest.Row
		for _, name := range []string{"a", "b", "c"} {
			rows, grid := steptest.DrawRows(t, name, 8)
			inputs = append(inputs, rows)
			steps += grid
		}
		full := rapid.Bool().Draw(t, "full")
		eachKey(inputs, func(_ string, rows [][]string) {
			for _, c := range orNoRow(rows[2], full) {
				for _, b := range orNoRow(rows[1], full) {
					for _, a := range orNoRow(rows[0], full) {
						want = append(want, a+"|"+b+"|"+c)
					}
				}
			}
		})
		return steps + fmt.Sprintf(`  - name: out
    multiway_join: {full: %v, match_nulls: true, inputs: [{step: a, keys: [key]}, {step: b, keys: [key]}, {step: c, keys: [key]}]}`, full), want
	})
}

func join(t *testing.T, step string) *steptest.Outcome {
	t.Helper()
	return steptest.Run(t, `
steps:
  - {name: whole, data_grid: {fields: [{name: id, type: Integer}, name], rows: [[2, b], [1, A]]}}
  - {name: real, data_grid: {fields: [{name: id, type: Number}, name], rows: [[1.5, a], [2, B]]}}
  - {name: turned, data_grid: {fields: [{name: n, type: Integer}, name], rows: []}}
  - {name: sorted, from: [whole], sort_rows: [{field: name, descending: true, ignore_case: true}]}
  - {name: out, `+step+`}`, engine.Options{})
}

func TestMergeJoinComparesNumbersWithoutLoss(t *testing.T) {
	join(t, "merge_join: {left: whole, right: real, keys: [id]}").WantRows(t, "out", "2|b|2|B")
}

func TestMergeJoinFollowsTheSortOfItsLeftSide(t *testing.T) {
	join(t, "merge_join: {left: sorted, right: real, keys: [name]}").WantRows(t, "out", "2|b|2|B", "1|A|1.5|a")
}

func TestJoinsRefuseWhatIsInDoubt(t *testing.T) {
	for step, want := range map[string]string{
		"merge_join: {left: whole, right: real}":                                     "keys is empty",
		"merge_join: {left: whole, right: real, keys: [id], right_keys: [id, name]}": "the same number",
		"merge_join: {left: whole, right: turned, keys: [id]}":                       `rows of "turned"`,
		"merge_join: {left: whole, right: whole, keys: [id]}":                        "a different step",
		"from: [sorted], merge_join: {left: whole, right: real, keys: [id]}":         "would never read",
		"merge_rows: {old: whole, new: real, keys: [id]}":                            "same types",
		"merge_rows: {old: whole, new: turned, keys: [id]}":                          "same names",
		"stream_lookup: {in: real, keys: [id], fields: [{name: id, default: none}]}": `the default of "id"`,
	} {
		t.Run(step, func(t *testing.T) { join(t, step).WantError(t, want) })
	}
}
