//go:build !linux

package files

import "os"

// startWriteback does nothing here: the operating system decides when to flush.
func startWriteback(*os.File) {}
