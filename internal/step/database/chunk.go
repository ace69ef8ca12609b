package database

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
	items []item
}

func newPart(b *batch.Batch, withSidelines bool) part {
	p := part{b, make([]item, b.Len)}
	for row := range p.items {
		p.items[row].in, p.items[row].row = b, row
		if withSidelines {
			p.items[row].sideline = new(sideline)
		}
	}
	return p
}

// chunker runs a task. It never waits for a hop with a transaction of its own open, so steps that lock each other's
// rows cannot hang. That is why a transaction of several chunks has its input and its output spooled.
type chunker struct {
	*Link
	*task
	port *engine.Port

	chunkRows, transactionRows int // the second is 0 for no limit
	parts                      []*batch.Batch
	items                      []item
	bytes                      int

	release        func() // not nil while a transaction is open
	written        int    // rows in it
	committed      bool   // it was one statement, which has committed by itself
	held           outbox
	read, rejected int64
}

// work runs a task on the step's input.
func (l *Link) work(ctx context.Context, port *engine.Port, t *task) error {
	c := &chunker{Link: l, task: t, port: port, held: newOutbox(l.env.Budget)}
	defer c.held.close()
	defer c.abandon(ctx)
	c.chunkRows, c.transactionRows = c.sizes()
	return c.run(ctx)
}

func (c *chunker) run(ctx context.Context) error {
	start := sync.OnceValue(func() error { return c.use(func() error { return c.prepare(ctx) }) })
	err := parallel.Ordered(ctx, c.env.Workers+c.lookahead(), c.input(), func(b *batch.Batch) (part, error) {
		if b == nil {
			return part{}, nil
		}
		p := newPart(b, c.sidelines)
		if err := start(); err != nil || c.serial || c.convert == nil {
			return p, err
		}
		return p, c.convert(ctx, b, p.items)
	}, func(p part) error { return c.add(ctx, p) })
	if err != nil || c.read == 0 && len(c.items) == 0 && !c.always {
		return err
	}
	if err := start(); err != nil {
		return err
	}
	return c.flush(ctx, true)
}

func (c *chunker) prepare(ctx context.Context) (err error) {
	if c.shared == nil {
		err = c.conn.Tune(ctx, db.Tuning{})
	}
	if err != nil || c.start == nil {
		return err
	}
	return c.start(ctx)
}

// lookahead is how many batches to convert early, so that the next chunk is ready when one ends. Wide ones are too
// large for that, and fill a chunk sooner.
func (c *chunker) lookahead() int { return min(6, 100/max(1, len(c.port.In.Fields))) }

// transacts reports whether the step begins and commits for itself.
func (c *chunker) transacts() bool {
	return !c.readOnly && !c.autocommit && !c.env.Preview && c.shared == nil
}

func (c *chunker) sizes() (chunk, transaction int) {
	switch n := int(c.commit); {
	case c.readOnly && !c.env.Preview:
		return readingChunk, readingChunk
	case !c.transacts(), c.commit == purge.CommitAuto, c.commit == purge.CommitRow:
		return usualChunk, usualChunk
	case c.commit == purge.CommitAll:
		return usualChunk, 0
	case n > largestChunk:
		return usualChunk, n
	default:
		return n, n
	}
}

func (c *chunker) chunkBytes() int {
	if c.chunkRows == int(c.commit) {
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
			room = min(room, c.transactionRows-c.written)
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
func (c *chunker) eachPart(do func(*batch.Batch, []item) error) error {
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
	if len(c.items) > 0 || c.opening != nil {
		if err := c.applyChunk(ctx); err != nil {
			return err
		}
	}
	c.count(c.items)
	c.written += len(c.items)
	ends := last || c.chunkRows == c.transactionRows || c.written == c.transactionRows
	if ends && c.release != nil {
		if c.transacts() && !c.committed {
			if err := c.conn.Commit(ctx); err != nil {
				return err
			}
		}
		if c.shared == nil {
			c.keepChanges()
		}
		c.release()
		c.release, c.written = nil, 0
		if err := c.held.drain(ctx, c.port); err != nil {
			return err
		}
	}
	err := c.eachPart(func(b *batch.Batch, items []item) error { return c.pass(ctx, b, items) })
	clear(c.items)
	c.parts, c.items, c.bytes = nil, c.items[:0], 0
	return err
}

// keepChanges follows a commit of the step's own.
func (c *chunker) keepChanges() {
	c.uncommitted.keep()
	supervisor := c.env.Services.Deletes
	if supervisor != nil && supervisor.Wrote != nil && !c.readOnly && !c.env.Preview {
		supervisor.Wrote()
	}
}

func (c *chunker) abandon(ctx context.Context) {
	if c.release != nil {
		if c.transacts() {
			c.conn.Rollback(ctx)
			c.uncommitted.takeBack()
		}
		c.release()
	}
}

func (c *chunker) rejections(items []item) (all []engine.Rejection) {
	for row := range items {
		if r := items[row].rejection; r != nil {
			placed := *r
			placed.Row, placed.Code = row, cmp.Or(r.Code, c.code)
			all = append(all, placed)
		}
	}
	return all
}

// count adds the outcomes of applied items to the step's counters.
func (c *chunker) count(items []item) {
	var looked, inserted, updated, insertedForGood, updatedForGood int64
	for i := range items {
		r := &items[i]
		looked += int64(r.looked)
		if c.noRollback || r.sideline != nil && r.noRollback {
			insertedForGood += int64(r.inserted)
			updatedForGood += int64(r.updated)
		} else {
			inserted += int64(r.inserted)
			updated += int64(r.updated)
		}
	}
	c.env.Input.Add(looked)
	if c.env.Preview {
		return
	}
	c.countOutput(inserted)
	c.countUpdated(updated)
	c.env.Output.Add(insertedForGood)
	c.env.Updated.Add(updatedForGood)
}

// pass sends a batch's rows on, or holds them while their transaction is open.
func (c *chunker) pass(ctx context.Context, b *batch.Batch, items []item) (err error) {
	rejections := c.rejections(items)
	kept := make([]bool, len(items))
	if c.env.OnError == nil && rejections != nil {
		c.env.Log.Warn("rows were ignored", "rows", len(rejections), "first", b.Locate(rejections[0].Row, errors.New(rejections[0].Message)).Error())
		rejections = nil
	}
	for row := range items {
		r := &items[row]
		kept[row] = !r.dropped && (r.rejection == nil || c.env.OnError == nil)
	}
	out := b
	if c.finish != nil {
		if out, err = c.finish(b, items); err != nil {
			return err
		}
	}
	out = out.Filter(kept, true)
	if c.release != nil && c.env.HasOutput {
		return c.held.add(out, b, rejections)
	}
	if err := c.port.Reject(ctx, b, rejections); err != nil {
		return err
	}
	isOpen := c.release != nil || c.shared != nil
	if isOpen && !c.readOnly && !c.noRollback {
		c.noteWritten(c.port, out.Len)
	}
	return c.port.Emit(ctx, out)
}
