package dbstep

import (
	"context"
	"sync"

	"gooseneck/internal/db"
	"gooseneck/internal/engine"
)

// Handover lets the rows of a query go to the step that inserts them without becoming batches. That step asks for it when it
// opens. The one that queries always answers, with an offer or without. An offer is of a query that the other step may run
// itself, or of a running query's rows, which the other may take for as long as it can.
type Handover struct {
	offers chan *Offer
	taken  chan bool
	feeds  chan *Feed
}

// Offer is a source of rows. The connection of a query that has not run yet is the taker's until it has answered.
type Offer struct {
	db.Source
	// Count counts rows for the step that would have read them.
	Count func(rows int64)
}

// Feed takes the rows of a running query. The step that queries closes it when a row is not taken, or else after the last.
type Feed struct {
	Take   func(db.Row) bool
	closed chan struct{}
}

// Close lets the step that inserts go on.
func (f *Feed) Close() { close(f.closed) }

// handovers holds those of a pipeline, by the name of the step that queries.
func handovers(env *engine.Env) *sync.Map {
	type key struct{}
	all, _ := engine.Shared(env, key{}, func() (*sync.Map, error) { return new(sync.Map), nil })
	return all
}

// AskForHandover is called from Open. It returns nil unless all the step's rows come from a step of the given type, which sends them
// nowhere else.
func AskForHandover(env *engine.Env, stepType string) *Handover {
	feeder := env.SoleFeeder()
	if feeder == nil || feeder.Type != stepType || env.Preview {
		return nil
	}
	h := &Handover{offers: make(chan *Offer, 1), taken: make(chan bool, 1), feeds: make(chan *Feed)}
	handovers(env).Store(feeder.Name, h)
	return h
}

// HandoverFrom returns the handover that the next step has asked of this one, or nil.
func HandoverFrom(env *engine.Env) *Handover {
	found, _ := handovers(env).Load(env.Name)
	h, _ := found.(*Handover)
	return h
}

// Decline says that the rows will come by the hop. The handover may be nil.
func (h *Handover) Decline() {
	if h != nil {
		h.offers <- nil
	}
}

// OfferQuery reports whether the other step has taken the rows. The fields must have been declared, or that step could not start.
func (h *Handover) OfferQuery(ctx context.Context, offer Offer) (bool, error) {
	taken, _, err := h.offer(ctx, offer)
	return taken, err
}

// OfferRows is OfferQuery for a running query, whose Columns the offer has. It gives nil if the rows are to come by the hop.
func (h *Handover) OfferRows(ctx context.Context, offer Offer) (*Feed, error) {
	offer.Feed = func(take func(db.Row) bool) {
		feed := &Feed{Take: take, closed: make(chan struct{})}
		h.feeds <- feed
		<-feed.closed
	}
	_, feed, err := h.offer(ctx, offer)
	return feed, err
}

func (h *Handover) offer(ctx context.Context, offer Offer) (taken bool, _ *Feed, _ error) {
	h.offers <- &offer
	select {
	case taken := <-h.taken:
		return taken, nil, nil
	case feed := <-h.feeds:
		return false, feed, nil
	case <-ctx.Done():
	}
	select {
	case <-h.offers: // the other step has not seen it, and now never will
	case <-h.taken: // it has finished with the connection
	case feed := <-h.feeds:
		feed.Close()
	}
	return false, nil, context.Cause(ctx)
}

// Await calls take with the offer, if there is one, and reports whether that has taken all the rows. The handover may be nil.
func (h *Handover) Await(ctx context.Context, take func(Offer) (bool, error)) (taken bool, err error) {
	if h == nil {
		return false, nil
	}
	select {
	case offer := <-h.offers:
		if offer == nil {
			return false, nil
		}
		// After a failure the query must not run again. The engine then ends the run, before any step commits.
		answer := true
		defer func() { h.taken <- answer }()
		taken, err = take(*offer)
		answer = taken || err != nil
		return taken, err
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}
