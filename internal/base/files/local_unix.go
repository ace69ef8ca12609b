//go:build unix

package files

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// keepOwner gives file the owner and group of old, as far as this user may.
func keepOwner(file *os.File, old fs.FileInfo) {
	stat, ok := old.Sys().(*syscall.Stat_t)
	if !ok {
		return
	}
	if err := file.Chown(int(stat.Uid), int(stat.Gid)); err != nil {
		_ = file.Chown(-1, int(stat.Gid)) // only root may give a file away, but others may still set its group
	}
}

func isCrossDevice(err error) bool { return errors.Is(err, syscall.EXDEV) }

// localAccess reports whether this user may read and write a file.
func localAccess(path string) (read, write bool) {
	return unix.Access(path, unix.R_OK) == nil, unix.Access(path, unix.W_OK) == nil
}
