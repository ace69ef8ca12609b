package purge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// UndoReceipt says what an undo did.
type UndoReceipt struct {
	Run          string           `json:"run"`
	RowsRestored int64            `json:"rows_restored"`
	Tables       map[string]int64 `json:"tables"`
	Relinked     map[string]int64 `json:"relinked,omitempty"` // rows that have their reference again
	Reverted     map[string]int64 `json:"reverted,omitempty"` // rows that have the values again which a rule or a trigger overwrote
	AlreadyThere int64            `json:"rows_already_there"`

	// Conflicts counts the rows that were left out, and Altered those that are there but not as they were.
	// Each list has the first few, and why.
	Conflicts   int64    `json:"conflicts"`
	Conflicting []string `json:"conflicting,omitempty"`
	Altered     int64    `json:"rows_altered,omitempty"`
	Alterations []string `json:"alterations,omitempty"`
	// Unarchived counts the rows that the run changed and kept no copy of.
	Unarchived    int64    `json:"rows_unarchived,omitempty"`
	SchemaChanges []string `json:"schema_changes,omitempty"`
	// Forgotten counts the rows that have been taken out of the run's archives on purpose.
	Forgotten int64 `json:"rows_forgotten,omitempty"`

	DryRun bool `json:"dry_run,omitempty"`
	// InDoubt means that a dry run has left out a transaction whose outcome is not yet known.
	InDoubt bool `json:"in_doubt,omitempty"`
	SelectionReceipt
}

// Add adds the counts of another receipt.
func (r *UndoReceipt) Add(other UndoReceipt) {
	firstFew := func(list, more []string) []string { return append(list, more[:min(len(more), maxListed-len(list))]...) }
	r.RowsRestored += other.RowsRestored
	r.AlreadyThere += other.AlreadyThere
	r.Conflicts += other.Conflicts
	r.Altered += other.Altered
	r.Tables = record.AddCounts(r.Tables, other.Tables)
	r.Relinked = record.AddCounts(r.Relinked, other.Relinked)
	r.Reverted = record.AddCounts(r.Reverted, other.Reverted)
	r.Conflicting = firstFew(r.Conflicting, other.Conflicting)
	r.Alterations = firstFew(r.Alterations, other.Alterations)
	r.SchemaChanges = append(r.SchemaChanges, other.SchemaChanges...)
}

// RowsChanged counts the rows that the undo has written.
func (r *UndoReceipt) RowsChanged() int64 {
	return r.RowsRestored + record.SumCounts(r.Relinked, r.Reverted)
}

// Shortfall says in what way the database is not as it was before the run, or is nil.
func (r *UndoReceipt) Shortfall() error {
	var all []error
	rows := func(n int64) string { return humanize.Comma(n) + " " + english.PluralWord(int(n), "row", "") }
	if r.Conflicts > 0 {
		all = append(all, fmt.Errorf("%s could not be put back; the archive keeps them, so clear the way and undo again",
			rows(r.Conflicts)))
	}
	if r.Altered > 0 {
		all = append(all, fmt.Errorf("%s could not be made exactly as before the delete", rows(r.Altered)))
	}
	if r.Unarchived > 0 {
		all = append(all, fmt.Errorf("the run kept no archive of %s that it deleted or changed, so those stay as it left them",
			rows(r.Unarchived)))
	}
	if r.Waiting > 0 {
		all = append(all, fmt.Errorf("%s cannot come back before rows of other keys; undo those too, or the whole run", rows(r.Waiting)))
	}
	if r.Unattributed != nil {
		all = append(all, fmt.Errorf("%s changed in the same transactions, as by triggers, and may belong to these keys or to others; "+
			"they come back with the last key of their transaction, or with the whole run", rows(record.SumCounts(r.Unattributed))))
	}
	return errors.Join(all...)
}

const undoLockWait = 5 * time.Second

// undo puts back the rows of one delete, and keeps the journal of that. It must be closed.
type undo struct {
	environment Environment
	conn        *db.Conn
	history     *record.History
	journal     *record.Journal // nil in a dry run
	archive     *record.Archive
	restorer    *restorer
	batches     []undoBatch
	receipt     UndoReceipt
	isOwn       bool // the database is the delete's own
}

// newUndo checks all that can be checked before a row is put back: the server, the archive, the tables, the user's
// privileges, and any commit in doubt. Selected is as in restorer.
func newUndo(ctx context.Context, conn *db.Conn, stored *record.Delete, options RunUndo, selected map[int64][]int) (_ *undo, err error) {
	u := &undo{environment: options.Environment, conn: conn}
	if options.DryRun {
		err = u.openToRead(ctx, stored, options.Decisions)
	} else {
		err = u.open(ctx, stored, options.Decisions)
	}
	if err == nil {
		u.archive, err = stored.OpenArchive()
	}
	if err == nil {
		err = stored.CheckComplete(u.history)
	}
	if err == nil {
		u.restorer = newRestorer(conn, u.archive, u.history)
		u.restorer.selected = selected
		err = u.prepare(ctx, options.Decisions)
	}
	if err != nil {
		return nil, errors.Join(err, u.close())
	}
	return u, nil
}

func (u *undo) open(ctx context.Context, stored *record.Delete, decided Decisions) (err error) {
	if u.isOwn, err = checkServer(ctx, u.conn, stored, decided, u.environment.Vars.Secrets); err != nil {
		return err
	}
	if err := resolveDeleteInDoubt(ctx, u.conn, stored, decided, u.environment); err != nil {
		return err
	}
	server, err := u.conn.Server(ctx)
	if err != nil {
		return err
	}
	if u.isOwn {
		u.journal, err = stored.OpenJournal(true)
	} else {
		u.journal, err = stored.OpenJournalFor(server)
	}
	if err == nil {
		u.history = u.journal.History
	}
	return err
}

// openToRead is open for a dry run. It records neither a move of the database nor the outcome of a commit in doubt.
func (u *undo) openToRead(ctx context.Context, stored *record.Delete, decided Decisions) (err error) {
	if u.isOwn, _, err = recogniseServer(ctx, u.conn, stored, decided); err != nil {
		return err
	}
	if u.isOwn {
		_, u.history, err = stored.Status()
		return err
	}
	server, err := u.conn.Server(ctx)
	if err == nil {
		u.history, err = stored.HistoryFor(server)
	}
	return err
}

// resolveDeleteInDoubt learns the fate of a delete's last commit, if that is in doubt.
func resolveDeleteInDoubt(ctx context.Context, conn *db.Conn, stored *record.Delete, decided Decisions, environment Environment) error {
	receipt, _, err := stored.Status()
	if err != nil || !receipt.InDoubt {
		return err
	}
	setup, err := StoredSetup(stored)
	if err != nil {
		return err
	}
	// Nothing more is deleted, so nothing has to be undoable or copied.
	setup.Settings.AcceptLoss = true
	setup.Settings.ArchiveTo = ""
	d, err := Reopen(ctx, conn, stored, setup, decided, environment)
	return errors.Join(err, d.Close())
}

func (u *undo) prepare(ctx context.Context, decided Decisions) (err error) {
	if err := u.conn.Tune(ctx, db.Tuning{Purging: true, LockWait: undoLockWait}); err != nil {
		return err
	}
	if u.batches, err = u.restorer.plan(ctx); err != nil {
		return err
	}
	u.receipt.SchemaChanges = u.restorer.schemaChanges
	if u.restorer.lossy && !decided.AcceptChanges {
		return refusef("%s\nthe rows would not come back as they were; change the table back, or go ahead with --accept-changes",
			strings.Join(u.receipt.SchemaChanges, "\n"))
	}
	missing, err := missingPrivileges(ctx, u.conn, u.restorer.needs())
	if err != nil {
		return err
	} else if missing != nil {
		return refuseForPrivileges(missing)
	}
	if u.journal == nil || u.history.Doubt == nil {
		return nil
	}
	fate, err := u.resolveCommit(ctx, u.journal.Doubt.Restore)
	if fate, err = orAssumed(fate, err, decided.Assumed); err != nil {
		return err
	}
	if err := u.journal.Conclude(fate); err != nil {
		return err
	}
	u.batches, err = u.restorer.plan(ctx) // without what that transaction has put back
	return err
}

// resolveCommit finds out whether the last transaction of an interrupted undo committed. One that has no witness (see
// chooseWitness) is safe to repeat, so it counts as rolled back.
func (u *undo) resolveCommit(ctx context.Context, restoration *record.Restoration) (db.Fate, error) {
	if fate, err := askFate(ctx, u.conn, restoration.Token); fate != db.Unknown || err != nil {
		return fate, err
	}
	witness := restoration.Witness
	if witness == nil {
		return db.RolledBack, nil
	}
	var now int64
	err := lockingRead(ctx, u.conn, func() (err error) {
		now, err = u.restorer.countWitness(ctx, witness, true)
		return err
	})
	switch {
	case err != nil:
		return db.Unknown, err
	case now == witness.Before:
		return db.RolledBack, nil
	case now == witness.After:
		return db.Committed, nil
	}
	return db.Unknown, ErrStillInDoubt
}

// pending returns how many rows are still to be put back, by table.
func (u *undo) pending() map[string]int64 {
	pending := map[string]int64{}
	for _, batch := range u.batches {
		for _, block := range batch.blocks {
			pending[u.history.Sections[block.Section].Label] += int64(len(u.restorer.places(batch, block)))
		}
	}
	return pending
}

// execute puts the rows back, parents first, in transactions that a later undo does not repeat.
func (u *undo) execute(ctx context.Context) error {
	var done, total int64
	for _, batch := range u.batches {
		total += batch.rows
	}
	for _, batch := range u.batches {
		u.environment.Progress("restoring", done, total)
		groups, err := u.restorer.read(batch)
		if err != nil {
			return err
		}
		if err := u.transact(ctx, batch, groups); err != nil {
			return err
		}
		done += batch.rows
	}
	return nil
}

// transact restores a batch in one transaction. If the database refuses some row, it tries again and isolates the rows
// at fault.
func (u *undo) transact(ctx context.Context, batch undoBatch, groups []partGroup) error {
	retrier := &db.Retrier{Retries: db.DefaultRetries, Reconnects: true, Waiting: func(cause error) {
		u.environment.Log.Warn("trying again: " + cause.Error())
	}}
	for isolating := false; ; {
		r := u.restorer.newRestoration(batch, isolating)
		err := u.try(ctx, r, groups)
		if err == nil {
			u.restorer.orphaned = r.orphaned
			u.history.Note(&r.entry)
			u.receipt.Add(r.receipt)
			return u.journal.Conclude(db.Committed)
		}
		u.conn.Rollback(ctx)
		stale, isStale := errors.AsType[*staleError](err)
		switch class := db.ClassOf(err); {
		case class == db.InDoubt:
			return fmt.Errorf("%w; run the undo again", err)
		case isStale:
			err = u.restorer.watch(ctx, stale.watch.inUndo)
		case class == db.BadRow && !isolating:
			isolating = true
			err = nil
		default:
			err = retrier.Recover(ctx, u.conn, err)
		}
		if err != nil {
			return err
		}
	}
}

func (u *undo) try(ctx context.Context, r *restoration, groups []partGroup) (err error) {
	mode := db.ReadWrite
	if len(u.restorer.watched) > 0 {
		mode = db.Snapshot
	}
	if err := u.conn.Begin(ctx, mode); err != nil {
		return err
	}
	if err := r.run(ctx, groups); err != nil {
		return err
	}
	if r.entry.Token, err = u.conn.Token(ctx); err != nil {
		return err
	}
	r.entry = u.restorer.journalEntry(r.batch, r.entry)
	if err := u.journal.Append(&record.Entry{Restore: &r.entry}); err != nil {
		return err
	}
	err = u.conn.Commit(ctx)
	if err == nil || db.ClassOf(err) == db.InDoubt {
		return err
	}
	return cmp.Or(u.journal.Conclude(db.RolledBack), err)
}

// close closes the undo's files, but not its connection.
func (u *undo) close() error {
	return errors.Join(u.journal.Close(), u.archive.Close())
}
