package yaml_test

import (
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestColonsInAListBetweenBraces(t *testing.T) {
	steptest.Run(t, `
steps:
  - data_grid: {fields: [name:a, name: b], rows: [[2024-02-29 13:05:09.5, 08:05], [http://h:80/x,
      2024-02-29T13:05:09+01:00 ], [A:null, 1:2:3]]}
  - {name: it, select_values: {select: [a, b]}}`, engine.Options{}).
		WantRows(t, "it", "2024-02-29 13:05:09.5|08:05", "http://h:80/x|2024-02-29T13:05:09+01:00", "A:null|1:2:3")
}
