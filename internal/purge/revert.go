package purge

import (
	"context"
	"slices"

	"gooseneck/internal/db"
)

// How a restoration gives back the values that the delete's triggers overwrote. Such a row has its cells from before
// the delete, and as its extra those from after it.

// keepsKey reports whether an overwritten row can be found by the same key before and after.
func keepsKey(d *destination, before, after db.Row) bool {
	return d.identity != nil && before.Key(d.identity) != nil && pick(before, d.identity).Equal(pick(after, d.identity))
}

// findChangedSince compares overwritten rows with the table. A row that is gone is a conflict. Every other row is to
// keep its present cells, except those that a trigger overwrote and nobody has changed since, which get their old
// values.
func (r *restoration) findChangedSince(ctx context.Context, p *part) error {
	d := p.dest
	befores, err := respell(ctx, r.conn, d, p.rows)
	if err != nil {
		return err
	}
	afters := slices.Clone(p.rows)
	for i := range afters {
		afters[i].Row = afters[i].extra
	}
	if afters, err = respell(ctx, r.conn, d, afters); err != nil {
		return err
	}
	var keyed []archivedRow
	p.rows = nil
	for i, row := range befores {
		row.extra = afters[i].Row
		if keepsKey(d, row.Row, row.extra) {
			keyed = append(keyed, row)
		} else {
			p.rows = append(p.rows, row)
		}
	}
	found, err := readBack(ctx, r.conn, d, keyed)
	if err != nil {
		return err
	}
	for i, row := range keyed {
		now := found[i].now
		overwritten := d.differences(row.Row, row.extra)
		if now == nil {
			now = row.Row
		}
		if found[i].missing {
			r.noteConflict(d, row, "a trigger had changed it, and it is gone now")
			r.expected.of(d).put(row.Row, archivedRow{})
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
			r.changedSince = append(r.changedSince, changedRow{d, row, now})
		}
		row.Row = withCells(now, row.Row, untouched)
		row.yields = r.countsOf(d) != nil
		p.rows = append(p.rows, row)
	}
	return nil
}

// countsOf returns the places of the cells in which triggers may keep counts of the rows that are back; see undoBatch.shared.
func (r *restoration) countsOf(d *destination) []int {
	if !slices.Contains(r.batch.shared, d.table.TableName) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.compared), func(place int) bool {
		kind := d.columns[place].Kind
		return !isExactNumber(d.columns[place]) && kind != db.KindFloat && kind != db.KindFloat32 || slices.Contains(d.identity, place)
	})
}

// keptCounts returns the places of the counts that the undo's triggers have moved from where the delete left them.
func (r *restoration) keptCounts(d *destination, row archivedRow, now db.Row) []int {
	moved := d.differences(row.extra, now)
	return slices.DeleteFunc(r.countsOf(d), func(place int) bool { return !slices.Contains(moved, place) })
}

// changedRow is an overwritten row whose unchecked cells someone else has changed since the delete.
type changedRow struct {
	dest  *destination
	row   archivedRow
	found db.Row // as it was before the restoration
}

// reportChangedSince runs after all writing. A cell that the undo's triggers have changed too is one that they keep up
// to date, such as a counter. Any other that lacks its old value is a conflict.
func (r *restoration) reportChangedSince(ctx context.Context) error {
	for _, changed := range r.changedSince {
		d := changed.dest
		row := changed.row
		found, err := readBack(ctx, r.conn, d, []archivedRow{{Row: changed.found}})
		if err != nil {
			return err
		}
		notAsBefore := d.differences(row.Row, changed.found)
		lost := slices.DeleteFunc(slices.Clone(row.unchecked), func(place int) bool {
			return slices.Contains(found[0].differences, place) || !slices.Contains(notAsBefore, place)
		})
		if len(lost) > 0 {
			r.noteConflict(d, row, "a trigger had changed "+d.columnNames(lost)+", and so has someone else since")
		} else {
			r.countRelinked(d, 1)
		}
	}
	return nil
}

// revert leaves the writing of rows that have a key to verify, since the undo's own triggers may do it first.
func (r *restoration) revert(ctx context.Context, p part) error {
	r.skipOrphans(&p)
	d := p.dest
	for _, row := range p.rows {
		var err error
		if keepsKey(d, row.Row, row.extra) {
			r.expected.of(d).put(row.Row, row)
		} else {
			err = r.revertByContent(ctx, d, row.Row, row.extra)
			r.byContent.note(d, row.Row, err == nil)
		}
		switch {
		case row.unchecked != nil: // see reportChangedSince
		case err == nil:
			r.countRelinked(d, 1)
		case db.ClassOf(err) == db.BadRow:
			r.noteConflict(d, row, err.Error())
		default:
			return err
		}
	}
	return nil
}

// contentLog records the undo's own updates of rows with no key, so that they are not mistaken for the work of
// triggers. For each table it holds the contents that were written. An empty text means that a row was not found, and
// then any update of that table is accepted.
type contentLog map[db.TableName]map[string]bool

func (l contentLog) note(d *destination, row db.Row, found bool) {
	name := d.table.TableName
	cells := ""
	if found {
		cells = d.content(row)
	}
	if l[name] == nil {
		l[name] = map[string]bool{}
	}
	l[name][cells] = true
}

func (l contentLog) explains(d *destination, row db.Row) bool {
	asked := l[d.table.TableName]
	return asked[""] || asked[d.content(row)]
}

var errNotFoundByContent = &db.Error{Class: db.BadRow,
	Message: "a trigger had changed it, and it has no key to be found by now that it differs again"}

// revertByContent finds a row that equals after, gives it the cells of before, and checks that such a row now exists.
func (r *restoration) revertByContent(ctx context.Context, d *destination, before, after db.Row) error {
	return r.inSavepoint(ctx, func() error {
		m, err := r.findByContent(ctx, d, after)
		if err != nil {
			return err
		}
		if places := d.differences(before, after); m != nil && places != nil {
			if err := r.update(ctx, d, *m, places, []archivedRow{{Row: before}}, 0); err != nil {
				return err
			}
		}
		if m, err = r.findByContent(ctx, d, before); err == nil && m == nil {
			return errNotFoundByContent
		}
		return err
	})
}

// findByContent returns the match for one row that has the given cells, or nil.
func (r *restoration) findByContent(ctx context.Context, d *destination, row db.Row) (found *db.Match, _ error) {
	address := d.table.RowID
	if address == nil {
		address = pick(d.columns, d.identity)
	}
	fetch := db.Fetch{Columns: slices.Concat(d.columns, address), Lock: true, Each: func(_ int, now db.Row) error {
		if d.differences(row, now) == nil {
			found = &db.Match{Table: d.table, Terms: db.EqualTerms(address...), Keys: []db.Key{now[len(d.columns):].Strings()}}
		}
		return nil
	}}
	err := r.conn.Select(ctx, d.matchAlike(row, nil), fetch)
	return found, err
}
