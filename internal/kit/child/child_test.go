package child_test

import (
	"testing"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	_ "gooseneck/internal/entry/control"
	"gooseneck/internal/testkit/steptest"
)

// echo hands its parameter back as a result row.
const echo = `
params: {P: {default: default}}
steps:
  - data_grid: {fields: [p], rows: [['${P}']]}
  - rows_to_result:`

// call runs echo.yaml for one row, whose field holds a reference to the variable OTHER.
func call(t *testing.T, settings string, services engine.Services) *steptest.Outcome {
	steptest.InFolder(t, "echo.yaml", echo, "job.yaml", "entries: [success: {}]")
	scope := vars.NewScope()
	scope.Set("P", vars.Variable{Value: "variable"})
	scope.Set("OTHER", vars.Variable{Value: "other"})
	return steptest.Run(t, `
steps:
  - data_grid: {fields: [text, empty], rows: [['$[24]{OTHER}', null]]}
  - run_pipeline: {`+settings+`, rows: {to: out, fields: [p]}}
  - {name: out, dummy: {}}`, engine.Options{Vars: scope, Services: services})
}

func TestWhatFillsAParameter(t *testing.T) {
	for settings, want := range map[string]string{
		"inherit: variables":                              "variable",
		"inherit: none":                                   "default",
		"params: {P: given}":                              "given",
		"params: {P: {field: empty, value: given}}":       "given",
		"params: {P: {field: text}}":                      "${OTHER}",
		"params: {P: {field: text}}, expand_fields: true": "other",
	} {
		t.Run(settings, func(t *testing.T) { call(t, "file: echo.yaml, "+settings, engine.Services{}).WantRows(t, "out", want) })
	}
}

func TestFilesThatCannotBeCalled(t *testing.T) {
	call(t, "file: missing.yaml", engine.Services{}).WantError(t, "there is no such file")
	call(t, "file: job.yaml", engine.Services{}).WantError(t, "is not a pipeline")
	nothing := engine.Services{Callable: func(string) bool { return false }}
	call(t, "file: echo.yaml", nothing).WantError(t, "outside the folder")
}
