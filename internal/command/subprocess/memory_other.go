//go:build !linux && !darwin && !windows

package subprocess

func machineMemory() int64 { return 0 }
