package purge

import (
	"context"
	"slices"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// A transaction of an undo ends at undoRows rows, or at undoBytes of archived text.
const undoRows, undoBytes = 50_000, 8 << 20

// undoBatch is the blocks that one transaction puts back, in their order.
type undoBatch struct {
	blocks []record.Block
	// only, unless it is nil, has the places of the rows to take from each block, by its offset.
	only        map[int64][]int
	rows, bytes int64
	// triggered means that restoring the rows may fire triggers. The batch then holds blocks of only one transaction of
	// the delete, so that each row has a single state to return to.
	triggered bool
	appended  []db.TableName // as that transaction has them
	// shared is set if that transaction is undone a few keys at a time. It lists the tables in which its triggers updated
	// rows. The undo's own triggers may be keeping counts there, which no archived value could give.
	shared []db.TableName
}

func (b *undoBatch) isFull() bool { return b.only != nil || b.rows >= undoRows || b.bytes >= undoBytes }

// rowsToTake counts those of a block's rows that the undo is to put back.
func (r *restorer) rowsToTake(block record.Block) int {
	if r.selected != nil {
		return len(r.selected[block.Offset])
	}
	return r.history.RowsLeft(block)
}

// placesToTake returns the places of those rows.
func (r *restorer) placesToTake(block record.Block) []int {
	if r.selected != nil {
		return r.selected[block.Offset]
	}
	if r.history.Restored[block.Offset] != nil {
		return rowMarks{block.Offset: r.history.MarksLeft(block)}.places(block.Offset)
	}
	if places, dealtWith := r.history.Left[block.Offset]; dealtWith {
		return places
	}
	return upTo(block.Rows)
}

// places returns those of a block's rows that a batch takes.
func (r *restorer) places(batch undoBatch, block record.Block) []int {
	if batch.only != nil {
		return batch.only[block.Offset]
	}
	return r.placesToTake(block)
}

// journalEntry completes the entry of a restoration. For a block that the batch took only some rows from, it lists those
// that are back, since the others may be far more.
func (r *restorer) journalEntry(batch undoBatch, entry record.Restoration) record.Restoration {
	for _, block := range batch.blocks {
		if batch.only == nil && r.rowsToTake(block) == r.history.RowsLeft(block) {
			continue
		}
		left := slices.Sorted(slices.Values(entry.Left[block.Offset]))
		if entry.Restored == nil {
			entry.Restored = map[int64][]int{}
		}
		entry.Restored[block.Offset] = slices.DeleteFunc(slices.Clone(r.places(batch, block)), func(place int) bool {
			_, isLeft := slices.BinarySearch(left, place)
			return isLeft
		})
		delete(entry.Left, block.Offset)
	}
	return entry
}

// plan checks the blocks that have rows left to put back, and divides them into batches.
func (r *restorer) plan(ctx context.Context) (batches []undoBatch, _ error) {
	for _, tx := range slices.Backward(r.history.Committed) {
		groups, err := r.joinedGroups(ctx, tx)
		if err != nil {
			return nil, err
		}
		for i, group := range groups {
			var last *undoBatch
			if len(batches) > 0 {
				last = &batches[len(batches)-1]
			}
			switch {
			case r.isLargeTree(group):
				layered, err := r.divideTree(group)
				if err != nil {
					return nil, err
				}
				batches = append(batches, layered...)
			case last == nil || last.isFull() || i == 0 && (group.triggered || last.triggered):
				batches = append(batches, group)
			default:
				last.blocks = append(last.blocks, group.blocks...)
				last.rows += group.rows
				last.bytes += group.bytes
			}
		}
	}
	return batches, nil
}

// joinedGroups returns a batch for each run of a transaction's blocks whose rows may refer to each other.
func (r *restorer) joinedGroups(ctx context.Context, tx *record.Transaction) (groups []undoBatch, _ error) {
	triggered := false
	for _, block := range slices.Backward(tx.Blocks) {
		rows := r.rowsToTake(block)
		if rows == 0 {
			continue
		}
		d, err := r.destination(ctx, block.Section)
		if err != nil {
			return nil, err
		}
		triggered = triggered || d.mayHaveTriggers() || d.section.Overwritten
		size, err := r.archive.Verify(block)
		if err != nil {
			return nil, err
		}
		if len(groups) == 0 || !block.Joined {
			groups = append(groups, undoBatch{appended: tx.Appended, shared: r.sharedTables(tx)})
		}
		group := &groups[len(groups)-1]
		group.blocks = append(group.blocks, block)
		group.rows += int64(rows)
		group.bytes += size
	}
	for i := range groups {
		groups[i].triggered = triggered
	}
	return groups, nil
}

func (r *restorer) sharedTables(tx *record.Transaction) (tables []db.TableName) {
	isDivided := slices.ContainsFunc(tx.Blocks, func(block record.Block) bool { return r.rowsToTake(block) < block.Rows })
	for _, block := range tx.Blocks {
		if isDivided && block.Section < len(r.history.Sections) && r.history.Sections[block.Section].Overwritten {
			tables = append(tables, r.history.Sections[block.Section].Table)
		}
	}
	return tables
}

// isLargeTree reports whether a group is too large to hold, and is rows of one table that refers to itself.
func (r *restorer) isLargeTree(group undoBatch) bool {
	section := group.blocks[0].Section
	oneSection := !slices.ContainsFunc(group.blocks, func(block record.Block) bool { return block.Section != section })
	return group.bytes > 2*undoBytes && len(group.blocks) > 1 && oneSection && r.destinations[section].section.IsDeleted()
}

// divideTree makes batches of such a group, parents first. To find that order it holds only the rows' references.
func (r *restorer) divideTree(group undoBatch) (batches []undoBatch, _ error) {
	type source struct {
		block record.Block
		place int
		bytes int64
	}
	references := r.destinations[group.blocks[0].Section].selfReferences()
	var outlines []db.Row
	var sources []source
	for _, block := range group.blocks {
		groups, err := r.read(undoBatch{blocks: []record.Block{block}})
		if err != nil {
			return nil, err
		}
		for _, row := range groups[0][0].rows {
			from := source{block: block, place: row.place}
			for _, cell := range row.Row {
				from.bytes += int64(len(cell))
			}
			outlines = append(outlines, referenceCells(row.Row, references, nil))
			sources = append(sources, from)
		}
	}
	order, hasCycle := dependencyLayersAndCycle(outlines, references)
	full := true
	for number, layer := range slices.Backward(order) {
		inCycle := hasCycle && number == len(order)-1 // those rows can only go back together
		for _, from := range pick(sources, layer) {
			if full {
				batches = append(batches, undoBatch{
					only: map[int64][]int{}, triggered: group.triggered, appended: group.appended, shared: group.shared,
				})
			}
			last := &batches[len(batches)-1]
			if last.only[from.block.Offset] == nil {
				last.blocks = append(last.blocks, from.block)
			}
			last.only[from.block.Offset] = append(last.only[from.block.Offset], from.place)
			last.rows++
			last.bytes += from.bytes
			full = !inCycle && (last.rows >= undoRows || last.bytes >= undoBytes)
		}
	}
	return batches, nil
}
