package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"strings"

	"gooseneck/internal/testkit/dbtest"
)

// untuned is a delete that differs from the headline one in a single way. A quarter of the rows go.
type untuned struct {
	name  string
	key   string // columns, with commas; a unique index is made on them
	part  string // the only one of them that gets an index, in place of that
	shape shape
	rows  int
	far   bool
	// cramped leaves the server a cache that is a fraction of the table.
	cramped bool
}

func (b *bench) untunedDeletes() (all []workload) {
	for _, kind := range []dbtest.Kind{dbtest.Postgres, dbtest.MariaDB, dbtest.SQLite} {
		for _, u := range []untuned{
			{name: "10 keys", rows: 40},
			{name: "text keys", key: "email", shape: quoted},
			{name: "UUID keys", key: "token"},
			{name: "composite keys", key: "country,id"},
			{name: "an index on part of the key", key: "country,email", part: "country"},
			{name: "200 columns", shape: wide, rows: 40_000},
			{name: "1 ms away", far: true},
			{name: "a small cache", cramped: true},
		} {
			// PostgreSQL's and SQLite's caches are smaller than the headline table as they are.
			if u.far && kind == dbtest.SQLite || u.cramped && kind != dbtest.MariaDB {
				continue
			}
			u.key, u.shape, u.rows = cmp.Or(u.key, "id"), cmp.Or(u.shape, plain), cmp.Or(u.rows, 400_000)
			all = append(all, b.untunedDelete(kind, u))
		}
	}
	return all
}

func (b *bench) untunedDelete(kind dbtest.Kind, u untuned) workload {
	keys := b.path("keys.csv")
	target := func() *server {
		if u.far {
			return b.server(kind).delayed()
		}
		return b.server(kind)
	}
	prepare := func() {
		b.dropRuns()
		s := b.server(kind)
		rows := b.shaped(u.shape, u.rows, 0)
		duckdb(fmt.Sprintf("COPY (SELECT %s FROM read_csv('%s', all_varchar = true) LIMIT %d) TO '%s'", u.key, rows, u.rows/4, keys))
		s.makeTables(u.shape)
		duckdb(fmt.Sprintf("COPY (FROM read_csv('%s', all_varchar = true) ORDER BY id::int) TO '%s'", rows, b.path("sorted.csv")))
		s.sql("bench", s.bulkLoad(b.path("sorted.csv"), "t"))
		index := ""
		if u.part != "" {
			index = "CREATE INDEX t_part ON t (" + u.part + ");"
		} else if u.key != "id" {
			index = "CREATE UNIQUE INDEX t_key ON t (" + u.key + ");"
		}
		s.finishTables(index)
		if u.cramped {
			s.resizeCache("16 * 1024 * 1024")
		}
		s.settle()
	}
	verify := func(string) {
		s := b.server(kind)
		expect("what is left", s.sql("bench", "SELECT count(*) FROM t;"), fmt.Sprint(u.rows-u.rows/4))
		if u.cramped {
			s.resizeCache("1024 * 1024 * 1024")
		}
	}
	ours := func(flags ...string) func() *exec.Cmd {
		return func() *exec.Cmd {
			args := append([]string{"delete", "--db", target().url(), "--table", "t", "--keys", keys, "--yes"}, flags...)
			for column := range strings.SplitSeq(u.key, ",") {
				args = append(args, "--key", column)
			}
			return b.gooseneck(args...)
		}
	}
	return workload{fmt.Sprintf("untuned delete, %s, %s", kind, u.name), []way{
		{name: "by hand", prepare: prepare, check: verify, command: func() *exec.Cmd { return target().deleteByHand(keys, u.key) }},
		{name: "`delete --no-undo`", prepare: prepare, check: verify, command: ours("--no-undo")},
		{name: "`delete`, with undo", prepare: prepare, check: verify, command: ours()},
	}}
}

// resizeCache is for MariaDB, which does so in the background.
func (s *server) resizeCache(bytes string) {
	s.sql("bench", "SET GLOBAL innodb_buffer_pool_size = "+bytes+"; DO sleep(2);")
}
