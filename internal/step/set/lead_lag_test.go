package set_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/testkit/steptest"
)

func TestLeadLagMatchesAModel(t *testing.T) {
	steptest.CheckModel(t, func(t *rapid.T) (string, []string) {
		rows, grid := steptest.DrawRows(t, "in", 80)
		lead := rapid.IntRange(0, 12).Draw(t, "lead")
		lag := rapid.IntRange(0, 12).Draw(t, "lag")
		var want []string
		for _, run := range groupsOf(rows, true) {
			for i, row := range run {
				later, earlier := steptest.Null, steptest.Null
				if i+lead < len(run) {
					later = run[i+lead].ID
				}
				if i >= lag {
					earlier = run[i-lag].N
				}
				want = append(want, fmt.Sprintf("%s|%s|%s", row, later, earlier))
			}
		}
		return grid + fmt.Sprintf(`  - name: out
    lead_lag:
      within: [key]
      fields: [{name: later, function: lead, of: id, rows: %d}, {name: earlier, function: lag, of: n, rows: %d}]`, lead, lag), want
	})
}
