package dbstep

import (
	"context"
	"slices"

	"gooseneck/internal/db"
)

// Group is a run of items that are dealt with together. The items that have one key, as the database compares keys,
// form a member.
type Group struct {
	Items   []Item
	Members []int    // for each item, its member, or -1 if its key can match nothing
	Keys    []db.Row // for each member, its key
}

// InGroups calls do on the items in order, in groups that are as large as can be. An item for which canGroup is false
// forms a group by itself.
func (t *Target) InGroups(ctx context.Context, items []Item, canGroup func(*Item) bool, do func(Group) error) error {
	keys := make([]db.Row, len(items))
	for i := range items {
		keys[i] = items[i].Key
	}
	groupable := 0 // of the first items that are left
	for len(items) > 0 {
		for groupable < len(items) && canGroup(&items[groupable]) {
			groupable++
		}
		members, distinct, err := t.Conn.GroupKeys(ctx, t.Match, keys[:max(groupable, 1)])
		if err != nil {
			return err
		}
		n := len(members)
		if err := do(Group{Items: items[:n], Members: members, Keys: distinct}); err != nil {
			return err
		}
		items, keys = items[n:], keys[n:]
		groupable = max(0, groupable-n)
	}
	return nil
}

// AlwaysGroup is the test for InGroups of a step that only reads.
func AlwaysGroup(*Item) bool { return true }

// NeverGroup is the test for InGroups that takes one item at a time.
func NeverGroup(*Item) bool { return false }

// StoresOwnKey gives the test for InGroups of a step whose first values are those of its key. An item passes it if the
// row that it writes is sure to be found by its key, and to leave other rows alone.
func (t *Target) StoresOwnKey() func(*Item) bool {
	predictable := t.Match.CanGroup() && !t.Match.Table.IsReactive()
	places := make([]int, len(t.KeyRefs))
	for i := range places {
		places[i] = i
	}
	return func(r *Item) bool { return predictable && t.HoldsKey(r, places) }
}

// AsStored respells the values of a group's items as their columns would store them, so that 09:05 is no change from
// 09:05:00. It takes a row for each item, with a cell for each of the columns, and replaces those rows that it respells.
// It asks the database only about cells that are not canonical, and for which needsAsking is true.
func (t *Target) AsStored(ctx context.Context, columns []db.Column, rows []db.Row, needsAsking func(item, column int) bool) error {
	isCopy := make([]bool, len(rows))
	for i := range columns {
		var places []int
		var cells [][]byte
		for item, row := range rows {
			if row[i] != nil && !t.Conn.IsCanonical(&columns[i], row[i]) && needsAsking(item, i) {
				places = append(places, item)
				cells = append(cells, row[i])
			}
		}
		if cells == nil {
			continue
		}
		stored, err := t.Conn.AsStored(ctx, &columns[i], cells)
		if err != nil {
			return err
		}
		for n, item := range places {
			if stored[n] == nil { // the column will refuse it when it is written
				continue
			}
			if !isCopy[item] {
				rows[item] = slices.Clone(rows[item])
				isCopy[item] = true
			}
			rows[item][i] = stored[n]
		}
	}
	return nil
}

// NoteChanges is called after each item of a group has added its changes, if any. See Link.Send.
func (r *Item) NoteChanges(changes *db.Changes) { r.changesSoFar = int32(changes.Len()) }

// Send sends the changes of some items, unless this is a preview. If that fails, only the items whose changes all stay
// in the table keep their outcomes.
func (l *Link) Send(ctx context.Context, changes *db.Changes, items []Item) error {
	if !l.MayWrite() {
		return nil
	}
	stay, err := l.Conn.Send(ctx, changes)
	if err == nil {
		return nil
	}
	first := int32(0)
	for i := range items {
		end := max(first, items[i].changesSoFar)
		if stay == nil || slices.Contains(stay[first:end], false) {
			items[i].Outcome = Outcome{}
		}
		first = end
	}
	return err
}
