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

// insertGroup inserts the rows of one table, or of all tables on a cycle of foreign keys.
func (r *restoration) insertGroup(ctx context.Context, parts partGroup) error {
	for i := range parts {
		parts[i].sortParentsFirst()
		if err := r.chooseWitness(ctx, parts[i]); err != nil {
			return err
		}
	}
	r.skipAllOrphans(parts)
	for i := range parts {
		if err := r.skipRowsInsertedByTriggers(ctx, &parts[i]); err != nil {
			return err
		}
	}
	children, err := r.emptyChildMatches(ctx, parts)
	if err != nil {
		return err
	}
	if r.isolating {
		err = r.insertEach(ctx, slices.Clone(parts))
	} else {
		err = r.insertAll(ctx, parts)
	}
	if err != nil {
		return err
	}
	return r.deleteChildrenMadeByTriggers(ctx, children)
}

func (r *restoration) insertAll(ctx context.Context, parts partGroup) error {
	for _, p := range parts {
		if err := r.load(ctx, p.dest, p.rows); err != nil {
			return err
		}
		r.noteRestored(p.dest, p.rows)
	}
	return nil
}

func (p *part) sortParentsFirst() {
	if references := p.dest.selfReferences(); references != nil {
		order := slices.Concat(dependencyLayers(cellsOf(p.rows), references)...)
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

// chooseWitness prepares for a commit in doubt. A row of a table with no key could be inserted twice without any error.
// So one such row is chosen, and the journal records how many rows like it there were before and after the transaction.
// Counting them again tells whether it committed.
func (r *restoration) chooseWitness(ctx context.Context, p part) (err error) {
	d := p.dest
	if r.entry.Witness != nil || d.identity != nil || len(p.rows) == 0 {
		return nil
	}
	places := d.comparable(p.rows[0].Row, nil)
	places = slices.DeleteFunc(places, func(place int) bool { return d.columns[place].Generated })
	witness := &record.Witness{Section: d.number, Cells: pick(p.rows[0].Row, places)}
	for _, column := range pick(d.columns, places) {
		witness.Columns = append(witness.Columns, column.Name)
	}
	r.entry.Witness = witness
	witness.Before, err = r.restorer.countWitness(ctx, witness, false)
	return err
}

// noteRestored counts rows that are in the table again, and expects them to be as they were.
func (r *restoration) noteRestored(d *destination, rows []archivedRow) {
	if len(rows) == 0 {
		return
	}
	r.countRestored(d, len(rows))
	// With no trigger, a file stores the very cells that it is given, in columns whose types are unchanged.
	if !r.conn.Config.IsFile() || r.batch.triggered || d.changes != nil {
		r.expected.set(d, rows)
	}
}

func (r *restoration) countRestored(d *destination, rows int) {
	r.receipt.RowsRestored += int64(rows)
	r.receipt.Tables = record.AddCounts(r.receipt.Tables, map[string]int64{d.section.Label: int64(rows)})
}

// load inserts rows. Those that broke a constraint when they were deleted go in without being tested against it.
func (r *restoration) load(ctx context.Context, d *destination, rows []archivedRow) error {
	isBroken := func(row archivedRow) bool { return d.section.ListsBroken && row.extra != nil && row.extra[0] != nil }
	if !slices.ContainsFunc(rows, isBroken) {
		return r.insert(ctx, d, rows)
	}
	if may, err := r.conn.MayOverride(ctx, db.SkipConstraints); err != nil {
		return err
	} else if !may {
		return r.insert(ctx, d, rows)
	}
	broken := slices.DeleteFunc(slices.Clone(rows), func(row archivedRow) bool { return !isBroken(row) })
	if err := r.conn.Override(ctx, db.SkipConstraints, func() error { return r.insert(ctx, d, broken) }); err != nil {
		return err
	}
	if err := r.insert(ctx, d, slices.DeleteFunc(slices.Clone(rows), isBroken)); err != nil {
		return err
	}
	return r.checkConstraints(ctx, d, broken)
}

// checkConstraints fails if rows that went in untested break a constraint that they did not break before.
func (r *restoration) checkConstraints(ctx context.Context, d *destination, rows []archivedRow) error {
	if d.table.Constraints == nil {
		return nil
	}
	rows, err := respell(ctx, r.conn, d, rows)
	if err != nil {
		return err
	}
	brokenBefore := map[string][]string{}
	for _, row := range rows {
		brokenBefore[d.id(row.Row)] = nil
		if d.section.ListsBroken && row.extra != nil {
			brokenBefore[d.id(row.Row)] = strings.Split(string(row.extra[0]), db.BrokenSeparator)
		}
	}
	return r.checkNoNewViolations(ctx, d, rows, brokenBefore)
}

// checkNoNewViolations takes the names of the constraints that each row is allowed to break, by its id.
func (r *restoration) checkNoNewViolations(ctx context.Context, d *destination, rows []archivedRow, allowed map[string][]string) error {
	now, err := r.violatedConstraints(ctx, d, rows)
	for id, before := range allowed {
		for _, name := range now[id] {
			if !slices.Contains(before, name) {
				return &db.Error{Class: db.BadRow, Message: "it would break the constraint " + name}
			}
		}
	}
	return err
}

// violatedConstraints gives the names of the constraints that rows of the table break, by their ids.
func (r *restoration) violatedConstraints(ctx context.Context, d *destination, rows []archivedRow) (map[string][]string, error) {
	if d.table.Constraints == nil {
		return nil, nil
	}
	names := map[string][]string{}
	err := readCandidates(ctx, r.conn, d, rows, []db.Column{db.BrokenColumn(r.conn.Traits(), d.table.Constraints)}, func(now db.Row) error {
		if list := now[len(d.columns)]; len(list) > 0 {
			names[d.id(now)] = strings.Split(string(list), db.BrokenSeparator)
		}
		return nil
	})
	return names, err
}

var errMissingAfterInsert = &db.Error{Class: db.BadRow,
	Message: "it is not there after its insert; a trigger may have dropped it, or changed its key"}

// mostScannedRows is the size from which a table with neither a key nor triggers is not read back, since each
// transaction would read all of it twice.
const mostScannedRows = 200_000

// insert inserts rows. Where verify could not tell which row a trigger has dropped, it checks at once that all have
// arrived.
func (r *restoration) insert(ctx context.Context, d *destination, rows []archivedRow) error {
	if len(rows) == 0 {
		return nil
	}
	cells := cellsOf(rows)
	if len(d.stored) < len(d.columns) {
		for i, row := range cells {
			cells[i] = pick(row, d.stored)
		}
	}
	send := func() error {
		return r.write(ctx, d.table, func() (db.ChangeCount, error) {
			return db.ChangeCount{Inserted: int64(len(rows))}, r.conn.Load(ctx, d.table, pick(d.columns, d.stored), cells)
		})
	}
	switch {
	case d.identity == nil && (d.mayHaveTriggers() || d.table.Rows < mostScannedRows && !r.conn.Config.IsFile()):
		return r.insertUnkeyed(ctx, d, rows, send)
	case d.identity == nil || !r.isolating:
		return send()
	}
	if err := send(); err != nil {
		return err
	}
	found, err := readBack(ctx, r.conn, d, rows)
	if err == nil && slices.ContainsFunc(found, func(f foundRow) bool { return f.missing }) {
		return errMissingAfterInsert
	}
	return err
}

// insertUnkeyed compares the table's rows before and after the insert, since no key leads to the new ones.
func (r *restoration) insertUnkeyed(ctx context.Context, d *destination, rows []archivedRow, send func() error) error {
	rows, err := respell(ctx, r.conn, d, rows)
	if err != nil {
		return err
	}
	// Of the rows that are read afterwards, these are accounted for: by those that were there, and by the new ones.
	accounted := map[string]int{}
	err = readCandidates(ctx, r.conn, d, rows, nil, func(now db.Row) error {
		accounted[d.id(now)]++
		return nil
	})
	if err != nil {
		return err
	}
	if err := send(); err != nil {
		return err
	}
	for _, row := range rows {
		accounted[d.id(row.Row)]++
	}
	var others []db.Row
	err = readCandidates(ctx, r.conn, d, rows, nil, func(now db.Row) error {
		if id := d.id(now); accounted[id] > 0 {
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
		if id := d.id(row.Row); accounted[id] > 0 {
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
		return errMissingAfterInsert
	}
	for i, row := range missing {
		r.noteAltered(1, d.name(r.conn, row.Row)+": differs in "+d.columnNames(d.differences(row.Row, others[i])))
	}
	return nil
}

// loadOrBypass calls load in a savepoint. If triggers drop the rows, it tries again with triggers switched off,
// provided that the user may do so.
func (r *restoration) loadOrBypass(ctx context.Context, d *destination, rows []archivedRow) error {
	failure := r.inSavepoint(ctx, func() error { return r.load(ctx, d, rows) })
	if !errors.Is(failure, errMissingAfterInsert) {
		return failure
	}
	if may, err := r.conn.MayOverride(ctx, db.SkipTriggers); err != nil || !may {
		return cmp.Or(err, failure)
	}
	return r.inSavepoint(ctx, func() error {
		if err := r.conn.Override(ctx, db.SkipTriggers, func() error { return r.load(ctx, d, rows) }); err != nil {
			return err
		}
		return r.checkConstraints(ctx, d, rows)
	})
}

// insertEach inserts all rows that the database will take, and counts the others as conflicts.
func (r *restoration) insertEach(ctx context.Context, parts partGroup) error {
	reasons := map[[2]int64]string{}
	cyclic := len(parts) > 1 || parts[0].dest.selfReferences() != nil
	// In a cycle of tables nearly every row may be refused by itself, and finding that out takes a statement for each.
	if len(parts) > 1 && !r.batch.triggered {
		err := r.insertCycle(ctx, parts)
		if err == nil {
			for _, p := range parts {
				r.noteRestored(p.dest, p.rows)
			}
		}
		if db.ClassOf(err) != db.BadRow {
			return err
		}
	}
	for progress := true; progress; progress = progress && cyclic {
		progress = false
		for i, p := range parts {
			var failed []archivedRow
			err := db.Halve(p.rows, func(rows []archivedRow) error {
				err := r.loadOrBypass(ctx, p.dest, rows)
				if err == nil {
					r.noteRestored(p.dest, rows)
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
	err := error(errCannotInsert)
	if cyclic {
		err = r.insertCycle(ctx, parts)
	}
	if err != nil && db.ClassOf(err) != db.BadRow {
		return err
	}
	for _, p := range parts {
		if err == nil {
			r.noteRestored(p.dest, p.rows)
			continue
		}
		for _, row := range p.rows {
			r.noteConflict(p.dest, row, reasons[[2]int64{row.block, int64(row.place)}])
		}
	}
	return nil
}

var errCannotInsert = &db.Error{Class: db.BadRow, Message: "the rows cannot be put back"}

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
