package database

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
)

// target is a layout that has met its table.
type target struct {
	*Link
	match   db.Match
	columns []db.Column                      // one for each value
	check   func(*batch.Batch, []item) error // a step's own part of converting, or nil

	keyRefs, valueRefs []batch.Ref
	keyConverters      []db.KeyConverter
	valueConverters    []db.ValueConverter
	valueChecks        []db.ValueCheck // each may be nil
}

// column finds a column, to be read in the form in which it is written.
func column(table *db.Table, name string) (db.Column, error) {
	c, err := table.Column(name)
	if err != nil {
		return db.Column{}, err
	}
	found := *c
	if found.Kind == db.KindTimestamp {
		found.Read = ""
	}
	return found, nil
}

func (l *Link) newTarget(table *db.Table, given layout) (*target, error) {
	t := &target{Link: l, match: db.Match{Table: table}}
	for _, key := range given.keys {
		if err := t.addKey(given.in, key); err != nil {
			return nil, err
		}
	}
	for _, v := range given.values {
		if lower := strings.ToLower(v.Column); v.implied && l.conn.Config.FoldNames && slices.Contains(table.ColumnNames(), lower) {
			v.Column, v.Field = lower, v.Column
		}
		c, err := column(table, v.Column)
		if err != nil {
			return nil, err
		}
		if !given.repeats && slices.ContainsFunc(t.columns, func(other db.Column) bool { return other.Name == c.Name }) {
			return nil, fmt.Errorf("column %s is given two values; keep one", c.Name)
		}
		ref, err := l.env.Field(given.in, v.field())
		if err != nil {
			return nil, err
		}
		t.readAsWritten(&c, ref.Field)
		stored := &c
		// To Kettle, a Date of precision 1 is a day.
		if isDay := ref.Field.Type == value.Date && ref.Field.Precision == 1 && l.conn.Config.LocalTimes; isDay || v.dateOnly && ref.Field.Type.IsTime() {
			stored = &db.Column{Kind: db.KindDate}
		} else if given.fullPrecision {
			ref.Field.Precision = -1
		}
		convert, err := l.conn.NewValueConverter(ref.Field, stored)
		if err != nil {
			return nil, err
		}
		t.columns = append(t.columns, c)
		t.valueRefs = append(t.valueRefs, ref)
		t.valueConverters = append(t.valueConverters, convert)
		t.valueChecks = append(t.valueChecks, l.conn.NewValueCheck(ref.Field, stored))
	}
	return t, nil
}

// readAsWritten makes MySQL's TIMESTAMP be read as an instant if a field writes it as one.
func (t *target) readAsWritten(c *db.Column, f value.Field) {
	if own, err := t.match.Table.Column(c.Name); err == nil && f.Type.IsTime() && t.conn.HoldsInstants(c) {
		c.Read = own.Read
	}
}

func (t *target) addKey(in value.Fields, key Criterion) error {
	c, err := column(t.match.Table, key.Column)
	if err != nil {
		return err
	}
	condition := db.Condition(key.Condition)
	term := db.NewTerm(c, condition)
	if condition == db.EqualOrNull {
		term = db.NewTerm(c, db.Equal)
	}
	for _, name := range key.fields() {
		ref, err := t.env.Field(in, name)
		if err != nil {
			return err
		}
		convert, err := t.conn.NewKeyConverter(ref.Field, term, t.env.Conventions)
		if err != nil {
			return err
		}
		t.keyRefs = append(t.keyRefs, ref)
		t.keyConverters = append(t.keyConverters, convert)
	}
	term.Condition = condition
	t.match.Terms = append(t.match.Terms, term)
	return nil
}

// convert gives each item its key and its values, or a fault.
func (t *target) convert(_ context.Context, b *batch.Batch, items []item) error {
	note := func(ref batch.Ref, faults []batch.Fault) {
		for _, fault := range faults {
			items[fault.Row].fault = fmt.Errorf("field %q: %w", ref.Field.Name, fault.Err)
		}
	}
	var cells []*batch.Strings
	for i, ref := range t.keyRefs {
		values, faults := ref.Try(b)
		note(ref, faults)
		if texts, isText := values.(*batch.Strings); isText && ref.Field.Type == value.String && !ref.Field.Trim.IsNone() {
			values, _ = batch.Each(func(text string) (string, error) { return ref.Field.Trim.Apply(text), nil })(texts)
		}
		keys, faults := t.keyConverters[i](values)
		note(ref, faults)
		cells = append(cells, keys)
	}
	for i, ref := range t.valueRefs {
		values, faults := ref.Try(b)
		note(ref, faults)
		if check := t.valueChecks[i]; check != nil {
			note(ref, check(values))
		}
		cells = append(cells, t.valueConverters[i](values))
	}
	for i, row := range db.Rows(b.Len, cells) {
		items[i].key = row[:len(t.keyRefs)]
		items[i].values = row[len(t.keyRefs):]
	}
	if t.check != nil {
		return t.check(b, items)
	}
	return nil
}

// same reports whether a stored cell has the value of a new one.
func (t *target) same(c *db.Column, stored, given []byte) bool {
	if t.env.Conventions.EmptyIsNull && len(stored) == 0 && len(given) == 0 {
		return true
	}
	return t.conn.Same(c, stored, given)
}

// holdsKey reports whether a row that is written with an item's values is found by its key, and by no other.
// The values are those of the columns at the given places.
func (t *target) holdsKey(r *item, places []int) bool {
	for i, place := range places {
		if place < 0 {
			continue
		}
		c, cell := &t.columns[place], r.values[place]
		if !t.conn.Same(c, r.key[i], cell) || c.Serial && (cell == nil || string(cell) == "0") {
			return false
		}
	}
	return true
}

// storesOwnKey tells the items whose effect can be foreseen, where the first values are the key's own.
func (t *target) storesOwnKey() func(*item) bool {
	foreseeable := t.match.CanGroup() && !t.match.Table.IsReactive()
	places := make([]int, len(t.keyRefs))
	for i := range places {
		places[i] = i
	}
	return func(r *item) bool { return foreseeable && t.holdsKey(r, places) }
}

// group is items that are dealt with together, with those of one key marked as one member.
type group struct {
	items   []item
	members []int // -1 for a key that matches nothing
	keys    []db.Row
}

// inGroups sorts items into members, as many at a time as it can. One that is not sociable is a group by itself.
func (t *target) inGroups(ctx context.Context, items []item, sociable func(*item) bool, do func(group) error) (err error) {
	keys := make([]db.Row, len(items))
	for i := range items {
		keys[i] = items[i].key
	}
	for run := 0; len(items) > 0 && err == nil; {
		for run < len(items) && sociable(&items[run]) {
			run++
		}
		var g group
		if g.members, g.keys, err = t.conn.Members(ctx, t.match, keys[:max(run, 1)]); err == nil {
			n := len(g.members)
			g.items = items[:n]
			items = items[n:]
			keys = keys[n:]
			run = max(0, run-n)
			err = do(g)
		}
	}
	return err
}

func anyItem(*item) bool { return true }
func noItem(*item) bool  { return false }

// send sends changes, except in a preview.
func (l *Link) send(ctx context.Context, changes *db.Changes) error {
	if l.env.Preview {
		*changes = db.Changes{}
		return nil
	}
	return l.conn.Send(ctx, changes)
}

// textsOf binds a field, to be read as text.
func textsOf(env *engine.Env, in value.Fields, name string) (func(*batch.Batch) (*batch.Strings, error), error) {
	ref, err := env.Field(in, name)
	if err != nil {
		return nil, err
	}
	format, err := batch.NewFormatter(ref.Field, env.Conventions)
	return func(b *batch.Batch) (*batch.Strings, error) {
		values, err := ref.Read(b)
		if err != nil {
			return nil, err
		}
		return format.Texts(values), nil
	}, err
}

// describeKey shows an item's key in a message.
func (t *target) describeKey(r *item) string {
	var parts []string
	for i, cell := range r.key {
		shown := "null"
		if cell != nil {
			shown = value.Quote(t.conn.Display(&db.Column{}, cell))
		}
		parts = append(parts, t.keyRefs[i].Field.Name+" "+shown)
	}
	return strings.Join(parts, ", ")
}
