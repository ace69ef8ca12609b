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
}

func (b *undoBatch) isFull() bool { return b.only != nil || b.rows >= undoRows || b.bytes >= undoBytes }

// placesLeft returns those of a block's rows that have not been put back.
func (r *restorer) placesLeft(block record.Block) []int {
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
	return r.placesLeft(block)
}

// placesNotTaken returns those of a block's rows that are left when a batch has put back all its own.
func (r *restorer) placesNotTaken(batch undoBatch, block record.Block) []int {
	if batch.only == nil {
		return nil
	}
	taken := slices.Sorted(slices.Values(batch.only[block.Offset]))
	return slices.DeleteFunc(slices.Clone(r.placesLeft(block)), func(place int) bool {
		_, found := slices.BinarySearch(taken, place)
		return found
	})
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
		rows := r.history.RowsLeft(block)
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
			groups = append(groups, undoBatch{appended: tx.Appended})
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
				batches = append(batches, undoBatch{only: map[int64][]int{}, triggered: group.triggered, appended: group.appended})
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
