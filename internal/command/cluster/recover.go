package cluster

import (
	"errors"
	"fmt"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/command/replay"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge"
	"gooseneck/internal/purge/record"
)

// errUnsafeToRepeat is why work whose worker has been lost is not done again.
var errUnsafeToRepeat = errors.New("it is not safe to repeat")

// endedStep is a copy of a step that has done its work.
type endedStep struct {
	Step      string
	Copy      int
	GivesRows bool
	Rows      []storedRows
	Files     []engine.File
	Assigned  engine.Assignments // by the whole pipeline, so far
}

// beginUnrepeatableWork saves that the work is about to begin. It fails if an earlier attempt has begun it.
func (t *task) beginUnrepeatableWork() error {
	if t.earlier.hasBegun() {
		const unknown = "it is unknown how much of it was done, or whether a command that it started is still running"
		return fmt.Errorf("%w, and %s", errUnsafeToRepeat, unknown)
	}
	return t.file.checkpointDurably(checkpoint{Began: t.workerName})
}

// failAfterLostWorker fails the whole job, not just the entry, because the entry's failure hop could lead to the same work again.
func (t *task) failAfterLostWorker(inv invocation, why error) error {
	where := fmt.Sprintf("entry %q of %s", t.input.Entry, inv.Source.Path)
	for _, row := range inv.Rows {
		where += fmt.Sprintf(", row %d", row)
	}
	return t.failJob(Failure{Reason: fmt.Sprintf("worker %s was lost in %s: %v", t.earlier.worker, where, why)})
}

// preparePipeline returns a pipeline that is about to run, or the part of it that an earlier attempt has left undone.
func (t *task) preparePipeline(file *flow.Pipeline, options engine.Options) (*engine.Pipeline, error) {
	options.StepEnded = func(step string, copyNumber int, result engine.StepResult) error {
		return t.checkpointStep(file, step, copyNumber, result)
	}
	pipeline, err := engine.CompilePipeline(file, options)
	if !t.earlier.hasBegun() {
		return pipeline, t.file.checkpointDurably(checkpoint{Began: t.workerName, Afresh: true}) // Run returns the problems of Compile
	}
	if err != nil {
		return nil, fmt.Errorf("%w, since this worker cannot tell what its steps do: %w", errUnsafeToRepeat, err)
	}
	pipeline, isWhole, err := t.remainder(pipeline, options)
	if err != nil {
		return nil, err
	}
	recovery := "goes on from its journal"
	if isWhole {
		recovery = "runs again"
	}
	options.Log.Warn(fmt.Sprintf("worker %s was lost in %s, which %s", t.earlier.worker, file.Name, recovery))
	return pipeline, t.file.checkpointDurably(checkpoint{Began: t.workerName, Afresh: isWhole})
}

func (t *task) checkpointStep(file *flow.Pipeline, step string, copyNumber int, result engine.StepResult) error {
	rows, err := t.outcomes.storeRows(result.Rows)
	if err != nil {
		return err
	}
	ended := checkpoint{Ended: &endedStep{step, copyNumber, result.GivesRows, rows, result.Files, t.assignments()}}
	// The steps after a Delete have waited for it, and now begin to change things. A later attempt must know that they may have.
	if engine.Lookup(file.Step(step).Type).Gate && len(file.Downstream(step)) > 0 {
		return t.file.checkpointDurably(ended)
	}
	return t.file.checkpoint(ended)
}

// remainder returns what is to run in place of a whole pipeline whose worker was lost.
//
// Until a delete has begun, that is the whole pipeline again, if its steps can be repeated. Afterwards it is a replay,
// and every step outside the replay must have ended.
func (t *task) remainder(whole *engine.Pipeline, options engine.Options) (_ *engine.Pipeline, isWhole bool, err error) {
	deletes, deleteHasBegun, err := t.findDeletes(whole.File())
	if err != nil {
		return nil, false, fmt.Errorf("%w, since its deletes cannot be read: %w", errUnsafeToRepeat, err)
	}
	done := replay.Progress{Deletes: deletes, Ended: t.endedSteps()}
	unfinished := replay.LeftBehind(whole, done)
	switch {
	case unfinished == nil:
		for _, step := range t.earlier.ended {
			t.assign(step.Assigned...)
		}
		part, err := replay.Compile(whole.File(), options, done)
		return part, false, asUnsafeToRepeat(err)
	case deleteHasBegun:
		const reason = "had not ended when a delete began, and cannot get the same rows again"
		return nil, false, asUnsafeToRepeat(&replay.UnsafeError{Steps: unfinished, Reason: reason})
	}
	return whole, true, asUnsafeToRepeat(replay.CheckRepeatable(whole, done))
}

func asUnsafeToRepeat(err error) error {
	if err == nil {
		return nil
	}
	if unsafe, ok := errors.AsType[*replay.UnsafeError](err); ok {
		steps := replay.NameSteps(unsafe.Steps)
		return fmt.Errorf("%w, and it is unknown what became of %s, which %s", errUnsafeToRepeat, steps, unsafe.Reason)
	}
	return fmt.Errorf("%w: %w", errUnsafeToRepeat, err)
}

// findDeletes returns the file's own deletes that earlier attempts have left unfinished, and hands them to the supervisor.
// It also reports whether any delete has begun, in this file or in one that it calls.
func (t *task) findDeletes(file *flow.Pipeline) (unfinished map[string]replay.Delete, begun bool, _ error) {
	unfinished = map[string]replay.Delete{}
	t.supervisor.Interrupted = map[string]*record.Delete{}
	for _, number := range t.earlier.deletes {
		run, err := t.supervisor.Join()
		if err != nil {
			return nil, false, err
		}
		stored, err := run.Delete(number)
		if err == nil && stored == nil {
			err = run.Discard(number)
		}
		if err != nil {
			return nil, false, err
		}
		begun = begun || stored != nil
		if stored == nil || stored.Finished {
			continue
		}
		setup, err := purge.StoredSetup(stored)
		if err != nil {
			return nil, false, err
		}
		_, history, err := stored.Status()
		if err != nil {
			return nil, false, err
		}
		if setup.Source.Checksum == file.Checksum {
			t.supervisor.Interrupted[setup.Step] = stored
			unfinished[setup.Step] = replay.Delete{Fields: setup.Fields, PassedRows: history.Passing}
		}
	}
	return unfinished, begun, nil
}

// endedSteps returns, by step and copy, the results of the steps that earlier attempts have finished.
func (t *task) endedSteps() map[string]map[int]engine.StepResult {
	ended := map[string]map[int]engine.StepResult{}
	for _, step := range t.earlier.ended {
		if ended[step.Step] == nil {
			ended[step.Step] = map[int]engine.StepResult{}
		}
		rows := t.outcomes.loadRows(step.Rows)
		ended[step.Step][step.Copy] = engine.StepResult{GivesRows: step.GivesRows, Rows: rows, Files: step.Files}
	}
	return ended
}
