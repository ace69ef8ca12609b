package subprocess

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// ExitError says why a child ended before its task did. The message can quote a panic, and so may hold a secret.
type ExitError struct {
	Message     string
	OutOfMemory bool // the same task would most likely end the same way again
}

func (e *ExitError) Error() string { return e.Message }

func formatSize(size int64) string { return humanize.IBytes(uint64(size)) }

const lessMemory = "look for a script or an expression that builds ever larger values"

func overLimit(limit int64) *ExitError {
	const format = "the run was killed because it needed more than its %s of memory; raise --run-memory, or %s"
	return &ExitError{Message: fmt.Sprintf(format, formatSize(limit), lessMemory), OutOfMemory: true}
}

func overTotal(used, limit int64) *ExitError {
	const format = "the run was killed because all runs together needed more than the %s of memory that this machine has for them, " +
		"and it was the largest, at %s; run fewer at once, give the machine more memory, or %s"
	return &ExitError{Message: fmt.Sprintf(format, formatSize(limit), formatSize(used), lessMemory), OutOfMemory: true}
}

func didNotStop(timeout time.Duration) *ExitError {
	return &ExitError{Message: fmt.Sprintf("the run was killed because it had not ended %s after it was told to stop", timeout)}
}

// exitError explains the exit of a child that had a task.
func (p *process) exitError(limits Limits) *ExitError {
	state := p.command.ProcessState
	crash := p.stderr.crash
	switch {
	case p.killed.Load() != nil:
		return p.killed.Load()
	case state.ExitCode() == exitOverLimit:
		return overLimit(limits.Memory)
	case strings.Contains(crash, "out of memory") || strings.Contains(crash, "cannot allocate memory"):
		const format = "the run needed more memory than the system would give it (--run-memory is %s); %s"
		return &ExitError{Message: fmt.Sprintf(format, formatSize(limits.Memory), lessMemory), OutOfMemory: true}
	case crash != "":
		const format = "the run's process crashed (%s); please report this, with the stack trace from the server's standard error"
		return &ExitError{Message: fmt.Sprintf(format, crash)}
	case !state.Exited():
		return &ExitError{Message: fmt.Sprintf("the run's process was ended from outside (%s), as when the system is out of memory", state)}
	}
	return &ExitError{Message: fmt.Sprintf("the run's process ended unexpectedly (%s); see the server's standard error", state)}
}

// crashReader passes a child's standard error on, and remembers the line in which the Go runtime says why it has crashed.
type crashReader struct {
	line  []byte // the start of the current line
	crash string
}

const maxCrashBytes = 1000

func (r *crashReader) Write(data []byte) (int, error) {
	_, _ = os.Stderr.Write(data) // the child must go on even if nobody reads this
	for piece := range bytes.Lines(data) {
		r.line = append(r.line, piece[:min(len(piece), maxCrashBytes-len(r.line))]...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			r.endLine()
		}
	}
	return len(data), nil
}

func (r *crashReader) endLine() {
	for _, start := range []string{"panic: ", "fatal error: ", "SIGSEGV: ", "SIGBUS: ", "SIGABRT: "} {
		if bytes.HasPrefix(r.line, []byte(start)) {
			r.crash = strings.TrimSpace(string(r.line))
		}
	}
	r.line = r.line[:0]
}
