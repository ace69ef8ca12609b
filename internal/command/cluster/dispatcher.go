package cluster

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// The names by which Temporal knows the activities.
const (
	beginJobActivity     = "begin job"
	entryActivity        = "entry"
	runActivity          = "run"
	sumRunsActivity      = "sum runs"
	endEntryActivity     = "end entry"
	joinBranchesActivity = "join branches"
	endJobActivity       = "end job"
	finishActivity       = "conclude"

	// These are local activities, which the workflow's own worker does.
	graphActivity  = "outline"
	cancelActivity = "cancel"
	giveUpActivity = "give up"
)

// maxAttempts ends a task that fails, or crashes its process, on every worker that tries it.
const maxAttempts = 10

var retries = &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumInterval: 5 * time.Second, MaximumAttempts: maxAttempts}

// dispatcher starts the activities and the child workflows of one workflow.
type dispatcher struct {
	job    jobSettings
	gaveUp bool // a task has used up its attempts, here or in a child workflow
}

// do has some worker do a task, and waits for as long as that takes.
func (d *dispatcher) do(ctx workflow.Context, activity string, input taskInput) taskOutput {
	const century = 100 * 365 * 24 * time.Hour
	input.Job = d.job.ID
	options := workflow.ActivityOptions{
		StartToCloseTimeout: century, HeartbeatTimeout: d.job.WorkerTimeout, RetryPolicy: retries, Summary: summary(input.Entry),
		DisableEagerExecution: activity == runActivity, // or all runs would stay on the worker that has the workflow
	}
	return d.await(ctx, workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), activity, input))
}

// doLocally does a brief activity on the workflow's own worker, so that it need not wait for a free slot.
func (d *dispatcher) doLocally(ctx workflow.Context, activity string, input taskInput, result any) error {
	input.Job = d.job.ID
	options := workflow.LocalActivityOptions{StartToCloseTimeout: time.Minute, RetryPolicy: retries}
	return workflow.ExecuteLocalActivity(workflow.WithLocalActivityOptions(ctx, options), activity, input).Get(ctx, result)
}

func (d *dispatcher) await(ctx workflow.Context, work workflow.Future) (output taskOutput) {
	if err := work.Get(ctx, &output); err != nil {
		return d.giveUp(ctx)
	}
	d.gaveUp = d.gaveUp || output.GaveUp
	return output
}

func (d *dispatcher) giveUp(ctx workflow.Context) taskOutput {
	d.gaveUp = true
	_ = d.doLocally(ctx, giveUpActivity, taskInput{}, nil) // it stops the other branches; the job fails even without it
	return taskOutput{Stopped: true, GaveUp: true}
}

// historyIsLong reports whether a workflow should continue as a new one.
func historyIsLong(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	return info.GetContinueAsNewSuggested() || info.GetCurrentHistoryLength() > maxEvents
}

// summary shortens a name for Temporal's user interface.
func summary(name string) string { return fmt.Sprintf("%.50s", name) }
