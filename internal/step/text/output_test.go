package text_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

// copyTo reads the file in, and writes it with the given settings.
func copyTo(t *testing.T, settings string, options engine.Options) *steptest.Outcome {
	t.Helper()
	return steptest.Run(t, "steps:\n- {name: read, csv_input: in}\n- {name: write, text_output: {"+settings+"}}\n", options)
}

// wantFiles checks all that the folder holds, apart from the file in.
func wantFiles(t *testing.T, namesAndContents ...string) {
	t.Helper()
	got, want := map[string]string{}, map[string]string{}
	for i := 0; i < len(namesAndContents); i += 2 {
		want[namesAndContents[i]] = namesAndContents[i+1]
	}
	err := fs.WalkDir(os.DirFS("."), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path != "in" {
			var content []byte
			content, err = os.ReadFile(path)
			got[path] = string(content)
		}
		return err
	})
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("the folder holds %q, %v; want %q", got, err, want)
	}
}

func TestOutputFiles(t *testing.T) {
	const awkward = "a,\"b,\"\"\"\n\"x\ny\",\"\"\n,é\n"
	for name, c := range map[string]struct {
		content, settings string
		want              []string
	}{
		"round trip": {awkward, "file: new/out", []string{"new/out", awkward}},
		"no rows":    {"a\n", "file: out", []string{"out", "a\n"}},
		"no file":    {"a\n", "file: out, if_empty: nothing", nil},
		"fixed widths": {"a,b\né,long\n,x\n", "file: out, header: false, separator: '', fields: [{name: a, length: 2}, " +
			"{name: b, length: 3}]", []string{"out", "é lon\n  x  \n"}},
		"a document":     {"a\n\"x\ny\"\n", "file: out, bare_breaks: true", []string{"out", "a\nx\ny\n"}},
		"not a document": {awkward, "file: out, bare_breaks: true", []string{"out", awkward}},
		"for Excel": {"a\n=1+1\n", "file: out, bom: true, guard_formulas: true, line_end: crlf",
			[]string{"out", "\ufeffa\r\n'=1+1\r\n"}},
		"signs":  {"@a\n-5\n+1.5\n-2+3\n-A1\n", "file: out, guard_formulas: true", []string{"out", "'@a\n-5\n+1.5\n'-2+3\n'-A1\n"}},
		"UTF-16": {"a\n1\n2\n", "file: out, encoding: UTF-16", []string{"out", "\xfe\xff\x00a\x00\n\x001\x00\n\x002\x00\n"}},
		"split": {"a\n1\n2\n3\n", "file: out.csv, split_lines: 3, ending: end",
			[]string{"out_0.csv", "a\n1\n2\n", "out_1.csv", "a\n3\nend"}},
		"split evenly":   {"a\n1\n", "file: out, split_lines: 3, footer: true", []string{"out_0", "a\n1\na\n"}},
		"name parts":     {"a\n", `file: out.x, date_in_name: "'_day'", copy_in_name: true, extension: txt`, []string{"out.x_day_0.txt", "a\n"}},
		"names in field": {"f,n\nx,1\ny,2\n./x,3\n", "file_field: f, fields: n", []string{"x", "n\n1\n3\n", "y", "n\n2\n"}},
	} {
		for _, rows := range []int{1, 100} {
			t.Run(name, func(t *testing.T) {
				steptest.InFolder(t, "in", c.content)
				if o := copyTo(t, c.settings, engine.Options{BatchRows: rows}); o.Err != nil {
					t.Fatal(o.Err)
				}
				wantFiles(t, c.want...)
			})
		}
	}
}

func TestPackedOutputReadsBack(t *testing.T) {
	for _, ending := range []string{".csv.gz", ".csv.zip"} {
		content := "f,n\n"
		for n := range 80 { // more files than stay open
			content += fmt.Sprintf("%d%s,%d\n", n%40, ending, n)
		}
		steptest.InFolder(t, "in", content)
		if o := copyTo(t, "file_field: f, fields: n", engine.Options{BatchRows: 7}); o.Err != nil {
			t.Fatal(o.Err)
		}
		kind := map[string]string{".csv.gz": "gzip", ".csv.zip": "zip"}[ending]
		steptest.RunStep(t, "csv_input: {compression: "+kind+", file: [0"+ending+", 39"+ending+"]}").WantRows(t,
			"read", "0", "40", "39", "79")
	}
}

func TestADeclaredLengthPadsButDoesNotCut(t *testing.T) {
	steptest.InFolder(t, "in", "a\nx\nlonger\n")
	steptest.Run(t, `
steps:
  - {name: read, csv_input: {file: in, fields: {name: a, length: 2}}}
  - {name: write, text_output: {file: out, pad: true}}
`, engine.Options{}).WantRows(t, "write", "x", "longer")
	wantFiles(t, "out", "a\nx \nlonger\n")
}

func TestAppendWritesOneHeader(t *testing.T) {
	steptest.InFolder(t, "in", "a\n1\n")
	for range 2 {
		copyTo(t, "file: out, append: true, bom: true", engine.Options{}).WantRows(t, "write", "1")
	}
	wantFiles(t, "out", "\ufeffa\n1\n1\n")
}

func TestTheOldFileStays(t *testing.T) {
	steptest.InFolder(t, "in", "a\n"+strings.Repeat("1\n", 100)+"東\n", "out", "old")
	copyTo(t, "file: out, encoding: ISO-8859-1", engine.Options{BatchRows: 10}).WantError(t, "'東'", "UTF-8")
	if o := copyTo(t, "file: out", engine.Options{Preview: "write"}); o.Err != nil {
		t.Fatal(o.Err)
	}
	steptest.Run(t, `
steps:
  - {name: read, csv_input: {file: in, fields: {name: a, type: Integer}}}
  - {name: write, text_output: out}
`, engine.Options{BatchRows: 10}).WantError(t, "line 102")
	steptest.Run(t, `
steps:
  - {name: read, csv_input: in}
  - {name: first, text_output: out}
  - {name: second, text_output: ./out}
`, engine.Options{BatchRows: 1}).WantError(t, "out too")
	wantFiles(t, "out", "old")
}

func TestAppendingStartsANewLine(t *testing.T) {
	for name, c := range map[string]struct{ old, settings, want string }{
		"no last line end": {"a\n1", "", "a\n1\n2\n"},
		"a last line end":  {"a\r\n1\r\n", "", "a\r\n1\r\n2\n"},
		"CRLF":             {"a", ", line_end: crlf", "a\r\n2\r\n"},
		"no line ends":     {"1", ", line_end: none", "12"},
		"only a mark":      {"\ufeff", ", header: false", "\ufeff2\n"},
		"UTF-16":           {"a\x00", ", encoding: UTF-16LE", "a\x00\n\x002\x00\n\x00"},
		"UTF-16, ended":    {"a\x00\n\x00", ", encoding: UTF-16LE", "a\x00\n\x002\x00\n\x00"},
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "in", "a\n2\n", "out", c.old)
			copyTo(t, "file: out, append: true"+c.settings, engine.Options{}).WantSuccess(t)
			steptest.WantFile(t, "out", c.want)
		})
	}
	for _, old := range []string{"a\n1", "a\n1\n"} {
		steptest.InFolder(t, "in", "a\n2\n", "out.gz", gzipped(old))
		copyTo(t, "file: out.gz, append: true", engine.Options{}).WantSuccess(t)
		steptest.RunStep(t, "csv_input: {file: out.gz, keep_blank_lines: true}").WantRows(t, "read", "1", "2")
	}
}
