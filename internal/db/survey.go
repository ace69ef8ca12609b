package db

import "context"

// Surveyor answers the questions about a schema that a delete's rules raise.
type Surveyor interface {
	// AllColumns lists the columns of all tables in a schema, table by table. It leaves out views.
	AllColumns(ctx context.Context, schema string) ([]ListedColumn, error)
	// CanDefer reports whether, under DeferConstraints, a parent may be deleted before the rows that refer to it by a key.
	CanDefer(ctx context.Context, key ForeignKey) (bool, error)
	// PartitionedTables returns, for each of the tables that is a partition, the table that it is a part of.
	PartitionedTables(ctx context.Context, tables []TableName) (map[TableName]TableName, error)
	// InPart returns the condition that a row of a partitioned table is stored in one of its parts.
	InPart(part *Table) string
}

// ListedColumn is a column as Surveyor.AllColumns gives it.
type ListedColumn struct {
	Table TableName
	Name  string
	// PartOf is the partitioned table that Table is a part of. It is zero for any other table.
	PartOf TableName
	// Refers means that the column is in a foreign key of Table.
	Refers bool
}
