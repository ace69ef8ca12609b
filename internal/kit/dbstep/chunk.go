package dbstep

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/parallel"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge"
)

// The sizes of a chunk, which is the rows that go to the database together.
const (
	usualChunk   = 10_000
	largestChunk = 50_000
	readingChunk = 64_000 // the more keys are sorted together, the more of them share a page
	// A chunk ends early at these, the second being for one whose size the user has set.
	usualBytes, largestBytes = 10 << 20, 20 << 20
)

// part is the rows of one batch that are in one chunk.
type part struct {
	*batch.Batch
	items []Item
}

func newPart(b *batch.Batch, withSidelines bool) part {
	p := part{b, make([]Item, b.Len)}
	for row := range p.items {
		p.items[row].Batch, p.items[row].Row = b, row
		if withSidelines {
			p.items[row].Details = new(Details)
		}
	}
	return p
}

// chunker runs a task. It never waits for a hop with a transaction of its own open, so steps that lock each other's
// rows cannot hang. That is why a transaction of several chunks has its input and its output spooled.
type chunker struct {
	*Link
	*Task
	port *engine.Port

	chunkRows, transactionRows int // the second is 0 for no limit
	parts                      []*batch.Batch
	items                      []Item
	bytes                      int

	release           func() // not nil while a transaction is open
	rowsInTransaction int    // rows in it
	committed         bool   // it was one statement, which has committed by itself
	held              HeldRows
	read, rejected    int64
}

// RunTask runs a task on the step's input.
func (l *Link) RunTask(ctx context.Context, port *engine.Port, t *Task) error {
	c := &chunker{Link: l, Task: t, port: port, held: NewHeldRows(l.Env.Budget)}
	defer c.held.Close()
	defer c.rollBack(ctx)
	c.chunkRows, c.transactionRows = c.sizes()
	return c.run(ctx)
}

func (c *chunker) run(ctx context.Context) error {
	start := sync.OnceValue(func() error { return c.WithConn(func() error { return c.prepare(ctx) }) })
	err := parallel.Ordered(ctx, c.Env.Workers+c.lookahead(), c.input(), func(b *batch.Batch) (part, error) {
		if b == nil {
			return part{}, nil
		}
		p := newPart(b, c.NeedsDetails)
		if err := start(); err != nil || c.ConvertsSerially || c.Convert == nil {
			return p, err
		}
		return p, c.Convert(ctx, b, p.items)
	}, func(p part) error { return c.add(ctx, p) })
	if err != nil || c.read == 0 && len(c.items) == 0 && !c.StartsWithoutRows {
		return err
	}
	if err := start(); err != nil {
		return err
	}
	return c.flush(ctx, true)
}

func (c *chunker) prepare(ctx context.Context) (err error) {
	if c.PoolTx == nil {
		err = c.Conn.Tune(ctx, db.Tuning{})
	}
	if err != nil || c.Start == nil {
		return err
	}
	return c.Start(ctx)
}

// lookahead is how many batches to convert early, so that the next chunk is ready when one ends. Wide ones are too
// large for that, and fill a chunk sooner.
func (c *chunker) lookahead() int { return min(6, 100/max(1, len(c.port.In.Fields))) }

// transacts reports whether the step begins and commits for itself.
func (c *chunker) transacts() bool {
	return !c.ReadOnly && !c.Autocommit && !c.Env.Preview && c.PoolTx == nil
}

func (c *chunker) sizes() (chunk, transaction int) {
	switch n := int(c.Commit); {
	case c.ReadOnly && !c.Env.Preview:
		return readingChunk, readingChunk
	case !c.transacts(), c.Commit == purge.CommitAuto, c.Commit == purge.CommitRow:
		return usualChunk, usualChunk
	case c.Commit == purge.CommitAll:
		return usualChunk, 0
	case n > largestChunk:
		return usualChunk, n
	default:
		return n, n
	}
}

func (c *chunker) chunkBytes() int {
	if c.chunkRows == int(c.Commit) {
		return largestBytes
	}
	return usualBytes
}

func (c *chunker) add(ctx context.Context, p part) error {
	if p.Batch == nil {
		return c.flush(ctx, false)
	}
	rowBytes := p.rowBytes()
	if len(c.parts) > 0 { // the input is not small, so grow once
		c.items = slices.Grow(c.items, c.chunkRows-len(c.items))
	}
	for from := 0; from < p.Len; {
		room := c.chunkRows
		if c.transactionRows > 0 {
			room = min(room, c.transactionRows-c.rowsInTransaction)
		}
		to := min(p.Len, from+room-len(c.items))
		c.parts = append(c.parts, p.Slice(from, to))
		c.items = append(c.items, p.items[from:to]...)
		c.bytes, from = c.bytes+rowBytes*(to-from), to
		if len(c.items) == room || c.bytes >= c.chunkBytes() {
			if err := c.flush(ctx, false); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p part) rowBytes() int {
	size := 0
	for _, column := range p.Columns {
		if texts, ok := column.(*batch.Strings); ok {
			for _, text := range texts.Values {
				size += len(text)
			}
		}
	}
	const overhead = 40 // of a value and its cell
	return size/max(1, p.Len) + overhead*len(p.Columns)
}

// eachPart calls do on each of the chunk's batches, with its items.
func (c *chunker) eachPart(do func(*batch.Batch, []Item) error) error {
	items := c.items
	for _, b := range c.parts {
		if err := do(b, items[:b.Len]); err != nil {
			return err
		}
		items = items[b.Len:]
	}
	return nil
}

// flush applies the chunk, and if that ends a transaction, commits it and passes its rows on.
func (c *chunker) flush(ctx context.Context, last bool) error {
	if len(c.items) > 0 || c.First != nil {
		if err := c.applyChunk(ctx); err != nil {
			return err
		}
	}
	c.count(c.items)
	c.rowsInTransaction += len(c.items)
	ends := last || c.chunkRows == c.transactionRows || c.rowsInTransaction == c.transactionRows
	if ends && c.release != nil {
		if c.transacts() && !c.committed {
			if err := c.Conn.Commit(ctx); err != nil {
				return err
			}
		}
		if c.PoolTx == nil {
			c.noteCommit()
		}
		c.release()
		c.release, c.rowsInTransaction = nil, 0
		if err := c.held.Send(ctx, c.port); err != nil {
			return err
		}
	}
	err := c.eachPart(func(b *batch.Batch, items []Item) error { return c.emit(ctx, b, items) })
	clear(c.items)
	c.parts = nil
	c.items = c.items[:0]
	c.bytes = 0
	return err
}

// noteCommit follows a commit of the step's own.
func (c *chunker) noteCommit() {
	c.uncommitted.keep()
	supervisor := c.Env.Services.Deletes
	if supervisor != nil && supervisor.Wrote != nil && !c.ReadOnly && !c.Env.Preview {
		supervisor.Wrote()
	}
}

func (c *chunker) rollBack(ctx context.Context) {
	if c.release != nil {
		if c.transacts() {
			c.Conn.Rollback(ctx)
			c.uncommitted.takeBack()
		}
		c.release()
	}
}

func (c *chunker) rejections(items []Item) (all []engine.Rejection) {
	for row := range items {
		if r := items[row].Rejection; r != nil {
			placed := *r
			placed.Row = row
			placed.Code = cmp.Or(r.Code, c.ErrorCode)
			all = append(all, placed)
		}
	}
	return all
}

// count adds the outcomes of applied items to the step's counters.
func (c *chunker) count(items []Item) {
	var looked, inserted, updated, insertedForGood, updatedForGood int64
	for i := range items {
		r := &items[i]
		looked += int64(r.LookedUp)
		if c.NoRollback || r.Details != nil && r.NoRollback {
			insertedForGood += int64(r.Inserted)
			updatedForGood += int64(r.Updated)
		} else {
			inserted += int64(r.Inserted)
			updated += int64(r.Updated)
		}
	}
	c.Env.Input.Add(looked)
	if c.Env.Preview {
		return
	}
	c.countOutput(inserted)
	c.CountUpdated(updated)
	c.Env.Output.Add(insertedForGood)
	c.Env.Updated.Add(updatedForGood)
}

// emit sends a batch's rows on, or holds them while their transaction is open.
func (c *chunker) emit(ctx context.Context, b *batch.Batch, items []Item) (err error) {
	rejections := c.rejections(items)
	kept := make([]bool, len(items))
	if c.Env.OnError == nil && rejections != nil {
		c.Env.Log.Warn("rows were ignored", "rows", len(rejections), "first", b.Locate(rejections[0].Row, errors.New(rejections[0].Message)).Error())
		rejections = nil
	}
	for row := range items {
		r := &items[row]
		kept[row] = !r.Dropped && (r.Rejection == nil || c.Env.OnError == nil)
	}
	out := b
	if c.Output != nil {
		if out, err = c.Output(b, items); err != nil {
			return err
		}
	}
	out = out.Filter(kept, true)
	if c.release != nil && c.Env.HasOutput {
		return c.held.Add(out, b, rejections)
	}
	if err := c.port.Reject(ctx, b, rejections); err != nil {
		return err
	}
	isOpen := c.release != nil || c.PoolTx != nil
	if isOpen && !c.ReadOnly && !c.NoRollback {
		c.NoteWritten(c.port, out.Len)
	}
	return c.port.Emit(ctx, out)
}
