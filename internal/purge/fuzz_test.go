package purge_test

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gooseneck/internal/db"
	"gooseneck/internal/purge"
	"gooseneck/internal/testkit/dbtest"
)

// damage deletes from a small family, lets change spoil one file of the run, and undoes it.
func damage(t *testing.T, name string, change func([]byte) []byte) (before, after []string, err error) {
	d := dbtest.New(t, dbtest.SQLite)
	d.Exec("PRAGMA synchronous = off")
	family(d, "ON DELETE SET NULL")
	before = contents(d, "parent", "child")
	r := remove(t, d, ids(1, 2), "table: parent, commit: row")
	path := filepath.Join(filepath.Dir(r.receipt.Archive), name)
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, change(data), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	_, err = r.tryUndo(purge.Decisions{})
	return before, contents(d, "parent", "child"), err
}

func splice(data []byte, at uint16, cut uint8, put []byte) []byte {
	from := int(at) % len(data)
	return slices.Replace(data, from, min(from+int(cut), len(data)), put...)
}

// FuzzDamagedRun holds that an undo which reports no error has put back exactly what went.
func FuzzDamagedRun(f *testing.F) {
	f.Add(true, uint16(40), uint8(1), []byte("x"))
	f.Add(false, uint16(700), uint8(255), []byte{})
	f.Fuzz(func(t *testing.T, archive bool, at uint16, cut uint8, put []byte) {
		name := map[bool]string{true: "archive", false: "journal"}[archive]
		before, after, err := damage(t, name, func(data []byte) []byte { return splice(data, at, cut, put) })
		if err == nil && !slices.Equal(before, after) {
			t.Errorf("after undo:\n%q\nbefore:\n%q", after, before)
		}
	})
}

func TestJournalThatHasLostLinesIsRefused(t *testing.T) {
	for lost := 1; lost <= 3; lost++ {
		_, _, err := damage(t, "journal", func(data []byte) []byte {
			lines := slices.Collect(bytes.Lines(data))
			return bytes.Join(lines[:len(lines)-lost], nil)
		})
		if err == nil || !strings.Contains(err.Error(), "lists less than its receipt") {
			t.Errorf("with %d lines lost: %v", lost, err)
		}
	}
}

// FuzzEditedJournal mends the checksums, so that the damage reaches what reads the entries. That must not crash, or
// touch the rows that were never deleted.
func FuzzEditedJournal(f *testing.F) {
	f.Add(uint16(600), uint8(1), []byte("-9"))
	f.Fuzz(func(t *testing.T, at uint16, cut uint8, put []byte) {
		before, after, _ := damage(t, "journal", func(data []byte) (mended []byte) {
			for line := range bytes.Lines(splice(data, at, cut, put)) {
				_, entry, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" "))
				mended = fmt.Appendf(mended, "%08x %s\n", crc32.ChecksumIEEE(entry), entry)
			}
			return mended
		})
		if last := before[len(before)-1]; !slices.Contains(after, last) {
			t.Errorf("%q is gone", last)
		}
	})
}

func FuzzArchivedLines(f *testing.F) {
	f.Add([]byte("a\t\\N\n"), []byte(`\N`))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		db.ParseLines(a)
		row := db.Row{append([]byte{}, a...), nil, append([]byte{}, b...)}
		got := db.ParseLines(db.AppendLine(db.AppendLine(nil, row), row))
		if len(got) != 2 || !slices.EqualFunc(got[1], row,
			func(x, y []byte) bool { return bytes.Equal(x, y) && (x == nil) == (y == nil) }) {
			t.Errorf("%q came back as %q", row, got)
		}
	})
}
