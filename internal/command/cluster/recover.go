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

// errUnknown is why work whose worker has died is not repeated.
var errUnknown = errors.New("it is not safe to repeat")

// endedStep is a copy of a step that has done its work.
type endedStep struct {
	Step      string
	Copy      int
	GivesRows bool
	Rows      []storedRows
	Files     []engine.File
	Assigned  engine.Assignments // by the whole pipeline, so far
}

// venture notes that work which cannot be repeated is about to begin, unless it has begun before.
func (t *task) venture() error {
	if t.past.worker != "" {
		return fmt.Errorf("%w, and it is unknown how much of it was done, or whether a command that it started is still running", errUnknown)
	}
	return t.commit(note{Began: t.workerName})
}

// haltUnknown stops the whole job. A failure's hop must not be followed, since it could lead to the same work again.
func (t *task) haltUnknown(f frame, why error) error {
	where := fmt.Sprintf("entry %q of %s", t.Entry, f.Source.Path)
	for _, row := range f.Rows {
		where += fmt.Sprintf(", row %d", row)
	}
	return t.halt(Halt{Reason: fmt.Sprintf("worker %s was lost in %s: %v", t.past.worker, where, why)})
}

// preparePipeline returns a pipeline that is about to run, or what an earlier attempt has left of it.
func (t *task) preparePipeline(file *flow.Pipeline, options engine.Options) (*engine.Pipeline, error) {
	options.StepEnded = func(step string, copyNumber int, result engine.StepResult) error {
		rows, err := t.shelf.storeRows(result.Rows)
		if err != nil {
			return err
		}
		ended := note{Ended: &endedStep{step, copyNumber, result.GivesRows, rows, result.Files, t.assign()}}
		if engine.Lookup(file.Step(step).Type).Gate && len(file.Downstream(step)) > 0 { // what waits for it is about to act
			return t.commit(ended)
		}
		return t.jot(ended)
	}
	pipeline, err := engine.CompilePipeline(file, options)
	afresh := true
	if t.past.worker != "" {
		if err != nil {
			return nil, fmt.Errorf("%w, since this worker cannot tell what its steps do: %w", errUnknown, err)
		}
		if pipeline, afresh, err = t.remainder(pipeline, options); err != nil {
			return nil, err
		}
		way := map[bool]string{true: "runs again", false: "goes on from its journal"}[afresh]
		options.Log.Warn(fmt.Sprintf("worker %s was lost in %s, which %s", t.past.worker, file.Name, way))
	}
	return pipeline, t.commit(note{Began: t.workerName, Afresh: afresh}) // Run returns the problems of Compile
}

// remainder returns what is to run in place of a whole pipeline whose worker was lost.
//
// Until a delete has begun, that is the whole pipeline again, if its steps can be repeated. Afterwards it is a replay,
// and every step outside the replay must have ended.
func (t *task) remainder(whole *engine.Pipeline, options engine.Options) (_ *engine.Pipeline, afresh bool, err error) {
	deletes, begun, err := t.findDeletes(whole.File())
	if err != nil {
		return nil, false, fmt.Errorf("%w, since its deletes cannot be read: %w", errUnknown, err)
	}
	progress := replay.Progress{Deletes: deletes, Ended: t.endedSteps()}
	switch unfinished := replay.LeftBehind(whole, progress); {
	case unfinished == nil:
		for _, step := range t.past.ended {
			t.assign(step.Assigned...)
		}
		part, err := replay.Compile(whole.File(), options, progress)
		return part, false, cannotRepeat(err)
	case begun:
		const reason = "had not ended when a delete began, and cannot get the same rows again"
		return nil, false, cannotRepeat(&replay.UnsafeError{Steps: unfinished, Reason: reason})
	}
	return whole, true, cannotRepeat(replay.CheckRepeatable(whole, progress))
}

func cannotRepeat(err error) error {
	if unsafe, ok := errors.AsType[*replay.UnsafeError](err); ok {
		return fmt.Errorf("%w, and it is unknown what became of %s, which %s", errUnknown, replay.NameSteps(unsafe.Steps), unsafe.Reason)
	} else if err != nil {
		return fmt.Errorf("%w: %w", errUnknown, err)
	}
	return nil
}

// findDeletes returns the file's own deletes that earlier attempts have left unfinished, and hands them to the supervisor.
// It also reports whether any delete has begun, in this file or in one that it calls.
func (t *task) findDeletes(file *flow.Pipeline) (unfinished map[string]replay.Delete, begun bool, _ error) {
	unfinished = map[string]replay.Delete{}
	t.supervisor.Interrupted = map[string]*record.Delete{}
	for _, number := range t.past.deletes {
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
	for _, step := range t.past.ended {
		if ended[step.Step] == nil {
			ended[step.Step] = map[int]engine.StepResult{}
		}
		ended[step.Step][step.Copy] = engine.StepResult{GivesRows: step.GivesRows, Rows: t.shelf.loadRows(step.Rows), Files: step.Files}
	}
	return ended
}
