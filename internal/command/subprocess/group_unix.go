//go:build unix

package subprocess

import (
	"os"
	"os/exec"
	"syscall"
)

// prepareCommand hands two pipes to a child, and returns the numbers that they have there. The child gets a session of its own.
// So Ctrl-C does not reach it, and the commands that it starts are in its process group, where they can be killed with it.
func prepareCommand(command *exec.Cmd, input, output *os.File) (inputNumber, outputNumber uintptr) {
	command.ExtraFiles = []*os.File{input, output}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return 3, 4
}

func becomeChild(input, output uintptr) {
	syscall.CloseOnExec(int(input))
	syscall.CloseOnExec(int(output))
}

func killGroup(child *os.Process) {
	_ = syscall.Kill(-child.Pid, syscall.SIGKILL) // it fails only if all have exited
}

func killOwnGroup() {
	_ = syscall.Kill(-os.Getpid(), syscall.SIGKILL) // it does not return
}

// releaseGroup has nothing to do, since a process group outlives its leader.
func releaseGroup() {}
