package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gooseneck/internal/base/pattern"
)

// Selection is the settings that choose one file, or those in a folder.
type Selection struct {
	Path       string `setting:"required,short" role:"file" doc:"A file, or a folder of them. A lone - is standard input."`
	Mask       string `role:"pattern" doc:"In a folder: a regular expression that the whole of a file's name must match, such as sales_.*\\.csv."`
	Exclude    string `role:"pattern" doc:"A regular expression for the names to leave out of those that mask chooses."`
	Subfolders bool   `doc:"Applies mask in the folders below, too."`
	Optional   bool   `doc:"Allows the file to be missing, or mask to choose none."`
}

// Check compiles the masks.
func (s Selection) Check() error {
	_, err := NewMatcher(s.Mask, s.Exclude)
	return err
}

// List returns the chosen paths, sorted. Finding none is an error unless the selection is optional.
func (s Selection) List() ([]string, error) {
	path, err := Path(s.Path)
	if err != nil || path == Stream {
		return []string{path}, err
	}
	if s.Mask == "" && strings.HasSuffix(filepath.ToSlash(path), "/") { // as ${FOLDER}/${NAME} does when NAME is empty
		return nil, fmt.Errorf("%s lacks a file's name; for all the files of the folder, give the mask .*", path)
	}
	found, err := Search{Mask: s.Mask, Exclude: s.Exclude, Subfolders: s.Subfolders}.At(path)
	switch {
	case s.Optional && errors.Is(err, ErrMissing):
		return nil, nil
	case err != nil || found != nil || s.Optional:
		return found, err
	case s.Mask == "":
		return nil, fmt.Errorf("the folder %s holds no file; if that may happen, make it optional", path)
	}
	return nil, fmt.Errorf("no file in %s matches %s; if that may happen, make it optional", path, s.Mask)
}

// Matcher reports whether a name is chosen.
type Matcher func(name string) (bool, error)

// NewMatcher chooses the names that match mask and not exclude. An empty mask matches all.
func NewMatcher(mask, exclude string) (Matcher, error) {
	wanted, err := pattern.Compile(mask)
	if err != nil {
		return nil, fmt.Errorf("mask is a regular expression, in which .* stands for any text: %w", err)
	}
	unwanted, err := pattern.Compile(exclude)
	if err != nil {
		return nil, fmt.Errorf("exclude: %w", err)
	}
	return func(name string) (bool, error) {
		if chosen, err := wanted.Match(name); !chosen && mask != "" {
			return false, err
		}
		excluded, err := unwanted.Match(name)
		return !excluded && err == nil, err
	}, nil
}

// Filter returns the paths whose last name is chosen.
func (m Matcher) Filter(paths []string) (chosen []string, err error) {
	for _, path := range paths {
		if matches, err := m(filepath.Base(path)); err != nil {
			return nil, err
		} else if matches {
			chosen = append(chosen, path)
		}
	}
	return chosen, nil
}

// Kind is what a search finds. The empty kind is files.
type Kind string

// The kinds of things to find.
const (
	OnlyFiles       Kind = "files"
	OnlyFolders     Kind = "folders"
	FilesAndFolders Kind = "both"
)

// Choices lists the kinds of things to find.
func (Kind) Choices() []string { return []string{"files", "folders", "both"} }

// Search finds what a folder holds. It never finds a file that Create has not yet put in place.
type Search struct {
	Mask, Exclude string
	Subfolders    bool
	Kind          Kind
	// Removes says that the files are to be deleted or moved away. The search then stays out of linked folders, and
	// keeps to MayRemoveFrom, or with no mask to MayRemove.
	Removes bool
}

// ErrMissing says that nothing is at the path where a search starts.
var ErrMissing = fmt.Errorf("%w", syscall.ENOENT)

// At returns the sorted paths of what it finds in a folder. If path is a file, that is all that it finds.
func (s Search) At(path string) ([]string, error) {
	matches, err := NewMatcher(s.Mask, s.Exclude)
	if err != nil {
		return nil, err
	}
	info, err := Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info == nil:
		return nil, cannotRead(path, ErrMissing)
	case !info.IsDir():
		return []string{path}, nil
	case s.Removes && s.Mask == "":
		err = MayRemove(path)
	case s.Removes:
		err = MayRemoveFrom(path)
	}
	if err != nil {
		return nil, err
	}
	found, err := s.walk(path, []fs.FileInfo{info})
	if err != nil {
		return nil, err
	}
	slices.Sort(found)
	return matches.Filter(found)
}

// walk never goes back into the folders that it is inside.
func (s Search) walk(folder string, inside []fs.FileInfo) (found []string, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, cannotRead(folder, err)
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		var info fs.FileInfo
		if !entry.Type().IsRegular() {
			info, _ = os.Stat(path) // a broken link counts as a file, and fails whoever reads it
		}
		isFolder := info != nil && info.IsDir()
		if (s.Kind == FilesAndFolders || isFolder == (s.Kind == OnlyFolders)) && !IsDraft(entry.Name()) {
			found = append(found, path)
		}
		if !isFolder || !s.Subfolders || !entry.IsDir() && s.Removes ||
			slices.ContainsFunc(inside, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }) {
			continue
		}
		below, err := s.walk(path, append(inside, info))
		if err != nil {
			return nil, err
		}
		found = append(found, below...)
	}
	return found, nil
}

func cannotRead(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot read %s: %w", path, cause(err))
}
