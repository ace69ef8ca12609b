package files

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback starts to flush what was written, and does not wait. A failure shows when the file is synced.
func startWriteback(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
