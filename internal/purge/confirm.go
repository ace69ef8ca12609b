package purge

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// A transaction is confirmed before it commits, while it holds its locks, in three steps:
//
//  1. The schema must be the one that the strategy was made from.
//  2. The database's own counts must agree with the rows that were read. A table where they do not has been changed by
//     a trigger. The transaction is then tried again with that table watched, so that the database gives its rows.
//  3. Where the undo might not be exact, it is tried in a savepoint; see trial.go.

// errKeysFound ends an isolating try in which the database's counts are needed. Those counts include the statements
// that failed, so they cannot be checked. The transaction is tried again without the keys that were found to be at
// fault.
var errKeysFound = errors.New("the keys at fault have been found")

// deleteAndConfirm deletes the keys before number to, and returns nil only if the transaction may commit.
func (w *worker) deleteAndConfirm(ctx context.Context, tx *transaction, to int) error {
	s := w.strategy
	fill := func() error { return w.chunker.deleteKeys(ctx, tx, to) }
	var found audit
	var err error
	if tx.checksums, err = checksums(ctx, w.conn, s.watchList.virtual); err != nil {
		return err
	}
	switch {
	case !s.checksCounts:
		err = fill()
	case tx.isolating:
		err = cmp.Or(fill(), errKeysFound)
	default:
		found, err = w.audit(ctx, fill)
	}
	if err != nil || tx.intentWritten {
		return err
	}
	if err := w.confirmSchema(ctx); err != nil {
		return err
	}
	if found.counts != nil {
		if err := found.reconcile(s, w.conn.Traits().Counting, tx); err != nil {
			return err
		}
	}
	return w.tryUndo(ctx, tx)
}

// schemaCheck is when a worker last checked the schema, and how long that took.
type schemaCheck struct {
	at   time.Time
	cost time.Duration
}

// confirmSchema checks that the strategy still fits the schema. With undo it does so for every transaction. Without
// undo, a stale strategy cannot leave rows out of an archive, so transactions in quick succession share one check.
func (w *worker) confirmSchema(ctx context.Context) error {
	interval := min(50*w.schemaCheck.cost, targetTime/2)
	if !w.strategy.settings.Undo && time.Since(w.schemaCheck.at) < interval {
		return nil
	}
	start := time.Now()
	err := w.strategy.checkSchema(ctx, w.conn)
	if err == nil {
		w.schemaCheck = schemaCheck{time.Now(), time.Since(start)}
	}
	return err
}

// audit is what the database says that a transaction has changed.
type audit struct {
	counts db.ChangeCounts // nil if it does not say
	// captured counts the rows of the watched tables, which are in the blocks.
	captured db.ChangeCounts
	blocks   []record.Block
}

// audit runs fill, and asks the database what has changed meanwhile.
func (w *worker) audit(ctx context.Context, fill func() error) (a audit, err error) {
	s := w.strategy
	work := func() error {
		if err := fill(); err != nil || !s.triggered || s.pooled {
			return err
		}
		return w.conn.CheckDeferred(ctx) // this fires the triggers that would otherwise wait for the commit
	}
	a.counts, err = w.conn.CountChanges(ctx, func() error {
		if s.watched == nil {
			return work()
		}
		return w.capture(ctx, &a, work)
	})
	if !errors.Is(err, db.ErrNotCounting) {
		return a, err
	}
	if err := s.refuseIfCountsNeeded(); err != nil {
		return a, err
	}
	return audit{}, work()
}

// refuseIfCountsNeeded is called when the server does not count changes. It refuses the delete if triggers may have
// changed rows that undo would need.
func (s *strategy) refuseIfCountsNeeded() error {
	if s.settings.needsExactUndo() && (s.triggered || s.watched != nil) {
		return refuseLoss("%v", db.ErrNotCounting)
	}
	return nil
}

// capture archives the rows that work changes in the watched tables.
func (w *worker) capture(ctx context.Context, a *audit, work func() error) error {
	s := w.strategy
	writers := w.chunker.archiver.writers()
	var tables []*db.Table
	for _, watched := range s.watched {
		tables = append(tables, watched.table)
	}
	a.captured = db.ChangeCounts{}
	err := w.conn.Capture(ctx, tables, work, func(change db.RowChange) error {
		watched := s.watched[slices.Index(tables, change.Table)]
		count := a.captured[change.Table.TableName]
		section := watched.deletedSection
		row := change.Before
		if change.After == nil {
			count.Deleted++
		} else {
			count.Updated++
			section = watched.overwrittenSection
			row = slices.Concat(change.Before, change.After)
		}
		a.captured[change.Table.TableName] = count
		return writers[section].add(row)
	})
	for i := range writers {
		err = cmp.Or(err, writers[i].close())
		a.blocks = append(a.blocks, writers[i].blocks...)
	}
	return err
}

// reconcile compares the rows that a transaction has read with the database's own counts, and corrects the
// transaction's counts. It fails if rows have changed that should be in the archive and are not.
func (a audit) reconcile(s *strategy, counting db.Counting, tx *transaction) error {
	if counting != db.CountsByTable {
		return reconcileTotals(s, counting, tx, a.counts[db.TableName{}])
	}
	var all db.ChangeCount
	for _, count := range a.counts {
		all = all.Plus(count)
	}
	if all.Deleted < tx.removed { // as on a server that keeps its rows on other machines
		return s.refuseIfCountsNeeded()
	}
	var unwatched []db.TableName
	tallies := a.tallies(s, tx)
	for _, name := range slices.SortedFunc(maps.Keys(tallies), byName) {
		t := tallies[name]
		label := s.graph.label(name)
		if t.actual.Inserted > 0 && !t.actual.Virtual {
			tx.entry.Appended = append(tx.entry.Appended, name)
		}
		switch {
		case t.actual.Virtual:
			tx.virtual[name] = t.actual.Deleted - t.actual.Inserted
			if t.actual.OwnsCells && t.actual.Deleted > 0 && s.settings.needsExactUndo() && !slices.Contains(s.watchList.virtual, name) {
				return &staleError{"a trigger changes rows of " + name.Name, watchList{virtual: []db.TableName{name}}}
			}
		case t.actual.Uncounted && s.settings.needsExactUndo():
			return refuseLoss("%s truncates, alters or drops %s, or writes to it on another server", s.describeTriggers(), label)
		case s.watcherOf(name) != nil && t.actual.Inserted > 0 && a.captured[name].Deleted > t.deleted:
			// An undo would bring the old rows back beside the new ones.
			return refuseLoss("%s replaces rows of %s with new ones, or moves them between partitions", s.describeTriggers(), label)
		case s.watcherOf(name) != nil:
			t.actual = a.captured[name]
			t.cleared -= t.repeats // a row is captured once, however often it was updated
			t.useActualCounts(s, &tx.entry, label)
		case t.agrees(s):
		case s.settings.needsExactUndo():
			unwatched = append(unwatched, name)
		default:
			unread := t.useActualCounts(s, &tx.entry, label)
			if s.settings.Undo {
				tx.entry.Unarchived += unread
			}
		}
	}
	if unwatched != nil {
		return &staleError{"the database has changed other rows of " + unwatched[0].Name + " than were read",
			watchList{inDelete: unwatched}}
	}
	if a.blocks != nil { // they are in no order among the others
		tx.entry.Blocks = append(tx.entry.Blocks, a.blocks...)
		markJoined(tx.entry.Blocks)
	}
	return nil
}

// tally is the rows of one table that a transaction has read, and those that the database says it has changed.
type tally struct {
	deleted, cleared int64
	repeats          int64 // how many of cleared are further changes to the same rows
	clearable        bool  // some foreign key clears its rows
	rewritten        bool  // a trigger may have changed other columns of the cleared rows
	actual           db.ChangeCount
}

// tallies returns a tally for each table that was read or has changed. A partition is counted under the largest known
// table that includes it.
func (a audit) tallies(s *strategy, tx *transaction) map[db.TableName]*tally {
	tables := s.tables()
	tallies := map[db.TableName]*tally{}
	of := func(name, otherwise db.TableName) *tally {
		var largest *db.Table
		for _, table := range tables {
			if includesTable(table, name) && (largest == nil || len(table.Parts) > len(largest.Parts)) {
				largest = table
			}
		}
		if largest != nil {
			otherwise = largest.TableName
		}
		if tallies[otherwise] == nil {
			tallies[otherwise] = &tally{}
		}
		return tallies[otherwise]
	}
	for n, section := range s.deletedSection {
		of(n.table.TableName, n.table.TableName).deleted += tx.sectionRows[section]
	}
	for l, section := range s.clearedSection {
		t := of(l.child.table.TableName, l.child.table.TableName)
		rows := tx.sectionRows[section]
		t.cleared += rows
		t.clearable = true
		t.rewritten = t.rewritten || rows > 0 && l.child.table.RewritesUpdates
	}
	for n, rows := range tx.repeats(s) {
		of(n.table.TableName, n.table.TableName).repeats += rows
	}
	for name, count := range a.counts {
		t := of(name, count.Root)
		t.actual = t.actual.Plus(count)
	}
	for _, t := range tallies {
		// With no trigger, an insert is a row that a foreign key has updated into another partition.
		moved := t.actual.Inserted
		if t.clearable && !s.triggered {
			t.actual = t.actual.Plus(db.ChangeCount{Inserted: -moved, Updated: moved, Deleted: -moved})
		}
	}
	for name, rows := range tx.updates.detached {
		of(name, name).actual.Updated -= rows
	}
	return tallies
}

// agrees reports whether the database has changed exactly the rows that were read.
func (t *tally) agrees(s *strategy) bool {
	// A foreign key may clear a row that another then deletes. With no trigger, nothing else can update a row.
	clearedAndDeleted := t.clearable && t.deleted > 0 && !s.triggered && t.actual.Updated > t.cleared
	sameUpdates := t.actual.Updated == t.cleared || clearedAndDeleted
	return t.actual.Deleted == t.deleted && sameUpdates && (!t.rewritten || !s.settings.needsExactUndo())
}

// useActualCounts corrects the entry to the database's counts, and returns how many rows have changed without being
// read.
func (t *tally) useActualCounts(s *strategy, entry *record.Transaction, label string) (unread int64) {
	add := func(counts *map[string]int64, rows int64) { addCount(counts, label, rows) }
	moreDeleted := t.actual.Deleted - t.deleted
	moreUpdated := t.actual.Updated - t.cleared
	add(&entry.Tables, moreDeleted)
	add(&entry.Unforeseen, max(0, moreDeleted))
	switch {
	case moreUpdated <= 0: // a row that was updated and then deleted is captured only as deleted
		fewerCleared := min(-moreUpdated, entry.Cleared[label])
		add(&entry.Cleared, -fewerCleared)
		add(&entry.Updated, max(moreUpdated+fewerCleared, -entry.Updated[label]))
	case t.clearable && !s.triggered: // the user may not read the table
		add(&entry.Cleared, moreUpdated)
		add(&entry.Unforeseen, moreUpdated)
	default:
		add(&entry.Overwritten, moreUpdated)
	}
	return max(0, moreDeleted) + max(0, moreUpdated)
}

// reconcileTotals is reconcile for a database that gives only one count for all tables together.
func reconcileTotals(s *strategy, counting db.Counting, tx *transaction, actual db.ChangeCount) error {
	others := actual.Deleted + actual.Updated - tx.removed - tx.updates.rows // a table with history counts its deletes as updates
	if counting == db.CountsTotals {
		others = max(0, actual.Deleted-record.SumCounts(tx.entry.Tables))
		// A foreign key may clear a row that another then deletes, so the updates prove nothing by themselves.
		if actual.Writes > tx.updates.statements {
			expected := record.SumCounts(tx.entry.Cleared, tx.entry.Updated)
			for _, rows := range tx.repeats(s) {
				expected += rows
			}
			for _, rows := range tx.updates.detached {
				expected += rows
			}
			others += max(0, actual.Updated-expected)
		}
	}
	switch {
	case others <= 0:
		return nil
	case s.settings.needsExactUndo():
		return refuseLoss("%s deletes or overwrites other rows, and this database cannot show which", s.describeTriggers())
	case s.settings.Undo:
		tx.entry.Unarchived = others
	}
	tx.entry.OtherRows = others
	return nil
}
