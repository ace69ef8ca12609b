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

func TestJoinedExports(t *testing.T) {
	const kettles = "conventions: {empty_is_null: true, length_formats: true}\n"
	for name, c := range map[string]struct{ before, content, settings, want string }{
		"the header again":          {"", "id,name\n1,a\nid,name\n2,b\n", "", "1|a/2|b"},
		"with its marks":            {"", "id,name\n1,a\n\x1a\ufeffID,Name\n2,\"b,\"\n", ", fields: [id, name]", "1|a/2|b,"},
		"by position":               {"", "id,name\n1,a\nid,name\n2,b\n", ", fields: [x], by_position: true", "1/2"},
		"in another order":          {"", "id,name\n1,a\nname,id\nb,2\n", "", "!line 3: the header comes again"},
		"a name as a value":         {"", "id,name\n1,name\nid,b\n", ", fields: name", "name/b"},
		"one column of numbers":     {"", "id\n1\nid\n2\n", ", fields: {name: id, type: Integer}", "1/2"},
		"one column of text":        {"", "word\na\nword\n", "", "!line 3: \"word\" may be the header again"},
		"moved, with a new name":    {"", "id,v,x\n1,a,q\nid,y,v\n2,z,b\n", ", fields: [id, v]", "!line 3: the header comes again"},
		"a new name first":          {"", "id,n\n1,5\nnote,id\nz,2\n", ", fields: id", "!line 3: the header comes again"},
		"a new name, no fields":     {"", "id,v,x\n1,a,q\nid,y,v\n", "", "!line 3: the header comes again"},
		"a new name that is unread": {"", "id,v,x\n1,a,q\nid,v,y\n2,b,z\n", ", fields: [id, v]", "1|a/2|b"},
		"numbers as names":          {"", "0,1\n1,1\n0,1\n1,0\n", "", "1|1/0|1/1|0"},
		"names in another case":     {"", "a,b\nA,B\nc,d\n", "", "A|B/c|d"},
		"names that are values":     {"", "yes,no\nno,yes\nno,no\nyes,no\n", "", "no|yes/no|no/yes|no"},
		"above other text":          {"", "name,city\nAnn,Rome\nname,city\n", "", "Ann|Rome"},
		"above text like it":        {"", "a,b\nc,d\na,b\n", "", "!line 3: \"a, b\" may be the header again"},
		"with its sep= line":        {"", "sep=;\nid;v\n1;a\nsep=;\nid;v\n2;b\n", "", "1|a/2|b"},
		"with another sep= line":    {"", "id,v\n1,a\nsep=;\nid;v\n", "", "!line 3: a sep= line names another"},
		"with another separator":    {"", "id;v\n1;a\nid,v\n2,b\n", ", fields: [id, v]", "!again in line 3 with another separator"},
		"a quoted value":            {"", "word\na\n\"word\"\n", "", "a/word"},
		"with its title":            {"", "Page 1,\nid,v\n1,a\nPage 2,\nid,v\n2,b\n", ", fields: v", "a/b"},
		"with another title":        {"", "In May\nid,v\n1,a\nIn June\nid,v\n", ", fields: v", `!line 4: "In June" may be`},
		"and its cure":              {"", "word\na\nword\n", ", fields: word, by_position: true", "a/word"},
		"Ctrl-Z on its own line":    {"", "id,name\r\n1,a\r\n\x1a\r\n", "", "1|a"},
		"Ctrl-Z after a value":      {"", "id,name\n1,a\x1a", "", "1|a"},
		"Ctrl-Z within a value":     {"", "id,name\n1,a\x1ab\n", "", "1|a\x1ab"},
		"both, in Kettle's files":   {kettles, "id,name\nid,name\n\x1a", ", fields: [id, name], by_position: true", "id|name/\x1a|NULL"},
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "in", c.content)
			steptest.Run(t, c.before+"steps: [{name: read, csv_input: {file: in"+c.settings+"}}]", engine.Options{}).Want(t, "read", c.want)
		})
	}
}

func TestValuesThatLeaveOneReading(t *testing.T) {
	const step = "steps:\n- name: read\n  csv_input: {file: in, fields: [{name: n, type: BigNumber}, {name: day, type: Date}]}\n"
	const clean = "1234.5|2024-02-01 00:00:00/7|2024-02-29 13:05:00"
	for name, c := range map[string]struct{ content, later, want string }{
		"in Germany":         {"1.234,5;01.02.2024\n7;29.02.2024 13:05\n", "", clean},
		"in America":         {"$1,234.5;2/1/2024\n$7;2/29/2024 13:05\n", "", clean},
		"units and a total":  {"(EUR);\n1234.5;2024-02-01\n7;2024-02-29 13:05\nTotal;\n", "", clean},
		"two readings":       {"1,234;01/02/2024\n", "", "!say what its marks mean"},
		"an error after one": {"Total;\n1;45351\n", "", "!line 3: field \"day\": \"45351\" is not a Date, but may be a spreadsheet's"},
		"mixed dates":        {"1;02/13/2024\n2;01.03.2024\n", "", `!"01.03.2024" is not written like "02/13/2024" (in, line 2)`},
		"mixed numbers":      {"2.5;\n1,5;\n", "", `!line 3: field "n": "1,5" is not written like "2.5" (in, line 2)`},
		"mixed far down":     {lines("%d,5;", 1, 250) + "2.5;\n", "", `!line 252: field "n": "2.5" is not written like "1,5" (in, line 2)`},
		"twelve hours":       {"1234.5;2/1/2024 12:00 AM\n7;2/29/2024 1:05 PM\n", "", clean},
		"no such day":        {"1;31/02/2024\n", "", `!"31/02/2024" is read as one of the dates with the day first`},
		"a debit is no unit": {"(5);\n", "", "!line 2"},
		"with an error hop":  {"1,5;\nTotal;\n2;\n", "  on_error: dummy\n- dummy:", "2|NULL"},
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "in", "n;day\n"+c.content)
			steptest.Run(t, step+c.later, engine.Options{}).Want(t, "read", c.want)
		})
	}
}

func TestAPointThatMayStandBetweenThousands(t *testing.T) {
	const whole, both = "fields: {name: n, type: Integer}", "fields: [{name: n, type: BigNumber}, {name: m, type: BigNumber}]"
	for name, c := range map[string]struct{ content, settings, want string }{
		"in a whole number":      {"n\n950\n1.000\n", whole, `!line 3: field "n": "1.000" has two readings`},
		"far down":               {"n\n" + lines("%d", 1, 300) + "-12.000\n", whole, "!line 302"},
		"with no header":         {"950\n1.000\n", whole + ", header: false", "!two readings"},
		"shown to be decimal":    {"n\n1.000\n1234.000\n", whole, "1/1234"},
		"shown to group":         {"n\n1.000\n1.234.567\n", whole, "1000/1234567"},
		"said to group":          {"n\n1.000\n", "fields: {name: n, type: Integer, decimal: ',', grouping: '.', format: '#,##0'}", "1000"},
		"beside a decimal comma": {"n;m\n1,50;1.200\n", both, `!field "m": "1.200" has two readings`},
		"beside a decimal point": {"n;m\n1.5;1.125\n", both, "1.5|1.125"},
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "in", c.content)
			steptest.RunStep(t, "csv_input: {file: in, "+c.settings+"}").Want(t, "read", c.want)
		})
	}
}
