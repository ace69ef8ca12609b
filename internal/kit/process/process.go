// Package process is how steps, job entries and scripts run other programs.
package process

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"time"

	"gooseneck/internal/engine"
	"gooseneck/internal/kit/preview"
)

// Command is a program to run. No shell reads its arguments.
type Command struct {
	Args           []string // the program, and then its arguments
	Dir            string   // its working folder, a local path; the default is ours
	Env            []string // its environment as NAME=value; the default is ours
	Stdout, Stderr io.Writer
	// AwaitOutput waits for as long as any process that the program has left running keeps its output open.
	// Without it, that wait ends after outputGrace.
	AwaitOutput bool
}

const outputGrace = 2 * time.Second

// Exit says how a program ended.
type Exit struct {
	Started bool
	Status  int // -1 if it did not start, or if a signal ended it
}

// Run runs the program to its end, and kills it if ctx ends first. The error is nil only for the exit status 0.
// A preview runs nothing, and gets preview.ErrSkipped.
func (c Command) Run(ctx context.Context, env *engine.Env) (Exit, error) {
	if err := preview.Guard(env); err != nil {
		return Exit{Status: -1}, err
	}
	if len(c.Args) == 0 {
		return Exit{Status: -1}, errors.New("the command is empty")
	}
	command := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	command.Dir, command.Env = c.Dir, c.Env
	command.Stdout, command.Stderr = c.Stdout, c.Stderr
	if !c.AwaitOutput {
		command.WaitDelay = outputGrace
	}
	err := command.Run()
	if errors.Is(err, exec.ErrWaitDelay) { // the program itself has succeeded
		err = nil
	}
	return Exit{Started: command.ProcessState != nil, Status: command.ProcessState.ExitCode()}, err
}
