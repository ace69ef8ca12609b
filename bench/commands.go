package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// commands times those that move no rows, on inputs that grow tenfold. A ratio that grows faster is a fault.
func (b *bench) commands() []workload {
	steps, files := []int{20, 200, 2000}, []int{10, 100, 1000}
	yaml := func(n int) string { return b.longFile("long.yaml", longYAML(n)) }
	ktr := func(n int) string { return b.longFile("long.ktr", longKettle(n)) }
	kjb := func(n int) string { return b.longFile("job.kjb", longJob(n)) }
	converted := b.path("converted")
	return []workload{
		b.growing("check, YAML", "steps", steps, yaml, "Supported: 1 of 1", "check"),
		b.growing("check, .ktr", "steps", steps, ktr, "Supported: 1 of 1", "check"),
		b.growing("check, a folder", "files", files, b.manyFiles, "Supported: SIZE of SIZE", "check"),
		b.growing("convert", "steps", steps, ktr, "Converted: 1 of 1", "convert", "--force", "-o", converted),
		b.growing("convert, a job", "entries", steps, kjb, "Converted: 1 of 1", "convert", "--force", "-o", converted),
		b.growing("convert, a folder", "files", files, b.manyFiles, "Converted: SIZE of SIZE", "convert", "--force", "-o", converted),
		b.growing("vars", "steps", steps, yaml, "value SIZE", "vars"),
		b.growing("run", "steps", steps, yaml, "step SIZE", "run"),
		b.growing("runs", "runs", files, b.manyRuns, "run-SIZE", "runs"),
		{"commands: demo", []way{{name: "`demo`", check: contains("The shop is as it was"), command: func() *exec.Cmd {
			return b.gooseneck("demo", b.path("demo"))
		}}}},
	}
}

// growing gives a command an input of each size as its last word, and wants some output, in which SIZE is that size.
func (b *bench) growing(name, unit string, sizes []int, input func(size int) string, want string, words ...string) workload {
	w := workload{name: "commands: " + name}
	for _, size := range sizes {
		w.ways = append(w.ways, way{
			name:    fmt.Sprint(size, " ", unit),
			command: func() *exec.Cmd { return b.gooseneck(append(words, input(size))...) },
			check:   contains(strings.ReplaceAll(want, "SIZE", fmt.Sprint(size))),
		})
	}
	return w
}

func (b *bench) longFile(name, text string) string {
	check(os.WriteFile(b.path(name), []byte(text), 0o600))
	return b.path(name)
}

// numbered repeats a text for the numbers from 1 to n. In it, %[1]d is the number and %[2]d the one before.
func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1, i)
	}
	return text.String()
}

// longYAML and longKettle are a chain of filters, each with a parameter of its own.
func longYAML(n int) string {
	return "params:\n" + numbered(n, "  P%[1]d: {default: value %[1]d}\n") +
		"steps:\n  - {name: step 0, data_grid: {fields: [text], rows: [[a]]}}\n" +
		numbered(n, "  - {name: step %[1]d, from: step %[2]d, filter_rows: {condition: {field: text, is: '!=', value: '${P%[1]d}'}}}\n")
}

func longKettle(n int) string {
	return "<transformation><info><name>long</name><parameters>\n" +
		numbered(n, "<parameter><name>P%[1]d</name><default_value>value %[1]d</default_value></parameter>\n") +
		"</parameters></info><order>\n" +
		numbered(n, "<hop><from>step %[2]d</from><to>step %[1]d</to><enabled>Y</enabled></hop>\n") + "</order>\n" +
		"<step><name>step 0</name><type>RowGenerator</type><limit>1</limit>" +
		"<fields><field><name>text</name><type>String</type></field></fields></step>\n" +
		numbered(n, "<step><name>step %[1]d</name><type>FilterRows</type>"+
			"<compare><condition><leftvalue>text</leftvalue><function>&lt;&gt;</function>"+
			"<value><type>String</type><text>${P%[1]d}</text></value></condition></compare>"+
			"<GUI><xloc>%[1]d0</xloc><yloc>0</yloc><draw>Y</draw></GUI></step>\n") +
		"</transformation>\n"
}

func longJob(n int) string {
	return "<job><hops>\n" + numbered(n, "<hop><from>e%[2]d</from><to>e%[1]d</to><unconditional>Y</unconditional></hop>\n") +
		"</hops><entries>\n" +
		"<entry><name>e0</name><type>SPECIAL</type><start>Y</start></entry>\n" +
		numbered(n, "<entry><name>e%[1]d</name><type>SUCCESS</type><xloc>%[1]d0</xloc><yloc>0</yloc></entry>\n") + "</entries></job>\n"
}

func (b *bench) manyFiles(n int) string {
	folder := b.path(fmt.Sprint("files-", n))
	text := must(os.ReadFile("bench/workloads/transform.ktr"))
	check(os.MkdirAll(folder, 0o700))
	for i := range n {
		check(os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".ktr")), text, 0o600))
	}
	return folder
}

// manyRuns fills the state folder with copies of the demo's run, and returns the word that lists them.
func (b *bench) manyRuns(n int) string {
	run(b.gooseneck("demo", b.path("demo")))
	sample := must(filepath.Glob(b.path("demo/state/runs/*")))[0]
	check(os.RemoveAll(b.path("state")))
	for i := range n {
		check(os.CopyFS(b.path(fmt.Sprint("state/runs/run-", i+1)), os.DirFS(sample)))
	}
	return "list"
}
