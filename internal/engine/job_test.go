package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	_ "gooseneck/internal/entry/all"
	"gooseneck/internal/testkit/steptest"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{Type: "test_mark", New: func() engine.Entry { return new(mark) }})
}

// mark reports its text. Some texts make it answer false, fail or panic.
type mark struct {
	Text string `setting:"short"`
}

func (m *mark) Execute(_ context.Context, env *engine.Env, _ *engine.Outcome) (bool, error) {
	env.Report(m.Text)
	switch m.Text {
	case "panic":
		panic("a fault in Execute")
	case "error":
		return true, errors.New("it broke")
	}
	return m.Text != "no", nil
}

func wantMarks(t *testing.T, program engine.Program, want string) {
	t.Helper()
	if got := fmt.Sprint(program.Reports()); got != "["+want+"]" {
		t.Errorf("the entries ran as %s, want [%s]", got, want)
	}
}

func TestAnEntrysAnswerPicksTheHop(t *testing.T) {
	for first, want := range map[string]string{"yes": "yes good", "no": "no bad", "error": "error bad", "panic": "panic bad"} {
		o := steptest.Run(t, `
entries:
  - {name: first, test_mark: '`+first+`', on_success: good, on_failure: bad}
  - {name: good, test_mark: good, on_success: []}
  - {name: bad, test_mark: bad}`, engine.Options{})
		o.WantSuccess(t)
		wantMarks(t, o.Program, want)
	}
}

// recordHooks returns a watcher that notes each call of its hooks. The hook named failing returns an error.
func recordHooks(calls *[]string, failing string) engine.Watcher {
	return func(file *engine.Execution) engine.Watch {
		note := func(hook string, details ...any) error {
			*calls = append(*calls, strings.TrimSpace(fmt.Sprintln(append([]any{file.File().Name, hook}, details...)...)))
			if hook == failing {
				return errors.New("the watch broke")
			}
			return nil
		}
		return engine.Watch{
			Start:      func(context.Context) error { return note("start") },
			EntryStart: func(entry *flow.Step) { _ = note("enter", entry.Name) },
			EntryEnd: func(_ context.Context, entry *flow.Step, o engine.Outcome) error {
				return note("leave", entry.Name, o.OK)
			},
			End: func(_ context.Context, o *engine.Outcome, _ error) error { return note("end", o.OK, file.HasStarted()) },
		}
	}
}

func TestWatchersFollowEveryFile(t *testing.T) {
	steptest.InFolder(t, "child.yaml", "name: child\nsteps: [test_count: 1]")
	for failing, want := range map[string]string{
		"":      "job start/job enter pipeline/child start/child end true true/job leave pipeline true/job end true true",
		"start": "job start/job end false false",
		"leave": "job start/job enter pipeline/child start/child end true true/job leave pipeline true/job end false true",
		"end":   "job start/job enter pipeline/child start/child end true true/job leave pipeline false/job end false true",
	} {
		var calls []string
		services := engine.Services{Watchers: []engine.Watcher{recordHooks(&calls, failing)}}
		o := steptest.Run(t, "name: job\nentries: [pipeline: child.yaml]", engine.Options{Services: services})
		if got := strings.Join(calls, "/"); got != want || (o.Err == nil) != (failing == "") {
			t.Errorf("when %q fails: %v\n got %s\nwant %s", failing, o.Err, got, want)
		}
	}
}

func TestVariablesReachAsFarAsTheirScope(t *testing.T) {
	for reach, want := range map[string]string{"job": "new old", "parent_job": "new new", "all": "new new"} {
		steptest.InFolder(t, "inner.yaml", "entries:\n  - set_variables: {variables: [{name: V, value: new, scope: "+reach+"}]}\n  - test_mark: ${V}")
		o := steptest.RunJob(t, "entries: [job: inner.yaml, test_mark: '${V}']", "V", "old")
		o.WantSuccess(t)
		wantMarks(t, o.Program, want)
	}
}

func TestAJobThatCallsItselfFailsEvenIfItHandlesTheFailure(t *testing.T) {
	const job = "entries:\n  - {job: self.yaml, on_failure: success}\n  - success:"
	steptest.InFolder(t, "self.yaml", job)
	steptest.Run(t, job, engine.Options{}).WantError(t, "more than 100 deep")
}

func TestAJobContinuesFromItsSavedState(t *testing.T) {
	const text = `
params: {P: }
entries:
  - set_variables: {variables: [{name: V, value: set}]}
  - test_mark: ${P}-${V}-${OWN}`
	process := func(own string) *vars.Scope {
		scope := vars.NewScope()
		scope.Set("OWN", vars.Variable{Value: own})
		return scope
	}
	first := compile(t, text, engine.Options{Vars: process("first"), Params: map[string]string{"P": "given"}}).(*engine.Job)
	state, outcome, err := first.Begin(t.Context(), process("first"))
	if err != nil {
		t.Fatal(err)
	}
	var job *engine.Job
	for _, model := range first.File().Steps {
		saved, err := json.Marshal(state)
		if err != nil || strings.Contains(string(saved), "first") {
			t.Fatalf("the state is %s: %v", saved, err)
		}
		state = engine.JobState{}
		if err := json.Unmarshal(saved, &state); err != nil {
			t.Fatal(err)
		}
		keep := func(a engine.Assignment) { state.Assigned = state.Assigned.With(a) }
		job, err = engine.RestoreJob(first.File(), engine.Options{Vars: process("second")}, state, keep)
		if err != nil {
			t.Fatal(err)
		}
		outcome = job.PrepareEntry(model).Execute(t.Context(), outcome)
	}
	if err := job.End(t.Context(), outcome); err != nil || job.Record().Channel != first.Record().Channel {
		t.Errorf("the job ended with %v, in channel %s", err, job.Record().Channel)
	}
	wantMarks(t, job, "given-set-second")
}

func TestAWalkCanBeSavedAfterAnyEntry(t *testing.T) {
	file := compile(t, `
entries:
  - {name: a, test_mark: a, on_success: [b, d]}
  - {name: b, test_mark: b}
  - {name: c, test_mark: c, on_success: []}
  - {name: d, test_mark: d}`, engine.Options{}).File()
	var order []string
	walk := engine.Walk{
		Job: file,
		Execute: func(entry *flow.Step, previous engine.Outcome) engine.Outcome {
			order = append(order, entry.Name)
			return previous
		},
		Stopped:     func() bool { return false },
		Restarts:    func() bool { return len(order) < 8 },
		BranchEnded: func(string, engine.Outcome) {},
	}
	for at := engine.StartAt("a", engine.Outcome{OK: true}); len(at.Pending) > 0; {
		walk.Step(&at)
		saved, err := json.Marshal(at)
		at = engine.Position{}
		if err := errors.Join(err, json.Unmarshal(saved, &at)); err != nil {
			t.Fatal(err)
		}
	}
	if want := slices.Repeat([]string{"a", "b", "c", "d"}, 2); !slices.Equal(order, want) {
		t.Errorf("got %v, want %v", order, want)
	}
}
