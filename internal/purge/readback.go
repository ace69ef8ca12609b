package purge

import (
	"context"
	"slices"

	"gooseneck/internal/db"
)

// foundRow is how the row in a table compares with the one that is wanted there.
type foundRow struct {
	missing     bool
	differences []int  // the places of the cells that differ
	now         db.Row // nil unless some do
}

// readBack compares rows of a table that has a key with those that it holds now.
func readBack(ctx context.Context, conn *db.Conn, d *destination, rows []archivedRow) ([]foundRow, error) {
	found := make([]foundRow, len(rows))
	for i := range found {
		found[i].missing = true
	}
	var differing []int
	m := d.matchOn(d.identity, rows)
	err := selectRows(ctx, conn, m, db.Fetch{Columns: d.columns, Attribute: true, Each: func(key int, now db.Row) error {
		if key < 0 { // another session has only just added it
			return nil
		}
		f := foundRow{differences: d.differences(rows[key].Row, now)}
		if f.differences != nil {
			f.now = now.Clone()
			differing = append(differing, key)
		}
		found[key] = f
		return nil
	}})
	if err != nil || differing == nil {
		return found, err
	}
	respelled, err := respell(ctx, conn, d, pick(rows, differing))
	if err != nil {
		return nil, err
	}
	for i, at := range differing {
		found[at].differences = d.differences(respelled[i].Row, found[at].now)
	}
	return found, nil
}

// respell returns the rows as this session would read them. The one that archived them may have had another time zone.
func respell(ctx context.Context, conn *db.Conn, d *destination, rows []archivedRow) ([]archivedRow, error) {
	places := slices.DeleteFunc(slices.Clone(d.compared), func(place int) bool {
		kind := d.columns[place].Kind
		return kind != db.KindInstant && kind != db.KindOther
	})
	if len(places) == 0 || len(rows) == 0 {
		return rows, nil
	}
	rows = withNulls(rows, nil)
	for _, place := range places {
		cells := make([][]byte, len(rows))
		for i, row := range rows {
			cells[i] = row.Row[place]
		}
		cells, err := conn.Respell(ctx, &d.columns[place], cells)
		if err != nil {
			return nil, err
		}
		for i := range rows {
			rows[i].Row[place] = cells[i]
		}
	}
	return rows, nil
}

// readCandidates reads a set of the table's rows that includes the given ones, if they are there. Each row has the
// destination's columns, followed by the extra ones. A table with no key is narrowed down by one column.
func readCandidates(ctx context.Context, conn *db.Conn, d *destination, rows []archivedRow, extra []db.Column,
	each func(db.Row) error) error {
	m := d.matchOn(d.identity, rows)
	if d.identity == nil {
		m = d.matchByOneColumn(rows)
	}
	fetch := db.Fetch{Columns: slices.Concat(d.columns, extra), Each: func(_ int, row db.Row) error { return each(row) }}
	return selectRows(ctx, conn, m, fetch)
}

// matchByOneColumn prefers a column that has an index. It matches the whole table if no column will do.
func (d *destination) matchByOneColumn(rows []archivedRow) db.Match {
	best := db.Match{Table: d.table, Keys: []db.Key{{}}}
	for _, place := range d.compared {
		if !d.columns[place].Exact || slices.ContainsFunc(rows, func(row archivedRow) bool { return row.Row[place] == nil }) {
			continue
		}
		m := d.matchOn([]int{place}, rows)
		slices.SortFunc(m.Keys, slices.Compare)
		m.Keys = slices.CompactFunc(m.Keys, slices.Equal)
		if m.IsIndexed() {
			return m
		}
		if best.Terms == nil || len(m.Keys) > len(best.Keys) {
			best = m
		}
	}
	return best
}
