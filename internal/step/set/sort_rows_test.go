package set_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func run(t *testing.T, fields, rows, steps string) *steptest.Outcome {
	t.Helper()
	return steptest.Run(t, fmt.Sprintf("steps:\n  - data_grid: {fields: %s, rows: %s}\n%s", fields, rows, steps), engine.Options{BatchRows: 2})
}

// groupsOf returns the rows of each key in the order in which the keys first come, or else each run of one key.
func groupsOf(rows []steptest.Row, adjacent bool) (groups [][]steptest.Row) {
	for _, row := range rows {
		i := slices.IndexFunc(groups, func(g []steptest.Row) bool { return g[0].Key == row.Key })
		last := len(groups) - 1
		if adjacent && i >= 0 {
			i = last
			if groups[last][0].Key != row.Key {
				i = -1
			}
		}
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], row)
	}
	return groups
}

func TestSortRowsIsAStableSort(t *testing.T) {
	steptest.CheckModel(t, func(t *rapid.T) (string, []string) {
		rows, grid := steptest.DrawRows(t, "in", 80)
		unique := rapid.Bool().Draw(t, "unique")
		presorted := rapid.Bool().Draw(t, "presorted")
		compare := func(a, b steptest.Row) int {
			x, hasX := a.Int()
			y, hasY := b.Int()
			if !hasX {
				x = math.MinInt
			}
			if !hasY {
				y = math.MinInt
			}
			return cmp.Or(steptest.CompareKeys(a, b), cmp.Compare(y, x))
		}
		parts := [][]steptest.Row{rows}
		if presorted {
			parts = groupsOf(rows, true)
		}
		var want []string
		for _, part := range parts {
			slices.SortStableFunc(part, compare)
			if unique {
				part = slices.CompactFunc(part, func(a, b steptest.Row) bool { return compare(a, b) == 0 })
			}
			want = append(want, steptest.Texts(part)...)
		}
		return grid + fmt.Sprintf("  - {name: out, sort_rows: {by: [{field: key, presorted: %v}, {field: n, descending: true}], unique: %v}}", presorted, unique), want
	})
}

func TestSortRowsMergesTheCopiesOfAStepInOneOrder(t *testing.T) {
	run(t, "[key, id]", "[[a, 1], [b, 2], [b, 3], [a, 4], [a, 5], [b, 6]]", `
  - {name: deal, dummy: , distribute: true}
  - {name: parts, copies: 2, sort_rows: [{field: key, descending: true}]}
  - {name: out, sort_rows: [{field: key, descending: true}]}`).WantRows(t, "out", "b|3", "b|2", "b|6", "a|1", "a|5", "a|4")
}

func TestASortThatIgnoresCaseReachesOnlyLooseFilters(t *testing.T) {
	o := run(t, "[key]", "[[A], [b], [a]]", `
  - sort_rows: [{field: key, ignore_case: true}]
  - {name: loose, filter_rows: {condition: {field: key, is: '=', value: a}, loose: true}}
  - {name: strict, from: [sort_rows], filter_rows: {condition: {field: key, is: '=', value: a}}}`)
	o.WantRows(t, "loose", "A", "a")
	o.WantRows(t, "strict", "a")
}

func TestAUniqueSortNeedsAKey(t *testing.T) {
	run(t, "[key]", "[[a], [b]]", "\n  - sort_rows: {unique: true}").WantError(t, "by is empty")
}
