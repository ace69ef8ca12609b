package db

import (
	"strings"

	"gooseneck/internal/base/sqltext"
)

// Constraint is a foreign key or a check of a table, which rows that are there already may break.
type Constraint struct {
	Name   string
	Broken string // the SQL condition that holds for a row which breaks it
	// Skippable means that under SkipConstraints such a row can be inserted.
	Skippable bool
	// Unvalidated means that the catalogue itself allows for such rows.
	Unvalidated bool
}

// ParentAlias is the parent table's name in the conditions that Orphaned takes.
const ParentAlias = "gooseneck_parent"

// Orphaned gives the condition that a row refers to a parent which is not there. The columns are SQL, and each of the
// joins compares one of them with the parent's.
func Orphaned(columns []string, parent string, joins []string) string {
	return strings.Join(columns, " IS NOT NULL AND ") + " IS NOT NULL AND NOT EXISTS (SELECT 1 FROM " + parent + " " + ParentAlias +
		" WHERE " + strings.Join(joins, " AND ") + ")"
}

// OrphanedByEquality is Orphaned for a database that compares a foreign key's columns with a plain =.
func OrphanedByEquality(traits Traits, child string, columns []string, parent TableName, parentColumns []string) string {
	var qualified, joins []string
	for i, name := range columns {
		qualified = append(qualified, traits.QuoteName(child, name))
		joins = append(joins, ParentAlias+"."+traits.QuoteName(parentColumns[i])+" = "+qualified[i])
	}
	return Orphaned(qualified, traits.QuoteName(parent.Schema, parent.Name), joins)
}

// BrokenSeparator stands between the names in a cell of BrokenColumn.
const BrokenSeparator = "|"

// BrokenColumn gives a column that lists the constraints which a row breaks, and is NULL if there are none.
func BrokenColumn(traits Traits, constraints []Constraint) Column {
	list := "'" + BrokenSeparator + "'"
	for _, c := range constraints {
		list += ", CASE WHEN " + c.Broken + " THEN " + traits.Syntax.Quote(c.Name) + " END"
	}
	return Column{SQL: "nullif(concat_ws(" + list + "), '')", Kind: KindText}
}

// SkippableChecks returns the checks in a CREATE TABLE statement, for a database that can skip them. Each is named by
// its condition.
func SkippableChecks(syntax sqltext.Syntax, definition string) (checks []Constraint) {
	for _, condition := range syntax.Checks(definition) {
		name := "CHECK (" + strings.ReplaceAll(condition, BrokenSeparator, "!") + ")"
		checks = append(checks, Constraint{Name: name, Broken: "NOT (" + condition + "\n)", Skippable: true})
	}
	return checks
}
