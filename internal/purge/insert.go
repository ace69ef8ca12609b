package purge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// How a restoration inserts the rows that were deleted.

// insertGroup takes one part, or those of the tables on a cycle of foreign keys.
func (r *restoration) insertGroup(ctx context.Context, parts unit) error {
	for i := range parts {
		parts[i].sortParentsFirst()
		if err := r.chooseWitness(ctx, parts[i]); err != nil {
			return err
		}
	}
	for again := len(r.orphaned) > 0; again; {
		again = false
		for i := range parts {
			again = r.dropOrphans(&parts[i]) || again
		}
	}
	for i := range parts {
		if err := r.adoptTriggersRows(ctx, &parts[i]); err != nil {
			return err
		}
	}
	children, err := r.childlessLinks(ctx, parts)
	if err != nil {
		return err
	}
	if r.careful {
		err = r.insertEach(ctx, slices.Clone(parts))
	} else {
		err = r.insertAll(ctx, parts)
	}
	if err != nil {
		return err
	}
	return r.removeTriggersChildren(ctx, children)
}

func (r *restoration) insertAll(ctx context.Context, parts unit) error {
	for _, p := range parts {
		if err := r.load(ctx, p.target, p.rows); err != nil {
			return err
		}
		r.restored(p.target, p.rows)
	}
	return nil
}

func (p *part) sortParentsFirst() {
	if references := p.target.selfReferences(); references != nil {
		order := slices.Concat(layers(cellsOf(p.rows), references)...)
		slices.Reverse(order)
		p.rows = pick(p.rows, order)
	}
}

func cellsOf(rows []archivedRow) []db.Row {
	cells := make([]db.Row, len(rows))
	for i, row := range rows {
		cells[i] = row.Row
	}
	return cells
}

// chooseWitness picks a row to tell by whether the transaction committed, if nothing would stop it coming back twice.
func (r *restoration) chooseWitness(ctx context.Context, p part) (err error) {
	t := p.target
	if r.entry.Witness != nil || t.identity != nil || len(p.rows) == 0 {
		return nil
	}
	places := t.comparable(p.rows[0].Row, nil)
	places = slices.DeleteFunc(places, func(place int) bool { return t.columns[place].Generated })
	witness := &record.Witness{Section: t.number, Cells: pick(p.rows[0].Row, places)}
	for _, column := range pick(t.columns, places) {
		witness.Columns = append(witness.Columns, column.Name)
	}
	r.entry.Witness = witness
	witness.Before, err = r.restorer.countWitness(ctx, witness, false)
	return err
}

// restored counts rows that are in the table again, and expects them to be as they were.
func (r *restoration) restored(t *target, rows []archivedRow) {
	if len(rows) == 0 {
		return
	}
	r.receipt.RowsRestored += int64(len(rows))
	r.receipt.Tables = record.AddCounts(r.receipt.Tables, map[string]int64{t.section.Label: int64(len(rows))})
	// With no trigger, a file stores the very cells that it is given, in columns whose types are unchanged.
	if !r.conn.Config.IsFile() || r.batch.triggered || t.changes != nil {
		r.expected.set(t, rows)
	}
}

// load inserts rows. Those that broke a constraint when they were deleted go in without being tested against it.
func (r *restoration) load(ctx context.Context, t *target, rows []archivedRow) error {
	isBroken := func(row archivedRow) bool { return t.section.ListsBroken && row.extra != nil && row.extra[0] != nil }
	if !slices.ContainsFunc(rows, isBroken) {
		return r.insert(ctx, t, rows)
	}
	if may, err := r.conn.MayOverride(ctx, db.SkipConstraints); err != nil {
		return err
	} else if !may {
		return r.insert(ctx, t, rows)
	}
	broken := slices.DeleteFunc(slices.Clone(rows), func(row archivedRow) bool { return !isBroken(row) })
	if err := r.conn.Override(ctx, db.SkipConstraints, func() error { return r.insert(ctx, t, broken) }); err != nil {
		return err
	}
	if err := r.insert(ctx, t, slices.DeleteFunc(slices.Clone(rows), isBroken)); err != nil {
		return err
	}
	return r.checkConstraints(ctx, t, broken)
}

// checkConstraints fails if rows that went in untested break a constraint that they did not break before.
func (r *restoration) checkConstraints(ctx context.Context, t *target, rows []archivedRow) error {
	if t.table.Constraints == nil {
		return nil
	}
	rows, err := respell(ctx, r.conn, t, rows)
	if err != nil {
		return err
	}
	brokenBefore := map[string][]string{}
	for _, row := range rows {
		brokenBefore[t.id(row.Row)] = nil
		if t.section.ListsBroken && row.extra != nil {
			brokenBefore[t.id(row.Row)] = strings.Split(string(row.extra[0]), db.BrokenSeparator)
		}
	}
	return r.checkBreaksNoMore(ctx, t, rows, brokenBefore)
}

// checkBreaksNoMore takes the names of the constraints that each row is allowed to break, by its id.
func (r *restoration) checkBreaksNoMore(ctx context.Context, t *target, rows []archivedRow, allowed map[string][]string) error {
	now, err := r.brokenNow(ctx, t, rows)
	for id, before := range allowed {
		for _, name := range now[id] {
			if !slices.Contains(before, name) {
				return &db.Error{Class: db.BadRow, Message: "it would break the constraint " + name}
			}
		}
	}
	return err
}

// brokenNow gives the names of the constraints that rows of the table break, by their ids.
func (r *restoration) brokenNow(ctx context.Context, t *target, rows []archivedRow) (map[string][]string, error) {
	if t.table.Constraints == nil {
		return nil, nil
	}
	names := map[string][]string{}
	err := readAround(ctx, r.conn, t, rows, []db.Column{db.BrokenColumn(r.conn.Traits(), t.table.Constraints)}, func(now db.Row) error {
		if list := now[len(t.columns)]; len(list) > 0 {
			names[t.id(now)] = strings.Split(string(list), db.BrokenSeparator)
		}
		return nil
	})
	return names, err
}

var errKeptOut = &db.Error{Class: db.BadRow, Message: "it is not there after its insert; a trigger may have dropped it, or changed its key"}

// mostScannedRows is the size from which a table with neither a key nor triggers is not read back, since each
// transaction would read all of it twice.
const mostScannedRows = 200_000

// insert adds rows, and makes sure that they have arrived where the final check could not tell which has not.
func (r *restoration) insert(ctx context.Context, t *target, rows []archivedRow) error {
	if len(rows) == 0 {
		return nil
	}
	cells := cellsOf(rows)
	if len(t.stored) < len(t.columns) {
		for i, row := range cells {
			cells[i] = pick(row, t.stored)
		}
	}
	send := func() error {
		return r.write(ctx, t.table, func() (db.ChangeCount, error) {
			return db.ChangeCount{Inserted: int64(len(rows))}, r.conn.Load(ctx, t.table, pick(t.columns, t.stored), cells)
		})
	}
	switch {
	case t.identity == nil && (t.mayHaveTriggers() || t.table.Rows < mostScannedRows && !r.conn.Config.IsFile()):
		return r.insertUnkeyed(ctx, t, rows, send)
	case t.identity == nil || !r.careful:
		return send()
	}
	if err := send(); err != nil {
		return err
	}
	found, err := readBack(ctx, r.conn, t, rows)
	if err == nil && slices.ContainsFunc(found, func(f foundRow) bool { return f.missing }) {
		return errKeptOut
	}
	return err
}

// insertUnkeyed compares the table's rows before and after the insert, since no key leads to the new ones.
func (r *restoration) insertUnkeyed(ctx context.Context, t *target, rows []archivedRow, send func() error) error {
	rows, err := respell(ctx, r.conn, t, rows)
	if err != nil {
		return err
	}
	// Of the rows that are read afterwards, these are accounted for: by those that were there, and by the new ones.
	accounted := map[string]int{}
	err = readAround(ctx, r.conn, t, rows, nil, func(now db.Row) error {
		accounted[t.id(now)]++
		return nil
	})
	if err != nil {
		return err
	}
	if err := send(); err != nil {
		return err
	}
	for _, row := range rows {
		accounted[t.id(row.Row)]++
	}
	var others []db.Row
	err = readAround(ctx, r.conn, t, rows, nil, func(now db.Row) error {
		if id := t.id(now); accounted[id] > 0 {
			accounted[id]--
		} else {
			others = append(others, now.Clone())
		}
		return nil
	})
	if err != nil {
		return err
	}
	var missing []archivedRow
	for _, row := range rows {
		if id := t.id(row.Row); accounted[id] > 0 {
			accounted[id]--
			missing = append(missing, row)
		}
	}
	if missing == nil {
		return nil
	}
	if may, err := r.conn.MayOverride(ctx, db.SkipTriggers); err != nil {
		return err
	} else if may || len(others) < len(missing) {
		return errKeptOut
	}
	for i, row := range missing {
		r.altered(1, t.name(r.conn, row.Row)+": differs in "+t.columnNames(t.differences(row.Row, others[i])))
	}
	return nil
}

// loadOrBypass is load in a savepoint. If triggers keep the rows out, it tries again without them where it may.
func (r *restoration) loadOrBypass(ctx context.Context, t *target, rows []archivedRow) error {
	failure := r.checked(ctx, func() error { return r.load(ctx, t, rows) })
	if !errors.Is(failure, errKeptOut) {
		return failure
	}
	if may, err := r.conn.MayOverride(ctx, db.SkipTriggers); err != nil || !may {
		return cmp.Or(err, failure)
	}
	return r.checked(ctx, func() error {
		if err := r.conn.Override(ctx, db.SkipTriggers, func() error { return r.load(ctx, t, rows) }); err != nil {
			return err
		}
		return r.checkConstraints(ctx, t, rows)
	})
}

// insertEach inserts all rows that the database will take, and counts the others as conflicts.
func (r *restoration) insertEach(ctx context.Context, parts unit) error {
	reasons := map[[2]int64]string{}
	cyclic := len(parts) > 1 || parts[0].target.selfReferences() != nil
	for progress := true; progress; progress = progress && cyclic {
		progress = false
		for i, p := range parts {
			var failed []archivedRow
			err := db.Halve(p.rows, func(rows []archivedRow) error {
				err := r.loadOrBypass(ctx, p.target, rows)
				if err == nil {
					r.restored(p.target, rows)
				}
				return err
			}, func(row archivedRow, err error) error {
				failed = append(failed, row)
				reasons[[2]int64{row.block, int64(row.place)}] = err.Error()
				return nil
			})
			if err != nil {
				return err
			}
			progress = progress || len(failed) < len(p.rows)
			parts[i].rows = failed
		}
	}
	err := error(errNoWayIn)
	if cyclic {
		err = r.checked(ctx, func() error { return r.insertCycle(ctx, parts) })
	}
	if err != nil && db.ClassOf(err) != db.BadRow {
		return err
	}
	for _, p := range parts {
		if err == nil {
			r.restored(p.target, p.rows)
			continue
		}
		for _, row := range p.rows {
			r.conflict(p.target, row, reasons[[2]int64{row.block, int64(row.place)}])
		}
	}
	return nil
}

var errNoWayIn = &db.Error{Class: db.BadRow, Message: "the rows cannot be put back"}

// insertCycle inserts rows that refer to each other without those references, where they may be null, and then
// sets them.
func (r *restoration) insertCycle(ctx context.Context, parts unit) error {
	loosened := make([][]int, len(parts))
	for i, p := range parts {
		t := p.target
		for _, fk := range t.references {
			for _, place := range fk.places {
				if parts.has(fk.parent) && t.identity != nil && t.columns[place].Nullable && !slices.Contains(loosened[i], place) {
					loosened[i] = append(loosened[i], place)
				}
			}
		}
	}
	// What still refers to another table has to come after it; a few rounds find the order.
	for pending := upTo(len(parts)); len(pending) > 0; {
		var later []int
		for _, i := range pending {
			err := r.loadOrBypass(ctx, parts[i].target, withNulls(parts[i].rows, loosened[i]))
			if db.ClassOf(err) == db.BadRow {
				later = append(later, i)
			} else if err != nil {
				return err
			}
		}
		if len(later) == len(pending) {
			return errNoWayIn
		}
		pending = later
	}
	for i, p := range parts {
		if loosened[i] == nil {
			continue
		}
		for rows := range slices.Chunk(p.rows, updateRows) {
			if err := r.update(ctx, p.target, p.target.matchOn(p.target.identity, rows), loosened[i], rows, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func withNulls(rows []archivedRow, places []int) []archivedRow {
	rows = slices.Clone(rows)
	for i := range rows {
		rows[i].Row = slices.Clone(rows[i].Row)
		for _, place := range places {
			rows[i].Row[place] = nil
		}
	}
	return rows
}
