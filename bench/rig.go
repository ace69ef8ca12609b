package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gooseneck/internal/testkit/dbtest"
)

const tableRows, keyCount, fileRows, changeCount, manyKeys = 2_000_000, 500_000, 3_000_000, 200_000, 20_000_000

// bench holds the inputs and servers, each made when first needed.
type bench struct {
	binary, dir, data string
	cpu               bool // times are of the processors, not of the clock
	servers           map[dbtest.Kind]*server
}

func (b *bench) close() {
	for _, s := range b.servers {
		if s.process != nil {
			s.process.Stop()
		}
	}
	check(os.RemoveAll(b.dir))
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) gooseneck(args ...string) *exec.Cmd {
	command := exec.Command(b.binary, args...)
	command.Env = append(os.Environ(), "GOOSENECK_HOME="+b.path("state"), "KETTLE_HOME="+b.dir, "TZ=UTC")
	return command
}

// dropRuns removes the earlier rounds' runs. An erasure would otherwise find all its rows in their archives, and note them there.
func (b *bench) dropRuns() { check(os.RemoveAll(b.path("state"))) }

func program(name string, args ...string) *exec.Cmd {
	return exec.Command(must(dbtest.Program(name)), args...)
}

// shuffled returns n of the numbers from 1 to highest, in a random order that is always the same.
func shuffled(n, highest int) []int {
	ids := rand.New(rand.NewPCG(1, uint64(n))).Perm(highest)[:n]
	for i := range ids {
		ids[i]++
	}
	return ids
}

// cached returns the path of an input file, which it writes if it is not there yet.
func (b *bench) cached(name string, write func(*bufio.Writer)) string {
	path := filepath.Join(b.data, name)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	file := must(os.CreateTemp(b.data, "part"))
	out := bufio.NewWriter(file)
	write(out)
	check(out.Flush())
	check(file.Close())
	check(os.Rename(file.Name(), path))
	return path
}

// input returns the path of one of the workloads' inputs.
func (b *bench) input(name string) string {
	return b.cached(name, func(out *bufio.Writer) {
		switch name {
		case "keys.csv":
			writeKeys(out, shuffled(keyCount, tableRows))
		case "many-keys.csv":
			writeKeys(out, shuffled(manyKeys, manyKeys))
		case "rows.csv":
			writeRows(out, shuffled(fileRows, fileRows))
		case "changes.csv":
			writeRows(out, shuffled(changeCount, 2*tableRows))
		case "table.csv":
			writeRows(out, slices.Sorted(slices.Values(shuffled(tableRows, tableRows))))
		}
	})
}

func writeKeys(out *bufio.Writer, ids []int) {
	fmt.Fprintln(out, "id")
	for _, id := range ids {
		fmt.Fprintln(out, id)
	}
}

func writeRows(out *bufio.Writer, ids []int) {
	random := rand.New(rand.NewPCG(2, uint64(len(ids))))
	epoch := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	fmt.Fprintln(out, "id,email,country,amount,created")
	for _, id := range ids {
		created := epoch.Add(time.Duration(random.IntN(150_000_000)) * time.Second)
		fmt.Fprintf(out, "%d,user%[1]d@example.com,C%d,%.2f,%s\n", id, id%50, float64(random.IntN(10_000))/100,
			created.Format(time.DateTime))
	}
}

// pipeline returns the command that runs a file in workloads, on PostgreSQL if it needs a database.
func (b *bench) pipeline(name string, params ...string) *exec.Cmd {
	if text := string(must(os.ReadFile("bench/workloads/" + name))); strings.Contains(text, "<connection>") {
		params = append(params, "DATABASE=bench", "USER_NAME=postgres", "PORT="+b.server(dbtest.Postgres).port)
	} else if strings.Contains(text, "${DB}") {
		params = append(params, "DB="+b.server(dbtest.Postgres).url())
	}
	args := []string{"run", "bench/workloads/" + name}
	for _, param := range params {
		args = append(args, "-p", param)
	}
	return b.gooseneck(args...)
}
