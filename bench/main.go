// Bench times whole gooseneck processes side by side with their peers, checks each result, and prints the ratios.
// Then it surveys every step on inputs of several sizes and shapes.
//
//	make bench
//	KETTLE_PAN=/opt/pdi/pan.sh make bench
//	make bench BENCH='-only delete -rounds 5'
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"gooseneck/internal/testkit/dbtest"
)

// workload is one job, done in several ways. The first way is the peer that the others are compared with.
type workload struct {
	name string
	ways []way
}

type way struct {
	name    string
	target  float64 // the highest ratio to the peer that is good enough; 0 is none
	once    bool    // it is too slow for every round
	prepare func()
	command func() *exec.Cmd
	request func() timing // in place of a command, for a server
	check   func(output string)
	note    func() string // a further figure from the last round
}

type measurement struct {
	seconds []float64
	peakMiB int64
	notes   []string
}

func main() {
	log.SetFlags(0)
	rounds := flag.Int("rounds", 3, "how often to run each way")
	only := flag.String("only", "", "a regular expression that picks workloads")
	binary := flag.String("binary", "bin/gooseneck", "the program")
	keep := flag.String("data", "", "a folder in which to keep the inputs between runs")
	cpu := flag.Bool("cpu", false, "report the client's processor time, which a busy machine disturbs less")
	quick := flag.Bool("quick", false, "survey only the small and the usual size")
	sling := flag.String("sling", "", "the path of Sling's program, to compare copy with")
	flag.Parse()
	picks := regexp.MustCompile(*only).MatchString
	b := &bench{
		cpu: *cpu, binary: must(filepath.Abs(*binary)), dir: must(os.MkdirTemp("", "gooseneck-bench")), servers: map[dbtest.Kind]*server{},
	}
	if b.data = *keep; b.data == "" {
		b.data = b.dir
	}
	defer b.close()
	fmt.Println("| Workload | Way | Median, s | Range, s | Ratio | Target | Peak, MiB | |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|---|")
	for _, w := range slices.Concat(b.deletes(), b.layouts(), b.untunedDeletes(), b.features(), b.pipelines(), b.warehouse(),
		b.cluster(), b.interfaces(), b.commands(), b.copies(*sling)) {
		if picks(w.name) {
			w = b.withKettle(w)
			w.print(b.measure(w, *rounds))
		}
	}
	b.survey(picks, *quick)
}

// measure takes the ways in turn within each round, so that a slow spell of the machine falls on all alike.
func (b *bench) measure(w workload, rounds int) []measurement {
	all := make([]measurement, len(w.ways))
	for round := range rounds {
		for i, way := range w.ways {
			if way.once && round > 0 {
				continue
			}
			if way.prepare != nil {
				way.prepare()
			}
			var t timing
			if way.request != nil {
				t = way.request()
			} else {
				t = b.timed(way.command())
			}
			if way.note != nil {
				all[i].notes = append(all[i].notes, way.note())
			}
			way.check(t.output)
			all[i].seconds = append(all[i].seconds, t.seconds)
			all[i].peakMiB = max(all[i].peakMiB, t.peakMiB)
		}
	}
	return all
}

type timing struct {
	output  string
	seconds float64
	peakMiB int64
}

// timed has GNU time start the command: a child of this process would count this one's memory as its own peak.
func (b *bench) timed(command *exec.Cmd) (t timing) {
	usage := b.path("usage")
	command.Args, command.Path = append([]string{"time", "-o", usage, "-f", "%M", command.Path},
		command.Args[1:]...), must(exec.LookPath("time"))
	start := time.Now()
	t.output = run(command)
	t.seconds = time.Since(start).Seconds()
	if b.cpu {
		t.seconds = (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
	}
	must(fmt.Sscan(string(must(os.ReadFile(usage))), &t.peakMiB))
	t.peakMiB >>= 10
	return t
}

func (m measurement) median() float64 {
	return slices.Sorted(slices.Values(m.seconds))[len(m.seconds)/2]
}

func (w workload) print(all []measurement) {
	for i, m := range all {
		name := w.name
		ratio := m.median() / all[0].median()
		target := ""
		if w.ways[i].name == kettleName {
			m.notes = append(m.notes, fmt.Sprintf("%.0f times as long as the line above", m.median()/all[i-1].median()))
		}
		if wanted := w.ways[i].target; wanted > 0 && ratio > wanted {
			target = fmt.Sprintf("%g, **missed**", wanted)
		} else if wanted > 0 {
			target = fmt.Sprint(wanted)
		}
		if i > 0 {
			name = ""
		}
		fmt.Printf("| %s | %s | %.3f | %.2f–%.2f | %.2f | %s | %d | %s |\n",
			name, w.ways[i].name, m.median(), slices.Min(m.seconds), slices.Max(m.seconds), ratio, target, m.peakMiB,
			strings.Join(m.notes, "; "))
	}
}

// A benchmark that goes wrong has nothing to report, so these end it.

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func expect(what, got, want string) {
	if strings.TrimSpace(got) != strings.TrimSpace(want) {
		panic(fmt.Sprintf("%s is %q, want %q", what, got, want))
	}
}

func run(command *exec.Cmd) string {
	output, err := command.CombinedOutput()
	if err != nil {
		panic(errors.Join(fmt.Errorf("%s: %w", command, err), errors.New(string(output))))
	}
	return string(output)
}
