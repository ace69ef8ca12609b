package system_test

import (
	"os"
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

var tags = steptest.Tags

func TestListFiles(t *testing.T) {
	steptest.InFolder(t, "b/.hidden", "", "b/z.tar.gz", "12", "a/y", "1")
	const pick = "\n  - {name: out, select_values: {select: [nr, short_filename, ishidden, size, extension]}}"
	for _, rows := range []int{1, 100} {
		steptest.Run(t, "steps:\n  - list_files: {file: [b, a], row_field: nr}"+pick, engine.Options{BatchRows: rows}).
			WantRows(t, "out", "1|y|false|1|", "2|.hidden|true|0|", "3|z.tar.gz|false|2|gz")
	}
	steptest.Run(t, "steps:\n  - list_files: {file: [b, a], row_field: nr, limit: 2}"+pick, engine.Options{}).
		WantRows(t, "out", "1|y|false|1|", "2|.hidden|true|0|")
	steptest.Run(t, "steps:\n  - list_files: {file: nowhere, row_field: nr, allow_none: true}"+pick, engine.Options{}).WantRows(t, "out")
	steptest.Run(t, "steps: [list_files: nowhere]", engine.Options{}).WantError(t, "nowhere", "no such file")
}

func TestAPathInAFieldRefersToVariablesOnlyInAKettleFile(t *testing.T) {
	steptest.InFolder(t, "names.csv", "f\n${NONE:-other}\n", "${NONE:-other}/own/a", "", "other/strange/b", "")
	for lister, want := range map[string]string{
		"list_files: {file_field: f, subfolders: true}}, {name: out, select_values: {select: [short_filename]}": "a",
		"list_folders: {folder_field: f}}, {name: out, select_values: {select: [short_folderName]}":             "own",
	} {
		pipeline := "steps: [{name: names, csv_input: names.csv}, {from: names, " + lister + "}]"
		steptest.Run(t, pipeline, engine.Options{}).WantRows(t, "out", want)
		inKettle := steptest.Run(t, "kettle_conventions: true\n"+pipeline, engine.Options{})
		inKettle.WantRows(t, "out", map[string]string{"a": "b", "own": "strange"}[want])
	}
}

func TestCountLines(t *testing.T) {
	// The long file puts a line end across two reads.
	steptest.InFolder(t, "in/a", "1\r\n2\r\n3", "in/empty", "", "in/long", "x"+strings.Repeat("\r\n", 200_000))
	steptest.Run(t, `steps: [{name: out, count_lines: {file: in, line_end: "\r\n", files_field: files}}]`, engine.Options{}).WantRows(t, "out", "200003|3")
	steptest.Run(t, steptest.KettlePipeline("DataGrid", steptest.KettleRow("f", "in/a"), "GetFilesRowsCount",
		tags("filefield", "Y", "filename_Field", "f", "rows_count_fieldname", "n", "rowseparator_format", "LINEFEED")), engine.Options{}).
		WantRows(t, "GetFilesRowsCount", "in/a|2")
}

func TestProcessFiles(t *testing.T) {
	const pipeline = `
steps:
  - data_grid: {fields: [from, to], rows: [[a, new/a], [b, c], [c, d]]}
  - {name: move, process_files: {action: move, field: from, to_field: to}}`
	steptest.InFolder(t, "a", "A", "b", "B", "c", "C")
	steptest.Run(t, strings.Replace(pipeline, "[b, c], ", "", 1), engine.Options{Preview: "move"}).WantRows(t, "move", "a|new/a", "c|d")
	steptest.WantTree(t, ".", "a=A", "b=B", "c=C")
	steptest.Run(t, pipeline, engine.Options{}).WantError(t, "is there already")
	steptest.WantTree(t, ".", "b=B", "c=C", "new/a=A")
}

func TestRunCommand(t *testing.T) {
	steptest.InFolder(t)
	run := func(settings string, options engine.Options) *steptest.Outcome {
		return steptest.Run(t, "steps:\n  - data_grid: {fields: [x], rows: [['a; b']]}\n  - {name: out, run_command: {"+settings+"}}", options)
	}
	const fails = `command: [sh, -c, 'echo "$0"; echo two; echo bad >&2; exit 3'], arg_fields: x`
	run(fails+", errors_field: e, status_field: s, allow_failure: true", engine.Options{}).WantRows(t, "out", "a; b|a; b\ntwo|bad|3")
	run(fails, engine.Options{}).WantError(t, "status 3: bad")
	run(`command: ./missing`, engine.Options{}).WantError(t, "no such file")
	run(`command: [sleep, 60], timeout: 10ms`, engine.Options{}).WantError(t, "has not ended in 10ms")
	run(`command: [head, -c, 70000000, /dev/zero]`, engine.Options{}).WantError(t, "more than 64 MiB")
	run(`command: [touch, made]`, engine.Options{Preview: "out"}).WantRows(t, "out", "a; b|NULL")
	if _, err := os.Stat("made"); err == nil {
		t.Error("a preview ran the command")
	}
}

func TestFileExists(t *testing.T) {
	steptest.InFolder(t, "in/a b", "")
	outcome := steptest.Run(t, `
steps:
  - data_grid: {fields: [path], rows: [[in], [in/a b], ['file:in/a%20b'], [gone], [in/a b/c], [null], ['hdfs://b/o']]}
  - {name: out, file_exists: {field: path, type_field: type}, on_error: bad}
  - {name: bad, dummy: null}`, engine.Options{})
	outcome.WantRows(t, "out",
		"in|true|folder", "in/a b|true|file", "file:in/a%20b|true|file", "gone|false|NULL", "in/a b/c|false|NULL", "NULL|false|NULL")
	outcome.WantRows(t, "bad", "hdfs://b/o")
}

func TestProcessFilesOnlySimulates(t *testing.T) {
	steptest.InFolder(t, "a", "A", "b", "B")
	outcome := steptest.Run(t, `
steps:
  - data_grid: {fields: [from, to], rows: [[a, new/a], [a, b], [gone, c]]}
  - {name: move, process_files: {action: move, field: from, to_field: to, simulate: true}, on_error: bad}
  - {name: delete, from: move, process_files: {action: delete, field: from, simulate: true}}
  - {name: bad, dummy: null}`, engine.Options{})
	outcome.WantRows(t, "delete", "a|new/a")
	outcome.WantRows(t, "bad", "a|b", "gone|c")
	steptest.WantTree(t, ".", "a=A", "b=B")
}
