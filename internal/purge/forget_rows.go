package purge

import (
	"context"
	"slices"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// A run is edited so that its undo gives the database that deleting only the forgotten rows would have left:
//
//   - A row that the keys name goes from the archive, whether it was deleted or updated.
//   - So does a row that refers to a forgotten one by a relation that deletes or blocks, and so on down.
//   - So does the record of an update that was made because of a forgotten row, or to one.
//   - Any other row that refers to a forgotten one gets the null or the values that its relation gives.

// archiveEdits is what to change in one delete's archive.
type archiveEdits struct {
	dropped rowMarks
	// cells holds new cells, by the offset of a block, the place of a row and the place in its line.
	cells map[int64]map[int]map[int][]byte
}

type runEdits map[*record.Delete]*archiveEdits

func (e *archiveEdits) touches(block record.Block) bool {
	return e != nil && (e.dropped[block.Offset] != nil || e.cells[block.Offset] != nil)
}

// apply implements record.Edit. It may be called on nil, which changes nothing.
func (e *archiveEdits) apply(block record.Block, read func() ([]db.Row, error)) ([]db.Row, error) {
	if !e.touches(block) {
		return nil, nil
	}
	rows, err := read()
	if err != nil {
		return nil, err
	}
	for place, cells := range e.cells[block.Offset] {
		for at, cell := range cells {
			rows[place][at] = cell
		}
	}
	for _, place := range e.dropped.places(block.Offset) {
		rows[place] = nil
	}
	return rows, nil
}

func (e *archiveEdits) setCell(row scannedRow, at int, cell []byte) {
	if e.cells[row.Offset] == nil {
		e.cells[row.Offset] = map[int]map[int][]byte{}
	}
	if e.cells[row.Offset][row.place] == nil {
		e.cells[row.Offset][row.place] = map[int][]byte{}
	}
	e.cells[row.Offset][row.place][at] = cell
}

// rowSearch finds the edits for the deletes of one run. It takes the last transaction first, so that it meets each
// parent before the children that went earlier.
type rowSearch struct {
	matcher *keyMatcher
	traces  *traces
	found   *ForgottenRun
	parents keySets             // the forgotten rows that others may refer to
	rows    map[digest]struct{} // the forgotten rows that have a key

	scan  *archiveScan
	edits *archiveEdits
}

// findEdits searches a run's deletes, and counts the edits in found.
func (w *forgetting) findEdits(ctx context.Context, deletes []*record.Delete, found *ForgottenRun) (runEdits, error) {
	s := &rowSearch{matcher: w.matcher, traces: w.traces, found: found, parents: keySets{}, rows: map[digest]struct{}{}}
	all := runEdits{}
	var relations []*relation
	for _, stored := range slices.Backward(deletes) {
		if !stored.Undoable {
			continue
		}
		r, err := w.openArchive(ctx, stored, len(s.parents)+len(s.rows) > 0)
		if err != nil {
			return nil, err
		} else if r == nil {
			continue
		}
		s.edits = &archiveEdits{dropped: rowMarks{}, cells: map[int64]map[int]map[int][]byte{}}
		all[stored] = s.edits
		if s.scan, err = newArchiveScan(ctx, r, stored, relations, w.options.Environment.Vars); err == nil {
			relations = s.scan.relations
			err = s.searchDelete(ctx)
		}
		_ = r.archive.Close() // it was only read
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// hasRowsOf reports whether an archive has a section for a table, or for a part of it.
func hasRowsOf(history *record.History, table *db.Table) bool {
	return slices.ContainsFunc(history.Sections, func(s record.Section) bool { return includesTable(table, s.Table) })
}

// openArchive returns nil if the archive is not needed anyway, and has no rows of the keys' table.
func (w *forgetting) openArchive(ctx context.Context, stored *record.Delete, isNeeded bool) (*restorer, error) {
	_, history, err := stored.Status()
	if err != nil || !isNeeded && !hasRowsOf(history, w.matcher.table) {
		return nil, err
	}
	for _, section := range history.Sections {
		if w.tables[section.Table] != nil {
			continue
		}
		table, err := w.options.Conn.ExamineTable(ctx, section.Table)
		if is[*db.MissingTableError](err) {
			table = droppedTable(section)
		} else if err != nil {
			return nil, err
		}
		w.tables[section.Table] = table
	}
	archive, err := stored.OpenArchive()
	r := newRestorer(w.options.Conn, archive, history)
	r.tables = w.tables
	return r, err
}

// droppedTable stands in for a table that no longer exists, so that the rest of an archive can still be searched.
func droppedTable(section record.Section) *db.Table {
	table := &db.Table{TableName: section.Table}
	for _, column := range section.Columns {
		table.Columns = append(table.Columns, db.Column{Name: column.Name, Type: column.Type, Generated: column.Generated})
	}
	return table
}

func (s *rowSearch) searchDelete(ctx context.Context) error {
	for _, tx := range slices.Backward(s.scan.history.Committed) {
		if err := s.searchTransaction(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

func (s *rowSearch) searchTransaction(ctx context.Context, tx *record.Transaction) error {
	covered := s.scan.blocksOf(tx, func(source *scanSource) bool { return s.matcher.covers(source.destination) })
	err := s.scan.each(ctx, covered, func(row scannedRow) error {
		matches, err := s.matcher.matches(ctx, s.scan.conn, row.source.destination, row.cells())
		if matches {
			s.traces.addRow(row.source.columns, row.cells())
			s.drop(row)
		}
		return err
	})
	if err != nil || len(s.parents)+len(s.rows) == 0 && !s.edits.dropped.touches(tx) {
		return err
	}
	if err := s.scan.untilStable(ctx, tx, func(row scannedRow) (bool, error) { return s.dropIfDependent(ctx, row) }); err != nil {
		return err
	}
	if err := s.dealWithUnexplained(ctx, tx); err != nil {
		return err
	}
	hasUpdatingParents := func(source *scanSource) bool {
		return slices.ContainsFunc(source.parents, func(by relationEnd) bool { return by.updates() && s.parents[by.parent.id] != nil })
	}
	return s.scan.each(ctx, s.scan.blocksOf(tx, hasUpdatingParents), func(row scannedRow) error { return s.unlink(ctx, row) })
}

func (s *rowSearch) drop(row scannedRow) {
	s.edits.dropped.add(row)
	s.found.Tables[row.source.section.Label]++
	if row.source.section.IsDeleted() {
		s.scan.addKeys(s.parents, row)
		if hasLastingKey(row.source) {
			s.rows[s.scan.rowID(row)] = struct{}{}
		}
	}
}

// hasLastingKey reports whether no two rows of a section's table share a rowID.
func hasLastingKey(source *scanSource) bool {
	return source.identity != nil && len(source.stable) == len(source.identity)
}

func (s *rowSearch) dropIfDependent(ctx context.Context, row scannedRow) (changed bool, _ error) {
	section := &row.source.section
	if s.edits.dropped.has(row) {
		return false, nil
	}
	cause, err := s.scan.findParent(ctx, row, s.parents, func(by relationEnd) bool {
		return !by.updates() || !section.Overwritten && by.explains(section)
	})
	isOfForgottenRow := false
	if !section.IsDeleted() && hasLastingKey(row.source) {
		_, isOfForgottenRow = s.rows[s.scan.rowID(row)]
	}
	if cause == nil && !isOfForgottenRow || err != nil {
		return false, err
	}
	s.drop(row)
	return section.IsDeleted(), nil
}

// dealWithUnexplained covers the rows that triggers changed in a transaction from which target rows are forgotten. If
// no other target row went in it, they are forgotten too. Otherwise there is no telling whose they are.
func (s *rowSearch) dealWithUnexplained(ctx context.Context, tx *record.Transaction) error {
	var rows, dropped int
	for _, block := range s.scan.blocksOf(tx, func(source *scanSource) bool { return source.isTarget }) {
		rows += block.Rows
		dropped += len(s.edits.dropped.places(block.Offset))
	}
	if dropped == 0 {
		return nil
	}
	explained, err := s.scan.explained(ctx, tx)
	if err != nil {
		return err
	}
	if label := s.scan.target.Name; dropped < rows && tx.Unforeseen[label] > 0 {
		s.found.Unattributed = record.AddCounts(s.found.Unattributed, map[string]int64{label: tx.Unforeseen[label]})
	}
	return s.scan.each(ctx, tx.Blocks, func(row scannedRow) error {
		switch {
		case explained.has(row) || s.edits.dropped.has(row):
		case dropped == rows:
			s.drop(row)
		default:
			s.found.Unattributed = record.AddCounts(s.found.Unattributed, map[string]int64{row.source.section.Label: 1})
		}
		return nil
	})
}

// unlink gives a row that stays what its relations to forgotten rows would have given it.
func (s *rowSearch) unlink(ctx context.Context, row scannedRow) error {
	source := row.source
	for _, by := range source.parents {
		if !by.updates() || s.edits.dropped.has(row) {
			continue
		}
		if refers, err := s.scan.refersTo(ctx, row, by, s.parents); err != nil {
			return err
		} else if !refers {
			continue
		}
		for i, place := range source.places(by.Cleared) {
			cell, err := s.newCell(ctx, by.relation, i, &source.columns[place])
			if err != nil {
				return err
			}
			s.edits.setCell(row, source.sources[place], cell)
			if source.section.Overwritten {
				s.edits.setCell(row, len(source.section.Columns)+source.sources[place], cell)
			}
		}
	}
	if s.edits.cells[row.Offset][row.place] != nil {
		s.found.Unlinked = record.AddCounts(s.found.Unlinked, map[string]int64{source.section.Label: 1})
	}
	return nil
}

// newCell returns what a relation writes to one of the columns that it clears.
func (s *rowSearch) newCell(ctx context.Context, by *relation, index int, column *db.Column) (cell []byte, err error) {
	switch conn := s.scan.conn; {
	case by.Assigned != nil:
		return by.Assigned[index], nil
	case by.toDefault && column.Default != "":
		_, err = conn.Run(ctx, "SELECT "+column.Default+conn.Traits().NoTable, nil, db.EachRow(func(row db.Row) error {
			cell = row.Clone()[0]
			return nil
		}))
	}
	return cell, err
}
