package program_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"
	"testing"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	_ "gooseneck/internal/entry/all"
	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

// probe is an entry that reports the file that it is in, and fails until it has run so many times.
type probe struct{ Times int }

func (p *probe) Execute(_ context.Context, env *engine.Env, _ *engine.Outcome) (bool, error) {
	env.Report(env.Pipeline)
	runs, _ := engine.SharedByAll(env, "runs", func() (*int, error) { return new(int), nil })
	*runs++
	return *runs >= p.Times, nil
}

func init() {
	engine.RegisterEntry(engine.EntrySpec{Type: "probe", New: func() engine.Entry { return new(probe) }})
}

func run(t testing.TB, job string, variables ...string) (*steptest.Outcome, string) {
	var log strings.Builder
	scope, cache := vars.NewScope(), &db.Cache{}
	defer cache.Close()
	for i := 0; i < len(variables); i += 2 {
		scope.Set(variables[i], vars.Variable{Value: variables[i+1]})
	}
	logger := slog.New(kettlelog.NewHandler(&log, &log, "basic", scope.Secrets))
	outcome := steptest.Run(t, job, engine.Options{Vars: scope, Log: logger, Services: engine.Services{Connections: cache}})
	return outcome, log.String()
}

func mustRun(t testing.TB, job string, variables ...string) *steptest.Outcome {
	t.Helper()
	outcome, log := run(t, job, variables...)
	if outcome.Err != nil {
		t.Fatalf("%v\n%.2000s", outcome.Err, log)
	}
	return outcome
}

func TestLoopDoesNotGrowTheStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	if got := len(mustRun(t, "entries: [{probe: {times: 20000}, on_failure: probe}]").Program.Reports()); got != 20000 {
		t.Errorf("it ran %d times", got)
	}
}

func TestUnnamedEntriesAreNumbered(t *testing.T) {
	job := mustRun(t, "entries: [log: a, {name: log 2, dummy: {}}, log: b, success: {}]").Program.File()
	if got := strings.Join(job.StepNames(), ", "); got != "log 1, log 2, log 3, success" {
		t.Errorf("the entries are named %s", got)
	}
}

func TestChildIsParsedOnceAndReportsToTheCaller(t *testing.T) {
	steptest.InFolder(t, "child.yaml", "entries: [probe: {}]")
	reports := mustRun(t, "entries: [{name: a, job: child.yaml}, {name: b, job: child}]").Program.Reports()
	if len(reports) != 2 || reports[0].(*flow.Pipeline) != reports[1] {
		t.Errorf("got %v", reports)
	}
}

func TestChildThatAnEntryWritesIsRead(t *testing.T) {
	steptest.InFolder(t)
	mustRun(t, `entries: [write_file: {file: child.yaml, text: "entries: [success: {}]"}, job: child.yaml]`)
}

func TestRunawayRecursionIsRefused(t *testing.T) {
	steptest.InFolder(t, "self.yaml", "entries: [{name: a, job: self.yaml, always: b}, {name: b, job: self.yaml}]")
	outcome, _ := run(t, "entries: [{job: self.yaml, always: success}, success: {}]")
	outcome.WantError(t, "more than 100 deep")
}

func TestUnsupportedGrandchildStopsTheJobBeforeItStarts(t *testing.T) {
	steptest.InFolder(t, "child.yaml", "entries: [pipeline: '${Internal.Entry.Current.Directory}/deep.ktr']",
		"deep.ktr", "<transformation><step><name>x</name><type>Unheard</type><GUI><draw>Y</draw></GUI></step></transformation>")
	outcome, _ := run(t, "entries: [write_file: {file: trace, text: ran}, job: child.yaml]")
	outcome.WantError(t, "deep.ktr:1", "Unheard")
	steptest.WantFile(t, "trace", "")
}

func TestParallelBranchesRunTogether(t *testing.T) {
	steptest.InFolder(t)
	mustRun(t, `
entries:
  - {start: , parallel: true, on_success: [waits, writes]}
  - {name: waits, file_exists: flag, on_failure: waits}
  - {name: writes, write_file: {file: flag}}`)
}

func TestRepeatEndsWithTheRun(t *testing.T) {
	steptest.InFolder(t)
	outcome, _ := run(t, "entries: [start: {repeat: true, every: 1ms}, probe: {times: 3}, abort: enough]")
	outcome.WantError(t, "failure")
	if len(outcome.Program.Reports()) != 3 {
		t.Errorf("it ran %d times", len(outcome.Program.Reports()))
	}
}

func TestShellKeepsVariablesText(t *testing.T) {
	steptest.InFolder(t)
	const text = `a  b'"; touch hit $(touch hit) * ` + "`touch hit`"
	mustRun(t, `
entries:
  - shell: |
      # it's a comment
      for own in x; do printf '%s|' ${V} "<${a.b}>" ${EMPTY} ${own} '${V}'; done > out
      cat >> out <<END
      it's ${V}
      END
      cat >> out <<'END'
      ${V}
      END`, "V", text, "a.b", text, "EMPTY", "")
	steptest.WantFile(t, "out", text+"|<"+text+">||x|"+text+"|it's "+text+"\n${V}\n")
	if _, err := os.Stat("hit"); err == nil {
		t.Error("a value was run")
	}
}

func TestShellStopsAtAFailureAndMasksItsOutput(t *testing.T) {
	for _, command := range []string{"false", "echo ${UNDEFINED}"} {
		steptest.InFolder(t)
		outcome, log := run(t, "entries:\n  - shell: {log: shell.log, script: 'echo ${DB_PASSWORD}; "+command+"; echo on > out'}", "DB_PASSWORD", "hunter22")
		outcome.WantError(t, "failure")
		steptest.WantFile(t, "out", "")
		file, _ := os.ReadFile("shell.log")
		steptest.WantParts(t, string(file), "(stdout) ********")
		if strings.Contains(log, "hunter22") {
			t.Error("the password is in the log")
		}
	}
}

const perRow = `
entries:
  - count_rows: {connection: "${URL}", sql: "select n from %s", keep_rows: true}
  - pipeline: {file: one.yaml, per_row: true, params: {N: {field: n}}}`

func TestConnectionIsReusedWithoutItsState(t *testing.T) {
	d := dbtest.New(t, dbtest.Postgres)
	steptest.InFolder(t, "one.yaml", `
steps:
  - table_input:
      connection: ${URL}
      sql: select pg_backend_pid() as pid, current_setting('work_mem') = '77MB' as leaked, set_config('work_mem', '77MB', false)
  - text_output: {file: out, append: true, header: false, fields: [pid, leaked]}`)
	mustRun(t, fmt.Sprintf(perRow, d.Numbers(3)), "URL", d.URL)
	out, _ := os.ReadFile("out")
	if lines := strings.Fields(string(out)); len(lines) != 3 || lines[0] != lines[2] || !strings.HasSuffix(lines[2], "false") {
		t.Errorf("got %q", lines)
	}
}

func BenchmarkThousandRuns(b *testing.B) {
	d := dbtest.New(b, dbtest.Postgres)
	steptest.InFolder(b, "one.yaml", "params: {N: }\nsteps: [table_input: {connection: '${URL}', sql: 'select ${N} as n'}, dummy: {}]")
	for b.Loop() {
		mustRun(b, fmt.Sprintf(perRow, d.Numbers(1000)), "URL", d.URL)
	}
}

func TestEntryNumber(t *testing.T) {
	steptest.InFolder(t, "inner.yaml", "entries: [log: one, pipeline: show.ktr]", "show.ktr", steptest.KettlePipeline(
		"SystemInfo", steptest.Tags("fields", steptest.Tags("field", steptest.Tags("name", "n", "type", "previous result entry nr"))),
		"TextFileOutput", steptest.Tags("file", steptest.Tags("name", "n.txt"), "format", "UNIX")))
	mustRun(t, "entries: [log: zero, job: inner.yaml]")
	steptest.WantFile(t, "n.txt", "3\n")
}
