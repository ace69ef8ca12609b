package purge

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"slices"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// rehearsal says which of a delete's transactions have their undo tried, in a savepoint, before they commit. Zero is none.
type rehearsal int

const (
	// rehearseFirst is for tables that show no hazard, but may be hiding triggers from the user.
	rehearseFirst rehearsal = iota + 1
	rehearseAll
)

// prepareForUndo finds out what an undo by this user could do, and whether it has to be tried.
func (s *strategy) prepareForUndo(ctx context.Context, conn *db.Conn) (err error) {
	if !s.job.promisesAll() {
		return nil
	}
	if s.anyRelation(func(r *relation) bool { return len(r.breakable) > 0 }) {
		if s.maySkipConstraints, err = conn.MayOverride(ctx, db.SkipConstraints); err != nil {
			return err
		}
	}
	// A trial would leave its traces in a table that cannot roll back.
	if s.anyRelation(func(r *relation) bool { return r.changes() && (r.table.NoRollback || r.table.InsertEscapes != "") }) {
		return nil
	}
	isRisky := func(r *relation) bool {
		t := r.table
		return r.deleted && (len(t.InsertTriggers) > 0 || t.AnyUnvalidated) || r.has(Clears) && len(t.UpdateTriggers) > 0 || r.changes() && t.Filtered
	}
	switch {
	case s.watched != nil || s.watchList.virtual != nil || s.anyRelation(isRisky):
		s.rehearsal = rehearseAll
	case s.anyRelation(func(r *relation) bool { return r.changes() && r.table.HiddenTriggers }):
		s.rehearsal = rehearseFirst
	}
	return nil
}

var errRehearsed = errors.New("the undo has been tried")

// rehearse puts a transaction's rows back, and rolls that back again. It refuses the delete unless all came back exactly.
func (w *worker) rehearse(ctx context.Context, tx *transaction) error {
	s := w.strategy
	losesVirtualRows := s.job.promisesAll() && slices.ContainsFunc(slices.Collect(maps.Values(tx.virtual)), func(rows int64) bool { return rows > 0 })
	wanted := s.rehearsal == rehearseAll || s.rehearsal == rehearseFirst && !w.rehearsed || losesVirtualRows
	if !wanted || tx.entry.Blocks == nil {
		return nil
	}
	r := newRestorer(w.conn, w.committer.archive, &record.History{Sections: w.committer.allSections(), Committed: []*record.Transaction{&tx.entry}})
	for _, table := range s.tables() {
		r.tables[table.TableName] = table
	}
	r.watched, r.cannotWatch = s.watchedInUndo, s.pooled && !w.conn.Config.IsFile()
	batches, err := r.plan(ctx)
	if err != nil {
		return err
	}
	// Someone with more privileges may undo, and there is no telling how that would go.
	if missing, err := missingPrivileges(ctx, w.conn, r.needs()); err != nil || missing != nil {
		return err
	}
	trial := func(careful bool) error {
		return w.conn.Attempt(ctx, func() error {
			if err := tryUndo(ctx, r, batches, careful, tx.virtual); err != nil {
				return err
			}
			return cmp.Or(w.compareVirtual(ctx, tx), errRehearsed)
		})
	}
	err = trial(false)
	if db.ClassOf(err) == db.BadRow {
		err = trial(true)
	}
	switch failure, fromDatabase := errors.AsType[*db.Error](err); {
	case errors.Is(err, errRehearsed):
		w.rehearsed = true
		return nil
	case fromDatabase && (failure.Class == db.Fatal || failure.Class == db.BadRow):
		return refuseLoss("putting the rows back fails: %v", err)
	}
	return err
}

func tryUndo(ctx context.Context, r *restorer, batches []undoBatch, careful bool, virtual map[db.TableName]int64) error {
	virtual = maps.Clone(virtual)
	for _, batch := range batches {
		units, err := r.read(batch)
		if err != nil {
			return err
		}
		trial := r.newRestoration(batch, careful)
		if err := trial.run(ctx, units); err != nil {
			return err
		}
		if faults := slices.Concat(trial.receipt.Conflicting, trial.receipt.Alterations); faults != nil {
			return refuseLoss("in a trial, this did not come back as it was:\n%s", faults[0])
		}
		for name, rows := range trial.effects.virtual {
			virtual[name] -= rows
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(virtual), byName) {
		if virtual[name] > 0 {
			return refuseLoss("a trigger deletes rows of the virtual table %s, and none inserts them again", name)
		}
	}
	return nil
}

// compareVirtual refuses unless the trial's triggers have made the watched virtual tables what they were.
func (w *worker) compareVirtual(ctx context.Context, tx *transaction) error {
	names := w.strategy.watchList.virtual
	now, err := checksums(ctx, w.conn, names)
	for i := range now {
		if now[i] != tx.checksums[i] {
			return refuseLoss("a trigger deletes or overwrites rows of the virtual table %s, and none brings them back as they were", names[i])
		}
	}
	return err
}

var checksumSeed = maphash.MakeSeed()

// checksums gives a number for all the rows of each table, whatever their order.
func checksums(ctx context.Context, conn *db.Conn, tables []db.TableName) ([]uint64, error) {
	sums := make([]uint64, len(tables))
	var line []byte
	for i, name := range tables {
		_, err := conn.Run(ctx, "SELECT rowid, * FROM "+conn.Traits().QuoteName(name.Schema, name.Name), nil, db.EachRow(func(row db.Row) error {
			line = db.AppendLine(line[:0], row)
			sums[i] += maphash.Bytes(checksumSeed, line)
			return nil
		}))
		if err != nil {
			return nil, err
		}
	}
	return sums, nil
}
