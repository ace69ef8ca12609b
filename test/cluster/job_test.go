//go:build unix

package cluster

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/proto"
)

func (r *rig) client() client.Client {
	c, err := client.Dial(client.Options{HostPort: r.address, Logger: slog.New(slog.DiscardHandler)})
	r.check(err)
	r.Cleanup(c.Close)
	return c
}

// histories returns the bytes of each history of a job: its own, its children's, and those that continue them.
func (r *rig) histories(id string) (all []string) {
	c := r.client()
	for pending := [][2]string{{id, ""}}; len(pending) > 0; pending = pending[1:] {
		var text strings.Builder
		id, run := pending[0][0], pending[0][1]
		for events := c.GetWorkflowHistory(r.Context(), id, run, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			r.check(err)
			encoded, err := proto.Marshal(event)
			r.check(err)
			text.Write(encoded)
			if child := event.GetChildWorkflowExecutionStartedEventAttributes().GetWorkflowExecution(); child != nil {
				pending = append(pending, [2]string{child.GetWorkflowId(), child.GetRunId()})
			} else if next := event.GetWorkflowExecutionContinuedAsNewEventAttributes(); next != nil {
				pending = append(pending, [2]string{id, next.GetNewExecutionRunId()})
			}
		}
		all = append(all, text.String())
	}
	return all
}

// said is what a job's log entries and scripts have said, between < and >.
func said(p *process) string {
	return strings.Join(regexp.MustCompile(`<[^<>\n]*>`).FindAllString(p.stderr.String(), -1), " ")
}

func TestJobsEndAsTheyDoLocally(t *testing.T) {
	t.Parallel()
	const (
		three = "{count_rows: {connection: 'sqlite:shop.db', sql: select 1 as n union select 2 union select 3, keep_rows: true}}"
		rows  = `{shell: {script: 'echo "<$*>"', args_from_rows: true}}`
		files = "{pipeline: files.yaml}, " + rows
	)
	r := newRig(t, map[string]string{
		"give.yaml": "{params: {N: }, steps: [{data_grid: {fields: [n], rows: [['${N}']]}}, {rows_to_result: }]}",
		"name.yaml": "{params: {N: }, steps: [{data_grid: {fields: [f], rows: [['give.yaml']]}}, " +
			"{set_variables: {variables: [{name: 'F${N}', field: f}]}}]}",
		"files.yaml": "steps: [{files_from_result: }, {select_values: {select: [filename]}}, {rows_to_result: }]",
		"inner.yaml": `{params: {N: 0}, entries: [
			{set_variables: [{name: OWN, value: x}, {name: UP, value: '${N}', scope: parent_job},
				{name: ALL, value: '${ALL:-}${N}', scope: all}]},
			{create_file: {file: 'made${N}', add_to_result: true}}]}`,
		"middle.yaml": "entries: [{job: {file: inner.yaml, params: {N: 7}}}, {log: '<${UP}>'}]",
		"aborts.yaml": "entries: [{abort: <aborted>}]",
		"purge.yaml":  "steps: [{data_grid: {fields: [id], rows: [[1], [1], [2]]}}, {delete: {connection: 'sqlite:shop.db', table: t}}]",
	})
	shop := r.sqlite("shop.db")
	shop.Exec("CREATE TABLE t (id integer PRIMARY KEY); CREATE TABLE runs (id integer, status text, log text)")
	r.worker(nil)
	for _, c := range []struct {
		name, entries string
		code          int
		said          string
	}{
		{"failure", "{shell: exit 3, on_failure: log}, {log: <failed>}", 1, "<failed>"},
		{"loop", `{set_variables: [{name: I, value: ''}]}, {name: more, set_variables: [{name: I, value: '${I}x'}]}, {log: '<${I}>'},
			{evaluate: {variable: I, is: equal, value: xxx}, on_failure: more}`, 0, "<x> <xx> <xxx>"},
		{"branches", strings.TrimSuffix(three, "}") + `, parallel: true, always: [a, b]},
			{name: a, pipeline: {file: give.yaml, params: {N: 8}}, on_success: []}, {name: b, dummy: }`, 0, ""},
		{"joined", "{job: branches.yaml}, " + rows, 0, "<1 2 3 8>"},
		{"nested", "{job: middle.yaml}, {log: '<${OWN:-} ${UP:-} ${ALL}>'}, " + files, 0, "<7> <  7> <made7>"},
		{"nested abort", "{job: aborts.yaml, on_failure: success}, {success: }, {log: <on>}", 0, "<aborted> <on>"},
		{"rows", three + ", {pipeline: {file: give.yaml, per_row: true, params: {N: {field: n}}}}, " + rows, 0, "<3>"},
		{"rows set variables", three + ", {pipeline: {file: name.yaml, per_row: true, params: {N: {field: n}}}}, {log: '<${F1} ${F3}>'}",
			0, "<give.yaml give.yaml>"},
		{"rows of jobs", three + ", {job: {file: inner.yaml, per_row: true, params: {N: {field: n}}}}, {log: '<${UP}>'}, " + files,
			0, "<3> <made1 made2 made3>"},
		{"rows in order", three + ", {job: {file: inner.yaml, per_row: true, in_order: true, params: {N: {field: n}}}}, " +
			"{log: '<${ALL}>'}", 0, "<123>"},
		{"row fails", three + `, {shell: {script: 'echo "<$1>"; [ $1 != 2 ]', per_row: true, in_order: true, args_from_rows: true}}`,
			1, "<1> <2>"},
		{"no rows", "{pipeline: {file: give.yaml, per_row: true}}, {log: <on>}", 0, "<on>"},
		{"missing child", "{pipeline: none.yaml, on_failure: log}, {log: <failed>}", 1, "<failed>"},
		{"log file", `{job: {file: middle.yaml, log: {file: copy.log, append: false}}}, {shell: cat copy.log}`, 0, "<7> <7>"},
		{"receipts", "{sql: {connection: 'sqlite:shop.db', sql: insert into t values (1)}}, {pipeline: purge.yaml}", 0, ""},
		{"repeats", `{start: {repeat: true}}, {set_variables: [{name: I, value: '${I:-}x'}]}, ` +
			`{evaluate: {variable: I, value: xx}}, {abort: '<${I}>'}`, 1, "<xx>"},
		{"log table", "{log: first}, {dummy: }", 0, ""},
		{"invalid", "{nonsense: }", 2, ""},
	} {
		job, logging := c.name+".yaml", ""
		if c.name == "log table" {
			logging = "logging: {tables: [{of: run, connection: 'sqlite:shop.db', table: runs, " +
				"columns: {id: id, status: status, log: log}}]}, "
		}
		r.write(job, strings.ReplaceAll("{"+logging+"entries: ["+c.entries+"]}", "\t", " "))
		var printed [2]string
		for i, start := range []func() *process{
			func() *process { return r.gooseneck("run", job, "--json") },
			func() *process { return r.run(job, "--json") },
		} {
			p := start().exits(c.code)
			want(r, fmt.Sprint("what is said in ", p.Args[1:]), said(p), c.said)
			runsAndTimes := regexp.MustCompile(`\d{8}-\d{6}-\w{4}|\d{4}-\d\d-\d\dT[^"]+`)
			printed[i] = runsAndTimes.ReplaceAllString(p.stdout.String(), "VARIES")
		}
		want(r, "the JSON of "+job, printed[1], printed[0])
	}
	shop.WantRows("SELECT id, status, log LIKE '%first%Job execution finished%' FROM runs", "1|end|1", "2|end|1")
}

func TestRowsRunSideBySideUpToTheLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"job.yaml": `
entries:
  - count_rows: {connection: 'sqlite:shop.db', sql: select n from t order by n, keep_rows: true}
  - shell:
      per_row: true
      args_from_rows: true
      script: |
        touch began$1
        until [ -e began1 -a -e began2 -a -e began3 ]; do sleep 0.1; done
        [ $1 != 1 ]
        until [ -e go -o ! -e began1 ]; do sleep 0.1; done
        touch ended$1`})
	shop := r.sqlite("shop.db")
	shop.Exec("CREATE TABLE t AS SELECT n FROM " + shop.Numbers(9))
	r.worker(nil)
	job := r.run("job.yaml", "--parallel", "3")
	id := job.jobID()
	job.logs("row 1: shell: exit status 1")
	r.until("the workflow knows of the failure", func() bool { return strings.Contains(strings.Join(r.histories(id), ""), `"Errors":1`) })
	r.write("go", "")
	job.exits(1, "the rows from 4 to 9 were not started")
	made, _ := filepath.Glob(filepath.Join(r.dir, "*[0-9]"))
	want(r, "what has run", strings.ReplaceAll(strings.Join(made, " "), r.dir+"/", ""), "began1 began2 began3 ended2 ended3")
}

func TestHistoryHoldsNoSecretAndNoRow(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{
		"job.yaml": `
params: {PLAIN: , DB_PASSWORD: }
entries:
  - set_variables: [{name: COPIED, value: '${env:API_TOKEN}'}]
  - count_rows: {connection: 'sqlite:shop.db', sql: select v from t, keep_rows: true}
  - {name: for each, job: {file: child.yaml, per_row: true, params: {V: {field: v}}}}
  - abort: failed with ${PLAIN} ${GIVEN} ${DB_PASSWORD}`,
		"child.yaml": `
params: {V: }
entries:
  - create_file: {file: '${V}', add_to_result: true}
  - log: <${V} ${COPIED} ${OWN_SECRET}>
  - {sql: {connection: 'sqlite:shop.db', sql: 'select ${V}'}, on_failure: success}
  - success:`,
		"kettle.properties": "OWN_SECRET=hidden_property",
	})
	r.sqlite("shop.db").Exec("CREATE TABLE t AS SELECT 'hidden_row1' AS v UNION SELECT 'hidden_row2'")
	worker := r.worker([]string{"API_TOKEN=hidden_token"})
	job := r.run("job.yaml", "hidden_argument",
		"-p", "PLAIN=hidden_plain", "-p", "DB_PASSWORD=hidden_password", "--var", "GIVEN=hidden_variable")
	job.exits(1, "<hidden_row2 ******** ********>", "no such column: hidden_row1", "failed with hidden_plain hidden_variable ********")

	histories := r.histories(job.jobID())
	all := strings.Join(histories, "")
	want(r, "the number of histories", len(histories), 5)
	want(r, "whether the histories can be read", strings.Contains(all, "for each"), true)
	want(r, "what they give away", regexp.MustCompile(`hidden_\w*`).FindString(all), "")
	logs := job.stderr.String() + worker.stderr.String()
	want(r, "what the logs give away", regexp.MustCompile(`hidden_(token|property|password)`).FindString(logs), "")
	want(r, "what is left in the state folder", fmt.Sprint(r.leftInState()), "[]")
}

// Each of the rows and the loop would pass the server's limit in one history.
func TestLongJobsStartNewHistories(t *testing.T) {
	t.Parallel()
	const rows, rounds = mostEvents / 3, mostEvents / 5
	r := newRig(t, map[string]string{
		"job.yaml": fmt.Sprintf(`
entries:
  - {start: , parallel: true, always: [count_rows, loop]}
  - count_rows: {connection: 'sqlite:shop.db', sql: select n from t order by n, keep_rows: true}
  - pipeline: {file: row.yaml, per_row: true, params: {N: {field: n}}}
  - pipeline: files.yaml
  - javascript: parent_job.setVariable("FILES", rows.length); true
  - {log: '<${FILES} files, ${LAST} last>', on_success: []}
  - name: loop
    javascript: var i = Number(parent_job.getVariable("I") || 0) + 1; parent_job.setVariable("I", i); i == %d
    on_failure: loop
  - shell: echo ${I} > rounds`, rounds),
		"files.yaml": "steps: [{files_from_result: }, {rows_to_result: }]",
		"row.yaml": `
params: {N: }
steps:
  - data_grid: {fields: [n], rows: [['${N}']]}
  - text_output: {file: 'out${N}', add_to_result: true}
  - set_variables: {variables: [{name: LAST, field: n}]}`,
	})
	shop := r.sqlite("shop.db")
	shop.Exec("CREATE TABLE t AS SELECT n FROM " + shop.Numbers(rows))
	r.worker(nil)
	job := r.run("job.yaml").exits(0, fmt.Sprintf("<%d files, %[1]d last>", rows))
	want(r, "the number of rounds", r.read("rounds"), fmt.Sprintln(rounds))
	for _, name := range []string{"gooseneck.runs", `"Entry":"loop"`} {
		continued := slices.DeleteFunc(r.histories(job.jobID()), func(history string) bool { return !strings.Contains(history, name) })
		want(r, "whether there are several histories with "+name, len(continued) > 3, true)
	}
}

func TestWorkersRefuseWhatIsNotTheirs(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"outside.yaml": "entries: [{shell: echo ran > ../ran}]", "pipeline.yaml": "steps: [{dummy: }]"})
	r.check(os.Mkdir(filepath.Join(r.dir, "served"), 0o700))
	r.check(os.Symlink("../outside.yaml", filepath.Join(r.dir, "served/link.yaml")))
	r.write("served/calls.yaml", "entries: [{job: ../outside.yaml}]")
	r.write("served/changes.yaml", "entries: [{success: }]")
	r.write("served/needs.yaml", "{params: {DAY: }, entries: [{success: }]}")
	id := strings.TrimSpace(r.run("served/changes.yaml", "--detach").exits(0).stdout.String())
	r.write("served/changes.yaml", "entries: [{shell: echo ran > ../ran}]")
	r.worker(nil, "served")

	r.gooseneck("follow", id, "--temporal", r.address).exits(2, "it has changed since the job was handed over")
	r.run("outside.yaml").exits(2, "has no such file in the folder that it was given")
	r.run("served/link.yaml").exits(2, "has no such file in the folder that it was given")
	r.run("served/calls.yaml").exits(1, "it is outside the folder")
	want(r, "what has run", r.read("ran"), "")
	r.run("served/needs.yaml").exits(2, "parameter DAY needs a value")
	r.run("pipeline.yaml").exits(2, "is a pipeline")
	r.run("served/calls.yaml", "--namespace", "none").exits(1, "none is not found")
	r.gooseneck("run", "outside.yaml", "--parallel", "2").exits(2, "--parallel needs --temporal")
}
