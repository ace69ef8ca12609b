package routing_test

import (
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestFilterJavaSendsEachRowToItsTarget(t *testing.T) {
	o := steptest.Run(t, `
steps:
  - data_grid: {fields: [s], rows: [[a1], [b2], [null]]}
  - filter_java: {condition: 's != null && s.startsWith("a")', if_true: kept, if_false: dropped}
  - {name: kept, dummy: {}}
  - {name: dropped, dummy: {}}`, engine.Options{})
	o.WantRows(t, "kept", "a1")
	o.WantRows(t, "dropped", "b2", "NULL")
}
