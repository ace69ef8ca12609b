package program

import (
	"context"
	"errors"
	"log/slog"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
)

// Divisible is an entry that consists of runs, one or one for each result row, which different processes may do.
type Divisible interface {
	// Divide does what precedes the runs. The rows that they are for are those that outcome had before.
	Divide(env *engine.Env, outcome *engine.Outcome) (Division, error)
	// Run does one of them. It answers as an entry does.
	Run(ctx context.Context, env *engine.Env, part Part, outcome *engine.Outcome) (bool, error)
}

// Division is what the runs of an entry share.
type Division struct {
	PerRow, InOrder bool
	File            *flow.Pipeline // nil for a command
	Log             LogCopy
}

// Part is one run.
type Part struct {
	Row   child.Row
	File  *flow.Pipeline
	Log   *slog.Logger
	Start func(context.Context, *flow.Pipeline, engine.Options) (engine.Outcome, error) // runs the file
}

// runAll does the runs here, one after the other, until one fails.
func runAll(ctx context.Context, env *engine.Env, entry Divisible, outcome *engine.Outcome) (bool, error) {
	rows := outcome.Rows
	d, err := entry.Divide(env, outcome)
	if err != nil {
		return false, err
	}
	log, closeLog, err := d.Log.Open(env.ChildOptions().Log, env.Vars.Secrets)
	if err != nil {
		return false, err
	}
	defer closeLog()
	part := Part{File: d.File, Log: log, Start: start}
	if !d.PerRow {
		return entry.Run(ctx, env, part, outcome)
	}
	for row, err := range child.Each(rows, env.Conventions) {
		if err != nil {
			return false, err
		}
		part.Row = row
		if ok, err := entry.Run(ctx, env, part, outcome); !ok {
			return false, err
		}
	}
	return true, nil
}

func start(ctx context.Context, file *flow.Pipeline, options engine.Options) (engine.Outcome, error) {
	program, _ := engine.Compile(file, options) // Run returns its problems
	err := program.Run(ctx)
	return program.Outcome(), err
}

// Absorb gives an entry's outcome what one of its runs has left. With keepsRows, a run that leaves no rows does not
// take away those that were there.
func Absorb(outcome *engine.Outcome, result engine.Outcome, keepsRows bool) {
	outcome.TakeFiles(result)
	outcome.Lines, outcome.ExitStatus = result.Lines, result.ExitStatus
	if len(result.Rows) > 0 || !keepsRows {
		outcome.Rows = result.Rows
	}
}

// Conclude absorbs the result of a file that has ended with err, and reports whether it ended well. It logs the
// error itself, so that the entry's own log file has the cause.
func Conclude(outcome *engine.Outcome, result engine.Outcome, isJob bool, err error, log *slog.Logger, secrets *vars.Secrets) bool {
	Absorb(outcome, result, isJob)
	if err == nil {
		return true
	}
	outcome.Errors++
	if !errors.Is(err, engine.ErrJobFailed) {
		log.Error(secrets.Mask(err.Error()))
	}
	return false
}
