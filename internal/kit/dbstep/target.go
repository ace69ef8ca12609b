package dbstep

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
)

// Target is a Layout that is bound to its table. It converts incoming rows to the table's keys and values.
type Target struct {
	*Link
	Match        db.Match
	Columns      []db.Column                      // one for each value
	AfterConvert func(*batch.Batch, []Item) error // a step's own part of converting, or nil

	KeyRefs, ValueRefs []batch.Ref
	keyConverters      []db.KeyConverter
	ValueConverters    []db.ValueConverter
	valueChecks        []db.ValueCheck // each may be nil
	lossChecks         []db.ValueCheck // the part of those that Layout.Create adds
}

// FindColumn finds a column, to be read in the form in which it is written.
func FindColumn(table *db.Table, name string) (db.Column, error) {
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

// NewTarget finds a layout's columns in a table, and compiles the conversion of each field.
func (l *Link) NewTarget(table *db.Table, given Layout) (*Target, error) {
	t := &Target{Link: l, Match: db.Match{Table: table}}
	for _, key := range given.Keys {
		if err := t.addKey(given.In, key); err != nil {
			return nil, err
		}
	}
	for _, v := range given.Values {
		if err := t.addValue(given, v); err != nil {
			return nil, err
		}
	}
	if given.Create && slices.ContainsFunc(t.Columns, func(c db.Column) bool { return c.Serial }) {
		l.serialsGiven = append(l.serialsGiven, t)
	}
	return t, nil
}

func (t *Target) addValue(given Layout, v Assignment) error {
	table, config := t.Match.Table, t.Conn.Config
	if lower := strings.ToLower(v.Column); v.implied && config.FoldNames && slices.Contains(table.ColumnNames(), lower) {
		v.Column, v.Field = lower, v.Column
	}
	c, err := FindColumn(table, v.Column)
	if err != nil {
		return err
	}
	if !given.AllowsRepeats && slices.ContainsFunc(t.Columns, func(other db.Column) bool { return other.Name == c.Name }) {
		return fmt.Errorf("column %s is given two values; keep one", c.Name)
	}
	ref, err := t.Env.Field(given.In, v.FieldName())
	if err != nil {
		return err
	}
	ref.Field = config.AsSent(ref.Field)
	t.readAsWritten(&c, ref.Field)
	ref.Field = c.OnItsClock(ref.Field)
	stored := &c
	isKettlesDay := ref.Field.Type == value.Date && ref.Field.Precision == 1 && config.LocalTimes
	if isKettlesDay || v.DateOnly && ref.Field.Type.IsTime() {
		stored = &db.Column{Kind: db.KindDate}
	} else if given.FullPrecision {
		ref.Field.Precision = -1
	}
	stored.TakesAllDigits = given.Create && stored.Kind == db.KindDecimal && !stored.Exact
	convert, err := t.Conn.NewValueConverter(ref.Field, stored)
	if err != nil {
		return err
	}
	t.Columns = append(t.Columns, c)
	t.ValueRefs = append(t.ValueRefs, ref)
	t.ValueConverters = append(t.ValueConverters, convert)
	var lossCheck db.ValueCheck
	if given.Create && !v.DateOnly {
		lossCheck = t.Conn.NewLossCheck(ref.Field, stored)
	}
	t.lossChecks = append(t.lossChecks, lossCheck)
	t.valueChecks = append(t.valueChecks, t.Conn.NewValueCheck(ref.Field, stored).And(lossCheck))
	return nil
}

// WouldLose reports whether the column at a place would change some of the values, where the layout forbids that.
func (t *Target) WouldLose(place int, values batch.Column) bool {
	return t.lossChecks[place] != nil && t.lossChecks[place](values) != nil
}

// readAsWritten makes MySQL's TIMESTAMP be read as an instant if a field writes it as one.
func (t *Target) readAsWritten(c *db.Column, f value.Field) {
	if own, err := t.Match.Table.Column(c.Name); err == nil && f.Type.IsTime() && t.Conn.HoldsInstants(c) {
		c.Read = own.Read
	}
}

func (t *Target) addKey(in value.Fields, key Criterion) error {
	c, err := FindColumn(t.Match.Table, key.Column)
	if err != nil {
		return err
	}
	condition := db.Condition(key.Condition)
	term := db.NewTerm(c, condition)
	if condition == db.EqualOrNull {
		term = db.NewTerm(c, db.Equal)
	}
	for _, name := range key.fields() {
		ref, err := t.Env.Field(in, name)
		if err != nil {
			return err
		}
		convert, err := t.Conn.NewKeyConverter(ref.Field, term, t.Env.Conventions)
		if err != nil {
			return err
		}
		t.KeyRefs = append(t.KeyRefs, ref)
		t.keyConverters = append(t.keyConverters, convert)
	}
	term.Condition = condition
	t.Match.Terms = append(t.Match.Terms, term)
	return nil
}

// Convert gives each item its key and its values, or a fault.
func (t *Target) Convert(_ context.Context, b *batch.Batch, items []Item) error {
	note := func(ref batch.Ref, faults []batch.Fault) {
		for _, fault := range faults {
			items[fault.Row].Fault = fmt.Errorf("field %q: %w", ref.Field.Name, fault.Err)
		}
	}
	var cells []*batch.Strings
	for i, ref := range t.KeyRefs {
		values, faults := ref.Try(b)
		note(ref, faults)
		if texts, isText := values.(*batch.Strings); isText && ref.Field.Type == value.String && !ref.Field.Trim.IsNone() {
			values, _ = batch.Each(func(text string) (string, error) { return ref.Field.Trim.Apply(text), nil })(texts)
		}
		keys, faults := t.keyConverters[i](values)
		note(ref, faults)
		cells = append(cells, keys)
	}
	for i, ref := range t.ValueRefs {
		values, faults := ref.Try(b)
		note(ref, faults)
		if check := t.valueChecks[i]; check != nil {
			note(ref, check(values))
		}
		cells = append(cells, t.ValueConverters[i](values))
	}
	for i, row := range db.Rows(b.Len, cells) {
		items[i].Key = row[:len(t.KeyRefs)]
		items[i].Values = row[len(t.KeyRefs):]
	}
	if t.AfterConvert != nil {
		return t.AfterConvert(b, items)
	}
	return nil
}

// SameValue reports whether a stored cell has the value of a new one.
func (t *Target) SameValue(c *db.Column, stored, given []byte) bool {
	if t.Env.Conventions.EmptyIsNull && len(stored) == 0 && len(given) == 0 {
		return true
	}
	if bytes.Equal(stored, given) || t.Env.Conventions.AreKettles() {
		return t.Conn.Same(c, stored, given)
	}
	// A column that converts nothing holds 1 and '1' as two values.
	return t.Conn.Same(c, stored, given) && t.Conn.TypedKeys(c, value.String) == nil
}

// HoldsKey reports whether a row that is written with an item's values is found by its key, and by no other.
// The values are those of the columns at the given places.
func (t *Target) HoldsKey(r *Item, places []int) bool {
	for i, place := range places {
		if place < 0 {
			continue
		}
		c, cell := &t.Columns[place], r.Values[place]
		if !t.Conn.Same(c, r.Key[i], cell) || c.Serial && (cell == nil || string(cell) == "0") {
			return false
		}
	}
	return true
}

// DescribeKey shows an item's key in a message.
func (t *Target) DescribeKey(r *Item) string {
	var parts []string
	for i, cell := range r.Key {
		shown := "null"
		if cell != nil {
			shown = value.Quote(t.Conn.Display(&db.Column{}, cell))
		}
		parts = append(parts, t.KeyRefs[i].Field.Name+" "+shown)
	}
	return strings.Join(parts, ", ")
}
