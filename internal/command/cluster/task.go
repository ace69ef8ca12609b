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

// task is one attempt at one order.
type task struct {
	order
	*notebook
	workerName   string
	workerFolder load.Folder
	lock         *flock.Flock
	shelf        *shelf
	request      Request
	options      engine.Options // with the worker's own variables, and none of the job's
	supervisor   *purge.Supervisor
	atClose      []func()

	assigning sync.Mutex
	assigned  engine.Assignments
}

func newTask(a attempt, parent *subprocess.Parent) (t *task, err error) {
	job := folderOf(a.Home, a.Input.Job)
	t = &task{order: a.Input, notebook: &notebook{job: job, name: a.Name, secrets: &vars.Secrets{}}, workerName: a.Worker}
	t.shelf = newShelf(t.notebook)
	t.lock = job.lock(filepath.Join(workFolder, a.Name+".lock"))
	if err := job.read(requestFile, &t.request); err != nil {
		return nil, err
	}
	if t.workerFolder, err = load.NewFolder(a.Dir); err != nil {
		return nil, err
	}
	log := jobLog{job: job, secrets: t.secrets, copyTo: func(l line) { parent.Send(l) }}
	if t.request.Verbose {
		log.level = slog.LevelDebug
	}
	scope := vars.NewScope()
	scope.Secrets = t.secrets
	scope.Apply(a.Variables...)
	t.supervisor = &purge.Supervisor{Store: job.store, Join: sync.OnceValues(t.joinRun)}
	t.options = engine.Options{Vars: scope, Log: slog.New(log), Budget: spill.NewBudget(parent.Limits.RowMemory), Services: host.Services(nil)}
	t.options.Services.Callable = t.workerFolder.Holds
	t.options.Services.Deletes = t.supervisor
	return t, nil
}

func (t *task) joinRun() (*record.Run, error) {
	run, err := t.job.joinRun(t.request.Name)
	if run != nil {
		run.Reserved = func(number int) error { return t.commit(note{Delete: number}) }
		t.atClose = append(t.atClose, func() { run.Close() })
	}
	return run, err
}

// subject names the task in a message.
func (o order) subject() string {
	if o.Entry == "" {
		return "one of the job's tasks"
	}
	return fmt.Sprintf("entry %q", o.Entry)
}

func (t *task) close() {
	for _, release := range t.atClose {
		release()
	}
	if t.file != nil {
		t.file.Close()
	}
	t.lock.Close()
}

// perform does the action, unless an earlier attempt has.
func (t *task) perform(ctx context.Context, action func(*task, context.Context) (result, error)) (verdict, error) {
	r, err := t.resultOf(ctx, action)
	if err == nil && r.Frame != "" && !t.past.applied {
		err = t.apply(r)
	}
	if err != nil && !errors.Is(err, errInterrupted) {
		t.options.Log.Warn(fmt.Sprintf("worker %s has failed at %s: %v", t.workerName, t.subject(), err))
		err = errTaskFailed // the cause may hold a secret of the job's, which only its own log can mask
	}
	return r.Verdict, err
}

func (t *task) resultOf(ctx context.Context, action func(*task, context.Context) (result, error)) (result, error) {
	if t.past.result != nil {
		return *t.past.result, nil
	}
	r, err := action(t, ctx)
	if errors.Is(context.Cause(ctx), errInterrupted) && !r.Verdict.Outcome.OK {
		return r, errInterrupted // a failure that the next attempt may not have
	} else if err != nil {
		return r, err
	}
	return r, t.commit(note{Result: &r})
}

// apply hands an entry's variables, and its abort, to the entries that start from now on.
func (t *task) apply(r result) error {
	err := update(t.job, framePath(r.Frame), func(f *frame) error {
		f.Assigned = f.Assigned.With(r.Assigned...)
		f.Aborted = f.Aborted || r.Verdict.Outcome.Aborted
		return nil
	})
	if err != nil {
		return err
	}
	return t.commit(note{Applied: true})
}

func (t *task) assign(more ...engine.Assignment) engine.Assignments {
	t.assigning.Lock()
	defer t.assigning.Unlock()
	t.assigned = t.assigned.With(more...)
	return t.assigned
}

// halt stops the job.
func (t *task) halt(why Halt) error {
	why.Reason = t.secrets.Mask(why.Reason)
	return t.job.halt(why)
}
