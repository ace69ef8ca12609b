// Package steptest runs small pipelines and jobs in the tests of a module that adds steps or entries.
package steptest

import (
	"log/slog"
	"strings"
	"testing"

	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	_ "gooseneck/internal/entry/all" // so that a test's job can use any built-in entry
	"gooseneck/internal/testkit/steptest"
)

// Result is what a run has left.
type Result struct {
	Err error  // why the file could not be loaded, or why its run failed
	Log string // all that the run has logged, which has the errors of a job's entries

	outcome *steptest.Outcome
}

// Run loads and runs the text of a pipeline or a job, in YAML or in Kettle's XML. It can use every step and entry that
// is built in or registered. The parameters may be nil.
func Run(t testing.TB, text string, params map[string]string) *Result {
	t.Helper()
	var log strings.Builder
	scope := vars.NewScope()
	logger := slog.New(kettlelog.NewHandler(&log, &log, "basic", scope.Secrets))
	outcome := steptest.Run(t, text, engine.Options{Vars: scope, Params: params, Log: logger})
	return &Result{Err: outcome.Err, Log: log.String(), outcome: outcome}
}

// Rows returns the rows that have left a step. Each is its values joined by |, with NULL for a null.
func (r *Result) Rows(step string) []string { return r.outcome.Rows(step) }

// WantRows fails the test unless the run has succeeded and exactly these rows have left the step.
func (r *Result) WantRows(t testing.TB, step string, want ...string) {
	t.Helper()
	r.outcome.WantRows(t, step, want...)
}

// WantError fails the test unless the run has failed with a message that holds every part.
func (r *Result) WantError(t testing.TB, parts ...string) {
	t.Helper()
	r.outcome.WantError(t, parts...)
}
