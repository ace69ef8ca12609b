package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/command/subprocess"
	"gooseneck/internal/engine"
)

// keepResults is how long the log and the result of a job that nobody has followed to its end are kept.
const keepResults = 7 * 24 * time.Hour

// These are the only errors that Temporal is told of, because any other could quote a secret or a row.
const (
	errTaskFailed  = subprocess.Reason("the worker could not do this task; its log says why")
	errInterrupted = subprocess.Reason("the worker is stopping")
	errCancelled   = subprocess.Reason("the job was cancelled")
)

// givenUp is the reason of a job that its workflow cannot carry on with.
const givenUp = "the job was given up: a task has failed or lost its worker again and again, or a loop leaves ever more to do; " +
	"it is unknown how much of its last entry was done"

// Worker takes the tasks of jobs.
type Worker struct {
	*Client
	Dir        string // it runs no file outside it
	MaxRunning int
	Grace      time.Duration // how long tasks may go on after it is told to stop
	Processes  *subprocess.Pool
	// Variables is called for each task, so that a change to kettle.properties counts at once.
	Variables func(*vars.Secrets) (*vars.Scope, error)

	name        string
	interrupted context.Context // ends when the worker has stopped and its grace is over
	running     sync.RWMutex    // every activity holds a read lock, so that Serve can wait for them all
}

// Serve works until ctx ends. A task that outlasts the grace is interrupted, and is then like one whose worker has died.
func (w *Worker) Serve(ctx context.Context) error {
	host, _ := os.Hostname() // it is only shown
	w.name = fmt.Sprintf("%d@%s", os.Getpid(), host)
	interrupted, interrupt := context.WithCancelCause(context.WithoutCancel(ctx))
	defer interrupt(nil)
	w.interrupted = interrupted
	fatal := make(chan error, 1)
	poller := worker.New(w.temporal, w.TaskQueue, worker.Options{
		Identity: w.name, MaxConcurrentActivityExecutionSize: w.MaxRunning, WorkerStopTimeout: w.Grace,
		StickyScheduleToStartTimeout: time.Second, // how long a workflow waits for the worker that had it last
		DeadlockDetectionTimeout:     time.Minute, // entries may keep all cores busy
		OnFatalError:                 func(err error) { fatal <- err },
	})
	w.register(poller)
	if err := poller.Start(); err != nil {
		return fmt.Errorf("cannot take work from the namespace %s: %w", w.Namespace, err)
	}
	const ready = "worker %s takes from the task queue %s in the namespace %s at %s"
	w.Log.Info(fmt.Sprintf(ready, w.name, w.TaskQueue, w.Namespace, w.Address))
	var err error
	for err == nil && ctx.Err() == nil {
		w.cleanUpJobs(ctx)
		select {
		case err = <-fatal:
		case <-ctx.Done():
		case <-time.After(time.Hour):
		}
	}
	poller.Stop()
	interrupt(errInterrupted)
	w.running.Lock()
	defer w.running.Unlock()
	return err
}

func (w *Worker) register(r worker.Registry) {
	workflows := map[string]any{jobWorkflowName: jobWorkflow, walkWorkflowName: walkWorkflow, runsWorkflowName: runsWorkflow}
	for name, function := range workflows {
		r.RegisterWorkflowWithOptions(function, workflow.RegisterOptions{Name: name})
	}
	activities := map[string]any{
		finishActivity: asActivity(w, finishJob),
		graphActivity:  asActivity(w, readGraph),
		giveUpActivity: asActivity(w, giveUpJob),
		cancelActivity: asActivity(w, cancelJob),
	}
	for name := range taskFuncs {
		activities[name] = w.inChild(name)
	}
	for name, function := range activities {
		r.RegisterActivityWithOptions(function, activity.RegisterOptions{Name: name})
	}
}

// asActivity makes an activity of a function. The activity sends heartbeats, and logs the function's error instead of
// telling Temporal.
func asActivity[T any](w *Worker, do func(context.Context, *jobFolder, taskInput) (T, error)) func(context.Context, taskInput) (T, error) {
	return func(ctx context.Context, input taskInput) (result T, err error) {
		w.running.RLock()
		defer w.running.RUnlock()
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%v\n%s", cause, debug.Stack())
			}
			if err != nil && !errors.Is(err, errInterrupted) {
				w.Log.Error(input.Job + ": " + err.Error())
				err = errTaskFailed
			}
		}()
		if timeout := activity.GetInfo(ctx).HeartbeatTimeout; timeout > 0 {
			stopHeartbeats := subprocess.Every(timeout/10, func() { activity.RecordHeartbeat(ctx) })
			defer stopHeartbeats()
		}
		job, err := findFolder(w.Home, input.Job)
		if err != nil {
			return result, fmt.Errorf("%w; whoever starts a job and all workers must share one $GOOSENECK_HOME", err)
		}
		return do(ctx, job, input)
	}
}

func readGraph(_ context.Context, job *jobFolder, input taskInput) (jobGraph, error) {
	var graph jobGraph
	err := job.read(graphFile(input.Invocation), &graph)
	return graph, err
}

func giveUpJob(_ context.Context, job *jobFolder, _ taskInput) (bool, error) {
	return true, job.fail(Failure{Reason: givenUp})
}

func cancelJob(_ context.Context, job *jobFolder, _ taskInput) (bool, error) {
	return true, job.write(cancelledFile, true)
}

func finishJob(_ context.Context, job *jobFolder, input taskInput) (taskOutput, error) {
	reason := ""
	if input.GaveUp {
		reason = givenUp
	}
	result, err := job.finish(input.Outcome.OK, reason)
	return taskOutput{Outcome: engine.Outcome{OK: result.OK}, Stopped: result.Cancelled}, err
}

// hasEnded reports whether a job's workflow is known to be over.
func (w *Worker) hasEnded(ctx context.Context, job *jobFolder) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	running, err := w.isRunning(ctx, job.id)
	return err == nil && !running
}

// cleanUpJobs finishes the jobs that were terminated in Temporal, and removes old results that nobody has fetched.
func (w *Worker) cleanUpJobs(ctx context.Context) {
	entries, _ := os.ReadDir(jobsIn(w.Home)) // it is not there before the first job
	for _, entry := range entries {
		job := folderOf(w.Home, entry.Name())
		info, err := os.Stat(job.path(resultFile))
		switch {
		case err == nil && time.Since(info.ModTime()) > keepResults:
			err = os.RemoveAll(job.dir)
		case err != nil && w.hasEnded(ctx, job):
			_, err = job.finish(false, abandoned)
		default:
			continue
		}
		if err != nil {
			w.Log.Warn(fmt.Sprintf("cannot clear away job %s: %v", job.id, err))
		}
	}
}
