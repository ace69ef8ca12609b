package cluster

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/value"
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
	return t.commit(note{Began: t.worker.name})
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
func (t *task) preparePipeline(file *flow.Pipeline, options engine.Options) (*engine.Program, error) {
	options.Witness = func(step string, copyNumber int, yield engine.Yield) error {
		rows, err := t.shelf.storeRows(yield.Rows)
		if err != nil {
			return err
		}
		ended := note{Ended: &endedStep{step, copyNumber, yield.GivesRows, rows, yield.Files, t.assign()}}
		if engine.Lookup(file.Step(step).Type).Gate && len(file.Downstream(step)) > 0 { // what waits for it is about to act
			return t.commit(ended)
		}
		return t.jot(ended)
	}
	pipeline, err := engine.Compile(file, options)
	afresh := true
	if t.past.worker != "" {
		if err != nil {
			return nil, fmt.Errorf("%w, since this worker cannot tell what its steps do: %w", errUnknown, err)
		}
		if pipeline, afresh, err = t.takeUp(pipeline, options); err != nil {
			return nil, err
		}
		way := map[bool]string{true: "runs again", false: "goes on from its journal"}[afresh]
		options.Log.Warn(fmt.Sprintf("worker %s was lost in %s, which %s", t.past.worker, file.Name, way))
	}
	return pipeline, t.commit(note{Began: t.worker.name, Afresh: afresh}) // Run returns the problems of Compile
}

// takeUp returns what is to run in place of a whole pipeline whose worker was lost.
//
// Until a delete has begun, that is the whole again, if no step that may have acted minds. Afterwards its sources
// would give other rows. So the deletes go on from their own copy of the keys and feed the steps after them, and all
// other steps must have ended.
func (t *task) takeUp(whole *engine.Program, options engine.Options) (_ *engine.Program, afresh bool, err error) {
	file, passed := whole.File(), map[string]bool{}
	options.Replay = map[string]value.Fields{}
	begun, err := t.findDeletes(file, options.Replay, passed)
	if err != nil {
		return nil, false, fmt.Errorf("%w, since its deletes cannot be read: %w", errUnknown, err)
	}
	ended := map[string]map[int]endedStep{}
	for _, step := range t.past.ended {
		if ended[step.Step] == nil {
			ended[step.Step] = map[int]endedStep{}
		}
		ended[step.Step][step.Copy], passed[step.Step] = step, true
	}
	fed := file.Downstream(slices.Collect(maps.Keys(options.Replay))...)
	var unfinished []string
	for _, s := range whole.Stats() {
		_, hasEnded := ended[s.Step][s.Copy]
		if _, replayed := options.Replay[s.Step]; !hasEnded && !replayed && !fed[s.Step] {
			unfinished = append(unfinished, s.Step)
		}
	}
	next := whole
	if afresh = !begun && unfinished != nil; !afresh {
		if unfinished != nil {
			return nil, false, unknownSteps(slices.Compact(unfinished), "had not ended when a delete began, and cannot get the same rows again")
		}
		options.Earlier = t.yieldsOf(ended)
		if next, err = engine.Compile(file, options); err != nil {
			return nil, false, fmt.Errorf("%w: %w", errUnknown, err)
		}
	}
	reached := next.Reached(func(gate string) bool { return passed[gate] })
	if harmful := next.Unrepeatable(func(step string) bool { return reached[step] }); harmful != nil {
		return nil, false, unknownSteps(harmful, "may have acted already, or needs rows that were not kept")
	}
	return next, afresh, nil
}

func unknownSteps(names []string, why string) error {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%q", name)
	}
	return fmt.Errorf("%w, and it is unknown what became of the step %s, which %s", errUnknown, strings.Join(quoted, " and the step "), why)
}

// findDeletes reports whether earlier attempts have begun any delete. It sets up the file's own that are unfinished
// to go on, and notes which of them have let rows pass.
func (t *task) findDeletes(file *flow.Pipeline, replay map[string]value.Fields, passed map[string]bool) (begun bool, _ error) {
	t.supervisor.Interrupted = map[string]*record.Delete{}
	for _, number := range t.past.deletes {
		run, err := t.supervisor.Join()
		if err != nil {
			return false, err
		}
		stored, err := run.Delete(number)
		if err == nil && stored == nil {
			err = run.Discard(number)
		}
		if err != nil {
			return false, err
		}
		begun = begun || stored != nil
		if stored == nil || stored.Finished {
			continue
		}
		setup, err := purge.StoredSetup(stored)
		if err != nil {
			return false, err
		}
		_, history, err := stored.Status()
		if err != nil {
			return false, err
		}
		if setup.Source.Checksum == file.Checksum {
			t.supervisor.Interrupted[setup.Step], replay[setup.Step], passed[setup.Step] = stored, setup.Fields, history.Passing
		}
	}
	return begun, nil
}

// yieldsOf gives back what steps that have ended had added to the outcome, and the variables that they had set.
func (t *task) yieldsOf(ended map[string]map[int]endedStep) map[string][]engine.Yield {
	yields := map[string][]engine.Yield{}
	for name, copies := range ended {
		for _, number := range slices.Sorted(maps.Keys(copies)) {
			step := copies[number]
			yields[name] = append(yields[name], engine.Yield{GivesRows: step.GivesRows, Rows: t.shelf.loadRows(step.Rows), Files: step.Files})
		}
	}
	for _, step := range t.past.ended {
		t.assign(step.Assigned...)
	}
	return yields
}
