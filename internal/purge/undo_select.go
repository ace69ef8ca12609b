package purge

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// An undo by keys chooses its rows in two passes over a run's archives. Both take the last transaction first.
//
//  1. choose takes the rows that the keys name, and all that went or were updated because of them. A parent and its
//     children always go in one transaction, so each transaction is looked at by itself. It also takes what an earlier
//     undo had to leave behind below the rows that it did put back.
//  2. holdBack drops the chosen rows that cannot come back yet. A row has to wait if it refers to one that stays in the
//     archive. An update has to wait if the run went on to delete the row, or to update the same columns again, and
//     that change stays.
//
// What is put back is thus a set of changes that no remaining change depends on. So the rest can follow in any order.

// SelectionReceipt is what an undo by keys adds to its receipt.
type SelectionReceipt struct {
	ByKeys bool `json:"by_keys,omitempty"`
	KeyCounts
	// Waiting counts the rows of the keys that need other rows to come back first. Waits has the first few, and why.
	Waiting int64    `json:"rows_waiting"`
	Waits   []string `json:"waiting,omitempty"`
	// Unattributed counts, by table, the rows that changed in a transaction of the keys and cannot be told to belong to
	// any one key. They come back with the last row of that transaction.
	Unattributed map[string]int64 `json:"unattributed,omitempty"`
}

// selector chooses the rows for all deletes of a run in one database.
type selector struct {
	keys      *keyMatcher // nil until a delete has the keys' table
	relations []*relation
	receipt   *SelectionReceipt

	// needed holds the parents that the chosen rows refer to, and absent those among them that stay in the archive.
	needed, absent keySets
	// updated has an entry for each row with a chosen update. It lists the changes of that row that stay.
	updated map[digest][]stayingChange
	// position counts the blocks that holdBack has passed. A later change has a lower position.
	position int
}

type stayingChange struct {
	position int
	columns  []string // nil for all
}

// selection is the rows that are chosen from one delete's archive.
type selection struct {
	chosen rowMarks
	asked  rowMarks // those that the keys lead to
	// unattributed rows are chosen on condition that no row of the target table stays in their transaction.
	unattributed rowMarks
}

func newSelector(receipt *SelectionReceipt) *selector {
	return &selector{receipt: receipt, needed: keySets{}, absent: keySets{}, updated: map[digest][]stayingChange{}}
}

// choose is the first pass.
func (s *selector) choose(ctx context.Context, scan *archiveScan) (*selection, error) {
	all := &selection{rowMarks{}, rowMarks{}, rowMarks{}}
	for _, tx := range slices.Backward(scan.history.Committed) {
		if err := s.chooseFrom(ctx, scan, tx, all); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *selector) chooseFrom(ctx context.Context, scan *archiveScan, tx *record.Transaction, into *selection) error {
	asked, err := s.named(ctx, scan, tx)
	if err != nil {
		return err
	}
	left := rowsLeft(scan.history, tx)
	due := restoredRows(scan, tx, left)
	if len(left) == 0 || len(asked)+len(due) == 0 {
		return nil
	}
	for _, marks := range []rowMarks{asked, due} {
		if len(marks) == 0 {
			continue
		}
		if err := scan.addDependents(ctx, tx, marks); err != nil {
			return err
		}
	}
	maps.Copy(into.asked, asked)
	explained, err := scan.explained(ctx, tx)
	if err != nil {
		return err
	}
	return scan.each(ctx, tx.Blocks, func(row scannedRow) error {
		isDependent := asked.has(row) || due.has(row)
		if !left.has(row) || !isDependent && explained.has(row) {
			return nil
		}
		if !isDependent {
			into.unattributed.add(row)
		}
		into.chosen.add(row)
		s.noteNeeds(scan, row)
		return nil
	})
}

// named returns the deleted rows of a transaction that the keys name.
func (s *selector) named(ctx context.Context, scan *archiveScan, tx *record.Transaction) (rowMarks, error) {
	named := rowMarks{}
	blocks := scan.blocksOf(tx, func(source *scanSource) bool {
		return s.keys != nil && source.isCause() && s.keys.covers(source.destination)
	})
	return named, scan.each(ctx, blocks, func(row scannedRow) error {
		matches, err := s.keys.matches(ctx, scan.conn, row.source.destination, row.cells())
		if matches {
			named.add(row)
		}
		return err
	})
}

// rowsLeft returns the rows of a transaction that have not been put back.
func rowsLeft(history *record.History, tx *record.Transaction) rowMarks {
	left := rowMarks{}
	for _, block := range tx.Blocks {
		if history.RowsLeft(block) > 0 {
			left[block.Offset] = history.MarksLeft(block)
		}
	}
	return left
}

// restoredRows returns the deleted rows of a transaction that are not among those left.
func restoredRows(scan *archiveScan, tx *record.Transaction, left rowMarks) rowMarks {
	restored := rowMarks{}
	for _, block := range scan.blocksOf(tx, (*scanSource).isCause) {
		b := &scannedBlock{Block: block}
		for place := range block.Rows {
			if row := (scannedRow{b, place}); !left.has(row) {
				restored.add(row)
			}
		}
	}
	return restored
}

// needsParent reports whether the rows of a section can only be put back when their parents by a relation are there.
func needsParent(source *scanSource, by relationEnd) bool {
	section := &source.section
	return section.Cleared == nil || by.explains(section) || overlap(section.Cleared, by.Columns)
}

func (s *selector) noteNeeds(scan *archiveScan, row scannedRow) {
	for _, by := range row.source.parents {
		if needsParent(row.source, by) {
			s.needed.add(by.parent, scan.valueAt(row, by.places))
		}
	}
	if !row.source.section.IsDeleted() {
		s.updated[scan.rowID(row)] = nil
	}
}

// holdBack is the second pass. It returns the places of the rows to put back, by the offsets of their blocks.
func (s *selector) holdBack(ctx context.Context, scan *archiveScan, from *selection) (map[int64][]int, error) {
	for _, tx := range slices.Backward(scan.history.Committed) {
		h := &holding{
			selector: s, scan: scan, selection: from, left: rowsLeft(scan.history, tx), noted: rowMarks{}, positions: map[int64]int{},
			isAsked: from.asked.touches(tx),
		}
		if err := h.run(ctx, tx); err != nil {
			return nil, err
		}
	}
	places := map[int64][]int{}
	for offset := range from.chosen {
		places[offset] = from.chosen.places(offset)
	}
	return places, nil
}

// holding is the second pass over one transaction.
type holding struct {
	selector  *selector
	scan      *archiveScan
	selection *selection
	left      rowMarks
	noted     rowMarks // the rows that stay, and have been noted as absent
	positions map[int64]int
	isAsked   bool // the keys name some of the transaction's rows
	isPartial bool // a row of the target table stays
}

func (h *holding) run(ctx context.Context, tx *record.Transaction) error {
	s := h.selector
	for _, block := range slices.Backward(tx.Blocks) {
		s.position++
		h.positions[block.Offset] = s.position
	}
	step := func(row scannedRow) (bool, error) { return h.step(ctx, row) }
	if !h.selection.chosen.touches(tx) {
		blocks := h.scan.blocksOf(tx, func(source *scanSource) bool {
			return len(s.updated) > 0 || slices.ContainsFunc(source.keys, func(key keyEnd) bool { return s.needed[key.id] != nil })
		})
		return h.scan.each(ctx, blocks, func(row scannedRow) error {
			_, err := step(row)
			return err
		})
	}
	if err := h.scan.untilStable(ctx, tx, step); err != nil {
		return err
	}
	// Rows that triggers deleted from the target table look like those of other keys, so they can only be counted.
	if label := h.scan.target.Name; h.isAsked && h.isPartial && tx.Unforeseen[label] > 0 {
		s.receipt.Unattributed = record.AddCounts(s.receipt.Unattributed, map[string]int64{label: tx.Unforeseen[label]})
	}
	return nil
}

func (h *holding) step(ctx context.Context, row scannedRow) (changed bool, _ error) {
	if !h.left.has(row) || h.noted.has(row) {
		return false, nil
	}
	if h.selection.chosen.has(row) {
		if waits, err := h.mustWait(ctx, row); !waits || err != nil {
			return false, err
		}
		h.selection.chosen.remove(row)
	}
	h.noted.add(row)
	return h.noteStaying(ctx, row)
}

// mustWait reports whether a chosen row cannot come back yet. If so, and the keys led to it, it notes that in the receipt.
func (h *holding) mustWait(ctx context.Context, row scannedRow) (bool, error) {
	receipt := h.selector.receipt
	source := row.source
	isUnattributed := h.selection.unattributed.has(row)
	if isUnattributed && h.isPartial {
		if h.isAsked {
			receipt.Unattributed = record.AddCounts(receipt.Unattributed, map[string]int64{source.section.Label: 1})
		}
		return true, nil
	}
	missing, err := h.scan.findParent(ctx, row, h.selector.absent, func(by relationEnd) bool { return needsParent(source, by) })
	var reason string
	switch {
	case err != nil:
		return false, err
	case missing != nil:
		reason = "it also needs " + h.nameParent(row, missing) + ", which is not back"
	case !source.section.IsDeleted() && h.hasLaterChange(row):
		reason = "the run deleted it or changed it again for another key, which is not undone"
	default:
		return false, nil
	}
	if h.selection.asked.has(row) || isUnattributed && h.isAsked {
		receipt.Waiting++
		if len(receipt.Waits) < maxListed {
			receipt.Waits = append(receipt.Waits, source.name(h.scan.conn, row.cells())+": "+reason)
		}
	}
	return true, nil
}

func (h *holding) nameParent(row scannedRow, by *relation) string {
	places := row.source.places(by.Columns)
	columns := pick(row.source.columns, places)
	for i := range columns {
		columns[i].Name = by.To[i]
		columns[i].Type = cmp.Or(columns[i].Type, "any") // nameRow leaves out a column with no type
	}
	return nameRow(h.scan.conn, by.parent.table.Name, columns, upTo(len(places)), pick(row.cells(), places))
}

// changedColumns returns nil if the order of a row's changes matters whatever their columns. That is so for a row with
// no key, which is found by its content.
func changedColumns(row scannedRow) (names []string) {
	source := row.source
	switch {
	case source.identity == nil || source.section.IsDeleted():
		return nil
	case source.section.Overwritten:
		after := source.current(row.lines[row.place][len(source.section.Columns):])
		names = []string{}
		for _, column := range pick(source.columns, source.differences(row.cells(), after)) {
			names = append(names, column.Name)
		}
		return names
	}
	return source.section.Cleared
}

func (h *holding) hasLaterChange(row scannedRow) bool {
	columns := changedColumns(row)
	return slices.ContainsFunc(h.selector.updated[h.scan.rowID(row)], func(change stayingChange) bool {
		return change.position < h.positions[row.Offset] && (change.columns == nil || overlap(change.columns, columns))
	})
}

// noteStaying notes a row that stays in the archive, and reports whether a chosen row may depend on it.
func (h *holding) noteStaying(ctx context.Context, row scannedRow) (matters bool, _ error) {
	s := h.selector
	if row.source.isTarget && !h.isPartial {
		h.isPartial = true
		matters = true
	}
	for _, key := range row.source.keys {
		var value db.Key
		if s.needed[key.id] != nil {
			value = h.scan.valueAt(row, key.places)
		}
		if isNeeded, err := s.needed[key.id].has(ctx, h.scan.conn, value); err != nil {
			return false, err
		} else if isNeeded {
			s.absent.add(key.parentKey, value)
			matters = true
		}
	}
	if len(s.updated) == 0 {
		return matters, nil
	}
	id := h.scan.rowID(row)
	changes, isUpdated := s.updated[id]
	if isUpdated {
		s.updated[id] = append(changes, stayingChange{h.positions[row.Offset], changedColumns(row)})
	}
	return matters || isUpdated, nil
}
