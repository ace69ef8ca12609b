package engine

import (
	"context"
	"fmt"
	"slices"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/suggest"
)

// Waiter is a step that waits for others to finish, with Port.Await, although no hop joins it to them.
type Waiter interface {
	// Awaited names those steps. It is called before Bind.
	Awaited() []string
}

// Sharer is a step that draws from something which other steps may draw from too, such as a counter. So that timing
// does not decide who gets what, each of them starts when the one before has finished.
type Sharer interface {
	// Shares returns a comparable key for that thing. It is called before Bind. The step's Spec must have OneCopy.
	Shares(env *Env) any
}

// wireWaits refuses a wait that could never end. The others count as hops when a gate works out what can finish
// without it.
func (p *Program) wireWaits() {
	p.dependencies = &flow.Pipeline{Hops: slices.Clone(p.pipeline.Hops)}
	for _, n := range p.nodes {
		waiter, ok := n.step.(Waiter)
		if !ok || n.env.Copy > 0 {
			continue
		}
		name := n.model.Name
		later := p.dependencies.Downstream(name)
		for _, awaited := range waiter.Awaited() {
			switch {
			case p.pipeline.Step(awaited) == nil:
				p.fail(n.model, fmt.Errorf("it waits for %q, and no step of that name runs; %s", awaited, suggest.Hint(awaited, p.pipeline.StepNames())))
			case awaited == name || later[awaited]:
				p.fail(n.model, fmt.Errorf("it waits for %q, which cannot finish before it does; wait for another step", awaited))
			default:
				p.dependencies.Hops = append(p.dependencies.Hops, flow.Hop{From: awaited, To: name})
			}
		}
	}
	p.orderSharers()
	for _, n := range p.nodes {
		n.inbox.canStall = n.inbox.canStall || len(p.dependencies.Hops) > len(p.pipeline.Hops)
	}
}

// orderSharers makes steps that share something run in the order of p.nodes, except where a Waiter needs the opposite.
func (p *Program) orderSharers() {
	sharers := map[any][]*node{}
	for _, n := range p.nodes {
		sharer, ok := n.step.(Sharer)
		if !ok || n.incomplete {
			continue
		}
		key := sharer.Shares(n.env)
		for _, earlier := range sharers[key] {
			first, second := earlier, n
			if p.dependencies.Downstream(n.model.Name)[earlier.model.Name] {
				first, second = n, earlier
			}
			second.follows = append(second.follows, first.model.Name)
			p.dependencies.Hops = append(p.dependencies.Hops, flow.Hop{From: first.model.Name, To: second.model.Name})
		}
		sharers[key] = append(sharers[key], n)
	}
}

// Await returns when every copy of the steps that a Waiter names has ended well, or is not part of this run.
// Meanwhile the step's hops overflow into spools, since an awaited step may be behind one that feeds it.
func (p *Port) Await(ctx context.Context) error {
	return p.node.await(ctx, p.node.step.(Waiter).Awaited())
}

func (n *node) await(ctx context.Context, steps []string) error {
	box := &n.inbox
	never := func() bool { return false }
	box.update(func() { box.awaited = append(box.awaited, &never) })
	defer box.update(func() { box.forget(&never) })
	for _, name := range steps {
		for _, other := range n.program.copies[name] {
			select {
			case <-other.finished:
			case <-ctx.Done():
			}
		}
	}
	return context.Cause(ctx)
}
