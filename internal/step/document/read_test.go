package document_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestReaders(t *testing.T) {
	const orders = `<o xmlns="urn:o"><day>1</day><g n="a'b"><l><q>1</q></l><l><q>2<![CDATA[0]]></q></l></g> <g n="c"><l/></g></o>`
	for name, c := range map[string]struct{ content, step, want string }{
		"an array":         {"\ufeff[{\"a\": 1}, {\"b\": [1, 2.50]}]", "json_input: {file: in, fields: [a, b]}", "1|NULL/NULL|[1,2.50]"},
		"a loop":           {`{"l": [{"a": {"b": 1}}, {}]}`, "json_input: {file: in, loop: '$.l[*]', fields: {name: b, path: a.b}}", "1/NULL"},
		"an empty list":    {`{"l": []}`, "json_input: {file: in, fields: {name: a, path: '$.l[*].a'}}", ""},
		"its lone row":     {`{"l": []}`, "json_input: {file: in, null_rows: lone, fields: {name: a, path: '$.l[*].a'}}", "NULL"},
		"numbers and mask": {`[{"a": 1.5}, {"a": "1,5"}]`, "json_input: {file: in, fields: {name: a, type: Number, decimal: ','}}", "1.5/1.5"},
		"all digits":       {`{"a": 0.12345678901234567890e2}`, "json_input: {file: in, fields: {name: a, type: BigNumber}}", "12.345678901234567890"},
		"uneven paths":     {`{"a": [1, 2], "b": [1]}`, "json_input: {file: in, fields: [{name: a, path: 'a[*]'}, {name: b, path: 'b[*]'}]}", "!finds 2 values"},
		"required":         {`{"a": 1}`, "json_input: {file: in, required: true, fields: b}", `!"b" finds no value`},
		"a bad value":      {"[\n{\"a\": 1},\n{\"a\": 1.5}]", "json_input: {file: in, fields: {name: a, type: Integer}}", `!in, line 3: field "a"`},
		"bad syntax":       {"[1,\n2,]", "json_input: {file: in, fields: a}", "!at line 2"},
		"lines": {"{\"a\": 1}\r\n\n \n{\"a\": 2}",
			"json_input: {file: in, lines: true, fields: a, add_fields: {name: l, from: line}}", "1|1/2|4"},
		"a bad line":     {"{}\n{\n", "json_input: {file: in, lines: true, fields: a}", "!in, line 2: not valid JSON"},
		"lines unsaid":   {"{}\n{}\n", "json_input: {file: in, fields: a}", "!set lines"},
		"deep JSON":      {strings.Repeat("[", 20000), "json_input: {file: in, fields: a}", "!max depth"},
		"other encoding": {"{\"a\": \"Zo\xeb\"}", "json_input: {file: in, fields: a}", "!windows-1252"},

		"XML": {orders, "xml_input: {file: in, loop: //l, fields: [q, {name: n, path: ../@n}, {name: d, path: /o/day}]}",
			"1|a'b|1/20|a'b|1/NULL|c|1"},
		"streamed": {orders, "xml_input: {file: in, loop: //l, stream_at: /o/g/l, fields: [q, {name: n, path: ../@n}, {name: " +
			"d, path: /o/day}]}", "1|a'b|1/20|a'b|1/NULL|c|1"},
		"markup":    {orders, "xml_input: {file: in, loop: '//g[2]', fields: {name: m, path: 'l', markup: true}}", `<l xmlns="urn:o"/>`},
		"tokens":    {orders, "xml_input: {file: in, loop: //g, tokens: true, fields: [{name: n, path: '@n'}, {name: c, path: 'count(//g[@n=@_n-]/l)'}]}", "a'b|2/c|1"},
		"declared":  {"<?xml version='1.0' encoding='windows-1252'?><a>\x80</a>", "xml_input: {file: in, loop: /a, fields: {name: a, path: .}}", "€"},
		"an entity": {`<!DOCTYPE a [<!ENTITY e SYSTEM "in">]><a>&e;</a>`, "xml_input: {file: in, loop: /a, fields: a}", "!never expanded"},
		"a DTD":     {`<!DOCTYPE a SYSTEM "missing.dtd"><a><b>1</b></a>`, "xml_input: {file: in, loop: /a, fields: b}", "1"},
		"deep XML":  {strings.Repeat("<a>", 1001), "xml_input: {file: in, loop: /a, fields: a}", "!1000 deep"},
		"cut off":   {"<a>\n<b>", "xml_input: {file: in, loop: /a, fields: a}", "!<b> of line 2 is still open"},
		"two tops":  {"<a/><a/>", "xml_input: {file: in, loop: /a, fields: a}", "!after the end"},
		"bad XPath": {"<a/>", "xml_input: {file: in, loop: 'a[', fields: a}", "!not an XPath"},

		"properties":   {"# caf\xe9\nb=${X}\na=1\nb=2", "property_input: in", "b|2/a|1"},
		"continued":    {"a=1\\\r\n  2\r\n", "property_input: in", "a|12"},
		"surrogates":   {`a=\uD83D\ude00\\uD83D`, "property_input: in", `a|😀\uD83D`},
		"their bytes":  {"a=caf\xe9", "property_input: in", "!line 1"},
		"INI":          {"; c\n[s]\na = C:\\x\r\n[t]\na=2\na=3", "property_input: {file: in, ini: true, fields: [{name: s, from: section}, v]}", `s|C:\x/t|3`},
		"one section":  {"[s]\na=1\n[t]\nb=2", "property_input: {file: in, ini: true, section: t}", "b|2"},
		"none such":    {"[s]\n", "property_input: {file: in, ini: true, section: t}", "!no section [t]"},
		"a whole file": {"\xff\xfea\x00", "load_file: {file: in, fields: [text, {name: b, type: Binary}, {name: n, size: true}]}", "a|\xff\xfea\x00|4"},
		"not text":     {"\n\xe9", "load_file: in", "!line 2"},
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "in", c.content)
			o := steptest.RunStep(t, c.step)
			if name == "markup" {
				o.WantRows(t, "read", c.want)
			} else {
				o.Want(t, "read", c.want)
			}
		})
	}
}

func TestDocumentsInAField(t *testing.T) {
	steptest.InFolder(t, "json", "n;doc\n1;[1,2]\n2;[\n3;[\"x\",3,4]\n", "xml", "n;doc\n1;<a><v>1</v><v>2</v></a>\n2;<a>\n3;<a><v>x</v><v>3</v><v>4</v></a>\n")
	for kind, paths := range map[string]string{"json": "fields: {name: v, type: Integer, path: '$[*]'}", "xml": "loop: //v, fields: {name: v, type: Integer, path: .}"} {
		for _, rows := range []int{1, 100} {
			o := steptest.Run(t, fmt.Sprintf(`
steps:
  - {name: read, csv_input: {file: %s, separator: ;}}
  - {name: parse, parse_%[1]s: {field: doc, drop_field: true, row_field: row, limit: 3, %s}, on_error: bad}
  - {name: good, dummy: {}}
  - {name: bad, dummy: {}}`, kind, paths), engine.Options{BatchRows: rows})
			o.Want(t, "good", "1|1|1/1|2|2/3|3|3")
			if len(o.Rows("bad")) != 2 {
				t.Errorf("%s: the rejected rows are %q", kind, o.Rows("bad"))
			}
		}
	}
}

func TestAPathThatFindsNothingIsReported(t *testing.T) {
	steptest.InFolder(t, "in", `{"id": 1, "note": null}`)
	var log strings.Builder
	steptest.Run(t, "steps: [{name: read, json_input: {file: in, fields: [ID, note]}}]",
		engine.Options{Log: slog.New(slog.NewTextHandler(&log, nil))}).Want(t, "read", "NULL|NULL")
	steptest.WantParts(t, log.String(), `anything for \"ID\";`)
}

func TestJSONValuesStayWithTheirParent(t *testing.T) {
	const orders = `[{"o": "a", "l": [{"s": 1}, {"s": 2}]}, {"o": "b", "l": []}]`
	for name, c := range map[string]struct{ content, first, second, settings, want string }{
		"nested arrays":      {orders, "$[*].o", "$[*].l[*].s", "", "a|1/a|2/b|NULL"},
		"the inner first":    {orders, "$[*].l[*].s", "[*]['o']", "", "1|a/2|a/NULL|b"},
		"as Kettle has it":   {orders, "$[*].o", "$[*].l[*].s", "null_rows: lone, ", "a|1/a|2/b|NULL"},
		"only inner values":  {orders, "$[*].l[*].s", "$[*].l[*].t", "", "1|NULL/2|NULL"},
		"a value at the top": {`{"day": 7, "l": [1, 2]}`, "day", "l[*]", "", "7|1/7|2"},
		"skipped members":    {`[{"a": 1}, {}, {"b": 2}]`, "$[*].a", "$[*].b", "skip_missing: true, ", "1|NULL/NULL|2"},
		"kept places":        {`[{"a": 1}, 5, {"b": 2}]`, "$[*].a", "$[*].b", "", "1|NULL/NULL|NULL/NULL|2"},
		"a filter": {`[{"o": 1, "l": []}, {"o": 2, "l": [{"k": 2, "v": 3}]}]`,
			"$[*].o", "$[*].l[?(@.k == $[-1].o)].v", "", "1|NULL/2|3"},
		"arrays of one item": {`[{"a": [1, 2], "b": [3, 4]}, {"a": [5]}]`, "$[*].a[*]", "$[*].b[*]", "", "1|3/2|4/5|NULL"},
		"uneven in one item": {`[{"a": [1, 2], "b": [3]}, {"a": [4], "b": [5, 6]}]`, "$[*].a[*]", "$[*].b[*]", "", "!finds 2 values"},
		"below any depth":    {`{"x": {"l": ` + orders + `}}`, "$..x.l[*].o", "$..x.l[*].l[*].s", "", "a|1/a|2/b|NULL"},
		"at any depth":       {`[{"o": 1, "in": {"s": 2}}, {"o": 3, "in": {"s": 4}}]`, "$..o", "$..s", "skip_missing: true, ", "1|2/3|4"},
		"crossed at depth":   {orders, "$..o", "$..s", "skip_missing: true, ", "!belong to different items"},
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "in", c.content)
			steptest.RunStep(t, fmt.Sprintf("json_input: {file: in, %sfields: [{name: x, path: %q}, {name: y, path: %q}]}",
				c.settings, c.first, c.second)).Want(t, "read", c.want)
		})
	}
}

func TestLargeDocumentIsCheckedBeforeItGivesARow(t *testing.T) {
	const rows = 5000
	filler := strings.Repeat("x", 300)
	var items, elements, want []string
	for n := range rows {
		items = append(items, fmt.Sprintf("\n{\"n\": %d, \"s\": %q}", n, filler))
		elements = append(elements, fmt.Sprintf("\n<a><n>%d</n><s>%s</s></a>", n, filler))
		want = append(want, fmt.Sprint(n, "|", n+2))
	}
	const fields = "fields: n, add_fields: {name: l, from: line}}"
	for step, text := range map[string]string{
		"json_input: {file: in, loop: '$.a[*]', " + fields: `{"a": [` + strings.Join(items, ",") + "]\n}",
		"xml_input: {file: in, loop: /r/a, " + fields:      "<r>" + strings.Join(elements, "") + "\n</r>",
	} {
		steptest.InFolder(t, "in", text)
		pipeline := "steps:\n- {name: it, on_error: {step: bad, message_field: why}, " + step + "}\n- {name: bad, dummy: {}}"
		steptest.Run(t, pipeline, engine.Options{}).WantRows(t, "it", want...)
		steptest.InFolder(t, "in", text[:len(text)-1]+"!")
		o := steptest.Run(t, pipeline, engine.Options{})
		o.WantRows(t, "it")
		steptest.WantParts(t, strings.Join(o.Rows("bad"), ""), fmt.Sprint("line ", rows+2))
	}
}
