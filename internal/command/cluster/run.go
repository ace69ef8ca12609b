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

// doRun does one run of an entry. If the entry calls a job, it only begins that job, and the workflow runs its entries.
func (t *task) doRun(ctx context.Context) (taskResult, error) {
	if !t.earlier.hasBegun() && t.job.isStopped() {
		return stopped(t.input.Outcome), nil
	}
	template, err := t.loadTemplate()
	if err != nil {
		return taskResult{}, err
	}
	if template.PerRow {
		template.Invocation.Rows = append(slices.Clip(template.Invocation.Rows), t.input.Row+1)
	}
	current, err := t.prepareEntry(ctx, template.Invocation)
	if err != nil {
		return taskResult{}, err
	}
	outcome, assignedEarlier, err := t.outcomes.load(t.input.Outcome)
	if err != nil {
		return taskResult{}, err
	}
	current.Assign(assignedEarlier)
	r := &runner{task: t, template: template}
	outcome = current.Do(ctx, outcome, func(outcome *engine.Outcome) (bool, error) { return r.run(ctx, current, outcome) })
	tooDeep := current.Job.SharedRun().CheckDepth()
	switch {
	case errors.Is(r.refusal, errUnsafeToRepeat):
		err = t.failAfterLostWorker(template.Invocation, r.refusal)
	case tooDeep != nil:
		err = t.failJob(Failure{Reason: tooDeep.Error()})
	case outcome.OK && r.begunJob.Invocation != "":
		return taskResult{Output: r.begunJob}, nil
	}
	if err == nil {
		outcome, err = t.outcomes.store(outcome, assignedEarlier.With(t.assignments()...))
	}
	return taskResult{Output: taskOutput{Outcome: outcome}}, err
}

// runner starts the command, pipeline or job of one run on the entry's behalf, so that it can write checkpoints around it.
type runner struct {
	task     *task
	template runTemplate
	begunJob taskOutput // set if the entry calls a job
	refusal  error      // why the command or the pipeline was not started
}

func (r *runner) run(ctx context.Context, current *engine.EntryRun, outcome *engine.Outcome) (bool, error) {
	part, err := r.part(current)
	if err != nil {
		return false, err
	}
	part.Start = r.startFile
	if isCommand := part.File == nil; isCommand {
		r.refusal = r.task.beginUnrepeatableWork()
		if r.refusal != nil {
			return false, r.refusal
		}
	}
	return current.Entry.(program.Divisible).Run(ctx, current.Env, part, outcome)
}

func (r *runner) startFile(ctx context.Context, file *flow.Pipeline, options engine.Options) (engine.Outcome, error) {
	t := r.task
	if file.IsJob {
		caller := r.template.Invocation
		called := invocation{
			Source: r.template.Callee, Logs: append(t.logCopies(caller), r.template.Log), Rows: caller.Rows,
			Caller: t.input.Entry, Start: t.input.Outcome,
		}
		var err error
		r.begunJob, err = t.beginInvocation(ctx, called, file, options)
		return options.Previous, err
	}
	pipeline, err := t.preparePipeline(file, options)
	if err != nil {
		r.refusal = err
		return options.Previous, err
	}
	err = pipeline.Run(ctx)
	return pipeline.Outcome(), err
}

// part returns the log, the file and the row of the run.
func (r *runner) part(current *engine.EntryRun) (part program.Part, err error) {
	t := r.task
	log, closeLog, err := r.template.Log.Open(current.Env.ChildOptions().Log, t.secrets)
	if err != nil {
		return part, err
	}
	t.atClose = append(t.atClose, closeLog)
	part.Log = log
	if r.template.Callee.Path != "" {
		if part.File, err = t.parse(r.template.Callee, current.Env.Vars); err != nil {
			return part, err
		}
	}
	if !r.template.PerRow {
		return part, nil
	}
	oneRow, err := t.outcomes.loadRow(r.template.Rows, t.input.Row)
	if err != nil {
		return part, err
	}
	for row, err := range child.Each([]engine.Rows{oneRow}, current.Env.Conventions) {
		if err != nil {
			return part, err
		}
		part.Row = row
	}
	return part, nil
}

// addRuns adds the outcomes of runs to that of their entry, in the order of the rows, so that timing plays no part.
func (t *task) addRuns(template runTemplate) (engine.Outcome, engine.Assignments, error) {
	sum, assigned, err := t.outcomes.load(t.input.Outcome)
	if err != nil {
		return sum, nil, err
	}
	for _, stored := range t.input.Others {
		run, assignedByRun, err := t.outcomes.load(stored)
		if err != nil {
			return sum, nil, err
		}
		withFiles := sum
		withFiles.AddFiles(run.Files...)
		if sum.OK { // after a failure, the rows and the exit status stay those of the run that failed
			program.Absorb(&sum, run, template.KeepsRows)
		}
		if !template.InOrder {
			sum.Files = withFiles.Files
		}
		sum.OK = sum.OK && run.OK
		sum.Errors += run.Errors
		assigned = append(assigned, assignedByRun...)
	}
	return sum, assigned.With(), nil
}

// sumRuns adds up the runs so far, before their workflow continues as a new one.
func (t *task) sumRuns(context.Context) (taskResult, error) {
	template, err := t.loadTemplate()
	if err != nil {
		return taskResult{}, err
	}
	sum, assigned, err := t.addRuns(template)
	if err != nil {
		return taskResult{}, err
	}
	sum, err = t.outcomes.store(sum, assigned)
	return taskResult{Output: taskOutput{Outcome: sum}}, err
}

// endEntry ends an entry whose runs have ended.
func (t *task) endEntry(ctx context.Context) (taskResult, error) {
	template, err := t.loadTemplate()
	if err != nil {
		return taskResult{}, err
	}
	sum, assigned, err := t.addRuns(template)
	if err != nil {
		return taskResult{}, err
	}
	current, err := t.prepareEntry(ctx, template.Invocation)
	if err != nil {
		return taskResult{}, err
	}
	if err := t.restoreTableLog(template.Invocation, current.Job); err != nil {
		return taskResult{}, err
	}
	if started := t.input.Row; started < template.Count {
		current.Env.Log.Warn(fmt.Sprintf("the rows from %d to %d were not started", started+1, template.Count))
	}
	t.assign(assigned...)
	return t.finishEntry(ctx, template.InvocationName, current, sum)
}
