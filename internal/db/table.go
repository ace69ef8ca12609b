package db

import (
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/suggest"
)

// TableName names a table. For MySQL, the schema is the database.
type TableName struct {
	Catalog string `json:"catalog,omitempty"`
	Schema  string `json:"schema,omitempty"`
	Name    string `json:"name"`
}

func (n TableName) String() string { return strings.TrimPrefix(n.Schema+"."+n.Name, ".") }

// Table is what the catalogue says of a table.
type Table struct {
	TableName
	SQL           string // its name in a statement
	Columns       []Column
	PrimaryKey    []string
	Indexes       []Index
	RowID         []Column // hidden columns that tell rows apart within a transaction
	Triggered     bool     // some trigger or rule acts when its rows are written
	QuietInserts  bool     // none of those acts on an INSERT, as far as the dialect can tell
	SelfReferring bool     // by a foreign key
	NoRollback    bool     // as with MyISAM
	Filtered      bool     // row security hides some rows from the user
	Version       string   // see Auditor.Versions; only Conn.Examine sets it
	// Inheritance is nil unless other tables inherit from it.
	Inheritance *Inheritance
	// Partitioning is nil unless it has partitions or an Inheritance, and the server must be helped to choose among them.
	Partitioning *Partitioning
	Relations
	Hazards
}

// Relations is what a delete and its undo must know of a table, beyond its outline.
type Relations struct {
	ReferencedBy []ForeignKey // those that the database acts on
	Unenforced   []ForeignKey // the others
	Parts        []TableName  // its partitions, and the tables that inherit from it
	PartOf       []TableName  // the tables that have it among their Parts
	// The triggers that fire in this session. They hold rules too.
	DeleteTriggers, InsertTriggers, UpdateTriggers []string

	// InOrder names the columns in whose order the rows mostly lie, where the server's statistics tell.
	InOrder []string

	Rows      int64 // an estimate; -1 if there is none
	NoLocking bool  // the user may not lock its rows
}

// Hazards is what could keep a delete from being confirmed or undone.
type Hazards struct {
	IsView       bool   // or anything else whose rows are kept elsewhere
	Unrestorable string // why rows that are read from it cannot be put back exactly
	Constraints  []Constraint
	// AnyUnvalidated means that the catalogue allows for rows which break some constraint, listed above or not.
	AnyUnvalidated bool
	// HiddenKeys is a sentence on the foreign keys that the catalogue may be hiding from this user.
	HiddenKeys string
	// HiddenTriggers means that the table may have triggers which this user is not shown.
	HiddenTriggers bool
	// RewritesUpdates means that a trigger may change the values of an update with no trace in the counts.
	RewritesUpdates bool
	DefersTriggers  bool // some fire only at the commit
	// DeleteEscapes and InsertEscapes name a table that cannot roll back, and which the table's triggers use: the
	// first if a delete trigger may destroy rows there, the second if an insert or update trigger names it at all.
	DeleteEscapes, InsertEscapes string
	// OpaqueTriggers names, for the events DELETE, INSERT and UPDATE, a trigger that may delete or overwrite rows, on a
	// database that can neither count nor show them.
	OpaqueTriggers   map[string]string
	KeepsHistory     bool // the database keeps the rows that are deleted from it
	AbortsOnConflict bool // its definition is known to have no ON CONFLICT clause
	AddsColumnsLast  bool // no column can be put before another
	Unreadable       bool // by this user
	SchemaDenied     bool // the user may not use its schema
}

// Index is an index that covers all rows. Columns stops at its first expression.
type Index struct {
	Columns []string
	Unique  bool
}

// ForeignKey is a reference from a child table.
type ForeignKey struct {
	Name          string
	Child         TableName
	Columns       []string
	ParentColumns []string
	OnDelete      Action
	Cleared       []string // the columns that SetNull or SetDefault changes
	// Comparisons has one for each column, where the database need not compare them with a plain =.
	Comparisons []Comparison
	// Member is the one table whose rows it refers to. It is set only if the parent has an Inheritance.
	Member Member
}

// Comparison is how a foreign key compares a child's column with its parent's.
type Comparison struct {
	Operator string // empty for =
	Cast     string // the type that the child's column is first given, if any
	Overlaps bool   // the columns are periods, so a child may refer to several parents
}

// Action is what a foreign key does to a child row when its parent goes.
type Action string

// The actions. NO ACTION counts as Restrict.
const (
	Restrict   Action = "restrict"
	Cascade    Action = "cascade"
	SetNull    Action = "set null"
	SetDefault Action = "set default"
)

// ActionNamed reads an action as the information schema spells it.
func ActionNamed(rule string) Action {
	if action := Action(strings.ToLower(rule)); action == Cascade || action == SetNull || action == SetDefault {
		return action
	}
	return Restrict
}

// ColumnNames returns the names of the table's columns.
func (t *Table) ColumnNames() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// Column finds a column by a name that a user gave.
func (t *Table) Column(name string) (*Column, error) {
	names := t.ColumnNames()
	i, err := choose(name, names)
	if err == nil && i < 0 {
		err = fmt.Errorf("table %s has no column %q; %s", t.Name, name, suggest.Hint(name, names))
	}
	if err != nil {
		return nil, err
	}
	return &t.Columns[i], nil
}

// Identity returns columns that tell all rows apart for good: the primary key or its like. There may be none.
func (t *Table) Identity() []string {
	for _, index := range slices.Concat([]Index{{t.PrimaryKey, true}}, t.Indexes) {
		nullable := slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Nullable && slices.Contains(index.Columns, c.Name) })
		if len(index.Columns) > 0 && !nullable && t.IsUnique(index.Columns) {
			return index.Columns
		}
	}
	return nil
}

// IsUnique reports whether values for these columns match at most one row.
func (t *Table) IsUnique(columns []string) bool {
	return slices.ContainsFunc(t.Indexes, func(index Index) bool {
		return index.Unique && !slices.ContainsFunc(index.Columns, func(name string) bool { return !slices.Contains(columns, name) })
	})
}

// IsReactive reports whether writing one row can change, or depend on, others in ways that no index shows.
func (t *Table) IsReactive() bool { return t.Triggered || t.SelfReferring }

// HasReactiveInserts is IsReactive for inserts alone.
func (t *Table) HasReactiveInserts() bool { return t.Triggered && !t.QuietInserts || t.SelfReferring }

// SerialColumn returns the column in which the database numbers new rows, or else the first.
func (t *Table) SerialColumn() Column {
	i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Serial })
	if i < 0 && len(t.RowID) == 1 && t.RowID[0].Kind == KindInteger {
		return t.RowID[0]
	}
	return t.Columns[max(0, i)]
}

// AddIndex notes an index. An expression among its columns is "".
func (t *Table) AddIndex(columns []string, unique bool) {
	if expression := slices.Index(columns, ""); expression >= 0 {
		columns, unique = columns[:expression], false
	}
	if len(columns) > 0 {
		t.Indexes = append(t.Indexes, Index{columns, unique})
	}
}

// AddTrigger notes a trigger on an event such as DELETE.
func (t *Table) AddTrigger(name, event string) {
	t.Triggered = true
	switch event {
	case "DELETE":
		t.DeleteTriggers = append(t.DeleteTriggers, name)
	case "INSERT":
		t.InsertTriggers = append(t.InsertTriggers, name)
	case "UPDATE":
		t.UpdateTriggers = append(t.UpdateTriggers, name)
	}
}
