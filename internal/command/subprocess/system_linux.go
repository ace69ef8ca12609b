package subprocess

import (
	"os"

	"golang.org/x/sys/unix"
)

// executable returns the path of the running program, even after an upgrade has replaced its file.
func executable() (string, error) {
	const running = "/proc/self/exe"
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	named, _ := os.Stat(path) // SameFile takes nil for a different file
	actual, _ := os.Stat(running)
	if os.SameFile(named, actual) { // the real path gives the child its proper name in a list of processes
		return path, nil
	}
	return running, nil
}

// tuneChild ignores errors, since a child works without either setting.
func tuneChild() {
	// If the kernel has to kill a process for its memory, it is to choose a child and not the parent.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	// Commands that are left running in the background become children of this process, so hasRunningCommands sees them.
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// hasRunningCommands reports whether a task has left a command running. Such a child takes no further task, because killing
// it for that task's fault would kill the command too.
func hasRunningCommands() bool {
	for {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil)
		if err != nil || pid == 0 {
			return err == nil
		}
	}
}
