package text_test

import (
	"log/slog"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestInputAsPeopleSaveIt(t *testing.T) {
	const clean = "Order ID,note,code\n1,x,Zoë\n2,y,b c\n"
	for name, content := range map[string]string{
		"semicolons":            strings.ReplaceAll(clean, ",", ";"),
		"tabs":                  strings.ReplaceAll(clean, ",", "\t"),
		"pipes":                 strings.ReplaceAll(clean, ",", "|"),
		"a stated separator":    "sep=:\r\n" + strings.ReplaceAll(clean, ",", ":"),
		"blank after separator": strings.ReplaceAll(clean, ",", ", "),
		"titles":                "\"Orders\" of 2024, final\nExported 2024-05-01,,\n\n" + clean,
		"title and semicolons":  "Orders, final;;\n;;\n" + strings.ReplaceAll(clean, ",", ";") + ";;\n",
		"a header of two rows":  "Order,,Product\n" + clean,
		"empty rows":            ",,\nORDER_ID,note,code\n,,\n1,x,Zoë\n   \n2,y,b c\n,\n",
		"empty rows in a grid":  strings.ReplaceAll(clean+",,\n,,\n", "\n", "\r\n"),
		"fenced":                "```csv\n" + clean + "```\n",
		"a Markdown table":      "| order_id | code |\n|---|---|\n| 1 | Zoë |\n| 2 | b c |\n",
		"bytes that are unread": "order_id,caf\xe9,code\n1,Jos\xe9,Zoë\n2,\"a\n\xff\",b c\n",
		"UTF-16":                utf16("sep=;\n"+strings.ReplaceAll(clean, ",", ";"), unicode.UseBOM),
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "in", content)
			for _, step := range []string{"csv_input", "text_input", "key_file"} {
				steptest.RunStep(t, step+": {file: in, fields: [code, order_id]}").WantRows(t, "read", "Zoë|1", "b c|2")
			}
		})
	}
}

func TestWhatTheHeaderSearchLeavesAlone(t *testing.T) {
	for name, c := range map[string]struct{ content, settings, want string }{
		"no fields, a stated separator": {"sep=;\r\nid;name\r\n1;a\r\n", "", "1|a"},
		"no fields, empty rows":         {",\nid,name\r\n1,a\r\n,\r\n,\r\n", "", "1|a"},
		"empty rows that are kept":      {"id,name\n,\n1,a\n", ", keep_blank_lines: true", "NULL|NULL/1|a"},
		"empty texts":                   {"id,name\n\"\",\"\"\n", "", "|"},
		"only unread cells are filled":  {"id,name\n,a\n", ", fields: id", "NULL"},
		"by position":                   {"a,b\n,\n1,2\n", ", fields: [x, y], by_position: true", "NULL|NULL/1|2"},
		"one column":                    {"Report of May\nname\na;b\n", ", fields: name", "a;b"},
		"a blank that is data":          {"id,name\n1, a\n", ", fields: name", " a"},
		"the step's separator first":    {"Title\na;x,a\n1;2,3\n", ", fields: a", "3"},
		"two other separators":          {"a;x|a\n1;2|3\n", ", fields: a", "!choose one with separator"},
		"data above the header":         {"1,a\nid,name\n2,b\n", ", fields: [id, name]", "!line 1: \"1,a\" looks like data"},
		"a line is still named":         {"sep=;\nTitle\nid;n\nx;1\n", ", fields: {name: id, type: Integer}", "!in, line 4"},
		"bytes that are read":           {"a,b\n\xe9,1\n\"\n\",\xe9\n", ", fields: b", "!line 4: \"\\xe9\" holds bytes"},
		"bytes in a listed name":        {"a,caf\xe9\n", ", fields: [a, café]", "!another encoding"},
		"bytes in a name that is taken": {"a,caf\xe9\n", "", "!windows-1252"},
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "in", c.content)
			steptest.RunStep(t, "csv_input: {file: in"+c.settings+"}").Want(t, "read", c.want)
		})
	}
}

func TestSkippedRowsAreCounted(t *testing.T) {
	steptest.InFolder(t, "in", "Orders of May\nid,name\n1,a\n,\n2,b\n,\n")
	var log strings.Builder
	steptest.Run(t, "steps: [{name: read, csv_input: {file: in, fields: [id, name]}}]",
		engine.Options{Log: slog.New(slog.NewTextHandler(&log, nil))}).Want(t, "read", "1|a/2|b")
	steptest.WantParts(t, log.String(), `line 1: skipped \"Orders of May\"`, "in: skipped 2 empty rows")
}
