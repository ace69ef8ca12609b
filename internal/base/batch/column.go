// Package batch holds rows as typed columns. A batch and its columns never change once another step can see them,
// so they are shared freely and no value is copied on its way through a step that leaves it alone.
package batch

import (
	"slices"

	"github.com/cockroachdb/apd/v3"

	"gooseneck/internal/base/value"
)

// Column is a *Vector of any element type.
type Column interface {
	Len() int
	IsNull(row int) bool
	// NullMarks returns a mark for each row, or nil if none is null.
	NullMarks() []bool
	// Take returns the given rows, in the given order. Row -1 gives null.
	Take(rows []int) Column
	// Slice returns rows from to to-1, without copying.
	Slice(from, to int) Column
	// Repeat returns n copies of one row.
	Repeat(row, n int) Column
	// AppendNull and AppendRows grow a column that no other step has seen yet.
	AppendNull()
	AppendRows(source Column, from, to int)
	// Value boxes one value, or gives nil. It is for messages and cold paths.
	Value(row int) any
}

// Vector is a column whose values have the Go type T.
type Vector[T any] struct {
	Values []T    // the zero value where a row is null
	Nulls  []bool // nil when no row is null, else as long as Values
	// Blanks marks the nulls that were empty text before EmptyAsBlank. Rows beyond its end are not marked.
	Blanks []bool
}

type (
	// Strings holds a String or a Binary field.
	Strings = Vector[string]
	// Integers holds an Integer field.
	Integers = Vector[int64]
	// Numbers holds a Number field.
	Numbers = Vector[float64]
	// BigNumbers holds a BigNumber field.
	BigNumbers = Vector[apd.Decimal]
	// Booleans holds a Boolean field.
	Booleans = Vector[bool]
	// Instants holds a Date or a Timestamp field.
	Instants = Vector[value.Instant]
)

// Of returns a column of the given values.
func Of[T any](values ...T) *Vector[T] { return &Vector[T]{Values: values} }

// NewColumn returns an empty column for values of type t.
func NewColumn(t value.Type, capacity int) Column {
	switch t {
	case value.Integer:
		return Of(make([]int64, 0, capacity)...)
	case value.Number:
		return Of(make([]float64, 0, capacity)...)
	case value.BigNumber:
		return Of(make([]apd.Decimal, 0, capacity)...)
	case value.Boolean:
		return Of(make([]bool, 0, capacity)...)
	case value.Date, value.Timestamp:
		return Of(make([]value.Instant, 0, capacity)...)
	default:
		return Of(make([]string, 0, capacity)...)
	}
}

// Nulls returns a column of n nulls of type t.
func Nulls(t value.Type, n int) Column {
	one := NewColumn(t, 1)
	one.AppendNull()
	return one.Repeat(0, n)
}

// Len returns the number of rows.
func (v *Vector[T]) Len() int { return len(v.Values) }

// IsNull reports whether a row is null.
func (v *Vector[T]) IsNull(row int) bool { return v.Nulls != nil && v.Nulls[row] }

// NullMarks implements Column.
func (v *Vector[T]) NullMarks() []bool { return v.Nulls }

// SetNull makes a row null.
func (v *Vector[T]) SetNull(row int) {
	if v.Nulls == nil {
		v.Nulls = make([]bool, len(v.Values), cap(v.Values))
	}
	var zero T
	v.Values[row], v.Nulls[row] = zero, true
}

// Append adds a value.
func (v *Vector[T]) Append(x T) {
	v.Values = append(v.Values, x)
	if v.Nulls != nil {
		v.Nulls = append(v.Nulls, false)
	}
}

// AppendNull adds a null.
func (v *Vector[T]) AppendNull() {
	var zero T
	v.Append(zero)
	v.SetNull(len(v.Values) - 1)
}

// AppendRows adds rows from to to-1 of source, which must be of the same type.
func (v *Vector[T]) AppendRows(source Column, from, to int) {
	s := source.(*Vector[T])
	switch {
	case s.Nulls != nil && v.Nulls == nil:
		v.Nulls = append(make([]bool, len(v.Values)), s.Nulls[from:to]...)
	case s.Nulls != nil:
		v.Nulls = append(v.Nulls, s.Nulls[from:to]...)
	case v.Nulls != nil:
		v.Nulls = append(v.Nulls, make([]bool, to-from)...)
	}
	for row := from; row < min(to, len(s.Blanks)); row++ {
		v.MarkBlank(len(v.Values)+row-from, s.Blanks[row])
	}
	v.Values = append(v.Values, s.Values[from:to]...)
}

// Take implements Column.
func (v *Vector[T]) Take(rows []int) Column {
	values := v.Values
	taken := make([]T, len(rows))
	missing := false
	for i, row := range rows {
		if row >= 0 {
			taken[i] = values[row]
		} else {
			missing = true
		}
	}
	out := Of(taken...)
	if !missing && v.Nulls == nil {
		return out
	}
	for i, row := range rows {
		if row < 0 || v.IsNull(row) {
			out.SetNull(i)
			out.MarkBlank(i, v.IsBlank(row))
		}
	}
	return out
}

// Slice implements Column.
func (v *Vector[T]) Slice(from, to int) Column {
	out := Of(v.Values[from:to:to]...)
	if v.Nulls != nil {
		out.Nulls = v.Nulls[from:to:to]
	}
	if from < len(v.Blanks) {
		out.Blanks = slices.Clip(v.Blanks[from:min(to, len(v.Blanks))])
	}
	return out
}

// Repeat implements Column.
func (v *Vector[T]) Repeat(row, n int) Column {
	out := Of(slices.Repeat(v.Values[row:row+1], n)...)
	if v.IsNull(row) {
		out.Nulls = slices.Repeat([]bool{true}, n)
	}
	if v.IsBlank(row) {
		out.Blanks = slices.Clone(out.Nulls)
	}
	return out
}

// Value implements Column.
func (v *Vector[T]) Value(row int) any {
	if v.IsNull(row) {
		return nil
	}
	return v.Values[row]
}

// EmptyAsNull returns c with its empty texts made null. It returns c itself when there are none.
func EmptyAsNull(c Column) Column {
	texts, ok := c.(*Strings)
	if !ok || !slices.Contains(texts.Values, "") {
		return c
	}
	out := texts
	for row, text := range texts.Values {
		if text != "" || texts.IsNull(row) {
			continue
		}
		if out == texts {
			out = &Strings{Values: texts.Values, Nulls: make([]bool, texts.Len()), Blanks: texts.Blanks}
			copy(out.Nulls, texts.Nulls)
		}
		out.Nulls[row] = true
	}
	return out
}
