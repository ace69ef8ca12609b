package delimited

import (
	"bytes"
	"slices"
)

// Writer appends cells so that a Reader with the same marks gets them back. It is safe for concurrent use.
type Writer struct {
	separator, quote []byte
	possibleMarks    []byte // without which a cell needs no quotes
	suspect          [256]bool
}

// NewWriter returns a writer for the separator and quote of syntax. With bareBreaks, a line break needs no quotes.
func NewWriter(syntax Syntax, bareBreaks bool) *Writer {
	w := &Writer{separator: []byte(syntax.Separator), quote: []byte(syntax.Quote)}
	if !bareBreaks {
		w.possibleMarks = []byte("\r\n")
	}
	for _, mark := range []string{syntax.Separator, syntax.Quote} {
		if mark != "" {
			w.possibleMarks = append(w.possibleMarks, mark[0])
		}
	}
	for _, c := range w.possibleMarks {
		w.suspect[c] = true
	}
	return w
}

// MayNeedQuotes is a quick test of many cells at once. It is false only if NeedsQuotes is for each of them.
func (w *Writer) MayNeedQuotes(cells []byte) bool {
	return slices.ContainsFunc(w.possibleMarks, func(c byte) bool { return bytes.IndexByte(cells, c) >= 0 })
}

// NeedsQuotes reports whether cell holds a separator, a quote or a line break.
func (w *Writer) NeedsQuotes(cell []byte) bool {
	for i, c := range cell {
		if w.suspect[c] && (isBreak(c) || len(w.quote) > 0 && bytes.HasPrefix(cell[i:], w.quote) || w.startsSeparator(cell[i:])) {
			return true
		}
	}
	return false
}

// startsSeparator also sees a separator that the real one would complete, as @@ does after a cell that ends in @.
func (w *Writer) startsSeparator(rest []byte) bool {
	if len(rest) < len(w.separator) {
		return bytes.HasPrefix(w.separator, rest) && bytes.HasPrefix(w.separator, w.separator[len(rest):])
	}
	return len(w.separator) > 0 && bytes.HasPrefix(rest, w.separator)
}

// Enclose puts quotes round the cell that is line[start:], and doubles those in it.
func (w *Writer) Enclose(line []byte, start int) []byte {
	if len(w.quote) == 0 {
		return line
	}
	// The quoted form is built after the cell, and then moved over it.
	cell, end := line[start:], len(line)
	line = append(line, w.quote...)
	for {
		before, after, found := bytes.Cut(cell, w.quote)
		line = append(append(line, before...), w.quote...)
		if !found {
			return append(line[:start], line[end:]...)
		}
		line, cell = append(line, w.quote...), after
	}
}

// Cells is the texts of one column, end to end.
type Cells struct {
	Text   []byte
	Starts []int // of each cell, and then the end of the last
}

// At returns one cell.
func (c *Cells) At(row int) []byte { return c.Text[c.Starts[row]:c.Starts[row+1]] }

// Fill makes a cell of what appendCell writes for each row. It uses the memory of the old ones again.
func (c *Cells) Fill(rows int, appendCell func(dst []byte, row int) []byte) {
	text := c.Text[:0]
	starts := slices.Grow(c.Starts[:0], rows+1)[:rows+1]
	for row := range rows {
		text = appendCell(text, row)
		starts[row+1] = len(text)
	}
	c.Text = slices.Grow(text, stride)
	c.Starts = starts
}

// stride is how much Join copies of a short cell. A copy of a fixed size needs neither a call nor a branch.
const stride = 32

// Join fills lines with a line for each row of the columns.
func (w *Writer) Join(lines *Cells, columns []Cells, rows int, lineEnd string) {
	size := rows * (max(len(columns)-1, 0)*len(w.separator) + len(lineEnd))
	for _, column := range columns {
		size += len(column.Text)
	}
	text := slices.Grow(lines.Text[:0], size+stride)[:size+stride]
	starts := slices.Grow(lines.Starts[:0], rows+1)[:rows+1]
	separator, at := string(w.separator), 0
	for row := range rows {
		for i := range columns {
			if i > 0 {
				at += put(text[at:], separator)
			}
			cell := columns[i].At(row)
			to, from := text[at:at+stride], cell[:stride]
			if len(cell) <= stride {
				*(*[stride / 2]byte)(to) = [stride / 2]byte(from)
				*(*[stride / 2]byte)(to[stride/2:]) = [stride / 2]byte(from[stride/2:])
			} else {
				copy(text[at:], cell)
			}
			at += len(cell)
		}
		at += put(text[at:], lineEnd)
		starts[row+1] = at
	}
	lines.Text, lines.Starts = text[:size], starts
}

// put is copy, with no call for a single byte.
func put(dst []byte, mark string) int {
	if len(mark) != 1 {
		return copy(dst, mark)
	}
	dst[0] = mark[0]
	return 1
}
