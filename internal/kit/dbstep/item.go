package dbstep

import (
	"gooseneck/internal/base/batch"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
)

// Item is one incoming row on its way to the database.
type Item struct {
	Batch       *batch.Batch // with Row, where it came from
	Row         int
	Key, Values db.Row
	*Details
	Fault        error // set if the row was found bad before any statement
	Packed       bool  // Values has one cell, which is the whole row in the database's wire format
	changesSoFar int32 // see Link.Send
	Outcome
}

// Details are the parts of an item that few steps need. They are nil unless Task.NeedsDetails is set, which keeps
// the items of a large load small.
type Details struct {
	Table      string     // the table that the row names, with table_field
	NoRollback bool       // that table has no transactions
	Text       string     // the row's operation in synchronise, or its script in the steps that run SQL
	Args       []any      // the values of a statement's markers
	Counts     VerbCounts // the rows that its statements changed or read
}

// Outcome is what became of an item. Each attempt starts it afresh.
type Outcome struct {
	Rejection                   *engine.Rejection
	Result                      db.Row // the cells that were read for it
	Number                      int64  // its generated or surrogate key, if Found
	LookedUp, Inserted, Updated int8   // what it adds to the step's counters
	Found                       bool
	Dropped                     bool // it does not go on to the next step
}

// Reject makes the error of a bad row its whole outcome.
func (r *Item) Reject(err error) {
	r.Outcome = Outcome{Rejection: &engine.Rejection{Message: err.Error()}}
}

// Results lists the items' results.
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
