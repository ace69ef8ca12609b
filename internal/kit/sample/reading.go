// Package sample examines the first records of a table as people save it, in text or on a sheet. It finds the header
// and the separator for every reader that goes by the names of columns.
package sample

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/lazy"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/format/workbook"
	"gooseneck/internal/kit/source"
)

// Size is how many records are examined. The header must be among them.
const Size = 200

// Separators are those that a file is tried with.
var Separators = []string{",", ";", "\t", "|"}

// Reading is the start of a sheet, or of a text as it looks under one separator.
type Reading struct {
	File    string
	Syntax  delimited.Syntax
	Records []Record // without the blank ones
}

// Record is a record with its cells.
type Record struct {
	delimited.Record
	Cells    []delimited.Cell
	Err      error                  // why there are no cells
	Formulas []workbook.FormulaCell // of a sheet's row
	Typed    []int                  // the cells of such a row that hold a number, a date or the like, not text; only ReadSheet sets it
}

// Cell gives "" for a cell that the record lacks.
func (r Record) Cell(index int) string {
	if index >= len(r.Cells) {
		return ""
	}
	return r.Cells[index].Text
}

// Texts returns the text of each cell.
func Texts(cells []delimited.Cell) []string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = cell.Text
	}
	return texts
}

// Headings indexes cells as a header.
func Headings(cells []delimited.Cell) source.Headings { return source.HeadingsOf(Texts(cells)) }

// Errorf describes a fault at a record.
func (g *Reading) Errorf(record Record, format string, args ...any) error {
	return fmt.Errorf("%s: %s", batch.Place(g.File, record.Line), fmt.Sprintf(format, args...))
}

// Start is the first lines of a text, from the first that holds something.
type Start struct {
	File      string
	Text      string // empty if the file has nothing
	Line      int64
	Separator string // what a line such as sep=; states
	Framed    bool   // a Markdown fence or a rule of dashes came first
}

var separatorLine = lazy.Regexp(`^"?(?i:sep)=([^"])"?[,;\t]*$`) // as Excel reads it

// ReadStart takes from r what comes before the first line that holds something. The separator may be empty.
func ReadStart(r *delimited.Reader, file, separator string) (start Start, err error) {
	for {
		start.File, start.Line = file, r.Line()
		if start.Text, err = r.Head(); start.Text == "" || err != nil {
			return start, err
		}
		first := start.Text
		if end := strings.IndexAny(first, "\r\n"); end >= 0 {
			first = first[:end]
		}
		switch stated := separatorLine().FindStringSubmatch(first); {
		case stated != nil:
			start.Separator = stated[1]
		case IsFrame(first):
			start.Framed = true
		case !IsFiller(first, cmp.Or(separator, start.Separator)):
			return start, nil
		}
		if _, err := r.Next(); err != nil {
			return start, err
		}
	}
}

// Read splits up to so many records.
func (s Start) Read(syntax delimited.Syntax, most int) *Reading {
	g := &Reading{File: s.File, Syntax: syntax}
	g.Syntax.Padded = true
	r := delimited.NewReader(strings.NewReader(s.Text), s.File, g.Syntax)
	r.ChunkSize, r.CRLF = 1<<10, false
	for len(g.Records) < most {
		record, err := r.Next()
		if err != nil {
			break
		}
		record.Line += s.Line - 1
		if len(g.Records) == 0 || !IsFiller(record.Text, syntax.Separator) && !IsFrame(record.Text) {
			cells, err := g.Syntax.Cells(s.File, record)
			g.Records = append(g.Records, Record{Record: record, Cells: cells, Err: err})
		}
	}
	return g
}

// ReadSheet reads the first rows of a sheet, leaving out so many rows at its top and columns at its left.
func ReadSheet(sheet workbook.Sheet, skipRows int64, skipColumns int) (*Reading, error) {
	g := &Reading{File: sheet.Place, Syntax: delimited.Syntax{Separator: ", "}}
	for row, err := range sheet.Rows() {
		if err != nil {
			return nil, err
		}
		row.Cells = row.Cells[min(skipColumns, len(row.Cells)):]
		if record := OfRow(row); row.Number > skipRows && !isBlankRecord(record.Cells) {
			record.Text = strings.Join(Texts(record.Cells), g.Syntax.Separator)
			for i, cell := range row.Cells {
				if cell.Kind != batch.TextCell {
					record.Typed = append(record.Typed, i)
				}
			}
			g.Records = append(g.Records, record)
		}
		if len(g.Records) == Size {
			break
		}
	}
	return g, nil
}

// OfRow copies a row's cells as text. They count as quoted, since none can have run into the next.
func OfRow(row workbook.Row) Record {
	cells := make([]delimited.Cell, len(row.Cells))
	for i, cell := range row.Cells {
		text, _ := workbook.Shown(cell)
		cells[i] = delimited.Cell{Text: text, Quoted: !IsBlank(text)}
	}
	return Record{Record: delimited.Record{Line: row.Number}, Cells: cells, Formulas: slices.Clone(row.Formulas)}
}

// Padding tells whether records plainly have blanks after every separator, and whether also before.
func Padding(records []Record) (padded, aligned bool) {
	aligned = true
	for _, record := range records {
		for i := 1; i < len(record.Cells); i++ {
			cell, before := record.Cells[i], record.Cells[i-1]
			if cell.Text != "" && !cell.Padded && !cell.Quoted {
				return false, false
			}
			padded = padded || cell.Padded
			aligned = aligned && (before.Quoted || before.Text == "" || strings.HasSuffix(before.Text, " "))
		}
	}
	return padded, padded && aligned
}

// Clean gives nil for a record that is blank, a fence or a rule. In an aligned table it drops the blanks round each cell.
func Clean(cells []delimited.Cell, aligned bool) []delimited.Cell {
	// Most records start with a letter or a digit, which rules out both without a closer look.
	if !startsWithWord(cells) && (isBlankRecord(cells) || isFrameRecord(cells)) {
		return nil
	}
	for i := 0; aligned && i < len(cells); i++ {
		if !cells[i].Quoted {
			cells[i].Text = strings.Trim(cells[i].Text, " ")
		}
	}
	return cells
}

// IsBlank reports whether text is empty or only white space.
func IsBlank(text string) bool { return strings.TrimSpace(text) == "" }

func startsWithWord(cells []delimited.Cell) bool {
	if len(cells) == 0 || cells[0].Text == "" {
		return false
	}
	c := cells[0].Text[0]
	return '0' <= c && c <= '9' || 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z'
}

func isBlankRecord(cells []delimited.Cell) bool {
	return !slices.ContainsFunc(cells, func(c delimited.Cell) bool { return c.Quoted && c.Text != "" || !IsBlank(c.Text) })
}

func isFrameRecord(cells []delimited.Cell) bool {
	return !slices.ContainsFunc(cells, func(c delimited.Cell) bool {
		return c.Quoted || c.Text != "" && !IsFrame(strings.TrimLeft(c.Text, " :"))
	})
}

// IsFiller reports whether a line holds nothing but blanks, separators and empty quotes.
func IsFiller(line, separator string) bool {
	for line != "" {
		switch c := line[0]; {
		case separator != "" && strings.HasPrefix(line, separator):
			line = line[len(separator):]
		case strings.HasPrefix(line, `""`):
			line = line[2:]
		case c == ' ' || c == '\t' || c == ',' || c == ';' || c == '|':
			line = line[1:]
		default:
			return false
		}
	}
	return true
}

// IsFrame reports whether a line is a Markdown fence, or the rule below a table's header.
func IsFrame(line string) bool {
	if line == "" || line[0] != '`' && line[0] != '~' && line[0] != '-' && line[0] != '|' && line[0] != '+' {
		return false
	}
	return strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") ||
		strings.Contains(line, "---") && strings.Trim(line, "-+|:,; \t") == ""
}
