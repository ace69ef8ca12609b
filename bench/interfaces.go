package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"
)

// interfaces takes one pipeline through every way of running it. It aggregates, so that a preview has all the work too.
func (b *bench) interfaces() []workload {
	return []workload{
		b.throughEach("interfaces, 10 rows", func() string {
			return b.cached("ten-rows.csv", func(out *bufio.Writer) { writeRows(out, shuffled(10, 10)) })
		}),
		b.throughEach("interfaces, 3,000,000 rows", func() string { return b.input("rows.csv") }),
	}
}

func (b *bench) throughEach(name string, in func() string) workload {
	const folder, ktr = "bench/workloads", "bench/workloads/aggregate.ktr"
	command := func(words ...string) func() *exec.Cmd {
		return func() *exec.Cmd { return b.gooseneck(append(words, "-p", "IN="+in(), "-p", "OUT="+b.out())...) }
	}
	var total string // of one country
	shown := func(output string) { contains(total)(output) }
	written := func(string) {
		shown(string(must(os.ReadFile(b.out()))))
		check(os.Remove(b.out()))
	}
	var running *service
	return workload{name, []way{
		{name: "`run`, YAML", check: written, command: command("run", b.path("aggregate.yaml")), prepare: func() {
			run(b.gooseneck("convert", ktr, "-o", b.dir))
			total = strings.TrimSpace(duckdb("SELECT sum(amount)::DECIMAL(18, 2) FROM '" + in() + "' WHERE country = 'C1'"))
		}},
		{name: "`run`, .ktr", check: written, command: command("run", ktr)},
		{name: "`pan`", check: written, command: func() *exec.Cmd {
			return b.gooseneck("pan", "-file="+ktr, "-param:IN="+in(), "-param:OUT="+b.out())
		}},
		{name: "`preview`", check: shown, command: command("preview", ktr, "--step", "Total", "--rows", "100")},
		{name: "`serve`", check: written, prepare: func() {
			running = b.start("serve", folder, "--user", "bench", "--listen", "127.0.0.1:0")
		},
			request: func() timing {
				return running.timed(func() string {
					return running.post("/kettle/executeTrans?"+
						url.Values{"trans": {"aggregate"}, "IN": {in()}, "OUT": {b.out()}}.Encode(), nil)
				})
			}},
		{name: "the studio's preview", check: shown, prepare: func() { running = b.start("studio", folder) },
			request: func() timing {
				return running.timed(func() string {
					return running.preview("aggregate.ktr", "Total", map[string]string{"IN": in(), "OUT": b.out()})
				})
			}},
	}}
}

// service is a gooseneck that answers requests.
type service struct {
	process *exec.Cmd
	origin  string
	client  http.Client
}

const servicePassword = "bench"

// start opens the address that the command prints, which gives the studio's cookie.
func (b *bench) start(args ...string) *service {
	s := &service{process: b.gooseneck(args...), client: http.Client{Jar: must(cookiejar.New(nil))}}
	s.process.Env = append(s.process.Env, "GOOSENECK_PASSWORD="+servicePassword)
	output := must(s.process.StdoutPipe())
	check(s.process.Start())
	var address string
	must(fmt.Fscan(output, &address))
	response, err := s.client.Get(address)
	check(err)
	check(response.Body.Close())
	s.origin, _, _ = strings.Cut(address, "/?")
	return s
}

// timed measures some requests by the clock, and then ends the service.
func (s *service) timed(requests func() string) (t timing) {
	defer func() {
		check(s.process.Process.Signal(os.Interrupt))
		check(s.process.Wait())
	}()
	start := time.Now()
	t.output = requests()
	t.seconds = time.Since(start).Seconds()
	_, peak, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid)))), "VmHWM:")
	must(fmt.Sscan(peak, &t.peakMiB))
	t.peakMiB >>= 10
	return t
}

func (s *service) post(path string, body map[string]any) string {
	request := must(http.NewRequest(http.MethodPost, s.origin+path, bytes.NewReader(must(json.Marshal(body)))))
	request.Header.Set("Origin", s.origin)
	request.SetBasicAuth("bench", servicePassword)
	response, err := s.client.Do(request)
	check(err)
	defer response.Body.Close()
	answer := string(must(io.ReadAll(response.Body)))
	expect("the status of "+answer, response.Status, "200 OK")
	return answer
}

func (s *service) preview(file, step string, params map[string]string) string {
	id := json.RawMessage(s.post("/api/run",
		map[string]any{"name": file, "original": true, "params": params, "preview": step, "rows": 100}))
	for !strings.Contains(s.post("/api/run/status", map[string]any{"run": id}), `"ended":true`) {
		time.Sleep(5 * time.Millisecond)
	}
	return s.post("/api/run/rows", map[string]any{"run": id, "step": step})
}
