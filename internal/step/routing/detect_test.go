package routing_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestDetectLastRowMatchesAModel(t *testing.T) {
	steptest.CheckModel(t, func(t *rapid.T) (string, []string) {
		rows, grid := steptest.DrawRows(t, "in", 20)
		var want []string
		for i, row := range rows {
			want = append(want, fmt.Sprintf("%s|%v", row, i == len(rows)-1))
		}
		return grid + "  - {name: out, detect_last_row: last}", want
	})
}

func TestDetectEmpty(t *testing.T) {
	for rows, want := range map[string]string{"[]": "NULL|NULL", "[[a, 1]]": "", "[[null, null]]": ""} {
		pipeline := "steps: [data_grid: {fields: [a, {name: n, type: Integer}], rows: " + rows + "}, detect_empty: null]"
		steptest.Run(t, pipeline, engine.Options{}).Want(t, "detect_empty", want)
	}
}
