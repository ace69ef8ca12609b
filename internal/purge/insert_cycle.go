package purge

import (
	"cmp"
	"context"
	"slices"

	"gooseneck/internal/db"
)

// insertCycle inserts rows that refer to each other, either all of them or none. It first relies on references that are
// nullable or deferrable. Failing that, and if the user may, it inserts the rows unchecked, and checks them afterwards.
func (r *restoration) insertCycle(ctx context.Context, parts partGroup) error {
	failure := r.inSavepoint(ctx, func() error {
		r.deferring = true
		defer func() { r.deferring = false }()
		return r.conn.Override(ctx, db.DeferConstraints, func() error { return r.insertAndLink(ctx, parts) })
	})
	if db.ClassOf(failure) != db.BadRow {
		return failure
	}
	if may, err := r.conn.MayOverride(ctx, db.SkipConstraints); err != nil || !may {
		return cmp.Or(err, failure)
	}
	return r.inSavepoint(ctx, func() error { return r.insertUnchecked(ctx, parts) })
}

func (r *restoration) insertUnchecked(ctx context.Context, parts partGroup) error {
	for _, p := range parts {
		if p.dest.table.Constraints == nil { // then its rows could not be checked afterwards
			return errCannotInsert
		}
		if err := r.conn.Override(ctx, db.SkipConstraints, func() error { return r.insert(ctx, p.dest, p.rows) }); err != nil {
			return err
		}
	}
	for _, p := range parts {
		if err := r.checkConstraints(ctx, p.dest, p.rows); err != nil {
			return err
		}
	}
	return nil
}

// insertAndLink inserts the rows with null in each nullable reference of the cycle, and then sets those references.
func (r *restoration) insertAndLink(ctx context.Context, parts partGroup) error {
	nulled := make([][]int, len(parts))
	for i, p := range parts {
		d := p.dest
		for _, fk := range d.references {
			for _, place := range fk.places {
				if parts.has(fk.parent) && d.identity != nil && d.columns[place].Nullable && !slices.Contains(nulled[i], place) {
					nulled[i] = append(nulled[i], place)
				}
			}
		}
	}
	// What still refers to another table has to come after it; a few rounds find the order.
	for pending := upTo(len(parts)); len(pending) > 0; {
		var later []int
		for _, i := range pending {
			err := r.loadOrBypass(ctx, parts[i].dest, withNulls(parts[i].rows, nulled[i]))
			if db.ClassOf(err) == db.BadRow {
				later = append(later, i)
			} else if err != nil {
				return err
			}
		}
		if len(later) == len(pending) {
			return errCannotInsert
		}
		pending = later
	}
	for i, p := range parts {
		if nulled[i] == nil {
			continue
		}
		for rows := range slices.Chunk(p.rows, updateRows) {
			if err := r.update(ctx, p.dest, p.dest.matchOn(p.dest.identity, rows), nulled[i], rows, 0); err != nil {
				return err
			}
		}
	}
	return nil
}
