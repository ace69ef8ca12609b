package db

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// CanStream reports whether the statement for a key is the same whatever the key.
func (m Match) CanStream() bool {
	return m.IsEquality() && len(m.KeyColumns()) == len(m.Terms) && m.Where == ""
}

// Send sends the changes, and forgets them. If it fails on a table that cannot roll back, it also reports which of the
// changes stay in the table, in the order in which they were added.
func (c *Conn) Send(ctx context.Context, changes *Changes) (stay []bool, err error) {
	sets, count := changes.sets, changes.count
	*changes = Changes{}
	streams := c.Traits().Streams
	for next := 0; next < len(sets); {
		end := next
		for streams && end < len(sets) && sets[end].isSmall() {
			end++
		}
		if end-next >= manySets {
			err = c.Stream(ctx, changesOf(sets[next:end]), nil, nil)
		} else {
			end = next + 1
			err = c.sendSet(ctx, sets[next])
		}
		if err != nil && sets[next].statement.Table.NoRollback {
			return c.findWhatStays(ctx, sets[:end], count, err), err
		} else if err != nil {
			return nil, err
		}
		next = end
	}
	return nil, nil
}

// A key that comes again and again leaves many sets of a few rows, which are not worth a round trip each.
const manySets, fewRows = 5, 50

func (s *changeSet) isSmall() bool {
	canStream := s.statement.Verb == Inserts || s.statement.CanStream()
	return len(s.keys) <= fewRows && s.numbers == nil && canStream && !s.statement.Table.NoRollback
}

func changesOf(sets []*changeSet) (changes []Change) {
	for _, set := range sets {
		for i, key := range set.keys {
			changes = append(changes, Change{Statement: set.statement, Key: key, Cells: set.cells[i]})
		}
	}
	return changes
}

func (c *Conn) sendSet(ctx context.Context, set *changeSet) error {
	statement := set.statement
	if statement.Verb == Inserts {
		return c.insertSet(ctx, set)
	}
	for _, p := range statement.byNullPattern(set.keys) {
		err := c.InParts(p.Match, func(part Match, first int) error {
			if statement.Verb == Deletes {
				_, err := c.Delete(ctx, part, Fetch{})
				return err
			}
			cells := make([]Row, len(part.Keys))
			for i := range cells {
				cells[i] = set.cells[p.places[first+i]]
			}
			return c.updateEach(ctx, part, statement.Columns, cells)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Conn) insertSet(ctx context.Context, set *changeSet) error {
	table, columns := set.statement.Table, set.statement.Columns
	if set.numbers == nil {
		return c.Insert(ctx, table, columns, set.cells)
	}
	numbers, err := c.InsertNumbered(ctx, table, columns, set.cells, table.SerialColumn())
	for i, n := range numbers {
		set.numbers[i][0] = strconv.AppendInt(nil, n, 10)
	}
	return err
}

// updateEach gives the rows of each key its cells. No two keys may pick the same row.
func (c *Conn) updateEach(ctx context.Context, m Match, columns []Column, cells []Row) error {
	if len(m.Keys) > 1 {
		var rest strings.Builder
		if !c.Traits().KeyArrays { // a join to arrays finds the index without this help
			c.writeLeading(&rest, m, nil)
		}
		c.writeBounds(&rest, m)
		writeRest(&rest, m)
		columns, cells = withoutOwnKey(m, columns, cells)
		if done, err := c.UpdateByKey(ctx, m, rest.String(), columns, cells); done || err != nil {
			return err
		}
	}
	for row, key := range m.Keys {
		if _, err := c.Exec(ctx, c.updateSQL(m, key, columns, cells[row])); err != nil {
			return err
		}
	}
	return nil
}

func (c *Conn) updateSQL(m Match, key Key, columns []Column, cells Row) string {
	sets := make([]string, len(columns))
	for i := range columns {
		sets[i] = columns[i].SQL + " = " + literal(c, &columns[i], cells[i])
	}
	return "UPDATE " + m.Table.SQL + " SET " + strings.Join(sets, ", ") + " WHERE " + c.whereKey(m, key)
}

// withoutOwnKey drops the first columns while they would only be given their key again, which makes a database move the
// row. It cuts the cells short in place.
func withoutOwnKey(m Match, columns []Column, cells []Row) ([]Column, []Row) {
	for len(columns) > 1 && columns[0].Exact {
		place := slices.Index(m.ColumnNames(), columns[0].Name)
		for row, key := range m.Keys {
			if place < 0 || cells[row][0] == nil || string(cells[row][0]) != key[place] {
				return columns, cells
			}
		}
		for row := range cells {
			cells[row] = cells[row][1:]
		}
		columns = columns[1:]
	}
	return columns, cells
}
