package text_test

import (
	"database/sql"
	"log/slog"
	"strings"
	"testing"

	_ "github.com/ncruces/go-sqlite3/driver"
	"github.com/xuri/excelize/v2"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestKeysFromAWorkbook(t *testing.T) {
	header := []any{"Note", "Order ID"}
	hide := func(book *excelize.File) error { return book.SetRowVisible("Keys", 3, false) }
	for name, c := range map[string]struct {
		book           []any
		settings, want string // rows, or with ! an error
	}{
		"titles and types": {[]any{"Keys", []any{"Leavers"}, []any{}, header,
			[]any{"a", 7}, []any{}, []any{nil, "007"}, []any{"b"}}, "", "7/007/NULL"},
		"long ids": {[]any{"Keys", header, []any{"a", "1234567890123456789"}, []any{"b", 1234567890123456789}},
			"", "1234567890123456789/1.23456789012346E+18"},
		"a cover sheet":    {[]any{"About", []any{"Read me"}, "Keys", header, []any{"a", 1}}, "", "1"},
		"two sheets":       {[]any{"A", header, []any{"a", 1}, "B", header, []any{"b", 2}}, "", `!sheet "A" and in sheet "B"`},
		"a chosen sheet":   {[]any{"A", header, []any{"a", 1}, "B", header, []any{"b", 2}}, ", sheet: b", "2"},
		"no such sheet":    {[]any{"A", header}, ", sheet: C", `!no sheet "C"`},
		"no header":        {[]any{"Keys", []any{1}, []any{2}}, ", no_header: true", "1/2"},
		"header is needed": {[]any{"Keys", []any{1}, []any{2}}, "", `!sheet "Keys", row 1: no header`},
		"a filtered row":   {[]any{"Keys", header, []any{"a", 1}, []any{"b", 2}, hide}, "", `!sheet "Keys", row 3: the row is hidden`},
		"a sum":            {[]any{"Keys", header, []any{"a", 1}, []any{"b", 2}, []any{"Total", 3}}, "", `!row 4: "Total" may mark a total`},
		"no saved result": {[]any{"Keys", header, []any{"a"}, func(book *excelize.File) error { return book.SetCellFormula("Keys", "B2", "1+1") }},
			"", "!row 2: column B: the cell's formula has no saved result"},
		"empty": {[]any{"Keys"}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "keys", steptest.Workbook(t, c.book...))
			steptest.RunStep(t, "key_file: {file: keys, fields: [order_id]"+c.settings+"}").Want(t, "read", c.want)
		})
	}
}

func TestWhatFramesTheKeys(t *testing.T) {
	const keys = "A1\nB2\nC3\nD4\n"
	for name, c := range map[string]struct{ content, want, warning string }{
		"a total":            {"id\n" + keys + "Total\n", "A1/B2/C3/D4", `line 6: skipped "Total"`},
		"a total and a note": {"id,n\nA1,1\nB2,2\nGrand total:,3\nMade by Ann\n", "A1/B2", "below a total"},
		"psql's frame":       {"id\n----\n" + keys + "(4 rows)\n", "A1/B2/C3/D4", "(4 rows)"},
		"fences":             {"```csv\nid,n\nA1,1\n```\n", "A1", ""},
		"units":              {"id,n\n(text),(kg)\n" + keys, "A1/B2/C3/D4", "row of units"},
		"an odd last key":    {"id\n" + keys + "See page two\n", `!line 6: "See page two" is unlike the keys above it`, ""},
		"an odd first key":   {"id\ncode\n" + keys, "code/A1/B2/C3/D4", "unlike the other keys"},
		"among words":        {"id\nShell\nEsso\nTotal\n", `!line 4: "Total" may mark a total`, ""},
		"moved up":           {"id\nShell\nTotal\nEsso\n", "Shell/Total/Esso", ""},
		"a label beside it":  {"n,id\na,1\nb,2\nSum,3\n", `!line 4: "Sum" may mark a total`, ""},
		"a name beside it":   {"n,id\na,1\nCount Basie,3\n", "1/3", ""},
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "keys", c.content)
			var log strings.Builder
			steptest.Run(t, "steps: [{name: read, key_file: {file: keys, fields: [id]}}]",
				engine.Options{Log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))}).Want(t,
				"read", c.want)
			if logged := strings.ReplaceAll(log.String(), `\"`, `"`); !strings.Contains(logged, c.warning) || c.warning == "" && strings.Contains(logged, "WARN") {
				t.Errorf("the log is %q; want %q", logged, c.warning)
			}
		})
	}
}

func TestRecordsWithNoLineEnds(t *testing.T) {
	const step = "text_input: {file: in, header: false, fixed_width: bytes, record_length: 3, fields: [{name: a, width: 2}, {name: b, position: 2, width: 1}]}"
	for content, want := range map[string]string{"é1ab2\r\n": "é|1/ab|2", "ab1c": "ab|1/c|NULL", "ab1\ncd2\n": "!it has line ends"} {
		steptest.InFolder(t, "in", content)
		steptest.RunStep(t, step).Want(t, "read", want)
	}
}

func TestARoundedKeyDeletesNothing(t *testing.T) {
	for _, column := range []string{"integer", "text"} {
		steptest.InFolder(t, "keys", steptest.Workbook(t, "Keys", []any{"id"}, []any{1234567890123450000}))
		t.Setenv("GOOSENECK_HOME", t.TempDir())
		shop, err := sql.Open("sqlite3", "file:shop.db")
		if err != nil {
			t.Fatal(err)
		}
		defer shop.Close()
		if _, err := shop.Exec("create table t (id " + column + " primary key); insert into t values (1234567890123450000)"); err != nil {
			t.Fatal(err)
		}
		var log strings.Builder
		steptest.Run(t, `
steps:
  - {name: read, key_file: {file: keys, fields: [id]}}
  - {name: purge, delete: {connection: 'sqlite:shop.db', table: t}}`, engine.Options{Log: slog.New(slog.NewTextHandler(&log, nil))}).WantError(t, "rejected")
		steptest.WantParts(t, log.String(), `Keys\", row 2`, "15 digits")
		var left int
		if err := shop.QueryRow("select count(*) from t").Scan(&left); left != 1 {
			t.Errorf("%s: %d rows are left, %v", column, left, err)
		}
	}
}
