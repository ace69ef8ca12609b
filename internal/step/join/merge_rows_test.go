package join_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestMergeRowsFlagsRowsInAnyOrder(t *testing.T) {
	steptest.CheckModel(t, func(t *rapid.T) (string, []string) {
		olds, oldGrid := steptest.DrawRows(t, "old", 60)
		news, newGrid := steptest.DrawRows(t, "new", 60)
		var want []string
		eachKey([][]steptest.Row{olds, news}, func(_ string, rows [][]string) {
			for i := range max(len(rows[0]), len(rows[1])) {
				switch {
				case i >= len(rows[1]):
					want = append(want, rows[0][i]+"|deleted")
				case i >= len(rows[0]):
					want = append(want, rows[1][i]+"|new")
				case strings.Split(rows[0][i], "|")[1] == strings.Split(rows[1][i], "|")[1]:
					want = append(want, rows[1][i]+"|identical")
				default:
					want = append(want, rows[1][i]+"|changed")
				}
			}
		})
		return oldGrid + newGrid + "  - {name: out, merge_rows: {old: old, new: new, keys: [key], compare: [n]}}", want
	})
}

func TestMergeRowsFlagsNothingIfAnInputFails(t *testing.T) {
	o := steptest.Run(t, `
steps:
  - {name: old, data_grid: {fields: [id], rows: [[1], [2], [3]]}}
  - data_grid: {fields: [id], rows: [[2], [3], [3]]}
  - {name: new, unique: {reject_duplicates: true}}
  - {name: out, merge_rows: {old: old, new: new, keys: [id]}}`, engine.Options{BatchRows: 1})
	o.WantError(t, "same key")
	if len(o.Rows("new")) != 2 || o.Rows("out") != nil {
		t.Errorf("after the rows %q, it gave %q", o.Rows("new"), o.Rows("out"))
	}
}
