package purge

import (
	"cmp"
	"context"
	"errors"
	"time"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// filler chooses the keys for each statement of a worker's transactions, and finds those that the database refuses.
type filler struct {
	strategy  *strategy
	conn      *db.Conn
	keys      *keyList
	scheduler *scheduler
	archiver  *archiver
	tolerates func(rejected int64) bool
	progress  func(done int)
	// deleteUnsafely runs a statement that cannot be rolled back, once the transaction is in the journal.
	deleteUnsafely func(ctx context.Context, tx *transaction, statement func() error) error

	locates bool
	located *located
	stride  int   // the most keys in a statement, after one had too many rows; 0 is no limit
	left    int64 // the rows that remain of a key which is going a part at a time
}

func (w *worker) newFiller() *filler {
	s := w.strategy
	oneStatement := s.job.BatchSize == 0 && (s.job.Commit == CommitAll || s.pooled) || w.keys.len-w.committer.nextKey() <= 1
	return &filler{
		strategy: s, conn: w.conn, keys: w.keys, scheduler: w.scheduler, tolerates: w.limits().tolerates, deleteUnsafely: w.deleteUnsafely,
		archiver: &archiver{archive: w.committer.archive, sections: s.sections, first: w.firstSection},
		progress: func(done int) { w.surroundings.Progress("deleting", int64(done), int64(w.keys.len)) },
		locates:  !s.match.IsIndexed() && s.match.IsList() && s.graph.root.identity != nil && len(s.match.Table.DeleteTriggers) == 0 && !oneStatement,
	}
}

func (w *worker) deleteUnsafely(ctx context.Context, tx *transaction, statement func() error) error {
	if err := w.confirmSchema(ctx); err != nil {
		return err
	}
	tx.announced = true
	if err := w.announce(ctx, tx); err != nil {
		return err
	}
	err := statement()
	if err == nil {
		return nil
	}
	doubt := &db.Error{Class: db.InDoubt, Message: w.setup.Job.redactRowValues(err).Error()}
	return errors.Join(doubt, w.committer.recordFate(db.Unknown))
}

// errTooManyRejected ends a transaction that has rejected more keys by itself than the whole delete may.
var errTooManyRejected = errors.New("too many keys were rejected")

// forgetPart is for after a rollback, when the count of a key's remaining rows no longer holds.
func (f *filler) forgetPart() { f.left = 0 }

// scansTo returns the end of the keys from this one that should share a statement because it reads the whole table.
func (f *filler) scansTo(from int) int {
	switch {
	case f.strategy.match.IsIndexed() || f.strategy.job.Rate > 0:
		return from
	case !f.locates:
		return from + f.conn.KeysPerStatement(f.strategy.match)
	case f.located != nil && f.located.rows == nil:
		return f.located.to
	}
	return from
}

// fill deletes the keys up to to, a statement at a time. It ends early when the transaction is full.
func (f *filler) fill(ctx context.Context, tx *transaction, to int) error {
	s := f.strategy
	entry := &tx.entry
	started := time.Now()
	defer func() { tx.took = time.Since(started) }()
	known := tx.rejected
	for entry.To < to && !tx.partial {
		if len(known) > 0 && known[0].number == entry.To {
			entry.Rejected = append(entry.Rejected, known[0].rejection)
			entry.To++
			known = known[1:]
			continue
		}
		room := int64(0)
		if s.job.Commit == CommitAuto && !s.pooled {
			room = int64(f.scheduler.maxRows) - tx.rows()
			if entry.To > entry.From && (room <= 0 || time.Since(started) > 2*targetTime) {
				return nil
			}
		}
		end := to
		if len(known) > 0 {
			end = min(to, known[0].number)
		}
		if full, err := f.takeNext(ctx, tx, end, room); full || err != nil {
			return err
		}
		if s.job.Commit == CommitAll || s.pooled {
			f.progress(entry.To)
		}
	}
	return nil
}

// takeNext deletes the next chunk of keys before end, or finds out that it must be smaller.
func (f *filler) takeNext(ctx context.Context, tx *transaction, end int, room int64) (full bool, _ error) {
	c, err := f.nextChunk(ctx, tx.entry.To, end)
	if err != nil {
		return false, err
	}
	err = f.take(ctx, tx, c, room)
	switch {
	case !errors.Is(err, errTooManyRows):
		f.stride *= 2
	case tx.entry.To > tx.entry.From:
		return true, nil
	case len(c.keys) > 1:
		f.stride, err = max(1, len(c.keys)/4), nil
	default:
		err = f.takePart(ctx, tx, c)
	}
	if f.stride > len(c.keys)*4 {
		f.stride = 0
	}
	return false, err
}

func (f *filler) nextChunk(ctx context.Context, from, to int) (chunk, error) {
	match := f.strategy.match
	n := min(to-from, f.conn.KeysPerStatement(match))
	c, err := f.keys.read(from, from+min(n, cmp.Or(f.strategy.job.BatchSize, n), cmp.Or(f.stride, n)))
	if err != nil {
		return c, err
	}
	c = c.slice(0, f.conn.Fit(match.For(c.keys)))
	if !f.locates {
		return c, nil
	}
	if err := f.locate(ctx, from); err != nil {
		return c, err
	}
	return c.slice(0, f.locatedKeys(c)), nil
}

// take deletes a chunk, unless its rows would be more than room. A room of 0 is any number.
func (f *filler) take(ctx context.Context, tx *transaction, c chunk, room int64) error {
	err := f.isolateBadKeys(ctx, tx, c, func(part chunk) (*removal, error) {
		if len(part.keys) < len(c.keys) {
			return f.remove(ctx, tx, part, 0, 0)
		}
		return f.remove(ctx, tx, part, 0, room)
	})
	if err == nil {
		tx.entry.To, f.left = c.first+len(c.keys), 0
	}
	return err
}

// takePart deletes some of the rows of a key that has too many for one transaction.
func (f *filler) takePart(ctx context.Context, tx *transaction, c chunk) (err error) {
	s := f.strategy
	if f.left == 0 {
		if f.left, err = f.conn.Count(ctx, s.match.For(c.keys), 0); err != nil {
			return err
		}
	}
	limit := f.scheduler.partSize()
	canLimit := s.graph.root.identity != nil || f.conn.Traits().DeleteLimit && !s.walks
	if !canLimit || f.left <= limit {
		return f.take(ctx, tx, c, 0)
	}
	err = f.isolateBadKeys(ctx, tx, c, func(chunk) (*removal, error) { return f.remove(ctx, tx, c, limit, 0) })
	tx.partial = tx.entry.Matched > 0
	if tx.partial {
		tx.entry.Before = f.left
		f.left -= tx.entry.Matched
	} else {
		tx.entry.To, f.left = c.first+1, 0 // it was rejected, or its rows have gone meanwhile
	}
	return err
}

// isolateBadKeys adds a chunk's removal to the transaction. A careful one splits a chunk that fails, down to the keys at fault.
func (f *filler) isolateBadKeys(ctx context.Context, tx *transaction, c chunk, remove func(chunk) (*removal, error)) error {
	if !tx.careful {
		r, err := remove(c)
		if err != nil || tx.announced {
			return err
		}
		return r.addTo(tx, c)
	}
	return halveChunk(c, func(part chunk) error {
		var r *removal
		err := f.conn.Try(ctx, func() (err error) {
			// In a pool, a later step may yet mend a deferred constraint.
			if r, err = remove(part); err != nil || f.strategy.pooled {
				return err
			}
			return f.conn.CheckDeferred(ctx)
		})
		if err != nil || tx.announced {
			return err
		}
		return r.addTo(tx, part)
	}, func(key chunk, err error) error {
		rejection := record.Rejection{Row: key.rows[0], Message: f.strategy.job.redactRowValues(err).Error()}
		tx.entry.Rejected = append(tx.entry.Rejected, rejection)
		tx.rejected = append(tx.rejected, rejectedKey{key.first, rejection})
		if !f.tolerates(int64(len(tx.rejected))) {
			return errTooManyRejected
		}
		return nil
	})
}

// remove deletes at most limit of the chunk's rows, or all of them if they and their children fit in room.
func (f *filler) remove(ctx context.Context, tx *transaction, c chunk, limit, room int64) (*removal, error) {
	r := newRemoval(f.strategy, f.conn, f.archiver, len(c.keys))
	m := f.strategy.match.For(c.keys)
	if limit == 0 {
		m.Within = f.within(c)
	}
	if m.Within != nil && len(m.Within.Keys) == 0 {
		return r, nil
	}
	if err := f.checkRoom(ctx, m, room); err != nil {
		return nil, err
	}
	if len(c.keys) == 1 && m.IsUnique() {
		room = 0 // a row goes together with all that is below it
	}
	err := f.removeMatch(ctx, tx, r, c, m, limit, room)
	if err == nil && m.Within != nil && r.matched < int64(len(m.Within.Keys)) && m.Table.Identity() == nil {
		m.Within = nil // a row that was updated since it was located has moved
		err = f.removeMatch(ctx, tx, r, c, m, 0, 0)
	}
	return r, err
}

func (f *filler) checkRoom(ctx context.Context, m db.Match, room int64) (err error) {
	rows := int64(len(m.Keys))
	switch {
	case room == 0:
		return nil
	case m.Within != nil:
		rows = int64(len(m.Within.Keys))
	case len(m.Keys) == 1 && f.left > 0:
		rows, room = f.left, f.scheduler.partSize()
		if rows <= room {
			rows, err = f.conn.Count(ctx, m, room+1)
		}
	case !m.IsUnique():
		rows, err = f.conn.Count(ctx, m, room+1)
	}
	if err == nil && rows > room {
		return errTooManyRows
	}
	return err
}

func (f *filler) removeMatch(ctx context.Context, tx *transaction, r *removal, c chunk, m db.Match, limit, room int64) error {
	s := f.strategy
	if !s.walks && (limit == 0 || s.graph.root.identity == nil) {
		return r.direct(ctx, m, limit)
	}
	remove, err := r.read(ctx, m, limit, room)
	if err != nil {
		return err
	}
	if !m.Table.NoRollback || !s.job.Undo || s.pooled {
		return remove()
	}
	// With no rollback, the archive and the journal have to come before the statement itself.
	if err := r.addTo(tx, c); err != nil {
		return err
	}
	tx.entry.To = c.first + len(c.keys)
	return f.deleteUnsafely(ctx, tx, remove)
}
