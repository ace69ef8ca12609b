package sample

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"gooseneck/internal/base/value"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/kit/source"
)

// RepeatedHeader finds a table's header among its records, with the lines above it, as when exports are joined or each
// page has one. It implements delimited.Screen.
type RepeatedHeader struct {
	// KeepsDoubtful makes a record of what may be either that or the header. Otherwise it is an error.
	KeepsDoubtful bool

	header  []string
	quoted  bool     // its first cell is
	names   []string // folded
	read    []int    // the columns that are read
	titles  []Record
	records []Record // the first that do not hold the names
	sieve   delimited.Sieve
	skipped atomic.Int64
}

const (
	byteOrderMark   = "\ufeff"
	separatorPrefix = "sep="
)

// NewRepeatedHeader returns the test for a header, of which some columns are read. The records below it show what data is like.
func NewRepeatedHeader(header []delimited.Cell, read []int, titles, below []Record) *RepeatedHeader {
	h := &RepeatedHeader{header: withoutMarks(header), quoted: len(header) > 0 && header[0].Quoted, titles: titles}
	h.names = folded(h.header)
	h.read = slices.DeleteFunc(slices.Clone(read), func(column int) bool { return column >= len(h.names) || h.names[column] == "" })
	h.expect(separatorPrefix, false)
	h.expect(separatorPrefix+";", false)
	for _, title := range titles {
		h.expect(firstWord(title.Cell(0)), true)
	}
	if slices.ContainsFunc(h.header, hasLetter) { // a header of numbers, such as 0,1, cannot be told from a record
		for _, name := range h.header {
			h.expect(name, false)
		}
	}
	for _, record := range below {
		texts := withoutMarks(record.Cells)
		isSuspected := slices.ContainsFunc(texts, h.Suspects)
		if !isSuspected || !h.resembles(folded(texts)) && h.titleLike(texts) == nil && !h.isSeparatorLine(record.Cells) {
			h.records = append(h.records, record)
		}
	}
	return h
}

// expect makes Suspects look at the cells that may be a text, or may start with it.
func (h *RepeatedHeader) expect(text string, isPrefix bool) {
	if text == "" {
		return
	}
	initial := strings.ToUpper(text[:1]) + text[1:]
	for _, form := range []string{text, initial, strings.ToLower(text), strings.ToUpper(text)} {
		for _, mark := range []string{"", byteOrderMark, delimited.EndOfFile, delimited.EndOfFile + byteOrderMark} {
			if isPrefix {
				h.sieve.AddPrefix(mark + form)
			} else {
				h.sieve.Add(mark + form)
			}
		}
	}
}

// withoutMark drops what the end of one file and the start of the next may each have left.
func withoutMark(text string) string {
	return strings.TrimPrefix(strings.TrimPrefix(text, delimited.EndOfFile), byteOrderMark)
}

func withoutMarks(cells []delimited.Cell) []string {
	texts := Texts(cells[:delimited.Filled(cells)])
	if len(texts) > 0 {
		texts[0] = withoutMark(texts[0])
	}
	return texts
}

func folded(texts []string) []string {
	names := make([]string, len(texts))
	for i, text := range texts {
		names[i] = source.Fold(text)
	}
	return names
}

func hasLetter(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

func firstWord(text string) string {
	word, _, _ := strings.Cut(text, " ")
	return word
}

// Sieve passes the header's names, and the starts of the lines above it.
func (h *RepeatedHeader) Sieve() *delimited.Sieve { return &h.sieve }

// Suspects reports whether a text is one of the header's names, or starts as a line above the header does.
func (h *RepeatedHeader) Suspects(text string) bool {
	if !h.sieve.Passes(text) {
		return false
	}
	text = withoutMark(text)
	return strings.HasPrefix(text, separatorPrefix) ||
		slices.ContainsFunc(h.header, func(name string) bool { return len(name) == len(text) && strings.EqualFold(name, text) }) ||
		slices.ContainsFunc(h.titles, func(title Record) bool { return firstWord(title.Cell(0)) == firstWord(text) })
}

// Drops reports whether a record is the header again, or a line from above it. It fails if the columns have changed places,
// or if the record may just as well be data.
func (h *RepeatedHeader) Drops(cells []delimited.Cell) (drops bool, err error) {
	texts := withoutMarks(cells)
	if h.isSeparatorLine(cells) {
		if texts[0] != separatorPrefix && !cells[0].Quoted {
			return false, errors.New("a sep= line names another separator; save each part as a file of its own")
		}
		drops = true
	} else if title := h.titleLike(texts); title != nil {
		if !slices.EqualFunc(texts, withoutMarks(title.Cells), differOnlyInDigits) {
			return false, fmt.Errorf("%s may be a title again, or a record; remove the line, or else the title above the header",
				value.Quote(texts[0]))
		}
		drops = true
	} else if len(h.header) > 1 || cells[0].Quoted == h.quoted { // quotes set a lone value apart from the header
		drops, err = h.isHeader(texts)
	}
	if drops {
		h.skipped.Add(1)
	}
	return drops, err
}

func (h *RepeatedHeader) isSeparatorLine(cells []delimited.Cell) bool {
	if len(h.header) < 2 || delimited.Filled(cells) != 1 {
		return false
	}
	text := withoutMark(cells[0].Text)
	return text == separatorPrefix && len(cells) > 1 || separatorLine().MatchString(text)
}

// titleLike returns the title that starts with the same word as a record and fills the same cells, if there is one.
func (h *RepeatedHeader) titleLike(texts []string) *Record {
	for i, title := range h.titles {
		fillsAlike := slices.EqualFunc(texts, withoutMarks(title.Cells), func(a, b string) bool { return (a == "") == (b == "") })
		if fillsAlike && len(texts) > 0 && texts[0] != "" && firstWord(texts[0]) == firstWord(title.Cell(0)) {
			return &h.titles[i]
		}
	}
	return nil
}

// differOnlyInDigits allows for the date or the page number in a title.
func differOnlyInDigits(a, b string) bool {
	return slices.Equal(strings.FieldsFunc(a, unicode.IsDigit), strings.FieldsFunc(b, unicode.IsDigit))
}

func (h *RepeatedHeader) isHeader(texts []string) (bool, error) {
	names := folded(texts)
	if !h.resembles(names) || !slices.ContainsFunc(texts, hasLetter) {
		return false, nil
	}
	for i, text := range texts {
		if text != "" && !slices.Contains(h.names, names[i]) && (!hasLetter(text) || strings.Contains(text, "@")) {
			return false, nil
		}
	}
	isExact := slices.Equal(texts, h.header)
	isInPlace := !slices.ContainsFunc(h.read, func(column int) bool { return column >= len(names) || names[column] != h.names[column] })
	isMisfit := h.anyCell(texts, isWordAmongFigures)
	switch {
	case !isMisfit && (!h.holdsAll(names) || countShared(h.header, texts) < 2 && !isExact || h.hasNamesAsValues()):
		return false, nil
	case !isInPlace:
		return false, errors.New("the header comes again with its columns in another order, or with other names; " +
			"save each part as a file of its own")
	case isMisfit && (countShared(h.names, names) > 1 || len(texts) == 1), isExact && len(texts) > 1 && h.anyCell(texts, isWrittenUnlike):
		return true, nil
	case h.KeepsDoubtful:
		return false, nil
	}
	return false, fmt.Errorf("%s may be the header again, or a record; remove the line, or list the fields and set by_position",
		value.Quote(strings.Join(texts, ", ")))
}

// countShared returns how many of a header's names are among some texts.
func countShared(header, texts []string) (n int) {
	for _, name := range header {
		if name != "" && slices.Contains(texts, name) {
			n++
		}
	}
	return n
}

// resembles reports whether a record holds the names that are read, or most of all the header's.
func (h *RepeatedHeader) resembles(names []string) bool {
	return h.holdsAll(names) || 2*countShared(h.names, names) > len(h.names)
}

// holdsAll reports whether the names of all the columns that are read are among some names.
func (h *RepeatedHeader) holdsAll(names []string) bool {
	return len(h.read) > 0 && !slices.ContainsFunc(h.read, func(column int) bool { return !slices.Contains(names, h.names[column]) })
}

// hasNamesAsValues reports whether a record holds nothing but the header's names, as yes,yes does below yes,no.
func (h *RepeatedHeader) hasNamesAsValues() bool {
	isOther := func(c delimited.Cell) bool { return !slices.Contains(h.header, c.Text) }
	return slices.ContainsFunc(h.records, func(r Record) bool { return len(r.Cells) > 1 && !slices.ContainsFunc(r.Cells, isOther) })
}

// anyCell reports whether a test holds for some text and the first values of its column.
func (h *RepeatedHeader) anyCell(texts []string, test func(text string, values []string) bool) bool {
	for column, text := range texts {
		var values []string
		for _, record := range h.records {
			if !IsBlank(record.Cell(column)) {
				values = append(values, record.Cell(column))
			}
		}
		if text != "" && test(text, values) {
			return true
		}
	}
	return false
}

// isWordAmongFigures reports whether a text is a name, and the values are all numbers, dates, codes or addresses.
func isWordAmongFigures(text string, values []string) bool {
	const figures = HasDigit | HasAt
	isAlike := func(other string) bool {
		look := LookOfText(other)
		return look&HasLetter != 0 && (look&figures == 0 || look == LookOfText(text))
	}
	return len(values) > 0 && hasLetter(text) && !slices.ContainsFunc(values, isAlike)
}

func isWrittenUnlike(text string, values []string) bool {
	return !slices.ContainsFunc(values, func(other string) bool { return Outline(other) == Outline(text) })
}

// Report says how many records were dropped, and returns that number. It does nothing for nil.
func (h *RepeatedHeader) Report(log *slog.Logger, file string) int64 {
	if h == nil || h.skipped.Load() == 0 {
		return 0
	}
	log.Warn(fmt.Sprintf("%s: skipped the header where it comes again (%d in all)", file, h.skipped.Load()))
	return h.skipped.Load()
}
