package db

import (
	"time"

	"gooseneck/internal/base/sqltext"
)

// Traits are the facts about a session that statements are built from. Code asks for the capability that it needs, and
// never for the name of a product. A capability that a dialect leaves out is one that it lacks.
type Traits struct {
	Server   string // the product and its version
	Database string

	Syntax  sqltext.Syntax
	Quote   string                 // stands on both sides of a name
	Marker  func(index int) string // marks the place of an argument
	NoTable string                 // ends a SELECT that has no table
	// Call is the format of a procedure's call, from its name and its arguments. The default is CALL.
	Call string
	// SingleStatements means that a script must be split, since the server takes one statement at a time.
	SingleStatements bool
	// CatalogIsSchema means that a table's catalog and its schema are two names for its database.
	CatalogIsSchema bool
	// ReadsForeignKeys means that Relate lists a table's foreign keys. Without them a delete can neither undo nor cascade.
	ReadsForeignKeys bool
	// ListSchemas is the query for the schemas' names, where the information schema lacks them or has others too.
	ListSchemas string
	// ConcurrentIndexes means that CREATE INDEX takes CONCURRENTLY, except on a partitioned table.
	ConcurrentIndexes bool

	QueryTraits
	WriteTraits
	TransactionTraits
	ValueTraits
}

// QueryTraits say how rows are found by their keys.
type QueryTraits struct {
	SelectLimit bool // SELECT takes a LIMIT, also inside a UNION
	// Top means that SELECT, DELETE and UPDATE take a limit as TOP (n), straight after the verb.
	Top bool
	// LimitPicksIndex means that without a LIMIT, keys that are a large share of a table make the server read it all.
	// It then waits for the locks of rows that the keys do not match.
	LimitPicksIndex bool
	// PrefersRanges means that a range of the primary key is read much faster than a list of the same keys.
	PrefersRanges bool
	// KeyArrays means that keys are sent as arrays, and not as literals. See Spelling.MatchArrays.
	KeyArrays bool
	// TupleList follows IN, with a list of composite keys in place of {}. It is empty where there are no such lists.
	TupleList string
	// TupleTable means that in place of such a list, VALUES can be a table whose columns are named after it.
	TupleTable bool
	// ValuesRow opens a row of VALUES, where that is a query of its own. Elsewhere it is empty.
	ValuesRow string
	// KeyFilter wraps the test of a list of keys, {}, so that the planner filters rows by it and does not search by it.
	KeyFilter string
	Lateral   bool // a subquery can be planned once, and run for each row before it
	// NoWindows means that the server has no window functions. It must then have the null-safe operator <=>.
	NoWindows bool
	// HasCell gives the test that a column holds exactly a cell. It may be nil where tables have a RowID.
	HasCell func(c *Column, cell []byte) string
	// MaxKeys and MaxTuples are how many single and composite keys one statement should carry to an index.
	MaxKeys, MaxTuples int
	// LongLists means that a statement may carry far more keys than that, to a table with no index for them.
	LongLists bool
	// MaxStatement is the most bytes that the server takes in one statement, or 0 if that is far more than is ever sent.
	MaxStatement int
	// MaxValues is the most cells that one statement may hold, or 0 if only its size counts.
	MaxValues int
}

// WriteTraits say how rows are written, and how new ones are numbered.
type WriteTraits struct {
	Returning   bool // DELETE can return its rows
	DeleteLimit bool // DELETE and UPDATE take a LIMIT, or else a TOP
	Streams     bool // see Writer.Stream
	Transfers   bool // it implements Writer.PlanTransfer, and can give one the Query of a Source
	Feeds       bool // it can give a transfer the Feed of a Source
	Truncation  Truncation
	// LocatesBadRows means that Writer.InsertGood finds bad rows sooner than Halve would.
	LocatesBadRows bool
	// KeysAfterLoad means that a new table is filled sooner if it gets its primary key afterwards, in the same transaction.
	KeysAfterLoad bool

	// ReturnKey ends an INSERT so that it returns the column {} of its rows. It is empty where nothing does.
	ReturnKey string
	// FirstKey stands in for ReturnKey. It is the query for the first key of the last INSERT, and the step to the next.
	FirstKey string
	// KeysInOrder means that an INSERT of many rows gives their keys in the order of the rows.
	KeysInOrder bool
	// OverrideClause follows the columns of an INSERT so that a serial column takes the given values, where that is needed.
	OverrideClause string
	// OverridesSerial means that a serial column accepts a value that it is given.
	OverridesSerial bool
	// ZeroIsNextSerial means that a serial column takes 0 as a request for its next number.
	ZeroIsNextSerial bool
	// KeepZeroSerial is then the statement after which a session stores that 0.
	KeepZeroSerial string
	// NextValue is the query that takes a number from the sequence {}. It is empty where there are no sequences.
	NextValue string
	// Series ends a SELECT that has no table, to give it %d rows. It may be empty.
	Series string
}

// TransactionTraits say how transactions lock, fail and count.
type TransactionTraits struct {
	// Lock ends a SELECT whose rows must not change. It is empty where a writer has the database to itself.
	Lock       string
	WeakLock   string // stands in for Lock on a table with NoLocking, in a Snapshot transaction
	LockHint   string // follows the table in a SELECT that locks
	Savepoints Savepoints
	// MaxLockedRows is how many rows a statement may lock before the server locks their whole table. 0 is any number.
	MaxLockedRows int
	// LocksOnlyMatches means that a statement waits only for the locks of rows that it matches, whichever plan it gets.
	LocksOnlyMatches bool
	// LeastTransaction is how long a transaction of a large change should last, where each has a high cost of its own.
	LeastTransaction time.Duration
	// OnlySelectTimesOut means that Tuning.LockWait bounds only a SELECT that locks, so rows are best locked by one.
	OnlySelectTimesOut bool
	// ErrorsAbort means that after a statement has failed, its transaction takes no other until it is rolled back.
	ErrorsAbort bool
	// NoRollbackTables means that some tables may keep their changes after a rollback.
	NoRollbackTables bool
	Counting         Counting
}

// ValueTraits say which values columns can hold, and how the server reads literals.
type ValueTraits struct {
	// DynamicTypes means that a value keeps its own type, whatever its column's.
	DynamicTypes bool
	// Infinities means that numbers and times can be infinite, numbers NaN, and years before 0 or after 9999.
	Infinities bool
	// FiniteNumbers means that the server might store NaN or an infinity as another number, and not refuse it.
	FiniteNumbers bool
	ZeroDates     bool // 0000-00-00 is a date
	// SessionTimestamps means that the type TIMESTAMP holds an instant, whose text is on the session's clock.
	SessionTimestamps bool
	// KeepsOffsets means that a column of instants also stores the offset from UTC that each was given with.
	KeepsOffsets bool
	// NumericBooleans means that a Boolean is 1 or 0, even in a column of text.
	NumericBooleans bool
	// RoundsNumbers means that the server rounds a Number that is sent for an integer column.
	RoundsNumbers bool
	// NumericLiterals means that a number is sent without quotes, so that the server reads it as a decimal or a double
	// before it gives it the column's type.
	NumericLiterals bool
}

// Savepoints come before a savepoint's name to set it, go back to it, and release it. The last is empty where
// setting the name again does as well.
type Savepoints struct {
	Set, Undo, Release string
	// UndoReleases means that a savepoint may be gone once the transaction has been rolled back to it.
	UndoReleases bool
}

// StandardSavepoints are those of the SQL standard.
var StandardSavepoints = Savepoints{Set: "SAVEPOINT", Undo: "ROLLBACK TO SAVEPOINT", Release: "RELEASE SAVEPOINT"}
