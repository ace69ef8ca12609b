package database

import (
	"context"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge"
)

// item is one incoming row on its way to the database.
type item struct {
	in          *batch.Batch
	row         int
	key, values db.Row
	*sideline
	fault  error // it was found bad before any statement
	packed bool  // its one value is the whole row, as the wire has it
	outcome
}

// sideline is what only some steps know of an item. It is nil in the others, which hold many items at once.
type sideline struct {
	table, word string // its own table, and its operation or script
	args        []any
	counts      counts
	noRollback  bool // its own table has no transactions
}

// outcome is what became of an item. Each attempt starts it afresh.
type outcome struct {
	rejection                 *engine.Rejection
	result                    db.Row
	number                    int64
	looked, inserted, updated int8
	found, dropped            bool
}

// task is what a step does with its rows. The chunker adds the transactions, and the search for bad rows.
type task struct {
	code string // of a rejection that the database causes
	// start comes before the first row, with the connection to itself. Without rows it is called only if always is set.
	start  func(ctx context.Context) error
	always bool
	// convert fills in the items of a batch. It runs on all cores, unless it is serial, which lets it use the connection.
	convert func(ctx context.Context, b *batch.Batch, items []item) error
	serial  bool
	// opening is the first thing that the first transaction does.
	opening func(ctx context.Context) error
	// apply has the effect of dealing with the items one by one.
	apply func(ctx context.Context, items []item) error
	// finish gives the outgoing rows for a batch, with the rejected and dropped ones still among them. It may be nil.
	finish func(b *batch.Batch, items []item) (*batch.Batch, error)

	commit   purge.Commit
	readOnly bool
	ignores  bool // a bad row is no error even without an error hop
	// irreversible is set by start if a failed attempt leaves traces, so that no row may be tried twice.
	irreversible bool
	// noRollback is set by start if the table has no transactions, so that its rows stay counted after a rollback.
	noRollback bool
	// autocommit leaves each statement to commit by itself. With unguarded, no savepoint is set either, which is for
	// statements that might end the transaction, on a database where one that fails does no harm.
	autocommit, unguarded bool
	// keepsPart, for an irreversible task, commits what was done before a bad row.
	keepsPart bool
	sidelines bool // its items need them
	// seeded gives one row with no fields to a step that has no input.
	seeded bool
	// spools keeps the database untouched until the input has ended.
	spools bool
}

func results(items []item) []db.Row {
	rows := make([]db.Row, len(items))
	for row := range items {
		rows[row] = items[row].result
	}
	return rows
}

// numbers gives the column of the items' numbers, with null for those that were given none.
func numbers(items []item) *batch.Integers {
	all := batch.Of(make([]int64, len(items))...)
	for row := range items {
		all.Values[row] = items[row].number
		if !items[row].found {
			all.SetNull(row)
		}
	}
	return all
}
