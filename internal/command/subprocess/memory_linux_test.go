package subprocess

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestCgroupLimits(t *testing.T) {
	mount := t.TempDir()
	for name, text := range map[string]string{
		"system.slice/etl.service/memory.max": "max\n",
		"system.slice/memory.max":             "2048\n",
		"memory/memory.limit_in_bytes":        "1024\n",
	} {
		path := filepath.Join(mount, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for groups, want := range map[string][]int64{
		"0::/system.slice/etl.service\n":                          {2048},
		"5:cpu:/system.slice\n4:blkio,memory:/docker/abc\n0::/\n": {1024},
		"": nil,
	} {
		if got := cgroupLimits(mount, groups); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", groups, got, want)
		}
	}
}
