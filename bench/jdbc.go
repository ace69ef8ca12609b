package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"

	"gooseneck/internal/testkit/dbtest"
)

// jdbcName labels the way that stands in for the Java engines, so that no one takes its times for theirs.
const jdbcName = "JDBC program, batches of 10,000"

// jdbc runs a workload of jdbc/Batches.java, which it compiles before the clock starts.
func (b *bench) jdbc(s *server, workload string, files ...string) *exec.Cmd {
	classes := b.path("classes")
	if _, err := os.Stat(classes); err != nil {
		run(program("javac", "-d", classes, "bench/jdbc/Batches.java"))
	}
	drivers := filepath.Join(cmp.Or(os.Getenv("TOOLS"), filepath.Join(must(os.UserCacheDir()), "gooseneck")), "jdbc", "*")
	url := map[dbtest.Kind]string{
		dbtest.Postgres: "jdbc:postgresql://127.0.0.1:" + s.port + "/bench?user=postgres&reWriteBatchedInserts=true",
		dbtest.MariaDB:  "jdbc:mariadb://127.0.0.1:" + s.port + "/bench?user=root&useServerPrepStmts=true&useBulkStmts=true",
		dbtest.SQLite:   "jdbc:sqlite:" + s.file,
	}[s.kind]
	return program("java", append([]string{"-Xmx2g", "-Duser.timezone=UTC", "-cp", classes + ":" + drivers, "Batches", workload, url},
		files...)...)
}

// withJDBC adds the JDBC program to a workload that deletes.
func (b *bench) withJDBC(kind dbtest.Kind, w workload) workload {
	batches := b.deleting(kind, jdbcName, 0, func(s *server) *exec.Cmd { return b.jdbc(s, "delete", b.input("keys.csv")) })
	batches.once = true
	w.ways = append(w.ways, batches)
	return w
}
