package cli

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
)

// maxCellWidth is where a value is cut in a table of rows.
const maxCellWidth = 60

// table is text in aligned columns.
type table struct {
	indent string
	right  map[int]bool // columns of numbers
	rows   [][]string
}

// add appends a row. An int64 is written with thousands marks, and aligns its column to the right.
func (t *table) add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if n, isCount := cell.(int64); isCount {
			t.alignRight(i)
			cell = humanize.Comma(n)
		}
		row[i] = printable(fmt.Sprint(cell))
	}
	t.rows = append(t.rows, row)
}

// addValues appends a row of users' values, cut to a width that a screen can show.
func (t *table) addValues(values []string) {
	row := make([]string, len(values))
	for i, text := range values {
		row[i] = runewidth.Truncate(printable(text), maxCellWidth, "…")
	}
	t.rows = append(t.rows, row)
}

func (t *table) alignRight(column int) {
	if t.right == nil {
		t.right = map[int]bool{}
	}
	t.right[column] = true
}

func (t *table) print(out io.Writer) {
	widths := map[int]int{}
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	var text strings.Builder
	for _, row := range t.rows {
		padded := make([]string, len(row))
		for i, cell := range row {
			padded[i] = runewidth.FillRight(cell, widths[i])
			if t.right[i] {
				padded[i] = runewidth.FillLeft(cell, widths[i])
			}
		}
		text.WriteString(strings.TrimRight(t.indent+strings.Join(padded, "  "), " ") + "\n")
	}
	fmt.Fprint(out, text.String())
}

// printable spells out control characters, so that a value cannot move the cursor or start a line of its own.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func spellNulls(row []*string) []string {
	texts := make([]string, len(row))
	for i, text := range row {
		texts[i] = "<null>"
		if text != nil {
			texts[i] = *text
		}
	}
	return texts
}

// count writes a number with its noun.
func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}
