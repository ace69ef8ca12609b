package db

import (
	"context"
	"slices"
)

// findWhatStays tells which changes are in a table that cannot roll back, after the last of some sets has failed.
func (c *Conn) findWhatStays(ctx context.Context, sets []*changeSet, count int, failure error) []bool {
	stay := make([]bool, count)
	failed := sets[len(sets)-1]
	for _, set := range sets[:len(sets)-1] {
		for _, place := range set.places {
			stay[place] = true
		}
	}
	if failed.statement.Verb == Inserts {
		for _, place := range failed.places[:AppliedBefore(failure)] {
			stay[place] = true
		}
		return stay
	}
	if len(failed.keys) == 1 {
		return stay
	}
	// The server takes the rows of an update or a delete in an order of its own, so only the table can tell.
	applied, err := c.readApplied(ctx, failed)
	if err != nil { // the connection is gone, and only what the server has confirmed is counted
		return stay
	}
	for i, place := range failed.places {
		stay[place] = applied[i]
	}
	return stay
}

// readApplied reports, for each change in a set of updates or deletes, whether its key's rows are as it would leave them.
func (c *Conn) readApplied(ctx context.Context, set *changeSet) ([]bool, error) {
	statement := set.statement
	found := make([][]Row, len(set.keys))
	err := c.Find(ctx, Search{Match: statement.Match, Columns: statement.Columns}, set.keys, func(key int, row Row) error {
		found[key] = append(found[key], row.Clone())
		return nil
	})
	if err != nil {
		return nil, err
	}
	applied := make([]bool, len(set.keys))
	for i, rows := range found {
		if statement.Verb == Deletes {
			applied[i] = rows == nil
			continue
		}
		lacksCells := func(row Row) bool { return !c.holdsCells(ctx, statement.Columns, row, set.cells[i]) }
		applied[i] = rows != nil && !slices.ContainsFunc(rows, lacksCells)
	}
	return applied, nil
}

// holdsCells reports whether a row is what the columns would store for some cells. A cell that they refuse is not there.
func (c *Conn) holdsCells(ctx context.Context, columns []Column, row, cells Row) bool {
	for i := range columns {
		column, cell := &columns[i], cells[i]
		if c.Same(column, row[i], cell) {
			continue
		}
		if cell == nil || c.IsCanonical(column, cell) {
			return false
		}
		stored, err := c.AsStored(ctx, column, [][]byte{cell})
		if err != nil || stored[0] == nil || !c.Same(column, row[i], stored[0]) {
			return false
		}
	}
	return true
}
