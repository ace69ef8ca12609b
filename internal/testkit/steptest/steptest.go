// Package steptest runs pipelines written in YAML, for tests.
package steptest

import (
	"cmp"
	"strings"
	"sync"
	"testing"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/host"
	_ "gooseneck/internal/step/all" // so that a test can feed its step from any other
)

// Outcome is what a run left behind.
type Outcome struct {
	Err     error
	Program engine.Program // nil if the file did not load
	Fields  map[string]value.Fields
	rows    map[string][]string
}

// Run loads and runs a pipeline or a job, in YAML or Kettle's XML, and keeps the rows that leave each step.
func Run(t testing.TB, text string, options engine.Options) *Outcome {
	t.Helper()
	o := &Outcome{Fields: map[string]value.Fields{}, rows: map[string][]string{}}
	pipeline, err := parse(text, options)
	o.Err = err
	if err != nil {
		return o
	}
	standard := host.Services(nil)
	options.Services.ResolveConnection = standard.ResolveConnection
	options.Services.Deletes = cmp.Or(options.Services.Deletes, standard.Deletes)
	options.Services.Watchers = append(options.Services.Watchers, standard.Watchers...)
	var mu sync.Mutex
	options.Tap = func(step string, fields value.Fields, b *batch.Batch) {
		mu.Lock()
		defer mu.Unlock()
		o.Fields[step] = fields
		if b != nil {
			o.rows[step] = append(o.rows[step], Render(fields, b)...)
		}
	}
	if o.Program, o.Err = engine.Compile(pipeline, options); o.Err == nil {
		o.Err = o.Program.Run(t.Context())
	}
	return o
}

// Render writes each row as its values joined by |, in their types' plain forms, with NULL spelled out.
// Times are as the machine's clocks show them.
func Render(fields value.Fields, b *batch.Batch) []string {
	rows := make([]string, b.Len)
	for i, f := range fields {
		if f.Lazy {
			f.Type = value.String
		}
		plain := value.NewField(f.Name, f.Type)
		plain.Holds = value.WallClocks
		format, _ := batch.NewFormatter(plain, value.Conventions{}) // a plain form always compiles
		texts := format.Texts(b.Columns[i])
		for row, text := range texts.Values {
			if texts.IsNull(row) {
				text = "NULL"
			}
			if i > 0 {
				text = "|" + text
			}
			rows[row] += text
		}
	}
	return rows
}

// Rows returns the rows that left a step, as Render writes them.
func (o *Outcome) Rows(step string) []string { return o.rows[step] }

// Stats returns the counters of a step's first copy.
func (o *Outcome) Stats(step string) engine.Stats {
	for _, stats := range o.Program.Stats() {
		if stats.Step == step {
			return stats
		}
	}
	return engine.Stats{}
}

// WantRows fails the test unless the run succeeded and exactly these rows left the step.
func (o *Outcome) WantRows(t testing.TB, step string, want ...string) {
	t.Helper()
	if o.Err != nil {
		t.Fatalf("the run failed: %v", o.Err)
	}
	if got := o.rows[step]; len(got) != len(want) || strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("rows of %s:\n%s\nwant:\n%s", step, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// WantError fails the test unless the run failed with a message that holds every part.
func (o *Outcome) WantError(t testing.TB, parts ...string) {
	t.Helper()
	if o.Err == nil {
		t.Fatalf("the run succeeded; want an error with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(o.Err.Error(), part) {
			t.Errorf("the error lacks %q: %v", part, o.Err)
		}
	}
}

// Want is WantRows for rows that are joined by /, or after a leading ! is WantError.
func (o *Outcome) Want(t testing.TB, step, want string) {
	t.Helper()
	if part, isError := strings.CutPrefix(want, "!"); isError {
		o.WantError(t, part)
	} else {
		o.WantRows(t, step, strings.FieldsFunc(want, func(r rune) bool { return r == '/' })...)
	}
}
