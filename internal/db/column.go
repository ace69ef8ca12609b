package db

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"gooseneck/internal/base/value"
)

// Column is a column of a table.
type Column struct {
	Name      string
	Type      string // as declared
	Kind      Kind
	Scale     int    // the digits that a cell has after the point, where that is fixed
	SQL       string // its name in a statement
	Read      string // the expression that gives its cell, where that is not SQL
	Cast      string // what gives a value the column's type, where the dialect needs that
	Collate   string // the clause that makes another column compare as this one does
	Collation string `json:"-"` // its name, where the catalogue gives one for every text
	Operator  string // what tests it for equality, where that is not =
	Default   string // SQL
	Nullable  bool
	Generated bool
	Serial    bool // the database numbers new rows in it
	Touched   bool // any update sets it to the current time
	// InUTC means that its times have no zone, and that its comment is UTCComment. Instants are stored on the clock of UTC.
	InUTC bool `json:"-"`
	// MarkedJSON means that its type is one of text, and that a check or its comment, JSONComment, says that it holds JSON.
	MarkedJSON bool `json:"-"`
	// Charset is nil unless the server would change a character that the column lacks, and say nothing.
	Charset *Charset
	// Resolution is the step to which the column rounds a time. It is 0 if that is not known, or for other values.
	Resolution time.Duration
	// Exact means that two values are equal only if their cells are. Otherwise the database has to be asked.
	Exact bool
	// Unlisted means that the column cannot be matched against a list of tuples or an array, only key by key.
	Unlisted bool
	// TakesAllDigits means that a Number is not rounded to 15 digits for a decimal column. A copy sets it where there is room.
	TakesAllDigits bool
}

// UTCComment marks a column that was made for instants, in a database that has no type for all of them.
const UTCComment = "in UTC"

// OnItsClock makes a field's instants go to the column on the clock of UTC, if the column says that it keeps them so.
func (c Column) OnItsClock(f value.Field) value.Field {
	if c.InUTC && !f.Holds.IsZoneless() {
		f.TimeZone = "UTC"
	}
	return f
}

// JSONComment marks a column that was made for JSON, in a database whose own type for that would round long numbers.
const JSONComment = "JSON"

// IsJSON reports whether the column's values are JSON.
func (c Column) IsJSON() bool {
	return c.MarkedJSON || slices.Contains([]string{"json", "jsonb", "json text"}, strings.ToLower(c.Type))
}

// Equals returns the operator that tests the column for equality, between blanks.
func (c *Column) Equals() string { return " " + cmp.Or(c.Operator, "=") + " " }

// RoundsTime reports whether the column would round the fraction of a second in a time's text.
func (c *Column) RoundsTime(text []byte) bool {
	_, fraction, _ := bytes.Cut(text, []byte("."))
	digits := len(fraction) - len(bytes.TrimLeft(fraction, "0123456789"))
	return c.Resolution > ResolutionOf(digits)
}

// finestStep returns the step to which times are rounded on their way to the column.
func (c *Column) finestStep() time.Duration {
	return min(cmp.Or(c.Resolution, time.Microsecond), time.Microsecond)
}

// ResolutionOf returns the step between times that have so many digits after the point.
func ResolutionOf(digits int) time.Duration { return time.Duration(math.Pow10(9 - digits)) }

// decimalsOfSeconds returns the digits after the point that the column's Resolution stands for.
func (c *Column) decimalsOfSeconds() int {
	return 9 - int(math.Round(math.Log10(float64(c.Resolution))))
}

// Kind is a family of column types. A key is converted to its Kind's canonical text before it is compared with a column.
type Kind int

// The kinds of column, with the canonical text of each.
const (
	KindOther     Kind = iota // the text as given, for the database to judge
	KindText                  // the text
	KindInteger               // -12
	KindDecimal               // -12.50
	KindFloat                 // shortest form
	KindFloat32               // as KindFloat
	KindBoolean               // 1 or 0
	KindDate                  // 2024-02-29
	KindTime                  // 13:05:09.5
	KindTimestamp             // 2024-02-29 13:05:09.5
	KindInstant               // 2024-02-29 13:05:09.5+00
	KindUUID                  // in lower case, with hyphens
	KindBinary                // the bytes
)

func (k Kind) isNumeric() bool { return k >= KindInteger && k <= KindFloat32 }
