package subprocess

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

func machineMemory() int64 {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return 0
	}
	size := int64(info.Totalram) * int64(info.Unit)
	groups, _ := os.ReadFile("/proc/self/cgroup") // without it there is no limit
	return slices.Min(append(cgroupLimits("/sys/fs/cgroup", string(groups)), size))
}

// cgroupLimits returns the memory limits of a process's control group and of those above it, in version 1 or 2. Inside a
// container the root of the mount is the process's own group, and the folders that its path names do not exist.
func cgroupLimits(mount, groups string) (limits []int64) {
	for line := range strings.Lines(groups) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3) // a number, the controllers and the path
		if len(fields) < 3 {
			continue
		}
		root, file := mount, "memory.max"
		if slices.Contains(strings.Split(fields[1], ","), "memory") {
			root = path.Join(mount, "memory")
			file = "memory.limit_in_bytes"
		} else if fields[1] != "" {
			continue
		}
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			text, _ := os.ReadFile(path.Join(root, group, file))
			limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
			if err == nil { // otherwise the file is missing, or says "max"
				limits = append(limits, limit)
			}
			if group == "/" {
				break
			}
		}
	}
	return limits
}

// residentMemory returns how much memory a process occupies, apart from files such as the program itself. It is 0 if unknown.
func residentMemory(pid int) int64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	var mapped, resident, ofFiles int64
	if _, err := fmt.Sscan(string(text), &mapped, &resident, &ofFiles); err != nil {
		return 0
	}
	return (resident - ofFiles) * int64(os.Getpagesize())
}
