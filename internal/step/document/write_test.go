package document_test

import (
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func copyTo(t *testing.T, step string, options engine.Options) *steptest.Outcome {
	t.Helper()
	return steptest.Run(t,
		"steps:\n- {name: read, csv_input: {file: in, fields: [a, {name: n, type: BigNumber}]}}\n- {name: write, "+step+"}\n", options)
}

func TestWriters(t *testing.T) {
	const head = `<?xml version="1.0" encoding="ISO-8859-1"?>` + "\n<rows>\n"
	for step, want := range map[string][]string{
		"json_output: out":                          {"out", `[{"a":"<é/€","n":1.10},{"a":null,"n":2}]`},
		"json_output: {file: out.jsonl, fields: n}": {"out.jsonl", "{\"n\":1.10}\n{\"n\":2}\n"},
		"json_output: {file: old, lines: true, append: true, fields: {name: n, as: m}}": {"old", "old\n{\"m\":1.10}\n{\"m\":2}\n"},
		"json_output: {file: out, key: k, split_rows: 1, fields: a, spelling: java}":    {"out_0", `{"k":[{"a":"<é\/\u20AC"}]}`, "out_1", `{"k":[{"a":null}]}`, "out_2", ""},
		"xml_output: {file: out, encoding: ISO-8859-1, fields: [{name: n, attribute: true}, a]}": {
			"out", head + "<row n=\"1.10\"> <a>&lt;\xe9/&#8364;</a></row>\n<row n=\"2\"> <a/></row>\n</rows>\n",
		},
	} {
		for _, rows := range []int{1, 100} {
			steptest.InFolder(t, "in", "a,n\n<é/€,1.10\n,2\n", "old", "old")
			copyTo(t, step, engine.Options{BatchRows: rows}).WantRows(t, "write", "<é/€|1.10", "NULL|2")
			for i := 0; i < len(want); i += 2 {
				steptest.WantFile(t, want[i], want[i+1])
			}
		}
	}
}

func TestDocumentsAsFields(t *testing.T) {
	steptest.InFolder(t, "in", "a,n\nx,1\ny,2\nz,3\n")
	for step, want := range map[string]string{
		"add_json: {fields: n}":                         `x|1|{"n":1}/y|2|{"n":2}/z|3|{"n":3}`,
		"add_json: {fields: n, block: 2}":               `y|2|[{"n":1},{"n":2}]/NULL|NULL|[{"n":3}]`,
		"json_output: {file: out, field: j, fields: n}": `NULL|NULL|[{"n":1},{"n":2},{"n":3}]`,
		"add_json: {fields: [n, {name: a, as: n}]}":     `!two fields would be the member "n"`,
		"add_xml: {fields: {name: a, as: 'a><b'}}":      "!cannot be a name",
	} {
		copyTo(t, step, engine.Options{BatchRows: 1}).Want(t, "write", want)
	}
}

func TestTheOldFileStays(t *testing.T) {
	steptest.InFolder(t, "in", "a,n\nfine,1\n\x01,2\n", "out", "old")
	copyTo(t, "xml_output: out", engine.Options{BatchRows: 1}).WantError(t, "line 3", "U+0001")
	copyTo(t, "json_output: out", engine.Options{Preview: "write"}).WantRows(t, "write", "fine|1", "\x01|2")
	steptest.WantFile(t, "out", "old")
}

func TestTextReadsBack(t *testing.T) {
	steptest.InFolder(t)
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a <>&\"']\\/\r\n\té€😀"))).Draw(r, "text")
		if err := os.WriteFile("in", []byte(text), 0o600); err != nil {
			r.Fatal(err)
		}
		o := steptest.Run(t, `
steps:
  - {name: read, load_file: in}
  - {name: to xml, add_xml: {encoding: ISO-8859-1, declaration: true, fields: [content, {name: content, attribute: true}]}}
  - {name: to json, add_json: {spelling: java, fields: xml}}
  - {name: from json, parse_json: {field: json, fields: {name: back, path: xml}}}
  - {name: from xml, parse_xml: {field: back, loop: /row, fields: [{name: a, path: content}, {name: b, path: '@content'}]}}`, engine.Options{})
		if rows := o.Rows("from xml"); o.Err != nil || !strings.HasSuffix(rows[0], "|"+text+"|"+text) {
			r.Fatalf("got %q, %v", rows, o.Err)
		}
	})
}

func TestKettlesJSONFiles(t *testing.T) {
	tags := steptest.Tags
	for block, name := range map[string]string{"0": "out.js", "5": "out_0.js"} {
		steptest.InFolder(t)
		steptest.Run(t, steptest.KettlePipeline("DataGrid", steptest.KettleRow("a", "x/y"), "JsonOutput", tags(
			"operation_type", "writetofile", "jsonBloc", "data", "nrRowsInBloc", block, "file", tags("name", "out", "extention", "js"),
			"fields", tags("field", tags("name", "a", "element", "b")))), engine.Options{}).WantSuccess(t)
		steptest.WantFile(t, name, `{"data":[{"b":"x\/y"}]}`)
	}
}
