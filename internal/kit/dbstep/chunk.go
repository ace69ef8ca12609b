package dbstep

import (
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
	readingChunk = 64_000   // the more keys are sorted together, the more of them share a page
	usualBytes   = 10 << 20 // a chunk ends early when its rows reach this size
	largestBytes = 20 << 20 // the same, for a chunk whose number of rows the user has set
)

// part is the rows of one batch that are in one chunk.
type part struct {
	*batch.Batch
	items []Item
}

func (c *chunker) newPart(b *batch.Batch) part {
	var items []Item
	select {
	case items = <-c.spare:
	default:
	}
	p := part{b, slices.Grow(items, b.Len)[:b.Len]}
	for row := range p.items {
		p.items[row].Batch, p.items[row].Row = b, row
		if c.NeedsDetails {
			p.items[row].Details = new(Details)
		}
	}
	return p
}

// chunker runs a task. It gathers rows into chunks, applies them, and passes them on once they are committed.
//
// It never waits for a hop while a transaction of its own is open, so steps that lock each other's rows cannot hang.
// That is why a transaction of several chunks has its input and its output spooled.
type chunker struct {
	*Link
	*Task
	port *engine.Port

	chunkRows       int
	transactionRows int // 0 is no limit
	// spare holds the cleared items of parts that have joined a chunk. New ones would be most of a load's garbage.
	spare chan []Item

	// The chunk that is being gathered.
	parts []*batch.Batch
	items []Item
	bytes int

	// The open transaction.
	unlock            func() // releases the connection; nil if no transaction is open
	rowsInTransaction int
	committed         bool // it was one statement, which has committed by itself
	held              HeldRows

	read, rejected int64 // rows so far, for the limits of the error hop
}

// RunTask runs a task on the step's input.
func (l *Link) RunTask(ctx context.Context, port *engine.Port, t *Task) error {
	if !l.MayWrite() {
		t.First = nil
	}
	c := &chunker{Link: l, Task: t, port: port, held: NewHeldRows(l.Env.Budget), read: t.RowsBefore}
	defer c.held.Close()
	defer c.rollBack(ctx)
	c.chunkRows, c.transactionRows = c.sizes()
	c.spare = make(chan []Item, l.Env.Workers+c.lookahead())
	return c.run(ctx)
}

func (c *chunker) run(ctx context.Context) error {
	start := sync.OnceValue(func() error { return c.WithConn(func() error { return c.prepare(ctx) }) })
	err := parallel.Ordered(ctx, c.Env.Workers+c.lookahead(), c.input(), func(b *batch.Batch) (part, error) {
		if b == nil {
			return part{}, nil
		}
		p := c.newPart(b)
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
	if err = c.Start(ctx); errors.Is(err, ErrNotCreated) { // the rows only pass through
		c.Apply = func(context.Context, []Item) error { return nil }
		return nil
	}
	return err
}

// lookahead is how many batches to convert early, so that the next chunk is ready when one ends. Wide ones are too
// large for that, and fill a chunk sooner.
func (c *chunker) lookahead() int { return min(6, 100/max(1, len(c.port.In.Fields))) }

// transacts reports whether the step begins and commits for itself.
func (c *chunker) transacts() bool {
	return !c.ReadOnly && !c.Autocommit && c.MayWrite() && c.PoolTx == nil
}

func (c *chunker) sizes() (chunk, transaction int) {
	switch n := int(c.Commit); {
	case c.ReadOnly && c.MayWrite(): // a preview wants its first rows soon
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
		c.bytes += rowBytes * (to - from)
		from = to
		if len(c.items) == room || c.bytes >= c.chunkBytes() {
			if err := c.flush(ctx, false); err != nil {
				return err
			}
		}
	}
	clear(p.items)
	select {
	case c.spare <- p.items[:0]:
	default:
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
			c.countPermanent(c.items)
			return err
		}
	}
	c.count(c.items)
	c.rowsInTransaction += len(c.items)
	ends := last || c.chunkRows == c.transactionRows || c.rowsInTransaction == c.transactionRows
	if ends && c.unlock != nil {
		if err := c.endTransaction(ctx); err != nil {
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

// endTransaction commits, releases the connection, and passes on the rows of the transaction's earlier chunks.
func (c *chunker) endTransaction(ctx context.Context) error {
	if c.transacts() && !c.committed {
		if err := c.Conn.Commit(ctx); err != nil {
			return err
		}
	}
	if c.PoolTx == nil {
		c.noteCommit()
	}
	c.unlock()
	c.unlock = nil
	c.rowsInTransaction = 0
	return c.held.Send(ctx, c.port)
}

// noteCommit makes the counts final, after a commit of the step's own.
func (c *chunker) noteCommit() {
	c.uncommitted.keep()
	supervisor := c.Env.Services.Deletes
	if supervisor != nil && supervisor.Wrote != nil && !c.ReadOnly && c.MayWrite() {
		supervisor.Wrote()
	}
}

func (c *chunker) rollBack(ctx context.Context) {
	if c.unlock != nil {
		if c.transacts() {
			c.Conn.Rollback(ctx)
			c.uncommitted.takeBack()
		}
		c.unlock()
	}
}
