package delimited

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"gooseneck/internal/base/batch"
)

// grid is text in which every line is one record with all its cells, and no cell holds a mark. Most chunks of most
// files are, and they can be split a column at a time with hardly a branch.
type grid struct {
	text  string
	width int
	// marks has -1, and then the place of each separator and LF.
	marks []int32
	crlf  bool
}

var spareGrids = sync.Pool{New: func() any { return new(grid) }}

// splitGrid is the fast path of Split. It returns nil for a chunk that is no grid, or has a fault or a suspected record.
func (l *Layout) splitGrid(chunk Chunk) *batch.Batch {
	if len(chunk.runs) != 1 || !l.suitsGrid() {
		return nil
	}
	run := chunk.runs[0]
	g := spareGrids.Get().(*grid)
	defer func() {
		g.text = ""
		spareGrids.Put(g)
	}()
	g.text, g.width, g.crlf = run.Text, l.Width, strings.HasSuffix(run.Text, "\r\n")
	if l.CRLF && !g.crlf || !g.findMarks(firstByte(l.Separator), chunk.lines*l.Width) || !g.hasWholeLines(l.SkipEmpty) {
		return nil
	}
	quotes := 0
	if l.Quote != "" {
		quotes = strings.Count(g.text, l.Quote)
	}
	if quotes > 0 && quotes != 2*g.countEnclosed(l.Quote[0]) || !utf8.ValidString(g.text) {
		return nil
	}
	if l.Screen != nil && g.hasSuspect(l.Screen, firstByte(l.Quote)) {
		return nil
	}
	rows := batch.New(chunk.lines, make([]batch.Column, len(l.Columns))...)
	rows.Origin = batch.Origin{File: chunk.File, Lines: make([]int64, rows.Len)}
	for row := range rows.Origin.Lines {
		rows.Origin.Lines[row] = run.Line + int64(row)
	}
	for i, column := range l.Columns {
		texts := g.column(column.Cell, rows.Len)
		if quotes > 0 {
			unquote(texts.Values, l.Quote[0])
		}
		rows.Columns[i] = texts
		if column.IfEmpty != "" || column.KeepsEmpty {
			for row, text := range texts.Values {
				texts.Values[row] = cmp.Or(text, column.IfEmpty)
				texts.Nulls = nil
			}
		}
	}
	return rows
}

func (l *Layout) suitsGrid() bool {
	return l.Refine == nil && !l.Padded && l.Escape == "" && len(l.Separator) <= 1 && len(l.Quote) <= 1 &&
		!slices.ContainsFunc(l.Columns, func(c Column) bool { return c.Cell >= l.Width })
}

// findMarks reports whether the text has just so many cells.
func (g *grid) findMarks(separator byte, cells int) bool {
	const block = 64
	if separator >= utf8.RuneSelf || cells > len(g.text) || !strings.HasSuffix(g.text, "\n") {
		return false
	}
	marks := slices.Grow(g.marks[:0], 1+cells+block)[:1+cells+block]
	n := 1
	separators := uint64(separator) * lowBits
	for at := 0; at < len(g.text) && n <= 1+cells; at += block {
		t := g.text[at:]
		if len(t) < block {
			t += strings.Repeat("\x80", block)
		}
		t = t[:block]
		found := marksIn(t, separators) | marksIn(t[8:], separators)<<8 | marksIn(t[16:], separators)<<16 |
			marksIn(t[24:], separators)<<24 | marksIn(t[32:], separators)<<32 | marksIn(t[40:], separators)<<40 |
			marksIn(t[48:], separators)<<48 | marksIn(t[56:], separators)<<56
		// Eight places are written whether or not there are so many, which spares a branch that cannot be predicted.
		next := n
		for n += bits.OnesCount64(found); next < n; next += 8 {
			for i, eight := 0, (*[8]int32)(marks[next:]); i < 8; i, found = i+1, found&(found-1) {
				eight[i] = int32(at + bits.TrailingZeros64(found))
			}
		}
	}
	marks[0], g.marks = -1, marks[:n]
	return n == 1+cells
}

// marksIn gives a bit for each of the first eight bytes of t, which is set for the separator and for LF.
func marksIn(t string, separators uint64) uint64 {
	const sevenBits, feeds, gather = 0x7f * lowBits, '\n' * lowBits, 0x0002040810204081
	word := binary.LittleEndian.Uint64([]byte(t))
	low := word & sevenBits
	// Adding sevenBits carries into the high bit of each byte that is not zero.
	others := ((low^separators)+sevenBits)&((low^feeds)+sevenBits) | word
	return (highBits &^ others) * gather >> 56
}

// hasWholeLines reports whether each line has all its cells, is not blank, and ends as the last one does.
func (g *grid) hasWholeLines(separatorsAreBlank bool) bool {
	blank := g.crBytes() // the length of the longest blank line
	if separatorsAreBlank {
		blank += int32(g.width - 1)
	}
	for last := g.width; last < len(g.marks); last += g.width {
		start, end := g.marks[last-g.width]+1, g.marks[last]
		if g.text[end] != '\n' || end-start <= blank || g.crlf != (g.text[end-1] == '\r') {
			return false
		}
	}
	return true
}

// hasSuspect reports whether the screen suspects one of the first cells of any line.
func (g *grid) hasSuspect(screen Screen, quote byte) bool {
	sieve, text, marks := screen.Sieve(), g.text, g.marks
	for cell := range min(screenedCells, g.width) {
		var cr int32
		if cell == g.width-1 {
			cr = g.crBytes()
		}
		for at := cell; at+1 < len(marks); at += g.width {
			value := text[marks[at]+1 : marks[at+1]-cr]
			if len(value) >= 2 && value[0] == quote {
				value = value[1 : len(value)-1]
			}
			if sieve.Passes(value) && screen.Suspects(value) {
				return true
			}
		}
	}
	return false
}

func (g *grid) crBytes() int32 {
	if g.crlf {
		return 1
	}
	return 0
}

// countEnclosed counts the cells that start and end with a quote. If theirs are all the quotes, each is sound.
func (g *grid) countEnclosed(quote byte) (n int) {
	for i, end := range g.marks[1:] {
		cell := strings.TrimSuffix(g.text[g.marks[i]+1:end], "\r")
		if len(cell) >= 2 && cell[0] == quote && cell[len(cell)-1] == quote {
			n++
		}
	}
	return n
}

func (g *grid) column(cell, rows int) *batch.Strings {
	var cr int32
	if cell == g.width-1 {
		cr = g.crBytes()
	}
	values := newTexts(rows)
	text := g.text
	marks := g.marks[cell:]
	width := g.width
	empty := false
	for row := range values {
		from, to := marks[row*width]+1, marks[row*width+1]-cr
		values[row] = text[from:to]
		if from == to {
			empty = true
		}
	}
	out := batch.Of(values...)
	if empty {
		out.Nulls = make([]bool, rows)
		for row, text := range values {
			out.Nulls[row] = text == ""
		}
	}
	return out
}

func unquote(cells []string, quote byte) {
	for row, cell := range cells {
		if cell != "" && cell[0] == quote {
			cells[row] = cell[1 : len(cell)-1]
		}
	}
}
