package db

import (
	"context"
	"errors"
)

// RejectRow is told the place of a row that the database has refused, and the error that the row meets by itself.
type RejectRow func(place int, err error)

// InsertGood must be replaced by a dialect that sets Traits.LocatesBadRows.
func (Defaults) InsertGood(context.Context, *Table, []Column, []Row, RejectRow) error {
	return errors.ErrUnsupported
}

// Suspects is where a try has met a bad row. The places count from the try's first row.
type Suspects struct {
	Kept       int // the rows before this place stay applied, and the others have left no trace
	First, End int // one of these rows was refused; they are fewer than those tried, unless only one was
}

// SkipBadRows is Halve for tries that tell where they have failed. It calls try on runs of n rows, in order. A row is rejected only
// once all before it are applied, and it has failed with no other row under suspicion.
func SkipBadRows(n int, try func(first, end int) (Suspects, error), reject RejectRow) error {
	// A try takes a few times as many rows as have lain between bad ones, so that little is sent in vain.
	const fewest, gaps = 32, 3
	size := n
	sinceBad := 0
	var planned []int // the ends of the tries that close in on a bad row
	for next := 0; next < n; {
		end := min(n, next+size)
		if len(planned) > 0 {
			end, planned = planned[0], planned[1:]
		}
		suspects, err := try(next, end)
		switch {
		case err == nil:
			sinceBad += end - next
			size = max(size, sinceBad)
			next = end
		case ClassOf(err) != BadRow:
			return err
		case suspects.End == suspects.Kept+1:
			reject(next+suspects.Kept, err)
			size = max(fewest, (size+gaps*(sinceBad+suspects.Kept))/2)
			sinceBad = 0
			planned = nil
			next += suspects.End
		default:
			planned = []int{next + suspects.First, next + suspects.End}
			if suspects.First == suspects.Kept {
				planned = planned[1:]
			}
			sinceBad += suspects.Kept
			next += suspects.Kept
		}
	}
	return nil
}
