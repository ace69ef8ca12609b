package write

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gooseneck/internal/db"
	"gooseneck/internal/kit/dbstep"
)

// swapper lets a unique value move to a row that comes before the one which holds it. Databases test a unique index at each row,
// so the holder first gets a temporary value, which its own incoming row must then replace. Only a row that would otherwise have
// made the step fail gets one.
type swapper struct {
	*merger
	indexes []swappable
	waiting map[string]error // for the key of each row with a temporary value, the failure if it keeps that
	// sources are by column. They last for one chunk, so that a row never gets back a value that an item has taken from it.
	sources map[string]*temporaryValues
}

// swappable is a unique index whose values an update can change.
type swappable struct {
	search db.Search // finds the key of the row that holds some values
	places []int     // of those values among an item's
	spare  db.Column // the column that takes the temporary value
}

func newSwapper(ctx context.Context, m *merger) (*swapper, error) {
	s := &swapper{merger: m, waiting: map[string]error{}}
	if m.uniquePlaces == nil || !m.predictable || m.Match.Table.NoRollback {
		return s, nil
	}
	table, err := m.Conn.Describe(ctx, m.Match.Table.TableName)
	if err != nil {
		return nil, err
	}
	for _, index := range table.Indexes {
		if found, ok := s.examine(index, table.ReferencedBy); ok {
			s.indexes = append(s.indexes, found)
		}
	}
	return s, nil
}

func (s *swapper) examine(index db.Index, referrers []db.ForeignKey) (found swappable, ok bool) {
	found.search.Table = s.Match.Table
	for _, term := range s.Match.Terms {
		found.search.Columns = append(found.search.Columns, term.Column)
	}
	for _, name := range index.Columns {
		place := slices.IndexFunc(s.Columns, func(c db.Column) bool { return c.Name == name })
		if place < 0 {
			return found, false
		}
		c := s.Columns[place]
		found.places = append(found.places, place)
		found.search.Terms = append(found.search.Terms, db.NewTerm(c, db.Equal))
		// A temporary value must not cascade to the rows that refer to it.
		isReferredTo := slices.ContainsFunc(referrers, func(key db.ForeignKey) bool { return slices.Contains(key.ParentColumns, name) })
		hasSpareValues := c.Nullable || hasTemporaryValues(s.Conn, c)
		isFree := slices.Contains(s.updated, place) && !slices.Contains(s.keyInInsert, place) && !isReferredTo
		// The first columns of an index are mostly foreign keys, as in (list_id, position), so the last that can is taken.
		if isFree && hasSpareValues {
			found.spare, ok = c, true
		}
	}
	return found, ok && index.Unique && isInOtherUniqueIndex(s.Match.Table, found.spare.Name, s.Match.ColumnNames())
}

func (s *swapper) apply(ctx context.Context, items []dbstep.Item) error {
	if s.indexes == nil || !s.MayWrite() {
		return s.merger.apply(ctx, items)
	}
	s.sources = map[string]*temporaryValues{}
	firstOfKey := map[string]int{}
	for i := range slices.Backward(items) {
		firstOfKey[idOf(items[i].Key)] = i
	}
	for _, index := range s.indexes {
		for isFree := false; !isFree; { // some item may want a temporary value too
			moved, err := s.moveHolders(ctx, index, items, firstOfKey)
			if err != nil {
				return err
			}
			isFree = moved == 0
		}
	}
	for id := range firstOfKey {
		delete(s.waiting, id)
	}
	return s.merger.apply(ctx, items)
}

func idOf(key db.Row) string { return string(db.AppendLine(nil, key)) }

// moveHolders gives a temporary value to each row that would still hold what an item wants when that item's turn comes.
func (s *swapper) moveHolders(ctx context.Context, index swappable, items []dbstep.Item, firstOfKey map[string]int) (int, error) {
	var wanted, holders []db.Row
	var wantedBy []int
	for i := range items {
		if values := items[i].Values.Pick(index.places); !hasNull(values) {
			wanted, wantedBy = append(wanted, values), append(wantedBy, i)
		}
	}
	others := map[int]db.Row{}
	err := s.Conn.Find(ctx, index.search, wanted, func(n int, holder db.Row) error {
		if at, comes := firstOfKey[idOf(holder)]; (!comes || at > wantedBy[n]) && !hasNull(holder) {
			others[n] = holder.Clone()
		}
		return nil
	})
	if err != nil || len(others) == 0 {
		return 0, err
	}
	for n, at := range wantedBy {
		holder, item := others[n], &items[at]
		if holder == nil {
			continue
		}
		// The item may spell the key of its own row otherwise.
		members, _, err := s.Conn.GroupKeys(ctx, s.Match, []db.Row{item.Key, holder})
		if err != nil {
			return 0, err
		} else if len(members) < 2 || members[0] != members[1] {
			holders = append(holders, holder)
			s.waiting[idOf(holder)] = fmt.Errorf("the row for %s needs the unique %s of the row for %s, and no later row changes that",
				s.DescribeKey(item), strings.Join(index.search.ColumnNames(), ", "), s.DescribeKey(&dbstep.Item{Key: holder}))
		}
	}
	return len(holders), s.giveTemporaryValues(ctx, index.spare, holders)
}

func hasNull(row db.Row) bool {
	return slices.ContainsFunc(row, func(cell []byte) bool { return cell == nil })
}

func (s *swapper) giveTemporaryValues(ctx context.Context, column db.Column, keys []db.Row) error {
	if keys == nil {
		return nil
	}
	isListed := map[string]bool{}
	keys = slices.DeleteFunc(keys, func(key db.Row) bool {
		isRepeated := isListed[idOf(key)]
		isListed[idOf(key)] = true
		return isRepeated
	})
	cells, err := s.temporaryCells(ctx, column, len(keys))
	if err == nil {
		update := &db.Statement{Verb: db.Updates, Match: s.Match, Columns: []db.Column{column}}
		var changes db.Changes
		for i, key := range keys {
			changes.Add(db.Change{Statement: update, Key: key, Cells: cells[i], Member: i})
		}
		_, err = s.Conn.Send(ctx, &changes)
	}
	if err != nil {
		return errors.New("values of " + column.Name + " move between rows, and the table takes no temporary one: " + err.Error())
	}
	return nil
}

// temporaryCells gives n rows of one cell: nulls, or else values that no row has.
func (s *swapper) temporaryCells(ctx context.Context, c db.Column, n int) ([]db.Row, error) {
	if c.Nullable {
		return slices.Repeat([]db.Row{{nil}}, n), nil
	}
	if s.sources[c.Name] == nil {
		source, err := newTemporaryValues(ctx, s.Conn, s.Match.Table, c)
		if err != nil {
			return nil, err
		}
		s.sources[c.Name] = source
	}
	return s.sources[c.Name].take(ctx, n)
}

// finish fails if some row still has a temporary value.
func (s *swapper) finish() error {
	if len(s.waiting) == 0 {
		return nil
	}
	return s.waiting[slices.Min(slices.Collect(maps.Keys(s.waiting)))]
}
