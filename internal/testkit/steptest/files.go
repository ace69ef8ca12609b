package steptest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"gooseneck/internal/engine"
)

// InFolder moves the test into a new folder, which is also KETTLE_HOME, and writes files there: names and texts in turn.
func InFolder(t testing.TB, namesAndTexts ...string) {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("KETTLE_HOME", dir)
	for i := 0; i < len(namesAndTexts); i += 2 {
		name := namesAndTexts[i]
		if err := os.MkdirAll(filepath.Dir(name), os.ModePerm); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(namesAndTexts[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// WantFile fails the test unless a file holds exactly this text. A file that is not there counts as empty.
func WantFile(t testing.TB, name, want string) {
	t.Helper()
	if got, _ := os.ReadFile(name); string(got) != want {
		t.Errorf("%s holds %q; want %q", name, got, want)
	}
}

// WantParts fails the test unless text holds every part.
func WantParts(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// WantTree fails the test unless a folder holds exactly these files, given as path=text in the order of their paths.
func WantTree(t testing.TB, folder string, want ...string) {
	t.Helper()
	var got []string
	err := fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(folder, path))
		got = append(got, path+"="+string(text))
		return err
	})
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%s holds %q, error %v; want %q", folder, got, err, want)
	}
}

// Zip returns an archive of the given names and texts.
func Zip(namesAndTexts ...string) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for i := 0; i < len(namesAndTexts); i += 2 {
		member, _ := w.Create(namesAndTexts[i]) // a buffer cannot fail
		fmt.Fprint(member, namesAndTexts[i+1])
	}
	w.Close()
	return packed.String()
}

// Workbook returns an .xlsx file. Each string starts a sheet, each []any is its next row, and a function changes the book.
func Workbook(t testing.TB, namesAndRows ...any) string {
	t.Helper()
	book := excelize.NewFile()
	sheet, row := "", 0
	for i, item := range namesAndRows {
		var err error
		switch item := item.(type) {
		case string:
			sheet, row = item, 0
			if i == 0 {
				err = book.SetSheetName("Sheet1", sheet)
			} else {
				_, err = book.NewSheet(sheet)
			}
		case []any:
			row++
			err = book.SetSheetRow(sheet, fmt.Sprint("A", row), &item)
		case func(*excelize.File) error:
			err = item(book)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	content, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return content.String()
}

// RunStep runs a pipeline of one step, named read.
func RunStep(t testing.TB, step string) *Outcome {
	t.Helper()
	return Run(t, "steps:\n  - name: read\n    "+step+"\n", engine.Options{})
}
