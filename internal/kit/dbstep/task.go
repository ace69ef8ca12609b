package dbstep

import (
	"context"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/db"
	"gooseneck/internal/purge"
)

// Task is what a step does with its rows. Link.RunTask adds the transactions, and the search for bad rows.
// Only Apply is required. Start may set the other fields, except for those that say how the input is read.
type Task struct {
	// Start is called before the first row, and may use the connection.
	Start func(ctx context.Context) error
	// Convert fills in the items of a batch. It runs on all cores, unless ConvertsSerially is set.
	Convert func(ctx context.Context, b *batch.Batch, items []Item) error
	// First is a write with which the first transaction starts. A preview leaves it out.
	First func(ctx context.Context) error
	// Apply has the effect of dealing with the items one by one. If it fails on a table that cannot roll back, it leaves
	// counts only in the items that it has applied.
	Apply func(ctx context.Context, items []Item) error
	// ApplyGood may stand in for Apply where the step goes on after a bad row. It rejects such items itself, and leaves the
	// transaction fit for more.
	ApplyGood func(ctx context.Context, items []Item) error
	// Output gives the outgoing rows for a batch, with the rejected and dropped ones still among them.
	Output func(b *batch.Batch, items []Item) (*batch.Batch, error)

	ErrorCode string // the code of a rejection that the database causes
	Commit    purge.Commit
	// RowsBefore is how many rows the step has dealt with in another way. Errors number the task's own rows after those.
	RowsBefore int64

	ReadOnly  bool // Apply only reads, and needs no transaction
	WriteOnly bool // Apply only writes, so a preview leaves it out

	StartsWithoutRows bool // Start and First are called even if no row comes
	SeedRow           bool // a step with no input gets one row with no fields
	SpoolsInput       bool // the database is left untouched until the input has ended
	ConvertsSerially  bool // Convert may use the connection
	NeedsDetails      bool // see Details

	IgnoresBadRows bool // a bad row is no error even without an error hop
	NoRetry        bool // a failed attempt leaves traces, so no row may be tried twice
	NoRollback     bool // the table has no transactions, so its rows stay counted after a rollback
	Autocommit     bool // each statement commits by itself
	// NoSavepoints is for statements that might end the transaction, on a database where one that fails does no harm.
	NoSavepoints bool
	// CommitsBeforeBadRow, with NoRetry, commits what was done before the row that ends the step.
	CommitsBeforeBadRow bool
}

// WritesTo adjusts the task to a table that cannot roll back, if it is one.
func (t *Task) WritesTo(table *db.Table) {
	if table.NoRollback {
		t.NoRetry = true
		t.NoRollback = true
	}
}

// AddNumbers is an Output that adds the items' numbers as a column.
func AddNumbers(b *batch.Batch, items []Item) (*batch.Batch, error) {
	return b.Append(Numbers(items)), nil
}
