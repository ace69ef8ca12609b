package spreadsheet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/workbook"
	"gooseneck/internal/kit/sample"
)

// table is where the rows of a sheet are.
type table struct {
	area
	sheet   workbook.Sheet
	columns []int // of each field; nil for an empty sheet
	above   int64 // the row above the first to give
	start   *sample.Reading
	header  sample.Header
	err     error // is reported when the sheet's turn comes, since a limit may end the run before
}

// locate finds the header of a sheet. With no fields yet, its first row gives them.
func (s *input) locate(port *engine.Port, sheet workbook.Sheet, within area) table {
	t := table{area: within, sheet: sheet, above: within.SkipRows}
	if len(s.Fields) > 0 && (s.ByPosition || !s.Header) {
		t.columns = firstColumns(len(s.Fields))
		if s.Header {
			t.above++
		}
		return t
	}
	if t.start, t.err = sample.ReadSheet(sheet, within.SkipRows, within.SkipColumns); t.err != nil || t.start.Records == nil {
		return t
	}
	first := t.start.Records[0]
	if len(s.Fields) == 0 {
		s.found = sample.Texts(first.Cells)
		t.err = s.declare(port, s.found)
	}
	switch {
	case slices.Equal(sample.Texts(first.Cells), s.found):
		t.columns = firstColumns(len(s.Fields))
		t.above = first.Line
	case s.found != nil && len(first.Cells) > len(s.found):
		t.err = s.wrongHeader(batch.Place(sheet.Place, first.Line), first.Text)
	default:
		t.err = s.findHeader(&t)
	}
	return t
}

func firstColumns(n int) []int {
	columns := make([]int, n)
	for i := range columns {
		columns[i] = i
	}
	return columns
}

func (s *input) findHeader(t *table) (err error) {
	if s.found != nil { // fields that were not listed are no sign of where another sheet's table starts
		t.start.Records = t.start.Records[:1]
	}
	t.header, err = sample.FindHeader([]*sample.Reading{t.start}, s.names(), "")
	if none, ok := errors.AsType[*sample.NoHeaderError](err); ok {
		return fmt.Errorf("%w (missing: %s)", s.wrongHeader(none.Place, none.Text), sample.QuoteAll(none.Missing))
	} else if err != nil {
		return err
	}
	columns, err := t.header.Columns()
	for _, column := range columns {
		t.columns = append(t.columns, column.Cell)
	}
	t.above = t.header.Record().Line
	return err
}

func (s *input) wrongHeader(place, text string) error {
	return fmt.Errorf("%s: the header is %s, and the fields are %s; "+
		"choose the sheets and their skip_rows, list the fields, or set by_position",
		place, value.Quote(text), value.Quote(strings.Join(s.names(), ", ")))
}

func (s *input) names() (names []string) {
	for _, field := range s.Fields {
		names = append(names, field.Name)
	}
	return names
}

// holdsNoTable reports whether a sheet holds something else, such as notes, beside others that have the table. One that names
// a field, or is as wide as the table, may be a part of it with a faulty header or none.
func (s *input) holdsNoTable(t table, all []table) bool {
	if t.start == nil || t.start.Records == nil || t.columns != nil || s.found != nil {
		return false
	}
	names, width := s.names(), 0
	for _, record := range t.start.Records {
		if len(sample.Headings(record.Cells).Lacks(names)) < len(names) {
			return false
		}
		width = max(width, len(record.Cells))
	}
	others := slices.DeleteFunc(slices.Clone(all), func(other table) bool { return other.columns == nil })
	return len(others) > 0 && !slices.ContainsFunc(others, func(other table) bool { return len(other.header.Record().Cells) == width })
}

// checkWidth refuses a value that would be lost since the header, which gave the fields, has no name for it.
func (s *input) checkWidth(row workbook.Row, t table) error {
	if s.found == nil || len(row.Cells) <= len(s.found) {
		return nil
	}
	return fmt.Errorf("%s: column %s holds a value, and the header %s has no name for it; "+
		"if that is a title, set skip_rows, and otherwise list the fields",
		batch.Place(t.sheet.Place, row.Number), workbook.ColumnName(t.SkipColumns+len(row.Cells)-1),
		value.Quote(strings.Join(s.found, ", ")))
}
