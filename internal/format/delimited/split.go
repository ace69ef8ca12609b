package delimited

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

// Chunk is whole records of one file.
type Chunk struct {
	File  string
	runs  []Record // each of one record or more
	lines int      // no fewer than its records
	size  int
}

// Add puts a record at the end of the chunk.
func (c *Chunk) Add(record Record) {
	c.runs = append(c.runs, record)
	c.lines++
	c.size += len(record.Text)
}

// IsFull reports whether enough was added for splitting into so many columns.
func (c *Chunk) IsFull(columns int) bool { return c.size >= minChunk || c.lines >= maxRows(columns+2) }

// Layout is how records become columns of text.
type Layout struct {
	Syntax
	Columns []Column
	// Width is how many cells a record may have. Any more must be empty.
	Width        int
	RefusesShort bool // a record must have all of those cells
	KeepBlank    bool // a blank line is a row
	// SkipEmpty drops the records that hold only separators, or only blanks where several cells are expected.
	SkipEmpty bool
	Skipped   atomic.Int64 // how many those were
	// Refine, if set, may change or replace a record's cells. It drops the record by returning none.
	Refine func([]Cell) ([]Cell, error)
	// IsHarmless, if set, may pass a cell with invalid bytes, as when they are in a part of it that nothing reads.
	IsHarmless func(cell string) bool
	// Screen, if set, drops rare records. Unlike Refine, it leaves the others to the fast path.
	Screen Screen
}

// Screen picks out rare records by their first cells.
type Screen interface {
	// Sieve passes every value that may be suspected.
	Sieve() *Sieve
	// Suspects reports whether a value may belong to such a record.
	Suspects(value string) bool
	// Drops decides about a record that has a suspected value.
	Drops(cells []Cell) (bool, error)
}

// screenedCells is two, so that a header is still noticed when one of its columns has a new name.
const screenedCells = 2

// Sieve rules out nearly every text at once. For each first byte, it has a bit for each length that passes.
type Sieve [256]uint64

// Add lets through the texts that have the first byte and the length of a text, which must not be empty.
func (s *Sieve) Add(text string) { s[text[0]] |= 1 << (len(text) % 64) }

// AddPrefix lets through all the texts that have its first byte.
func (s *Sieve) AddPrefix(text string) { s[text[0]] = ^uint64(0) }

// Passes reports whether a text may be one of those that were added.
func (s *Sieve) Passes(text string) bool {
	return text != "" && s[text[0]]>>(uint(len(text))%64)&1 != 0
}

// Column is one column of the result. Its row is null where the cell is missing, or empty and not quoted.
type Column struct {
	Cell    int    // counted from 0
	IfEmpty string // stands in for an empty cell
	// KeepsEmpty makes empty text of an empty cell even if it is not quoted.
	KeepsEmpty bool
}

// Split makes the chunk's rows. Their texts are parts of the chunk, not copies. With an error it also returns the
// rows that came before it.
func (l *Layout) Split(chunk Chunk) (*batch.Batch, error) {
	if rows := l.splitGrid(chunk); rows != nil {
		return rows, nil
	}
	return l.splitRecords(chunk)
}

func (l *Layout) splitRecords(chunk Chunk) (*batch.Batch, error) {
	columns := make([]batch.Strings, len(l.Columns))
	for i := range columns {
		columns[i].Values = newTexts(chunk.lines)
	}
	lines := make([]int64, 0, chunk.lines)
	var sieve *Sieve
	if l.Screen != nil {
		sieve = l.Screen.Sieve()
	}
	isSuspected := func(c Cell) bool { return sieve.Passes(c.Text) && l.Screen.Suspects(c.Text) }
	hasInvalidBytes := slices.ContainsFunc(chunk.runs, func(run Record) bool { return !utf8.ValidString(run.Text) })
	err := chunk.each(l.Syntax, func(cells []Cell, line int64) (err error) {
		if len(cells) == 1 && cells[0] == (Cell{}) && !l.KeepBlank {
			return nil
		}
		if l.SkipEmpty && l.isEmpty(cells) {
			l.Skipped.Add(1)
			return nil
		}
		if l.Refine != nil {
			if cells, err = l.Refine(cells); len(cells) == 0 {
				return err
			}
		}
		if l.Screen != nil && (isSuspected(cells[0]) || len(cells) >= screenedCells && isSuspected(cells[1])) {
			if drops, err := l.Screen.Drops(cells); drops || err != nil {
				return err
			}
		}
		if len(cells) > l.Width && Filled(cells) > l.Width {
			return fmt.Errorf("the record has %d fields where %d are expected; quote any field that holds the separator %q",
				Filled(cells), l.Width, l.Separator)
		}
		if l.RefusesShort && len(cells) < l.Width && !l.isEmpty(cells) {
			return fmt.Errorf("the record has only %d of the %d fields; the file may be cut short, or a line break may lack its quotes",
				len(cells), l.Width)
		}
		if hasInvalidBytes {
			if err := l.checkEncoding(cells); err != nil {
				return err
			}
		}
		row := len(lines)
		lines = append(lines, line)
		for i, column := range l.Columns {
			out := &columns[i]
			switch {
			case column.Cell >= len(cells):
				out.SetNull(row)
			case cells[column.Cell].Text != "":
				out.Values[row] = cells[column.Cell].Text
			case column.IfEmpty != "" || column.KeepsEmpty || cells[column.Cell].Quoted:
				out.Values[row] = column.IfEmpty
			default:
				out.SetNull(row)
			}
		}
		return nil
	})
	rows := batch.New(len(lines), make([]batch.Column, len(columns))...)
	rows.Origin = batch.Origin{File: chunk.File, Lines: lines}
	for i, column := range columns {
		column.Values = column.Values[:rows.Len]
		if column.Nulls != nil {
			column.Nulls = column.Nulls[:rows.Len]
		}
		rows.Columns[i] = &column
	}
	return rows, err
}

func (l *Layout) isEmpty(cells []Cell) bool {
	if len(cells) == 1 {
		return l.Width > 1 && !cells[0].Quoted && strings.TrimSpace(cells[0].Text) == ""
	}
	return !slices.ContainsFunc(cells, func(c Cell) bool { return c.Text != "" || c.Quoted })
}

// checkEncoding looks only at the cells that are read, since no other can spoil a result.
func (l *Layout) checkEncoding(cells []Cell) error {
	breaks := 0
	for i, cell := range cells {
		valid := ValidPrefix(cell.Text)
		isRead := func(c Column) bool { return c.Cell == i && (l.IsHarmless == nil || !l.IsHarmless(cell.Text)) }
		if valid < len(cell.Text) && slices.ContainsFunc(l.Columns, isRead) {
			return laterLineError{CheckEncoding(cell.Text), breaks + countLines(cell.Text[:valid])}
		}
		breaks += countLines(cell.Text)
	}
	return nil
}

// laterLineError is a fault so many lines below the start of its record.
type laterLineError struct {
	error
	lines int
}

// CheckEncoding refuses text that was not valid in its file's encoding.
func CheckEncoding(text string) error {
	valid := ValidPrefix(text)
	if valid == len(text) {
		return nil
	}
	return fmt.Errorf("%s holds bytes that are not valid in the file's encoding; "+
		"set the encoding that it was saved in, such as windows-1252", value.Quote(text[max(0, valid-40):min(len(text), valid+20)]))
}

// Filled returns the number of cells up to the last one that is not empty.
func Filled(cells []Cell) int {
	n := len(cells)
	for n > 0 && cells[n-1].Text == "" {
		n--
	}
	return n
}

// Cells splits one record of a file. It does not check their encoding.
func (s Syntax) Cells(file string, record Record) (cells []Cell, err error) {
	chunk := Chunk{File: file}
	chunk.Add(record)
	err = chunk.each(s, func(found []Cell, _ int64) error {
		cells = slices.Clone(found)
		return nil
	})
	return cells, err
}

// CellsAt splits again the record that starts on a line. It gives nil if Split would not come so far.
func (c Chunk) CellsAt(syntax Syntax, line int64) (cells []Cell) {
	_ = c.each(syntax, func(found []Cell, at int64) error {
		if at == line {
			cells = slices.Clone(found)
		}
		return nil
	})
	return cells
}

// each visits the chunk's records until one is faulty.
func (c *Chunk) each(syntax Syntax, visit func(cells []Cell, line int64) error) error {
	s := newScanner(syntax, "")
	for _, run := range c.runs {
		s.text, s.pos = run.Text, 0
		for line, more := run.Line, true; more; line, more = line+1+int64(s.breaks), s.pos < len(s.text) {
			err := s.next()
			if err == nil {
				err = visit(s.cells, line)
			}
			if err != nil {
				later, _ := errors.AsType[laterLineError](err)
				return locate(c.File, line+int64(later.lines), err)
			}
		}
	}
	return nil
}

// ValidPrefix returns how much of text is UTF-8.
func ValidPrefix(text string) int {
	if !utf8.ValidString(text) {
		for pos, r := range text {
			if _, size := utf8.DecodeRuneInString(text[pos:]); r == utf8.RuneError && size == 1 {
				return pos
			}
		}
	}
	return len(text)
}

var spareTexts sync.Pool

// Recycle lets Split use again a column that it made, once that has been converted and nothing else holds it.
func Recycle(column *batch.Strings) { spareTexts.Put(column) }

func newTexts(n int) []string {
	if spare, ok := spareTexts.Get().(*batch.Strings); ok && cap(spare.Values) >= n && cap(spare.Values) <= 2*n {
		clear(spare.Values[min(n, len(spare.Values)):len(spare.Values)]) // or it would keep an old chunk alive
		return spare.Values[:n]
	}
	return make([]string, n, n+n/16)
}
