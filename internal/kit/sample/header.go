package sample

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"unicode/utf8"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/delimited"
)

// Header is a record that has every name.
type Header struct {
	*Reading
	Index int
	Names []string
}

// Record returns the header itself.
func (h Header) Record() Record { return h.Records[h.Index] }

// Titles returns the records above it. The zero Header has none.
func (h Header) Titles() []Record {
	if h.Index <= 0 {
		return nil
	}
	return h.Records[:h.Index]
}

// FindHeader returns the first record that has every name, under the only separator with which it does.
// Messages say that the separator is chosen with setting.
func FindHeader(readings []*Reading, names []string, setting string) (Header, error) {
	var found []Header
	for _, g := range readings {
		for i, record := range g.Records {
			if len(Headings(record.Cells).Lacks(names)) > 0 {
				continue
			}
			found = append(found, Header{g, i, names})
			if len(record.Cells) > 1 {
				break
			}
		}
	}
	if found == nil {
		return Header{}, noHeader(readings, names)
	}
	// A line of one cell reads the same under every separator, and may be a title above a header of several.
	if wide := slices.DeleteFunc(slices.Clone(found), func(h Header) bool { return len(h.Record().Cells) == 1 }); len(wide) > 0 {
		found = wide
	}
	slices.SortStableFunc(found, func(a, b Header) int { return int(a.Record().Line - b.Record().Line) })
	first := found[0]
	if len(first.Record().Cells) > 1 && len(found) > 1 && found[1].Record().Line == first.Record().Line {
		return Header{}, first.TwoSeparators(found[1].Reading, first.Record(), setting)
	}
	return first, nil
}

// TwoSeparators is the error for a record that can be split in two ways.
func (g *Reading) TwoSeparators(other *Reading, record Record, setting string) error {
	return g.Errorf(record, "both %q and %q could be the separator in %s; choose one with %s",
		g.Syntax.Separator, other.Syntax.Separator, value.Quote(record.Text), setting)
}

// NoHeaderError describes the record that comes nearest to being the header, or else the first. The caller adds the cure.
type NoHeaderError struct {
	Place, Text string
	Missing     []string
}

func (e *NoHeaderError) Error() string {
	message := fmt.Sprintf("%s: no header names %s; this line holds %s", e.Place, QuoteAll(e.Missing), value.Quote(e.Text))
	if !utf8.ValidString(e.Text) || strings.ContainsRune(e.Text, 0) {
		message += ", which is in another encoding, such as windows-1252 or UTF-16LE; name the encoding that it was saved in"
	}
	return message
}

func noHeader(readings []*Reading, names []string) error {
	nearest, missing := readings[0].Records[0], names
	for _, g := range readings {
		for _, record := range g.Records {
			if lacks := Headings(record.Cells).Lacks(names); len(lacks) < len(missing) {
				nearest, missing = record, lacks
			}
		}
	}
	if !slices.ContainsFunc(readings, func(g *Reading) bool { return g.Records[0].Err == nil }) && len(missing) == len(names) {
		return nearest.Err
	}
	return &NoHeaderError{batch.Place(readings[0].File, nearest.Line), nearest.Text, missing}
}

// QuoteAll lists names for a message.
func QuoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = value.Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// Columns returns the column of each name. It fails if a name has two, or if a title may be a record.
func (h Header) Columns() (columns []delimited.Column, err error) {
	all := Headings(h.Record().Cells)
	for _, name := range h.Names {
		cell, err := all.Only(name)
		if err != nil {
			return nil, h.Errorf(h.Record(), "%v", err)
		}
		columns = append(columns, delimited.Column{Cell: cell})
	}
	for _, title := range h.Titles() {
		if h.looksLikeData(title, columns) {
			return nil, h.Errorf(title, "%s looks like data, but is above the header; move the header to the top, or remove this line",
				value.Quote(title.Text))
		}
	}
	return columns, nil
}

// looksLikeData reports whether a record above the header resembles those below it.
func (h Header) looksLikeData(title Record, columns []delimited.Column) bool {
	look := LookOf(title, columns)
	if look&^(HasDigit|HasOtherCells) == 0 && look&HasDigit != 0 {
		return true
	}
	below := h.Records[h.Index+1:]
	if len(below) == 0 {
		return look != 0 && (look&HasBlank == 0 || look&HasOtherCells != 0)
	}
	return look != 0 && slices.ContainsFunc(below, func(record Record) bool { return LookOf(record, columns) == look })
}

// WarnOfTitles says which records were skipped above the header.
func (h Header) WarnOfTitles(log *slog.Logger) {
	for _, title := range h.Titles() {
		log.Warn(fmt.Sprintf("%s: skipped %s, which is above the header", batch.Place(h.File, title.Line), value.Quote(title.Text)))
	}
}

// CountEmpty counts empty rows as input, and says how many were skipped and which setting keeps them.
func CountEmpty(env *engine.Env, place string, rows int64, setting string) {
	env.Input.Add(rows)
	if rows == 1 {
		env.Log.Info(fmt.Sprintf("%s: skipped 1 empty row; %s gives a row of nulls for it", place, setting))
	} else if rows > 1 {
		env.Log.Info(fmt.Sprintf("%s: skipped %d empty rows; %s gives a row of nulls for each", place, rows, setting))
	}
}
