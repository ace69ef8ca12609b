package text

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gooseneck/internal/base/value"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/kit/sample"
	"gooseneck/internal/kit/source"
)

func keySyntax(separator string) delimited.Syntax {
	return delimited.Syntax{Separator: separator, Quote: `"`}
}

// findKeyHeader returns the header that names every key.
func findKeyHeader(readings []*sample.Reading, names []string) (sample.Header, error) {
	found, err := sample.FindHeader(readings, names, separatorFlag)
	if none, ok := errors.AsType[*sample.NoHeaderError](err); ok {
		return found, fmt.Errorf("%w. If the file has no header, add --no-header; "+
			"if the column has another name there, give it with --key COLUMN=FIELD; if the separator is unusual, give --separator", none)
	}
	if err == nil && len(found.Record().Cells) == 1 && len(readings) > 1 {
		found.Syntax.Separator = "" // each whole line is a key
	}
	return found, err
}

const separatorFlag = "--separator"

// byName lays out a file by its header.
func byName(h sample.Header) (_ *delimited.Layout, err error) {
	layout := &delimited.Layout{Syntax: h.Syntax, Width: len(h.Record().Cells)}
	if layout.Columns, err = h.Columns(); err != nil {
		return nil, err
	}
	var aligned bool
	layout.Padded, aligned = sample.Padding(h.Records[h.Index:])
	layout.Refine = keyRules(h.Syntax.Separator, aligned, repeats(h, layout.Columns))
	return layout, nil
}

// repeats returns the test for the header's coming again: in the keys' own columns, or with the columns reordered.
func repeats(h sample.Header, keys []delimited.Column) func([]delimited.Cell) bool {
	known := sample.Headings(h.Record().Cells)
	again := sample.NewRepeatedHeader(h.Record().Cells, cellsOf(keys), nil, h.Records[h.Index+1:])
	first := source.Fold(h.Names[0])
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
		if at < 0 || len(sample.Headings(cells).Lacks(h.Names)) > 0 {
			return false
		}
		isUnknown := func(c delimited.Cell) bool { return c.Text != "" && known[source.Fold(c.Text)] == nil }
		drops, err := again.Drops(cells)
		return drops || err != nil || at == keys[0].Cell || !slices.ContainsFunc(cells, isUnknown)
	}
}

func cellsOf(columns []delimited.Column) []int {
	cells := make([]int, len(columns))
	for i, column := range columns {
		cells[i] = column.Cell
	}
	return cells
}

// byPosition lays out a file that has no header.
func byPosition(g *sample.Reading, names []string) (*delimited.Layout, error) {
	widest := slices.MaxFunc(g.Records, func(a, b sample.Record) int { return delimited.Filled(a.Cells) - delimited.Filled(b.Cells) })
	if widest.Err != nil {
		return nil, widest.Err
	}
	first := g.Records[0]
	filled := delimited.Filled(widest.Cells)
	layout := &delimited.Layout{Syntax: g.Syntax, Width: len(first.Cells)}
	for i, name := range names {
		position, err := strconv.Atoi(name)
		switch {
		case err == nil && position < 1:
			return nil, fmt.Errorf("there is no column %d; the first is 1", position)
		case err != nil && filled > len(names):
			return nil, g.Errorf(widest, "%s has %d columns for a key of %d; say which to take with --key COLUMN=NUMBER, "+
				"or, if %q is part of the key, give another --separator",
				value.Quote(widest.Text), filled, len(names), g.Syntax.Separator)
		case err != nil && len(sample.Headings(first.Cells).Lacks(names)) == 0:
			return nil, g.Errorf(first, "%s looks like a header; leave out --no-header", value.Quote(first.Text))
		case err != nil:
			position, layout.Width = i+1, len(names)
		}
		column := delimited.Column{Cell: position - 1}
		if position > len(widest.Cells) {
			return nil, g.Errorf(widest, "%s has no column %d; if the separator is unusual, give --separator",
				value.Quote(widest.Text), position)
		} else if other := slices.Index(layout.Columns, column); other >= 0 && names[other] != name {
			return nil, fmt.Errorf("%q and %q both stand for column %d; give every key its number with --key COLUMN=NUMBER",
				names[other], name, position)
		}
		layout.Columns = append(layout.Columns, column)
	}
	var aligned bool
	layout.Padded, aligned = sample.Padding(g.Records)
	layout.Refine = keyRules(g.Syntax.Separator, aligned, nil)
	return layout, nil
}

// onlySeparator picks the reading that splits all records alike or, failing that, the one that splits any.
func onlySeparator(readings []*sample.Reading) (*sample.Reading, error) {
	if len(readings) == 1 {
		return readings[0], nil
	}
	var even, some []*sample.Reading
	for _, g := range readings {
		if slices.ContainsFunc(g.Records, func(r sample.Record) bool { return len(r.Cells) > 1 }) {
			some = append(some, g)
			if !slices.ContainsFunc(g.Records, func(r sample.Record) bool { return len(r.Cells) != len(g.Records[0].Cells) }) {
				even = append(even, g)
			}
		}
	}
	if even == nil {
		even = some
	}
	switch len(even) {
	case 0:
		readings[0].Syntax.Separator = ""
		return readings[0], nil
	case 1:
		return even[0], nil
	}
	return nil, even[0].TwoSeparators(even[1], even[0].Records[0], separatorFlag)
}
