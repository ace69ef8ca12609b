package purge

import (
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// target is a section of the archive, and its table as it is now.
type target struct {
	section record.Section
	number  int // of the section, or -1 for a table that only the undo's triggers have changed
	table   *db.Table

	columns  []db.Column // the archived ones that the table still has; rows are cut down to these
	sources  []int       // their places in the archive
	stored   []int       // the places in columns of those that can be inserted
	compared []int       // those of the stored ones that have kept their type
	identity []int
	// referrers are the foreign keys to the table, and references those from it to other tables of the undo.
	referrers, references []foreignKey

	changes []string // how the table differs from the section
	lossy   bool     // some of those changes keep rows from coming back as they were
}

// foreignKey is one end of a foreign key.
type foreignKey struct {
	name   string // the same at both ends
	parent db.TableName
	places []int
}

func newTarget(section record.Section, number int, table *db.Table) *target {
	t := &target{section: section, number: number, table: table}
	t.matchColumns()
	t.identity = t.places(table.Identity())
	if t.identity == nil && table.IsUnique(table.PrimaryKey) {
		t.identity = t.places(table.PrimaryKey) // SQLite's may hold nulls; see restorer.read
	}
	for _, fk := range table.ReferencedBy {
		if places := t.places(fk.ParentColumns); places != nil {
			t.referrers = append(t.referrers, foreignKey{fk.Child.String() + "/" + fk.Name, table.TableName, places})
		}
	}
	return t
}

// matchColumns compares the archived columns with the table's.
func (t *target) matchColumns() {
	label := t.section.Label
	for i, was := range t.section.Columns {
		at := slices.Index(t.table.ColumnNames(), was.Name)
		if at < 0 {
			t.changes = append(t.changes, fmt.Sprintf("column %s of %s is gone", was.Name, label))
			t.lossy = t.lossy || !was.Generated
			continue
		}
		now := t.table.Columns[at]
		same := now.Type == was.Type && now.Generated == was.Generated
		if !same {
			t.changes = append(t.changes, fmt.Sprintf("column %s of %s was %s, and is now %s", was.Name, label, was.Type, now.Type))
			t.lossy = true
		}
		if !now.Generated {
			t.stored = append(t.stored, len(t.columns))
		}
		if !now.Generated && same {
			t.compared = append(t.compared, len(t.columns))
		}
		t.columns = append(t.columns, now)
		t.sources = append(t.sources, i)
	}
	isArchived := func(c db.Column) bool { return t.places([]string{c.Name}) != nil }
	for i, now := range t.table.Columns {
		switch later := t.table.Columns[i+1:]; {
		case isArchived(now):
		case t.table.AddsColumnsLast && slices.ContainsFunc(later, isArchived):
			t.changes = append(t.changes, fmt.Sprintf("column %s of %s may be an archived one that was renamed, whose name another has taken", now.Name, label))
			t.lossy = true
		default:
			t.changes = append(t.changes, fmt.Sprintf("column %s of %s is new, and gets its default", now.Name, label))
		}
	}
}

// mayHaveTriggers reports whether writing a row of the table can do more than that.
func (t *target) mayHaveTriggers() bool { return t.table.Triggered || t.table.HiddenTriggers }

// link notes the foreign keys from t to parent's table.
func (t *target) link(parent *target) {
	for _, fk := range parent.table.ReferencedBy {
		key := foreignKey{fk.Child.String() + "/" + fk.Name, parent.table.TableName, t.places(fk.Columns)}
		known := slices.ContainsFunc(t.references, func(k foreignKey) bool { return k.name == key.name })
		if fk.Child == t.table.TableName && key.places != nil && !known {
			t.references = append(t.references, key)
		}
	}
}

// places returns where the named columns are in a row, or nil if one is not there.
func (t *target) places(names []string) (places []int) {
	for _, name := range names {
		column, err := t.table.Column(name)
		if err != nil {
			return nil
		}
		at := slices.IndexFunc(t.columns, func(c db.Column) bool { return c.Name == column.Name })
		if at < 0 {
			return nil
		}
		places = append(places, at)
	}
	return places
}

// current cuts an archived row down to the columns that the table still has.
func (t *target) current(row db.Row) db.Row {
	if len(t.sources) == len(row) {
		return row
	}
	return pick(row, t.sources)
}

func (t *target) selfReferences() (references []reference) {
	for _, from := range t.references {
		for _, to := range t.referrers {
			if from.name == to.name {
				references = append(references, reference{to.places, from.places})
			}
		}
	}
	return references
}

// matchOn finds rows by their cells at some places.
func (t *target) matchOn(places []int, rows []archivedRow) db.Match {
	m := db.Match{Table: t.table, Terms: db.EqualTerms(pick(t.columns, places)...)}
	for _, row := range rows {
		m.Keys = append(m.Keys, row.Key(places))
	}
	return m
}

// comparable returns the places of a row's cells that any database can test for equality.
func (t *target) comparable(row db.Row, except []int) (places []int) {
	const longest = 1000
	for i, column := range t.columns {
		plain := column.Kind != db.KindOther && column.Kind != db.KindFloat && column.Kind != db.KindFloat32 && column.Kind != db.KindBinary
		if plain && row[i] != nil && len(row[i]) < longest && !slices.Contains(except, i) {
			places = append(places, i)
		}
	}
	return places
}

// matchAlike finds the rows that have a row's comparable cells.
func (t *target) matchAlike(row db.Row, except []int) db.Match {
	generated := slices.DeleteFunc(upTo(len(t.columns)), func(place int) bool { return slices.Contains(t.stored, place) })
	return t.matchOn(t.comparable(row, slices.Concat(except, generated)), []archivedRow{{Row: row}})
}

// differences returns the places at which two rows differ.
func (t *target) differences(a, b db.Row) (places []int) {
	for _, place := range t.compared {
		if !a[place : place+1].Equal(b[place : place+1]) {
			places = append(places, place)
		}
	}
	return places
}

// id gives a text that tells a row from others: its key, or else all its cells.
func (t *target) id(row db.Row) string {
	if t.identity != nil {
		return row.Key(t.identity).ID()
	}
	return t.content(row)
}

func (t *target) content(row db.Row) string { return string(db.AppendLine(nil, pick(row, t.compared))) }

func (t *target) columnNames(places []int) string {
	var names []string
	for _, place := range places {
		names = append(names, t.columns[place].Name)
	}
	return strings.Join(names, ", ")
}

func (t *target) name(conn *db.Conn, row db.Row) string {
	return nameRow(conn, t.section.Label, t.columns, t.identity, row)
}

// nameRow tells the user which row is meant: by its key, or else by its first cells.
func nameRow(conn *db.Conn, label string, columns []db.Column, identity []int, row db.Row) string {
	places := slices.DeleteFunc(slices.Clone(identity), func(place int) bool { return place >= len(row) || columns[place].Type == "" })
	if len(places) == 0 {
		places = upTo(min(3, len(row), len(columns)))
	}
	var parts []string
	for _, i := range places {
		if row[i] != nil && columns[i].Name != "" {
			parts = append(parts, columns[i].Name+" = "+value.Quote(conn.Display(&columns[i], row[i])))
		}
	}
	return label + " (" + strings.Join(parts, ", ") + ")"
}

// orphans holds, for each foreign key, the parents that did not come back. Their children must stay away too, or they
// would belong to whichever row has since taken the parent's place.
type orphans map[[2]string]bool

func (o orphans) add(t *target, row db.Row) {
	for _, fk := range t.referrers {
		if key := row.Key(fk.places); key != nil {
			o[[2]string{fk.name, key.ID()}] = true
		}
	}
}

func (o orphans) has(t *target, row db.Row) bool {
	return len(o) > 0 && slices.ContainsFunc(t.references, func(fk foreignKey) bool {
		key := row.Key(fk.places)
		return key != nil && o[[2]string{fk.name, key.ID()}]
	})
}
