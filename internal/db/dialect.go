package db

import (
	"context"
	"time"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

// Dialect is one session with one kind of database. An implementation embeds Defaults, and writes only the methods that
// Defaults lacks or that its database can do better.
type Dialect interface {
	Session
	ReadOnlyGuard
	Catalogue
	Surveyor
	Spelling
	Writer
	Transactor
	Auditor
	Restorer
}

// Session sends statements. Its errors are *Error. An argument is nil, an int64, float64, bool, string, []byte,
// time.Time, Instant or Decimal, and its place in the SQL is marked as Traits.Marker says.
type Session interface {
	Traits() Traits
	// Identify gives all of Server but its address.
	Identify(ctx context.Context) (Server, error)
	// Run executes one statement, and returns how many rows it changed. The reader may be nil.
	Run(ctx context.Context, sql string, args []any, reader Reader) (int64, error)
	// RunEach runs a statement once for each list of arguments, in order, and calls done after each. Outside a
	// transaction, a failure may undo the runs before it.
	RunEach(ctx context.Context, sql string, args [][]any, reader Reader, done func(changed int64) error) error
	// RunSeveral has the result of calling Run for each command until one fails, but may not wait for each. It calls done, which
	// may be nil, after each that succeeds. An error of done or of a reader may come after later commands have run.
	RunSeveral(ctx context.Context, commands []Command, done func(changed int64) error) error
	// Shape returns the columns that a query would give, without running it.
	Shape(ctx context.Context, sql string, markers int) ([]ResultColumn, error)
	// PlanCall returns the statements that call a procedure or a function.
	PlanCall(ctx context.Context, call Call) ([]CallStatement, error)
	// StartReset asks the server to make the session as good as new, and does not wait for it. It returns nil if it cannot.
	// Nothing but Close may be called until finish has reported that the reset succeeded.
	StartReset() (finish func(context.Context) bool)
	Close() error
}

// Writer writes many rows at once.
type Writer interface {
	// Load inserts rows of cells as they are, in the database's fastest way. It never replaces a row.
	Load(ctx context.Context, t *Table, columns []Column, rows []Row) error
	// Insert has the result of one plain INSERT for each row, with the table's triggers and its rules for conflicts.
	// If it fails on a table that cannot roll back, and some rows stay, its error is a *PartialError.
	Insert(ctx context.Context, t *Table, columns []Column, rows []Row) error
	// InsertGood is Insert, but goes on after a bad row. It needs Traits.LocatesBadRows, an open transaction, and a table
	// that can roll back.
	InsertGood(ctx context.Context, t *Table, columns []Column, rows []Row, reject RejectRow) error
	// GivingSerial runs work, which inserts into the columns, so that a serial one among them takes the given values.
	GivingSerial(ctx context.Context, t *Table, columns []Column, work func() error) error
	// AdvanceSerial makes a serial column go on after the greatest value that it holds, where storing a value does not see to that.
	// It reports false if the user may not.
	AdvanceSerial(ctx context.Context, t *Table, serial Column) (isAllowed bool, err error)
	// NewPacking prepares to insert in the database's wire format. It takes a field and its converter for each column,
	// and gives nil where only Insert will do.
	NewPacking(t *Table, columns []Column, fields value.Fields, converters []ValueConverter) Packing
	// PlanTransfer prepares to Insert the rows of another session's query, whose columns go to those at their places. It gives
	// nil unless this session is in a transaction, and the columns can store values just as they are sent.
	PlanTransfer(ctx context.Context, source Source, t *Table, columns []Column) (Transfer, error)
	// UpdateByKey gives the rows of each of the match's keys their own cells. The rows must also satisfy rest, which is
	// empty or starts with AND. It reports false, and does nothing, if each key needs a statement of its own.
	UpdateByKey(ctx context.Context, m Match, rest string, columns []Column, cells []Row) (bool, error)
	// Stream sends a statement for each change, without waiting for the one before. It needs Traits.Streams, an open
	// transaction, and changes whose Statement is nil or CanStream. If look is not nil, it reads the rows of each
	// change's key just before the change, and hands them to seen. A failure may come after any of the changes.
	Stream(ctx context.Context, changes []Change, look *Search, seen func(change int, rows []Row) error) error
}

// FileLoader is a Dialect that can store the texts of a file as its LOAD DATA does.
type FileLoader interface {
	// FileEncoding names the encoding that the server takes a file to have.
	FileEncoding(ctx context.Context) (string, error)
	// LoadTexts inserts rows of texts that the server converts. They must fit in one statement.
	LoadTexts(ctx context.Context, t *Table, columns []Column, rows []Row, duplicates Duplicates) error
}

// Duplicates says what a new row does whose unique key is taken. With any value but these, it fails.
type Duplicates string

// The ways to go on after a duplicate.
const (
	SkipDuplicates    Duplicates = "skip"
	ReplaceDuplicates Duplicates = "replace"
)

// Packing inserts rows in a wire format, which other cores can prepare while the connection is busy.
type Packing interface {
	// Pack gives the bytes of each row, or nil if some value needs Insert. It is safe for concurrent use.
	Pack(values *batch.Batch) [][]byte
	Load(ctx context.Context, rows [][]byte) error
	// LoadGood is to Load as Writer.InsertGood is to Insert.
	LoadGood(ctx context.Context, rows [][]byte, reject RejectRow) error
}

// Catalogue tells what the database holds.
type Catalogue interface {
	// Tables lists the tables and views in a schema, whose case does not matter, or with "" those that need no schema.
	// Given a name, it may leave out those that are spelled otherwise.
	Tables(ctx context.Context, schema, name string) ([]TableName, error)
	// Resolve takes a name as Tables gives it, and follows it to its table or view if it is a synonym.
	Resolve(ctx context.Context, name TableName) (TableName, error)
	// Outline describes a table's columns and indexes. It takes a name as Tables or a ForeignKey gives it, and may
	// leave out the Relations, which cost far more.
	Outline(ctx context.Context, name TableName) (*Table, error)
	// Relate adds the Relations to an outline.
	Relate(ctx context.Context, t *Table) error
	// FindHazards adds the Hazards to a table that has its Relations, and makes its columns read without loss.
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

// Spelling writes values, as cells and as SQL.
type Spelling interface {
	// Cell gives the cell of a key, which is in the canonical text of its column's Kind.
	Cell(c *Column, key string) string
	// Display gives a cell as a person would write it.
	Display(c *Column, cell []byte) string
	// Literals appends the SQL for a cell. There are several only where a column's values have no one type. A dialect
	// that binds values gives a placeholder, which only its Run can read.
	Literals(dst []string, c *Column, cell string) []string
	// AppendLiteral appends the SQL for a cell that is to be stored.
	AppendLiteral(dst []byte, c *Column, cell []byte) []byte
	// CastLiteral gives a literal in a list of VALUES the type of the column that it will be compared with.
	CastLiteral(c *Column, literal string) string

	// IsCanonical reports whether Conn.Same can compare a cell with those of its column, without asking AsStored.
	IsCanonical(c *Column, cell []byte) bool
	// AsStored gives cells that are not canonical as the column would give them after an insert: 09:05:00 for 09:05.
	// It may give nil for a cell that the column would refuse.
	AsStored(ctx context.Context, c *Column, cells [][]byte) ([][]byte, error)

	// TypedCell gives the cell of a value that is in its type's plain text. It is for Traits.DynamicTypes.
	TypedCell(t value.Type, text string) string
	// TypedKeys gives the function that makes keys which match only values of one type. It gives nil if the column
	// converts its values, as all do without Traits.DynamicTypes.
	TypedKeys(c *Column, t value.Type) func(text string) string

	// MatchArrays gives the condition that a row has one of the match's keys, and adds to the arguments.
	// It is for Traits.KeyArrays.
	MatchArrays(m Match, indexed bool, args []any) (condition string, moreArgs []any)
	// JoinArrays gives the keys as a table, and the condition that joins it to the columns. It is for Traits.KeyArrays.
	JoinArrays(columns []*Column, keys []Key) (table, condition string, args []any)
	// BesideUserSQL rewrites a match that shares its statement with a condition of the user's. The match keeps its
	// rows, and needs no setting of the session that would change the meaning of that condition.
	BesideUserSQL(ctx context.Context, m Match) (Match, error)
}

// Transactor begins transactions, and tells what became of them.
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
	// ReadSnapshot is ReadOnly, and its queries all see the data of one moment where the database can do that without locks.
	ReadSnapshot
)

// IsReadOnly reports whether a transaction of this kind may not write.
func (m Mode) IsReadOnly() bool { return m == ReadOnly || m == ReadSnapshot }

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
