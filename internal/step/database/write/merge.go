package write

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/dbstep"
)

// merger writes rows by their keys. It reads what a chunk's keys have in the table, works out in memory what one
// statement a row would do, and sends that as sets. Where it cannot foresee the table, it takes a row at a time.
type merger struct {
	*dbstep.Target
	policy
	insert, update, remove db.Statement
	updated                []int // the places of the values that an update writes
	// inserted and reset give, for each cell of a key, the place of the value that an insert or an update puts in its
	// column, or -1.
	inserted, reset []int
	predictable     bool  // but for what the table itself does
	uniquePlaces    []int // the places, among the updated, of columns in which rows of different keys can clash
	writesUnique    bool  // some written column is like that

	streamer db.Streamer // nil unless it is worth betting that a reactive table leaves other keys' rows alone
}

// policy is what a step wants done with a row.
type policy struct {
	// operation is nil where a row is to be updated or, if inserts is set and its key is missing, inserted.
	operation   func(*dbstep.Item) (verb db.Verb, acts bool)
	inserts     bool
	skipsLookup bool   // update and delete without looking
	missingCode string // the code that rejects a row whose key is not found; "" lets it pass
}

func newMerger(l *dbstep.Link, table *db.Table, given dbstep.Layout, p policy) (*merger, error) {
	if given.Keys == nil {
		if len(table.PrimaryKey) == 0 {
			return nil, fmt.Errorf("table %s has no primary key; say which keys to use", table.Name)
		}
		for _, name := range table.PrimaryKey {
			given.Keys = append(given.Keys, dbstep.Criterion{Pair: dbstep.Pair{Column: name}, Condition: dbstep.Comparison(db.Equal)})
		}
	}
	t, err := l.NewTarget(table, given)
	if err != nil {
		return nil, err
	}
	m := &merger{
		Target: t, policy: p, predictable: t.Match.CanGroup() && len(t.Match.Terms) == len(t.Match.ColumnNames()),
		insert: db.Statement{Verb: db.Inserts, Match: t.Match, Columns: t.Columns},
		update: db.Statement{Verb: db.Updates, Match: t.Match}, remove: db.Statement{Verb: db.Deletes, Match: t.Match},
	}
	if t.Match.CanStream() && !l.Env.Preview {
		m.streamer, _ = l.Conn.Dialect.(db.Streamer)
	}
	keyNames := t.Match.ColumnNames()
	for i, c := range t.Columns {
		m.writesUnique = m.writesUnique || isInOtherUniqueIndex(table, c.Name, keyNames)
		if !given.Values[i].InsertOnly {
			if isInOtherUniqueIndex(table, c.Name, keyNames) {
				m.uniquePlaces = append(m.uniquePlaces, len(m.updated))
			}
			m.updated = append(m.updated, i)
			m.update.Columns = append(m.update.Columns, c)
		}
	}
	for _, name := range keyNames {
		place := slices.IndexFunc(t.Columns, func(c db.Column) bool { return c.Name == name })
		m.inserted = append(m.inserted, place)
		if !slices.Contains(m.updated, place) {
			place = -1
		}
		m.reset = append(m.reset, place)
	}
	m.predictable = m.predictable && (!p.inserts || !slices.Contains(m.inserted, -1))
	return m, nil
}

// isInOtherUniqueIndex reports whether a column is in a unique index that does not hold all the key's columns.
func isInOtherUniqueIndex(table *db.Table, name string, keyNames []string) bool {
	return !slices.Contains(keyNames, name) && slices.ContainsFunc(table.Indexes, func(index db.Index) bool {
		lacksKey := slices.ContainsFunc(keyNames, func(key string) bool { return !slices.Contains(index.Columns, key) })
		return index.Unique && lacksKey && slices.Contains(index.Columns, name)
	})
}

func (m *merger) apply(ctx context.Context, items []dbstep.Item) error {
	// A row that moves to another key, or may get a generated one, goes alone.
	staysPut := func(r *dbstep.Item) bool { return m.HoldsKey(r, m.reset) && (!m.inserts || m.HoldsKey(r, m.inserted)) }
	sociable := func(r *dbstep.Item) bool { return m.predictable && staysPut(r) }
	do := m.applySets
	if m.Match.Table.IsReactive() && m.streamer != nil {
		do = m.applyStreamed
	} else if m.Match.Table.IsReactive() {
		sociable = dbstep.NeverGroup
	}
	return m.InGroups(ctx, items, sociable, func(g dbstep.Group) error { return do(ctx, g) })
}

func (m *merger) applySets(ctx context.Context, g dbstep.Group) error {
	members, err := m.load(ctx, g)
	if err != nil {
		return err
	}
	var changes db.Changes
	for i, member := range g.Members {
		state := &storedRows{}
		if member >= 0 {
			state = &members[member]
		}
		if change := m.decide(&g.Items[i], member, state); change.Statement != nil {
			changes.Add(change)
		}
	}
	return m.Send(ctx, &changes)
}

// storedRows is what the rows of one key hold in the columns that an update writes.
type storedRows struct {
	exists bool
	cells  db.Row
	mixed  bool // they differ from each other
}

func (s *storedRows) note(cells db.Row) {
	if s.exists {
		s.mixed = s.mixed || !s.cells.Equal(cells)
	} else {
		*s = storedRows{exists: true, cells: cells.Clone()}
	}
}

func (m *merger) search() db.Search {
	search := db.Search{Match: m.Match, Columns: m.update.Columns}
	if len(m.updated) == 0 {
		search.Most = 1
	}
	return search
}

func (m *merger) load(ctx context.Context, g dbstep.Group) ([]storedRows, error) {
	members := make([]storedRows, len(g.Keys))
	if m.skipsLookup {
		return members, nil
	}
	return members, m.Conn.Find(ctx, m.search(), g.Keys, func(key int, row db.Row) error {
		members[key].note(row)
		return nil
	})
}

// decide gives an item's change, whose Form is nil if there is nothing to send, and brings s up to date.
func (m *merger) decide(r *dbstep.Item, member int, s *storedRows) db.Change {
	verb, acts := db.Updates, true
	if m.operation != nil {
		verb, acts = m.operation(r)
	} else if m.inserts && !s.exists {
		verb = db.Inserts
	}
	if !m.skipsLookup && (m.operation == nil || verb != db.Inserts) {
		r.LookedUp = 1
	}
	change := db.Change{Key: r.Key, Member: member, Cells: dbstep.Pick(r.Values, m.updated)}
	switch r.Found = s.exists || m.skipsLookup; {
	case !acts:
	case verb == db.Inserts:
		*s = storedRows{exists: true, cells: change.Cells, mixed: s.exists && (s.mixed || m.differs(s, change.Cells, nil))}
		change.Statement = &m.insert
		change.Cells = r.Values
		r.Inserted = 1
	case !r.Found && m.missingCode != "":
		r.Rejection = m.notFound(r)
	case !r.Found:
	case verb == db.Deletes:
		change.Statement = &m.remove
		change.Ordered = m.writesUnique
		r.Updated = 1
		*s = storedRows{}
	case len(m.updated) > 0 && (m.skipsLookup || s.mixed || m.differs(s, change.Cells, nil)):
		change.Ordered = m.uniquePlaces != nil && (m.skipsLookup || s.mixed || m.differs(s, change.Cells, m.uniquePlaces))
		change.Statement = &m.update
		r.Updated = 1
		*s = storedRows{exists: true, cells: change.Cells}
	}
	if member < 0 && verb != db.Inserts {
		change.Statement = nil
	}
	return change
}

// differs reports whether an update would change any column, or any of those at the given places.
func (m *merger) differs(s *storedRows, cells db.Row, places []int) bool {
	for i := range cells {
		if (places == nil || slices.Contains(places, i)) && !m.SameValue(&m.update.Columns[i], s.cells[i], cells[i]) {
			return true
		}
	}
	return false
}

func (m *merger) notFound(r *dbstep.Item) *engine.Rejection {
	var names []string
	for _, ref := range m.KeyRefs {
		names = append(names, ref.Field.Name)
	}
	return &engine.Rejection{
		Code: m.missingCode, Fields: strings.Join(names, ", "),
		Message: fmt.Sprintf("table %s has no row for %s", m.Match.Table.Name, m.DescribeKey(r)),
	}
}

// merge runs a merger on one table.
func runMerge(ctx context.Context, l *dbstep.Link, port *engine.Port, t *dbstep.Task, describe func(context.Context) (*merger, error)) error {
	t.Start = func(ctx context.Context) error {
		m, err := describe(ctx)
		if err == nil {
			t.Convert = m.Convert
			t.Apply = m.apply
			t.NoRetry = m.Match.Table.NoRollback
			t.NoRollback = m.Match.Table.NoRollback
		}
		return err
	}
	return l.RunTask(ctx, port, t)
}

// foundFlags gives the column that tells whose keys were found.
func foundFlags(b *batch.Batch, items []dbstep.Item) (*batch.Batch, error) {
	found := batch.Of(make([]bool, len(items))...)
	for row := range items {
		found.Values[row] = items[row].Found
	}
	return b.Append(found), nil
}
