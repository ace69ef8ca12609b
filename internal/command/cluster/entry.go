package cluster

import (
	"context"
	"errors"

	"gooseneck/internal/engine"
	"gooseneck/internal/entry/program"
)

// runTemplate is what the runs of an entry have in common. It holds the variables that the entry began with, so that
// every run, and every attempt at one, has the same.
type runTemplate struct {
	InvocationName  string
	Invocation      invocation
	PerRow, InOrder bool
	Callee          fileSnapshot // none for a command
	KeepsRows       bool         // see program.Absorb
	Log             program.LogCopy
	Rows            []storedRows // one run for each, if PerRow
	Count           int          // of runs
}

// stopped returns the result of an entry or a run that may not start.
func stopped(previous engine.Outcome) taskResult {
	previous.OK = false
	return taskResult{Output: taskOutput{Outcome: previous, Stopped: true}}
}

// prepareEntry makes the task's entry ready, with the variables of an invocation.
func (t *task) prepareEntry(ctx context.Context, inv invocation) (*engine.EntryRun, error) {
	job, err := t.restoreJob(ctx, inv)
	if err != nil {
		return nil, err
	}
	entry := job.File().Step(t.input.Entry)
	if entry == nil {
		return nil, errors.New("the job has no such entry")
	}
	return job.PrepareEntry(entry), nil
}

// doEntry does an entry. If the entry has a run for each row, or calls a job, it only prepares those runs for the workflow.
func (t *task) doEntry(ctx context.Context) (taskResult, error) {
	if t.earlier.runs != nil {
		return t.doSingleRun(ctx, *t.earlier.runs)
	}
	inv, err := t.job.readInvocation(t.input.Invocation)
	if err != nil {
		return taskResult{}, err
	}
	if !t.earlier.hasBegun() && (inv.Aborted || t.job.isStopped()) {
		return stopped(t.input.Outcome), nil
	}
	current, err := t.prepareEntry(ctx, inv)
	if err != nil {
		return taskResult{}, err
	}
	previous, _, err := t.outcomes.load(t.input.Outcome)
	if err != nil {
		return taskResult{}, err
	}
	current.Start()
	if entry, hasRuns := current.Entry.(program.Divisible); hasRuns {
		return t.prepareRuns(ctx, inv, current, entry, previous)
	}
	if !current.Traits().SafeToRepeat {
		err := t.beginUnrepeatableWork()
		if errors.Is(err, errUnsafeToRepeat) {
			return stopped(t.input.Outcome), t.failAfterLostWorker(inv, err)
		}
		if err != nil {
			return taskResult{}, err
		}
	}
	result, err := t.finishEntry(ctx, t.input.Invocation, current, current.Execute(ctx, previous))
	result.Output.Repeats = current.Traits().RestartsJob
	return result, err
}

func (t *task) finishEntry(ctx context.Context, invocationName string, current *engine.EntryRun, end engine.Outcome) (taskResult, error) {
	result := taskResult{Assigned: t.assignments()}
	if len(result.Assigned) > 0 || end.Aborted {
		result.Invocation = invocationName
	}
	if errors.Is(context.Cause(ctx), errInterrupted) && !end.OK {
		return result, errInterrupted
	}
	var err error
	result.Output.Outcome, err = t.outcomes.store(current.End(ctx, end), nil)
	return result, err
}

// prepareRuns stores the template of an entry's runs. If the entry runs one pipeline or one command, it also does that run.
func (t *task) prepareRuns(
	ctx context.Context, inv invocation, current *engine.EntryRun, entry program.Divisible, previous engine.Outcome,
) (taskResult, error) {
	template := runTemplate{InvocationName: t.input.Invocation, Invocation: inv, Count: 1, KeepsRows: true}
	callsJob := false
	base := current.Do(ctx, previous, func(outcome *engine.Outcome) (bool, error) {
		shared, err := entry.Divide(current.Env, outcome)
		template.PerRow = shared.PerRow
		template.InOrder = shared.InOrder || !shared.PerRow || t.request.Rows == 1
		template.Log = shared.Log
		if err == nil && shared.File != nil {
			callsJob = shared.File.IsJob
			template.KeepsRows = callsJob
			template.Callee, err = t.snapshot(shared.File.Path)
		}
		return true, err
	})
	if template.PerRow {
		template.Count = int(previous.RowCount())
	}
	if !base.OK || template.Count == 0 {
		return t.finishEntry(ctx, t.input.Invocation, current, base)
	}
	runs, err := t.storeTemplate(template, previous.Rows, base)
	if err != nil || template.PerRow || callsJob {
		return taskResult{Output: taskOutput{Runs: &runs}}, err
	}
	if err := t.file.checkpoint(checkpoint{Divided: runs.stored()}); err != nil {
		return taskResult{}, err
	}
	return t.doSingleRun(ctx, runs)
}

// storeTemplate stores a template with the entry's rows, and returns the state from which its runs start.
func (t *task) storeTemplate(template runTemplate, rows []engine.Rows, base engine.Outcome) (runs runsState, err error) {
	runs = runsState{Count: template.Count, InOrder: template.InOrder}
	if runs.Sum, err = t.outcomes.store(base, nil); err != nil {
		return runs, err
	}
	runs.Start = runs.Sum
	if template.PerRow {
		base.Rows = nil // a run sees only its own row
		if runs.Start, err = t.outcomes.store(base, nil); err != nil {
			return runs, err
		}
		if template.Rows, err = t.outcomes.storeRows(rows); err != nil {
			return runs, err
		}
	}
	runs.Template, err = t.file.put(template.stored())
	return runs, err
}

func (t *task) loadTemplate() (runTemplate, error) {
	var stored storedTemplate
	err := t.file.get(t.input.Template, &stored)
	return stored.loaded(), err
}

// doSingleRun does the only run of an entry and then ends the entry, which saves two further tasks.
func (t *task) doSingleRun(ctx context.Context, runs runsState) (taskResult, error) {
	t.input.Template = runs.Template
	t.input.Outcome = runs.Start
	run, err := t.doRun(ctx)
	if err != nil {
		return run, err
	}
	t.input.Row = 1
	t.input.Outcome = runs.Sum
	t.input.Others = []engine.Outcome{run.Output.Outcome}
	return t.endEntry(ctx)
}
