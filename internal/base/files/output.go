package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
)

// The modes of new files. The umask applies to both.
const (
	Shared  fs.FileMode = 0o666
	Private fs.FileMode = 0o600
)

// draftPrefix starts the name of a file that is not yet in place.
const draftPrefix = ".gooseneck-"

// DraftName returns a new name for a file that is not yet in place.
func DraftName() string { return draftPrefix + rand.Text()[:12] + ".tmp" }

// IsDraft reports whether a name is from DraftName.
func IsDraft(name string) bool { return strings.HasPrefix(name, draftPrefix) }

// maxLinks is how many symbolic links are followed in a row, as in Linux.
const maxLinks = 40

// Output is a file being written. Defer Close, and call Commit once all is written.
type Output struct {
	path    string
	draft   string   // the temporary file that replaces path, or "" when path is written in place
	file    *os.File // nil while it is released
	regular bool
	created bool // path is written in place, and was not there before
	ended   bool
	unsent  int // bytes written since the disk was last set to work
}

// writebackBytes is how much may gather before the disk is set to work, so that Commit has little left to wait for.
const writebackBytes = 8 << 20

// Create starts a file that takes the place of path at Commit; until then, what is at path stays as it is.
// A new file gets mode, and an existing one keeps its own. A symbolic link is written through. What cannot be
// replaced, such as a pipe, a device or standard output, is written in place.
func Create(path string, mode fs.FileMode) (*Output, error) {
	old, err := os.Stat(path)
	if isDescriptor(path) || err == nil && !old.Mode().IsRegular() {
		return Append(path, mode)
	}
	if err == nil {
		// A rename needs no right to the file itself, and would replace one that was made read-only to protect it.
		probe, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, cannotWrite(path, err)
		}
		probe.Close()
		mode = Private
	}
	target, err := follow(path)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	folder, _ := filepath.Split(target)
	o := &Output{path: target, draft: folder + DraftName(), regular: true}
	if o.file, err = os.OpenFile(o.draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
		return nil, cannotWrite(path, err)
	}
	if old != nil {
		keepOwner(o.file, old)
		if err := o.file.Chmod(old.Mode().Perm()); err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return nil, errors.Join(cannotWrite(path, err), o.Close())
		}
	}
	return o, nil
}

// Append starts to add to path, in place. A new file gets mode.
func Append(path string, mode fs.FileMode) (*Output, error) {
	if stream := standardStream(path); stream != nil {
		return &Output{path: path, file: stream}, nil
	}
	old, err := os.Stat(path)
	o := &Output{path: path, created: err != nil, regular: err != nil || old.Mode().IsRegular()}
	if o.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, mode); err != nil {
		return nil, cannotWrite(path, err)
	}
	return o, nil
}

// WriteFile puts data at path, as Create does.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	o, err := Create(path, mode)
	if err != nil {
		return err
	}
	defer o.Close()
	if _, err := o.Write(data); err != nil {
		return err
	}
	return o.Commit()
}

func (o *Output) Write(data []byte) (n int, err error) {
	if err = o.reopen(); err == nil {
		n, err = o.file.Write(data)
	}
	if o.unsent += n; o.unsent >= writebackBytes && o.regular && err == nil {
		startWriteback(o.file)
		o.unsent = 0
	}
	return n, cannotWrite(o.path, err)
}

// Release gives up the file's descriptor until it is next needed, so that any number of files can be under way.
func (o *Output) Release() error {
	if !o.regular {
		return nil
	}
	return cannotWrite(o.path, o.closeFile())
}

// Commit puts the file in place. When it returns, the file and its name are on disk.
func (o *Output) Commit() error {
	err := o.reopen()
	if err == nil && o.regular {
		err = o.file.Sync()
	}
	err = errors.Join(err, o.closeFile())
	if err == nil && o.draft != "" {
		err = os.Rename(o.draft, o.path)
	}
	if o.ended = err == nil; o.ended && (o.draft != "" || o.created) {
		folder, _ := filepath.Split(o.path)
		err = SyncFolder(folder + ".")
	}
	return cannotWrite(o.path, err)
}

// Close abandons a file that was not committed. After Commit it does nothing.
func (o *Output) Close() error {
	if o.ended {
		return nil
	}
	o.ended = true
	err := o.closeFile()
	if o.draft != "" {
		err = os.Remove(o.draft)
	}
	return err
}

func (o *Output) reopen() (err error) {
	switch {
	case o.ended:
		err = fs.ErrClosed
	case o.file == nil && o.draft != "":
		o.file, err = os.OpenFile(o.draft, os.O_WRONLY|os.O_APPEND, 0)
	case o.file == nil:
		o.file, err = os.OpenFile(o.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	return err
}

func (o *Output) closeFile() error {
	file := o.file
	o.file = nil
	if file == nil || standardStream(o.path) != nil {
		return nil
	}
	return file.Close()
}

// SyncFolder makes the names in a folder survive a crash.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" { // it cannot sync a folder
		return nil
	}
	folder, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) { // a drop box, which may be written but not read
		return nil
	} else if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Sync(); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

var stdoutTaken atomic.Bool

// StdoutTaken reports whether standard output has been named as a file, so that nothing else should be written there.
func StdoutTaken() bool { return stdoutTaken.Load() }

func standardStream(path string) *os.File {
	switch path {
	case Stream, "/dev/stdout", "/dev/fd/1":
		stdoutTaken.Store(true)
		return os.Stdout
	case "/dev/stderr", "/dev/fd/2":
		return os.Stderr
	}
	return nil
}

// isDescriptor reports whether path stands for a file that is already open. Replacing that would cut off its owner.
func isDescriptor(path string) bool {
	return standardStream(path) != nil || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

// follow returns where a chain of symbolic links ends, even if nothing is there yet. It cleans no path, since ..
// after a linked folder is not that folder's visible parent.
func follow(path string) (string, error) {
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil // it is no link
		}
		folder, _ := filepath.Split(path)
		if !filepath.IsAbs(target) {
			target = folder + target
		}
		path = target
	}
	return "", errors.New("its symbolic links form a loop")
}

// cannotWrite words an error by the name that the user gave, not the temporary file's.
func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: its folder is missing: %w", path, cause(err))
	}
	return fmt.Errorf("cannot write %s: %w", path, cause(err))
}

func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
