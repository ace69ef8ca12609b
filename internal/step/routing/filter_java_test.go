package routing_test

import (
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestFilterJava(t *testing.T) {
	run := func(condition string) *steptest.Outcome {
		return steptest.Run(t, steptest.KettlePipeline("DataGrid", steptest.KettleRow("code", "MX-1"), "JavaFilter", steptest.Tags("condition", condition)), engine.Options{})
	}
	run(`code.substring(0, 2).equals("MX")`).WantRows(t, "JavaFilter", "MX-1")
	run(`code.length() > 4`).WantRows(t, "JavaFilter")
	run(`code.length() / 3 == 1`).WantRows(t, "JavaFilter", "MX-1")
	run(`code.length()`).WantError(t, "Boolean")
}

func TestFilterJavaSendsRowsToItsTargets(t *testing.T) {
	outcome := steptest.Run(t, `
steps:
  - data_grid: {fields: [code], rows: [[MX-1], [NO-2], [MX-3]]}
  - filter_java: {condition: 'code.startsWith("MX")', if_true: home, if_false: abroad}
  - {name: home, dummy: null}
  - {name: abroad, dummy: null}`, engine.Options{})
	outcome.WantRows(t, "home", "MX-1", "MX-3")
	outcome.WantRows(t, "abroad", "NO-2")
}
