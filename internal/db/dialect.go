package db

import (
	"context"
	"errors"
	"time"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/base/value"
)

// Dialect is one session with one kind of database.
type Dialect interface {
	Session
	Catalogue
	Spelling
	Transactor
	Auditor
	Restorer
}

// Session sends statements. Its errors are *Error. An argument is nil, an int64, float64, bool, string, []byte,
// time.Time or Decimal, and its place in the SQL is marked as Traits.Marker says.
type Session interface {
	Traits() Traits
	// Identify gives all of Server but its address.
	Identify(ctx context.Context) (Server, error)
	// Run executes one statement, and returns how many rows it changed. The reader may be nil.
	Run(ctx context.Context, sql string, args []any, reader Reader) (int64, error)
	// Shape returns the columns that a query would give, without running it.
	Shape(ctx context.Context, sql string, markers int) ([]ResultColumn, error)
	// Load inserts rows of cells as they are, in the database's fastest way. It never replaces a row.
	Load(ctx context.Context, t *Table, columns []Column, rows []Row) error
	// Reset makes the session as good as new, and reports whether it could.
	Reset(ctx context.Context) bool
	Close() error
}

// Decimal is an exact number as an argument.
type Decimal string

// Row holds cells: values in a dialect's own lossless text, where nil is NULL. A row handed to a callback is valid
// only during the call.
type Row [][]byte

// Reader takes the result of a statement.
type Reader interface {
	// Columns is called before the first row. Describing them may cost, so a reader that needs them calls describe.
	Columns(describe func() []ResultColumn) error
	Row(Row) error
}

// ErrAbandon is how a Reader gives up the rest of a result, and the session with it if need be.
var ErrAbandon = errors.New("the result was abandoned")

// EachRow is a Reader that knows its columns already.
type EachRow func(Row) error

// Columns implements Reader.
func (EachRow) Columns(func() []ResultColumn) error { return nil }

// Row implements Reader.
func (f EachRow) Row(row Row) error { return f(row) }

// ShapeReader is a Reader that keeps only the columns.
type ShapeReader []ResultColumn

// Columns implements Reader.
func (r *ShapeReader) Columns(describe func() []ResultColumn) error {
	*r = describe()
	return nil
}

// Row implements Reader.
func (*ShapeReader) Row(Row) error { return nil }

// ResultColumn is a column of a query's result.
type ResultColumn struct {
	value.Field
	// Plain turns a cell into its type's plain text, or nil for NULL. It is nil when the cell is that already.
	Plain func(cell []byte) []byte
	// Check refuses a cell that the field cannot hold unchanged. It is nil where every cell has the column's type.
	Check func(cell []byte) error
}

// Traits are the facts about a session that statements are built from.
type Traits struct {
	Server   string // the product and its version
	Database string
	Syntax   sqltext.Syntax
	Quote    string                 // around names
	Marker   func(index int) string // for an argument
	// Lock ends a SELECT whose rows must not change. It is empty where a writer has the database to itself.
	Lock        string
	WeakLock    string // in place of Lock for a table with NoLocking, in a Snapshot transaction
	LockHint    string // follows the table in such a SELECT
	Returning   bool   // DELETE can return its rows
	DeleteLimit bool   // DELETE and UPDATE take a LIMIT
	// LimitPicksIndex means that without a LIMIT, keys that are a large share of a table make the server read it all.
	// It then waits for the locks of rows that the keys do not match.
	LimitPicksIndex bool
	// ReturnKey ends an INSERT so that it gives the column {} of its rows. It is empty where nothing does.
	ReturnKey string
	NoTable   string // ends a SELECT that has no table
	// NextValue is the query that takes a number from the sequence {}. It is empty where there are no sequences.
	NextValue  string
	Series     string // ends a SELECT that has no table, to give it %d rows. It may be empty.
	Call       string // calls the procedure %s with the arguments %s, where that is not CALL
	Savepoints Savepoints
	// ValuesRow opens a row of VALUES, where that is a query of its own. Elsewhere it is empty.
	ValuesRow string
	Lateral   bool // a subquery can be planned once, and run for each row before it
	// KeyFilter makes the list of keys {} a test, by hash or by bisection, of rows that are found in some other way.
	KeyFilter string
	// HasCell gives the test that a column holds exactly a cell. It may be nil where tables have a RowID.
	HasCell func(c *Column, cell []byte) string
	// MaxKeys and MaxTuples are how many single and composite keys one statement should carry to an index.
	MaxKeys, MaxTuples int
	// MaxStatement is the most bytes that the server takes in one statement, or 0 if that is far more than is ever sent.
	MaxStatement int
	Counting     Counting
	// ReadsForeignKeys means that Relate lists a table's foreign keys. Without them a delete can neither undo nor cascade.
	ReadsForeignKeys bool
	// ConcurrentIndexes means that CREATE INDEX takes CONCURRENTLY, except on a partitioned table.
	ConcurrentIndexes bool
	// Portable marks a dialect that does not read foreign keys, so it can neither undo nor cascade.
	Portable bool
}

// Savepoints come before a savepoint's name to set it, go back to it, and let it go. The last is empty where
// setting the name again does as well.
type Savepoints struct{ Set, Undo, Release string }

// StandardSavepoints are those of the SQL standard.
var StandardSavepoints = Savepoints{"SAVEPOINT", "ROLLBACK TO SAVEPOINT", "RELEASE SAVEPOINT"}

// Catalogue tells what the database holds.
type Catalogue interface {
	// Tables lists the tables and views in a schema, whose case does not matter, or with "" those that need no schema.
	// Given a name, it may leave out those that are spelled otherwise.
	Tables(ctx context.Context, schema, name string) ([]TableName, error)
	// Outline takes a name as Tables or a ForeignKey gives it. It may leave the Relations out, which cost far more.
	Outline(ctx context.Context, name TableName) (*Table, error)
	// Relate completes an outline.
	Relate(ctx context.Context, t *Table) error
	// FindHazards completes a table that Relate has, as Conn.Examine says.
	FindHazards(ctx context.Context, t *Table) error
	// May reports whether the user has a privilege on a table.
	May(ctx context.Context, t *Table, privilege Privilege) (bool, error)
}

// Privilege is a right on a table.
type Privilege string

// The privileges that a delete and its undo can need.
const (
	MaySelect Privilege = "SELECT"
	MayInsert Privilege = "INSERT"
	MayUpdate Privilege = "UPDATE"
	MayDelete Privilege = "DELETE"
)

// Spelling writes values.
type Spelling interface {
	// Cell gives the cell of a key, which is in the canonical text of its column's Kind.
	Cell(c *Column, key string) string
	// Literals gives the SQL for a cell. There are several only where a column's values have no one type.
	Literals(dst []string, c *Column, cell string) []string
	// Display gives a cell as a person would write it.
	Display(c *Column, cell []byte) string
}

// ArrayMatcher is a Dialect that sends keys as arrays rather than as literals.
type ArrayMatcher interface {
	// MatchArrays gives the condition that the columns equal one of the keys, and adds to the arguments.
	MatchArrays(columns []*Column, keys []Key, indexed bool, args []any) (condition string, moreArgs []any)
	// JoinArrays gives the keys as a table, and the condition that joins it to the columns.
	JoinArrays(columns []*Column, keys []Key) (table, condition string, args []any)
}

// Transactor runs transactions, and answers for them.
type Transactor interface {
	Begin(ctx context.Context, mode Mode) error
	// Tune prepares the session for a purpose. With a LockWait, it is called outside any transaction.
	Tune(ctx context.Context, tuning Tuning) error
	// CheckDeferred fails now if the commit would fail on a deferred constraint.
	CheckDeferred(ctx context.Context) error
	// Token names the open transaction for Fate, or is "" where the database keeps no such record.
	Token(ctx context.Context) (string, error)
	Fate(ctx context.Context, token string) (Fate, error)
}

// Mode is the kind of a transaction.
type Mode int

// The kinds of transaction.
const (
	ReadWrite Mode = iota
	ReadOnly
	// Snapshot is for a user who may not lock rows. What it has read cannot change, or it fails with a Retry error.
	Snapshot
)

// Tuning is what a session is for.
type Tuning struct {
	LockWait time.Duration
	// Purging sessions delete or undo. None of the server's defaults may change what their statements do.
	Purging bool
}

// Fate is what became of a transaction.
type Fate int

// The fates of a transaction.
const (
	Unknown Fate = iota
	Committed
	RolledBack
	InProgress
)
