// Package workbook reads the workbooks of Excel and OpenDocument, and fills Excel's, a row at a time, with the type of
// each cell. That type tells a number, which the spreadsheet may have rounded, from the same digits entered as text.
package workbook

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zip"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/files"
	"gooseneck/internal/base/suggest"
	"gooseneck/internal/base/value"
)

// The size of a sheet.
const (
	MaxRows    = 1 << 20
	MaxColumns = 1 << 14
	MaxText    = 1<<15 - 1 // of a cell
)

// Book is an open workbook.
type Book struct {
	Name   string // for messages
	Sheets []Sheet
}

// Sheet is one sheet of cells.
type Sheet struct {
	Name   string
	Place  string // the file and the sheet, for messages
	Hidden bool
	read   func(yield func(Row) bool) error
	part   *zip.File // of an .xlsx
}

// Row is a row of a sheet. Its cells last until the next row is read.
type Row struct {
	Number   int64 // from 1
	Cells    []batch.Cell
	Hidden   bool
	Formulas []FormulaCell
	// EmptyTexts are the columns of an .xlsx whose cells hold a text of no characters. In Cells they are null.
	EmptyTexts []int
	// isPlain means that the file gives it neither a height nor a style. A spreadsheet stores no such row if it is empty, but
	// a program that exports a table does, for a row of nulls.
	isPlain bool
}

// next returns an empty row that uses the memory of r.
func (r Row) next(number int64, hidden bool) Row {
	return Row{Number: number, Cells: r.Cells[:0], Hidden: hidden, Formulas: r.Formulas[:0], EmptyTexts: r.EmptyTexts[:0]}
}

const (
	zipMark      = "PK\x03\x04"
	compoundMark = "\xd0\xcf\x11\xe0"
	contentTypes = "[Content_Types].xml"
)

var (
	errEncrypted = errors.New("it is protected by a password; save a copy without one")
	errDamaged   = errors.New("it is damaged")
)

func mark(in *files.Input) string {
	var head [4]byte
	if in.Size > 0 {
		_, _ = in.ReadAt(head[:], 0) // a file that is shorter has no mark
	}
	return string(head[:])
}

// Is reports whether a file is a workbook, whatever its name says.
func Is(in *files.Input) bool {
	if mark := mark(in); mark != zipMark {
		return mark == compoundMark
	}
	archive, err := zip.NewReader(in, in.Size)
	return err == nil && (member(archive, contentTypes) != nil || isODS(archive))
}

// Open reads the list of sheets, and what they share. The file must stay open while they are read.
func Open(in *files.Input) (*Book, error) {
	book := &Book{Name: in.Name}
	var err error
	switch mark(in) {
	case zipMark:
		book.Sheets, err = openZipped(in, in.Size)
	case compoundMark:
		book.Sheets, err = openXLS(in, in.Size)
	default:
		err = errors.New("it is not an .xlsx, .xls or .ods workbook, or it comes from a pipe; " +
			"if it is text under such a name, read it as CSV")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", in.Name, err)
	}
	for i := range book.Sheets {
		book.Sheets[i].Place = batch.InSheet(in.Name, book.Sheets[i].Name)
	}
	return book, nil
}

// Sheet finds a sheet by its name, in any case.
func (b *Book) Sheet(name string) (Sheet, error) {
	var names []string
	for _, sheet := range b.Sheets {
		names = append(names, sheet.Name)
		if strings.EqualFold(sheet.Name, name) {
			return sheet, nil
		}
	}
	return Sheet{}, fmt.Errorf("%s has no sheet %q; %s", b.Name, name, suggest.Hint(name, names))
}

// Rows gives the rows that hold something, from the top.
func (s Sheet) Rows() iter.Seq2[Row, error] { return s.rows(false) }

// Records is Rows, with the rows of only nulls that a program has exported.
func (s Sheet) Records() iter.Seq2[Row, error] { return s.rows(true) }

func (s Sheet) rows(withNullRows bool) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		isWanted := func(row Row) bool { return len(row.Cells) > 0 || withNullRows && row.isPlain }
		if err := s.read(func(row Row) bool { return !isWanted(row) || yield(row, nil) }); err != nil {
			yield(Row{}, fmt.Errorf("cannot read %s: %w", s.Place, err))
		}
	}
}

// Cell returns the cell in a column, counted from 0.
func (r Row) Cell(column int) batch.Cell {
	if column >= len(r.Cells) {
		return batch.Cell{}
	}
	return r.Cells[column]
}

func (r *Row) set(column int, cell batch.Cell) error {
	switch {
	case column < 0 || column >= MaxColumns:
		return fmt.Errorf("%w: row %d has a cell outside the sheet", errDamaged, r.Number)
	case cell.Text == "":
		return nil
	}
	for len(r.Cells) <= column {
		r.Cells = append(r.Cells, batch.Cell{})
	}
	r.Cells[column] = cell
	return nil
}

// ColumnName returns the letters of a column, counted from 0.
func ColumnName(column int) string {
	if column >= 26 {
		return ColumnName(column/26-1) + ColumnName(column%26)
	}
	return string(rune('A' + column))
}

func errorCell(code string) batch.Cell {
	return batch.Cell{Kind: batch.BrokenCell, Text: "the cell holds the error " + code}
}

func booleanCell(v bool) batch.Cell {
	return batch.Cell{Kind: batch.BooleanCell, Text: strconv.FormatBool(v)}
}

// isoCell takes a time as ISO 8601 spells it.
func isoCell(text string) batch.Cell {
	return batch.Cell{Kind: batch.TimeCell, Text: strings.Replace(strings.TrimSuffix(text, "Z"), "T", " ", 1)}
}

func damagedCell(text string) batch.Cell {
	return batch.Cell{Kind: batch.BrokenCell, Text: "the cell is damaged: it holds " + value.Quote(text)}
}

var unsavedFormula = batch.Cell{
	Kind: batch.BrokenCell, Text: "the cell's formula has no saved result; open the workbook in a spreadsheet and save it",
}

func parseNumber(text string) (v float64, ok bool) {
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil && !math.IsNaN(v) && !math.IsInf(v, 0)
}
