package db

import (
	"context"
	"errors"
)

// Auditor asks the database what a transaction has really done, so that a delete need not trust the catalogue.
type Auditor interface {
	// Versions gives a text for each table, which changes when its columns, indexes or triggers do, or the foreign
	// keys that refer to it. It may also change for other reasons.
	Versions(ctx context.Context, tables []TableName) ([]string, error)
	// CountChanges runs work in the open transaction, and returns the rows that changed meanwhile, as far as
	// Traits.Counting says. Rows that work has rolled back to a savepoint are counted too.
	CountChanges(ctx context.Context, work func() error) (ChangeCounts, error)
	// Capture runs work, and reports each row of the tables that it deleted or overwrote. It needs CountsByTable,
	// and a Snapshot transaction unless the database is a file. A file also reports what work has rolled back.
	Capture(ctx context.Context, tables []*Table, work func() error, each func(RowChange) error) error
	// RollbackWasPartial reports whether the statement just before, a rollback, has left some changes in place.
	RollbackWasPartial(ctx context.Context) bool
}

// Counting is what a database can tell of the rows that a transaction has changed.
type Counting int

// The kinds of counting. Totals are given under the zero TableName, and leave inserts out.
const (
	CountsNothing Counting = iota
	// CountsStatements gives totals of what statements did, those in triggers included, but not of foreign keys' actions.
	CountsStatements
	CountsTotals
	CountsByTable
)

// ChangeCounts holds the counts of each table that has changed.
type ChangeCounts map[TableName]ChangeCount

// ChangeCount is how many rows of a table have changed.
type ChangeCount struct {
	Inserted, Updated, Deleted int64
	// Uncounted marks a change that leaves no count: the table was truncated, altered or dropped, or is kept on another server.
	Uncounted bool
	Root      TableName // the partitioned table that this is a part of, or else the table itself
	// Virtual marks a table such as a full-text index, whose rows can be counted but not captured.
	Virtual bool
	// OwnsCells marks a virtual table that stores values of its own, rather than only an index of another table.
	OwnsCells bool
	// Writes, in a total, counts the statements that can update rows. Those of triggers are among them.
	Writes int64
}

// Plus returns the sum of two counts.
func (c ChangeCount) Plus(other ChangeCount) ChangeCount {
	c.Inserted += other.Inserted
	c.Updated += other.Updated
	c.Deleted += other.Deleted
	c.Uncounted = c.Uncounted || other.Uncounted
	c.Virtual = c.Virtual || other.Virtual
	c.OwnsCells = c.OwnsCells || other.OwnsCells
	return c
}

// Since returns what has been added to earlier counts.
func (c ChangeCounts) Since(earlier ChangeCounts) ChangeCounts {
	added := ChangeCounts{}
	for name, now := range c {
		then := earlier[name]
		now.Inserted -= then.Inserted
		now.Updated -= then.Updated
		now.Deleted -= then.Deleted
		now.Writes -= then.Writes
		now.Uncounted = now.Uncounted && !then.Uncounted
		if now.Inserted != 0 || now.Updated != 0 || now.Deleted != 0 || now.Uncounted {
			added[name] = now
		}
	}
	return added
}

// CountAround implements CountChanges for a database that keeps running counts.
func CountAround(read func() (ChangeCounts, error), work func() error) (ChangeCounts, error) {
	before, err := read()
	if err != nil {
		return nil, err
	}
	if err := work(); err != nil {
		return nil, err
	}
	after, err := read()
	return after.Since(before), err
}

// RowChange is a row as it was before some work, and after it. After is nil if the row is gone.
// The rows are valid only during the call that they are handed to.
type RowChange struct {
	Table         *Table
	Before, After Row
}

// ErrNotCounting is the answer of CountChanges, before any work, on a server whose counters are switched off.
var ErrNotCounting = errors.New("the server does not count the rows that its triggers change; see whether track_counts is on")

// ErrCannotCapture is the answer of a database that cannot show the rows that its triggers change.
var ErrCannotCapture = errors.New("this database cannot show the rows that its triggers change")
