// Package supervise runs pipelines and jobs in the background, for servers: it starts, follows and stops them, puts
// their questions to whoever is watching, and remembers a bounded number of them, with their logs in bounded memory.
//
// Each run takes place in a child process. There a tracker follows the engine, and sends log lines and updates to the
// server's process, where a [Run] and its [File]s hold the latest of them.
package supervise

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/command/subprocess"
)

// Manager holds runs.
type Manager struct {
	Processes  *subprocess.Pool
	History    int // how many runs that have ended are kept; at least one is
	MaxRunning int // past it, runs wait their turn; 0 is no limit
	MaxBytes   int // of all runs' logs and samples together; 0 is DefaultMaxBytes

	setUp             sync.Once
	slots, checkSlots *semaphore.Weighted

	mu     sync.Mutex
	runs   []*Run // oldest first
	closed bool
}

// Compiling a file can evaluate its expressions, so it too happens only in a child. These bound the wait for that.
const (
	checkTimeout = 10 * time.Second
	maxChecks    = 2 // at once, of runs that have to wait
)

// Start starts a run, which ends early if ctx does. It returns once the file has been compiled, and if the file has
// problems, it returns those as a flow.Problems instead of a run.
func (m *Manager) Start(ctx context.Context, loaded Loaded) (*Run, error) {
	m.setUp.Do(func() {
		m.slots = semaphore.NewWeighted(int64(cmp.Or(m.MaxRunning, math.MaxInt)))
		m.checkSlots = semaphore.NewWeighted(maxChecks)
	})
	r := newRun(loaded)
	ctx, r.stop = context.WithCancelCause(ctx)
	if !m.slots.TryAcquire(1) {
		if problems := m.check(ctx, loaded.Request); problems != nil {
			r.stop(nil)
			return nil, problems
		}
		m.add(r)
		go m.runInTurn(ctx, r, loaded.Request)
		return r, nil
	}
	m.add(r)
	go m.run(ctx, r, loaded.Request)
	select {
	case <-r.compiled:
	case <-time.After(checkTimeout):
	case <-r.done:
		if r.problems != nil {
			m.Forget(r)
			return nil, r.problems
		}
	}
	return r, nil
}

// check compiles the file of a run that has to wait, so that its problems are reported now. If the check itself fails,
// the run is accepted, and fails in its turn.
func (m *Manager) check(ctx context.Context, request *Request) flow.Problems {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if m.checkSlots.Acquire(ctx, 1) != nil {
		return nil
	}
	defer m.checkSlots.Release(1)
	result, _ := m.Processes.Do(ctx, checkTask{request}, subprocess.Listener{})
	problems, _ := result.(flow.Problems)
	return problems
}

func (m *Manager) runInTurn(ctx context.Context, r *Run, request *Request) {
	if m.slots.Acquire(ctx, 1) != nil {
		r.abort(ctx, context.Cause(ctx), request.Home)
		r.finish()
		return
	}
	m.run(ctx, r, request)
}

// run runs a file that has been given a slot.
func (m *Manager) run(ctx context.Context, r *Run, request *Request) {
	defer r.finish()
	defer m.trim()
	defer m.slots.Release(1)
	r.Outermost().begin()
	result, err := m.Processes.Do(ctx, runTask{request}, subprocess.Listener{Event: m.receiver(r), Question: r.ask})
	if problems, ok := result.(flow.Problems); ok {
		r.problems = problems
		err = problems
	}
	if err != nil {
		r.abort(ctx, err, request.Home)
	}
}

// add forgets the runs that ended longest ago, and every preview that has ended, since those hold many rows.
func (m *Manager) add(r *Run) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var ends []time.Time
	for _, old := range m.runs {
		if old.HasEnded() && !old.IsPreview() {
			ends = append(ends, old.ended)
		}
	}
	var oldestKept time.Time
	if surplus := len(ends) - max(m.History, 1); surplus > 0 {
		slices.SortFunc(ends, time.Time.Compare)
		oldestKept = ends[surplus]
	}
	m.runs = slices.DeleteFunc(m.runs, func(old *Run) bool { return old.HasEnded() && (old.IsPreview() || old.ended.Before(oldestKept)) })
	m.runs = append(m.runs, r)
	if m.closed {
		r.Stop()
	}
}

// Runs returns the runs, oldest first.
func (m *Manager) Runs() []*Run {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.runs)
}

// Find returns a run, or nil if it is not remembered.
func (m *Manager) Find(id string) *Run {
	for _, r := range m.Runs() {
		if r.ID == id {
			return r
		}
	}
	return nil
}

// Forget drops a run that has ended.
func (m *Manager) Forget(r *Run) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runs = slices.DeleteFunc(m.runs, func(other *Run) bool { return other == r })
}

// Close stops every run, and waits for them to end.
func (m *Manager) Close() {
	m.mu.Lock()
	m.closed = true
	m.mu.Unlock()
	runs := m.Runs()
	for _, r := range runs {
		r.Stop()
	}
	for _, r := range runs {
		<-r.done
	}
}
