package purge

import (
	"context"
	"slices"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// undoRows and undoBytes, of the archive's text, end a transaction of an undo.
const undoRows, undoBytes = 50_000, 8 << 20

// undoBatch is the blocks that one transaction puts back, in their order.
type undoBatch struct {
	blocks []record.Block
	// only, unless it is nil, has the places of the rows to take from each block, by its offset.
	only        map[int64][]int
	rows, bytes int64
	// triggered means that writing its rows may do more than that. It then has blocks of only one of the delete's
	// transactions, so that each row has one state to go back to.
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
		t, err := r.target(ctx, block.Section)
		if err != nil {
			return nil, err
		}
		triggered = triggered || t.mayHaveTriggers() || t.section.Overwritten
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
	return group.bytes > 2*undoBytes && len(group.blocks) > 1 && oneSection && r.targets[section].section.IsDeleted()
}

// divideTree makes batches of such a group, parents first. To find that order it holds only the rows' references.
func (r *restorer) divideTree(group undoBatch) (batches []undoBatch, _ error) {
	type source struct {
		block record.Block
		place int
		bytes int64
	}
	references := r.targets[group.blocks[0].Section].selfReferences()
	var outlines []db.Row
	var sources []source
	for _, block := range group.blocks {
		units, err := r.read(undoBatch{blocks: []record.Block{block}})
		if err != nil {
			return nil, err
		}
		for _, row := range units[0][0].rows {
			from := source{block: block, place: row.place}
			for _, cell := range row.Row {
				from.bytes += int64(len(cell))
			}
			outlines = append(outlines, outline(row.Row, references, nil))
			sources = append(sources, from)
		}
	}
	order, hasCycle := layersAndCycle(outlines, references)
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
