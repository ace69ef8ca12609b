package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gooseneck/internal/base/vars"
)

func TestCheckpointsSurviveACrashAtAnyByte(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	job, err := createFolder(t.TempDir(), Request{})
	check(err)
	open := func() (*taskFile, progress) {
		file, earlier, err := openTaskFile(job, "task", &vars.Secrets{})
		check(err)
		return file, earlier
	}
	first, _ := open()
	check(first.checkpoint(checkpoint{Delete: 1}))
	rows, err := first.put([]byte("rows"))
	check(err)
	intact := first.size
	check(first.checkpoint(checkpoint{Delete: 2}))
	check(first.file.Close())
	path := job.path(filepath.Join(workFolder, "task"))
	whole, err := os.ReadFile(path)
	check(err)

	for cut := int(intact); cut < len(whole); cut += 1 + (cut-int(intact))/headerSize {
		for _, left := range [][]byte{whole[:cut], slices.Concat(whole[:cut], slices.Repeat([]byte{0xff}, len(whole)-cut))} {
			check(os.WriteFile(path, left, 0o600))
			second, _ := open()
			check(second.checkpoint(checkpoint{Delete: 3}))
			check(second.file.Close())
			third, earlier := open()
			var got []byte
			check(third.get(rows, &got))
			check(third.file.Close())
			if !slices.Equal(earlier.deletes, []int{1, 3}) || string(got) != "rows" {
				t.Fatalf("after a cut at %d there are the deletes %v and %q", cut, earlier.deletes, got)
			}
		}
	}
}
