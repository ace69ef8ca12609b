package file_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "gooseneck/internal/entry/all"
	"gooseneck/internal/testkit/steptest"
)

var tags = steptest.Tags

// Every case runs in a folder of its own, and names nothing outside it.
func TestFiles(t *testing.T) {
	start := []string{"in/a.csv=A", "in/b.txt=BB", "in/sub/a.csv=S", "out/a.csv=old"}
	for _, c := range []struct {
		name, job string
		failure   string
		want      []string // nil if nothing changes
	}{
		{"a copy replaces nothing by default", `copy_files: {files: {from: in, to: out}}`, "is there already", nil},
		{"keep going", `copy_files: {files: {from: in, to: out}, keep_going: true}`, "is there already", append(start[:4:4], "out/b.txt=BB")},
		{"tolerated", `copy_files: {files: {from: in, to: out}, fail_at: 2}`, "", append(start[:4:4], "out/b.txt=BB")},
		{"simulated", `move_files: {files: {from: in, to: new}, simulate: true}`, "", nil},
		{"stamp", `move_files: {files: {from: in/b.txt, to: out}, date_in_name: "'_x'"}`, "",
			[]string{"in/a.csv=A", "in/sub/a.csv=S", "out/a.csv=old", "out/b_x.txt=BB"}},
		{"onto itself", `move_files: {files: {from: in, to: in}, if_exists: delete_source}`, "the same file", nil},
		{"flattening loses nothing", `move_files: {files: {from: in, to: out, mask: a.csv}, subfolders: true, flatten: true, if_exists: overwrite}`,
			"has just been moved", []string{"in/b.txt=BB", "in/sub/a.csv=S", "out/a.csv=A"}},
		{"a folder is no file", `copy_files: {files: {from: in, to: x.csv}, to_file: true}`, "needs a file", nil},
		{"empty folder name", `delete_folders: "in/${EMPTY}"`, "${EMPTY} is empty", nil},
		{"empty mask", `delete_files: {files: {path: in, mask: "${EMPTY}"}}`, "${EMPTY} is empty", nil},
		{"empty source", `move_files: {files: {from: "in/${EMPTY}", to: new}}`, "${EMPTY} is empty", nil},
		{"empty suffix", `delete_folders: "in${EMPTY}"`, "", []string{"out/a.csv=old"}},
		{"the working folder", `delete_folders: in/..`, "working folder", nil},
		{"all of the working folder", `delete_files: {files: ., subfolders: true}`, "working folder", nil},
		{"some of the working folder", `delete_files: {files: {path: ., mask: '.*\.csv'}, subfolders: true}`, "", []string{"in/b.txt=BB"}},
		{"a full folder is no file", `delete_file: in`, "not empty", nil},
		{"forget", `add_result_files: in}, {process_result_files: {action: forget, mask: a.*}}, {name: rest, process_result_files: delete`, "",
			[]string{"in/a.csv=A", "in/sub/a.csv=S", "out/a.csv=old"}},
		{"size", `measure_files: {files: in, measure: bytes, value: 3}`, "", nil},
		{"measuring what is missing", `measure_files: {files: nowhere, value: 0}`, "no such file", nil},
		{"stable", `wait_for_file: {file: in/a.csv, every: 1ms, until_stable: true}`, "", nil},
		{"timeout", `wait_for_file: {file: never, timeout: 2ms}`, "has not appeared", nil},
		{"optional", `wait_for_file: {file: never, timeout: 2ms, optional: true}`, "", nil},
		{"not local", steptest.KettleJob("FILE_EXISTS", tags("filename", "hdfs://${HOST}/a")), "hdfs:// addresses are not supported", nil},
		{"backslashes", steptest.KettleJob("DELETE_FILE", tags("filename", `in\sub\a.csv`)), "", []string{"in/a.csv=A", "in/b.txt=BB", "out/a.csv=old"}},
		{"Kettle's wait", steptest.KettleJob("WAIT_FOR_FILE", tags("filename", "in/b.txt", "maximum_timeout", "0", "check_cycle_time", "5", "add_filename_result", "Y"),
			"DELETE_RESULT_FILENAMES", tags("specify_wildcard", "Y", "wildcard", "x"), "COPY_MOVE_RESULT_FILENAMES", tags("action", "delete")), "",
			[]string{"in/a.csv=A", "in/sub/a.csv=S", "out/a.csv=old"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			steptest.InFolder(t, strings.Split(strings.Join(start, "="), "=")...)
			if !strings.HasPrefix(c.job, "<") {
				c.job = "entries: [{" + c.job + "}]"
			}
			outcome := steptest.RunJob(t, c.job, "EMPTY", "")
			if c.failure == "" {
				outcome.WantSuccess(t)
			} else {
				outcome.WantError(t, c.failure)
			}
			if c.want == nil {
				c.want = start
			}
			steptest.WantTree(t, ".", c.want...)
		})
	}
}

func TestRenameKeepsEveryFile(t *testing.T) {
	steptest.InFolder(t, "in/1/a.csv", "1", "in/2/a.csv", "2", "in/3/a.csv", "3")
	steptest.RunJob(t, `entries: [move_files: {files: {from: in, to: out}, subfolders: true, flatten: true, if_exists: rename}]`).WantSuccess(t)
	if moved, _ := filepath.Glob("out/a*.csv"); len(moved) != 3 {
		t.Errorf("moved to %q", moved)
	}
}

func TestRemovingStaysOutOfLinkedFolders(t *testing.T) {
	steptest.InFolder(t, "work/a.tmp", "", "precious/b.tmp", "kept")
	if err := os.Symlink("../precious", "work/link"); err != nil {
		t.Fatal(err)
	}
	steptest.RunJob(t, `
entries:
  - move_files: {files: {from: work, to: moved, mask: b.*}, subfolders: true}
  - delete_files: {files: work, subfolders: true}
  - delete_folders: work`).WantSuccess(t)
	steptest.WantTree(t, ".", "precious/b.tmp=kept")
}

func TestPathsFromRowsAndEmptyFolders(t *testing.T) {
	steptest.InFolder(t, "in/a.csv", "A", "rows.yaml", `
steps:
  - data_grid: {fields: [from, to], rows: [[in, out]]}
  - rows_to_result:`)
	steptest.RunJob(t, `
entries:
  - create_folder: in/hollow
  - pipeline: rows.yaml
  - measure_files: {from_rows: from, value: 1}
  - copy_files: {from_rows: true, subfolders: true, empty_folders: copy}
  - delete_folders: {from_rows: true}
  - file_exists: out/hollow`).WantSuccess(t)
	steptest.WantTree(t, "out", "a.csv=A")
	if _, err := os.Stat("in"); err == nil {
		t.Error("in is still there")
	}
}

func TestAPathInAResultRowIsText(t *testing.T) {
	steptest.InFolder(t, "in/other/a", "A", "in/${NONE:-other}/a", "B", "paths.csv", "path,mask\nin/${NONE:-other}/a,\n", "rows.yaml", `
steps:
  - csv_input: paths.csv
  - rows_to_result:`)
	steptest.RunJob(t, `
entries:
  - pipeline: rows.yaml
  - delete_files: {from_rows: true}`).WantSuccess(t)
	steptest.WantTree(t, "in/other", "a=A")
}

func TestCheckXML(t *testing.T) {
	steptest.InFolder(t, "in/bad.xml", "<a>\n<b></a>", "in/good.xml", "\ufeff<a><b/>text</a>", "in/two.xml", "<a/><a/>")
	steptest.RunJob(t, `entries: [check_xml: in/good.xml]`).WantSuccess(t)
	steptest.RunJob(t, `entries: [check_xml: in]`).WantError(t, "bad.xml: not valid XML at line 2")
	steptest.RunJob(t, steptest.KettleJob("XML_WELL_FORMED", tags("success_condition", "success_when_at_least", "nr_errors_less_than", "1",
		"resultfilenames", "only_bad_formed_filenames", "fields", tags("field", tags("source_filefolder", "in", "wildcard", `.*\.xml`))),
		"COPY_MOVE_RESULT_FILENAMES", tags("action", "delete"))).WantSuccess(t)
	steptest.WantTree(t, "in", "good.xml=\ufeff<a><b/>text</a>")
}
