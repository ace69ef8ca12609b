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

// tempPrefix starts the name of a file that is not yet committed.
const tempPrefix = ".gooseneck-"

// TempName returns a new name for a file that is not yet committed.
func TempName() string { return tempPrefix + rand.Text()[:12] + ".tmp" }

// IsTemp reports whether a name is from TempName.
func IsTemp(name string) bool { return strings.HasPrefix(name, tempPrefix) }

// maxLinks is how many symbolic links are followed in a row, as in Linux.
const maxLinks = 40

// localOutput is an Output on the local disk.
type localOutput struct {
	path      string
	temp      string   // the temporary file that replaces path, or "" when path is written in place
	file      *os.File // nil while it is released
	regular   bool     // it is no pipe or device
	created   bool     // path is written in place, and did not exist before
	ended     bool
	unflushed int // bytes written since writeback was last started
}

// writebackBytes is how much is written before a flush is started, so that Commit has little left to wait for.
const writebackBytes = 8 << 20

// replaceLocal starts a temporary file that Commit renames to path. If path is a symbolic link, its target is replaced.
// What cannot be replaced, such as a pipe, a device or standard output, is written in place.
func replaceLocal(path string, perm fs.FileMode) (Output, error) {
	old, err := os.Stat(path)
	if isDescriptor(path) || err == nil && !old.Mode().IsRegular() {
		return writeInPlace(path, Append, perm)
	}
	if err == nil {
		// A rename needs no right to the file itself, and would replace one that was made read-only to protect it.
		probe, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, cannotWrite(path, err)
		}
		probe.Close()
		perm = Private // until it has the old file's owner
	}
	target, err := followLinks(path)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	folder, _ := filepath.Split(target)
	o := &localOutput{path: target, temp: folder + TempName(), regular: true}
	o.file, err = os.OpenFile(o.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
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

var inPlaceFlags = map[WriteMode]int{Append: os.O_APPEND, Truncate: os.O_TRUNC, Exclusive: os.O_EXCL}

// writeInPlace opens path itself, in any mode but Replace.
func writeInPlace(path string, mode WriteMode, perm fs.FileMode) (Output, error) {
	if stream := standardStream(path); stream != nil {
		return &localOutput{path: path, file: stream}, nil
	}
	old, err := os.Stat(path)
	o := &localOutput{path: path, created: err != nil, regular: err != nil || old.Mode().IsRegular()}
	o.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|inPlaceFlags[mode], perm)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	return o, nil
}

func (o *localOutput) Write(data []byte) (int, error) {
	if err := o.reopen(); err != nil {
		return 0, cannotWrite(o.path, err)
	}
	n, err := o.file.Write(data)
	o.unflushed += n
	if o.unflushed >= writebackBytes && o.regular && err == nil {
		startWriteback(o.file)
		o.unflushed = 0
	}
	return n, cannotWrite(o.path, err)
}

func (o *localOutput) InPlace() bool { return o.temp == "" }

func (o *localOutput) Release() error {
	if !o.regular {
		return nil
	}
	return cannotWrite(o.path, o.closeFile())
}

func (o *localOutput) Commit() error {
	err := o.reopen()
	if err == nil && o.regular {
		err = o.file.Sync()
	}
	err = errors.Join(err, o.closeFile())
	if err == nil && o.temp != "" {
		err = os.Rename(o.temp, o.path)
	}
	o.ended = err == nil
	if o.ended && (o.temp != "" || o.created) {
		folder, _ := filepath.Split(o.path)
		err = SyncFolder(folder + ".")
	}
	return cannotWrite(o.path, err)
}

func (o *localOutput) Close() error {
	if o.ended {
		return nil
	}
	o.ended = true
	err := o.closeFile()
	if o.temp != "" {
		err = os.Remove(o.temp)
	}
	return err
}

func (o *localOutput) reopen() (err error) {
	switch {
	case o.ended:
		err = fs.ErrClosed
	case o.file == nil && o.temp != "":
		o.file, err = os.OpenFile(o.temp, os.O_WRONLY|os.O_APPEND, 0)
	case o.file == nil:
		o.file, err = os.OpenFile(o.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	return err
}

func (o *localOutput) closeFile() error {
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
	}
	if err != nil {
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

// followLinks returns where a chain of symbolic links ends, even if nothing is there yet. It does not clean
// the path, since .. after a linked folder means the parent of the link's target.
func followLinks(path string) (string, error) {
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

// cannotWrite puts the name that the user gave in an error, in place of the temporary file's.
func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: its folder is missing: %w", path, cause(err))
	}
	return fmt.Errorf("cannot write %s: %w", path, cause(err))
}
