package text

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/format/workbook"
	"gooseneck/internal/kit/source"
)

// sampleSize is how many records of a key file are examined. The header must be among them.
const sampleSize = 200

var (
	commonSeparators = []string{",", ";", "\t", "|"}
	separatorLine    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"?(?i:sep)=([^"])"?[,;\t]*$`) }) // as Excel reads it
)

func keySyntax(separator string) delimited.Syntax {
	return delimited.Syntax{Separator: separator, Quote: `"`}
}

// reading is the start of a key file as it looks under one separator.
type reading struct {
	file    string
	syntax  delimited.Syntax
	records []sampled // without the blank ones
}

type sampled struct {
	delimited.Record
	cells []delimited.Cell
	err   error // why there are no cells
	// formulas is the cells of a sheet's row that are computed.
	formulas []workbook.FormulaCell
}

// text gives "" for a cell that the record lacks.
func (s sampled) text(cell int) string {
	if cell >= len(s.cells) {
		return ""
	}
	return s.cells[cell].Text
}

func newReading(file, head string, firstLine int64, separator string) *reading {
	g := &reading{file: file, syntax: keySyntax(separator)}
	g.syntax.Padded = true
	r := delimited.NewReader(strings.NewReader(head), file, g.syntax)
	for len(g.records) < sampleSize {
		record, err := r.Next()
		if err != nil {
			break
		}
		if record.Line += firstLine - 1; !isFiller(record.Text, separator) && !isFrame(record.Text) {
			cells, err := g.syntax.Cells(file, record)
			g.records = append(g.records, sampled{Record: record, cells: cells, err: err})
		}
	}
	return g
}

func (g *reading) errorf(record sampled, format string, args ...any) error {
	return fmt.Errorf("%s: %s", batch.Place(g.file, record.Line), fmt.Sprintf(format, args...))
}

func (g *reading) twoSeparators(other *reading, record sampled) error {
	return g.errorf(record, "both %q and %q could be the separator in %s; choose one with --separator",
		g.syntax.Separator, other.syntax.Separator, value.Quote(record.Text))
}

// padding tells whether records plainly have blanks after every separator, and whether also before.
func padding(records []sampled) (padded, aligned bool) {
	aligned = true
	for _, record := range records {
		for i := 1; i < len(record.cells); i++ {
			cell, before := record.cells[i], record.cells[i-1]
			if cell.Text != "" && !cell.Padded && !cell.Quoted {
				return false, false
			}
			padded = padded || cell.Padded
			aligned = aligned && (before.Quoted || before.Text == "" || strings.HasSuffix(before.Text, " "))
		}
	}
	return padded, padded && aligned
}

// header is a record that names every key.
type header struct {
	*reading
	index int
	names []string
}

func (h header) record() sampled   { return h.records[h.index] }
func (h header) titles() []sampled { return h.records[:h.index] }

// findHeader returns the first record that names every key, under the only separator with which it does.
func findHeader(readings []*reading, names []string) (header, error) {
	var found []header
	for _, g := range readings {
		for i, record := range g.records {
			if len(headingsOf(record.cells).Lacks(names)) == 0 {
				found = append(found, header{g, i, names})
			}
		}
	}
	if found == nil {
		return header{}, noHeader(readings, names)
	}
	// A line of one cell reads the same under every separator, and may be a title above a header of several.
	if wide := slices.DeleteFunc(slices.Clone(found), func(h header) bool { return len(h.record().cells) == 1 }); len(wide) > 0 {
		found = wide
	}
	slices.SortStableFunc(found, func(a, b header) int { return int(a.record().Line - b.record().Line) })
	first := found[0]
	switch {
	case len(first.record().cells) == 1 && len(readings) > 1:
		first.syntax.Separator = ""
	case len(found) > 1 && found[1].record().Line == first.record().Line:
		return header{}, first.twoSeparators(found[1].reading, first.record())
	}
	return first, nil
}

// noHeader describes the record that comes nearest to being the header, or else the first.
func noHeader(readings []*reading, names []string) error {
	g, nearest, missing := readings[0], readings[0].records[0], names
	for _, other := range readings {
		for _, record := range other.records {
			if lacks := headingsOf(record.cells).Lacks(names); len(lacks) < len(missing) {
				nearest, missing = record, lacks
			}
		}
	}
	if !slices.ContainsFunc(readings, func(g *reading) bool { return g.records[0].err == nil }) && len(missing) == len(names) {
		return nearest.err
	}
	return g.errorf(nearest, "no header names %s; this line holds %s. If the file has no header, add --no-header; "+
		"if the column has another name there, give it with --key COLUMN=FIELD; if the separator is unusual, give --separator",
		quoteAll(missing), value.Quote(nearest.Text))
}

func (h header) layout() (*delimited.Layout, error) {
	record := h.record()
	layout := &delimited.Layout{Syntax: h.syntax, Width: len(record.cells)}
	for _, name := range h.names {
		cell, err := headingsOf(record.cells).Only(name)
		if err != nil {
			return nil, h.errorf(record, "%v", err)
		}
		layout.Columns = append(layout.Columns, delimited.Column{Cell: cell})
	}
	for _, title := range h.titles() {
		if h.looksLikeData(title, layout.Columns) {
			return nil, h.errorf(title, "%s looks like a key, but is above the header; move the header to the top, or remove this line",
				value.Quote(title.Text))
		}
	}
	var aligned bool
	layout.Padded, aligned = padding(h.records[h.index:])
	layout.Refine = keyRules(h.syntax.Separator, aligned, h.repeats(layout.Columns))
	return layout, nil
}

// looksLikeData reports whether a record above the header resembles those below it.
func (h header) looksLikeData(title sampled, keys []delimited.Column) bool {
	look := lookOf(title, keys)
	if look&^(hasDigit|hasOtherCells) == 0 && look&hasDigit != 0 {
		return true
	}
	below := h.records[h.index+1:]
	if len(below) == 0 {
		return look != 0 && (look&hasBlank == 0 || look&hasOtherCells != 0)
	}
	return look != 0 && slices.ContainsFunc(below, func(record sampled) bool { return lookOf(record, keys) == look })
}

// What a record's keys are made of, and whether they stand alone.
const (
	hasDigit = 1 << iota
	hasLetter
	hasBlank
	hasAt
	hasOtherCells
)

// lookOf gives 0 for a record that lacks a key.
func lookOf(record sampled, keys []delimited.Column) (look int) {
	for _, key := range keys {
		if isBlank(record.text(key.Cell)) {
			return 0
		}
		look |= lookOfText(record.text(key.Cell))
	}
	if delimited.Filled(record.cells) > 1 {
		look |= hasOtherCells
	}
	return look
}

func lookOfText(text string) (look int) {
	for _, r := range strings.TrimSpace(text) {
		switch {
		case unicode.IsDigit(r):
			look |= hasDigit
		case unicode.IsLetter(r):
			look |= hasLetter
		case unicode.IsSpace(r):
			look |= hasBlank
		case r == '@':
			look |= hasAt
		}
	}
	if look&hasAt != 0 { // an address is no less one for having a digit
		look &^= hasDigit
	}
	return look
}

// repeats returns the test for the header's coming again: in the keys' own columns, or with the columns reordered.
func (h header) repeats(keys []delimited.Column) func([]delimited.Cell) bool {
	known, first := headingsOf(h.record().cells), source.Fold(h.names[0])
	var possible [256]bool // the bytes of the first key's name, which rule out nearly every cell without folding it
	for c := range possible {
		possible[c] = c >= utf8.RuneSelf || strings.Contains(first, source.Fold(string(rune(c))))
	}
	isFirstKey := func(c delimited.Cell) bool {
		for i := range len(c.Text) {
			if !possible[c.Text[i]] {
				return false
			}
		}
		return len(c.Text) >= utf8.RuneCountInString(first) && source.Fold(c.Text) == first
	}
	return func(cells []delimited.Cell) bool {
		at := slices.IndexFunc(cells, isFirstKey)
		return at >= 0 && len(headingsOf(cells).Lacks(h.names)) == 0 &&
			(at == keys[0].Cell || !slices.ContainsFunc(cells, func(c delimited.Cell) bool { return c.Text != "" && known[source.Fold(c.Text)] == nil }))
	}
}

// byPosition lays out a file that has no header.
func byPosition(g *reading, names []string) (*delimited.Layout, error) {
	widest := slices.MaxFunc(g.records, func(a, b sampled) int { return delimited.Filled(a.cells) - delimited.Filled(b.cells) })
	if widest.err != nil {
		return nil, widest.err
	}
	first, filled := g.records[0], delimited.Filled(widest.cells)
	layout := &delimited.Layout{Syntax: g.syntax, Width: len(first.cells)}
	for i, name := range names {
		position, err := strconv.Atoi(name)
		switch {
		case err == nil && position < 1:
			return nil, fmt.Errorf("there is no column %d; the first is 1", position)
		case err != nil && filled > len(names):
			return nil, g.errorf(widest, "%s has %d columns for a key of %d; say which to take with --key COLUMN=NUMBER, or, if %q is part of the key, give another --separator",
				value.Quote(widest.Text), filled, len(names), g.syntax.Separator)
		case err != nil && len(headingsOf(first.cells).Lacks(names)) == 0:
			return nil, g.errorf(first, "%s looks like a header; leave out --no-header", value.Quote(first.Text))
		case err != nil:
			position, layout.Width = i+1, len(names)
		}
		column := delimited.Column{Cell: position - 1}
		if position > len(widest.cells) {
			return nil, g.errorf(widest, "%s has no column %d; if the separator is unusual, give --separator", value.Quote(widest.Text), position)
		} else if other := slices.Index(layout.Columns, column); other >= 0 && names[other] != name {
			return nil, fmt.Errorf("%q and %q both stand for column %d; give every key its number with --key COLUMN=NUMBER", names[other], name, position)
		}
		layout.Columns = append(layout.Columns, column)
	}
	var aligned bool
	layout.Padded, aligned = padding(g.records)
	layout.Refine = keyRules(g.syntax.Separator, aligned, nil)
	return layout, nil
}

// onlySeparator picks the reading that splits all records alike or, failing that, the one that splits any.
func onlySeparator(readings []*reading) (*reading, error) {
	if len(readings) == 1 {
		return readings[0], nil
	}
	var even, some []*reading
	for _, g := range readings {
		if slices.ContainsFunc(g.records, func(r sampled) bool { return len(r.cells) > 1 }) {
			some = append(some, g)
			if !slices.ContainsFunc(g.records, func(r sampled) bool { return len(r.cells) != len(g.records[0].cells) }) {
				even = append(even, g)
			}
		}
	}
	if even == nil {
		even = some
	}
	switch len(even) {
	case 0:
		readings[0].syntax.Separator = ""
		return readings[0], nil
	case 1:
		return even[0], nil
	}
	return nil, even[0].twoSeparators(even[1], even[0].records[0])
}
