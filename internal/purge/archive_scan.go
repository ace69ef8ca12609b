package purge

import (
	"context"
	"slices"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// archiveScan reads one delete's archive a block at a time, and follows the references between its rows.
type archiveScan struct {
	conn    *db.Conn
	archive *record.Archive
	history *record.History
	target  db.TableName
	sources map[int]*scanSource // by section

	// relations holds those to the tables of this delete, and of the later deletes of its run.
	relations []*relation
	// answers holds, for a block and a relation with a where, which of its rows satisfy that.
	answers map[blockRelation][]bool
	latest  *scannedBlock
}

type blockRelation struct {
	offset   int64
	relation *relation
}

// scanSource is a section, with the relations that lead to and from its rows.
type scanSource struct {
	*destination
	keys    []keyEnd
	parents []relationEnd
	// isTarget means that the rows were deleted from the target table, or updated there by a delete with Set.
	isTarget bool
	// stable has the places of the cells that tell a row from others, and that no relation of the delete updates.
	stable []int
}

// isCause reports whether other rows can have changed because of the section's.
func (s *scanSource) isCause() bool { return s.isTarget || s.section.IsDeleted() }

type scannedBlock struct {
	record.Block
	source *scanSource
	lines  []db.Row // as they are archived
	rows   []db.Row // cut down to the columns that the table still has
}

// scannedRow is a row of the archive. It is valid while its block is being visited.
type scannedRow struct {
	*scannedBlock
	place int
}

func (r scannedRow) cells() db.Row { return r.rows[r.place] }

// newArchiveScan looks up the tables of an archive. Later holds the relations of the run's later deletes.
func newArchiveScan(ctx context.Context, r *restorer, stored *record.Delete, later []*relation, scope *vars.Scope) (*archiveScan, error) {
	s := &archiveScan{
		conn: r.conn, archive: r.archive, history: r.history, target: stored.Table,
		sources: map[int]*scanSource{}, answers: map[blockRelation][]bool{},
	}
	var sources []*scanSource
	for _, tx := range r.history.Committed {
		for _, block := range tx.Blocks {
			if s.sources[block.Section] != nil {
				continue
			}
			d, err := r.destination(ctx, block.Section)
			if err != nil {
				return nil, err
			}
			s.sources[block.Section] = &scanSource{destination: d}
			sources = append(sources, s.sources[block.Section])
		}
	}
	for _, source := range sources {
		if err := s.addRelationsTo(source, scope); err != nil {
			return nil, err
		}
	}
	s.relations = withNewRelations(s.relations, later)
	for _, source := range sources {
		target := r.tables[stored.Table]
		isOfTarget := source.section.Holds(stored.Table) || target != nil && includesTable(target, source.table.TableName)
		source.isTarget = isOfTarget && source.section.IsDeleted() == (stored.Receipt.Set == nil)
		s.bind(source)
	}
	return s, nil
}

func (s *archiveScan) addRelationsTo(source *scanSource, scope *vars.Scope) error {
	if !source.section.IsDeleted() {
		return nil
	}
	relations, err := relationsTo(source.destination, scope)
	for _, r := range relations {
		if !slices.ContainsFunc(source.keys, func(key keyEnd) bool { return key.id == r.parent.id }) {
			source.keys = append(source.keys, keyEnd{r.parent, source.places(r.To)})
		}
	}
	s.relations = withNewRelations(s.relations, relations)
	return err
}

func (s *archiveScan) bind(source *scanSource) {
	table := source.table
	for _, r := range s.relations {
		isChild := sharesRowsWith(table, r.Table) || source.section.Holds(r.Table)
		if places := source.places(r.Columns); isChild && places != nil {
			source.parents = append(source.parents, relationEnd{r, places})
		}
	}
	source.stable = slices.Clone(source.identity)
	if source.identity == nil {
		source.stable = slices.Clone(source.compared)
	}
	for _, section := range s.history.Sections {
		if section.Table == table.TableName {
			cleared := source.places(section.Cleared)
			source.stable = slices.DeleteFunc(source.stable, func(place int) bool { return slices.Contains(cleared, place) })
		}
	}
}

func (s *archiveScan) read(block record.Block) (*scannedBlock, error) {
	if s.latest != nil && s.latest.Offset == block.Offset {
		return s.latest, nil
	}
	source := s.sources[block.Section]
	lines, err := s.archive.Read(block, source.section.Width())
	if err != nil {
		return nil, err
	}
	s.latest = &scannedBlock{Block: block, source: source, lines: lines, rows: make([]db.Row, len(lines))}
	for i, line := range lines {
		s.latest.rows[i] = source.current(line[:len(source.section.Columns)])
	}
	return s.latest, nil
}

// blocksOf returns a transaction's blocks in the order of an undo, as far as wanted accepts their sections.
func (s *archiveScan) blocksOf(tx *record.Transaction, wanted func(*scanSource) bool) (blocks []record.Block) {
	for _, block := range slices.Backward(tx.Blocks) {
		if wanted(s.sources[block.Section]) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func anySource(*scanSource) bool { return true }

// each visits the rows of some blocks.
func (s *archiveScan) each(ctx context.Context, blocks []record.Block, visit func(scannedRow) error) error {
	return s.sweep(ctx, blocks, false, visit)
}

func (s *archiveScan) sweep(ctx context.Context, blocks []record.Block, lastRowFirst bool, visit func(scannedRow) error) error {
	for _, block := range blocks {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		b, err := s.read(block)
		if err != nil {
			return err
		}
		for place := range b.rows {
			if lastRowFirst {
				place = len(b.rows) - 1 - place
			}
			if err := visit(scannedRow{b, place}); err != nil {
				return err
			}
		}
	}
	return nil
}

// untilStable calls step on every row of a transaction, again and again until it reports no change. Parents mostly
// come before their children, so the second sweep is usually the last. The direction alternates for the sake of long
// chains in a table that refers to itself.
func (s *archiveScan) untilStable(ctx context.Context, tx *record.Transaction, step func(scannedRow) (changed bool, _ error)) error {
	blocks := s.blocksOf(tx, anySource)
	for sweep, again := 0, true; again; sweep++ {
		again = false
		err := s.sweep(ctx, blocks, sweep%4 >= 2, func(row scannedRow) error {
			changed, err := step(row)
			again = again || changed
			return err
		})
		if err != nil {
			return err
		}
		slices.Reverse(blocks)
	}
	return nil
}

func (s *archiveScan) valueAt(row scannedRow, places []int) db.Key {
	return valueOf(s.conn, row.source.columns, row.cells(), places)
}

// addKeys adds the values by which other rows may refer to a row.
func (s *archiveScan) addKeys(sets keySets, row scannedRow) {
	for _, key := range row.source.keys {
		sets.add(key.parentKey, s.valueAt(row, key.places))
	}
}

// refersTo reports whether a row refers to one of some parents by a relation.
func (s *archiveScan) refersTo(ctx context.Context, row scannedRow, by relationEnd, parents keySets) (bool, error) {
	set := parents[by.parent.id]
	if set == nil {
		return false, nil
	}
	refers, err := set.has(ctx, s.conn, s.valueAt(row, by.places))
	if !refers || by.Where == "" {
		return refers, err
	}
	question := blockRelation{row.Offset, by.relation}
	if s.answers[question] == nil {
		if s.answers[question], err = satisfying(ctx, s.conn, row.source.destination, row.rows, by.Where); err != nil {
			return false, err
		}
	}
	return s.answers[question][row.place], nil
}

// findParent returns the first relation that wanted accepts, and by which a row refers to one of some parents.
func (s *archiveScan) findParent(ctx context.Context, row scannedRow, parents keySets, wanted func(relationEnd) bool) (*relation, error) {
	for _, by := range row.source.parents {
		if !wanted(by) {
			continue
		}
		if refers, err := s.refersTo(ctx, row, by, parents); refers || err != nil {
			return by.relation, err
		}
	}
	return nil, nil
}

// rowID returns a digest that all archived states of a row share. In a table with no key, other rows may share it too.
func (s *archiveScan) rowID(row scannedRow) digest {
	return digestOf(string(db.AppendLine([]byte(row.source.table.String()+"\t"), pick(row.cells(), row.source.stable))))
}

// addDependents marks the rows of a transaction that went or were updated because of those that are marked already.
func (s *archiveScan) addDependents(ctx context.Context, tx *record.Transaction, marked rowMarks) error {
	return s.addDependentsWithout(ctx, tx, marked, nil)
}

// addDependentsWithout neither marks nor follows the rows that are left out.
func (s *archiveScan) addDependentsWithout(ctx context.Context, tx *record.Transaction, marked, leftOut rowMarks) error {
	var targetRows int64
	for _, block := range s.blocksOf(tx, func(source *scanSource) bool { return source.isTarget }) {
		targetRows += int64(block.Rows + block.Forgotten)
	}
	allHadKeys := targetRows == tx.Matched // then none of them went because of another
	parents := keySets{}
	followed := rowMarks{}
	return s.untilStable(ctx, tx, func(row scannedRow) (bool, error) {
		source := row.source
		if followed.has(row) || leftOut.has(row) || !marked.has(row) && source.isTarget && allHadKeys {
			return false, nil
		}
		if !marked.has(row) {
			cause, err := s.findParent(ctx, row, parents, func(by relationEnd) bool { return by.explains(&source.section) })
			if cause == nil || err != nil {
				return false, err
			}
			marked.add(row)
		}
		followed.add(row)
		s.addKeys(parents, row)
		return source.keys != nil, nil
	})
}

// explained returns the rows of a transaction that its target table's rows account for. The others were changed by
// triggers, or through a foreign key that has since been dropped.
func (s *archiveScan) explained(ctx context.Context, tx *record.Transaction) (rowMarks, error) {
	return s.explainedWithout(ctx, tx, nil)
}

// explainedWithout returns the rows that would be explained even if some were left out.
func (s *archiveScan) explainedWithout(ctx context.Context, tx *record.Transaction, leftOut rowMarks) (rowMarks, error) {
	marked := rowMarks{}
	targets := s.blocksOf(tx, func(source *scanSource) bool { return source.isTarget })
	for _, block := range targets {
		marked[block.Offset] = slices.Repeat([]bool{true}, block.Rows)
	}
	if len(targets) == len(tx.Blocks) {
		return marked, nil
	}
	return marked, s.addDependentsWithout(ctx, tx, marked, leftOut)
}

// rowMarks is a set of archived rows. It has a mark for each row of the blocks that it touches, by their offsets.
type rowMarks map[int64][]bool

func (m rowMarks) has(row scannedRow) bool {
	marks := m[row.Offset]
	return marks != nil && marks[row.place]
}

func (m rowMarks) add(row scannedRow) {
	if m[row.Offset] == nil {
		m[row.Offset] = make([]bool, row.Rows)
	}
	m[row.Offset][row.place] = true
}

func (m rowMarks) remove(row scannedRow) { m[row.Offset][row.place] = false }

func (m rowMarks) places(offset int64) (places []int) {
	for place, marked := range m[offset] {
		if marked {
			places = append(places, place)
		}
	}
	return places
}

// touches reports whether a row of a transaction has been marked.
func (m rowMarks) touches(tx *record.Transaction) bool {
	return slices.ContainsFunc(tx.Blocks, func(block record.Block) bool { return m[block.Offset] != nil })
}
