package subprocess

import (
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// job is the job object that holds a child and its commands. Only the child has a handle to it, so all of them end when it does.
var job windows.Handle

// prepareCommand hands two pipes to a child, and returns their handles. Ctrl-C does not reach the child's process group.
func prepareCommand(command *exec.Cmd, input, output *os.File) (inputHandle, outputHandle uintptr) {
	pipes := []syscall.Handle{syscall.Handle(input.Fd()), syscall.Handle(output.Fd())} // os.Pipe has made them inheritable
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP, AdditionalInheritedHandles: pipes}
	return input.Fd(), output.Fd()
}

// becomeChild ignores errors: without a job object the child still works, and only its commands may outlive it.
func becomeChild(_, _ uintptr) {
	job, _ = windows.CreateJobObject(nil, nil)
	setJobLimits(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
	_ = windows.AssignProcessToJobObject(job, windows.CurrentProcess())
}

func setJobLimits(flags uint32) {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	size := uint32(unsafe.Sizeof(limits))
	_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), size)
}

func killGroup(child *os.Process) {
	_ = child.Kill() // it fails only if the child has exited
}

// killOwnGroup has nothing to do, since the job object closes when the child exits.
func killOwnGroup() {}

// releaseGroup lets the child's commands outlive it.
func releaseGroup() { setJobLimits(0) }
