package batch

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// Batch is a run of rows. Its fields are not part of it: a hop carries them once, ahead of its first batch.
type Batch struct {
	Columns []Column
	Len     int // stored here too, since rows may have no fields
	Origin  Origin
}

// Origin says where rows were read, so that any later step can name the file and line of a bad one.
type Origin struct {
	File  string
	Lines []int64 // one for each row, or nil
}

// New returns a batch of n rows.
func New(n int, columns ...Column) *Batch { return &Batch{Columns: columns, Len: n} }

// WithColumns returns the same rows with other columns.
func (b *Batch) WithColumns(columns ...Column) *Batch {
	return &Batch{Columns: columns, Len: b.Len, Origin: b.Origin}
}

// Append returns the same rows with more columns.
func (b *Batch) Append(more ...Column) *Batch {
	return b.WithColumns(slices.Concat(b.Columns, more)...)
}

// Concat returns the rows of batches with the same fields. There must be at least one batch. The rows keep their origin
// if all are from one file.
func Concat(batches ...*Batch) *Batch {
	if len(batches) == 1 {
		return batches[0]
	}
	out := batches[0].Take(nil)
	for _, b := range batches {
		for i, column := range b.Columns {
			out.Columns[i].AppendRows(column, 0, b.Len)
		}
		if b.Origin.File == out.Origin.File {
			out.Origin.Lines = append(out.Origin.Lines, b.Origin.Lines...)
		}
		out.Len += b.Len
	}
	if len(out.Origin.Lines) != out.Len {
		out.Origin = Origin{}
	}
	return out
}

// Take returns the given rows, in the given order.
func (b *Batch) Take(rows []int) *Batch {
	return b.reshape(len(rows), func(c Column) Column { return c.Take(rows) })
}

// Slice returns rows from to to-1, without copying.
func (b *Batch) Slice(from, to int) *Batch {
	return b.reshape(to-from, func(c Column) Column { return c.Slice(from, to) })
}

// Repeat returns n copies of one row.
func (b *Batch) Repeat(row, n int) *Batch {
	return b.reshape(n, func(c Column) Column { return c.Repeat(row, n) })
}

// Filter returns the rows for which marks holds want.
func (b *Batch) Filter(marks []bool, want bool) *Batch {
	if !slices.Contains(marks, !want) {
		return b
	}
	rows, n := make([]int, len(marks)), 0
	for row, mark := range marks {
		rows[n] = row
		n += int(oneOrZero(mark == want)) // a branch here could not be predicted
	}
	return b.Take(rows[:n])
}

func (b *Batch) reshape(n int, each func(Column) Column) *Batch {
	out := &Batch{Columns: make([]Column, len(b.Columns)), Len: n, Origin: Origin{File: b.Origin.File}}
	for i, c := range b.Columns {
		out.Columns[i] = each(c)
	}
	if b.Origin.Lines != nil {
		out.Origin.Lines = each(Of(b.Origin.Lines...)).(*Integers).Values
	}
	return out
}

// Visit calls visit with each of the batches, until either fails.
func Visit(batches iter.Seq2[*Batch, error], visit func(*Batch) error) error {
	for b, err := range batches {
		if err == nil {
			err = visit(b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Place names the file and line of a row, or gives "" when it came from no file.
func (b *Batch) Place(row int) string {
	if b.Origin.Lines == nil {
		return ""
	}
	return Place(b.Origin.File, b.Origin.Lines[row])
}

const sheetMark = `, sheet "`

// InSheet returns the Origin.File for rows that come from a sheet of a workbook.
func InSheet(file, sheet string) string { return file + sheetMark + sheet + `"` }

// Place names a line of a file, or a row of a sheet. Line 0 is one that is not known.
func Place(file string, line int64) string {
	if line == 0 {
		return file
	}
	if strings.Contains(file, sheetMark) {
		return fmt.Sprintf("%s, row %d", file, line)
	}
	return fmt.Sprintf("%s, line %d", file, line)
}

// Locate puts the place of a row, if it has one, in front of err.
func (b *Batch) Locate(row int, err error) error {
	if place := b.Place(row); place != "" {
		return fmt.Errorf("%s: %w", place, err)
	}
	if err == nil {
		return nil
	}
	return &UnplacedError{b, row, err}
}

// UnplacedError is the error of a row that came from no file. The engine can still report the row's number.
type UnplacedError struct {
	Batch *Batch
	Row   int
	Err   error
}

func (e *UnplacedError) Error() string { return e.Err.Error() }
func (e *UnplacedError) Unwrap() error { return e.Err }
