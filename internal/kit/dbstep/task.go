package dbstep

import (
	"context"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge"
)

// Item is one incoming row on its way to the database.
type Item struct {
	Batch       *batch.Batch
	Row         int
	Key, Values db.Row
	*Details
	Fault  error // it was found bad before any statement
	Packed bool  // its one value is the whole row, as the wire has it
	Outcome
}

// Details is what only some steps know of an item. It is nil in the others, which hold many items at once.
type Details struct {
	Table, Text string // its own table, and its operation or script
	Args        []any
	Counts      VerbCounts
	NoRollback  bool // its own table has no transactions
}

// Outcome is what became of an item. Each attempt starts it afresh.
type Outcome struct {
	Rejection                   *engine.Rejection
	Result                      db.Row
	Number                      int64
	LookedUp, Inserted, Updated int8
	Found, Dropped              bool
}

// Task is what a step does with its rows. The chunker adds the transactions, and the search for bad rows.
type Task struct {
	ErrorCode string // of a rejection that the database causes
	// Start comes before the first row, with the connection to itself. Without rows it is called only if always is set.
	Start             func(ctx context.Context) error
	StartsWithoutRows bool
	// Convert fills in the items of a batch. It runs on all cores, unless it is serial, which lets it use the connection.
	Convert          func(ctx context.Context, b *batch.Batch, items []Item) error
	ConvertsSerially bool
	// First is the first thing that the first transaction does.
	First func(ctx context.Context) error
	// Apply has the effect of dealing with the items one by one.
	Apply func(ctx context.Context, items []Item) error
	// Output gives the outgoing rows for a batch, with the rejected and dropped ones still among them. It may be nil.
	Output func(b *batch.Batch, items []Item) (*batch.Batch, error)

	Commit         purge.Commit
	ReadOnly       bool
	IgnoresBadRows bool // a bad row is no error even without an error hop
	// NoRetry is set by start if a failed attempt leaves traces, so that no row may be tried twice.
	NoRetry bool
	// NoRollback is set by start if the table has no transactions, so that its rows stay counted after a rollback.
	NoRollback bool
	// Autocommit leaves each statement to commit by itself. With unguarded, no savepoint is set either, which is for
	// statements that might end the transaction, on a database where one that fails does no harm.
	Autocommit, NoSavepoints bool
	// keepsPart, for an irreversible task, commits what was done before a bad row.
	CommitsBeforeBadRow bool
	NeedsDetails        bool // its items need them
	// SeedRow gives one row with no fields to a step that has no input.
	SeedRow bool
	// SpoolsInput keeps the database untouched until the input has ended.
	SpoolsInput bool
}

func Results(items []Item) []db.Row {
	rows := make([]db.Row, len(items))
	for row := range items {
		rows[row] = items[row].Result
	}
	return rows
}

// Numbers gives the column of the items' numbers, with null for those that were given none.
func Numbers(items []Item) *batch.Integers {
	all := batch.Of(make([]int64, len(items))...)
	for row := range items {
		all.Values[row] = items[row].Number
		if !items[row].Found {
			all.SetNull(row)
		}
	}
	return all
}

func Pick(row db.Row, places []int) db.Row {
	if n := len(places); n > 0 && places[n-1]-places[0] == n-1 {
		return row[places[0] : places[n-1]+1]
	}
	picked := make(db.Row, len(places))
	for i, place := range places {
		picked[i] = row[place]
	}
	return picked
}

// VerbCounts holds the rows of UPDATE, INSERT, DELETE and SELECT statements, in that order.
type VerbCounts [4]int64

var countedVerbs = [...]string{"UPDATE", "INSERT", "DELETE", "SELECT"}

// Add counts the rows of a statement. It ignores any other verb than those four.
func (c *VerbCounts) Add(verb string, rows int64) {
	for i, counted := range countedVerbs {
		if verb == counted {
			c[i] += rows
		}
	}
}
