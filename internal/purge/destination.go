package purge

import (
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// destination is the table that the rows of one section go back to, as that table is now. It maps the archived columns
// to the present ones.
type destination struct {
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

// foreignKey is one end of a foreign key: the places of its columns in a row of either the parent or the child.
type foreignKey struct {
	name   string // the same at both ends
	parent db.TableName
	places []int
}

func newDestination(section record.Section, number int, table *db.Table) *destination {
	d := &destination{section: section, number: number, table: table}
	d.matchColumns()
	d.identity = d.places(table.Identity())
	if d.identity == nil && table.IsUnique(table.PrimaryKey) {
		d.identity = d.places(table.PrimaryKey) // SQLite's may hold nulls; see restorer.read
	}
	for _, fk := range d.incomingKeys() {
		if places := d.places(fk.ParentColumns); places != nil {
			d.referrers = append(d.referrers, foreignKey{fk.Child.String() + "/" + fk.Name, table.TableName, places})
		}
	}
	return d
}

// incomingKeys returns the table's foreign keys, and the relations to it that the delete's rules declared.
func (d *destination) incomingKeys() []db.ForeignKey {
	keys := slices.Clone(d.table.ReferencedBy)
	for _, r := range d.section.Referrers {
		keys = append(keys, db.ForeignKey{Name: "rule " + r.Name, Child: r.Table, Columns: r.Columns, ParentColumns: r.To})
	}
	return keys
}

// matchColumns compares the archived columns with the table's.
func (d *destination) matchColumns() {
	label := d.section.Label
	for i, was := range d.section.Columns {
		at := slices.Index(d.table.ColumnNames(), was.Name)
		if at < 0 {
			d.changes = append(d.changes, fmt.Sprintf("column %s of %s is gone", was.Name, label))
			d.lossy = d.lossy || !was.Generated
			continue
		}
		now := d.table.Columns[at]
		same := now.Type == was.Type && now.Generated == was.Generated
		if !same {
			d.changes = append(d.changes, fmt.Sprintf("column %s of %s was %s, and is now %s", was.Name, label, was.Type, now.Type))
			d.lossy = true
		}
		if !now.Generated {
			d.stored = append(d.stored, len(d.columns))
		}
		if !now.Generated && same {
			d.compared = append(d.compared, len(d.columns))
		}
		d.columns = append(d.columns, now)
		d.sources = append(d.sources, i)
	}
	isArchived := func(c db.Column) bool { return d.places([]string{c.Name}) != nil }
	for i, now := range d.table.Columns {
		later := d.table.Columns[i+1:]
		switch {
		case isArchived(now):
		case d.table.AddsColumnsLast && slices.ContainsFunc(later, isArchived):
			d.changes = append(d.changes, fmt.Sprintf("column %s of %s may be an archived one that was renamed, "+
				"whose name another has taken", now.Name, label))
			d.lossy = true
		default:
			d.changes = append(d.changes, fmt.Sprintf("column %s of %s is new, and gets its default", now.Name, label))
		}
	}
}

// mayHaveTriggers reports whether the table has triggers, or may have some that this user cannot see.
func (d *destination) mayHaveTriggers() bool { return d.table.Triggered || d.table.HiddenTriggers }

// link notes the foreign keys from this table to parent's table.
func (d *destination) link(parent *destination) {
	for _, fk := range parent.incomingKeys() {
		key := foreignKey{fk.Child.String() + "/" + fk.Name, parent.table.TableName, d.places(fk.Columns)}
		known := slices.ContainsFunc(d.references, func(k foreignKey) bool { return k.name == key.name && k.parent == key.parent })
		if d.section.Holds(fk.Child) && key.places != nil && !known {
			d.references = append(d.references, key)
		}
	}
}

// places returns where the named columns are in a row, or nil if one is not there.
func (d *destination) places(names []string) (places []int) {
	for _, name := range names {
		column, err := d.table.Column(name)
		if err != nil {
			return nil
		}
		at := slices.IndexFunc(d.columns, func(c db.Column) bool { return c.Name == column.Name })
		if at < 0 {
			return nil
		}
		places = append(places, at)
	}
	return places
}

// current cuts an archived row down to the columns that the table still has.
func (d *destination) current(row db.Row) db.Row {
	if len(d.sources) == len(row) {
		return row
	}
	return pick(row, d.sources)
}

func (d *destination) selfReferences() (references []reference) {
	for _, from := range d.references {
		for _, to := range d.referrers {
			if from.name == to.name && from.parent == to.parent {
				references = append(references, reference{to.places, from.places})
			}
		}
	}
	return references
}

// matchOn finds rows by their cells at some places.
func (d *destination) matchOn(places []int, rows []archivedRow) db.Match {
	m := db.Match{Table: d.table, Terms: db.EqualTerms(pick(d.columns, places)...)}
	for _, row := range rows {
		m.Keys = append(m.Keys, row.Key(places))
	}
	return m
}

// comparable returns the places of a row's cells that any database can test for equality.
func (d *destination) comparable(row db.Row, except []int) (places []int) {
	const longest = 1000
	for i, column := range d.columns {
		plain := column.Kind != db.KindOther && column.Kind != db.KindFloat && column.Kind != db.KindFloat32 && column.Kind != db.KindBinary
		if plain && row[i] != nil && len(row[i]) < longest && !slices.Contains(except, i) {
			places = append(places, i)
		}
	}
	return places
}

// matchAlike finds the rows that have a row's comparable cells.
func (d *destination) matchAlike(row db.Row, except []int) db.Match {
	generated := slices.DeleteFunc(upTo(len(d.columns)), func(place int) bool { return slices.Contains(d.stored, place) })
	return d.matchOn(d.comparable(row, slices.Concat(except, generated)), []archivedRow{{Row: row}})
}

// differences returns the places at which two rows differ.
func (d *destination) differences(a, b db.Row) (places []int) {
	for _, place := range d.compared {
		if !a[place : place+1].Equal(b[place : place+1]) {
			places = append(places, place)
		}
	}
	return places
}

// id returns a text that tells a row from others: its key, or all its cells if the table has no key.
func (d *destination) id(row db.Row) string {
	if d.identity != nil {
		return row.Key(d.identity).ID()
	}
	return d.content(row)
}

func (d *destination) content(row db.Row) string {
	return string(db.AppendLine(nil, pick(row, d.compared)))
}

func (d *destination) columnNames(places []int) string {
	var names []string
	for _, place := range places {
		names = append(names, d.columns[place].Name)
	}
	return strings.Join(names, ", ")
}

func (d *destination) name(conn *db.Conn, row db.Row) string {
	return nameRow(conn, d.section.Label, d.columns, d.identity, row)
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

// orphanKey goes by the displayed values, because a child may hold its parent's number as text.
func orphanKey(conn *db.Conn, d *destination, fk foreignKey, row db.Row) (_ [2]string, isSet bool) {
	key := row.Key(fk.places)
	for i, cell := range key {
		key[i] = conn.Display(&d.columns[fk.places[i]], []byte(cell))
	}
	return [2]string{fk.parent.String() + "/" + fk.name, key.ID()}, key != nil
}

func (o orphans) add(conn *db.Conn, d *destination, row db.Row) {
	for _, fk := range d.referrers {
		if key, isSet := orphanKey(conn, d, fk, row); isSet {
			o[key] = true
		}
	}
}

func (o orphans) has(conn *db.Conn, d *destination, row db.Row) bool {
	return len(o) > 0 && slices.ContainsFunc(d.references, func(fk foreignKey) bool {
		key, isSet := orphanKey(conn, d, fk, row)
		return isSet && o[key]
	})
}
