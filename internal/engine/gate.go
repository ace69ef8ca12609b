package engine

import (
	"context"
	"sync"
)

// A gate is a step, such as Delete, that must not act unless everything else in its pipeline has gone well. It works in
// three phases, with a barrier between them:
//
//  1. It reads all its input, and calls AwaitOtherSteps.
//  2. It checks its limits and has its plan confirmed, and calls AwaitOtherGates.
//  3. It acts, and passes its rows on.
//
// A failure anywhere cancels the context, so no gate gets past a barrier after one.

// AwaitOtherSteps is called by a gate that has read all its input. It returns when every step that can finish without
// this one has succeeded. Another gate need only have read its input, or the two would wait for each other.
func (p *Port) AwaitOtherSteps(ctx context.Context) error {
	p.node.inputRead.signal()
	return p.node.awaitIndependent(ctx, func(other *node) event { return other.inputRead })
}

// AwaitOtherGates is called by a gate that has found no reason to refuse its work. It returns when the gates that could
// act beside it have found none either.
func (p *Port) AwaitOtherGates(ctx context.Context) error {
	p.node.checksPassed.signal()
	return p.node.awaitIndependent(ctx, func(other *node) event { return other.checksPassed })
}

// awaitIndependent waits for an event of each step that does not come after a waiting gate.
func (n *node) awaitIndependent(ctx context.Context, eventOf func(*node) event) error {
	blocked := n.pipeline.dependencies.Downstream(n.waitingGates()...)
	for _, other := range n.pipeline.nodes {
		if !blocked[other.model.Name] {
			eventOf(other).await(ctx)
		}
	}
	return context.Cause(ctx)
}

// waitingGates returns the gates that may not have ended when this one has read its input, itself included.
func (n *node) waitingGates() (names []string) {
	upstream := n.pipeline.dependencies.Upstream(n.model.Name)
	for _, other := range n.pipeline.nodes {
		if other.spec.Gate && !upstream[other.model.Name] {
			names = append(names, other.model.Name)
		}
	}
	return names
}

// WaitingSteps returns the steps that may not have ended when Port.AwaitOtherSteps returns for this gate.
func (e *Env) WaitingSteps() map[string]bool {
	gates := e.node.waitingGates()
	waiting := e.Pipeline.Downstream(gates...)
	for _, name := range gates {
		waiting[name] = true
	}
	return waiting
}

// event is something that happens once, and that any number of goroutines can wait for.
type event struct {
	signal func()
	done   <-chan struct{}
}

func newEvent() event {
	done := make(chan struct{})
	return event{signal: sync.OnceFunc(func() { close(done) }), done: done}
}

// await returns when the event has happened or ctx is cancelled.
func (e event) await(ctx context.Context) {
	select {
	case <-e.done:
	case <-ctx.Done():
	}
}
