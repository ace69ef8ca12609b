package purge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// chunker divides the keys of a transaction into chunks, one for each statement, and deletes them. When the database
// refuses a chunk, the chunker finds the keys that are at fault.
type chunker struct {
	countsLeaves bool // see errUncountedLeaves

	strategy  *strategy
	conn      *db.Conn
	keys      *keyList
	scheduler *scheduler
	archiver  *archiver
	tolerates func(rejected int64) bool
	progress  func(done int)
	// deleteWithoutRollback is the worker's method of that name.
	deleteWithoutRollback func(ctx context.Context, tx *transaction, statement func() error) error

	// locates is set if the key has no index, so that one scan finds the rows for many transactions; see locate.go.
	locates  bool
	located  *located
	maxKeys  int   // the most keys in a statement, after one had too many rows; 0 is no limit
	rowsLeft int64 // the rows that remain of a key which is going a part at a time
}

func (w *worker) newChunker() *chunker {
	s := w.strategy
	oneStatement := s.settings.BatchSize == 0 && (s.settings.Commit == CommitAll || s.pooled) || w.keys.len-w.committer.nextKey() <= 1
	canLocate := s.match.IsList() && s.graph.root.identity != nil && len(s.match.Table.DeleteTriggers) == 0
	return &chunker{
		strategy: s, conn: w.conn, keys: w.keys, scheduler: w.scheduler, tolerates: w.limits().tolerates,
		deleteWithoutRollback: w.deleteWithoutRollback,
		archiver:              &archiver{archive: w.committer.archive, sections: s.sections, first: w.firstSection},
		progress:              func(done int) { w.environment.Progress("deleting", int64(done), int64(w.keys.len)) },
		locates:               canLocate && !s.match.IsIndexed() && !oneStatement,
	}
}

// deleteWithoutRollback runs a statement on a table that cannot roll back. The statement is its own commit, so the
// intent is written first, and a failure leaves the transaction in doubt.
func (w *worker) deleteWithoutRollback(ctx context.Context, tx *transaction, statement func() error) error {
	if err := w.confirmSchema(ctx); err != nil {
		return err
	}
	tx.intentWritten = true
	if err := w.writeIntent(ctx, tx); err != nil {
		return err
	}
	err := statement()
	if err == nil {
		return nil
	}
	doubt := &db.Error{Class: db.InDoubt, Message: w.setup.Settings.redactRowValues(err).Error()}
	return errors.Join(doubt, w.committer.writeOutcome(db.Unknown))
}

// errTooManyRejected ends a transaction that has rejected more keys by itself than the whole delete may.
var errTooManyRejected = errors.New("too many keys were rejected")

// forgetRowsLeft must be called after a rollback, which makes the count of a key's remaining rows wrong.
func (ch *chunker) forgetRowsLeft() { ch.rowsLeft = 0 }

// scanEnd returns the end of the range of keys, starting at from, that should share one statement because each
// statement scans the whole table. It returns from if no scan is needed.
func (ch *chunker) scanEnd(from int) int {
	switch {
	case ch.strategy.match.IsIndexed() || ch.strategy.settings.Rate > 0:
		return from
	case !ch.locates:
		return from + ch.conn.KeysPerStatement(ch.strategy.match)
	case ch.located != nil && ch.located.rows == nil:
		return ch.located.to
	}
	return from
}

// deleteKeys deletes the keys before number to, one chunk at a time. It ends early when the transaction has enough rows
// or has taken long enough.
func (ch *chunker) deleteKeys(ctx context.Context, tx *transaction, to int) error {
	s := ch.strategy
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
		if s.settings.Commit == CommitAuto && !s.pooled {
			room = int64(ch.scheduler.maxRows) - tx.rows()
			if entry.To > entry.From && (room <= 0 || time.Since(started) > 2*s.targetTime) {
				return nil
			}
		}
		end := to
		if len(known) > 0 {
			end = min(to, known[0].number)
		}
		if next, _ := slices.BinarySearch(tx.cuts, entry.To+1); next < len(tx.cuts) {
			end = min(end, tx.cuts[next])
		}
		if full, err := ch.deleteNextChunk(ctx, tx, end, room); full || err != nil {
			return err
		}
		if s.settings.Commit == CommitAll || s.pooled {
			ch.progress(entry.To)
		}
	}
	return nil
}

// deleteNextChunk deletes the next chunk of the keys before end. If that has more rows than room, it reports that the
// transaction is full, or makes the next chunk smaller.
func (ch *chunker) deleteNextChunk(ctx context.Context, tx *transaction, end int, room int64) (full bool, _ error) {
	c, err := ch.nextChunk(ctx, tx.entry.To, end)
	if err != nil {
		return false, err
	}
	err = ch.deleteChunk(ctx, tx, c, room)
	switch {
	case !errors.Is(err, errTooManyRows):
		ch.maxKeys *= 2
	case tx.entry.To > tx.entry.From:
		return true, nil
	case len(c.keys) > 1:
		ch.maxKeys = max(1, len(c.keys)/4)
		err = nil
	default:
		err = ch.deletePartOfKey(ctx, tx, c)
	}
	if ch.maxKeys > len(c.keys)*4 {
		ch.maxKeys = 0
	}
	return false, err
}

func (ch *chunker) nextChunk(ctx context.Context, from, to int) (chunk, error) {
	match := ch.strategy.match
	n := min(to-from, ch.conn.KeysPerStatement(match))
	c, err := ch.keys.read(from, from+min(n, cmp.Or(ch.strategy.settings.BatchSize, n), cmp.Or(ch.maxKeys, n)))
	if err != nil {
		return c, err
	}
	c = c.slice(0, ch.conn.Fit(match.For(c.keys)))
	if !ch.locates {
		return c, nil
	}
	if err := ch.locate(ctx, from); err != nil {
		return c, err
	}
	return c.slice(0, ch.locatedKeys(c)), nil
}

// deleteChunk deletes a chunk, or returns errTooManyRows if it has more rows than room. A room of 0 means no limit.
func (ch *chunker) deleteChunk(ctx context.Context, tx *transaction, c chunk, room int64) error {
	err := ch.isolateBadKeys(ctx, tx, c, func(part chunk) (*removal, error) {
		if len(part.keys) < len(c.keys) {
			return ch.remove(ctx, tx, part, 0, 0)
		}
		return ch.remove(ctx, tx, part, 0, room)
	})
	if err == nil {
		tx.entry.To = c.first + len(c.keys)
		ch.rowsLeft = 0
	}
	return err
}

// deletePartOfKey deletes some of the rows of a key that has too many for one transaction.
func (ch *chunker) deletePartOfKey(ctx context.Context, tx *transaction, c chunk) (err error) {
	s := ch.strategy
	if ch.rowsLeft == 0 {
		if ch.rowsLeft, err = ch.conn.Count(ctx, s.match.For(c.keys), 0); err != nil {
			return err
		}
	}
	limit := ch.scheduler.partSize()
	canLimit := s.graph.root.identity != nil || ch.conn.Traits().DeleteLimit && !s.readsFirst
	if !canLimit || ch.rowsLeft <= limit {
		return ch.deleteChunk(ctx, tx, c, 0)
	}
	err = ch.isolateBadKeys(ctx, tx, c, func(chunk) (*removal, error) { return ch.remove(ctx, tx, c, limit, 0) })
	tx.partial = tx.entry.Matched > 0
	if tx.partial {
		tx.entry.Before = ch.rowsLeft
		ch.rowsLeft -= tx.entry.Matched
	} else {
		// The key was rejected, or someone else has deleted its rows.
		tx.entry.To = c.first + 1
		ch.rowsLeft = 0
	}
	return err
}

// isolateBadKeys removes a chunk and adds the result to the transaction. If the transaction is isolating, a chunk that
// fails is halved until the keys at fault are alone, and those are rejected.
func (ch *chunker) isolateBadKeys(ctx context.Context, tx *transaction, c chunk, remove func(chunk) (*removal, error)) error {
	if !tx.isolating {
		r, err := remove(c)
		if err != nil || tx.intentWritten {
			return err
		}
		return ch.addRemoval(ctx, tx, r, c)
	}
	return halveChunk(c, func(part chunk) error {
		var r *removal
		err := ch.conn.Try(ctx, func() (err error) {
			// In a pool, a later step may yet mend a deferred constraint.
			if r, err = remove(part); err != nil || ch.strategy.pooled {
				return err
			}
			return ch.conn.CheckDeferred(ctx)
		})
		if ending, hasEnded := errors.AsType[*db.EndingError](err); hasEnded && !ch.strategy.pooled {
			return ch.narrowSearch(tx, part, ending.Cause)
		}
		if err != nil || tx.intentWritten {
			return err
		}
		return ch.addRemoval(ctx, tx, r, part)
	}, func(key chunk, err error) error { return ch.reject(tx, key, err) })
}

func (ch *chunker) reject(tx *transaction, key chunk, err error) error {
	rejection := record.Rejection{Row: key.rows[0], Message: ch.strategy.describeRejection(ch.conn, key.keys[0], err)}
	tx.entry.Rejected = append(tx.entry.Rejected, rejection)
	tx.rejected = append(tx.rejected, rejectedKey{key.first, rejection})
	if !ch.tolerates(int64(len(tx.rejected))) {
		return errTooManyRejected
	}
	return nil
}

// errSearchGoesOn ends an isolating try whose transaction the database has rolled back because of a bad key.
var errSearchGoesOn = errors.New("a key has ended the transaction")

// narrowSearch notes what the next try must know of such a key: that it is rejected, or else where to divide the keys
// that it is among.
func (ch *chunker) narrowSearch(tx *transaction, part chunk, cause error) error {
	if len(part.keys) == 1 {
		err := ch.reject(tx, part, cause)
		slices.SortFunc(tx.rejected, func(a, b rejectedKey) int { return a.number - b.number })
		return cmp.Or(err, errSearchGoesOn)
	}
	tx.cuts = append(tx.cuts, part.first, part.first+len(part.keys)/2, part.first+len(part.keys))
	slices.Sort(tx.cuts)
	return errSearchGoesOn
}

// remove deletes the rows of a chunk. A limit above 0 takes only so many rows of the target table. A room above 0 is
// the most rows that may go from all tables, and more than that gives errTooManyRows.
func (ch *chunker) remove(ctx context.Context, tx *transaction, c chunk, limit, room int64) (*removal, error) {
	r := newRemoval(ch.strategy, ch.conn, ch.archiver, len(c.keys))
	r.countsLeaves = ch.countsLeaves
	m := ch.strategy.match.For(c.keys)
	if limit == 0 {
		m.Within = ch.locatedRows(c)
	}
	if m.Within != nil && len(m.Within.Keys) == 0 {
		return r, nil
	}
	if err := ch.checkRoom(ctx, m, room); err != nil {
		return nil, err
	}
	if len(c.keys) == 1 && m.IsUnique() {
		room = 0 // a row goes together with all that is below it
	}
	if c.addresses != nil && c.addresses[0] != db.NoAddress && ch.strategy.usesAddresses() && limit == 0 {
		at := m
		at.At = slices.DeleteFunc(slices.Clone(c.addresses), func(a db.RowAddress) bool { return a == db.NoAddress })
		// If some key has no row there, its row may have moved or come since, so the index is searched too.
		if err := r.deleteDirectly(ctx, at, 0); err != nil || r.matched == int64(len(c.keys)) {
			return r, err
		}
	}
	m, err := ch.conn.MarkDense(ctx, m)
	if err != nil {
		return nil, err
	}
	err = ch.removeMatch(ctx, tx, r, c, m, limit, room)
	if err == nil && m.Within != nil && r.matched < int64(len(m.Within.Keys)) && m.Table.Identity() == nil {
		m.Within = nil // a row that was updated since it was located has moved
		err = ch.removeMatch(ctx, tx, r, c, m, 0, 0)
	}
	return r, err
}

// checkRoom returns errTooManyRows if the match has more rows in the target table than room. It asks the database only
// where the keys do not tell.
func (ch *chunker) checkRoom(ctx context.Context, m db.Match, room int64) (err error) {
	rows := int64(len(m.Keys))
	switch {
	case room == 0:
		return nil
	case m.Within != nil:
		rows = int64(len(m.Within.Keys))
	case len(m.Keys) == 1 && ch.rowsLeft > 0:
		rows = ch.rowsLeft
		room = ch.scheduler.partSize()
		if rows <= room {
			rows, err = ch.conn.Count(ctx, m, room+1)
		}
	case !m.IsUnique():
		rows, err = ch.conn.Count(ctx, m, room+1)
	}
	if err == nil && rows > room {
		return errTooManyRows
	}
	return err
}

func (ch *chunker) removeMatch(ctx context.Context, tx *transaction, r *removal, c chunk, m db.Match, limit, room int64) error {
	s := ch.strategy
	if !s.readsFirst && (limit == 0 || s.graph.root.identity == nil) {
		return r.deleteDirectly(ctx, m, limit)
	}
	lock := lockAndArchive
	if s.graph.update != nil {
		lock = lockForUpdate
	}
	remove, err := lock(ctx, r, m, limit, room)
	if err != nil {
		return err
	}
	if !m.Table.NoRollback || !s.settings.Undo || s.pooled {
		return remove()
	}
	// With no rollback, the archive and the journal have to come before the statement itself.
	if err := ch.addRemoval(ctx, tx, r, c); err != nil {
		return err
	}
	tx.entry.To = c.first + len(c.keys)
	return ch.deleteWithoutRollback(ctx, tx, remove)
}
