package dbstep

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge"
)

// How a chunker applies a chunk, and finds its bad rows.

// isOneStatement reports whether the chunk is a whole transaction of packed rows, which needs no BEGIN and COMMIT.
func (c *chunker) isOneStatement() bool {
	return c.First == nil && c.chunkRows == c.transactionRows && !slices.ContainsFunc(c.items, func(r Item) bool { return !r.Packed })
}

func (c *chunker) applyChunk(ctx context.Context) error {
	fresh := c.unlock == nil
	if fresh {
		c.unlock = c.lockConn()
	}
	if c.ConvertsSerially {
		if err := c.eachPart(func(b *batch.Batch, items []Item) error { return c.Convert(ctx, b, items) }); err != nil {
			return err
		}
	}
	defer func() { c.First = nil }()
	c.committed = false
	if fresh && c.transacts() && c.isOneStatement() {
		err := c.attempt(ctx, c.items)
		if class := db.ClassOf(err); class != db.BadRow && class != db.Retry {
			c.committed = err == nil
			if class == db.Lost { // the statement was to commit by itself
				err = &db.Error{Class: db.InDoubt, Message: "a commit is in doubt: " + err.Error()}
			}
			return cmp.Or(err, c.checkLimits(ctx))
		}
	}
	if fresh && c.transacts() {
		if done, err := c.tryWholeChunk(ctx); done || err != nil {
			return cmp.Or(err, c.checkLimits(ctx))
		}
	} else if fresh && c.First != nil {
		if err := c.First(ctx); err != nil {
			return err
		}
	}
	if err := c.isolateBadRows(ctx, fresh && c.transacts() && !c.NoRetry); err != nil {
		return err
	}
	return c.checkLimits(ctx)
}

// tolerates reports whether the step goes on after a bad row.
func (c *chunker) tolerates() bool { return c.IgnoresBadRows || c.Env.OnError != nil }

// tryWholeChunk begins a transaction and tries the whole chunk with no savepoint. If that is not allowed, or a row is bad,
// it leaves a fresh transaction open for isolateBadRows.
func (c *chunker) tryWholeChunk(ctx context.Context) (done bool, err error) {
	// A step's session may hold what a new one would lack, such as a temporary table, so it does not reconnect.
	retrier := db.Retrier{Retries: stepRetries, Waiting: func(cause error) { c.Env.Log.Warn("trying again: " + cause.Error()) }}
	for {
		if err := c.begin(ctx); err != nil || c.NoRetry {
			return false, err
		}
		failure := c.attempt(ctx, c.items)
		if failure == nil {
			return true, nil
		}
		c.Conn.Rollback(ctx)
		if db.ClassOf(failure) == db.BadRow {
			return false, c.begin(ctx)
		}
		if err := retrier.Recover(ctx, c.Conn, failure); err != nil {
			return true, err
		}
	}
}

func (c *chunker) begin(ctx context.Context) error {
	if err := c.Conn.Begin(ctx, db.ReadWrite); err != nil || c.First == nil {
		return err
	}
	return c.First(ctx)
}

// stepRetries is low, since a step waits for a lock as long as the server does.
const stepRetries = 2

// isolateBadRows applies the good rows of the chunk, and finds the bad ones. It may restart the transaction only if
// that holds no other work.
func (c *chunker) isolateBadRows(ctx context.Context, mayRestart bool) error {
	if c.NoRetry && !c.tolerates() {
		err := c.attempt(ctx, c.items)
		if err != nil && c.CommitsBeforeBadRow && c.transacts() {
			err = errors.Join(err, c.Conn.Commit(ctx))
		}
		return err
	}
	if c.ApplyGood != nil && c.tolerates() {
		return c.attemptBy(ctx, c.ApplyGood, c.items)
	}
	var latest []Item
	savepoint := c.Conn.NewSavepoint()
	try := func(items []Item) error {
		latest = items
		if c.NoSavepoints || c.PoolTx == nil && !c.transacts() {
			return c.attempt(ctx, items)
		}
		return savepoint.Try(ctx, func() error { return c.attempt(ctx, items) })
	}
	if mayRestart {
		try = c.restarting(ctx, try)
	}
	// Halve hands over a copy of the bad item. The item itself is the only one of the latest try.
	reject := func(_ Item, err error) error { return c.rejectOrFail(ctx, &latest[0], err) }
	size := max(1, len(c.items))
	if c.NoRetry {
		size = 1
	}
	for items := range slices.Chunk(c.items, size) {
		if err := db.Halve(items, try, reject); err != nil {
			return err
		}
	}
	return savepoint.Release(ctx)
}

// restarting makes a try survive a bad row that ends the transaction, by applying the earlier rows again in a new one.
// Since that is slow, it then tries one row at a time, so that each bad row costs only one restart.
func (c *chunker) restarting(ctx context.Context, try func([]Item) error) func([]Item) error {
	var applied [][]Item
	var cause error
	return func(items []Item) error {
		if cause != nil && len(items) > 1 {
			return cause
		}
		err := try(items)
		ending, hasEnded := errors.AsType[*db.EndingError](err)
		if err == nil {
			applied = append(applied, items)
		}
		if !hasEnded {
			return err
		}
		cause = ending.Cause
		c.Conn.Rollback(ctx)
		if err := c.begin(ctx); err != nil {
			return err
		}
		for _, earlier := range applied {
			if err := c.attempt(ctx, earlier); err != nil { // it must not be taken for the fault of these items
				return errors.New("applying the earlier rows again, after a bad row had ended their transaction: " + err.Error())
			}
		}
		return cause
	}
}

// attempt applies the items that have no fault. Where no rejection is tolerated, one fails the attempt.
func (c *chunker) attempt(ctx context.Context, items []Item) error {
	return c.attemptBy(ctx, c.Apply, items)
}

func (c *chunker) attemptBy(ctx context.Context, apply func(context.Context, []Item) error, items []Item) error {
	for len(items) > 0 {
		n := 0
		for ; n < len(items) && items[n].Fault == nil; n++ {
			items[n].Outcome = Outcome{}
		}
		if n == 0 {
			items[0].Reject(items[0].Fault)
			n = 1
		} else if c.MayWrite() || !c.WriteOnly {
			if err := apply(ctx, items[:n]); err != nil {
				return err
			}
		}
		for i := 0; i < n && !c.tolerates(); i++ {
			if r := &items[i]; r.Rejection != nil {
				return &db.Error{Class: db.BadRow, Message: loggable(r.Rejection)}
			}
		}
		items = items[n:]
	}
	return nil
}

func loggable(r *engine.Rejection) string { return cmp.Or(r.Redacted, r.Message) }

// rejectOrFail rejects an item, or else gives the error that ends the step.
func (c *chunker) rejectOrFail(ctx context.Context, r *Item, err error) error {
	if c.tolerates() {
		r.Reject(err)
		return nil
	}
	before := 0
	for &c.items[before] != r {
		before++
	}
	err = engine.LocateRow(r.Batch, r.Row, c.read+int64(before)+1, err)
	if c.Commit == purge.CommitRow && c.transacts() { // the rows before it count as committed one by one
		if failure := c.Conn.Commit(ctx); failure != nil {
			return errors.Join(err, failure)
		}
		c.count(c.items[:before])
		c.noteCommit()
	}
	return err
}

// checkLimits keeps a transaction that breaks the error hop's limits from being committed. Its rejected rows still go
// down the hop, to show why.
func (c *chunker) checkLimits(ctx context.Context) error {
	var broken error
	for i := range c.items {
		c.read++
		if c.items[i].Rejection != nil && broken == nil && c.transacts() {
			c.rejected++
			broken = c.Env.CheckErrorLimits(c.rejected, c.read)
			if broken != nil {
				r := &c.items[i]
				broken = errors.Join(broken, engine.LocateRow(r.Batch, r.Row, c.read, errors.New(loggable(r.Rejection))))
			}
		}
	}
	if broken == nil || c.NoRetry && c.Commit == purge.CommitRow {
		return nil
	}
	c.rollBack(ctx)
	c.unlock = nil
	_ = c.eachPart(func(b *batch.Batch, items []Item) error { // its error would only repeat that the limits are broken
		return c.port.Reject(ctx, b, c.rejections(items))
	})
	return broken
}
