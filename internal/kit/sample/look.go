package sample

import (
	"strings"
	"unicode"

	"gooseneck/internal/format/delimited"
)

// A look is a set of these: what some cells of a record are made of, and whether they stand alone.
const (
	hasDigit = 1 << iota
	hasLetter
	hasBlank
	hasAt
	HasOtherCells
)

// LookOf gives 0 for a record that lacks one of the columns.
func LookOf(record Record, columns []delimited.Column) (look int) {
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
func LookOfText(text string) (look int) {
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
