package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/format/delimited"
)

// lineFormat is the settings that say how a row looks as a line.
type lineFormat struct {
	Fields        []outputField `doc:"The fields to write, in order. The default is all."`
	Separator     string        `default:"," doc:"The text between fields; \\t or tab is a tab. With none, and a length for each field, the file has fixed widths."`
	Quote         string        `default:"\"" doc:"The text put round a field that needs it."`
	Quoting       quoting       `default:"needed" doc:"Which fields are quoted: those that need it, every text too, or none."`
	LineEnd       lineEnd       `default:"lf" doc:"What ends a line."`
	GuardFormulas bool          `doc:"Puts an apostrophe before text that a spreadsheet would run as a formula. Plain numbers, such as -5, stay as they are."`
	Pad           bool          `setting:"advanced" doc:"When no fields are listed, pads text with blanks to its declared length. Only a length that select_values set also cuts it."`
	BareBreaks    bool          `setting:"advanced" doc:"When only one field is written, leaves its line breaks unquoted, as a whole document needs."`
	BareEmpty     bool          `setting:"advanced" doc:"Writes empty text as it does null. Otherwise a pair of quotes tells the two apart."`
	Plain         bool          `setting:"advanced" doc:"Ignores masks and lengths, and writes values as Kettle's fast dump does."`

	writer      *delimited.Writer
	columns     []outputColumn
	lineEnd     string
	charset     string
	emptyIsNull bool
}

type outputField struct {
	Name string `setting:"required,short" role:"field" doc:"The field to write. Text is cut or padded to the length given here."`
	value.Format
	IfNull string `doc:"What to write for null."`
}

type (
	quoting string
	lineEnd string
)

func (quoting) Choices() []string { return []string{"needed", "text", "never"} }
func (lineEnd) Choices() []string { return []string{"lf", "crlf", "cr", "none"} }

type outputColumn struct {
	outputField
	ref    batch.Ref
	format batch.Formatter // nil when the column's text is written as it is
	isText bool
	cut    bool
	// blankWidth is how many blanks stand for a lazy number that was read from an empty cell. Kettle pads those, and no other nulls.
	blankWidth int
}

// bind returns the outgoing fields. They keep the formats given here, except under Kettle's conventions.
func (f *lineFormat) bind(in value.Fields, c value.Conventions) (value.Fields, error) {
	syntax := delimited.Syntax{Separator: ParseSeparator(f.Separator), Quote: f.Quote}
	f.Separator = syntax.Separator
	if f.Quoting == "never" || f.Quote == "" {
		syntax.Quote, f.Quoting = "", "never"
	}
	bareBreaks := f.BareBreaks && cmp.Or(len(f.Fields), len(in)) == 1
	f.writer = delimited.NewWriter(syntax, bareBreaks)
	f.emptyIsNull = c.EmptyIsNull || f.BareEmpty
	f.lineEnd = map[lineEnd]string{"lf": "\n", "crlf": "\r\n", "cr": "\r"}[f.LineEnd]
	if len(f.Fields) == 0 {
		for i, field := range in {
			if err := f.addColumn(in, i, outputField{Name: field.Name, Format: field.Format}, c); err != nil {
				return nil, err
			}
		}
	}
	out := slices.Clone(in)
	for _, listed := range f.Fields {
		i, err := in.Find(listed.Name)
		if err != nil {
			return nil, err
		}
		own := in[i].Format
		listed.Mask = cmp.Or(listed.Mask, own.Mask)
		listed.Lenient, listed.KeepsDecimals, listed.ReadMask = own.Lenient, own.KeepsDecimals, own.ReadMask
		listed.Locale, listed.TimeZone = cmp.Or(listed.Locale, own.Locale), cmp.Or(listed.TimeZone, own.TimeZone)
		listed.Holds = cmp.Or(listed.Holds, own.Holds)
		if err := f.addColumn(in, i, listed, c); err != nil {
			return nil, err
		}
		if !out[i].Lazy && !c.LengthFormats { // a lazy field's format is what reads it
			out[i].Format = listed.Format
			if own.Holds.IsZoneless() { // the values that go on are still on their own zone's clocks
				out[i].TimeZone = own.TimeZone
			}
		}
	}
	return out, nil
}

func (f *lineFormat) addColumn(in value.Fields, index int, as outputField, c value.Conventions) (err error) {
	field, listed := in[index], len(f.Fields) > 0
	column := outputColumn{outputField: as, isText: field.Type == value.String, cut: listed || field.Sized}
	isLazyNumber := field.Lazy && (field.Type == value.Integer || field.Type == value.Number)
	if isLazyNumber && c.LengthFormats && listed && !f.Plain && as.IfNull == "" {
		column.blankWidth = min(as.Length, value.MaxText)
	}
	if f.Plain || !column.isText || !listed && !f.Pad {
		column.Length = 0
	}
	if column.Length > value.MaxText {
		return fmt.Errorf("field %q is padded to %d characters: %w", as.Name, column.Length, value.ErrTooLong)
	}
	if f.Plain {
		column.Trim = value.TrimNone
	}
	asRead := field.Lazy && (f.Plain || f.keepsText(field, as.Format, c))
	column.ref = batch.Ref{Index: index}
	if !asRead && !column.isText && field.Type != value.Binary {
		if column.ref, err = batch.RefAt(in, index, c); err != nil {
			return err
		}
		if f.Plain {
			field.Format = as.Format
			if c.AreKettles() && !field.Holds.IsZoneless() { // Java writes a time on the machine's clocks
				field.TimeZone = ""
			}
			column.format, err = batch.JavaFormatter(field)
		} else {
			column.format, err = batch.NewFormatterAs(field, as.Format, c)
		}
		if err != nil {
			return fmt.Errorf("field %q: %w", as.Name, err)
		}
	}
	if field.Type == value.Binary && !f.Plain && c.SpellsBytes(as.Format) {
		column.format = batch.HexFormatter()
	}
	f.columns = append(f.columns, column)
	return nil
}

// keepsText reports whether a lazy field is written as it was read, since its format is the same. The finer points are Kettle's.
func (f *lineFormat) keepsText(field value.Field, as value.Format, c value.Conventions) bool {
	switch {
	case !as.Trim.IsNone() || as.Mask != field.Mask || as.Locale != field.Locale || as.TimeZone != field.TimeZone:
		return false
	case !c.LengthFormats:
		return !field.Type.IsNumeric()
	case !field.Trim.IsNone() && (field.Encoding != f.charset || field.Type == value.Boolean):
		return false
	case field.Type.IsNumeric():
		sameMarks := as.Grouping != "" && as.Grouping == field.Grouping && cmp.Or(as.Decimal, ".") == cmp.Or(field.Decimal, ".")
		return as.Mask != "" && sameMarks && as.Length <= 0 && as.Precision < 0
	}
	return true
}

// header returns a new copy of the line of names.
func (f *lineFormat) header() (line []byte) {
	for i, column := range f.columns {
		if i > 0 {
			line = append(line, f.Separator...)
		}
		start := len(line)
		if line = f.appendText(line, column.Name); f.Quoting == "text" && column.isText || f.writer.NeedsQuotes(line[start:]) {
			line = f.writer.Enclose(line, start)
		}
	}
	return append(line, f.lineEnd...)
}

// block is the lines of one batch.
type block struct {
	rows     *batch.Batch
	text     delimited.Cells
	unquoted int // the first row that needed quotes and got none, or the number of rows
}

var (
	spareBlocks  = sync.Pool{New: func() any { return new(block) }}
	spareColumns = sync.Pool{New: func() any { return new([]delimited.Cells) }}
)

func (b *block) lines(from, to int) []byte { return b.text.Text[b.text.Starts[from]:b.text.Starts[to]] }

func (b *block) recycle() {
	b.rows = nil
	spareBlocks.Put(b)
}

// format writes a column at a time, so that one search can show that none of its cells needs quotes.
func (f *lineFormat) format(rows *batch.Batch) (*block, error) {
	b := spareBlocks.Get().(*block)
	spare := spareColumns.Get().(*[]delimited.Cells)
	n := len(f.columns)
	defer spareColumns.Put(spare)
	*spare = slices.Grow((*spare)[:0], n+1)[:n+1]
	b.rows, b.unquoted = rows, rows.Len
	cells, bare := (*spare)[:n], &(*spare)[n]
	for i := range f.columns {
		column := &f.columns[i]
		values, err := column.ref.Read(rows)
		if err != nil {
			return nil, err
		}
		appendCell := f.appender(column, values)
		if column.blankWidth > 0 {
			appendCell = paddingBlanks(appendCell, rows.Columns[column.ref.Index].(*batch.Strings), column.blankWidth)
		}
		cells[i].Fill(rows.Len, appendCell)
		if column.isText && (f.Quoting == "text" || !f.emptyIsNull && hasEmpty(cells[i], values)) || f.writer.MayNeedQuotes(cells[i].Text) {
			cells[i], *bare = *bare, cells[i]
			cells[i].Fill(rows.Len, f.quoter(b, column, values, *bare))
		}
	}
	f.writer.Join(&b.text, cells, rows.Len, f.lineEnd)
	return b, nil
}

func paddingBlanks(appendCell func([]byte, int) []byte, asRead *batch.Strings, width int) func([]byte, int) []byte {
	blanks := strings.Repeat(" ", width)
	return func(dst []byte, row int) []byte {
		if asRead.IsBlank(row) {
			return append(dst, blanks...)
		}
		return appendCell(dst, row)
	}
}

// hasEmpty reports whether a value that is not null has an empty cell.
func hasEmpty(cells delimited.Cells, values batch.Column) bool {
	nulls := values.NullMarks()
	for row, end := range cells.Starts[1:] {
		if (nulls == nil || !nulls[row]) && end == cells.Starts[row] {
			return true
		}
	}
	return false
}

// quoter returns what appends one of the bare cells, in quotes if it needs them.
func (f *lineFormat) quoter(b *block, column *outputColumn, values batch.Column, bare delimited.Cells) func([]byte, int) []byte {
	always := column.isText && f.Quoting == "text"
	warns := f.Quoting == "never" && len(f.columns) > 1
	return func(dst []byte, row int) []byte {
		cell, start := bare.At(row), len(dst)
		dst = append(dst, cell...)
		switch {
		case len(cell) == 0:
			if !column.isText || f.emptyIsNull || values.IsNull(row) {
				return dst
			}
		case !always && !f.writer.NeedsQuotes(cell):
			return dst
		case warns:
			b.unquoted = min(b.unquoted, row)
		}
		return f.writer.Enclose(dst, start)
	}
}

// appender returns what appends a row's cell, without its quotes.
func (f *lineFormat) appender(column *outputColumn, values batch.Column) func([]byte, int) []byte {
	var appendValue func([]byte, int) []byte
	texts, _ := values.(*batch.Strings)
	switch {
	case column.format != nil:
		appendValue = column.format(values)
	case !column.isText || column.Length <= 0 && column.Trim.IsNone() && !f.GuardFormulas:
		appendValue = func(dst []byte, row int) []byte { return append(dst, texts.Values[row]...) }
	default:
		appendValue = func(dst []byte, row int) []byte {
			text := column.Trim.Apply(texts.Values[row])
			if column.Length <= 0 || texts.IsNull(row) && !texts.IsBlank(row) && len(f.Fields) == 0 {
				return f.appendText(dst, text)
			}
			if column.cut {
				text = text[:runeOffset(text, column.Length)]
			}
			dst = f.appendText(dst, text)
			for range column.Length - utf8.RuneCountInString(text) {
				dst = append(dst, ' ')
			}
			return dst
		}
	}
	if column.IfNull == "" {
		return appendValue
	}
	return func(dst []byte, row int) []byte {
		if values.IsNull(row) {
			return append(dst, column.IfNull...)
		}
		return appendValue(dst, row)
	}
}

func (f *lineFormat) appendText(dst []byte, text string) []byte {
	if f.GuardFormulas && delimited.IsFormula(text) {
		dst = append(dst, '\'')
	}
	return append(dst, text...)
}

// runeOffset returns where the nth character of text starts, or its end.
func runeOffset(text string, n int) int {
	for offset := range text {
		n--
		if n < 0 {
			return offset
		}
	}
	return len(text)
}
