package record

import (
	"errors"
	"fmt"
	"iter"
	"slices"
)

// What a history says of each block's rows. A block that is in neither Left nor Restored has all its rows left.

// Note takes in a committed transaction of an undo.
func (h *History) Note(restoration *Restoration) {
	for offset, places := range restoration.Left {
		h.Left[offset] = places
		delete(h.Restored, offset)
	}
	for offset, places := range restoration.Restored {
		h.Restored[offset] = append(h.Restored[offset], places...)
	}
}

// Undoing reports whether an undo has begun.
func (h *History) Undoing() bool {
	return len(h.Left)+len(h.Restored) > 0 || h.Doubt != nil && h.Doubt.Restore != nil
}

// RowsToRestore counts the archived rows that have not been put back.
func (h *History) RowsToRestore() int64 { return h.sum(h.RowsLeft) }

// RowsForgotten counts the rows that have been taken out of the archive.
func (h *History) RowsForgotten() int64 {
	return h.sum(func(block Block) int { return block.Forgotten })
}

func (h *History) sum(count func(Block) int) (n int64) {
	for block := range h.Blocks() {
		n += int64(count(block))
	}
	return n
}

// ErrNoSection is the error for a block whose section the journal lacks.
var ErrNoSection = errors.New("the journal is damaged: it lists rows of no table")

// Blocks gives the blocks of the committed transactions, the first first.
func (h *History) Blocks() iter.Seq[Block] {
	return func(yield func(Block) bool) {
		for _, tx := range h.Committed {
			for _, block := range tx.Blocks {
				if !yield(block) {
					return
				}
			}
		}
	}
}

// CheckComplete notices a finished delete's journal that has lost whole lines, which their checksums cannot.
func (d *Delete) CheckComplete(history *History) error {
	archived := history.sum(func(block Block) int { return block.Rows + block.Forgotten })
	isShort := archived < d.Receipt.RowsChanged()-d.Receipt.Unarchived || history.Doubt != nil && history.Doubt.Delete != nil
	if d.Finished && isShort {
		return fmt.Errorf("the journal of run %s lists less than its receipt; bring the journal back from a backup", d.Receipt.Run)
	}
	return nil
}

// RowsLeft counts the rows of a block that have not been put back.
func (h *History) RowsLeft(block Block) int {
	rows := block.Rows
	if left, dealtWith := h.Left[block.Offset]; dealtWith {
		rows = len(left)
	}
	return rows - len(h.Restored[block.Offset])
}

// MarksLeft says of each row of a block whether it has not been put back.
func (h *History) MarksLeft(block Block) []bool {
	left, dealtWith := h.Left[block.Offset]
	marks := slices.Repeat([]bool{!dealtWith}, block.Rows)
	set := func(places []int, mark bool) {
		for _, place := range places {
			if place >= 0 && place < len(marks) {
				marks[place] = mark
			}
		}
	}
	set(left, true)
	set(h.Restored[block.Offset], false)
	return marks
}
