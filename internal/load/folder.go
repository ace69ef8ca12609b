package load

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Folder is the only folder whose files a run may call; see engine.Services.Callable.
type Folder struct{ path string } // absolute, and through no link

// ErrOutside is the error for a file that a Folder does not hold.
var ErrOutside = errors.New("it is outside the folder that is served")

// NewFolder returns the folder at a path.
func NewFolder(path string) (Folder, error) {
	path, err := resolved(path)
	if info, _ := os.Stat(path); err == nil && (info == nil || !info.IsDir()) {
		err = fmt.Errorf("%s is not a folder", path)
	}
	return Folder{path}, err
}

func resolved(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// Holds reports whether a file or folder is there, and is not a link to the outside.
func (f Folder) Holds(path string) bool {
	path, err := resolved(path)
	if err == nil {
		path, err = filepath.Rel(f.path, path)
	}
	return err == nil && filepath.IsLocal(path)
}

// Find takes the whole path of a file in the folder, or its path from there, as in a repository. Its error is the
// same for a file that is outside as for one that is missing.
func (f Folder) Find(name string, isJob bool) (string, error) {
	for _, candidate := range []string{filepath.Join(f.path, name), name} {
		if path, _, err := Locate(candidate, isJob); err == nil && f.Holds(path) {
			return filepath.Abs(path)
		}
	}
	return "", errors.New("there is no such file in the folder that is served")
}
