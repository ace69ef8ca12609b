//go:build !unix

package files

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// keepOwner has nothing to do where a file takes its rights from its folder.
func keepOwner(*os.File, fs.FileInfo) {}

// errorNotSameDevice is Windows' ERROR_NOT_SAME_DEVICE.
const errorNotSameDevice = syscall.Errno(17)

func isCrossDevice(err error) bool { return errors.Is(err, errorNotSameDevice) }

// localAccess reports whether this user may read and write a file.
func localAccess(path string) (read, write bool) {
	info, err := os.Stat(path)
	return err == nil, err == nil && info.Mode().Perm()&0o200 != 0
}
