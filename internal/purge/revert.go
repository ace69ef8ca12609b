package purge

import (
	"context"
	"slices"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// How a restoration gives back the values that the delete's triggers overwrote. Such a row has its cells from before
// the delete, and as its extra those from after it.

// keepsKey reports whether an overwritten row can be found by the same key before and after.
func keepsKey(t *target, before, after db.Row) bool {
	return t.identity != nil && before.Key(t.identity) != nil && pick(before, t.identity).Equal(pick(after, t.identity))
}

// findChangedSince sets aside the rows that are gone. The others get their present cells, but for those that were
// overwritten and that nobody has changed since.
func (r *restoration) findChangedSince(ctx context.Context, p *part) error {
	t := p.target
	befores, err := respell(ctx, r.conn, t, p.rows)
	if err != nil {
		return err
	}
	afters := slices.Clone(p.rows)
	for i := range afters {
		afters[i].Row = afters[i].extra
	}
	if afters, err = respell(ctx, r.conn, t, afters); err != nil {
		return err
	}
	var keyed []archivedRow
	p.rows = nil
	for i, row := range befores {
		row.extra = afters[i].Row
		if keepsKey(t, row.Row, row.extra) {
			keyed = append(keyed, row)
		} else {
			p.rows = append(p.rows, row)
		}
	}
	found, err := readBack(ctx, r.conn, t, keyed)
	if err != nil {
		return err
	}
	for i, row := range keyed {
		now := found[i].now
		overwritten := t.differences(row.Row, row.extra)
		if now == nil {
			now = row.Row
		}
		if found[i].missing {
			r.conflict(t, row, "a trigger had changed it, and it is gone now")
			r.expected.of(t).put(row.Row, archivedRow{})
			continue
		}
		var untouched []int
		for _, place := range overwritten {
			if now[place : place+1].Equal(row.extra[place : place+1]) {
				untouched = append(untouched, place)
			} else {
				row.unchecked = append(row.unchecked, place)
			}
		}
		if row.unchecked != nil {
			r.changedSince = append(r.changedSince, changedRow{t, row, now})
		}
		row.Row = withCells(now, row.Row, untouched)
		p.rows = append(p.rows, row)
	}
	return nil
}

// changedRow is an overwritten row whose unchecked cells someone else has changed since the delete.
type changedRow struct {
	target *target
	row    archivedRow
	found  db.Row // as it was before the restoration
}

// reportChangedSince runs after all writing. A cell that the undo's triggers have changed too is one that they keep up
// to date, such as a counter. Any other that lacks its old value is a conflict.
func (r *restoration) reportChangedSince(ctx context.Context) error {
	for _, changed := range r.changedSince {
		t, row := changed.target, changed.row
		found, err := readBack(ctx, r.conn, t, []archivedRow{{Row: changed.found}})
		if err != nil {
			return err
		}
		notAsBefore := t.differences(row.Row, changed.found)
		lost := slices.DeleteFunc(slices.Clone(row.unchecked), func(place int) bool {
			return slices.Contains(found[0].differences, place) || !slices.Contains(notAsBefore, place)
		})
		if len(lost) > 0 {
			r.conflict(t, row, "a trigger had changed "+t.columnNames(lost)+", and so has someone else since")
		} else {
			r.countReverted(t)
		}
	}
	return nil
}

func (r *restoration) countReverted(t *target) {
	r.receipt.Reverted = record.AddCounts(r.receipt.Reverted, map[string]int64{t.section.Label: 1})
}

// revert leaves the writing of rows that have a key to verify, since the undo's own triggers may do it first.
func (r *restoration) revert(ctx context.Context, p part) error {
	r.dropOrphans(&p)
	t := p.target
	for _, row := range p.rows {
		var err error
		if keepsKey(t, row.Row, row.extra) {
			r.expected.of(t).put(row.Row, row)
		} else {
			err = r.revertByContent(ctx, t, row.Row, row.extra)
			r.byContent.note(t, row.Row, err == nil)
		}
		switch {
		case row.unchecked != nil: // see reportChangedSince
		case err == nil:
			r.countReverted(t)
		case db.ClassOf(err) == db.BadRow:
			r.conflict(t, row, err.Error())
		default:
			return err
		}
	}
	return nil
}

// contentLog tells the undo's own updates of rows with no key from those of its triggers. It holds the cells that were
// asked for, by table. The empty text stands for a row that was not found, after which any update may be the right one.
type contentLog map[db.TableName]map[string]bool

func (l contentLog) note(t *target, row db.Row, found bool) {
	name, cells := t.table.TableName, ""
	if found {
		cells = t.content(row)
	}
	if l[name] == nil {
		l[name] = map[string]bool{}
	}
	l[name][cells] = true
}

func (l contentLog) explains(t *target, row db.Row) bool {
	asked := l[t.table.TableName]
	return asked[""] || asked[t.content(row)]
}

var errNotFoundByContent = &db.Error{Class: db.BadRow, Message: "a trigger had changed it, and it has no key to be found by now that it differs again"}

// revertByContent changes any row that is like after, if there is one, and then makes sure that one is like before.
func (r *restoration) revertByContent(ctx context.Context, t *target, before, after db.Row) error {
	return r.checked(ctx, func() error {
		m, err := r.findByContent(ctx, t, after)
		if err != nil {
			return err
		}
		if places := t.differences(before, after); m != nil && places != nil {
			if err := r.update(ctx, t, *m, places, []archivedRow{{Row: before}}, 0); err != nil {
				return err
			}
		}
		if m, err = r.findByContent(ctx, t, before); err == nil && m == nil {
			return errNotFoundByContent
		}
		return err
	})
}

// findByContent returns the match for one row that has the given cells, or nil.
func (r *restoration) findByContent(ctx context.Context, t *target, row db.Row) (found *db.Match, _ error) {
	address := t.table.RowID
	if address == nil {
		address = pick(t.columns, t.identity)
	}
	fetch := db.Fetch{Columns: slices.Concat(t.columns, address), Lock: true, Each: func(_ int, now db.Row) error {
		if t.differences(row, now) == nil {
			found = &db.Match{Table: t.table, Terms: db.EqualTerms(address...), Keys: []db.Key{now[len(t.columns):].Strings()}}
		}
		return nil
	}}
	err := r.conn.Select(ctx, t.matchAlike(row, nil), fetch)
	return found, err
}
