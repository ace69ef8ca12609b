package subprocess

import "golang.org/x/sys/unix"

func machineMemory() int64 {
	size, _ := unix.SysctlUint64("hw.memsize") // a failure gives 0
	return int64(size)
}
