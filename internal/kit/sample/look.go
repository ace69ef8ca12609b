package sample

import (
	"slices"
	"strings"
	"unicode"

	"gooseneck/internal/format/delimited"
)

// Look is a set of flags that say which kinds of character some cells of a record hold. Keys of one list mostly have one look.
type Look uint8

// The flags of a Look.
const (
	HasDigit Look = 1 << iota
	HasLetter
	HasBlank
	HasAt
	HasOtherCells // the record has more than one cell
)

// LookOf gives 0 for a record that lacks one of the columns.
func LookOf(record Record, columns []delimited.Column) (look Look) {
	for _, column := range columns {
		if IsBlank(record.Cell(column.Cell)) {
			return 0
		}
		look |= LookOfText(record.Cell(column.Cell))
	}
	if delimited.Filled(record.Cells) > 1 {
		look |= HasOtherCells
	}
	return look
}

// LookOfText returns the look of one cell.
func LookOfText(text string) (look Look) {
	for _, r := range strings.TrimSpace(text) {
		switch {
		case unicode.IsDigit(r):
			look |= HasDigit
		case unicode.IsLetter(r):
			look |= HasLetter
		case unicode.IsSpace(r):
			look |= HasBlank
		case r == '@':
			look |= HasAt
		}
	}
	if look&HasAt != 0 { // an address is no less one for having a digit
		look &^= HasDigit
	}
	return look
}

// Outline reduces a text to the kinds of its characters, with one for each run: "AB-12" gives "A-9", and "Total" gives "Aa".
func Outline(text string) string {
	var kinds []rune
	for _, r := range strings.TrimSpace(text) {
		switch {
		case unicode.IsDigit(r):
			r = '9'
		case unicode.IsUpper(r):
			r = 'A'
		case unicode.IsLower(r):
			r = 'a'
		case unicode.IsLetter(r): // of a script that has no capitals
			r = 'x'
		case unicode.IsMark(r):
			continue
		}
		kinds = append(kinds, r)
	}
	return string(slices.Compact(kinds))
}
