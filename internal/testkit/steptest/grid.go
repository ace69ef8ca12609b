package steptest

import (
	"strings"
	"testing"

	"gooseneck/internal/engine"
)

// Grid is the start of a pipeline: three rows of a text s and an Integer n, then a step named step that lacks its type.
const Grid = `
steps:
  - data_grid:
      fields: [s, {name: n, type: Integer}]
      rows: [['a-1', 7], ['É b', -2], [null, null]]
  - name: step
    `

// OnGrid runs each step on the rows of Grid. It wants the rows that are given, with " ; " between them,
// or after ! a part of its error.
func OnGrid(t *testing.T, cases map[string]string) {
	t.Helper()
	for step, want := range cases {
		t.Run(step, func(t *testing.T) {
			for _, batchRows := range []int{1, 100} {
				o := Run(t, Grid+step, engine.Options{BatchRows: batchRows})
				if message, fails := strings.CutPrefix(want, "!"); fails {
					o.WantError(t, message)
				} else {
					o.WantRows(t, "step", strings.Split(want, " ; ")...)
				}
			}
		})
	}
}
