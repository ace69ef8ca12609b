package files_test

import (
	"os"
	"path/filepath"
	"testing"

	"gooseneck/internal/base/files"
)

// These tests only ask the guards, which change nothing.
func TestGuardsOnRemoving(t *testing.T) {
	top := t.TempDir()
	for _, folder := range []string{"project/work/sub", "users/ann", "other"} {
		if err := os.MkdirAll(filepath.Join(top, folder), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(filepath.Join(top, "project"), filepath.Join(top, "other/link")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(top, "project/work"))
	t.Setenv("HOME", filepath.Join(top, "users/ann"))
	for path, allowed := range map[string]bool{
		"/": false, "//": false, "/.": false, ".": false, "./": false, "..": false, "sub/..": false, top: false,
		top + "/users": false, top + "/users/ann/": false, top + "/other/link": false, top + "/other/link/work": false,
		"sub": true, top + "/other": true, "missing": true,
	} {
		if err := (files.System{}).MayRemove(t.Context(), path); (err == nil) != allowed {
			t.Errorf("MayRemove(%q) = %v", path, err)
		}
	}
	for path, allowed := range map[string]bool{"/": false, "/..": false, ".": true, top: true} {
		if err := files.MayRemoveFrom(path); (err == nil) != allowed {
			t.Errorf("MayRemoveFrom(%q) = %v", path, err)
		}
	}
}
