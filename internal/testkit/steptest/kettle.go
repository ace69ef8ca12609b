package steptest

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/kettle"
	"gooseneck/internal/load/yaml"
)

func parse(text string, options engine.Options) (*flow.Pipeline, error) {
	if strings.HasPrefix(text, "<") {
		return kettle.Parse("test.xml", []byte(text), options.Vars)
	}
	return yaml.ParsePipeline("test.yaml", []byte(text))
}

// Tags writes an XML element for each name and content in turn.
func Tags(namesAndContents ...string) string {
	var text strings.Builder
	for i := 0; i < len(namesAndContents); i += 2 {
		fmt.Fprintf(&text, "<%s>%s</%[1]s>", namesAndContents[i], namesAndContents[i+1])
	}
	return text.String()
}

// chain gives each box, a type and its tags in turn, its type for a name and a hop from the one before.
func chain(element string, typesAndTags []string) (boxes, hops string) {
	for i := 0; i < len(typesAndTags); i += 2 {
		name := typesAndTags[i]
		boxes += Tags(element, Tags("name", name, "type", name)+typesAndTags[i+1])
		if i > 0 {
			hops += Tags("hop", Tags("from", typesAndTags[i-2], "to", name, "enabled", "Y", "unconditional",
				map[bool]string{true: "Y"}[i == 2]))
		}
	}
	return boxes, hops
}

// KettleJob returns a job of entries in a row: types and their tags in turn.
func KettleJob(typesAndTags ...string) string {
	entries, hops := chain("entry", append([]string{"SPECIAL", Tags("start", "Y")}, typesAndTags...))
	return Tags("job", Tags("entries", entries, "hops", hops))
}

// KettlePipeline returns a transformation of steps in a row, each named after its type: types and their tags in turn.
func KettlePipeline(typesAndTags ...string) string {
	steps, hops := chain("step", typesAndTags)
	return Tags("transformation", Tags("order", hops)+steps)
}

// KettleRow returns the tags of a DataGrid that gives one row of text: names and values in turn.
func KettleRow(namesAndValues ...string) string {
	var fields, items string
	for i := 0; i < len(namesAndValues); i += 2 {
		fields += Tags("field", Tags("name", namesAndValues[i], "type", "String"))
		items += Tags("item", namesAndValues[i+1])
	}
	return Tags("fields", fields, "data", Tags("line", items))
}

// RunJob runs a job with variables, names and values in turn. If it fails, the outcome's error holds its log.
func RunJob(t testing.TB, job string, variables ...string) *Outcome {
	t.Helper()
	var log strings.Builder
	scope := vars.NewScope()
	for i := 0; i < len(variables); i += 2 {
		scope.Set(variables[i], vars.Variable{Value: variables[i+1]})
	}
	outcome := Run(t, job, engine.Options{Vars: scope, Log: slog.New(kettlelog.NewHandler(&log, &log, "basic", scope.Secrets))})
	if outcome.Err != nil {
		outcome.Err = fmt.Errorf("%w\n%s", outcome.Err, &log)
	}
	return outcome
}

// WantSuccess fails the test unless the run succeeded.
func (o *Outcome) WantSuccess(t testing.TB) {
	t.Helper()
	if o.Err != nil {
		t.Fatalf("the run failed: %v", o.Err)
	}
}
