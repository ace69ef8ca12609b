// Package supervise runs pipelines and jobs in the background, for servers: it starts, follows and stops them, puts
// their questions to whoever is watching, and remembers a bounded number of them, each with a bounded log.
package supervise

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge"
)

// Manager holds runs. Its zero value keeps only the last that has ended.
type Manager struct {
	History    int // how many runs that have ended are kept
	MaxRunning int // past it, runs wait their turn; 0 is no limit

	mu    sync.Mutex
	runs  []*Run // oldest first
	turns *semaphore.Weighted
}

// Request says what to run.
type Request struct {
	File    *flow.Pipeline
	Options engine.Options // its Log is replaced by the run's own
	Level   slog.Level     // the least that is logged
	// Rows is how many rows of each step are kept to look at. A preview ends when its step has given PreviewRows.
	Rows, PreviewRows int
	// Deletes, if not nil, gives the supervisor of the deletes, which may ask questions through the run.
	Deletes func(*Run) *purge.Supervisor
}

// Run is one run of a file and of all that it calls.
type Run struct {
	ID      string
	Started time.Time

	request Request
	secrets *vars.Secrets
	stop    context.CancelCauseFunc
	stopped <-chan struct{}
	done    chan struct{}
	log     journal
	asking  sync.Mutex // one question at a time

	mu       sync.Mutex
	files    []*File // the outermost first
	calls    int
	question *Question
	reports  []any
	ended    time.Time
}

var errStopped = errors.New("the run was stopped")

// Start compiles a file and starts it. The error is a flow.Problems. The run ends early if ctx does.
func (m *Manager) Start(ctx context.Context, request Request) (*Run, error) {
	options := request.Options
	options.Vars = cmp.Or(options.Vars, vars.NewScope())
	r := &Run{ID: rand.Text(), Started: time.Now(), request: request, secrets: options.Vars.Secrets, done: make(chan struct{})}
	options.Log = slog.New(&logHandler{run: r})
	options.Services.Watchers = slices.Concat([]engine.Watcher{r.watch}, options.Services.Watchers)
	if request.Deletes != nil {
		options.Services.Deletes = request.Deletes(r)
	}
	if options.Preview != "" {
		options.BatchRows = min(request.PreviewRows, engine.DefaultBatchRows)
	}
	program, err := engine.Compile(request.File, options)
	if err != nil {
		return nil, err
	}
	r.files[0].status.State = engine.Waiting
	ctx, r.stop = context.WithCancelCause(ctx)
	r.stopped = ctx.Done()
	go r.run(ctx, program, m.add(r))
	return r, nil
}

// add forgets the runs that ended longest ago, and every preview that has ended, since those hold many rows.
// It returns where the run is to wait for its turn.
func (m *Manager) add(r *Run) *semaphore.Weighted {
	m.mu.Lock()
	defer m.mu.Unlock()
	var ends []time.Time
	for _, old := range m.runs {
		if old.HasEnded() && !old.IsPreview() {
			ends = append(ends, old.ended)
		}
	}
	var oldest time.Time
	if surplus := len(ends) - max(m.History, 1); surplus > 0 {
		slices.SortFunc(ends, time.Time.Compare)
		oldest = ends[surplus]
	}
	m.runs = append(slices.DeleteFunc(m.runs, func(old *Run) bool { return old.HasEnded() && (old.IsPreview() || old.ended.Before(oldest)) }), r)
	if m.turns == nil {
		m.turns = semaphore.NewWeighted(int64(cmp.Or(m.MaxRunning, math.MaxInt)))
	}
	return m.turns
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
	runs := m.Runs()
	for _, r := range runs {
		r.Stop()
	}
	for _, r := range runs {
		<-r.done
	}
}

func (r *Run) run(ctx context.Context, program engine.Program, turns *semaphore.Weighted) {
	defer close(r.done)
	defer r.stop(nil)
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.reports, r.ended = program.Reports(), time.Now()
	}()
	if turns.Acquire(ctx, 1) != nil {
		r.Outermost().end(context.Cause(ctx))
		return
	}
	defer turns.Release(1)
	r.Outermost().begin()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = program.Run(ctx) // the outermost File is told its error
	}()
	ticks := time.NewTicker(plotInterval)
	defer ticks.Stop()
	for {
		select {
		case <-ticks.C:
			for _, f := range r.Files() {
				f.plot()
			}
		case <-ended:
			return
		}
	}
}

// Stop asks the run to end.
func (r *Run) Stop() { r.stop(errStopped) }

// Done is closed when the run has ended.
func (r *Run) Done() <-chan struct{} { return r.done }

// IsPreview reports whether the run only looks at a step's rows.
func (r *Run) IsPreview() bool { return r.request.Options.Preview != "" }

// HasEnded reports whether the run has ended.
func (r *Run) HasEnded() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// Ended returns when the run ended, or the zero time.
func (r *Run) Ended() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ended
}

// Secrets returns the secrets that the run has met. Logs, errors and rows are masked already.
func (r *Run) Secrets() *vars.Secrets { return r.secrets }

// Reports returns what the steps have reported, once the run has ended.
func (r *Run) Reports() []any {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reports
}

// Question is something that a run waits to have agreed.
type Question struct {
	ID      string `json:"id"`
	Subject any    `json:"subject"`

	answer chan bool
}

// Confirm waits for an answer. A no stops the whole run, so that no job takes it for a failure and goes on.
func (r *Run) Confirm(subject any) error {
	r.asking.Lock()
	defer r.asking.Unlock()
	q := &Question{ID: rand.Text(), Subject: subject, answer: make(chan bool, 1)}
	r.mu.Lock()
	r.question = q
	r.mu.Unlock()
	select {
	case yes := <-q.answer:
		if yes {
			return nil
		}
		r.Stop()
	case <-r.stopped:
		r.Answer(q.ID, false)
	}
	return errStopped
}

// Question returns what the run is waiting to be told, or nil.
func (r *Run) Question() *Question {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.question
}

// Answer answers a question, unless the run has moved on from it.
func (r *Run) Answer(id string, yes bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if q := r.question; q != nil && q.ID == id {
		r.question = nil
		q.answer <- yes
	}
}
