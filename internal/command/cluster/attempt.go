package cluster

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/sdk/activity"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/command/subprocess"
)

func init() { subprocess.Register(attempt{}, attemptResult{}, logLine{}) }

// taskFuncs are the activities that run in a child process, by their names in Temporal.
var taskFuncs = map[string]taskFunc{
	beginJobActivity:     (*task).beginJob,
	entryActivity:        (*task).doEntry,
	runActivity:          (*task).doRun,
	sumRunsActivity:      (*task).sumRuns,
	endEntryActivity:     (*task).endEntry,
	joinBranchesActivity: (*task).joinBranches,
	endJobActivity:       (*task).endJob,
}

// attempt is one attempt at a task, as a worker hands it to a child process.
type attempt struct {
	Activity string
	Name     string // of the task; all its attempts have the same
	Input    taskInput
	Waited   bool // the job's log already says that another worker holds the task's lock

	Worker    string
	Dir, Home string
	Variables []vars.Change // the worker's own
}

type attemptResult struct {
	Output taskOutput
	Locked bool // another worker holds the task's lock, so nothing was done
}

// Run implements subprocess.Task. It is the child that holds the task's lock, so the lock is free exactly when the work has ended.
func (a attempt) Run(ctx context.Context, parent *subprocess.Parent) (any, error) {
	t, err := newTask(a, parent)
	if err != nil {
		return nil, err
	}
	defer t.close()
	acquired, err := t.lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !acquired {
		if !a.Waited {
			const format = "a worker that has been silent for %s is still at %s; the job waits until it goes on or is killed"
			t.options.Log.Warn(fmt.Sprintf(format, t.request.WorkerTimeout, t.input.subject()))
		}
		return attemptResult{Locked: true}, nil
	}
	if err := t.open(); err != nil {
		return nil, err
	}
	output, err := t.perform(ctx, taskFuncs[a.Activity])
	return attemptResult{Output: output}, err
}

// inChild returns an activity that does a task in a child process. Only one worker at a time works on a task, and it is done
// once, however often Temporal hands it out.
//
// Temporal hands a task out again when its worker is silent. That worker may be dead, or only paused or cut off, and the
// task's lock tells which. A worker that Temporal has given up on still finishes the task. The next one waits for the
// lock, and finds the result.
func (w *Worker) inChild(activityName string) func(context.Context, taskInput) (taskOutput, error) {
	return asActivity(w, func(activityContext context.Context, job *jobFolder, input taskInput) (taskOutput, error) {
		secrets := &vars.Secrets{}
		scope, err := w.Variables(secrets)
		if err != nil {
			return taskOutput{}, err
		}
		a := attempt{
			Activity: activityName, Name: taskName(activity.GetInfo(activityContext)), Input: input,
			Worker: w.name, Dir: w.Dir, Home: w.Home, Variables: scope.Since(vars.NewScope()),
		}
		ctx, stopWatching := w.taskContext(activityContext, job)
		defer stopWatching()
		output, err := w.doWhenUnlocked(ctx, activityContext, job, a)
		if exit, died := errors.AsType[*subprocess.ExitError](err); died {
			return w.childDied(ctx, job, a, exit, secrets)
		}
		return output, err
	})
}

// taskName returns a name that is unique to an activity, and the same for all its attempts.
func taskName(info activity.Info) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(info.WorkflowExecution.RunID+" "+info.ActivityID)))
}

// taskContext returns a context that ends when the job is cancelled or over, or the worker has stopped. Unlike the activity's
// own, it does not end when Temporal has merely given the task to another worker.
func (w *Worker) taskContext(activityContext context.Context, job *jobFolder) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(w.interrupted)
	stopAskingFolder := subprocess.Every(pollInterval, func() {
		if job.has(cancelledFile) {
			cancel(errCancelled)
		}
	})
	stopAskingTemporal := subprocess.Every(2*time.Second, func() {
		if activityContext.Err() != nil && w.hasEnded(ctx, job) {
			cancel(errCancelled)
		}
	})
	return ctx, func() {
		stopAskingTemporal()
		stopAskingFolder()
		cancel(nil)
	}
}

func (w *Worker) doWhenUnlocked(ctx, activityContext context.Context, job *jobFolder, a attempt) (taskOutput, error) {
	listener := subprocess.Listener{Event: func(event any) { w.copyToOwnLog(job, event.(logLine)) }}
	for {
		reply, err := w.Processes.Do(ctx, a, listener)
		outcome, _ := reply.(attemptResult) // with an error there may be none
		if err != nil || !outcome.Locked {
			return outcome.Output, err
		}
		a.Waited = true
		select {
		case <-activityContext.Done():
			return taskOutput{}, context.Cause(activityContext)
		case <-time.After(pollInterval):
		}
	}
}

// copyToOwnLog copies a line of a job's log to the worker's own.
func (w *Worker) copyToOwnLog(job *jobFolder, l logLine) {
	l.Subject = joinSubjects(job.id, l.Subject)
	l.logTo(context.Background(), w.Log)
}

// childDied deals with a task whose child process has ended before it. As a rule it fails the activity, and the next attempt
// recovers as it does after a lost worker. It gives the task up if another attempt would only be killed again.
func (w *Worker) childDied(
	ctx context.Context, job *jobFolder, a attempt, exit *subprocess.ExitError, secrets *vars.Secrets,
) (taskOutput, error) {
	if err := job.addSecretsTo(secrets); err != nil {
		return taskOutput{}, err
	}
	input := a.Input
	subject := input.subject()
	if a.Activity == runActivity {
		subject += fmt.Sprintf(", run %d", input.Row+1)
	}
	message := secrets.Mask(fmt.Sprintf("worker %s, in %s: %v", w.name, subject, exit))
	slog.New(jobLog{job: job, secrets: secrets, copyTo: func(l logLine) { w.copyToOwnLog(job, l) }}).Warn(message)
	cause := context.Cause(ctx)
	switch {
	case errors.Is(cause, errCancelled):
		return stopped(input.Outcome).Output, nil
	case exit.OutOfMemory:
		return stopped(input.Outcome).Output, job.fail(Failure{Reason: message})
	case errors.Is(cause, errInterrupted):
		return taskOutput{}, errInterrupted
	}
	return taskOutput{}, errTaskFailed
}
