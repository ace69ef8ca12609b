package engine

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/parallel"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/value"
)

// node is one copy of a step, with its hops.
type node struct {
	program    *Program
	model      *flow.Step
	spec       *Spec
	step       Step
	env        *Env
	incomplete bool // its settings could not be decoded
	// standsFor is how many copies the file asks of a step that runs as one. Its hops carry the rows that theirs would.
	standsFor int

	inbox inbox
	port  Port
	sides map[string]*Input

	follows []string // the steps that must finish before it starts; see Sharer

	queues       []*queue // all that leave it
	main, errors outlet
	targets      []string
	targeted     map[string]*outlet

	bound, declared bool
	fields          value.Fields
	// A step that nothing can feed is skipped if it names fields, and barren if it then has no rows to give.
	skipped, barren bool

	givesRows     bool
	keeper        *keeper
	workingFolder string
	deferred      bool // see Env.Defer
	resultRows    []Rows
	resultFiles   []File

	gathered     chan struct{} // closed when it has ended well, or is a gate that has all its input
	markGathered func()
	judged       chan struct{} // closed when it has ended well, or is a gate that has found no reason to refuse
	markJudged   func()
	finished     chan struct{} // closed when it has ended well

	read, written, rejected, elapsed atomic.Int64
	state                            atomic.Value

	reports []any // until its pipeline has ended
}

func newNode(p *Program, model *flow.Step, spec *Spec) *node {
	n := &node{
		program: p, model: model, spec: spec, step: spec.New(), sides: map[string]*Input{}, targeted: map[string]*outlet{},
		main: outlet{distribute: model.Distribute}, errors: outlet{distribute: true}, gathered: make(chan struct{}),
	}
	n.finished = make(chan struct{})
	n.inbox.changed.L = &n.inbox.mu
	n.port = Port{In: &Input{node: n}, node: n}
	n.markGathered = sync.OnceFunc(func() { close(n.gathered) })
	n.judged = make(chan struct{})
	n.markJudged = sync.OnceFunc(func() { close(n.judged) })
	n.state.Store(Waiting)
	return n
}

// connect adds a queue to consumer, which is nil if that step does not run.
func (n *node) connect(hop flow.Hop, consumer *node) {
	q := &queue{from: n, to: hop.To, errors: hop.Errors, overflow: spill.NewSpool(n.env.Budget)}
	n.queues = append(n.queues, q)
	to := &n.main
	if hop.Errors {
		to = &n.errors
	} else if slices.Contains(n.targets, hop.To) {
		if n.targeted[hop.To] == nil {
			n.targeted[hop.To] = &outlet{distribute: true}
		}
		to = n.targeted[hop.To]
	}
	to.queues = append(to.queues, q)
	if consumer == nil {
		return
	}
	q.inbox, n.env.HasOutput = &consumer.inbox, true
	in := consumer.sides[hop.From]
	if in == nil {
		in, consumer.env.HasInput = consumer.port.In, true
	}
	in.queues = append(in.queues, q)
}

// connectDealing sends each row to one of the consumers, as a hop between equal numbers of copies does.
func (n *node) connectDealing(hop flow.Hop, consumers []*node) {
	others := len(n.main.queues)
	for _, consumer := range consumers {
		n.connect(hop, consumer)
	}
	if added := n.main.queues[others:]; len(added) > 0 {
		n.main.branches = append(n.main.branches, &outlet{queues: slices.Clone(added), distribute: true})
		n.main.queues = n.main.queues[:others]
	}
}

func (n *node) inputs() []*Input {
	all := []*Input{n.port.In}
	for _, side := range n.sides {
		all = append(all, side)
	}
	return all
}

func (n *node) inputsDeclared() bool {
	return !slices.ContainsFunc(n.inputs(), func(in *Input) bool { return !in.isDeclared() })
}

// bindEarly binds the step before the run, if its incoming fields are known by then.
func (n *node) bindEarly() error {
	if fields, replayed := n.program.options.Replay[n.model.Name]; replayed {
		n.port.In.Fields, n.env.HasInput = fields, true
	}
	if n.incomplete || !n.inputsDeclared() {
		return nil
	}
	return n.bind()
}

func (n *node) bind() error {
	for _, in := range n.inputs() {
		if err := in.unify(); err != nil {
			return err
		}
	}
	fields, err := n.step.Bind(n.env, n.port.In.Fields)
	n.bound = true
	if in := n.port.In; len(in.Fields) == 0 && !n.spec.Source && (n.model.Unfed && !n.env.HasInput || in.isBarren()) {
		n.skipped = errors.Is(err, value.ErrNoField)
		n.barren = n.skipped || err == nil && len(fields) == 0 && !n.spec.SeedRow
		if n.skipped {
			return n.declare(nil)
		}
	}
	if errors.Is(err, ErrFieldsAtRunTime) {
		return nil
	} else if err != nil {
		return err
	}
	return n.declare(fields)
}

func (n *node) declare(fields value.Fields) error {
	if len(fields) > value.MaxFields {
		return fmt.Errorf("its rows have %d fields, and the limit is %d", len(fields), value.MaxFields)
	}
	n.fields, n.declared = fields, true
	for _, q := range n.queues {
		if q.apart && !n.skipped {
			continue
		}
		carried := fields
		if q.errors {
			if !n.spec.Source {
				carried = n.port.In.Fields
			}
			carried = carried.With(slices.DeleteFunc(n.errorFields(), func(f value.Field) bool { return f.Name == "" })...)
		}
		q.update(func() { q.fields, q.declared = carried, true })
	}
	return nil
}

func (n *node) tap(b *batch.Batch) {
	if tap := n.program.options.Tap; tap != nil {
		tap(n.model.Name, n.fields, b)
	}
}

// work runs the step to its end.
func (n *node) work(ctx context.Context) (err error) {
	if !n.bound {
		n.inbox.mu.Lock()
		err = n.inbox.starve(ctx, n.inputsDeclared)
		n.inbox.mu.Unlock()
		if err != nil {
			return err
		}
		if err := n.bind(); err != nil {
			return err
		}
	}
	if n.declared {
		n.tap(nil)
	}
	if n.skipped {
		return nil
	}
	if n.follows != nil {
		if err := n.await(ctx, n.follows); err != nil {
			return err
		}
	}
	if mapper, ok := n.step.(Mapper); ok {
		err = n.mapAll(ctx, mapper)
	} else {
		err = n.step.(Runner).Run(ctx, &n.port)
	}
	if err != nil {
		return err
	}
	if !n.declared {
		return errors.New("the step ended without declaring its fields")
	}
	return n.port.checkMinRows(n.read.Load())
}

func (n *node) mapAll(ctx context.Context, mapper Mapper) error {
	if preparer, ok := mapper.(Preparer); ok {
		if err := preparer.Prepare(ctx, &n.port); err != nil {
			return err
		}
	}
	batches := n.port.In.uncounted
	if n.spec.SeedRow && !n.env.HasInput {
		batches = func(context.Context) iter.Seq2[*batch.Batch, error] {
			return func(yield func(*batch.Batch, error) bool) { yield(batch.New(1), nil) }
		}
	}
	type mapped struct {
		in *batch.Batch
		Result
		err error
	}
	return parallel.Ordered(ctx, n.env.Workers, batches,
		func(in *batch.Batch) (mapped, error) {
			result, err := mapper.Map(ctx, in)
			return mapped{in, result, err}, nil
		},
		func(m mapped) error {
			if m.err != nil {
				return n.mapFailure(m.in, m.err)
			}
			n.port.countRead(m.in)
			if err := n.port.Reject(ctx, m.in, m.Rejected); err != nil {
				return err
			}
			for _, target := range n.targets {
				if err := n.port.EmitTo(ctx, target, m.Targeted[target]); err != nil {
					return err
				}
			}
			return n.port.Emit(ctx, m.Rows)
		})
}
