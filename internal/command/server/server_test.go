package server_test

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/xml"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/command/server"
	"gooseneck/internal/command/subprocess"
	_ "gooseneck/internal/db/sqlite"
	_ "gooseneck/internal/entry/all"
	_ "gooseneck/internal/step/all"
)

var manyRuns = flag.Int("runs", 0, "how many runs TestMemoryStaysFlat makes")

func TestMain(m *testing.M) {
	if subprocess.IsChild() {
		os.Exit(subprocess.Serve(nil))
	}
	os.Exit(m.Run())
}

type rig struct {
	*testing.T
	dir, address string
	stop         context.CancelFunc
	stopped      chan struct{}
}

const (
	checked = `params: {N: }
steps:
  - data_grid: {fields: [{name: n, type: Integer}], rows: [['${N}']]}
  - filter_rows: n % 3 == 0
  - abort:
`
	gated = `params: {GATE: }
entries:
  - start:
  - shell: until [ -e ${GATE} ]; do sleep 0.02; done
  - log: through with ${DB_PASSWORD}
`
)

func serve(t *testing.T, config server.Config, files map[string]string) *rig {
	t.Helper()
	r := &rig{T: t, dir: filepath.Join(t.TempDir(), "served"), stopped: make(chan struct{})}
	for name, text := range files {
		path := filepath.Join(r.dir, name)
		r.check(os.MkdirAll(filepath.Dir(path), 0o700))
		r.check(os.WriteFile(path, []byte(text), 0o600))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.check(err)
	config.Dir = r.dir
	config.Home = t.TempDir()
	config.User = "cluster"
	config.Password = "right"
	config.Log = slog.New(slog.DiscardHandler)
	config.MaxRunning = max(config.MaxRunning, 1)
	config.Processes = subprocess.NewPool(subprocess.Sizing{Machine: 8 << 30, RowMemory: 64 << 20, MaxRunning: 1}.Limits())
	t.Cleanup(config.Processes.Close)
	config.Variables = func(secrets *vars.Secrets) (*vars.Scope, error) {
		scope := vars.NewScope()
		scope.Secrets = secrets
		for name, text := range map[string]string{"DB_PASSWORD": "hunter2", "OWN_SQL": "1 = 1", "DIR": r.dir} {
			scope.Set(name, vars.Variable{Value: text, Origin: "kettle.properties"})
		}
		return scope, nil
	}
	carte, err := server.New(config)
	r.check(err)
	var ctx context.Context
	ctx, r.stop = context.WithCancel(context.Background())
	r.address = "http://" + listener.Addr().String()
	go func() {
		defer close(r.stopped)
		if err := carte.Serve(ctx, listener); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		r.stop()
		<-r.stopped
	})
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

type reply struct {
	Code     int
	Body     string
	Message  string   `xml:"message"`
	ID       string   `xml:"id"`
	Status   string   `xml:"status_desc"`
	Error    string   `xml:"error_desc"`
	LastLine string   `xml:"last_log_line_nr"`
	Log      string   `xml:"logging_string"`
	Written  []int    `xml:"stepstatuslist>stepstatus>linesWritten"`
	Jobs     []string `xml:"jobstatuslist>jobstatus>status_desc"`
}

func (r *rig) send(path string, change func(*http.Request)) (got reply) {
	request, _ := http.NewRequest(http.MethodGet, r.address+path, nil)
	request.SetBasicAuth("cluster", "right")
	change(request)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.Error(err)
		return got
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	got.Code = response.StatusCode
	got.Body = string(body)
	if strings.HasPrefix(path, "/kettle") {
		if err := xml.Unmarshal(body, &got); err != nil {
			r.Errorf("%v in %s", err, body)
		}
	}
	return got
}

func (r *rig) get(path string) reply { return r.send(path, func(*http.Request) {}) }

func (r *rig) call(endpoint string, pairs ...string) reply {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		query.Add(pairs[i], pairs[i+1])
	}
	return r.get("/kettle/" + endpoint + "/?" + query.Encode())
}

// await polls a job until it has left the given states.
func (r *rig) await(id string, states ...string) reply {
	for ; ; time.Sleep(5 * time.Millisecond) {
		if got := r.call("jobStatus", "id", id); !strings.Contains(strings.Join(states, ","), got.Status) || got.Status == "" {
			return got
		}
	}
}

func (r *rig) runJob(pairs ...string) reply {
	started := r.call("executeJob", pairs...)
	if started.Code != http.StatusOK {
		return started
	}
	return r.await(started.ID, "Waiting", "Running")
}

func (r *rig) want(got reply, code int, part string) {
	r.Helper()
	if got.Code != code || !strings.Contains(got.Message+got.Error+got.Body, part) {
		r.Errorf("got %d %s, want %d with %q", got.Code, got.Body, code, part)
	}
}

func (r *rig) log(got reply) string {
	packed := strings.TrimSuffix(strings.TrimPrefix(got.Log, "<![CDATA["), "]]>")
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	r.check(err)
	text, err := io.ReadAll(unpacked)
	r.check(err)
	return string(text)
}

func (r *rig) open(gate string) { r.check(os.WriteFile(gate, nil, 0o600)) }

func TestAFailedTransformationIsReportedAsFailed(t *testing.T) {
	r := serve(t, server.Config{}, map[string]string{"etl/check.yaml": checked})
	r.want(r.call("executeTrans", "trans", "/etl/check", "rep", "None", "N", "1"), 200, "finished")
	if got := r.call("transStatus", "name", "check"); got.Status != "Finished" || got.Error != "" || fmt.Sprint(got.Written) != "[1 0 0]" {
		t.Error(got.Body)
	}
	r.want(r.call("executeTrans", "trans", filepath.Join(r.dir, "etl/check.yaml"), "N", "3"), 500, "abort")
	if got := r.call("transStatus", "name", "check"); got.Status != "Finished (with errors)" || got.Error == "" {
		t.Error(got.Body)
	}
	r.want(r.call("executeTrans", "trans", "etl/check.yaml"), 400, "parameter N needs a value")
	r.want(r.call("executeJob", "job", "etl/check.yaml"), 400, "is not a job")
	r.want(r.get("/metrics"), 200, "gooseneck_runs_total{state=\"finished\"} 1\n")
}

func TestJobsWaitStopAndAreRemoved(t *testing.T) {
	r := serve(t, server.Config{}, map[string]string{"gated.yaml": gated})
	gate := filepath.Join(r.dir, "gate")
	first := r.call("executeJob", "job", "gated", "GATE", gate).ID
	r.await(first, "Waiting")
	second := r.call("executeJob", "job", "gated", "GATE", gate).ID
	if got := r.call("status").Jobs; fmt.Sprint(got) != "[Running Waiting]" {
		t.Errorf("got %q", got)
	}
	r.want(r.call("removeJob", "id", first), 409, "stop it first")
	r.want(r.call("stopJob", "name", "gated"), 409, "give the id")
	r.call("stopJob", "id", second)
	if got := r.await(second, "Waiting", "Running"); got.Status != "Stopped" || r.log(got) != "" {
		t.Errorf("got %s with %q", got.Status, r.log(got))
	}
	before := r.call("jobStatus", "id", first)
	r.open(gate)
	r.await(first, "Running")
	after := r.call("jobStatus", "id", first, "from", before.LastLine)
	whole := r.log(r.call("jobStatus", "id", first))
	if after.Status != "Finished" || r.log(before)+r.log(after) != whole || !strings.Contains(whole, "through with "+vars.Masked) {
		t.Errorf("got %s with %q, then %q", after.Status, r.log(before), r.log(after))
	}
	r.want(r.call("removeJob", "id", first), 200, "removed")
	r.want(r.call("jobStatus", "id", first), 404, "ERROR")
}

func TestItNeedsThePassword(t *testing.T) {
	r := serve(t, server.Config{}, map[string]string{"check.yaml": checked})
	anonymous := func(request *http.Request) { request.Header.Del("Authorization") }
	r.want(r.send("/kettle/status", anonymous), 401, "ERROR")
	r.want(r.send("/metrics", anonymous), 401, "ERROR")
	r.want(r.send("/kettle/status", func(request *http.Request) { request.SetBasicAuth("cluster", "cluster") }), 401, "ERROR")
	r.want(r.send("/kettle/status", func(request *http.Request) { request.Header.Set("Sec-Fetch-Site", "cross-site") }), 403, "web page")
	r.want(r.send("/health", anonymous), 200, "ok")
}

func TestOnlyItsOwnFilesRun(t *testing.T) {
	r := serve(t, server.Config{}, map[string]string{
		"../other.yaml": "entries: [log: escaped]", "call.yaml": "params: {FILE: }\nentries: [job: '${FILE}']",
	})
	outside := filepath.Join(r.dir, "..", "other.yaml")
	r.check(os.Symlink(outside, filepath.Join(r.dir, "link.yaml")))
	for _, name := range []string{outside, "../other.yaml", "link.yaml", "file://" + outside, "missing.yaml"} {
		r.want(r.call("executeJob", "job", name), 404, "no such file in the folder")
	}
	r.want(r.runJob("job", "call", "FILE", outside), 200, "outside the folder")
}

func TestValuesStayValues(t *testing.T) {
	const database = "connection: 'sqlite:${DIR}/a.db?mode=rwc'"
	r := serve(t, server.Config{}, map[string]string{
		"query.yaml": "params: {X: {type: sql, default: '1'}, TEXT: ''}\n" +
			"steps: [table_input: {" + database + `, sql: "select ${X}, '${TEXT}'"}]`,
		"query.ktr": `<transformation><info><name>q</name></info>
			<connection><name>c</name><type>SQLITE</type><database>${DIR}/a.db</database></connection>
			<step><name>in</name><type>TableInput</type><connection>c</connection>
			<variables_active>Y</variables_active><sql>select ${X} where ${OWN_SQL}</sql>
			<GUI><draw>Y</draw></GUI></step></transformation>`,
		"relay.yaml":  "entries: [pipeline: {file: '${DIR}/query.yaml', params: {X: '${GIVEN}'}}]",
		"paste.yaml":  "entries: [shell: {script: 'echo ${X} \"[$BASH_ENV]\"', paste_variables: true}]",
		"script.yaml": "steps:\n  - data_grid: {fields: [s], rows: [['${X}']]}\n  - execute_sql_field: {" + database + ", field: s}",
	})
	const attack, refused = "1; drop table t", "may hold a value from the request"
	r.want(r.call("executeTrans", "trans", "query.yaml", "X", "1, 2", "TEXT", "it's"), 200, "finished")
	r.want(r.call("executeTrans", "trans", "query.yaml", "X", attack), 400, refused)
	r.want(r.call("executeTrans", "trans", "query.ktr", "X", "7", "UNUSED", "a b"), 200, "finished")
	r.want(r.call("executeTrans", "trans", "query.ktr", "X", attack), 400, refused)
	r.want(r.runJob("job", "relay", "GIVEN", attack), 200, refused)
	r.want(r.call("executeTrans", "trans", "script", "X", attack), 400, "runs data as SQL")
	r.want(r.runJob("job", "paste", "X", "a; echo b"), 200, "as shell syntax")
	if log := r.log(r.runJob("job", "paste", "X", "a/b", "BASH_ENV", "evil")); !strings.Contains(log, "(stdout) a/b []") {
		t.Error(log)
	}
	r.want(r.call("executeTrans", "trans", "query.yaml", "TEXT", "${DB_PASSWORD}"), 400, "may not refer to variables")
	for _, name := range []string{"DIR", "env:HOME", "Internal.Job.Name", "GOOSENECK_UNDO"} {
		r.want(r.call("executeTrans", "trans", "query.yaml", name, "x"), 400, "may not set")
	}
}

func TestManyAtOnce(t *testing.T) {
	r := serve(t, server.Config{MaxRunning: 8}, map[string]string{
		"check.yaml": checked, "job.yaml": "entries: [pipeline: '${DIR}/check.yaml']",
	})
	var all sync.WaitGroup
	for n := range 200 {
		all.Go(func() {
			want := "Finished"
			if n%3 == 0 {
				want = "Finished (with errors)"
			}
			if got := r.runJob("job", "job", "N", fmt.Sprint(n)); got.Status != want {
				t.Errorf("run %d: %s", n, got.Body)
			}
		})
	}
	all.Wait()
}

func TestAStoppingServerLetsRunsEnd(t *testing.T) {
	r := serve(t, server.Config{Grace: time.Hour}, map[string]string{"gated.yaml": gated})
	gate := filepath.Join(r.dir, "gate")
	id := r.call("executeJob", "job", "gated", "GATE", gate).ID
	r.await(id, "Waiting")
	for r.stop(); r.get("/health").Code == http.StatusOK; {
		time.Sleep(time.Millisecond)
	}
	r.want(r.call("executeJob", "job", "gated", "GATE", gate), 503, "stopping")
	r.want(r.call("jobStatus", "id", id), 200, "Running")
	r.open(gate)
	<-r.stopped
}

func TestMemoryStaysFlat(t *testing.T) {
	if *manyRuns < 4*server.History {
		t.Skip("it needs -runs of four times the history; see make soak")
	}
	r := serve(t, server.Config{}, map[string]string{"check.yaml": checked})
	heapAfter := func(runs int) uint64 {
		for n := range runs {
			r.call("executeTrans", "trans", "check", "N", fmt.Sprint(n))
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	early := heapAfter(2 * server.History)
	late := heapAfter(*manyRuns - 2*server.History)
	t.Logf("the heap held %d KiB after %d runs, and %d KiB after %d", early>>10, 2*server.History, late>>10, *manyRuns)
	if late > early+early/10 {
		t.Error("it has grown")
	}
}
