package dbstep

import (
	"context"
	"iter"
	"time"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/purge"
)

// input gives the batches to work on. A nil one says to send the rows that wait.
func (c *chunker) input() func(context.Context) iter.Seq2[*batch.Batch, error] {
	switch {
	case c.SeedRow && !c.Env.HasInput:
		return func(context.Context) iter.Seq2[*batch.Batch, error] {
			return func(yield func(*batch.Batch, error) bool) { yield(batch.New(1), nil) }
		}
	case c.transacts() && (c.SpoolsInput || c.chunkRows != c.transactionRows):
		return c.spooled
	case c.transacts() && c.Commit > purge.CommitRow: // the user has said where transactions end
		return c.port.In.Batches
	}
	return c.withTimeout
}

// spooled gives the input once all of it has come.
func (c *chunker) spooled(ctx context.Context) iter.Seq2[*batch.Batch, error] {
	return func(yield func(*batch.Batch, error) bool) {
		spool := spill.NewSpool(c.Env.Budget)
		defer spool.Close()
		for b, err := range c.port.In.Batches(ctx) {
			if err == nil {
				err = spool.Add(b)
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
		for more := true; more && spool.Len() > 0; {
			more = yield(spool.Pop())
		}
	}
}

// maxInputWait is how long, in all, the rows of a chunk wait for more to come.
const maxInputWait = time.Second

// withTimeout gives the input as it comes, and a nil batch when rows have waited for maxInputWait. So a slow stream is
// still written.
func (c *chunker) withTimeout(ctx context.Context) iter.Seq2[*batch.Batch, error] {
	type arrival struct {
		batch *batch.Batch
		err   error
	}
	return func(yield func(*batch.Batch, error) bool) {
		ctx, stop := context.WithCancel(ctx)
		arrivals := make(chan arrival)
		go func() {
			defer close(arrivals)
			for b, err := range c.port.In.Batches(ctx) {
				arrivals <- arrival{b, err}
			}
		}()
		defer func() {
			stop()
			for open := true; open; {
				_, open = <-arrivals
			}
		}()
		var expiry <-chan time.Time // nil while no row waits
		for left := maxInputWait; ; {
			since := time.Now()
			select {
			case a, open := <-arrivals:
				left -= time.Since(since)
				if !open || !yield(a.batch, a.err) {
					return
				}
				expiry = time.After(left)
			case <-expiry:
				expiry, left = nil, maxInputWait
				if !yield(nil, nil) {
					return
				}
			}
		}
	}
}
