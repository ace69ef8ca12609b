// Package differential runs random pipelines and jobs on Kettle and on Gooseneck, and compares what they leave. See README.md.
package differential

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gooseneck/internal/testkit/dbtest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first case")
	cases     = flag.Uint64("cases", 1000, "how many cases to run")
	only      = flag.String("seeds", "", "the seeds to run, between commas, in place of a range")
	shrinks   = flag.Bool("shrink", true, "whether to shrink each case that differs")
	property  = flag.String("property", "", "further lines for kettle.properties, between commas, such as KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL=Y")
	keep      = flag.String("keep", "", "the folder that gets each case that differs, with Kettle's results")
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// program is the commands that run a transformation and a job.
type program struct{ pan, kitchen []string }

// outcome is what one program made of a case.
type outcome struct {
	exit    int
	log     string
	results map[string]string // each file that it wrote, and under "check" the rows of the queries
}

// hasError also sees the failure of a transformation after which a job went on.
func (o outcome) hasError() bool { return o.exit != 0 || strings.Contains(o.log, "ERROR") }

func (o outcome) wrote(text *regexp.Regexp) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(o.results)), text.MatchString)
}

// bench runs cases, one at a time, in one folder and one database of each kind.
type bench struct {
	t            *testing.T
	kettle, ours program
	dir          string
	databases    map[dbtest.Kind]*dbtest.Database
}

func TestAgainstKettle(t *testing.T) {
	pan, kitchen, ours := os.Getenv("KETTLE_PAN"), os.Getenv("KETTLE_KITCHEN"), os.Getenv("GOOSENECK")
	if pan == "" || kitchen == "" || ours == "" {
		t.Skip("KETTLE_PAN, KETTLE_KITCHEN and GOOSENECK do not name the programs to compare")
	}
	checkManual(t)
	b := &bench{t: t, dir: filepath.Join(t.TempDir(), "case"), databases: map[dbtest.Kind]*dbtest.Database{},
		kettle: program{[]string{pan}, []string{kitchen}}, ours: program{[]string{ours, "pan"}, []string{ours, "kitchen"}}}
	tally := map[string]int{}
	for _, seed := range seeds(t) {
		c := generate(seed)
		v := b.judge(c)
		tally[v.kind]++
		if v.kind != unlisted {
			continue
		}
		if *shrinks {
			c = shrink(c, func(smaller *node) bool { return b.judge(smaller).sign == v.sign })
			v = b.judge(c)
		}
		t.Errorf("seed %d: %s\n%s", seed, outline(c), v.detail)
		if *keep != "" {
			must(t, os.MkdirAll(*keep, 0o777))
			must(t, os.WriteFile(filepath.Join(*keep, fmt.Sprintf("%d.txtar", seed)), archive(c, seed, v.kettle), 0o666))
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%5d %s", tally[kind], kind)
	}
}

func seeds(t *testing.T) (all []uint64) {
	if *only == "" {
		for i := range *cases {
			all = append(all, *firstSeed+i)
		}
		return all
	}
	for text := range strings.SplitSeq(*only, ",") {
		seed, err := strconv.ParseUint(text, 10, 64)
		must(t, err)
		all = append(all, seed)
	}
	return all
}

var createdTable = regexp.MustCompile(`create table (\w+)`)

func (b *bench) run(p program, c *node) outcome {
	must(b.t, os.RemoveAll(b.dir))
	must(b.t, os.MkdirAll(filepath.Join(b.dir, ".kettle"), 0o777))
	properties := "DIR=" + b.dir + "\n"
	var database *dbtest.Database
	for _, kind := range []dbtest.Kind{dbtest.Postgres, dbtest.MariaDB} {
		setup := c.child("setup." + string(kind) + ".sql").content()
		if setup == "" {
			continue
		}
		if b.databases[kind] == nil {
			b.databases[kind] = dbtest.New(b.t, kind)
		}
		database = b.databases[kind]
		database.Exec(createdTable.ReplaceAllString(setup, "drop table if exists $1; $0"))
		properties += fmt.Sprintf("HOST=%s\nPORT=%s\nDATABASE=%s\nUSER_NAME=%s\n",
			database.Host, database.Port, database.Name, database.User)
	}
	for _, file := range c.children {
		content := file.content()
		if file.name == ".kettle/kettle.properties" {
			content += properties
		}
		must(b.t, os.WriteFile(filepath.Join(b.dir, file.name), []byte(content), 0o666))
	}
	o := b.execute(p, c)
	paths, err := filepath.Glob(filepath.Join(b.dir, "out*"))
	must(b.t, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(b.t, err)
		o.results[filepath.Base(path)] = string(content)
	}
	if queries := c.child("check.sql").content(); queries != "" {
		o.results["check"] = ""
		for _, cells := range database.Cells(queries) {
			o.results["check"] += strings.Join(cells, "\t") + "\n"
		}
	}
	return o
}

func (b *bench) execute(p program, c *node) outcome {
	words, main := p.pan, "main.ktr"
	if c.child("main.kjb").name != "" {
		words, main = p.kitchen, "main.kjb"
	}
	ctx, cancel := context.WithTimeout(b.t.Context(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, words[0], slices.Concat(words[1:], []string{"-level=Error",
		"-file=" + filepath.Join(b.dir, main)})...)
	command.Dir = b.dir
	command.Env = slices.Concat(os.Environ(), strings.Fields(c.child("env").content()),
		[]string{"KETTLE_HOME=" + b.dir, "HOME=" + b.dir, "GOOSENECK_HOME=" + filepath.Join(b.dir, ".state"), "LC_ALL=C.UTF-8"})
	log, err := command.CombinedOutput()
	if command.ProcessState == nil {
		b.t.Fatal(err)
	}
	return outcome{command.ProcessState.ExitCode(), string(log), map[string]string{}}
}

// outline names the steps of a case.
func outline(c *node) string {
	var names []string
	for _, n := range c.named("step") {
		names = append(names, n.get("type"))
	}
	return strings.Join(names, " ")
}
