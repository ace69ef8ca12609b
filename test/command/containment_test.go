//go:build unix

package command

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"gooseneck/internal/testkit/dbtest"
)

// carte is a gooseneck serve in a process of its own.
type carte struct {
	t       *testing.T
	dir     string
	process *exec.Cmd
	address string
}

// startCarte serves the files from dir, with the size of each process's data capped at 2 GiB. The race detector maps several
// times the memory that it uses, so with it there is no cap.
func startCarte(t *testing.T, dir string, files map[string]string, flags string) *carte {
	for name, text := range files {
		orFatal(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	line := "exec gooseneck serve --user ada --listen 127.0.0.1:0 " + flags
	if build, _ := debug.ReadBuildInfo(); !strings.Contains(build.String(), "-race=true") {
		line = "ulimit -d 2097152; " + line
	}
	c := &carte{t: t, dir: dir, process: exec.CommandContext(t.Context(), "sh", "-c", line)}
	c.process.Dir = dir
	c.process.Env = append(os.Environ(),
		"GOOSENECK_PASSWORD=right", "KETTLE_HOME="+dir, "GOOSENECK_HOME="+filepath.Join(dir, "state"), "GORACE=atexit_sleep_ms=0")
	output, err := c.process.StdoutPipe()
	orFatal(t, err)
	orFatal(t, c.process.Start())
	t.Cleanup(func() { _ = c.process.Wait() }) // the test's context has killed it, unless it had ended
	_, err = fmt.Fscan(output, &c.address)
	orFatal(t, err)
	return c
}

type carteAnswer struct {
	ID      string `xml:"id"`
	Message string `xml:"message"`
	Status  string `xml:"status_desc"`
	Error   string `xml:"error_desc"`
	Log     string `xml:"logging_string"`
}

func (c *carte) call(endpoint, query string) (answer carteAnswer) {
	c.t.Helper()
	request, err := http.NewRequest(http.MethodGet, c.address+"/kettle/"+endpoint+"?"+query, nil)
	orFatal(c.t, err)
	request.SetBasicAuth("ada", "right")
	response, err := http.DefaultClient.Do(request)
	orFatal(c.t, err)
	defer response.Body.Close()
	orFatal(c.t, xml.NewDecoder(response.Body).Decode(&answer))
	return answer
}

func (c *carte) startJob(name string) (id string) {
	c.t.Helper()
	answer := c.call("executeJob", "job="+name)
	if answer.ID == "" {
		c.t.Fatal(answer.Message)
	}
	return answer.ID
}

func (c *carte) until(what string, holds func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("waited in vain until %s", what)
		}
	}
}

// wantEnd waits for a job to end in a state, with an error that holds the text.
func (c *carte) wantEnd(id, state, text string) (answer carteAnswer) {
	c.t.Helper()
	c.until("the job ends", func() bool {
		answer = c.call("jobStatus", "id="+id)
		return answer.Status != "Waiting" && answer.Status != "Running"
	})
	if answer.Status != state || !strings.Contains(answer.Error, text) {
		c.t.Fatalf("got %s with %q, want %s with %q", answer.Status, answer.Error, state, text)
	}
	return answer
}

func (c *carte) logOf(answer carteAnswer) string {
	packed := strings.TrimSuffix(strings.TrimPrefix(answer.Log, "<![CDATA["), "]]>")
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	orFatal(c.t, err)
	text, err := io.ReadAll(unpacked)
	orFatal(c.t, err)
	return string(text)
}

// pidIn waits for a command of a job to write the id of a process to a file.
func (c *carte) pidIn(name string) (pid int) {
	c.until("a process is named in "+name, func() bool {
		text, _ := os.ReadFile(filepath.Join(c.dir, name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	return pid
}

// wantGone takes a zombie for gone, since a container may never clear one away.
func (c *carte) wantGone(pids ...int) {
	c.t.Helper()
	for _, pid := range pids {
		c.until("the process is gone", func() bool {
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

const oneRow = "steps:\n  - generate_rows: {count: 1}\n"

func TestNoRunBringsDownTheServerOrAnotherRun(t *testing.T) {
	const overLimit = "more than its 512 MiB of memory; raise --run-memory"
	c := startCarte(t, t.TempDir(), map[string]string{
		"innocent.yaml": "entries: [shell: 'echo $PPID > innocent; until [ -e go ]; do sleep 0.05; done', pipeline: sort.yaml]",
		// Its rows are more than the limit, so they must spill.
		"sort.yaml": "steps:\n  - generate_rows: {count: 600000}\n  - counter: n\n" +
			"  - compute: {fields: [{name: s, is: 'repeat(\"x\", 1000)'}]}\n  - sort_rows: {by: [n]}",
		"replace.yaml": oneRow + `  - compute: {fields: [{name: s, is: "replace(repeat('a',1000000),'a',repeat('b',1000000))"}]}`,
		"loop.yaml":    oneRow + `  - javascript: {script: "var all = []; for (;;) all.push(new Uint8Array(1000000).fill(1));"}`,
		"huge.yaml":    oneRow + `  - javascript: {script: "new Uint8Array(1500000000).fill(1);"}`,
		"path.yaml":    "steps: [json_input: {file: deep.json, loop: '$..a..a..a..b', fields: [x]}]",
		"deep.json":    strings.Repeat(`{"a":`, 2000) + `{"b":1}` + strings.Repeat("}", 2000),
	}, "--run-memory 512MiB")
	innocent := c.startJob("innocent")
	c.pidIn("innocent")

	// The engine may refuse a single call before it fills the memory, so for those any failure of the run will do.
	for name, want := range map[string]string{"replace": "", "path": "", "loop": overLimit, "huge": overLimit} {
		c.call("executeTrans", "trans="+name)
		got := c.call("transStatus", "name="+name)
		t.Logf("%s: %.200s", name, got.Error)
		if got.Status != "Finished (with errors)" || !strings.Contains(got.Error, want) {
			t.Errorf("%s: got %s with %q%s", name, got.Status, got.Error, got.Message)
		}
	}
	orFatal(t, os.WriteFile(filepath.Join(c.dir, "go"), nil, 0o600))
	c.wantEnd(innocent, "Finished", "")
}

// hangs is a job that names its process and its command, and then freezes the first, so that it cannot obey a stop.
const hangs = "entries: [shell: 'kill -STOP $PPID; echo $PPID > child; echo $$ > command; sleep 600']"

func TestARunThatDoesNotStopIsKilledAndFreesItsSlot(t *testing.T) {
	files := map[string]string{
		"hangs.yaml": hangs, "next.yaml": "entries: [log: hello]", "wrong.yaml": "params: {N: }\nentries: [log: hello]",
	}
	c := startCarte(t, t.TempDir(), files, "--max-running 1 --stop-timeout 100ms")
	id := c.startJob("hangs")
	command := c.pidIn("command")
	next := c.startJob("next")
	if refused := c.call("executeJob", "job=wrong"); refused.ID != "" || !strings.Contains(refused.Message, "parameter N needs a value") {
		t.Errorf("a job with a problem, which would have to wait, got %+v", refused)
	}
	c.call("stopJob", "id="+id)
	c.wantEnd(id, "Stopped", "had not ended 100ms after it was told to stop")
	c.wantGone(command, c.pidIn("child"))
	c.wantEnd(next, "Finished", "")
}

func TestSIGTERMEndsTheServerWhateverItsRunsDo(t *testing.T) {
	c := startCarte(t, t.TempDir(), map[string]string{"hangs.yaml": hangs}, "--grace 10ms --stop-timeout 100ms")
	c.startJob("hangs")
	command := c.pidIn("command")
	orFatal(t, c.process.Process.Signal(syscall.SIGTERM))
	orFatal(t, c.process.Wait())
	c.wantGone(command, c.pidIn("child"))
}

func TestRunsEndWithAKilledServer(t *testing.T) {
	const waits = "entries: [shell: 'echo $PPID > child; echo $$ > command; sleep 600']"
	c := startCarte(t, t.TempDir(), map[string]string{"waits.yaml": waits}, "")
	c.startJob("waits")
	command := c.pidIn("command")
	orFatal(t, c.process.Process.Kill())
	c.wantGone(command, c.pidIn("child"))
}

func TestAKilledDeleteCanBeResumed(t *testing.T) {
	s := newShell(t, dbtest.New(t, dbtest.Postgres))
	s.Exec("CREATE TABLE hold (n int)", "INSERT INTO hold VALUES (1)")
	c := startCarte(t, s.dir, map[string]string{
		"job.yaml": "entries: [shell: 'echo $PPID > child', pipeline: purge.yaml]",
		"purge.yaml": `
connections: {shop: '` + s.URL + `'}
steps:
  - table_input: {connection: shop, sql: select id from t where id % 2 = 0}
  - delete: {connection: shop, table: t, commit: 100, throttle_query: select count(*) from hold where (select count(*) from t) <= 1700}`,
	}, "")
	id := c.startJob("job")
	c.until("the delete waits", func() bool {
		return strings.Contains(c.logOf(c.call("jobStatus", "id="+id)), "the throttle query gives 1")
	})
	orFatal(t, syscall.Kill(c.pidIn("child"), syscall.SIGKILL))
	killed := c.wantEnd(id, "Finished (with errors)", "(signal: killed)")
	if left := s.Rows("SELECT count(*) FROM t")[0]; left == "2000" || left == "1000" {
		t.Fatalf("%s rows are left, so the delete was not killed part of the way", left)
	}

	s.Exec("DELETE FROM hold")
	resume := regexp.MustCompile(`gooseneck resume \S+$`).FindString(killed.Error)
	s.want(1, "the deletes are finished, but not the rest of", resume+" --yes") // a job cannot be resumed, only its deletes
	s.WantRows("SELECT count(*), sum(id % 2) FROM t", "1000|1000")
	s.want(0, "Put back 1,000 rows", "gooseneck undo last --yes")

	whole := c.wantEnd(c.startJob("job"), "Finished", "")
	if log := c.logOf(whole); strings.Count(log, "Deleted 1000 rows from") != 1 {
		t.Errorf("the log lacks the receipt:\n%s", log)
	}
}
