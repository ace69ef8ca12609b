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

// The names by which Temporal knows the tasks, and the chores that a workflow's own worker does.
const (
	beginAction    = "begin job"
	entryAction    = "entry"
	runAction      = "run"
	sumAction      = "sum runs"
	leaveAction    = "end entry"
	joinAction     = "join branches"
	endAction      = "end job"
	concludeAction = "conclude"
	outlineChore   = "outline"
	cancelChore    = "cancel"
	giveUpChore    = "give up"
)

// keepResults is how long the log and the result of a job that nobody has followed to its end are kept.
const keepResults = 7 * 24 * time.Hour

// The only errors that Temporal is told of. Any other could quote a secret or a row.
const (
	errTaskFailed  = subprocess.Reason("the worker could not do this task; its log says why")
	errInterrupted = subprocess.Reason("the worker is stopping")
	errCancelled   = subprocess.Reason("the job was cancelled")
)

// givenUp is the reason of a job that a workflow cannot carry on with.
var givenUp = Halt{Reason: "the job was given up: a task has failed or lost its worker again and again, or a loop leaves ever more to do; " +
	"it is unknown how much of its last entry was done"}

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
	interrupted context.Context
	running     sync.RWMutex // each task holds it to read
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
	w.Log.Info(fmt.Sprintf("worker %s takes from the task queue %s in the namespace %s at %s", w.name, w.TaskQueue, w.Namespace, w.Address))
	var err error
	for err == nil && ctx.Err() == nil {
		w.sweep(ctx)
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
	for name, function := range map[string]any{jobWorkflowName: jobWorkflow, walkWorkflowName: walkWorkflow, runsWorkflowName: runsWorkflow} {
		r.RegisterWorkflowWithOptions(function, workflow.RegisterOptions{Name: name})
	}
	for action := range actions {
		r.RegisterActivityWithOptions(w.inChild(action), activity.RegisterOptions{Name: action})
	}
	for name, function := range map[string]any{
		concludeAction: asActivity(w, w.conclude),
		outlineChore:   asActivity(w, readOutline),
		giveUpChore:    asActivity(w, func(_ context.Context, job *folder, _ order) (bool, error) { return true, job.halt(givenUp) }),
		cancelChore: asActivity(w, func(_ context.Context, job *folder, _ order) (bool, error) {
			return true, job.write(cancelledFile, true)
		}),
	} {
		r.RegisterActivityWithOptions(function, activity.RegisterOptions{Name: name})
	}
}

// asActivity makes an activity of work, which sends heartbeats and whose errors are only logged.
func asActivity[T any](w *Worker, work func(context.Context, *folder, order) (T, error)) func(context.Context, order) (T, error) {
	return func(ctx context.Context, o order) (result T, err error) {
		w.running.RLock()
		defer w.running.RUnlock()
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%v\n%s", cause, debug.Stack())
			}
			if err != nil && !errors.Is(err, errInterrupted) {
				w.Log.Error(o.Job + ": " + err.Error())
				err = errTaskFailed
			}
		}()
		if timeout := activity.GetInfo(ctx).HeartbeatTimeout; timeout > 0 {
			defer subprocess.Every(timeout/10, func() { activity.RecordHeartbeat(ctx) })()
		}
		job, err := findFolder(w.Home, o.Job)
		if err != nil {
			return result, fmt.Errorf("%w; whoever starts a job and all workers must share one $GOOSENECK_HOME", err)
		}
		return work(ctx, job, o)
	}
}

// hasEnded reports whether a job's workflow is known to be over.
func (w *Worker) hasEnded(ctx context.Context, job *folder) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	running, err := w.isRunning(ctx, job.id)
	return err == nil && !running
}

func (w *Worker) conclude(_ context.Context, job *folder, o order) (verdict, error) {
	reason := ""
	if o.Broken {
		reason = givenUp.Reason
	}
	result, err := job.conclude(o.Outcome.OK, reason)
	return verdict{Outcome: engine.Outcome{OK: result.OK}, Stopped: result.Cancelled}, err
}

// sweep clears away what terminated jobs have left, and results that nobody has come for.
func (w *Worker) sweep(ctx context.Context) {
	entries, _ := os.ReadDir(jobsIn(w.Home)) // it is not there before the first job
	for _, entry := range entries {
		job := folderOf(w.Home, entry.Name())
		info, err := os.Stat(job.path(resultFile))
		switch {
		case err == nil && time.Since(info.ModTime()) > keepResults:
			err = os.RemoveAll(job.dir)
		case err != nil && w.hasEnded(ctx, job):
			_, err = job.conclude(false, abandoned)
		default:
			continue
		}
		if err != nil {
			w.Log.Warn(fmt.Sprintf("cannot clear away job %s: %v", job.id, err))
		}
	}
}
