package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/engine"
	"gooseneck/internal/entry/program"
	"gooseneck/internal/kit/child"
)

// run does one run of a divided entry. If that is of a job, it only begins it.
func (t *task) run(ctx context.Context) (result, error) {
	if t.past.worker == "" && t.job.isStopped() {
		return stopped(t.Outcome), nil
	}
	var d division
	if err := t.get(t.Division, &d); err != nil {
		return result{}, err
	}
	if d.PerRow {
		d.Frame.Rows = append(slices.Clip(d.Frame.Rows), t.Row+1)
	}
	current, err := t.prepareEntry(ctx, d.Frame)
	if err != nil {
		return result{}, err
	}
	outcome, earlier, err := t.shelf.load(t.Outcome)
	if err != nil {
		return result{}, err
	}
	current.Assign(earlier)
	r := &oneRun{task: t, division: d}
	outcome = current.Do(ctx, outcome, func(outcome *engine.Outcome) (bool, error) { return r.do(ctx, current, outcome) })
	switch tooDeep := current.Job.SharedRun().CheckDepth(); {
	case errors.Is(r.refused, errUnknown):
		err = t.haltUnknown(d.Frame, r.refused)
	case tooDeep != nil:
		err = t.halt(Halt{Reason: tooDeep.Error()})
	case outcome.OK && r.begun.Frame != "":
		return result{Verdict: r.begun}, nil
	}
	if err == nil {
		outcome, err = t.shelf.store(outcome, earlier.With(t.assign()...))
	}
	return result{Verdict: verdict{Outcome: outcome}}, err
}

// oneRun comes between an entry and what it runs.
type oneRun struct {
	task *task
	division
	begun   verdict // the job that it has begun
	refused error   // why the command or the pipeline was not run
}

func (r *oneRun) do(ctx context.Context, current *engine.EntryRun, outcome *engine.Outcome) (bool, error) {
	part, err := r.task.part(r.division, current)
	if err != nil {
		return false, err
	}
	part.Start = r.start
	if part.File == nil {
		if r.refused = r.task.venture(); r.refused != nil {
			return false, r.refused
		}
	}
	return current.Entry.(program.Divisible).Run(ctx, current.Env, part, outcome)
}

func (r *oneRun) start(ctx context.Context, file *flow.Pipeline, options engine.Options) (_ engine.Outcome, err error) {
	t := r.task
	if file.IsJob {
		called := frame{Source: r.Callee, Logs: append(t.logs(r.Frame), r.Log), Rows: r.Frame.Rows, Caller: t.Entry, Start: t.Outcome}
		r.begun, err = t.beginFrame(ctx, called, file, options)
		return options.Previous, err
	}
	var pipeline *engine.Pipeline
	if pipeline, r.refused = t.preparePipeline(file, options); r.refused != nil {
		return options.Previous, r.refused
	}
	err = pipeline.Run(ctx)
	return pipeline.Outcome(), err
}

func (t *task) part(d division, current *engine.EntryRun) (part program.Part, err error) {
	var closeLog func()
	if part.Log, closeLog, err = d.Log.Open(current.Env.ChildOptions().Log, t.secrets); err != nil {
		return part, err
	}
	t.atClose = append(t.atClose, closeLog)
	if d.Callee.Path != "" {
		if part.File, err = t.parse(d.Callee, current.Env.Vars); err != nil {
			return part, err
		}
	}
	if !d.PerRow {
		return part, nil
	}
	alone, err := t.shelf.loadRow(d.Rows, t.Row)
	if err != nil {
		return part, err
	}
	for row, failure := range child.Each([]engine.Rows{alone}, current.Env.Conventions) {
		part.Row, err = row, failure
	}
	return part, err
}

// addRuns adds runs to the entry's outcome in the order of their rows, so that timing plays no part.
func (t *task) addRuns() (d division, sum engine.Outcome, assigned engine.Assignments, err error) {
	if err = t.get(t.Division, &d); err == nil {
		sum, assigned, err = t.shelf.load(t.Outcome)
	}
	for i := 0; i < len(t.Others) && err == nil; i++ {
		run, more, failure := t.shelf.load(t.Others[i])
		all := sum
		all.AddFiles(run.Files...)
		if sum.OK { // after a failure, the rows and the exit status are those of the run that failed
			program.Absorb(&sum, run, d.KeepsRows)
		}
		if !d.InOrder {
			sum.Files = all.Files
		}
		sum.OK, sum.Errors = sum.OK && run.OK, sum.Errors+run.Errors
		assigned = append(assigned, more...)
		err = failure
	}
	return d, sum, assigned.With(), err
}

// sum adds up the runs so far, before their workflow starts a new history.
func (t *task) sum(context.Context) (result, error) {
	_, sum, assigned, err := t.addRuns()
	if err == nil {
		sum, err = t.shelf.store(sum, assigned)
	}
	return result{Verdict: verdict{Outcome: sum}}, err
}

// leave ends a divided entry, of which t.Row runs were handed out.
func (t *task) leave(ctx context.Context) (result, error) {
	d, sum, assigned, err := t.addRuns()
	if err != nil {
		return result{}, err
	}
	current, err := t.prepareEntry(ctx, d.Frame)
	if err == nil {
		err = t.recallLog(d.Frame, current.Job)
	}
	if err != nil {
		return result{}, err
	}
	if t.Row < d.Count {
		current.Env.Log.Warn(fmt.Sprintf("the rows from %d to %d were not started", t.Row+1, d.Count))
	}
	t.assign(assigned...)
	return t.finishEntry(ctx, d.FrameName, current, sum)
}
