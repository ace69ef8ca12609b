package delimited

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestGridsSplitAsTheirRecordsDo(t *testing.T) {
	grids := 0
	rapid.Check(t, func(r *rapid.T) {
		for range 20 {
			layout, chunk := drawGrid(r)
			if got := layout.splitGrid(chunk); got != nil {
				grids++
				if want, err := layout.splitRecords(chunk); err != nil || !reflect.DeepEqual(got, want) {
					r.Fatalf("%q gave %v as a grid, and otherwise %v, %v", chunk.runs[0].Text, got, want, err)
				}
			}
		}
	})
	if grids == 0 {
		t.Error("no text was taken for a grid")
	}
}

// drawGrid gives a grid, into which it may have put something that spoils it.
func drawGrid(r *rapid.T) (*Layout, Chunk) {
	syntax := Syntax{Separator: rapid.SampledFrom([]string{",", "\t", "\x00"}).Draw(r, "separator"), Quote: rapid.SampledFrom([]string{`"`, ""}).Draw(r, "quote")}
	syntax.CRLF = rapid.IntRange(0, 3).Draw(r, "strict") == 3
	layout := layoutOf(syntax, rapid.IntRange(1, 12).Draw(r, "width"))
	layout.Columns[0].IfEmpty, layout.KeepBlank = rapid.SampledFrom([]string{"", "none"}).Draw(r, "if empty"), rapid.Bool().Draw(r, "keep blank")
	layout.SkipEmpty = rapid.Bool().Draw(r, "skip empty")
	layout.Columns = layout.Columns[:rapid.IntRange(1, layout.Width).Draw(r, "columns")]
	cell := rapid.SampledFrom([]string{"", "a", "¬Ê", "some longer text", `"b"`, `""`, " "})
	text := ""
	lineEnd := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(r, "line end")
	for _, cells := range rapid.SliceOfN(rapid.SliceOfN(cell, layout.Width, layout.Width), 1, 8).Draw(r, "rows") {
		text += strings.Join(cells, syntax.Separator) + lineEnd
	}
	for _, spoiler := range rapid.SliceOfN(rapid.SampledFrom([]string{`"`, "\r", "\n", syntax.Separator, "\xff"}), 0, 2).Draw(r, "spoilers") {
		at := rapid.IntRange(0, len(text)).Draw(r, "at")
		text = text[:at] + spoiler + text[at:]
	}
	return layout, Chunk{File: "in.csv", runs: []Record{{text, 5}}, lines: max(countLines(text), 1)}
}

func TestJoinLaysCellsOfAnyLengthInLines(t *testing.T) {
	var lines Cells
	rapid.Check(t, func(r *rapid.T) {
		syntax := drawSyntax(r)
		lineEnd := rapid.SampledFrom([]string{"", "\n", "\r\n"}).Draw(r, "line end")
		columns := make([]Cells, rapid.IntRange(0, 3).Draw(r, "width"))
		rows := rapid.SliceOf(rapid.SliceOfN(rapid.StringMatching(`[a-z]{0,3}|[a-z]{30,35}`), len(columns), len(columns))).Draw(r, "rows")
		for i := range columns {
			columns[i].Fill(len(rows), func(dst []byte, row int) []byte { return append(dst, rows[row][i]...) })
		}
		NewWriter(syntax, false).Join(&lines, columns, len(rows), lineEnd)
		for row, cells := range rows {
			if got, want := string(lines.At(row)), strings.Join(cells, syntax.Separator)+lineEnd; got != want {
				r.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}
