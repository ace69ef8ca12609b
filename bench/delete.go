package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gooseneck/internal/testkit/dbtest"
)

func (b *bench) deletes() []workload {
	postgres := b.delete("PostgreSQL", dbtest.Postgres, 0.4, 0.5)
	postgres.ways = append(postgres.ways, b.deleting(dbtest.Postgres, "delete-postgres.ktr, commit 100", 1.25,
		func(*server) *exec.Cmd { return b.pipeline("delete-postgres.ktr", "IN="+b.input("keys.csv")) }))
	mariadb := b.delete("MariaDB", dbtest.MariaDB, 0, 0.6)
	mariadb.ways = append(mariadb.ways, b.archiver())
	return []workload{
		postgres, mariadb, b.delete("MySQL", dbtest.MySQL, 0, 0), b.delete("SQLite", dbtest.SQLite, 0, 1.2),
		b.undo("PostgreSQL", dbtest.Postgres), b.undo("MariaDB", dbtest.MariaDB), b.undo("SQLite", dbtest.SQLite),
		b.cascade(), b.retention(), b.underLoad(), b.manyKeys(),
	}
}

// deleteByHand is the expert's script: the keys into a temporary table, then one joined DELETE.
func (s *server) deleteByHand(keys, columns string) *exec.Cmd {
	like := " AS SELECT " + columns + " FROM t LIMIT 0;\n" + s.bulkLoad(keys, "k")
	switch s.kind {
	case dbtest.SQLite:
		return s.client("", "CREATE TEMP TABLE k"+strings.Replace(like, " --csv", " --schema temp --csv", 1)+"DELETE FROM t WHERE ("+
			columns+") IN (SELECT * FROM k);")
	case dbtest.Postgres:
		return s.client("bench", "CREATE TEMP TABLE k"+like+"ANALYZE k; DELETE FROM t USING k WHERE (t."+
			strings.ReplaceAll(columns, ",", ", t.")+") = (k."+strings.ReplaceAll(columns, ",", ", k.")+")")
	}
	return s.client("bench", "CREATE TEMPORARY TABLE k (PRIMARY KEY ("+columns+"))"+like+"DELETE t FROM t JOIN k USING ("+columns+")")
}

func (b *bench) ours(flags ...string) func(*server) *exec.Cmd {
	return func(s *server) *exec.Cmd {
		return b.gooseneck(append([]string{"delete", "--db", s.url(), "--table", "t", "--keys", b.input("keys.csv"), "--yes"}, flags...)...)
	}
}

// remaining gives the count and the sum of the ids that are left when keys have gone.
func remaining(keys []int) string {
	sum := tableRows * (tableRows + 1) / 2
	for _, key := range keys {
		sum -= key
	}
	return fmt.Sprint(tableRows-len(keys), "|", sum)
}

func (b *bench) wantLeft(kind dbtest.Kind, keys func() []int) func(string) {
	return func(string) {
		expect("what is left", b.server(kind).sql("bench", "SELECT count(*), sum(id) FROM t;"), remaining(keys()))
	}
}

func (b *bench) deleting(kind dbtest.Kind, name string, target float64, command func(*server) *exec.Cmd) way {
	return way{
		name: name, target: target,
		prepare: func() {
			b.dropRuns()
			b.server(kind).fresh()
		},
		command: func() *exec.Cmd { return command(b.server(kind)) },
		check:   b.wantLeft(kind, func() []int { return shuffled(keyCount, tableRows) }),
	}
}

func (b *bench) delete(name string, kind dbtest.Kind, bare, withUndo float64) workload {
	return workload{"delete, " + name, []way{
		b.deleting(kind, "by hand", 0, func(s *server) *exec.Cmd { return s.deleteByHand(b.input("keys.csv"), "id") }),
		b.deleting(kind, "`delete --no-undo`", bare, b.ours("--no-undo")),
		b.deleting(kind, "`delete`, with undo", withUndo, b.ours()),
	}}
}

// archiver gives pt-archiver its fastest settings, and the keys in a table, since it cannot read a file of them.
func (b *bench) archiver() way {
	w := b.deleting(dbtest.MariaDB, "pt-archiver --purge --bulk-delete", 0, func(s *server) *exec.Cmd {
		return program("pt-archiver", "--source", "h=127.0.0.1,u=root,D=bench,t=t,P="+s.port, "--where", "id IN (SELECT id FROM k)",
			"--purge", "--bulk-delete", "--limit", "10000", "--commit-each", "--primary-key-only", "--no-check-charset",
			"--no-safe-auto-increment", "--no-version-check")
	})
	w.once, w.prepare = true, func() {
		s := b.server(dbtest.MariaDB)
		s.fresh()
		s.sql("bench", "CREATE OR REPLACE TABLE k (id bigint PRIMARY KEY);"+s.bulkLoad(b.input("keys.csv"), "k"))
	}
	return w
}

// undo compares putting the rows back with the database's own bulk load of the same rows, in the same order.
func (b *bench) undo(name string, kind dbtest.Kind) workload {
	deleted := b.path("deleted.csv")
	prepare := func() {
		s := b.server(kind)
		s.fresh()
		run(b.ours()(s))
		if _, err := os.Stat(deleted); err != nil {
			duckdb(fmt.Sprintf("COPY (FROM read_csv('%s', all_varchar = true) WHERE id::int IN (FROM '%s') ORDER BY id::int) TO '%s'",
				b.input("table.csv"), b.input("keys.csv"), deleted))
		}
	}
	whole := b.wantLeft(kind, func() []int { return nil })
	return workload{"undo, " + name, []way{
		{name: "bulk load", prepare: prepare, check: whole, command: func() *exec.Cmd {
			return b.server(kind).client("bench", b.server(kind).bulkLoad(deleted, "t"))
		}},
		{name: "`undo`", target: 2, prepare: prepare, check: whole, command: func() *exec.Cmd {
			return b.gooseneck("undo", "last", "--yes")
		}},
	}}
}

// underLoad deletes while pgbench updates random rows of the same table at a steady rate, and notes its latency.
func (b *bench) underLoad() workload {
	w := b.delete("PostgreSQL under pgbench", dbtest.Postgres, 0, 0)
	for i, quiet := range w.ways {
		var load *exec.Cmd
		var start time.Time
		w.ways[i].prepare = func() {
			quiet.prepare()
			script := b.path("update.sql")
			check(os.WriteFile(script,
				fmt.Appendf(nil, "\\set id random(1, %d)\nUPDATE t SET amount = amount + 1 WHERE id = :id;\n", tableRows), 0o600))
			load = program("pgbench", "-n", "-c", "4", "-R", "500", "-T", "7", "-f", script, "-l", "--log-prefix", b.path("latency"),
				b.server(dbtest.Postgres).url())
			check(load.Start())
			time.Sleep(time.Second)
			start = time.Now()
		}
		w.ways[i].note = func() string {
			end := time.Now()
			check(load.Wait())
			return fmt.Sprintf("p99 %.0f ms", b.latency(start, end))
		}
	}
	return w
}

// latency returns the 99th percentile, in milliseconds, of pgbench's transactions that were due between two times.
func (b *bench) latency(from, to time.Time) float64 {
	var latencies []int64
	for _, path := range must(filepath.Glob(b.path("latency.*"))) {
		for line := range strings.Lines(string(must(os.ReadFile(path)))) {
			var client, number, micros, script, endSeconds, endMicros int64
			must(fmt.Sscan(line, &client, &number, &micros, &script, &endSeconds, &endMicros))
			if due := time.Unix(endSeconds, (endMicros-micros)*1000); due.After(from) && due.Before(to) {
				latencies = append(latencies, micros)
			}
		}
		check(os.Remove(path))
	}
	slices.Sort(latencies)
	return float64(latencies[len(latencies)*99/100]) / 1000
}

// manyKeys shows the bound on memory: --memory and 128 MiB more.
func (b *bench) manyKeys() workload {
	w := workload{name: "20 million keys, PostgreSQL"}
	for _, memory := range []string{"512MiB", "64MiB"} {
		w.ways = append(w.ways, way{
			name: "`--memory " + memory + "`", once: true,
			prepare: func() { b.server(dbtest.Postgres).fresh() },
			command: func() *exec.Cmd {
				return b.gooseneck("delete", "--db", b.server(dbtest.Postgres).url(), "--table", "t", "--keys", b.input("many-keys.csv"),
					"--memory", memory, "--yes")
			},
			check: func(string) {
				expect("what is left", b.server(dbtest.Postgres).sql("bench", "SELECT count(*) FROM t"), "0")
			},
		})
	}
	return w
}
