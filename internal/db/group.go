package db

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// CanGroup reports whether GroupKeys can tell which keys pick the same rows. Keys that differ then pick different rows.
func (m Match) CanGroup() bool {
	return len(m.KeyColumns()) > 0 && !slices.ContainsFunc(m.Terms, func(t Term) bool {
		cannotCompare := t.Column.Unlisted || !t.Column.Exact && (t.Column.Kind == KindOther || t.Column.Kind == KindTime)
		return t.Condition.Values() > 0 && (cannotCompare || t.Condition != Equal && t.Condition != EqualOrNull)
	})
}

// isCollated reports whether only the database knows which keys are equal.
func (m Match) isCollated() bool {
	return m.CanGroup() && slices.ContainsFunc(m.KeyColumns(), func(c *Column) bool { return c.Kind == KindText && !c.Exact })
}

// Limits on keys that the database is asked to compare with each other.
const (
	maxCollated     = 20_000
	maxCollatedSize = 250 // MySQL groups by the first 1,024 bytes of a text's weights
)

// manyKeys is how many are worth sorting. Their members are then not numbered in the order in which they come.
const manyKeys = 16

// GroupKeys finds which keys the database holds to be equal. Each set of equal keys is a member. It returns the member of
// each key, or -1 for a key that a null keeps from matching, and the first key of each member.
// It may deal with only the first of the keys, and the list of their members is then that much shorter.
func (c *Conn) GroupKeys(ctx context.Context, m Match, keys []Row) (members []int, distinct []Row, err error) {
	if len(keys) >= manyKeys && len(keys[0]) == 1 && m.KeyColumns()[0].Kind == KindInteger {
		if members, distinct, ok := groupNumbers(keys); ok {
			return members, distinct, nil
		}
	}
	var nullable []bool
	for _, term := range m.Terms {
		nullable = append(nullable, slices.Repeat([]bool{term.Condition == EqualOrNull}, term.Condition.Values())...)
	}
	collated := m.isCollated()
	room := len(keys)
	expected := len(keys)
	if collated { // a long key may end the group at once
		room, expected = maxCollated, 0
		if c.Traits().ValuesRow == "" {
			room = c.Traits().RowsWithin(MaxUnionRows, len(nullable)+1)
		}
	}
	seen := make(map[string]int, expected)
	members = make([]int, 0, expected)
	distinct = make([]Row, 0, expected)
	var id []byte
	for _, key := range keys {
		if hasUnmatchableNull(key, nullable) {
			members = append(members, -1)
			continue
		}
		id = AppendLine(id[:0], key)
		member, known := seen[string(id)]
		if !known {
			if collated && len(id) > maxCollatedSize {
				room = 1
			}
			member = len(distinct)
			if member >= room {
				break
			}
			seen[string(id)] = member
			distinct = append(distinct, key)
		}
		members = append(members, member)
	}
	if !collated || len(distinct) < 2 {
		return members, distinct, nil
	}
	merged, distinct, err := c.groupByCollation(ctx, m, distinct)
	for i, member := range members {
		if member >= 0 {
			members[i] = merged[member]
		}
	}
	return members, distinct, err
}

func hasUnmatchableNull(key Row, nullable []bool) bool {
	for i, cell := range key {
		if cell == nil && !nullable[i] {
			return true
		}
	}
	return false
}

// groupByCollation asks the database which of some keys, all different as bytes, are equal in their columns' collations.
func (c *Conn) groupByCollation(ctx context.Context, m Match, keys []Row) (members []int, distinct []Row, err error) {
	columns := m.KeyColumns()
	given, names := ValuesTable(c.Dialect, m.Table, columns, []Column{{Kind: KindInteger}}, numbered(keys))
	keyNames := names[:len(columns)]
	number := names[len(columns)]
	sql := fmt.Sprintf("SELECT %s, min(%[1]s) OVER (PARTITION BY %s) FROM %s", number, strings.Join(keyNames, ", "), given)
	if c.Traits().NoWindows {
		sql = firstEqualByJoin(given, keyNames, number)
	}
	members = make([]int, len(keys))
	_, err = c.Run(ctx, sql, nil, EachRow(func(row Row) error {
		members[keyNumber(row[0])] = keyNumber(row[1])
		return nil
	}))
	for i, first := range members {
		members[i] = members[first]
		if first == i {
			members[i] = len(distinct)
			distinct = append(distinct, keys[i])
		}
	}
	return members, distinct, err
}

// firstEqualByJoin gives the query for each key's number and that of the first key which equals it, for Traits.NoWindows.
// The join is cheap, since such a server is given no more than MaxUnionRows keys at once.
func firstEqualByJoin(given string, keys []string, number string) string {
	equal := make([]string, len(keys))
	for i, key := range keys {
		equal[i] = "a." + key + " <=> b." + key
	}
	return fmt.Sprintf("SELECT a.%s, min(b.%[1]s) FROM (SELECT * FROM %s) a JOIN (SELECT * FROM %[2]s) b ON %s GROUP BY a.%[1]s",
		number, given, strings.Join(equal, " AND "))
}
