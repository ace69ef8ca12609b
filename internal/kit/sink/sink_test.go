package sink_test

import (
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/sink"
	"gooseneck/internal/testkit/filetest"
	"gooseneck/internal/testkit/steptest"
)

// probe is a step that hands its Env to the test.
type probe struct{}

var envs []*engine.Env

func init() {
	engine.Register(engine.Spec{
		Type: "probe", Title: "Probe", Category: "Utility", Doc: "Does nothing.", Example: "\n- probe:", Source: true,
		New: func() engine.Step { return new(probe) },
	})
}

func (*probe) Bind(env *engine.Env, _ value.Fields) (value.Fields, error) {
	envs = append(envs, env)
	return nil, nil
}

func (*probe) Run(context.Context, *engine.Port) error { return nil }

// twoSteps returns the Envs of two steps of one run, which are named first and second.
func twoSteps(t *testing.T, options engine.Options) (first, second *engine.Env) {
	envs = nil
	steptest.Run(t, "steps: [{name: first, probe: null}, {name: second, probe: null}]", options).WantSuccess(t)
	return envs[0], envs[1]
}

func newSet(t *testing.T, env *engine.Env, name sink.Name, text sink.Text, mode sink.Mode) *sink.Set {
	t.Helper()
	name.CreateFolder = true
	if text.Compression == "" {
		text.Compression = files.Auto
	}
	set, err := sink.NewSet(env, name, text, mode)
	must(t, err)
	t.Cleanup(func() { set.Close() })
	return set
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// put starts a file and writes lines to it, each of which counts as a row.
func put(t *testing.T, set *sink.Set, name, number string, lines ...string) *sink.File {
	t.Helper()
	file, err := set.Create(t.Context(), name, number)
	must(t, err)
	for _, line := range lines {
		_, err := file.Write([]byte(line))
		must(t, err)
		file.Count(1)
	}
	return file
}

func finish(t *testing.T, set *sink.Set) {
	t.Helper()
	for _, file := range set.Files {
		must(t, file.End())
	}
	must(t, set.Commit())
}

func gunzip(t *testing.T, path string) string {
	t.Helper()
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	reader, err := gzip.NewReader(file)
	must(t, err)
	text, err := io.ReadAll(reader)
	must(t, err)
	return string(text)
}

func TestNames(t *testing.T) {
	for _, c := range []struct {
		name                sink.Name
		compression         files.Compression
		given, number, want string
	}{
		{sink.Name{}, "", "a/b.csv", "_2", "a/b_2.csv"},
		{sink.Name{DateInName: "_yyyyMMdd", CopyInName: true}, "", "b.csv.gz", "_2", "b_20240229_0_2.csv.gz"},
		{sink.Name{}, files.Gzip, "b.csv", "", "b.csv.gz"},
		{sink.Name{}, files.Plain, "b.gz", "_1", "b_1.gz"},
		{sink.Name{Extension: new("txt")}, "", "b.v1", "_1", "b.v1_1.txt"},
		{sink.Name{Extension: new("txt")}, files.Zip, "b", "", "b.zip"},
		{sink.Name{}, "", "file:a%20b.csv", "", "a b.csv"},
		{sink.Name{}, "", filetest.Root + "/new/b.csv", "_1", filetest.Root + "/new/b_1.csv"},
	} {
		steptest.InFolder(t)
		filetest.Mount(t)
		env, _ := twoSteps(t, engine.Options{})
		env.Started = time.Date(2024, 2, 29, 12, 0, 0, 0, time.Local)
		set := newSet(t, env, c.name, sink.Text{Compression: c.compression}, sink.Replace)
		file := put(t, set, c.given, c.number, "x")
		finish(t, set)
		if _, err := env.Files.Stat(t.Context(), c.want); err != nil || file.Path != c.want {
			t.Errorf("%q became %q; want %q: %v", c.given, file.Path, c.want, err)
		}
	}
}

func TestOnlyRowsThatLastAreCounted(t *testing.T) {
	for _, c := range []struct {
		name    string
		options engine.Options
		mode    sink.Mode
		commits bool
		rows    int64
		want    string
	}{
		{"committed", engine.Options{}, sink.Replace, true, 2, "ab"},
		{"dropped", engine.Options{}, sink.Replace, false, 0, "old"},
		{"appended, and then failed", engine.Options{}, sink.Append, false, 2, "oldab"},
		{"previewed", engine.Options{DryRun: true}, sink.Append, true, 0, "old"},
	} {
		steptest.InFolder(t, "out", "old")
		env, _ := twoSteps(t, c.options)
		set := newSet(t, env, sink.Name{}, sink.Text{}, c.mode)
		put(t, set, "out", "", "a", "b")
		if c.commits {
			finish(t, set)
		}
		must(t, errors.Join(set.Close(), set.Close()))
		if got := env.Output.Load(); got != c.rows {
			t.Errorf("%s: %d rows are counted; want %d", c.name, got, c.rows)
		}
		steptest.WantTree(t, ".", "out="+c.want)
	}
}

func TestACommitThatFailsHalfWayCountsTheFilesInPlace(t *testing.T) {
	steptest.InFolder(t)
	env, _ := twoSteps(t, engine.Options{})
	set := newSet(t, env, sink.Name{}, sink.Text{}, sink.Replace)
	put(t, set, "a", "", "1")
	put(t, set, "b", "", "2", "3")
	must(t, os.Mkdir("b", 0o700))
	if set.Commit() == nil {
		t.Fatal("a file replaced a folder")
	}
	must(t, set.Close())
	steptest.WantTree(t, ".", "a=1")
	if got := env.Output.Load(); got != 1 {
		t.Errorf("%d rows are counted; want 1", got)
	}
}

func TestTwoStepsShareAFileOnlyIfNoRowIsLost(t *testing.T) {
	for _, c := range []struct {
		file          string
		first, second sink.Mode
		afterCommit   bool
		allowed       bool
	}{
		{"out", sink.Replace, sink.Replace, true, false},
		{"out", sink.Replace, sink.Append, false, false},
		{"out", sink.Replace, sink.Append, true, true},
		{"out", sink.Update, sink.Update, true, true},
		{"out", sink.Append, sink.Append, false, true},
		{"out.gz", sink.Append, sink.Append, false, false},
	} {
		steptest.InFolder(t)
		first, second := twoSteps(t, engine.Options{})
		set := newSet(t, first, sink.Name{}, sink.Text{}, c.first)
		if put(t, set, c.file, "", "x") != put(t, set, "./"+c.file, "") {
			t.Error("one step got two files for one name")
		}
		if c.afterCommit {
			finish(t, set)
		}
		_, err := newSet(t, second, sink.Name{}, sink.Text{}, c.second).Create(t.Context(), "./"+c.file, "")
		if (err == nil) != c.allowed || err != nil && !strings.Contains(err.Error(), `step "first" writes`) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAppendingStartsOnANewLine(t *testing.T) {
	for _, c := range []struct{ encoding, old, want string }{
		{"", "", "\ufeffb\n"},
		{"", "a long first line", "a long first line\nb\n"},
		{"", "a\r", "a\rb\n"},
		{"", "\ufeff", "\ufeffb\n"},
		{"UTF-16LE", "a\x00", "a\x00\n\x00b\x00\n\x00"},
		{"UTF-16LE", "a\x00\n\x00", "a\x00\n\x00b\x00\n\x00"},
	} {
		steptest.InFolder(t, "out", c.old)
		env, _ := twoSteps(t, engine.Options{})
		set := newSet(t, env, sink.Name{}, sink.Text{Encoding: c.encoding, ByteOrderMark: true}, sink.Append)
		set.LineEnd = "\n"
		put(t, set, "out", "", "b\n")
		finish(t, set)
		steptest.WantFile(t, "out", c.want)
	}
}

func TestAnAppendedGzipFileIsValidAfterAFailure(t *testing.T) {
	steptest.InFolder(t)
	for _, line := range []string{"a", "b"} {
		env, _ := twoSteps(t, engine.Options{})
		set := newSet(t, env, sink.Name{}, sink.Text{}, sink.Append)
		set.LineEnd = "\n"
		put(t, set, "out.gz", "", line)
		must(t, set.Close())
	}
	if got := gunzip(t, "out.gz"); got != "a\nb" {
		t.Errorf("it holds %q", got)
	}
}

func TestMoreFilesThanStayOpen(t *testing.T) {
	steptest.InFolder(t)
	env, _ := twoSteps(t, engine.Options{})
	set := newSet(t, env, sink.Name{}, sink.Text{}, sink.Replace)
	for _, round := range []string{"a", "b"} {
		for i := range 50 {
			put(t, set, "out.gz", fmt.Sprint(i), fmt.Sprint(round, i))
		}
	}
	finish(t, set)
	for i := range 50 {
		if got, want := gunzip(t, fmt.Sprintf("out%d.gz", i)), fmt.Sprint("a", i, "b", i); got != want {
			t.Errorf("a file holds %q; want %q", got, want)
		}
	}
}

func TestZip(t *testing.T) {
	steptest.InFolder(t)
	first, second := twoSteps(t, engine.Options{})
	set := newSet(t, first, sink.Name{}, sink.Text{}, sink.Replace)
	put(t, set, "out.csv.zip", "_1", "a", "b")
	finish(t, set)
	archive, err := zip.OpenReader("out_1.csv.zip")
	must(t, err)
	defer archive.Close()
	member, err := archive.Open("out_1.csv")
	must(t, err)
	if text, err := io.ReadAll(member); string(text) != "ab" || err != nil {
		t.Errorf("the member holds %q, %v", text, err)
	}
	_, err = newSet(t, second, sink.Name{}, sink.Text{}, sink.Append).Create(t.Context(), "out_1.csv.zip", "")
	steptest.WantParts(t, fmt.Sprint(err), "cannot append to the zip archive")
}

func TestACharacterThatTheEncodingLacksIsAnError(t *testing.T) {
	steptest.InFolder(t)
	env, _ := twoSteps(t, engine.Options{})
	file := put(t, newSet(t, env, sink.Name{}, sink.Text{Encoding: "ISO-8859-1"}, sink.Replace), "out", "", "é\n")
	_, err := file.Write([]byte("fine\n5 €\n"))
	steptest.WantParts(t, fmt.Sprint(err), "cannot write out", "no '€'", "5 €")
}
