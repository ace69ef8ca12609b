package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gooseneck/internal/base/vars"
)

func TestNotesSurviveACrashAtAnyByte(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	job, err := createFolder(t.TempDir(), Request{})
	check(err)
	open := func() *notebook {
		n := &notebook{job: job, name: "task", secrets: &vars.Secrets{}}
		check(n.open())
		return n
	}
	first := open()
	check(first.jot(note{Delete: 1}))
	rows, err := first.put([]byte("rows"))
	check(err)
	intact := first.size
	check(first.jot(note{Delete: 2}))
	check(first.file.Close())
	path := job.path(filepath.Join(workFolder, "task"))
	whole, err := os.ReadFile(path)
	check(err)

	for cut := int(intact); cut < len(whole); cut += 1 + (cut-int(intact))/headerSize {
		for _, left := range [][]byte{whole[:cut], slices.Concat(whole[:cut], slices.Repeat([]byte{0xff}, len(whole)-cut))} {
			check(os.WriteFile(path, left, 0o600))
			second := open()
			check(second.jot(note{Delete: 3}))
			check(second.file.Close())
			third := open()
			var got []byte
			check(third.get(rows, &got))
			check(third.file.Close())
			if !slices.Equal(third.past.deletes, []int{1, 3}) || string(got) != "rows" {
				t.Fatalf("after a cut at %d there are the deletes %v and %q", cut, third.past.deletes, got)
			}
		}
	}
}
