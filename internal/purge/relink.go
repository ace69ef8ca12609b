package purge

import (
	"context"
	"errors"
	"slices"
	"strings"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// updateRows is how many rows one UPDATE gives their own values.
const updateRows = 200

var errChanged = &db.Error{Class: db.BadRow, Message: "it is gone, or has another reference now"}

// relink gives rows back the reference that a foreign key set to null or its default, unless they have another by now.
func (r *restoration) relink(ctx context.Context, p part) error {
	r.dropOrphans(&p)
	t := p.target
	if t.identity == nil { // its rows are found by their cells, as this session spells them
		var err error
		if p.rows, err = respell(ctx, r.conn, t, p.rows); err != nil {
			return err
		}
	}
	cleared := t.places(t.section.Cleared)
	var untouched []string
	for _, column := range pick(t.columns, cleared) {
		test := column.SQL + " IS NULL"
		if t.section.ToDefault && column.Default != "" {
			test = column.SQL + " = (" + column.Default + ")"
		}
		untouched = append(untouched, test)
	}
	where := strings.Join(untouched, " AND ")
	size := updateRows
	// A column of the key that was set to its default is tested by where.
	key := slices.DeleteFunc(slices.Clone(t.identity), func(place int) bool { return slices.Contains(cleared, place) })
	if len(key) == 0 {
		size = 1
	}
	for rows := range slices.Chunk(p.rows, size) {
		err := db.Halve(rows, func(rows []archivedRow) error {
			err := r.checked(ctx, func() error {
				switch {
				case cleared == nil:
					return errChanged
				case t.identity == nil:
					return r.relinkByContent(ctx, t, rows[0], cleared, where)
				}
				m := t.matchOn(key, rows)
				m.Where = where
				update := func() error { return r.update(ctx, t, m, cleared, rows, 0) }
				if len(rows) == 1 && t.selfReferences() != nil {
					return r.updateOrphan(ctx, t, rows[0], update)
				}
				return update()
			})
			if err == nil {
				r.receipt.Relinked = record.AddCounts(r.receipt.Relinked, map[string]int64{t.section.Label: int64(len(rows))})
				r.expected.amend(t, rows, cleared)
			}
			return err
		}, func(row archivedRow, err error) error { return r.explain(ctx, t, row, cleared, err) })
		if err != nil {
			return err
		}
	}
	return nil
}

// updateOrphan runs the update of a row that may break a constraint already. In a table that refers to itself, SQLite
// tests the references that an update leaves alone too.
func (r *restoration) updateOrphan(ctx context.Context, t *target, row archivedRow, update func() error) error {
	before, err := r.brokenNow(ctx, t, []archivedRow{row})
	if err != nil {
		return err
	}
	if may, err := r.conn.MayOverride(ctx, db.SkipConstraints); err != nil {
		return err
	} else if !may || before[t.id(row.Row)] == nil {
		return update()
	}
	if err := r.conn.Override(ctx, db.SkipConstraints, update); err != nil {
		return err
	}
	return r.checkBreaksNoMore(ctx, t, []archivedRow{row}, before)
}

// update sets some columns of the matched rows, of which there must be one for each of rows.
func (r *restoration) update(ctx context.Context, t *target, m db.Match, places []int, rows []archivedRow, limit int64) error {
	cells := make([]db.Row, len(rows))
	for i, row := range rows {
		cells[i] = pick(row.Row, places)
	}
	return r.write(ctx, t.table, func() (db.ChangeCount, error) {
		n, err := r.conn.Update(ctx, m, pick(t.columns, places), cells, limit)
		if err == nil && n != int64(len(rows)) {
			err = errChanged
		}
		return db.ChangeCount{Updated: n}, err
	})
}

// explain counts a row that could not be relinked: as a conflict, unless it has its reference already.
func (r *restoration) explain(ctx context.Context, t *target, row archivedRow, cleared []int, cause error) error {
	if errors.Is(cause, errChanged) && t.identity != nil && cleared != nil {
		n, err := r.conn.Count(ctx, t.matchOn(slices.Concat(t.identity, cleared), []archivedRow{row}), 1)
		r.receipt.AlreadyThere += n
		if err != nil || n > 0 {
			return err
		}
	}
	r.conflict(t, row, cause.Error())
	return nil
}

// clearable returns the places of the cells that any of the delete's foreign keys clears.
func (r *restoration) clearable(t *target) (places []int) {
	for _, other := range r.restorer.targets {
		if other.table == t.table {
			places = append(places, t.places(other.section.Cleared)...)
		}
	}
	return places
}

// relinkByContent is for a table with no key. Any row that agrees in all that no foreign key clears will do.
func (r *restoration) relinkByContent(ctx context.Context, t *target, row archivedRow, cleared []int, where string) error {
	clearable := r.clearable(t)
	steady := slices.DeleteFunc(slices.Clone(t.stored), func(place int) bool { return slices.Contains(clearable, place) })
	m := t.matchAlike(row.Row, clearable)
	m.Where = where
	var twin db.Row
	var telling []int // the places in which other matched rows differ from this one
	best := -1
	err := r.conn.Select(ctx, m, db.Fetch{Columns: slices.Concat(t.columns, t.table.RowID), Lock: true, Each: func(_ int, now db.Row) error {
		if !pick(now, steady).Equal(pick(row.Row, steady)) {
			telling = append(telling, slices.DeleteFunc(t.differences(row.Row, now), func(place int) bool { return !slices.Contains(steady, place) })...)
			return nil
		}
		agreeing := 0 // prefer the row whose other references are as they were
		for _, place := range clearable {
			if (db.Row{now[place]}).Equal(db.Row{row.Row[place]}) {
				agreeing++
			}
		}
		if agreeing > best {
			best, twin = agreeing, now.Clone()
		}
		return nil
	}})
	switch {
	case err != nil:
		return err
	case best < 0, t.table.RowID == nil && telling != nil && r.conn.Traits().HasCell == nil:
		return errChanged
	case t.table.RowID == nil:
		slices.Sort(telling)
		for _, place := range slices.Compact(telling) {
			m.Where += " AND " + r.conn.Traits().HasCell(&t.columns[place], row.Row[place])
		}
		if err := r.update(ctx, t, m, cleared, []archivedRow{row}, 1); err != nil || !t.mayHaveTriggers() {
			return err
		}
		found, err := r.findByContent(ctx, t, withCells(twin, row.Row, cleared))
		if err == nil && found == nil {
			r.altered(1, t.name(r.conn, row.Row)+": a trigger has changed it as it got its reference back")
		}
		return err
	}
	address := db.Match{Table: t.table, Terms: db.EqualTerms(t.table.RowID...), Keys: []db.Key{twin[len(t.columns):].Strings()}}
	return r.update(ctx, t, address, cleared, []archivedRow{row}, 0)
}
