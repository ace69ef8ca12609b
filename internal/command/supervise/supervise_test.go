package supervise_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/command/supervise"
	"gooseneck/internal/engine"
	_ "gooseneck/internal/entry/control"
	_ "gooseneck/internal/entry/program"
	"gooseneck/internal/kit/host"
	"gooseneck/internal/load/yaml"
	_ "gooseneck/internal/step/generate"
	_ "gooseneck/internal/step/job"
	_ "gooseneck/internal/step/routing"
)

func start(t *testing.T, m *supervise.Manager, text string, request supervise.Request) *supervise.Run {
	t.Helper()
	var err error
	if request.File, err = yaml.ParsePipeline("test.yaml", []byte(text)); err != nil {
		t.Fatal(err)
	}
	request.Options.Services = host.Services(nil)
	run, err := m.Start(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return run
}

const endless = "steps:\n  - generate_rows: {count: 1000000000000}\n  - dummy:\n"

func TestPreviewEndsWhenItHasItsRows(t *testing.T) {
	run := start(t, &supervise.Manager{}, endless, supervise.Request{Options: engine.Options{Preview: "dummy"}, Rows: 3, PreviewRows: 5000})
	<-run.Done()
	file := run.Files()[0]
	status := file.Status()
	if status.State != engine.Finished || file.Sample("dummy").Len() != 5000 || file.Sample("generate_rows").Len() != 3 || status.Hops[0].Rows < 5000 {
		t.Errorf("got %+v with %d rows", status, file.Sample("dummy").Len())
	}
}

func TestANoStopsTheRun(t *testing.T) {
	run := start(t, &supervise.Manager{}, endless, supervise.Request{})
	answered := make(chan error)
	go func() { answered <- run.Confirm("sure?") }()
	for run.Question() == nil {
		time.Sleep(time.Millisecond)
	}
	run.Answer("an earlier question", true)
	run.Answer(run.Question().ID, false)
	<-run.Done()
	if err, state := <-answered, run.Files()[0].Status().State; err == nil || state != engine.Stopped {
		t.Errorf("got %v and %s", err, state)
	}
}

func TestWhatIsKeptIsBounded(t *testing.T) {
	child := filepath.Join(t.TempDir(), "child.yaml")
	if err := os.WriteFile(child, []byte("entries:\n  - log: the word is ${PASSWORD}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	scope := vars.NewScope()
	scope.Set("PASSWORD", vars.Variable{Value: "hunter2"})
	const calls = supervise.MaxLines / 2
	m := &supervise.Manager{History: 2}
	run := start(t, m, fmt.Sprintf("steps:\n  - generate_rows: {count: %d}\n  - run_job: {file: '%s'}\n", calls+1, child), supervise.Request{Options: engine.Options{Vars: scope}})
	<-run.Done()
	files, lines := run.Files(), run.Log(0)
	if last := files[len(files)-1]; len(files) != supervise.MaxFiles || last.ID != calls+1 || last.Caller != 0 || last.Step != "run_job" {
		t.Errorf("got %d files, the last %+v; %s", len(files), last.Call, files[0].Status().Error)
	}
	last := lines[len(lines)-1]
	if len(lines) != supervise.MaxLines || len(run.Log(last.Number-1)) != 1 || last.Message != "the word is "+vars.Masked {
		t.Errorf("got %d lines, the last %+v", len(lines), last)
	}
	for range 3 {
		<-start(t, m, "entries:\n  - dummy:\n", supervise.Request{}).Done()
	}
	if m.Find(run.ID) != nil || len(m.Runs()) != 3 {
		t.Errorf("%d runs are kept", len(m.Runs()))
	}
}

func TestAFailedEntryHasItsError(t *testing.T) {
	run := start(t, &supervise.Manager{}, "entries:\n  - start:\n  - abort: no luck\n", supervise.Request{})
	<-run.Done()
	status := run.Files()[0].Status()
	if status.State != engine.Failed || status.Steps[0].State != engine.Finished || !strings.Contains(status.Errors["abort"], "no luck") {
		t.Errorf("got %+v", status)
	}
}
