package sample

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"gooseneck/internal/base/value"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/kit/source"
)

// RepeatedHeader finds a table's header among its records, as when exports are joined or each page has one.
// It implements delimited.Screen.
type RepeatedHeader struct {
	header []delimited.Cell
	names  []string // folded, without the empty ones at the end
	sorted []string
	// lengths has, for the first byte of each name, a bit for that name's length. It rules out nearly every cell at once.
	lengths [256]uint64
	// IsText says that the table has one column of text, in which the header's name may just as well be a value.
	IsText  bool
	skipped atomic.Int64
}

// NewRepeatedHeader returns the test for a header.
func NewRepeatedHeader(header []delimited.Cell) *RepeatedHeader {
	h := &RepeatedHeader{header: header, names: foldedNames(header)}
	h.sorted = slices.Sorted(slices.Values(h.names))
	for _, cell := range header {
		for _, form := range []string{cell.Text, strings.ToLower(cell.Text), strings.ToUpper(cell.Text)} {
			for _, prefix := range []string{"", byteOrderMark, delimited.EndOfFile, delimited.EndOfFile + byteOrderMark} {
				if text := prefix + form; text != "" {
					h.lengths[text[0]] |= 1 << (len(text) % 64)
				}
			}
		}
	}
	return h
}

const byteOrderMark = "\ufeff"

func foldedNames(cells []delimited.Cell) []string {
	names := Texts(cells[:delimited.Filled(cells)])
	for i, name := range names {
		names[i] = source.Fold(strings.TrimPrefix(name, delimited.EndOfFile))
	}
	return names
}

// Suspects reports whether any of the texts is one of the header's names.
func (h *RepeatedHeader) Suspects(texts ...string) bool {
	for _, text := range texts {
		if text != "" && h.lengths[text[0]]>>(len(text)%64)&1 != 0 && h.isName(text) {
			return true
		}
	}
	return false
}

func (h *RepeatedHeader) isName(text string) bool {
	if text[0] >= utf8.RuneSelf || text[0] < ' ' {
		text = strings.TrimPrefix(strings.TrimPrefix(text, delimited.EndOfFile), byteOrderMark)
	}
	return slices.ContainsFunc(h.header, func(c delimited.Cell) bool { return len(c.Text) == len(text) && strings.EqualFold(c.Text, text) })
}

// Drops reports whether a record is the header again. It fails if the columns have changed places.
func (h *RepeatedHeader) Drops(cells []delimited.Cell) (bool, error) {
	names := foldedNames(cells)
	switch {
	case !slices.Equal(slices.Sorted(slices.Values(names)), h.sorted):
		return false, nil
	case !slices.Equal(names, h.names):
		return false, errors.New("the header comes again with its columns in another order; save each part as a file of its own")
	case len(names) == 1 && h.IsText:
		if cells[0].Quoted != h.header[0].Quoted || !strings.HasSuffix(cells[0].Text, h.header[0].Text) {
			return false, nil
		}
		return false, fmt.Errorf("%s may be the header again, or a value; remove the line, or list the field and set by_position",
			value.Quote(cells[0].Text))
	}
	h.skipped.Add(1)
	return true, nil
}

// Report says how many records were dropped, and returns that number. It does nothing for nil.
func (h *RepeatedHeader) Report(log *slog.Logger, file string) int64 {
	if h == nil || h.skipped.Load() == 0 {
		return 0
	}
	log.Warn(fmt.Sprintf("%s: skipped the header where it comes again (%d in all)", file, h.skipped.Load()))
	return h.skipped.Load()
}
