package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/value"
)

// State is how far a step has come.
type State string

// The states of a step.
const (
	Waiting  State = "waiting"
	Running  State = "running"
	Finished State = "finished"
	Failed   State = "failed"
	Stopped  State = "stopped" // because another step failed, or the run was cancelled
)

// Stats are the counters of one copy of a step.
type Stats struct {
	Step     string        `json:"step"`
	Type     string        `json:"type"`
	Copy     int           `json:"copy"`
	State    State         `json:"state"`
	Input    int64         `json:"input"`  // from outside
	Output   int64         `json:"output"` // to outside
	Read     int64         `json:"read"`
	Written  int64         `json:"written"`
	Updated  int64         `json:"updated"`
	Rejected int64         `json:"rejected"`
	Elapsed  time.Duration `json:"elapsed_ns"`
	Progress *Progress     `json:"-"`
}

// Errors counts as Kettle does: the rejected rows, and the step's own failure.
func (s Stats) Errors() int64 {
	if s.State == Failed {
		return s.Rejected + 1
	}
	return s.Rejected
}

// StepError is the failure that ended a run.
type StepError struct {
	Step    string
	Copy    int
	Opening bool // no row had moved yet
	Err     error
}

func (e *StepError) Error() string { return fmt.Sprintf("step %q: %v", e.Step, e.Err) }
func (e *StepError) Unwrap() error { return e.Err }

// Run runs a job's entries. For a pipeline it opens every step, then runs them all until they end, one fails or ctx
// is cancelled.
func (p *Program) Run(ctx context.Context) (err error) {
	p.startWatch()
	defer func() { p.watch.End(err) }()
	err = p.problems.Err()
	if p.runaway.Load() {
		err = errRunaway
	} else if err == nil {
		err = p.recordStart(ctx)
	}
	switch {
	case err != nil:
		p.collect(err)
		return err
	case p.pipeline.IsJob:
		return p.End(ctx, p.runJob(ctx))
	}
	return p.conclude(ctx, p.runPipeline(ctx))
}

// conclude records the end of a run that has ended with err.
func (p *Program) conclude(ctx context.Context, err error) error {
	failure := p.recordEnd(ctx)
	if p.runaway.Load() { // whatever the files between have made of it
		failure = errRunaway
	}
	if failure != nil {
		p.outcome.OK, p.outcome.Errors = false, p.outcome.Errors+1
		return errors.Join(err, failure)
	}
	return err
}

func (p *Program) runPipeline(ctx context.Context) error {
	p.narrate(fmt.Sprintf("Dispatching started for transformation [%s]", p.pipeline.Name))
	err := p.finish(ctx, p.runSteps(ctx))
	for _, n := range p.nodes { // in their order, not in that in which they happened to end
		p.report(n.reports...)
	}
	p.narrateSteps(ctx)
	stopped := errors.Is(err, ErrStopped)
	if stopped {
		err = nil
	}
	p.collect(err)
	p.outcome.Aborted, p.outcome.Lines = stopped, p.countLines()
	return err
}

// finish does what was left for the end. It returns the run's error, or else the first of its own.
func (p *Program) finish(ctx context.Context, err error) error {
	for _, finish := range slices.Backward(p.atEnd) {
		err = cmp.Or(err, finish(context.WithoutCancel(ctx), err))
	}
	return err
}

func (p *Program) runSteps(ctx context.Context) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	p.eachNode(func(n *node) {
		if err := n.open(running); err != nil {
			n.fail(running, stop, err, true)
		}
	})
	p.eachNode(func(n *node) { n.run(running, stop) })

	for _, n := range p.nodes {
		for _, q := range n.queues {
			q.overflow.Close()
		}
	}
	return context.Cause(running)
}

func (p *Program) eachNode(do func(*node)) {
	var all sync.WaitGroup
	for _, n := range p.nodes {
		all.Go(func() { do(n) })
	}
	all.Wait()
}

func (n *node) open(ctx context.Context) error {
	if opener, ok := n.step.(Opener); ok {
		return opener.Open(ctx, n.env)
	}
	return nil
}

func (n *node) close() error {
	if closer, ok := n.step.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// run signals the end of its rows only after the step has ended well and closed, so no later step can take a
// failure for the end of its input.
func (n *node) run(ctx context.Context, stop context.CancelCauseFunc) {
	start := time.Now()
	err := context.Cause(ctx)
	if err == nil {
		n.state.Store(Running)
		err = n.work(ctx)
	}
	if err = cmp.Or(err, n.close()); err == nil {
		err = n.testify()
	}
	n.elapsed.Store(int64(time.Since(start)))
	if err != nil {
		n.fail(ctx, stop, err, false)
		return
	}
	n.state.Store(Finished)
	n.inbox.update(func() { n.inbox.closed = true })
	for _, q := range n.queues {
		q.update(func() { q.ended = true })
	}
	n.markGathered()
	n.markJudged()
	close(n.finished)
}

func (n *node) fail(ctx context.Context, stop context.CancelCauseFunc, err error, opening bool) {
	if !opening && n.hidesValues() {
		err = n.env.WithoutValues(err)
	}
	failure := &StepError{Step: n.model.Name, Copy: n.env.Copy, Opening: opening, Err: err}
	stop(failure)
	if errors.Is(context.Cause(ctx), failure) && !errors.Is(err, ErrStopped) {
		n.state.Store(Failed)
	} else if n.state.Load() != Failed {
		n.state.Store(Stopped)
	}
}

// Stats returns the counters of every copy of every step. It may be called during the run.
func (p *Program) Stats() []Stats {
	stats := make([]Stats, len(p.nodes))
	for i, n := range p.nodes {
		stats[i] = Stats{
			Step: n.model.Name, Type: n.model.Type, Copy: n.env.Copy, State: n.state.Load().(State),
			Input: n.env.Input.Load(), Output: n.env.Output.Load(), Updated: n.env.Updated.Load(),
			Read: n.read.Load(), Written: n.written.Load(), Rejected: n.rejected.Load(),
			Elapsed: time.Duration(n.elapsed.Load()), Progress: n.env.progress.Load(),
		}
	}
	return stats
}

// Reports returns what the steps have reported, once the run has ended.
func (p *Program) Reports() []any { return p.reports }

// Inspector is a step that can test its settings against the outside without changing anything there.
type Inspector interface {
	// Inspect is called after Open. It returns the outgoing fields, if Bind could not tell them and it can.
	Inspect(ctx context.Context) (value.Fields, error)
}

// Inspect is in place of Run. It opens each step and tests what can be tested without moving a row.
func (p *Program) Inspect(ctx context.Context) flow.Problems {
	var problems flow.Problems
	if p.pipeline.IsJob {
		problems = p.inspectEntries(ctx)
	}
	for _, n := range p.nodes {
		if n.incomplete || n.env.Copy > 0 {
			continue
		}
		n.env.Preview = true
		n.env.Files = n.env.Files.ReadOnly()
		where := p.pipeline.At(n.model)
		where.Missing = true
		problems.Add(where, errors.Join(n.inspect(ctx), n.close()))
	}
	for _, finish := range slices.Backward(p.atEnd) {
		problems.Add(p.pipeline.At(nil), finish(ctx, errors.New("only inspected")))
	}
	return problems
}

func (n *node) inspect(ctx context.Context) error {
	if err := n.open(ctx); err != nil {
		return err
	}
	if !n.bound && n.inputsDeclared() {
		if err := n.bind(); err != nil {
			return err
		}
	}
	inspector, ok := n.step.(Inspector)
	if !ok || !n.bound {
		return nil
	}
	fields, err := inspector.Inspect(ctx)
	if err != nil || fields == nil {
		return err
	}
	return n.declare(fields)
}
