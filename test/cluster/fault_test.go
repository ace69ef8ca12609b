//go:build unix

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gooseneck/internal/testkit/dbtest"
)

const purgeEach = `
entries:
  - name: tenants
    count_rows: {connection: 'sqlite:admin.db', sql: select url from tenant order by n, keep_rows: true}
  - name: purge each
    pipeline: {file: purge.yaml, per_row: true, params: {URL: {field: url}}}
`

// purge deletes the even ids, ten at a time. It waits while table hold has a row and 80 customers or fewer are left.
const purge = `
params: {URL: }
steps:
  - name: keys
    table_input: {connection: '${URL}', sql: select id from customer where id % 2 = 0 order by id}
  - name: purge
    delete:
      connection: ${URL}
      table: customer
      commit: 10
      status_field: outcome
      throttle_query: select count(*) from hold where (select count(*) from customer) <= 80
`

const held = `waiting: the throttle query gives 1`

func fill(d *dbtest.Database, customers int) {
	d.Exec("CREATE TABLE customer (id integer PRIMARY KEY); CREATE TABLE hold (n integer)")
	d.Exec("INSERT INTO customer SELECT n FROM " + d.Numbers(customers))
}

func (r *rig) sqlite(name string) *dbtest.Database {
	d := dbtest.New(r.T, dbtest.SQLite)
	r.check(os.Symlink(d.Name, filepath.Join(r.dir, name)))
	return d
}

func TestEveryTenantIsPurgedThoughAWorkerIsKilled(t *testing.T) {
	r := newRig(t, map[string]string{"job.yaml": purgeEach, "purge.yaml": purge})
	admin := r.sqlite("admin.db")
	tenants := make([]*dbtest.Database, 200)
	sizes := map[string]int64{}
	admin.Exec("CREATE TABLE tenant (n integer, url text)")
	const slow = 90
	size := func(i int) int { return map[bool]int{true: 100, false: 2 + 2*(i%15)}[i == slow] }
	for i := range tenants {
		tenants[i] = dbtest.New(t, dbtest.SQLite)
		fill(tenants[i], size(i))
		admin.Exec(fmt.Sprintf("INSERT INTO tenant VALUES (%d, '%s')", i, tenants[i].URL))
		sizes[tenants[i].Conn().Config.Place()] = int64(size(i))
	}
	tenants[slow].Exec("INSERT INTO hold VALUES (1)")
	for range 3 {
		r.worker(nil, "--max-running", "4")
	}

	job := r.run("job.yaml", "--json")
	r.workerThatLogs(held).kill()
	tenants[slow].WantRows("SELECT count(*) FROM customer", "80")
	tenants[slow].Exec("DELETE FROM hold")
	receipts := job.exits(0, "row 91: worker", "goes on from its journal").receipts()

	want(r, "the number of receipts", len(receipts), len(tenants))
	for _, receipt := range receipts {
		half := sizes[receipt.Database] / 2
		delete(sizes, receipt.Database)
		if receipt.KeysRead != half || receipt.RowsDeleted != half || receipt.KeysNotFound+receipt.KeysPending != 0 || receipt.Resumable ||
			receipt.Run != receipts[0].Run {
			t.Errorf("want %d rows deleted in run %s, got %+v", half, receipts[0].Run, receipt)
		}
	}
	want(r, "the number of tenants without a receipt", len(sizes), 0)
	for i, tenant := range tenants {
		tenant.WantRows("SELECT count(*), sum(id % 2) FROM customer", fmt.Sprintf("%d|%[1]d", size(i)/2))
	}
	want(r, "what is left in the state folder", fmt.Sprint(r.leftInState()), "[]")
	histories := r.histories(job.jobID())
	for _, worker := range r.workers {
		want(r, "whether a worker has had tasks", strings.Contains(strings.Join(histories, ""), fmt.Sprint(worker.Process.Pid, "@")), true)
	}

	r.gooseneck("undo", "last", "--yes").exits(0)
	for i, tenant := range tenants {
		tenant.WantRows("SELECT count(*) FROM customer", fmt.Sprint(size(i)))
	}
}

// The steps around the delete must see each key once, although its source would now give fewer.
func TestDeleteGoesOnAndFeedsTheStepsAfterIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{
		"job.yaml": `
entries:
  - pipeline: {file: purge.yaml, params: {URL: '${env:SHOP}'}}
  - shell: {script: 'echo "${HIGHEST} $#" >> after', args_from_rows: true}`,
		"purge.yaml": purge + `
  - {name: audit, table_output: {connection: '${URL}', table: audit}}
  - rows_to_result:
  - {name: before, from: keys, table_output: {connection: '${URL}', table: wanted}}
  - {name: highest, table_input: {connection: '${URL}', sql: select max(id) as id from customer}}
  - set_variables: {variables: [{name: HIGHEST, field: id}]}`,
	})
	shop := dbtest.New(t, dbtest.Postgres)
	fill(shop, 100)
	shop.Exec("CREATE TABLE audit (id integer, outcome text); CREATE TABLE wanted (id integer); INSERT INTO hold VALUES (1)")
	environment := []string{"SHOP=" + shop.URL}

	first := r.worker(environment, "--grace", "1ms")
	job := r.run("job.yaml", "--json")
	first.logs(held)
	first.signal(syscall.SIGTERM)
	first.exits(0)
	second := r.worker(environment)
	second.logs(held)
	second.kill()
	r.write("purge.yaml", "not what it was")
	r.write("job.yaml", "nor this")
	shop.Exec("DELETE FROM hold")
	r.worker(environment)

	receipts := job.exits(0).receipts()
	want(r, "the receipts", fmt.Sprint(len(receipts), receipts[0].KeysRead, receipts[0].RowsDeleted), "1 50 50")
	shop.WantRows("SELECT count(*), count(DISTINCT id), min(outcome), max(outcome) FROM audit", "50|50|deleted|deleted")
	shop.WantRows("SELECT count(*) FROM wanted", "50")
	want(r, "the variable, and the number of values in the result", r.read("after"), "100 100\n")
}

// blocks is a command that says that it has begun, and waits for a file, or for the end of its test.
const blocks = `echo once >> began; echo waits; while [ ! -e go ] && [ -e began ]; do sleep 0.1; done`

func TestUnsafeWorkIsNotRepeated(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{
		"job.yaml": `
entries:
  - {start: , parallel: true, always: [command, load, pooled, look, export]}
  - {name: command, shell: '` + blocks + `', always: [again]}
  - {name: load, pipeline: load.yaml, always: [again]}
  - {name: pooled, pipeline: {file: pooled.yaml, params: {URL: 'sqlite:held.db'}}, on_success: []}
  - {name: export, pipeline: export.yaml, on_success: []}
  - {name: look, wait_for_file: {file: go, every: 50ms}, on_success: []}
  - {name: again, shell: echo twice >> began}`,
		"load.yaml": `
steps:
  - {name: once, execute_sql: {connection: 'sqlite:shop.db', sql: insert into t values (1)}}
  - delay: {for: 1, unit: hours}`,
		"pooled.yaml": purge + `
  - {name: uncommitted, from: keys, table_output: {connection: 'sqlite:pool.db', table: t, pool: one}}`,
		"export.yaml": `
steps:
  - data_grid: {fields: [n], rows: [[1]]}
  - log: exporting
  - delay: {for: '${HOURS}', unit: hours}
  - text_output: {file: exported.csv}`,
	})
	shop := r.sqlite("shop.db")
	shop.Exec("CREATE TABLE t (n integer)")
	r.sqlite("pool.db").Exec("CREATE TABLE t (id integer)")
	customers := r.sqlite("held.db")
	fill(customers, 100)
	customers.Exec("INSERT INTO hold VALUES (1)")
	worker := r.worker(nil, "--var", "HOURS=1")
	job := r.run("job.yaml")
	for _, text := range []string{"(stdout) waits", "Starting entry [look]", "exporting", held} {
		worker.logs(text)
	}
	r.until("the row is there", func() bool { return shop.Rows("SELECT count(*) FROM t")[0] == "1" })
	worker.kill()
	r.write("go", "")
	r.worker(nil, "--var", "HOURS=0")

	job.exits(1, fmt.Sprintf("worker %d@", worker.Process.Pid), `was lost in entry "command"`, "it is unknown how much of it was done",
		`was lost in entry "load"`, `it is unknown what became of the step "once"`,
		`became of the step "uncommitted"`, "was lost in export, which runs again")
	want(r, "the export", r.read("exported.csv"), "n\n1\n")
	want(r, "whether the delete can be resumed", strings.Contains(job.stdout.String(), "gooseneck resume"), true)
	want(r, "whether the harmless entry is blamed", strings.Contains(job.stderr.String(), `lost in entry "look"`), false)
	want(r, "what the commands have written", r.read("began"), "once\n")
	shop.WantRows("SELECT count(*) FROM t", "1")
}

func TestPausedWorkerKeepsItsEntry(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"job.yaml": "entries: [{shell: '" + blocks + "'}, {log: all done}]"})
	paused := r.worker(nil)
	job := r.run("job.yaml")
	paused.logs("(stdout) waits")
	paused.signal(syscall.SIGSTOP)
	r.worker(nil)
	job.logs(`is still at entry "shell"`)
	paused.signal(syscall.SIGCONT)
	paused.logs("Temporal: ") // it has learnt that its task was taken from it
	r.write("go", "")
	job.exits(0, "all done")
	want(r, "what the command has written", r.read("began"), "once\n")
}

func TestJobOutlivesItsStarterAndCanBeStopped(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{
		"job.yaml": `
entries:
  - {pipeline: {file: purge.yaml, params: {URL: 'sqlite:shop.db'}}, always: [shell]}
  - shell: touch after`,
		"purge.yaml": purge,
	})
	shop := r.sqlite("shop.db")
	fill(shop, 100)
	shop.Exec("INSERT INTO hold VALUES (1)")
	starter := r.run("job.yaml")
	id := starter.jobID()
	starter.signal(os.Interrupt)
	starter.exits(130, "no worker takes from the task queue", "gooseneck follow "+id, "gooseneck cancel "+id)

	r.worker(nil).logs(held)
	r.gooseneck("cancel", id, "--temporal", r.address).exits(0)
	r.until("only the log and the result are left", func() bool {
		entries, _ := os.ReadDir(filepath.Join(r.home, "jobs", id))
		return fmt.Sprint(entries) == "[- lock - log - result]"
	})
	receipt := r.gooseneck("follow", id, "--temporal", r.address, "--json").exits(130, held, "the job was cancelled").receipts()[0]
	want(r, "the receipt", fmt.Sprint(receipt.RowsDeleted, receipt.KeysPending, receipt.Resumable), "20 30 true")
	_, err := os.Stat(filepath.Join(r.dir, "after"))
	want(r, "whether no further entry has run", os.IsNotExist(err), true)
	r.gooseneck("follow", id, "--temporal", r.address).exits(2, "there is no such job")

	shop.Exec("DELETE FROM hold")
	r.gooseneck("resume", "last", "--yes").exits(1, "the deletes are finished")
	shop.WantRows("SELECT count(*) FROM customer", "50")
}

func TestTerminatedJobStopsItsEntry(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"job.yaml": "entries: [{wait: {for: 1, unit: hours}}]"})
	worker := r.worker(nil)
	job := r.run("job.yaml")
	worker.logs("Starting entry [wait]")
	r.check(r.client().TerminateWorkflow(t.Context(), job.jobID(), "", ""))
	job.exits(1, "terminated in Temporal")
	worker.logs("wait: the job was cancelled")
	want(r, "what is left in the state folder", fmt.Sprint(r.leftInState()), "[]")
}
