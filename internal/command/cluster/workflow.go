package cluster

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/engine"
)

// The names by which Temporal knows the workflows.
const (
	jobWorkflowName  = "gooseneck.job"
	walkWorkflowName = "gooseneck.walk"
	runsWorkflowName = "gooseneck.runs"
)

// jobWorkflow is one run of a job. It does not pass a cancellation on to its children. It writes the cancellation to the state
// folder, where every task sees it, even on a worker that has lost Temporal. All workflows then end in the ordinary way.
func jobWorkflow(cancellable workflow.Context, job jobSettings) error {
	ctx, _ := workflow.NewDisconnectedContext(cancellable)
	d := &dispatcher{job: job}
	cancel := func(ctx workflow.Context) {
		_ = d.doLocally(ctx, cancelActivity, taskInput{}, nil) // it fails only if the job has ended
	}
	if cancellable.Err() != nil {
		cancel(ctx)
	}
	workflow.Go(ctx, func(ctx workflow.Context) {
		cancellable.Done().Receive(ctx, nil)
		cancel(ctx)
	})
	begun := d.do(ctx, beginJobActivity, taskInput{})
	walked := d.walkInvocation(ctx, begun)
	finished := d.do(ctx, finishActivity, taskInput{Outcome: walked.Outcome, GaveUp: d.gaveUp})
	switch {
	case finished.Outcome.OK:
		return nil
	case finished.Stopped && cancellable.Err() != nil:
		return cancellable.Err()
	}
	return temporal.NewNonRetryableApplicationError("the job ended in failure; gooseneck follow shows its log", "", nil)
}

// walkInvocation runs the entries of the job that a task has begun. If the task has begun none, its output is returned as it is.
func (d *dispatcher) walkInvocation(ctx workflow.Context, begun taskOutput) taskOutput {
	if begun.Invocation == "" {
		return begun
	}
	state := walkState{Job: d.job, Invocation: begun.Invocation, Initial: begun.Outcome}
	return d.await(ctx, workflow.ExecuteChildWorkflow(ctx, walkWorkflowName, state))
}

// walkWorkflow runs the entries of one invocation, or of one of its parallel branches.
func walkWorkflow(ctx workflow.Context, state walkState) (taskOutput, error) {
	w := &walker{dispatcher: &dispatcher{job: state.Job}, ctx: ctx, state: state}
	var graph jobGraph
	if err := w.doLocally(ctx, graphActivity, taskInput{Invocation: state.Invocation}, &graph); err != nil {
		return w.giveUp(ctx), nil
	}
	if w.state.At == nil {
		w.state.At = new(engine.StartAt(graph.Entries[0].Name, state.Initial))
	}
	walk := engine.Walk{
		Job:         graph.asJob(),
		Execute:     w.executeEntry,
		Branches:    w.runBranches,
		Stopped:     func() bool { return w.stopped || w.gaveUp },
		Restarts:    func() bool { return w.state.Repeats },
		BranchEnded: func(string, engine.Outcome) {},
	}
	position := w.state.At
	for len(position.Pending) > 0 {
		walk.Step(position)
		if historyIsLong(ctx) && !walk.Stopped() {
			if !fitsInPayload(w.state) { // each round of some loop leaves more entries pending
				return w.giveUp(ctx), nil
			}
			return taskOutput{}, workflow.NewContinueAsNewError(ctx, walkWorkflowName, w.state)
		}
	}
	output := taskOutput{Outcome: position.Last, Stopped: w.stopped, Repeats: w.state.Repeats}
	if isWholeJob := position.Again != nil; isWholeJob {
		output = w.do(ctx, endJobActivity, taskInput{Invocation: state.Invocation, Outcome: position.Last})
	}
	output.GaveUp = w.gaveUp
	return output, nil
}

// walker gives an engine.Walk its functions.
type walker struct {
	*dispatcher
	ctx     workflow.Context
	state   walkState
	stopped bool
}

// outcomeOf returns the outcome of a task or a branch, after noting whether it stops or restarts the job.
func (w *walker) outcomeOf(output taskOutput) engine.Outcome {
	w.stopped = w.stopped || output.Stopped || output.Outcome.Aborted
	w.state.Repeats = w.state.Repeats || output.Repeats
	return output.Outcome
}

// executeEntry has one entry done, with all its runs.
func (w *walker) executeEntry(entry *flow.Step, previous engine.Outcome) engine.Outcome {
	output := w.do(w.ctx, entryActivity, taskInput{Invocation: w.state.Invocation, Entry: entry.Name, Outcome: previous})
	if output.Runs == nil {
		return w.outcomeOf(output)
	}
	runs := *output.Runs
	runs.Job = w.job
	runs.Entry = entry.Name
	if runs.Count > 1 {
		return w.outcomeOf(w.await(w.ctx, workflow.ExecuteChildWorkflow(w.ctx, runsWorkflowName, runs)))
	}
	output, _ = runsWorkflow(w.ctx, runs) // its only error is to continue as new, which a single run never does
	w.gaveUp = w.gaveUp || output.GaveUp
	return w.outcomeOf(output)
}

func (w *walker) runBranches(entries []*flow.Step, launched engine.Outcome) engine.Outcome {
	var branches []workflow.Future
	for _, entry := range entries {
		branch := walkState{Job: w.job, Invocation: w.state.Invocation, At: new(engine.BranchAt(entry.Name, launched))}
		branches = append(branches, workflow.ExecuteChildWorkflow(w.ctx, walkWorkflowName, branch))
	}
	join := taskInput{Outcome: launched}
	for _, branch := range branches {
		join.Others = append(join.Others, w.outcomeOf(w.await(w.ctx, branch)))
	}
	return w.outcomeOf(w.do(w.ctx, joinBranchesActivity, join))
}

// runsWorkflow does the runs of an entry, side by side up to the job's limit, and then ends the entry.
func runsWorkflow(ctx workflow.Context, state runsState) (taskOutput, error) {
	d := &dispatcher{job: state.Job}
	outcomes, failed := d.doRuns(ctx, &state)
	if state.InOrder && len(outcomes) > 0 { // each run has started from the one before, so the last holds them all
		last := state.Start
		last.OK = !failed
		outcomes = []engine.Outcome{last}
	}
	input := taskInput{Entry: state.Entry, Template: state.Template, Row: state.Next, Outcome: state.Sum, Others: outcomes}
	if failed || state.Next == state.Count {
		output := d.do(ctx, endEntryActivity, input)
		output.GaveUp = d.gaveUp
		return output, nil
	}
	if !state.InOrder {
		state.Sum = d.do(ctx, sumRunsActivity, input).Outcome
	}
	if d.gaveUp {
		return taskOutput{Stopped: true, GaveUp: true}, nil
	}
	return taskOutput{}, workflow.NewContinueAsNewError(ctx, runsWorkflowName, state)
}

// doRuns starts runs until all have started, one has failed, or the history is long. It waits for those that it has started,
// and returns their outcomes in the order of the rows.
func (d *dispatcher) doRuns(ctx workflow.Context, state *runsState) (outcomes []engine.Outcome, failed bool) {
	first := state.Next
	parallel := min(state.Job.Rows, state.Count-first)
	if state.InOrder {
		parallel = 1
	}
	running := workflow.NewWaitGroup(ctx)
	for range parallel {
		running.Go(ctx, func(ctx workflow.Context) {
			for state.Next < state.Count && !failed && (state.Next == first || !historyIsLong(ctx)) {
				row := state.Next
				state.Next++
				outcomes = append(outcomes, engine.Outcome{})
				begun := d.do(ctx, runActivity, taskInput{Entry: state.Entry, Template: state.Template, Row: row, Outcome: state.Start})
				outcome := d.walkInvocation(ctx, begun).Outcome
				outcomes[row-first] = outcome
				failed = failed || !outcome.OK || d.gaveUp
				if state.InOrder && outcome.Stored != "" {
					state.Start = outcome
				}
			}
		})
	}
	running.Wait(ctx)
	return outcomes, failed
}
