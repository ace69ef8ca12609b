package file_test

import (
	"os"
	"strings"
	"testing"

	"gooseneck/internal/testkit/filetest"
	"gooseneck/internal/testkit/steptest"
)

func run(t *testing.T, entries string) *steptest.Outcome {
	t.Helper()
	return steptest.RunJob(t, "entries: ["+entries+"]")
}

func TestCreateFile(t *testing.T) {
	steptest.InFolder(t, "old", "kept")
	run(t, "create_file: old, create_file: {file: locks/night, must_be_new: true}").WantSuccess(t)
	run(t, "create_file: {file: locks/night, must_be_new: true}").WantError(t, "locks/night", "file exists")
	run(t, "create_file: old/inside").WantError(t, "is a file, not a folder")
	steptest.WantTree(t, ".", "locks/night=", "old=kept")
}

func TestWriteFile(t *testing.T) {
	steptest.InFolder(t, "a", "old")
	run(t, "write_file: {file: a, text: é, encoding: ISO-8859-1}, write_file: {file: a, text: '!', append: true}").WantSuccess(t)
	run(t, "write_file: {file: a, text: €, encoding: ISO-8859-1}").WantError(t, "cannot be written as ISO-8859-1")
	run(t, "write_file: {file: sub/b, text: B}").WantError(t, "its folder is missing")
	run(t, "write_file: {file: sub/b, text: B, create_folder: true}").WantSuccess(t)
	steptest.WantTree(t, ".", "a=\xe9!", "sub/b=B")
}

func TestFolderIsEmpty(t *testing.T) {
	steptest.InFolder(t, "in/sub/a.csv", "", "full/a.txt", "")
	for settings, isEmpty := range map[string]bool{
		"in": true, "{folder: in, subfolders: true}": false, "full": false, `{folder: full, mask: '.*\.csv'}`: true,
	} {
		if err := run(t, "folder_is_empty: "+settings).Err; (err == nil) != isEmpty {
			t.Errorf("%s: %v", settings, err)
		}
	}
	run(t, "folder_is_empty: gone").WantError(t, "is missing")
	run(t, "folder_is_empty: full/a.txt").WantError(t, "is a file, not a folder")
}

func TestTheEntriesWorkOnStorageThatIsNotLocal(t *testing.T) {
	steptest.InFolder(t)
	folder := filetest.Mount(t)
	steptest.RunJob(t, strings.ReplaceAll(`
entries:
  - write_file: {file: '@/in/a.csv', text: A, create_folder: true}
  - create_file: '@/in/sub/b.tmp'
  - create_folder: '@/in/hollow'
  - copy_files: {files: {from: '@/in', to: '@/copy'}, subfolders: true, empty_folders: copy}
  - file_exists: '@/copy/hollow'
  - measure_files: {files: {path: '@/copy', subfolders: true}, value: 2}
  - delete_files: {files: {path: '@/copy', mask: '.*\.tmp'}, subfolders: true}
  - zip: {from: '@/in', subfolders: true, to: '@/zips/all.zip', after: move, move_to: '@/done'}
  - zip: {from: '@/done/a.csv', depth: 0, to: '@/zips/all.zip', if_exists: append}
  - unzip: {from: '@/zips', to: '@/out', own_folder: true, keep_times: true, after: delete}
  - move_files: {files: {from: '@/done/a.csv', to: local.csv}, to_file: true}
  - delete_file: '@/done/b.tmp'
  - folder_is_empty: '@/done'
  - delete_folders: '@/in'`, "@", filetest.Root)).WantSuccess(t)
	steptest.WantTree(t, folder, "copy/a.csv=A", "out/all/a.csv=A", "out/all/bucket/done/a.csv=A", "out/all/sub/b.tmp=")
	if left, _ := os.ReadDir("."); len(left) != 1 || left[0].Name() != "local.csv" {
		t.Errorf("the working folder holds %v", left)
	}
	run(t, "shell: {script: pwd, folder: '"+filetest.Root+"'}").WantError(t, "test:// addresses cannot be used here")
}
