package database

import (
	"cmp"
	"slices"
	"strings"

	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/load/kettle"
	"gooseneck/internal/purge"
)

// Pair is a column, and the field that goes with it.
type Pair struct {
	Column string `setting:"required,short" doc:"The table's column."`
	Field  string `role:"field" doc:"The field that goes with it. The default is the one named like the column."`
}

func (p Pair) field() string { return cmp.Or(p.Field, p.Column) }

// Criterion compares a column with a field.
type Criterion struct {
	Pair
	Condition comparison `default:"=" doc:"How to compare; the column is on the left. With '= or null', null matches null."`
	To        string     `role:"field" doc:"For between, the field that holds the upper end."`
}

type comparison db.Condition

// Choices lists the comparisons.
func (comparison) Choices() []string { return append(db.Equal.Choices(), string(db.EqualOrNull)) }

// UnmarshalText reads any spelling of a comparison.
func (c *comparison) UnmarshalText(text []byte) error {
	if strings.EqualFold(strings.TrimSpace(string(text)), string(db.EqualOrNull)) {
		*c = comparison(db.EqualOrNull)
		return nil
	}
	return (*db.Condition)(c).UnmarshalText(text)
}

func (c Criterion) fields() []string {
	return purge.Key{Column: c.Column, Field: c.Field, Condition: db.Condition(c.Condition), To: c.To}.Fields()
}

// Assignment is a column to write.
type Assignment struct {
	Pair
	InsertOnly bool `doc:"Writes the column in new rows, and leaves it alone in others."`

	dateOnly bool
	implied  bool // by a field of that name
}

// Committing is the part of a step's settings that sizes its transactions.
type Committing struct {
	Commit purge.Commit `default:"auto" doc:"How many rows a transaction takes: a number, row, all, or auto, which is 10,000."`
}

// layout says which fields meet which columns.
type layout struct {
	in            value.Fields
	keys          []Criterion
	values        []Assignment
	fullPrecision bool
	repeats       bool // a column may have several values, for different statements
}

// check finds the fields that are missing, which needs no database.
func (l layout) check() error {
	var names []string
	for _, key := range l.keys {
		names = append(names, key.fields()...)
	}
	for _, v := range l.values {
		names = append(names, v.field())
	}
	for _, name := range names {
		if _, err := l.in.Find(name); err != nil {
			return err
		}
	}
	return nil
}

// everyField pairs each field, but for some, with the column of its name.
func everyField(in value.Fields, except ...string) (all []Assignment) {
	for _, f := range in {
		if !slices.ContainsFunc(except, func(name string) bool { return strings.EqualFold(name, f.Name) }) {
			all = append(all, Assignment{Pair: Pair{Column: f.Name}, implied: true})
		}
	}
	return all
}

func assignments(pairs []Pair) (all []Assignment) {
	for _, pair := range pairs {
		all = append(all, Assignment{Pair: pair})
	}
	return all
}

func criteria(pairs []Pair, condition db.Condition) (all []Criterion) {
	for _, pair := range pairs {
		all = append(all, Criterion{Pair: pair, Condition: comparison(condition)})
	}
	return all
}

// readLookup maps the connection, table and keys of a Kettle step that has them under lookup.
func readLookup(m *kettle.Map) {
	m.Connection("connection")
	m.Identifier("schema", "lookup/schema")
	m.Identifier("table", "lookup/table")
	conditions := map[string]string{"": "=", "= ~NULL": string(db.EqualOrNull)}
	for _, name := range db.Equal.Choices() {
		var condition db.Condition
		_ = condition.UnmarshalText([]byte(name)) // it is one of the choices
		conditions[string(condition)], conditions[name] = name, name
	}
	m.List("keys", "lookup/key", func(k *kettle.Map) {
		k.Cosmetic("name", "name2")
		condition := db.Condition(strings.ToLower(strings.TrimSpace(k.Get("condition"))))
		k.Column("column", "field")
		if condition.Values() > 0 {
			readField(k, "name", "field")
		}
		k.Enum("condition", "condition", conditions)
		if condition == db.Between {
			k.Literal("to", "name2")
		}
	})
	if !m.Has("lookup/key") {
		m.Refuse("lookup", "it has no key")
	}
}

// readField maps the field of a Pair, unless it is named like the column.
func readField(m *kettle.Map, tag, columnTag string) {
	if !strings.EqualFold(m.Get(tag), m.Get(columnTag)) {
		m.Literal("field", tag)
	}
}

// readColumns maps a list of columns with their fields. An empty one would mean all fields here, so it is refused.
func readColumns(m *kettle.Map, key, path, columnTag, fieldTag string, more func(*kettle.Map)) {
	m.List(key, path, func(c *kettle.Map) {
		c.Column("column", columnTag)
		readField(c, fieldTag, columnTag)
		more(c)
	})
	if m.Settings().Get(key) == nil {
		m.Refuse(path, "the list is empty")
	}
}
