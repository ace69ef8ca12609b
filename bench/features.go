package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"gooseneck/internal/testkit/dbtest"
)

// features times what else users do with a delete, on the cascade's tables. They have no peer, so a cascade comes first.
func (b *bench) features() []workload { return []workload{b.featuresAt(10), b.featuresAt(leavers)} }

const (
	rulesWithWhere = `[{table: orders, columns: [customer_id], action: delete},
		{table: line, columns: [order_id], action: delete, where: price >= 0}]`
	deleteStep = `steps: [{csv_input: %q}, {delete: {connection: %q, table: customer, keys: [id], cascade: true}}]`
)

func (b *bench) featuresAt(count int) workload {
	postgres := func() *server { return b.server(dbtest.Postgres) }
	keys := func(n int) string {
		name := fmt.Sprintf("leavers-%d-%d.csv", count, n)
		return b.cached(name, func(out *bufio.Writer) { writeKeys(out, shuffled(count, customers)[:n]) })
	}
	file := func(name, text string) string {
		check(os.WriteFile(b.path(name), []byte(strings.ReplaceAll(text, "\t", " ")), 0o600))
		return b.path(name)
	}
	byKeys := func(words ...string) *exec.Cmd {
		return b.gooseneck(append(words, "--db", postgres().url(), "--table", "customer", "--keys", keys(count), "--yes")...)
	}
	left := func(n int) func(string) { return func(string) { b.wantCustomers(n) } }
	answer := func(query string, want int) func(string) {
		return func(string) { expect(query, postgres().sql("bench", query), strconv.Itoa(want)) }
	}
	fresh := func() {
		b.freshShop()
		b.dropRuns()
		check(os.RemoveAll(b.path("old")))
		check(os.Mkdir(b.path("old"), 0o700))
	}
	deleted := func() {
		fresh()
		run(byKeys("delete", "--cascade"))
	}
	lines := 12 * count
	exported := func(pattern string) func(string) {
		return func(string) {
			expect("the rows in "+pattern, strings.TrimSpace(duckdb("SELECT count(*) FROM '"+b.path(pattern)+"'")), strconv.Itoa(lines))
		}
	}
	retention := func(to string) *exec.Cmd {
		return b.gooseneck("delete", "--db", postgres().url(), "--table", "line", "--where", fmt.Sprint("id <= ", lines),
			"--archive-to", to, "--yes")
	}
	gone := left(customers - count)
	return workload{fmt.Sprintf("features, %d keys", count), []way{
		{name: "`delete --cascade`", prepare: fresh, check: gone, command: func() *exec.Cmd { return byKeys("delete", "--cascade") }},
		{name: "the same as a Delete step", prepare: fresh, check: gone, command: func() *exec.Cmd {
			return b.gooseneck("run", file("cascade.yaml", fmt.Sprintf(deleteStep, keys(count), postgres().url())))
		}},
		{name: "its plan", prepare: fresh, check: left(customers), command: func() *exec.Cmd {
			return byKeys("delete", "--cascade", "--dry-run")
		}},
		{name: "an erasure with a note", prepare: fresh, check: gone, command: func() *exec.Cmd {
			return byKeys("delete", "--cascade", "--no-undo", "--note", "request 1")
		}},
		{name: "rules with a `where`", prepare: fresh, check: gone, command: func() *exec.Cmd {
			return byKeys("delete", "--rules", file("rules.yaml", "relations: "+rulesWithWhere))
		}},
		{
			name: "`update --set`", prepare: fresh, check: answer("SELECT count(*) FROM customer WHERE email = ''", count),
			command: func() *exec.Cmd { return byKeys("update", "--set", "email=") },
		},
		{name: "`undo`", prepare: deleted, check: left(customers), command: func() *exec.Cmd {
			return b.gooseneck("undo", "last", "--yes")
		}},
		{name: "`undo --keys`, for half", prepare: deleted, check: left(customers - count/2), command: func() *exec.Cmd {
			return b.gooseneck("undo", "last", "--keys", keys(count/2), "--yes")
		}},
		{name: "`runs export`", prepare: deleted, check: exported("old/*line*.csv"), command: func() *exec.Cmd {
			return b.gooseneck("runs", "export", "last", "-o", b.path("old"))
		}},
		{name: "`runs forget`", prepare: deleted, check: contains("line"), command: func() *exec.Cmd { return byKeys("runs", "forget") }},
		{name: "retention of as many lines, to CSV", prepare: fresh, check: exported("old/line.csv"), command: func() *exec.Cmd {
			return retention(b.path("old/line.csv"))
		}},
		{name: "the same to Parquet", prepare: fresh, check: exported("old/line.parquet/*.parquet"), command: func() *exec.Cmd {
			return retention(b.path("old/line.parquet"))
		}},
	}}
}
