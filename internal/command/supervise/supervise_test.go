package supervise_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/command/subprocess"
	"gooseneck/internal/command/supervise"
	"gooseneck/internal/engine"
	_ "gooseneck/internal/entry/all"
	_ "gooseneck/internal/step/all"
	"gooseneck/internal/testkit/dbtest"
)

func TestMain(m *testing.M) {
	if subprocess.IsChild() {
		os.Exit(subprocess.Serve(nil))
	}
	os.Exit(m.Run())
}

func newManager(t *testing.T, history int) *supervise.Manager {
	processes := subprocess.NewPool(subprocess.Sizing{Machine: 8 << 30, RowMemory: 64 << 20, MaxRunning: 1}.Limits())
	t.Cleanup(processes.Close)
	m := &supervise.Manager{Processes: processes, History: history}
	t.Cleanup(m.Close)
	return m
}

func start(t *testing.T, m *supervise.Manager, text string, request supervise.Request) *supervise.Run {
	t.Helper()
	request.Path = "test.yaml"
	request.Text = []byte(text)
	request.Home = t.TempDir()
	loaded, err := request.Load(&vars.Secrets{})
	if err != nil {
		t.Fatal(err)
	}
	run, err := m.Start(t.Context(), loaded)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func keptRows(file *supervise.File, step string) int {
	_, total := file.Rows(step, 0, 0)
	return total
}

const endless = "steps:\n  - generate_rows: {count: 1000000000000}\n  - dummy:\n"

func TestPreviewEndsWhenItHasItsRows(t *testing.T) {
	run := start(t, newManager(t, 1), endless, supervise.Request{Preview: "dummy", Rows: 3, PreviewRows: 5000})
	<-run.Done()
	file := run.Files()[0]
	status := file.Status()
	kept := keptRows(file, "dummy")
	if status.State != engine.Finished || kept != 5000 || keptRows(file, "generate_rows") != 3 || status.Hops[0].Rows < 5000 {
		t.Errorf("got %+v with %d rows", status, kept)
	}
}

// askToDelete starts a run that deletes one of three rows, and waits for its question.
func askToDelete(t *testing.T) (*supervise.Run, *dbtest.Database) {
	shop := dbtest.New(t, dbtest.SQLite)
	shop.Exec("CREATE TABLE customer (id integer PRIMARY KEY, word text); INSERT INTO customer VALUES (1, 'hunter2'), (2, NULL), (3, 'c')")
	run := start(t, newManager(t, 1), `steps:
  - data_grid: {fields: [{name: id, type: Integer}], rows: [[1]]}
  - delete: {connection: '`+shop.URL+`', table: customer}`, supervise.Request{Confirm: true, Secrets: []string{"hunter2"}})
	for run.Question() == nil && !run.HasEnded() {
		time.Sleep(time.Millisecond)
	}
	if run.Question() == nil {
		t.Fatalf("it has not asked: %+v", run.Outermost().Status())
	}
	return run, shop
}

func TestANoStopsTheRun(t *testing.T) {
	run, shop := askToDelete(t)
	run.Answer("an earlier question", true)
	run.Answer(run.Question().ID, false)
	<-run.Done()
	if status := run.Outermost().Status(); status.State != engine.Stopped || status.Error != "" || run.Question() != nil {
		t.Errorf("got %+v", status)
	}
	shop.WantRows("SELECT count(*) FROM customer", "3")
}

func TestAYesDeletesAndGivesAReceipt(t *testing.T) {
	run, shop := askToDelete(t)
	if plan := string(run.Question().Subject); !strings.Contains(plan, `"sample":[["1","`+vars.Masked+`"]]`) {
		t.Errorf("the plan is %s", plan)
	}
	run.Answer(run.Question().ID, true)
	<-run.Done()
	if receipts := string(run.Receipts()); !strings.Contains(receipts, `"rows_deleted":1,`) {
		t.Errorf("the receipts are %s", receipts)
	}
	shop.WantRows("SELECT count(*) FROM customer", "2")
}

func TestRowsAreMaskedForASecretThatIsLearntLater(t *testing.T) {
	dir := t.TempDir()
	rows := filepath.Join(dir, "rows.yaml")
	if err := os.WriteFile(rows, []byte("steps: [data_grid: {fields: [a, b], rows: [[hunter2, null]]}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	gate := filepath.Join(dir, "gate")
	run := start(t, newManager(t, 1), `entries:
  - pipeline: '`+rows+`'
  - shell: until [ -e `+gate+` ]; do sleep 0.02; done
  - set_variables: {variables: [{name: PASSWORD, value: hunter2}]}`, supervise.Request{Rows: 5})
	for !run.HasEnded() && (len(run.Files()) < 2 || keptRows(run.Files()[1], "data_grid") == 0) {
		time.Sleep(time.Millisecond)
	}
	if err := os.WriteFile(gate, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	<-run.Done()
	page, total := run.Files()[1].Rows("data_grid", 0, 5)
	if total != 1 || *page.Rows[0][0] != vars.Masked || page.Rows[0][1] != nil {
		t.Errorf("got %d rows, the first with %q and %v", total, *page.Rows[0][0], page.Rows[0][1])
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
	m := newManager(t, 2)
	caller := fmt.Sprintf("steps:\n  - generate_rows: {count: %d}\n  - run_job: {file: '%s'}\n", calls+1, child)
	run := start(t, m, caller, supervise.Request{Variables: supervise.VariablesOf(scope)})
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

func TestTheOldestRunsLoseTheirLogsAndSamplesFirst(t *testing.T) {
	m := newManager(t, 10)
	m.MaxBytes = 250_000
	logging := func(lines int) *supervise.Run {
		const pipeline = "steps:\n  - generate_rows: {count: %d, fields: [{name: a, value: x}]}\n" +
			"  - javascript: {script: \"writeToLog('m', 'x'.repeat(5000))\"}\n"
		run := start(t, m, fmt.Sprintf(pipeline, lines), supervise.Request{Rows: 5})
		<-run.Done()
		return run
	}
	logBytes := func(run *supervise.Run) (bytes int) {
		for _, line := range run.Log(0) {
			bytes += len(line.Message)
		}
		return bytes
	}
	runs := []*supervise.Run{logging(20), logging(20), logging(20), logging(20)}
	if logBytes(runs[0]) != 0 || keptRows(runs[0].Outermost(), "generate_rows") != 0 {
		t.Errorf("the oldest run still has %d bytes of log, or its rows", logBytes(runs[0]))
	}
	if logBytes(runs[2]) < 100_000 || logBytes(runs[3]) < 100_000 || keptRows(runs[3].Outermost(), "generate_rows") != 5 {
		t.Errorf("the latest runs have %d and %d bytes of log, or lack their rows", logBytes(runs[2]), logBytes(runs[3]))
	}
	if bytes := logBytes(logging(200)); bytes > m.MaxBytes || bytes < m.MaxBytes/2 {
		t.Errorf("a run that passes the limit by itself has %d bytes of log", bytes)
	}
}

func TestAKilledRunHasItsElapsedTime(t *testing.T) {
	limits := subprocess.Sizing{Machine: 8 << 30, RowMemory: 64 << 20, MaxRunning: 1}.Limits()
	limits.StopTimeout = 300 * time.Millisecond
	m := &supervise.Manager{Processes: subprocess.NewPool(limits)}
	t.Cleanup(m.Processes.Close)
	stop := time.AfterFunc(time.Second, m.Close)
	defer stop.Stop()
	// The constant is worked out while the script is compiled, so the child never sends an update.
	run := start(t, m, `steps:
  - generate_rows: {count: 1, fields: [{name: a, value: x}]}
  - javascript: {script: "var x = 7n ** 300000000n"}`, supervise.Request{})
	<-run.Done()
	if status := run.Outermost().Status(); !status.Aborted || status.Elapsed < limits.StopTimeout {
		t.Errorf("got %+v", status)
	}
}

func TestAFailedEntryHasItsError(t *testing.T) {
	run := start(t, newManager(t, 1), "entries:\n  - start:\n  - abort: no luck\n", supervise.Request{})
	<-run.Done()
	status := run.Files()[0].Status()
	if status.State != engine.Failed || status.Steps[0].State != engine.Finished || !strings.Contains(status.Errors["abort"], "no luck") {
		t.Errorf("got %+v", status)
	}
}
