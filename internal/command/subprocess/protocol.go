// Package subprocess runs tasks in child processes, so that a task which crashes, hangs or fills the memory harms no other.
//
// A [Pool] starts copies of the running program, whose main function calls [Serve] when [IsChild] says so. Parent and child
// exchange gob messages over two pipes. A child does one task at a time, and is used again if that task ended cleanly.
//
// The memory limit is enforced by measuring, not by an rlimit. Commands that a task starts would inherit an rlimit, and the Go
// runtime does not always say why it died when it meets one.
package subprocess

import (
	"context"
	"encoding/gob"
)

// Task is work for a child process. Its exported fields are sent to the child, where Run is called.
// Of the error that Run returns, only the text comes back, as a Reason.
type Task interface {
	Run(ctx context.Context, parent *Parent) (result any, err error)
}

// Register makes the types of values known to both sides. Every task, result, event, question and answer needs it.
func Register(values ...any) {
	for _, value := range values {
		gob.Register(value)
	}
}

// Reason is an error that is only text, so errors.Is recognises it on the other side of the pipe too.
type Reason string

func (r Reason) Error() string { return string(r) }

type messageKind int

const (
	// From the parent.
	taskMessage messageKind = iota
	stopMessage
	answerMessage
	// From the child.
	eventMessage
	questionMessage
	resultMessage
)

type message struct {
	Kind     messageKind
	Body     any
	Limits   Limits // with a task
	Reason   Reason // why the task is to stop, or why it has failed
	Reusable bool   // with a result: the child can take another task
}

const (
	// pipesVariable marks a process as a child, and names the two pipes that it has inherited.
	pipesVariable = "GOOSENECK_CHILD_PIPES"
	// childFlag tells whoever lists the processes what a child is. A program that does not call Serve is likely to refuse it.
	childFlag = "--child-process"
	// exitOverLimit is the exit code of a child that has found itself over its memory limit.
	exitOverLimit = 86
)
