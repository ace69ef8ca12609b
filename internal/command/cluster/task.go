package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/command/subprocess"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/host"
	"gooseneck/internal/load"
	"gooseneck/internal/purge"
	"gooseneck/internal/purge/record"
)

// task is the state of one attempt at a task, in its child process.
type task struct {
	name         string // the same for all attempts
	input        taskInput
	job          *jobFolder
	request      Request
	workerName   string
	workerFolder load.Folder

	lock     *flock.Flock
	file     *taskFile
	earlier  progress // of the earlier attempts
	outcomes *outcomeStore

	secrets    *vars.Secrets
	options    engine.Options // with the worker's own variables, and none of the job's
	supervisor *purge.Supervisor
	atClose    []func()

	assigning sync.Mutex
	assigned  engine.Assignments // the variables that this task has set
}

// taskResult is what a task has done.
type taskResult struct {
	Output     taskOutput
	Invocation string // set if the task's entry has assigned variables in this invocation, or has aborted it
	Assigned   engine.Assignments
}

// taskFunc does one kind of task.
type taskFunc func(*task, context.Context) (taskResult, error)

func newTask(a attempt, parent *subprocess.Parent) (t *task, err error) {
	job := folderOf(a.Home, a.Input.Job)
	t = &task{
		name: a.Name, input: a.Input, job: job, workerName: a.Worker, secrets: &vars.Secrets{},
		lock: job.lock(filepath.Join(workFolder, a.Name+".lock")),
	}
	if err := job.read(requestFile, &t.request); err != nil {
		return nil, err
	}
	if t.workerFolder, err = load.NewFolder(a.Dir); err != nil {
		return nil, err
	}
	log := jobLog{job: job, secrets: t.secrets, copyTo: func(l logLine) { parent.Send(l) }}
	if t.request.Verbose {
		log.level = slog.LevelDebug
	}
	scope := vars.NewScope()
	scope.Secrets = t.secrets
	scope.Apply(a.Variables...)
	t.supervisor = &purge.Supervisor{Store: job.store, Join: sync.OnceValues(t.joinDeleteRecord)}
	services := host.Services(nil)
	services.Callable = t.workerFolder.Holds
	services.Deletes = t.supervisor
	t.options = engine.Options{Vars: scope, Log: slog.New(log), Budget: spill.NewBudget(parent.Limits.RowMemory), Services: services}
	return t, nil
}

// open reads what earlier attempts have done. The caller must hold the task's lock.
func (t *task) open() (err error) {
	t.file, t.earlier, err = openTaskFile(t.job, t.name, t.secrets)
	if err != nil {
		return err
	}
	t.outcomes = newOutcomeStore(t.file)
	return nil
}

func (t *task) close() {
	for _, release := range t.atClose {
		release()
	}
	if t.file != nil {
		t.file.close()
	}
	t.lock.Close()
}

// joinDeleteRecord opens the job's record of deletes. Each delete's number is checkpointed before the delete begins.
func (t *task) joinDeleteRecord() (*record.Run, error) {
	run, err := t.job.joinDeleteRecord(t.request.Name)
	if run != nil {
		run.Reserved = func(number int) error { return t.file.checkpointDurably(checkpoint{Delete: number}) }
		t.atClose = append(t.atClose, func() { run.Close() })
	}
	return run, err
}

// perform does the task, or as much of it as earlier attempts have left undone.
func (t *task) perform(ctx context.Context, do taskFunc) (taskOutput, error) {
	result, err := t.doOnce(ctx, do)
	if err == nil && result.Invocation != "" && !t.earlier.applied {
		err = t.applyToInvocation(result)
	}
	if err != nil && !errors.Is(err, errInterrupted) {
		t.options.Log.Warn(fmt.Sprintf("worker %s has failed at %s: %v", t.workerName, t.input.subject(), err))
		err = errTaskFailed // the cause may hold one of the job's secrets, which only the job's log can mask
	}
	return result.Output, err
}

func (t *task) doOnce(ctx context.Context, do taskFunc) (taskResult, error) {
	if t.earlier.result != nil {
		return *t.earlier.result, nil
	}
	result, err := do(t, ctx)
	if errors.Is(context.Cause(ctx), errInterrupted) && !result.Output.Outcome.OK {
		return result, errInterrupted // the failure is not saved, since the next attempt may succeed
	}
	if err != nil {
		return result, err
	}
	return result, t.file.checkpointDurably(checkpoint{Result: result.stored()})
}

// applyToInvocation makes an entry's variables, and its abort, visible to the entries that start from now on.
func (t *task) applyToInvocation(result taskResult) error {
	err := update(t.job, invocationFile(result.Invocation), func(inv *invocation) error {
		inv.Standing.Assigned = inv.Standing.Assigned.With(result.Assigned...)
		inv.Aborted = inv.Aborted || result.Output.Outcome.Aborted
		return nil
	})
	if err != nil {
		return err
	}
	return t.file.checkpointDurably(checkpoint{Applied: true})
}

func (t *task) assign(more ...engine.Assignment) {
	t.assigning.Lock()
	defer t.assigning.Unlock()
	t.assigned = t.assigned.With(more...)
}

func (t *task) assignments() engine.Assignments {
	t.assigning.Lock()
	defer t.assigning.Unlock()
	return t.assigned.With()
}

// failJob is jobFolder.fail with the reason's secrets masked.
func (t *task) failJob(why Failure) error {
	why.Reason = t.secrets.Mask(why.Reason)
	return t.job.fail(why)
}
