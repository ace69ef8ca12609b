//go:build !linux

package subprocess

import "os"

func executable() (string, error) { return os.Executable() }

func tuneChild() {}

func hasRunningCommands() bool { return false }

// residentMemory is unknown here, so only the child's own check enforces its limit.
func residentMemory(int) int64 { return 0 }
