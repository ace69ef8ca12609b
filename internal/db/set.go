package db

import (
	"context"
	"slices"
	"strings"
)

// Assignment gives the same cells to many rows. A nil cell is NULL.
type Assignment struct {
	Columns []Column
	Cells   Row
}

// Set applies an assignment to the rows that m matches, and returns how many there were. Like the action of a foreign
// key, it leaves alone the columns that any other update would set to the current time.
func (c *Conn) Set(ctx context.Context, m Match, a Assignment) (int64, error) {
	var sets []string
	for i := range a.Columns {
		sets = append(sets, a.Columns[i].SQL+" = "+literal(c, &a.Columns[i], a.Cells[i]))
	}
	for _, column := range m.Table.Columns {
		if column.Touched && !slices.ContainsFunc(a.Columns, func(set Column) bool { return set.Name == column.Name }) {
			sets = append(sets, column.SQL+" = "+column.SQL)
		}
	}
	where, args := c.where(m)
	return c.Run(ctx, "UPDATE "+m.Table.SQL+" SET "+strings.Join(sets, ", ")+" WHERE "+where+c.limitFor(m, Fetch{}), args, nil)
}

// HasAssigned returns the condition that a row holds the cells of an assignment. Texts are compared byte for byte.
func (c *Conn) HasAssigned(a Assignment) string { return c.compareAssigned(a, true) }

// EqualsAssigned is HasAssigned, but compares texts in their columns' collations, as a foreign key does.
func (c *Conn) EqualsAssigned(a Assignment) string { return c.compareAssigned(a, false) }

func (c *Conn) compareAssigned(a Assignment, exactly bool) string {
	traits := c.Traits()
	tests := make([]string, len(a.Columns))
	for i := range a.Columns {
		column := &a.Columns[i]
		value := literal(c, column, a.Cells[i])
		isInexactText := exactly && column.Kind == KindText && !column.Exact
		switch {
		case a.Cells[i] == nil:
			tests[i] = column.SQL + " IS NULL"
		case isInexactText && traits.HasCell != nil:
			tests[i] = traits.HasCell(column, a.Cells[i])
		case isInexactText && traits.DynamicTypes:
			tests[i] = column.SQL + " = " + value + " COLLATE BINARY"
		case isInexactText:
			tests[i] = "CAST(" + column.SQL + ` AS text) COLLATE "C" = ` + value
		case column.Kind == KindOther && column.Cast != "": // a type such as json has no equality
			tests[i] = "CAST(" + column.SQL + " AS text) = CAST(CAST(" + value + " AS " + column.Type + ") AS text)"
		default:
			tests[i] = column.SQL + column.Equals() + value
		}
	}
	return strings.Join(tests, " AND ")
}
