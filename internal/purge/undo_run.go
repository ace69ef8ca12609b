package purge

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// RunUndo is the undo of all deletes of a run.
type RunUndo struct {
	// Connect gives a connection to a delete's database. Only one is open at a time, since a job may have been
	// to more databases than a server allows connections.
	Connect func(context.Context, db.Config) (*db.Conn, error)
	// Confirm, if set, is told how many rows would come back, by database and table. Its error stops the undo.
	Confirm      func(pending map[string]map[string]int64) error
	Decisions    Decisions
	Surroundings Surroundings
}

// Execute undoes a locked run's deletes, the last first. All are checked before any row is put back.
// The receipt holds even if it fails. If it does not, the receipt's Shortfall may still be an error.
func (r RunUndo) Execute(ctx context.Context, run *record.Run) (UndoReceipt, error) {
	receipt := UndoReceipt{Run: run.ID, Tables: map[string]int64{}}
	deletes, err := run.Deletes()
	if err != nil {
		return receipt, err
	}
	undoable := slices.DeleteFunc(slices.Clone(deletes), func(d *record.Delete) bool { return !d.Undoable })
	if len(undoable) == 0 && len(deletes) > 0 {
		return receipt, refusef("run %s kept no archive, so it cannot be undone", run.ID)
	}
	surroundings := r.Surroundings.orDefaults()
	slices.Reverse(undoable)
	var conn *db.Conn
	var connectedTo db.Config
	defer func() { conn.Close() }()
	// Each is opened once to check it and again to run it, since a job may have had thousands.
	each := func(use func(*record.Delete, *undo) error) error {
		for _, stored := range undoable {
			if conn == nil || connectedTo != stored.Database {
				conn.Close()
				if conn, err = r.connect(ctx, stored, surroundings); err != nil {
					return err
				}
				connectedTo = stored.Database
			}
			u, err := newUndo(ctx, conn, stored, r.Decisions, surroundings)
			if err == nil {
				err = errors.Join(use(stored, u), u.close())
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	if r.Confirm != nil || len(undoable) > 1 {
		pending := map[string]map[string]int64{}
		err := each(func(_ *record.Delete, u *undo) error {
			server, err := u.conn.Server(ctx)
			if rows := u.pending(); len(rows) > 0 {
				pending[server.String()] = record.AddCounts(pending[server.String()], rows)
			}
			return err
		})
		if err == nil && r.Confirm != nil && len(pending) > 0 {
			err = r.Confirm(pending)
		}
		if err != nil {
			return receipt, err
		}
	}
	// One delete's children must not come back under a row that has taken the place of another's parent.
	orphaned := map[string]orphans{}
	err = each(func(stored *record.Delete, u *undo) error {
		place := u.conn.Config.Place()
		maps.Copy(u.restorer.orphaned, orphaned[place])
		err := u.execute(ctx)
		orphaned[place] = u.restorer.orphaned
		receipt.Add(u.receipt)
		if table := stored.Receipt.ArchivedTo; table != "" {
			surroundings.Log.Warn("the rows' copies in " + table + " stay; an undo does not change that table")
		}
		if err != nil || stored.Finished || !u.isOwn {
			return err
		}
		return stored.Abandon()
	})
	if is[*Refusal](err) && receipt.RowsChanged() > 0 {
		err = errors.New(err.Error())
	}
	for _, stored := range deletes {
		status, _, failure := stored.Status()
		err = cmp.Or(err, failure)
		receipt.Unarchived += status.Unarchived
		if !stored.Undoable {
			receipt.Unarchived += status.RowsChanged()
		}
	}
	return receipt, err
}

func (r RunUndo) connect(ctx context.Context, stored *record.Delete, surroundings Surroundings) (*db.Conn, error) {
	config, err := RevealedDatabase(stored, surroundings.Vars)
	if err != nil {
		return nil, err
	}
	return r.Connect(ctx, config)
}
