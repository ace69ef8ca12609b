package field_test

import (
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestRunsGoOnAcrossBatches(t *testing.T) {
	for batchRows := 1; batchRows <= 6; batchRows++ {
		steptest.Run(t, `
steps:
  - data_grid: {fields: [k], rows: [[a], [a], [a], [null], [null], [a]]}
  - number_runs: {to: n, start: 10, increment: 5}
`, engine.Options{BatchRows: batchRows}).WantRows(t, "number_runs", "a|10", "a|15", "a|20", "NULL|10", "NULL|15", "a|10")
	}
}
