//go:build unix

// Package cluster tests jobs on a real Temporal server, with workers that are processes of their own.
package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"gooseneck/internal/command/cli"
	"gooseneck/internal/purge/record"
	"gooseneck/internal/testkit/dbtest"
)

// The server suggests a new history, and ends a workflow whose history is too long, much earlier than by default.
const suggestedEvents, mostEvents = 200, 600

// asProgram makes the test binary act as gooseneck.
const asProgram = "GOOSENECK_TEST_AS_PROGRAM"

var (
	server    *dbtest.Server
	errServer error
)

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main(os.Args))
	}
	server, errServer = dbtest.StartTemporal(
		"history.transferProcessorMaxPollRPS=500", // by default it looks for work to hand out only every 50 ms
		fmt.Sprint("limit.historyCount.suggestContinueAsNew=", suggestedEvents), fmt.Sprint("limit.historyCount.error=", mostEvents))
	code := dbtest.Main(m)
	if errServer == nil {
		server.Stop()
	}
	os.Exit(code)
}

// rig is a folder of files, a state folder and a task queue.
type rig struct {
	*testing.T
	dir, home, address, queue string
	workers                   []*process
}

func newRig(t *testing.T, files map[string]string) *rig {
	t.Helper()
	if errors.Is(errServer, dbtest.ErrNotInstalled) && os.Getenv("CI") == "" {
		t.Skip(errServer)
	}
	r := &rig{T: t, dir: t.TempDir(), home: t.TempDir(), queue: fmt.Sprint(t.Name(), time.Now().UnixNano())}
	r.check(errServer)
	r.address = server.URL
	for name, text := range files {
		r.write(name, text)
	}
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) write(name, text string) {
	r.check(os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600))
}

// read returns a file's text, or "" if it is not there.
func (r *rig) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(data)
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

type process struct {
	*exec.Cmd
	rig            *rig
	stdout, stderr output
	ended          chan struct{}
}

func (r *rig) start(environment []string, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(r.Context(), os.Args[0], args...), rig: r, ended: make(chan struct{})}
	p.Path, _ = os.Executable()
	p.Dir, p.Stdout, p.Stderr, p.WaitDelay = r.dir, &p.stdout, &p.stderr, time.Second
	p.Env = append(os.Environ(), asProgram+"=1", "GOOSENECK_HOME="+r.home, "KETTLE_HOME="+r.dir, "GORACE=atexit_sleep_ms=0",
		"TEMPORAL_CONFIG_FILE="+filepath.Join(r.dir, "temporal.toml"))
	p.Env = append(p.Env, environment...)
	r.check(p.Start())
	go func() {
		_ = p.Wait() // the tests look at its exit code
		close(p.ended)
	}()
	r.Cleanup(func() {
		<-p.ended
		if strings.Contains(p.stderr.String(), "DATA RACE") {
			r.Fail()
		}
		text := p.stderr.String()
		if r.Failed() {
			r.Logf("%s:\n%s", args, text[max(0, len(text)-6000):])
		}
	})
	return p
}

func (r *rig) gooseneck(args ...string) *process { return r.start(nil, args...) }

func (r *rig) worker(environment []string, flags ...string) *process {
	p := r.start(environment, append([]string{"worker", "--temporal", r.address, "--task-queue", r.queue}, flags...)...)
	r.workers = append(r.workers, p)
	r.until("a worker is ready", func() bool { return strings.Contains(p.stderr.String(), "takes from the task queue") })
	return p
}

// run hands a job to the workers.
func (r *rig) run(job string, flags ...string) *process {
	args := []string{"run", job, "--temporal", r.address, "--task-queue", r.queue, "--worker-timeout", "3s"}
	return r.gooseneck(append(args, flags...)...)
}

const patience = 5 * time.Minute

func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain until %s", what)
		}
	}
}

// workerThatLogs waits for a worker to log something.
func (r *rig) workerThatLogs(pattern string) (found *process) {
	r.Helper()
	r.until("a worker logs "+pattern, func() bool {
		for _, worker := range r.workers {
			if regexp.MustCompile(pattern).MatchString(worker.stderr.String()) {
				found = worker
			}
		}
		return found != nil
	})
	return found
}

func (p *process) signal(signal os.Signal) { p.rig.check(p.Process.Signal(signal)) }

func (p *process) kill() {
	p.signal(os.Kill)
	<-p.ended
}

// exits waits for the process to end with a code, having logged all the texts.
func (p *process) exits(code int, texts ...string) *process {
	p.rig.Helper()
	ctx, cancel := context.WithTimeout(p.rig.Context(), patience)
	defer cancel()
	select {
	case <-p.ended:
	case <-ctx.Done():
		p.rig.Fatalf("%s has not ended", p.Args[1:])
	}
	if got := p.ProcessState.ExitCode(); got != code {
		p.rig.Fatalf("%s exits with %d, want %d", p.Args[1:], got, code)
	}
	for _, text := range texts {
		if !strings.Contains(p.stderr.String(), text) {
			p.rig.Errorf("%s does not say %q", p.Args[1:], text)
		}
	}
	return p
}

func (p *process) logs(text string) {
	p.rig.Helper()
	p.rig.until("it logs "+text, func() bool { return strings.Contains(p.stderr.String(), text) })
}

func (p *process) jobID() string {
	p.logs("started job ")
	return regexp.MustCompile(`started job (\S+)`).FindStringSubmatch(p.stderr.String())[1]
}

func (p *process) receipts() []record.Receipt {
	var result struct{ Deletes []record.Receipt }
	p.rig.check(json.Unmarshal([]byte(p.stdout.String()), &result))
	return result.Deletes
}

// leftInState returns the files that jobs have in the state folder.
func (r *rig) leftInState() (names []string) {
	r.check(filepath.WalkDir(filepath.Join(r.home, "jobs"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, filepath.Base(path))
		}
		return err
	}))
	return names
}

func want[T comparable](r *rig, what string, got, wanted T) {
	r.Helper()
	if got != wanted {
		r.Errorf("%s is %v, want %v", what, got, wanted)
	}
}
