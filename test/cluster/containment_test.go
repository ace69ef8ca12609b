//go:build unix

package cluster

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestATaskOverItsMemoryFailsItsJobOnceAndNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{
		"innocent.yaml": "entries: [{shell: '" + blocks + "'}, {log: all done}]",
		"greedy.yaml":   "entries: [{name: hog, pipeline: loop.yaml}]",
		"loop.yaml": `
steps:
  - generate_rows: {count: 1}
  - javascript: {script: "var all = []; for (;;) all.push(new Uint8Array(1000000).fill(1));"}`,
	})
	worker := r.worker(nil, "--run-memory", "512MiB")
	innocent := r.run("innocent.yaml")
	worker.logs("(stdout) waits")

	greedy := r.run("greedy.yaml").exits(1, `in entry "hog"`, "more than its 512 MiB of memory; raise --run-memory")
	want(r, "the number of attempts", strings.Count(greedy.stderr.String(), "Starting entry [hog]"), 1)
	want(r, "whether it was tried again", strings.Contains(greedy.stderr.String(), "runs again"), false)
	r.write("go", "")
	innocent.exits(0, "all done")
}

func TestADeleteGoesOnWhenItsProcessIsKilled(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{
		"job.yaml":   "entries: [{shell: 'echo $PPID > child'}, {pipeline: {file: purge.yaml, params: {URL: '${env:SHOP}'}}}]",
		"purge.yaml": purge,
	})
	shop := r.sqlite("shop.db")
	fill(shop, 100)
	shop.Exec("INSERT INTO hold VALUES (1)")
	worker := r.worker([]string{"SHOP=sqlite:shop.db"}, "--max-running", "1") // so both entries run in one process
	job := r.run("job.yaml", "--json")
	worker.logs(held)
	child, err := strconv.Atoi(strings.TrimSpace(r.read("child")))
	r.check(err)
	r.check(syscall.Kill(child, syscall.SIGKILL))
	job.logs("goes on from its journal")
	shop.Exec("DELETE FROM hold")

	receipts := job.exits(0, "(signal: killed)").receipts()
	want(r, "the receipts", fmt.Sprint(len(receipts), receipts[0].KeysRead, receipts[0].RowsDeleted), "1 50 50")
	shop.WantRows("SELECT count(*), sum(id % 2) FROM customer", "50|50")
}
