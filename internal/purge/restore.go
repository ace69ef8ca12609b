package purge

import (
	"context"
	"maps"
	"slices"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// restoration is one try at putting a batch back, inside a transaction that its caller begins and ends.
//
// It inserts the rows that went, parents first, and then gives back the values that were cleared or overwritten. All
// along it notes what each row is expected to hold. At the end it reads those rows back, and puts right what differs.
type restoration struct {
	restorer *restorer
	conn     *db.Conn
	batch    undoBatch
	// careful puts each statement in a savepoint, to find the rows at fault. A first try does without.
	careful bool

	orphaned     orphans
	expected     expectations
	effects      sideEffects
	changedSince []changedRow
	byContent    contentLog
	entry        record.Restoration
	receipt      UndoReceipt
}

func (r *restorer) newRestoration(batch undoBatch, careful bool) *restoration {
	left, whole := map[int64][]int{}, true
	for _, block := range batch.blocks {
		t := r.targets[block.Section]
		left[block.Offset] = r.placesNotTaken(batch, block)
		whole = whole && t.section.Whole
		careful = careful || t.table.DefersTriggers // they must fire while they can be watched
	}
	return &restoration{
		restorer: r, conn: r.conn, batch: batch, careful: careful, orphaned: maps.Clone(r.orphaned), entry: record.Restoration{Left: left},
		byContent: contentLog{},
		// Where the delete's triggers did what is not in the archive, the undo's may be making up for that.
		effects: sideEffects{counted: batch.triggered && whole, added: map[db.TableName]int64{}, virtual: map[db.TableName]int64{}},
	}
}

func (r *restoration) run(ctx context.Context, units []unit) error {
	units = slices.Clone(units) // another try starts from the same ones
	for i := range units {
		units[i] = slices.Clone(units[i])
	}
	cells := db.AcceptAnyCell
	if r.restorer.lossy {
		cells = db.AcceptFittingCell
	}
	err := r.conn.Override(ctx, cells, func() error {
		if r.batch.triggered {
			return r.restoreWithTriggers(ctx, units)
		}
		return r.deferring(ctx, func() error { return r.restorePlainly(ctx, units) })
	})
	if witness := r.entry.Witness; witness != nil && err == nil {
		witness.After, err = r.restorer.countWitness(ctx, witness, false)
	}
	return err
}

// deferring lets the rows of a first try refer to each other in any order, where the database allows that.
func (r *restoration) deferring(ctx context.Context, work func() error) error {
	if !r.careful {
		return r.conn.Override(ctx, db.DeferConstraints, work)
	}
	if err := r.conn.CheckDeferred(ctx); err != nil {
		return err
	}
	return work()
}

// restorePlainly checks each unit at once, since a later one may be from an earlier transaction, with the same rows.
func (r *restoration) restorePlainly(ctx context.Context, units []unit) error {
	for _, parts := range units {
		for i := range parts {
			if r.careful && parts[i].target.section.IsDeleted() {
				if err := r.dropPresent(ctx, &parts[i]); err != nil {
					return err
				}
			}
		}
		if err := r.restoreUnit(ctx, parts); err != nil {
			return err
		}
		if err := r.verify(ctx); err != nil {
			return err
		}
	}
	return nil
}

// restoreWithTriggers looks at the rows before it writes any, so as to tell its own triggers' work from other people's.
func (r *restoration) restoreWithTriggers(ctx context.Context, units []unit) (err error) {
	for _, parts := range units {
		for i := range parts {
			switch p := &parts[i]; {
			case p.target.section.IsDeleted():
				err = r.dropPresent(ctx, p)
			case p.target.section.Overwritten:
				err = r.findChangedSince(ctx, p)
			default:
				err = r.expectUnchanged(ctx, *p)
			}
			if err != nil {
				return err
			}
		}
	}
	err = r.watching(ctx, func() error {
		return r.deferring(ctx, func() error {
			for _, parts := range units {
				if err := r.restoreUnit(ctx, parts); err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	if err := r.verify(ctx); err != nil {
		return err
	}
	r.reportSideEffects()
	return r.reportChangedSince(ctx)
}

func (r *restoration) restoreUnit(ctx context.Context, parts unit) (err error) {
	deleted := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return !p.target.section.IsDeleted() })
	for _, group := range parentsFirst(deleted) {
		if err := r.insertGroup(ctx, group); err != nil {
			return err
		}
	}
	for _, p := range parts {
		if p.target.section.Overwritten {
			err = r.revert(ctx, p)
		} else if p.target.section.Cleared != nil {
			err = r.relink(ctx, p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// parentsFirst puts parts in groups, each after those that it refers to. What lies on or below a cycle is one group.
func parentsFirst(parts unit) (groups []unit) {
	// The delete's own tables come before those that its triggers changed, since their triggers may fill those again.
	slices.SortStableFunc(parts, func(a, b part) int { return a.target.number - b.target.number })
	for len(parts) > 0 {
		free := slices.IndexFunc(parts, func(p part) bool {
			return !slices.ContainsFunc(p.target.references, func(fk foreignKey) bool {
				return fk.parent != p.target.table.TableName && parts.has(fk.parent)
			})
		})
		if free < 0 {
			return append(groups, parts)
		}
		groups = append(groups, unit{parts[free]})
		parts = slices.Delete(parts, free, free+1)
	}
	return groups
}

func (u unit) has(table db.TableName) bool {
	return slices.ContainsFunc(u, func(p part) bool { return p.target.table.TableName == table })
}

// conflict notes a row that stays in the archive.
func (r *restoration) conflict(t *target, row archivedRow, reason string) {
	r.entry.Left[row.block] = append(r.entry.Left[row.block], row.place)
	r.receipt.Conflicts++
	if len(r.receipt.Conflicting) < maxNamed {
		r.receipt.Conflicting = append(r.receipt.Conflicting, t.name(r.conn, row.Row)+": "+reason)
	}
	if t.section.IsDeleted() {
		r.orphaned.add(t, row.Row)
	}
}

// altered notes rows that the undo leaves otherwise than they were before the delete.
func (r *restoration) altered(rows int64, what string) {
	r.receipt.Altered += rows
	if len(r.receipt.Alterations) < maxNamed {
		r.receipt.Alterations = append(r.receipt.Alterations, what)
	}
}

// dropOrphans sets aside the rows whose parent has not come back, and reports whether there were any.
func (r *restoration) dropOrphans(p *part) bool {
	if len(r.orphaned) == 0 {
		return false
	}
	before := len(p.rows)
	p.rows = slices.DeleteFunc(slices.Clone(p.rows), func(row archivedRow) bool {
		orphan := r.orphaned.has(p.target, row.Row)
		if orphan {
			r.conflict(p.target, row, "the row that it refers to has not come back")
		}
		return orphan
	})
	return len(p.rows) < before
}

// dropPresent sets aside the rows whose key is in the table again.
func (r *restoration) dropPresent(ctx context.Context, p *part) error {
	t := p.target
	if t.identity == nil {
		return nil
	}
	found, err := readBack(ctx, r.conn, t, p.rows)
	if err != nil {
		return err
	}
	var absent []archivedRow
	for i, row := range p.rows {
		switch {
		case found[i].missing:
			absent = append(absent, row)
		case found[i].differences == nil:
			r.receipt.AlreadyThere++
		default:
			r.conflict(t, row, "another row has its key now, and differs in "+t.columnNames(found[i].differences))
		}
	}
	p.rows = absent
	return nil
}

// checked runs work in a savepoint. A careful restoration then tests all constraints.
func (r *restoration) checked(ctx context.Context, work func() error) error {
	return r.conn.Try(ctx, func() error {
		if err := work(); err != nil || !r.careful {
			return err
		}
		return r.conn.CheckDeferred(ctx)
	})
}
