package purge

import (
	"context"
	"slices"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// A run is edited so that its undo gives back all but the forgotten rows:
//
//   - A row that the keys name goes from the archive, whether it was deleted or updated.
//   - So does a row that refers to a forgotten one by a relation that deletes or blocks, and so on down. But a row that
//     went because of another key stays if it merely refers to the forgotten one; see belongsToParent.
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
	subjects *subjects
	traces   *traces
	found    *ForgottenRun
	parents  keySets             // the forgotten rows that the run deleted, as others may refer to them
	outside  keySets             // those that it only updated
	named    keySets             // the primary keys of the subjects that it holds
	rows     map[digest]struct{} // the forgotten rows that have a key
	spared   map[digest]struct{} // the deleted rows that have been found to merely refer to a forgotten one

	// These belong to the delete that is being searched.
	scan      *archiveScan
	edits     *archiveEdits
	ofOwnKeys keySets     // those of parents that were its keys, or went because of such rows
	above     []*db.Table // see isAboveSubjects

	otherwiseCaused rowMarks // the rows of the transaction that would have gone without the forgotten ones; nil until needed
}

// findEdits searches a run's deletes, and counts the edits in found. It leaves the subjects with their lineage before the run.
func (w *forgetting) findEdits(ctx context.Context, run *record.Run, deletes []*record.Delete, found *ForgottenRun) (runEdits, error) {
	w.enterRun(run)
	s := &rowSearch{
		subjects: w.subjects, traces: w.traces, found: found,
		parents: keySets{}, outside: keySets{}, named: keySets{}, rows: map[digest]struct{}{}, spared: map[digest]struct{}{},
	}
	all := runEdits{}
	var relations []*relation
	for _, stored := range slices.Backward(deletes) {
		if !stored.Undoable {
			continue
		}
		r, err := w.openArchive(ctx, stored, s.hasParents())
		if err != nil {
			return nil, err
		} else if r == nil {
			continue
		}
		s.edits = &archiveEdits{dropped: rowMarks{}, cells: map[int64]map[int]map[int][]byte{}}
		all[stored] = s.edits
		s.ofOwnKeys = keySets{}
		s.above = nil
		if s.scan, err = w.newScan(ctx, r, stored, relations); err == nil {
			relations = s.scan.relations
			err = s.searchDelete(ctx)
		}
		_ = r.archive.Close() // it was only read
		if err != nil {
			return nil, err
		}
	}
	s.passOn(relations)
	return all, nil
}

func (s *rowSearch) hasParents() bool { return len(s.parents)+len(s.outside)+len(s.rows) > 0 }

// newScan also follows the relations of the lineage, and the foreign keys to the tables that the delete only updated.
func (w *forgetting) newScan(ctx context.Context, r *restorer, stored *record.Delete, later []*relation) (*archiveScan, error) {
	scope := w.options.Environment.Vars
	var tables []*db.Table
	for _, section := range r.history.Sections {
		if !section.IsDeleted() {
			tables = append(tables, w.tables[section.Table])
		}
	}
	known := withNewRelations(later, w.subjects.relations)
	for _, table := range tables {
		keys, err := relationsUnder(table, nil, scope)
		if err != nil {
			return nil, err
		}
		known = withNewRelations(known, keys)
	}
	return newArchiveScan(ctx, r, stored, known, scope)
}

// openArchive returns nil if the archive is not needed anyway, and cannot hold the subjects or their children.
func (w *forgetting) openArchive(ctx context.Context, stored *record.Delete, isNeeded bool) (*restorer, error) {
	_, history, err := stored.Status()
	if err != nil || !isNeeded && !w.subjects.mayBeIn(history) {
		return nil, err
	}
	for _, section := range history.Sections {
		if _, err := w.table(ctx, section.Table); is[*db.MissingTableError](err) {
			w.tables[section.Table] = droppedTable(section)
		} else if err != nil {
			return nil, err
		}
	}
	archive, err := stored.OpenArchive()
	r := newRestorer(w.options.Conn, archive, history)
	r.tables = w.tables
	return r, err
}

func (w *forgetting) table(ctx context.Context, name db.TableName) (*db.Table, error) {
	if w.tables[name] == nil {
		table, err := w.options.Conn.ExamineTable(ctx, name)
		if err != nil {
			return nil, err
		}
		w.tables[name] = table
	}
	return w.tables[name], nil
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
	s.addKeysOfLineage()
	if err := s.dropReusedValues(ctx); err != nil {
		return err
	}
	for _, tx := range slices.Backward(s.scan.history.Committed) {
		if err := s.searchTransaction(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

func (s *rowSearch) searchTransaction(ctx context.Context, tx *record.Transaction) error {
	covered := s.scan.blocksOf(tx, func(source *scanSource) bool { return s.subjects.covers(source.destination) })
	err := s.scan.each(ctx, covered, func(row scannedRow) error {
		matches, err := s.subjects.includes(ctx, s.scan.conn, row.source.destination, row.cells())
		if matches {
			s.traces.addRow(row.source.columns, row.cells())
			s.drop(row, row.source.isTarget)
		}
		if places := row.source.places(s.subjects.table.PrimaryKey); matches && places != nil {
			s.named.add(s.subjects.primaryKey, s.scan.valueAt(row, places))
		}
		return err
	})
	refersToSubjects := func(source *scanSource) bool { return len(s.subjects.dependentsIn(&source.section)) > 0 }
	if err != nil || !s.hasParents() && !s.edits.dropped.touches(tx) && s.scan.blocksOf(tx, refersToSubjects) == nil {
		return err
	}
	if err := s.dropDependents(ctx, tx); err != nil {
		return err
	}
	if err := s.dealWithUnexplained(ctx, tx); err != nil {
		return err
	}
	mayRefer := func(source *scanSource) bool {
		return refersToSubjects(source) || slices.ContainsFunc(source.parents, func(by relationEnd) bool {
			return s.parents[by.parent.id] != nil || s.outside[by.parent.id] != nil
		})
	}
	return s.scan.each(ctx, s.scan.blocksOf(tx, mayRefer), func(row scannedRow) error { return s.unlink(ctx, row) })
}

func (s *rowSearch) drop(row scannedRow, isOfOwnKey bool) {
	if isOfOwnKey {
		s.scan.addKeys(s.ofOwnKeys, row)
	}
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
			s.drop(row, true)
		default:
			s.found.Unattributed = record.AddCounts(s.found.Unattributed, map[string]int64{row.source.section.Label: 1})
		}
		return nil
	})
}

// unlink gives a row that stays what its relations to forgotten rows would have given it.
func (s *rowSearch) unlink(ctx context.Context, row scannedRow) error {
	source := row.source
	if s.edits.dropped.has(row) {
		return nil
	}
	isReferring := false
	for _, by := range source.parents {
		if !by.updates() {
			stillRefers, err := s.detach(ctx, row, by)
			if err != nil {
				return err
			}
			isReferring = isReferring || stillRefers
			continue
		}
		refers, err := s.scan.refersTo(ctx, row, by, s.parents)
		if by.isGiven {
			refers, err = s.refersToForgotten(ctx, row, by)
		}
		if err != nil {
			return err
		} else if !refers {
			continue
		}
		for i, place := range source.places(by.Cleared) {
			cell, err := s.newCell(ctx, by.relation, i, &source.columns[place])
			if err != nil {
				return err
			}
			s.setCell(row, place, cell)
		}
	}
	if isReferring {
		s.found.Referring = record.AddCounts(s.found.Referring, map[string]int64{source.section.Label: 1})
	}
	if s.edits.cells[row.Offset][row.place] != nil {
		s.found.Unlinked = record.AddCounts(s.found.Unlinked, map[string]int64{source.section.Label: 1})
	}
	return nil
}

// setCell changes a column in each state of a row that the archive has.
func (s *rowSearch) setCell(row scannedRow, place int, cell []byte) {
	source := row.source
	s.edits.setCell(row, source.sources[place], cell)
	if source.section.Overwritten {
		s.edits.setCell(row, len(source.section.Columns)+source.sources[place], cell)
	}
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
