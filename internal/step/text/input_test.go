package text_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/load/yaml"
	"gooseneck/internal/testkit/steptest"
)

func TestInputRows(t *testing.T) {
	const number = "{name: n, type: Integer}"
	for name, c := range map[string]struct{ content, step, want string }{
		"fields from the header": {"a,,a\n1,\"\",\n", "csv_input: in", "1||NULL"},
		"one odd name":           {"a;b\n1;2\n", "csv_input: {file: in, fields: 'a;b'}", "1;2"},
		"by name":                {"Other, N ,b\nx,1,y\n", "csv_input: {file: in, fields: [b, " + number + "]}", "y|1"},
		"by position":            {"x,y,z\n1,2,3\n", "csv_input: {file: in, fields: [y, x], by_position: true}", "1|2"},
		"no header":              {"\n1,2\n3\n", "csv_input: {file: in, fields: [a, b], header: false}", "1|2/3|NULL"},
		"empty file":             {"", "csv_input: in", ""},
		"blank lines kept":       {"n\n\n1\n", "csv_input: {file: in, keep_blank_lines: true}", "NULL/1"},
		"limit before a fault":   {"n\n1\n2\nx\n\"", "csv_input: {file: in, limit: 2, fields: [" + number + "]}", "1/2"},
		"lazy":                   {"n\nx\n", "csv_input: {file: in, lazy: true, fields: [" + number + "]}", "x"},
		"archive":                {steptest.Zip("1", "a,b\n1,2\n", "2", "", "3", "b,a\n4,3\n"), "csv_input: in", "1|2/3|4"},
		"nulls": {"a,b\n-,-\nx,\n,y\n",
			"csv_input: {file: in, fields: [{name: a, null_if: '-', repeat: true}, {name: b, if_null: z}]}", "NULL|-/x|z/x|y"},
		"added fields": {"a\n\"x\ny\"\nz\n", "csv_input: {file: [in, in], limit: 3, add_fields: [{name: l, from: line}, " +
			"{name: r, from: row}, {name: f, from: row_in_file}]}",
			"x\ny|2|1|1/z|4|2|2/x\ny|2|3|1"},
		"title and footer": {"\"Sales\" report\nn\n\"1\n\"\n\"total\n", "text_input: {file: in, header_lines: 2, footer_lines: 1}", "1\n"},
		"pages": {"doc\nn\n1\n2\npage 1\nn\n3\n4\npage 2\n",
			"text_input: {file: in, skip_lines: 1, page_lines: 2, footer_lines: 1}", "1/2/3/4"},
		"wraps":       {"\"a,\nb\",c\n", "text_input: {file: in, header: false, wraps: 1, fields: [x, y]}", "a,b|c"},
		"filters":     {"n\n#\"1\n2\néEND\n3\n", "text_input: {file: in, filters: ['#', {text: end, position: 1, last: true}]}", "2"},
		"dropped CRs": {"n\r\n1\r2\r\n", "text_input: {file: in, line_ends: lf}", "12"},
		"widths in bytes": {"é1\nab2\n", "text_input: {file: in, header: false, fixed_width: bytes, fields: [{name: a, " +
			"length: 2}, {name: b, position: 2, length: 1}]}", "é|1/ab|2"},
		"skipped rows": {"n\nx\n2\n",
			"text_input: {file: in, bad_values: skip, fields: [" + number + "], add_fields: {name: r, from: row}}", "2|1"},
		"skipped file": {"n\n1\n", "text_input: {file: [broken, in], skip_bad_files: true}", "1"},
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "in", c.content, "broken", "\x1f\x8bnot gzip")
			steptest.RunStep(t, c.step).WantRows(t, "read", strings.FieldsFunc(c.want, func(r rune) bool { return r == '/' })...)
		})
	}
}

func TestInputErrors(t *testing.T) {
	for _, c := range []struct{ content, step, want string }{
		{"", "csv_input: gone.csv", "cannot read gone.csv"},
		{"a;b\n1;2\n", "csv_input: {file: in, fields: [a, c]}", `in, line 1: no header names "c"`},
		{"a,A\n", "csv_input: {file: in, fields: [a]}", "twice"},
		{"a,b\n1,2\n3,4,5\n", "csv_input: {file: in, fields: [a]}", "in, line 3: the record has 3 fields"},
		{"n\n1\n\n12.9\n", "csv_input: {file: in, fields: {name: n, type: Integer}}", `in, line 4: field "n"`},
		{"a\nZo\xeb\n", "csv_input: in", "in, line 2"},
		{steptest.Zip("1", "a\n", "2", "a,b\n"), "csv_input: in", "in!2, line 1: list the fields"},
		{"1\n", "csv_input: {file: in, header: false}", "list the fields"},
		{"a\r1\r", "text_input: {file: in, line_ends: lf}", "CR alone"},
		{"é\n", "text_input: {file: in, header: false, fixed_width: bytes, fields: {name: a, length: 1}}", "cut a character"},
	} {
		t.Run(c.want, func(t *testing.T) {
			steptest.InFolder(t, "in", c.content)
			steptest.RunStep(t, c.step).WantError(t, c.want)
		})
	}
}

func TestFilesNamedByRows(t *testing.T) {
	steptest.InFolder(t, "names", "tag,path\nx,b\ny,a\n", "a", "n\n1\n", "b", "n\n2\n3\n")
	steptest.Run(t, `
steps:
  - {name: names, csv_input: names}
  - {name: read, from: names, csv_input: {file_field: path, keep_fields: true}}
`, engine.Options{}).WantRows(t, "read", "x|b|2", "x|b|3", "y|a|1")
}

func TestInspectGivesTheHeadersFields(t *testing.T) {
	steptest.InFolder(t, "in", "name\n")
	pipeline, err := yaml.ParsePipeline("test.yaml", []byte(`
steps:
  - {name: read, csv_input: in}
  - {name: write, text_output: {file: out, fields: [nmae]}}
`))
	if err != nil {
		t.Fatal(err)
	}
	program, err := engine.Compile(pipeline, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if problems := fmt.Sprint(program.Inspect(t.Context())); !strings.Contains(problems, `no field "nmae"`) {
		t.Errorf("the problems are %s", problems)
	}
}

// The file spans several chunks, and the limit on errors is broken in a late one.
func TestRowsDoNotDependOnWorkersOrBatches(t *testing.T) {
	content, want := []string{"n@@text\r\n"}, []string{}
	for n := range 20_000 {
		if n%5000 == 4321 {
			content = append(content, "bad@@\r\n")
			continue
		}
		content = append(content, fmt.Sprintf("%d@@\"line\r\n\"\"%d\"\"@@\"\r\n", n, n))
		if n < 19_321 {
			want = append(want, fmt.Sprintf("%d|line\r\n\"%d\"@@", n, n))
		}
	}
	steptest.InFolder(t, "in", strings.Join(content, ""))
	for _, options := range []engine.Options{{Workers: 1}, {Workers: 7, BatchRows: 100}} {
		o := steptest.Run(t, `
steps:
  - name: read
    csv_input: {file: in, separator: '@@', fields: [{name: n, type: Integer}, text]}
    on_error: {max_errors: 3}
`, options)
		o.WantError(t, "in, line 38641", "max_errors")
		if !slices.Equal(o.Rows("read"), want) {
			t.Errorf("%d workers gave %d rows, want %d", options.Workers, len(o.Rows("read")), len(want))
		}
	}
}

func BenchmarkReadAndWrite(b *testing.B) {
	text := "id,email,amount,at\n" + strings.Repeat("1234567,user1234567@example.com,123.45,2024-01-31 12:00:00\n", 200_000)
	path := filepath.Join(b.TempDir(), "in")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
	read := "steps:\n- name: read\n  csv_input: {file: " + path +
		", fields: [{name: id, type: Integer}, email, {name: amount, type: Number}, {name: at, type: Date, format: " +
		"'yyyy-MM-dd HH:mm:ss'}]}\n"
	for name, source := range map[string]string{
		"read": read, "copy": read + "- {name: write, text_output: " + os.DevNull + "}\n",
		"keys": "steps:\n- {name: read, key_file: {file: " + path + ", fields: [email]}}\n",
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			pipeline, err := yaml.ParsePipeline("bench.yaml", []byte(source))
			for err == nil && b.Loop() {
				var program engine.Program
				if program, err = engine.Compile(pipeline, engine.Options{}); err == nil {
					err = program.Run(b.Context())
				}
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}

func TestAHeaderThatWasMisread(t *testing.T) {
	steptest.InFolder(t, "semicolons", "a;b\n1;2\n", "tabs", "a\tb\n1\t2\n", "titled", "Sales,,\na,b,c\n")
	steptest.RunStep(t, "csv_input: semicolons").WantError(t, `set separator to ";"`)
	steptest.RunStep(t, "csv_input: tabs").WantError(t, `set separator to "\t"`)
	var log strings.Builder
	steptest.Run(t, "steps: [csv_input: titled]", engine.Options{Log: slog.New(slog.NewTextHandler(&log, nil))}).WantSuccess(t)
	steptest.WantParts(t, log.String(), "skip_lines")
}
