package database

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
)

// merger writes rows by their keys. It reads what a chunk's keys have in the table, works out in memory what one
// statement a row would do, and sends that as sets. Where it cannot foresee the table, it takes a row at a time.
type merger struct {
	*target
	policy
	insert, update, remove db.Form
	updated                []int // the places of the values that an update writes
	// inserted and reset give, for each cell of a key, the place of the value that an insert or an update puts in its
	// column, or -1.
	inserted, reset []int
	foreseeable     bool  // but for what the table itself does
	contested       []int // the places, among the updated, of columns in which rows of different keys can clash
	clashes         bool  // some written column is like that

	streamer db.Streamer // nil unless it is worth betting that a reactive table leaves other keys' rows alone
}

// policy is what a step wants done with a row.
type policy struct {
	// operation is nil where a row is to be updated or, if inserts is set and its key is missing, inserted.
	operation func(*item) (verb db.Verb, acts bool)
	inserts   bool
	blind     bool   // update and delete without looking
	missing   string // the code that rejects a row whose key is not found; "" lets it pass
}

func (l *Link) newMerger(table *db.Table, given layout, p policy) (*merger, error) {
	if given.keys == nil {
		if len(table.PrimaryKey) == 0 {
			return nil, fmt.Errorf("table %s has no primary key; say which keys to use", table.Name)
		}
		for _, name := range table.PrimaryKey {
			given.keys = append(given.keys, Criterion{Pair: Pair{Column: name}, Condition: comparison(db.Equal)})
		}
	}
	t, err := l.newTarget(table, given)
	if err != nil {
		return nil, err
	}
	m := &merger{
		target: t, policy: p, foreseeable: t.match.CanGroup() && len(t.match.Terms) == len(t.match.ColumnNames()),
		insert: db.Form{Verb: db.Inserts, Match: t.match, Columns: t.columns},
		update: db.Form{Verb: db.Updates, Match: t.match}, remove: db.Form{Verb: db.Deletes, Match: t.match},
	}
	if t.match.CanStream() && !l.env.Preview {
		m.streamer, _ = l.conn.Dialect.(db.Streamer)
	}
	keyNames := t.match.ColumnNames()
	for i, c := range t.columns {
		m.clashes = m.clashes || isContested(table, c.Name, keyNames)
		if !given.values[i].InsertOnly {
			if isContested(table, c.Name, keyNames) {
				m.contested = append(m.contested, len(m.updated))
			}
			m.updated = append(m.updated, i)
			m.update.Columns = append(m.update.Columns, c)
		}
	}
	for _, name := range keyNames {
		place := slices.IndexFunc(t.columns, func(c db.Column) bool { return c.Name == name })
		m.inserted = append(m.inserted, place)
		if !slices.Contains(m.updated, place) {
			place = -1
		}
		m.reset = append(m.reset, place)
	}
	m.foreseeable = m.foreseeable && (!p.inserts || !slices.Contains(m.inserted, -1))
	return m, nil
}

// isContested reports whether a column is in a unique index that does not hold all the key's columns.
func isContested(table *db.Table, name string, keyNames []string) bool {
	return !slices.Contains(keyNames, name) && slices.ContainsFunc(table.Indexes, func(index db.Index) bool {
		lacksKey := slices.ContainsFunc(keyNames, func(key string) bool { return !slices.Contains(index.Columns, key) })
		return index.Unique && lacksKey && slices.Contains(index.Columns, name)
	})
}

func (m *merger) apply(ctx context.Context, items []item) error {
	// A row that moves to another key, or may get a generated one, goes alone.
	staysPut := func(r *item) bool { return m.holdsKey(r, m.reset) && (!m.inserts || m.holdsKey(r, m.inserted)) }
	sociable := func(r *item) bool { return m.foreseeable && staysPut(r) }
	do := m.applySets
	if m.match.Table.IsReactive() && m.streamer != nil {
		do = m.applyInTurn
	} else if m.match.Table.IsReactive() {
		sociable = noItem
	}
	return m.inGroups(ctx, items, sociable, func(g group) error { return do(ctx, g) })
}

func (m *merger) applySets(ctx context.Context, g group) error {
	members, err := m.load(ctx, g)
	if err != nil {
		return err
	}
	var changes db.Changes
	for i, member := range g.members {
		state := &stored{}
		if member >= 0 {
			state = &members[member]
		}
		if change := m.decide(&g.items[i], member, state); change.Form != nil {
			changes.Add(change)
		}
	}
	return m.send(ctx, &changes)
}

// stored is what the rows of one key hold in the columns that an update writes.
type stored struct {
	exists bool
	cells  db.Row
	mixed  bool // they differ from each other
}

func (s *stored) note(cells db.Row) {
	if s.exists {
		s.mixed = s.mixed || !s.cells.Equal(cells)
	} else {
		*s = stored{exists: true, cells: cells.Clone()}
	}
}

func (m *merger) search() db.Search {
	search := db.Search{Match: m.match, Columns: m.update.Columns}
	if len(m.updated) == 0 {
		search.Most = 1
	}
	return search
}

func (m *merger) load(ctx context.Context, g group) ([]stored, error) {
	members := make([]stored, len(g.keys))
	if m.blind {
		return members, nil
	}
	return members, m.conn.Find(ctx, m.search(), g.keys, func(key int, row db.Row) error {
		members[key].note(row)
		return nil
	})
}

// decide gives an item's change, whose Form is nil if there is nothing to send, and brings s up to date.
func (m *merger) decide(r *item, member int, s *stored) db.Change {
	verb, acts := db.Updates, true
	if m.operation != nil {
		verb, acts = m.operation(r)
	} else if m.inserts && !s.exists {
		verb = db.Inserts
	}
	if !m.blind && (m.operation == nil || verb != db.Inserts) {
		r.looked = 1
	}
	change := db.Change{Key: r.key, Member: member, Cells: pick(r.values, m.updated)}
	switch r.found = s.exists || m.blind; {
	case !acts:
	case verb == db.Inserts:
		*s = stored{exists: true, cells: change.Cells, mixed: s.exists && (s.mixed || m.differs(s, change.Cells, nil))}
		change.Form, change.Cells, r.inserted = &m.insert, r.values, 1
	case !r.found && m.missing != "":
		r.rejection = m.notFound(r)
	case !r.found:
	case verb == db.Deletes:
		change.Form, change.Ordered, r.updated, *s = &m.remove, m.clashes, 1, stored{}
	case len(m.updated) > 0 && (m.blind || s.mixed || m.differs(s, change.Cells, nil)):
		change.Ordered = m.contested != nil && (m.blind || s.mixed || m.differs(s, change.Cells, m.contested))
		change.Form, r.updated, *s = &m.update, 1, stored{exists: true, cells: change.Cells}
	}
	if member < 0 && verb != db.Inserts {
		change.Form = nil
	}
	return change
}

// differs reports whether an update would change any column, or any of those at the given places.
func (m *merger) differs(s *stored, cells db.Row, places []int) bool {
	for i := range cells {
		if (places == nil || slices.Contains(places, i)) && !m.same(&m.update.Columns[i], s.cells[i], cells[i]) {
			return true
		}
	}
	return false
}

func pick(row db.Row, places []int) db.Row {
	if n := len(places); n > 0 && places[n-1]-places[0] == n-1 {
		return row[places[0] : places[n-1]+1]
	}
	picked := make(db.Row, len(places))
	for i, place := range places {
		picked[i] = row[place]
	}
	return picked
}

func (m *merger) notFound(r *item) *engine.Rejection {
	var names []string
	for _, ref := range m.keyRefs {
		names = append(names, ref.Field.Name)
	}
	return &engine.Rejection{
		Code: m.missing, Fields: strings.Join(names, ", "),
		Message: fmt.Sprintf("table %s has no row for %s", m.match.Table.Name, m.describeKey(r)),
	}
}

// merge runs a merger on one table.
func (l *Link) merge(ctx context.Context, port *engine.Port, t *task, describe func(context.Context) (*merger, error)) error {
	t.start = func(ctx context.Context) error {
		m, err := describe(ctx)
		if err == nil {
			t.convert, t.apply, t.irreversible = m.convert, m.apply, m.match.Table.NoRollback
			t.noRollback = m.match.Table.NoRollback
		}
		return err
	}
	return l.work(ctx, port, t)
}

// foundFlags gives the column that tells whose keys were found.
func foundFlags(b *batch.Batch, items []item) (*batch.Batch, error) {
	found := batch.Of(make([]bool, len(items))...)
	for row := range items {
		found.Values[row] = items[row].found
	}
	return b.Append(found), nil
}
