package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge"
	"gooseneck/internal/purge/record"
)

// task is one attempt at one order.
type task struct {
	order
	*notebook
	worker     *Worker
	lock       *flock.Flock
	shelf      *shelf
	request    Request
	options    engine.Options // with the worker's own variables, and none of the job's
	supervisor *purge.Supervisor
	atClose    []func()

	assigning sync.Mutex
	assigned  engine.Assignments
}

func (w *Worker) newTask(job *folder, name string, o order) (t *task, err error) {
	t = &task{order: o, notebook: &notebook{job: job, name: name, secrets: &vars.Secrets{}}, worker: w}
	t.shelf, t.lock = newShelf(t.notebook), job.lock(filepath.Join(workFolder, name+".lock"))
	if err := job.read(requestFile, &t.request); err != nil {
		return nil, err
	}
	if t.options, err = w.Options(t.secrets); err != nil {
		return nil, err
	}
	log := jobLog{job: job, worker: w.Log, secrets: t.secrets}
	if t.request.Verbose {
		log.level = slog.LevelDebug
	}
	t.supervisor = &purge.Supervisor{Store: job.store, Join: sync.OnceValues(t.joinRun)}
	t.options.Log = slog.New(log)
	t.options.Services.Callable = w.Folder.Holds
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

// claim waits until no other worker is at the task.
func (t *task) claim(ctx context.Context) error {
	locked, err := t.lock.TryLock()
	if !locked && err == nil {
		t.options.Log.Warn(fmt.Sprintf("a worker that has been silent for %s is still at %s; the job waits until it goes on or is killed",
			t.request.WorkerTimeout, t.subject()))
		_, err = t.lock.TryLockContext(ctx, pollInterval)
	}
	if err != nil {
		return err
	}
	return t.open()
}

func (t *task) subject() string {
	if t.Entry == "" {
		return "one of the job's tasks"
	}
	return fmt.Sprintf("entry %q", t.Entry)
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
		t.options.Log.Warn(fmt.Sprintf("worker %s has failed at %s: %v", t.worker.name, t.subject(), err))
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
