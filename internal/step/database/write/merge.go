package write

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/dbstep"
)

// merger writes rows by their keys. It reads what a chunk's keys have in the table, works out in memory what one
// statement a row would do, and sends that as sets. Where it cannot predict the table, it takes a row at a time.
type merger struct {
	*dbstep.Target
	policy
	insert, update, remove db.Statement

	updated []int // the places of the values that an update writes
	// These give, for each cell of a key, the place of the value that an insert or an update puts in its column, or -1.
	keyInInsert, keyInUpdate []int
	// uniquePlaces are the places, among the updated, of columns in which the rows of different keys can collide.
	uniquePlaces []int
	writesUnique bool // some column that is inserted or updated is of that kind

	predictable bool // the keys tell which rows a change touches, as long as the table has no triggers
	streams     bool // a table with triggers gets its changes as a stream; see merge_stream.go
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
	m.streams = t.Match.CanStream() && l.Conn.Traits().Streams && l.MayWrite() && !table.NoRollback
	keyNames := t.Match.ColumnNames()
	for i, c := range t.Columns {
		m.writesUnique = m.writesUnique || isInOtherUniqueIndex(table, c.Name, keyNames)
		// PostgreSQL refuses to update an identity column that is always generated, even to the value that it has.
		isOwnKey := func(key dbstep.Criterion) bool {
			return db.Condition(key.Condition) == db.Equal && strings.EqualFold(key.Column, c.Name) &&
				strings.EqualFold(key.FieldName(), given.Values[i].FieldName())
		}
		keepsItsNumber := p.inserts && c.Serial && slices.ContainsFunc(given.Keys, isOwnKey)
		if !given.Values[i].InsertOnly && !keepsItsNumber {
			if isInOtherUniqueIndex(table, c.Name, keyNames) {
				m.uniquePlaces = append(m.uniquePlaces, len(m.updated))
			}
			m.updated = append(m.updated, i)
			m.update.Columns = append(m.update.Columns, c)
		}
	}
	for _, name := range keyNames {
		place := slices.IndexFunc(t.Columns, func(c db.Column) bool { return c.Name == name })
		m.keyInInsert = append(m.keyInInsert, place)
		if !slices.Contains(m.updated, place) {
			place = -1
		}
		m.keyInUpdate = append(m.keyInUpdate, place)
	}
	m.predictable = m.predictable && (!p.inserts || !slices.Contains(m.keyInInsert, -1))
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
	canGroup, do := m.keepsItsKey, m.applySets
	if m.Match.Table.IsReactive() && m.streams {
		do = m.applyStreamed
	} else if m.Match.Table.IsReactive() {
		canGroup = dbstep.NeverGroup
	}
	return m.InGroups(ctx, items, canGroup, func(g dbstep.Group) error { return do(ctx, g) })
}

// keepsItsKey is false for a row that moves to another key, or may get a generated one. Such a row is sent alone.
func (m *merger) keepsItsKey(r *dbstep.Item) bool {
	return m.predictable && m.HoldsKey(r, m.keyInUpdate) && (!m.inserts || m.HoldsKey(r, m.keyInInsert))
}

func (m *merger) applySets(ctx context.Context, g dbstep.Group) error {
	members, wanted, err := m.load(ctx, g)
	if err != nil {
		return err
	}
	var changes db.Changes
	for i, member := range g.Members {
		r := &g.Items[i]
		state := &storedRows{}
		if member >= 0 {
			state = &members[member]
		}
		if change := m.decide(r, member, state, wanted[i]); change.Statement != nil {
			changes.Add(change)
		}
		r.NoteChanges(&changes)
		if r.Rejection != nil && m.Env.OnError == nil && m.Match.Table.NoRollback {
			break // the step ends at this row, and nothing could take back the rows after it
		}
	}
	return m.Send(ctx, &changes, g.Items)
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

// load reads what each member of a group has in the table. It also gives what each item wants there, in the columns
// that an update writes, and spelled as those would store it.
func (m *merger) load(ctx context.Context, g dbstep.Group) (members []storedRows, wanted []db.Row, err error) {
	members = make([]storedRows, len(g.Keys))
	wanted = make([]db.Row, len(g.Items))
	for i := range g.Items {
		wanted[i] = g.Items[i].Values.Pick(m.updated)
	}
	if m.skipsLookup {
		return members, wanted, nil
	}
	err = m.Conn.Find(ctx, m.search(), g.Keys, func(key int, row db.Row) error {
		members[key].note(row)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	occurrences := make([]int32, len(members))
	for _, member := range g.Members {
		if member >= 0 {
			occurrences[member]++
		}
	}
	err = m.AsStored(ctx, m.update.Columns, wanted, func(item, column int) bool {
		member := g.Members[item]
		if member < 0 || !m.writesValues(&g.Items[item]) {
			return false
		}
		if !members[member].exists { // a new key is compared with nothing, unless it comes again
			return m.inserts && occurrences[member] > 1
		}
		return !m.SameValue(&m.update.Columns[column], members[member].cells[column], wanted[item][column])
	})
	return members, wanted, err
}

// writesValues is false for an item that is to be deleted or passed over, whose values need not even be valid.
func (m *merger) writesValues(r *dbstep.Item) bool {
	if m.operation == nil {
		return true
	}
	verb, acts := m.operation(r)
	return acts && verb != db.Deletes
}

// decide gives an item's change, whose Statement is nil if there is nothing to send, and brings s up to date.
func (m *merger) decide(r *dbstep.Item, member int, s *storedRows, wanted db.Row) db.Change {
	verb, acts := db.Updates, true
	if m.operation != nil {
		verb, acts = m.operation(r)
	} else if m.inserts && !s.exists {
		verb = db.Inserts
	}
	if !m.skipsLookup && (m.operation == nil || verb != db.Inserts) {
		r.LookedUp = 1
	}
	change := db.Change{Key: r.Key, Member: member, Cells: r.Values.Pick(m.updated)}
	r.Found = s.exists || m.skipsLookup
	switch {
	case !acts:
	case verb == db.Inserts:
		*s = storedRows{exists: true, cells: wanted, mixed: s.exists && (s.mixed || m.differs(s, wanted, nil))}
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
	case len(m.updated) > 0 && (m.skipsLookup || s.mixed || m.differs(s, wanted, nil)):
		change.Ordered = m.uniquePlaces != nil && (m.skipsLookup || s.mixed || m.differs(s, wanted, m.uniquePlaces))
		change.Statement = &m.update
		r.Updated = 1
		*s = storedRows{exists: true, cells: wanted}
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

// mergeInto is a step that merges its rows into one table.
type mergeInto struct {
	link   *dbstep.Link
	table  db.TableName
	layout dbstep.Layout
	bind   func(*db.Table) (*merger, error)
}

func (s mergeInto) inspect(ctx context.Context) error {
	return s.link.InspectTable(ctx, s.table, s.layout, func(table *db.Table) error {
		_, err := s.bind(table)
		return err
	})
}

func (s mergeInto) run(ctx context.Context, port *engine.Port, t *dbstep.Task) error {
	t.StartsWithoutRows = s.layout.Create && len(s.layout.Values) > 0
	swaps := new(swapper)
	t.Start = func(ctx context.Context) error {
		table, err := s.link.TableFor(ctx, s.table, s.layout)
		if err != nil {
			return err
		}
		m, err := s.bind(table)
		if err != nil {
			return err
		}
		t.Convert = m.Convert
		t.Apply = m.apply
		t.WritesTo(m.Match.Table)
		if s.layout.Swaps {
			swaps, err = newSwapper(ctx, m)
			t.Apply = swaps.apply
		}
		return err
	}
	if err := s.link.RunTask(ctx, port, t); err != nil {
		return err
	}
	if err := swaps.finish(); err != nil {
		return err
	}
	return s.link.FinishTables(ctx)
}
