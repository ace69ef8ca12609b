package cluster

import (
	"context"
	"errors"

	"gooseneck/internal/engine"
	"gooseneck/internal/entry/program"
)

// division is what the runs of an entry share. It holds the variables that the entry began with, so that every run,
// and every attempt at one, has the same.
type division struct {
	FrameName       string
	Frame           frame
	PerRow, InOrder bool
	Callee          source // none for a command
	KeepsRows       bool   // see program.Absorb
	Log             program.LogCopy
	Rows            []storedRows
	Count           int
}

// stopped is the result of an entry or a run that may not start.
func stopped(previous engine.Outcome) result {
	previous.OK = false
	return result{Verdict: verdict{Outcome: previous, Stopped: true}}
}

// prepareEntry makes the task's entry ready, with the variables of a frame.
func (t *task) prepareEntry(ctx context.Context, f frame) (*engine.EntryRun, error) {
	job, err := t.restore(ctx, f)
	if err != nil {
		return nil, err
	}
	entry := job.File().Step(t.Entry)
	if entry == nil {
		return nil, errors.New("the job has no such entry")
	}
	return job.PrepareEntry(entry), nil
}

// entry does an entry, unless it is one with many runs or one that calls a job: that it only divides.
func (t *task) entry(ctx context.Context) (result, error) {
	if t.past.divided != nil {
		return t.runAlone(ctx, *t.past.divided)
	}
	var f frame
	if err := t.job.read(framePath(t.Frame), &f); err != nil {
		return result{}, err
	}
	if t.past.worker == "" && (f.Aborted || t.job.isStopped()) {
		return stopped(t.Outcome), nil
	}
	current, err := t.prepareEntry(ctx, f)
	if err != nil {
		return result{}, err
	}
	outcome, _, err := t.shelf.load(t.Outcome)
	if err != nil {
		return result{}, err
	}
	current.Start()
	if entry, divisible := current.Entry.(program.Divisible); divisible {
		return t.divide(ctx, f, current, entry, outcome)
	}
	if !current.Traits().SafeToRepeat {
		if err := t.venture(); errors.Is(err, errUnknown) {
			return stopped(t.Outcome), t.haltUnknown(f, err)
		} else if err != nil {
			return result{}, err
		}
	}
	r, err := t.finishEntry(ctx, t.Frame, current, current.Execute(ctx, outcome))
	r.Verdict.Repeats = current.Traits().RestartsJob
	return r, err
}

func (t *task) finishEntry(ctx context.Context, frameName string, current *engine.EntryRun, outcome engine.Outcome) (r result, err error) {
	if r.Assigned = t.assign(); len(r.Assigned) > 0 || outcome.Aborted {
		r.Frame = frameName
	}
	if errors.Is(context.Cause(ctx), errInterrupted) && !outcome.OK {
		return r, errInterrupted
	}
	r.Verdict.Outcome, err = t.shelf.store(current.End(ctx, outcome), nil)
	return r, err
}

func (t *task) divide(ctx context.Context, f frame, current *engine.EntryRun, entry program.Divisible, previous engine.Outcome) (result, error) {
	d, callsJob := division{FrameName: t.Frame, Frame: f, Count: 1, KeepsRows: true}, false
	base := current.Do(ctx, previous, func(outcome *engine.Outcome) (bool, error) {
		shared, err := entry.Divide(current.Env, outcome)
		d.PerRow, d.InOrder, d.Log = shared.PerRow, shared.InOrder || !shared.PerRow || t.request.Rows == 1, shared.Log
		if err == nil && shared.File != nil {
			callsJob, d.KeepsRows = shared.File.IsJob, shared.File.IsJob
			d.Callee, err = t.keep(shared.File.Path)
		}
		return true, err
	})
	if d.PerRow {
		d.Count = int(previous.RowCount())
	}
	if !base.OK || d.Count == 0 {
		return t.finishEntry(ctx, t.Frame, current, base)
	}
	s, err := t.spreadOf(d, previous.Rows, base)
	if err != nil || d.PerRow || callsJob {
		return result{Verdict: verdict{Spread: &s}}, err
	}
	if err := t.jot(note{Divided: &s}); err != nil {
		return result{}, err
	}
	return t.runAlone(ctx, s)
}

func (t *task) spreadOf(d division, rows []engine.Rows, base engine.Outcome) (s spread, err error) {
	s.Count, s.InOrder = d.Count, d.InOrder
	if s.Sum, err = t.shelf.store(base, nil); err != nil {
		return s, err
	}
	s.Start = s.Sum
	if d.PerRow {
		base.Rows = nil // a run sees only its own
		if s.Start, err = t.shelf.store(base, nil); err != nil {
			return s, err
		}
		if d.Rows, err = t.shelf.storeRows(rows); err != nil {
			return s, err
		}
	}
	s.Division, err = t.put(d)
	return s, err
}

// runAlone does the one run of an entry, and ends the entry, which spares two further tasks.
func (t *task) runAlone(ctx context.Context, s spread) (result, error) {
	t.Division, t.Outcome = s.Division, s.Start
	r, err := t.run(ctx)
	if err != nil {
		return r, err
	}
	t.Row, t.Outcome, t.Others = 1, s.Sum, []engine.Outcome{r.Verdict.Outcome}
	return t.leave(ctx)
}
