package db

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// Assigner is a Dialect with its own way to give the rows of each key of a list their own cells.
type Assigner interface {
	// Assign takes the condition that the rows must also satisfy, which is empty or starts with AND.
	// It reports false, and does nothing, where it has no way for these columns.
	Assign(ctx context.Context, m Match, rest string, columns []Column, cells []Row) (bool, error)
}

// Streamer is a Dialect that can send a statement for each change, and not wait for one to end before the next.
type Streamer interface {
	// Stream needs an open transaction, and changes whose Form is nil or CanStream. If look is not nil, it reads the rows
	// of each change's key just before the change, and hands them to seen. A failure may come after any of the changes.
	Stream(ctx context.Context, changes []Change, look *Search, seen func(change int, rows []Row) error) error
}

// CanStream reports whether the statement for a key is the same whatever the key.
func (m Match) CanStream() bool {
	return m.IsEquality() && len(m.keyColumns()) == len(m.Terms) && m.Where == ""
}

// Send sends the changes, and forgets them.
func (c *Conn) Send(ctx context.Context, changes *Changes) error {
	sets := changes.sets
	*changes = Changes{}
	streamer, streams := c.Dialect.(Streamer)
	for len(sets) > 0 {
		var stream []Change
		var err error
		n := 0
		for ; streams && n < len(sets) && sets[n].isSmall(); n++ {
			for i, key := range sets[n].keys {
				stream = append(stream, Change{Statement: sets[n].statement, Key: key, Cells: sets[n].cells[i]})
			}
		}
		if n < manySets {
			n = 1
			err = c.send(ctx, sets[0])
		} else {
			err = streamer.Stream(ctx, stream, nil, nil)
		}
		sets = sets[n:]
		if err != nil {
			return err
		}
	}
	return nil
}

// A key that comes again and again leaves many sets of a few rows, which are not worth a round trip each.
const manySets, fewRows = 5, 50

func (s *changeSet) isSmall() bool {
	return len(s.keys) <= fewRows && s.numbers == nil && (s.statement.Verb == Inserts || s.statement.CanStream())
}

func (c *Conn) send(ctx context.Context, set *changeSet) error {
	form := set.statement
	if form.Verb == Inserts && set.numbers == nil {
		return c.Insert(ctx, form.Table, form.Columns, set.cells)
	} else if form.Verb == Inserts {
		numbers, err := c.InsertNumbered(ctx, form.Table, form.Columns, set.cells, form.Table.SerialColumn())
		for i, n := range numbers {
			set.numbers[i][0] = strconv.AppendInt(nil, n, 10)
		}
		return err
	}
	for _, p := range form.byNullPattern(set.keys) {
		err := c.InParts(p.Match, func(part Match, first int) error {
			if form.Verb == Deletes {
				_, err := c.Delete(ctx, part, Fetch{})
				return err
			}
			cells := make([]Row, len(part.Keys))
			for i := range cells {
				cells[i] = set.cells[p.places[first+i]]
			}
			return c.updateByKey(ctx, part, form.Columns, cells)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// updateByKey gives the rows of each key its cells. No two keys may pick the same row.
func (c *Conn) updateByKey(ctx context.Context, m Match, columns []Column, cells []Row) error {
	if assigner, ok := c.Dialect.(Assigner); ok && len(m.Keys) > 1 {
		var rest strings.Builder
		if _, hasArrays := c.Dialect.(ArrayMatcher); !hasArrays { // whose planner sees enough without
			c.writeLeading(&rest, m, nil)
		}
		writeRest(&rest, m)
		columns, cells = withoutOwnKey(m, columns, cells)
		if done, err := assigner.Assign(ctx, m, rest.String(), columns, cells); done || err != nil {
			return err
		}
	}
	sets := make([]string, len(columns))
	for row, key := range m.Keys {
		for i := range columns {
			sets[i] = columns[i].SQL + " = " + literal(c, &columns[i], cells[row][i])
		}
		if _, err := c.Exec(ctx, "UPDATE "+m.Table.SQL+" SET "+strings.Join(sets, ", ")+" WHERE "+c.whereKey(m, key)); err != nil {
			return err
		}
	}
	return nil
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
