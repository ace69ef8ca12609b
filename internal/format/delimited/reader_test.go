package delimited

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"pgregory.net/rapid"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

var csvSyntax = Syntax{Separator: ",", Quote: `"`}

type row struct {
	Line  int64
	Cells []string
}

func layoutOf(syntax Syntax, width int) *Layout {
	layout := &Layout{Syntax: syntax, Width: width}
	for i := range width {
		layout.Columns = append(layout.Columns, Column{Cell: i})
	}
	return layout
}

// readAll returns the rows up to the first error, with "" for null.
func readAll(t testing.TB, source io.Reader, layout *Layout, chunkSize int) (all []row, err error) {
	r := NewReader(source, "in.csv", layout.Syntax)
	r.ChunkSize = chunkSize
	for chunk, err := range r.Chunks(len(layout.Columns))(t.Context()) {
		if err != nil {
			return all, err
		}
		rows, err := layout.Split(chunk)
		for i, line := range rows.Origin.Lines {
			next := row{Line: line}
			for _, column := range rows.Columns {
				next.Cells = append(next.Cells, column.(*batch.Strings).Values[i])
			}
			all = append(all, next)
		}
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

func TestReading(t *testing.T) {
	for _, c := range []struct {
		syntax     Syntax
		text, want string
	}{
		{csvSyntax, "a,b\r\nc\rd,e,,\n\n\nf,", `[{1 ["a" "b"]} {2 ["c" ""]} {3 ["d" "e"]} {6 ["f" ""]}]`},
		{csvSyntax, "\"a\r\n\"\"b\" ,5\" disk\nc", `[{1 ["a\r\n\"b" "5\" disk"]} {3 ["c" ""]}]`},
		{Syntax{Separator: "@@", Quote: `"`}, `"123"@@"x"` + "\na@b@@@", `[{1 ["123" "x"]} {2 ["a@b" "@"]}]`},
		{Syntax{Separator: "§", Quote: "<>"}, "<>a§<><><>§<b", `[{1 ["a§<>" "<b"]}]`},
		{Syntax{Separator: ",", Quote: `"`, Escape: `\`}, `a\,\\\t,"\""""`, `[{1 ["a,\\\\t" "\"\""]}]`},
		{Syntax{Separator: ",", Quote: `"`, Padded: true}, ` a,  "b,c"`, `[{1 [" a" "b,c"]}]`},
		{Syntax{Separator: "\t"}, "\"a\tb,c", `[{1 ["\"a" "b,c"]}]`},
		{csvSyntax, "a\n\"b\nc", "line 2: a quote opens here and is not closed"},
		{csvSyntax, "a\n\"b\n\"c\"\n", "line 2: a quote opens here and is not closed"},
		{csvSyntax, "\"a\"b", "line 1: text follows a closing quote"},
		{csvSyntax, "a\nb,,c", "line 2: the record has 3 fields where 2 are expected"},
		{csvSyntax, "\ufffd\n\"b\n\xe9\"", "line 3: "},
		{Syntax{Separator: ",", CRLF: true}, "a\r\nb\nc", "line 2: the line does not end in CRLF"},
		{csvSyntax, strings.Repeat(",", value.MaxFields), "more than 16384 fields"},
	} {
		rows, err := readAll(t, strings.NewReader(c.text), layoutOf(c.syntax, 2), 0)
		var shown []string
		for _, r := range rows {
			shown = append(shown, fmt.Sprintf("{%d %q}", r.Line, r.Cells))
		}
		got := fmt.Sprint(shown)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%.40q gave %s, want %s", c.text, got, c.want)
		}
	}
}

func drawSyntax(t *rapid.T) Syntax {
	return Syntax{
		Separator: rapid.SampledFrom([]string{",", "\t", "@@", "; ", "§"}).Draw(t, "separator"),
		Quote:     rapid.SampledFrom([]string{`"`, `"`, "<>"}).Draw(t, "quote"),
	}
}

// awkwardText is made of what matters to the syntax.
func awkwardText(s Syntax, parts ...string) *rapid.Generator[string] {
	parts = append(parts, s.Separator, s.Separator, s.Quote, s.Quote+s.Separator, "\n", "\r\n", "\r", " ", "a", "é", "longer text", "@", "<", `\`)
	return rapid.Map(rapid.SliceOf(rapid.SampledFrom(parts)), func(p []string) string { return strings.Join(p, "") })
}

func TestRowsAndErrorsDoNotDependOnTheCuts(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		syntax := drawSyntax(r)
		syntax.Escape, syntax.Padded = rapid.SampledFrom([]string{"", "", `\`}).Draw(r, "escape"), rapid.Bool().Draw(r, "padded")
		layout := layoutOf(syntax, 8)
		layout.KeepBlank = rapid.Bool().Draw(r, "keep blank")
		text := awkwardText(syntax, "\n"+syntax.Quote+"x\ny"+syntax.Quote+"\n", "a\n", "\xff").Draw(r, "text")
		want, wantErr := readAll(t, strings.NewReader(text), layout, 0)
		for size := 1; size <= len(text); size++ {
			got, err := readAll(t, iotest.HalfReader(strings.NewReader(text)), layout, size)
			if !reflect.DeepEqual(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
				r.Fatalf("in chunks of %d: %v, %v; in one: %v, %v", size, got, err, want, wantErr)
			}
		}
	})
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		syntax := drawSyntax(r)
		want := rapid.SliceOf(rapid.SliceOfN(awkwardText(syntax), 3, 3)).Draw(r, "rows")
		w := NewWriter(syntax, false)
		always := rapid.Bool().Draw(r, "always quote")
		var text []byte
		for _, cells := range want {
			for i, cell := range cells {
				start := len(text)
				if text = append(text, cell...); always || w.NeedsQuotes(text[start:]) {
					text = w.Enclose(text, start)
				}
				text = append(text, []string{syntax.Separator, syntax.Separator, "\r\n"}[i]...)
			}
		}
		got, err := readAll(t, strings.NewReader(string(text)), layoutOf(syntax, 3), rapid.IntRange(1, 200).Draw(r, "chunk"))
		if err != nil || !slices.EqualFunc(got, want, func(a row, b []string) bool { return slices.Equal(a.Cells, b) }) {
			r.Fatalf("%q read back as %v, %v", text, got, err)
		}
	})
}

// FuzzAgainstEncodingCSV leaves out CR, which encoding/csv drops or keeps where we end a line.
func FuzzAgainstEncodingCSV(f *testing.F) {
	f.Add("a,b\n\n\"c\n\"\"d\",\n\"\"\n", uint8(3))
	f.Add("1,\"x\"y\n", uint8(9))
	f.Fuzz(func(t *testing.T, text string, chunkSize uint8) {
		if strings.Contains(text, "\r") || !utf8.ValidString(text) || len(text) > 2000 {
			t.Skip()
		}
		width := strings.Count(text, ",") + 1
		got, err := readAll(t, strings.NewReader(text), layoutOf(csvSyntax, width), int(chunkSize))
		peer := csv.NewReader(strings.NewReader(text))
		peer.FieldsPerRecord = -1
		for i := 0; ; i++ {
			cells, peerErr := peer.Read()
			switch {
			case errors.Is(peerErr, csv.ErrBareQuote), peerErr != nil && strings.Contains(text, `" `):
				return // we allow a quote inside a cell, and blanks after a closing one
			case peerErr != nil && (i != len(got) || errors.Is(peerErr, io.EOF) != (err == nil)):
				t.Fatalf("%d rows and %v; encoding/csv has %d and %v", len(got), err, i, peerErr)
			case peerErr != nil:
				return
			}
			line, _ := peer.FieldPos(0)
			if want := (row{int64(line), append(cells, make([]string, width-len(cells))...)}); i >= len(got) || !reflect.DeepEqual(got[i], want) {
				t.Fatalf("%v and %v; row %d of encoding/csv is %v", got, err, i, want)
			}
		}
	})
}

// endless repeats a text for ever, and counts what was read.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.read%len(e.text):])
	e.read += n
	return n, nil
}

func TestAnEndlessRecordIsRefusedAtTheLimit(t *testing.T) {
	for start, c := range map[string]struct{ filler, want string }{
		"a\n\"": {"some text\n", "line 2: a quote opens here and is not closed within 16 MiB"},
		"a\nb":  {"some text", "line 2: the record is longer than 16 MiB"},
	} {
		rest := &endless{text: strings.Repeat(c.filler, 1000)}
		_, err := readAll(t, io.MultiReader(strings.NewReader(start), rest), layoutOf(csvSyntax, 1), 0)
		if err == nil || !strings.Contains(err.Error(), c.want) || rest.read > MaxRecord {
			t.Errorf("after %d bytes: %v; want %s", rest.read, err, c.want)
		}
	}
}

func TestShortLinesInManyColumnsMakeSmallChunks(t *testing.T) {
	r := NewReader(strings.NewReader(strings.Repeat("a\n", 10_000)), "in.csv", csvSyntax)
	for chunk, err := range r.Chunks(value.MaxFields)(t.Context()) {
		if err != nil || chunk.lines*value.MaxFields > maxChunkCells {
			t.Fatalf("a chunk of %d lines, %v", chunk.lines, err)
		}
	}
}

func TestMarksThatOverlapAreRefused(t *testing.T) {
	for _, syntax := range []Syntax{{Separator: `","`, Quote: `"`}, {Separator: "\n"}, {Separator: ";", Escape: ";"}} {
		if syntax.Check() == nil {
			t.Errorf("%+v was accepted", syntax)
		}
	}
}

func BenchmarkSplit(b *testing.B) {
	for name, line := range map[string]string{
		"plain":     "1234567,user1234567@example.com,Mexico,123.45,2024-01-31 12:00:00\n",
		"quoted":    `"1234567","user ""1234567""","Mexico, DF","123.45","2024-01-31 12:00:00"` + "\r\n",
		"not ASCII": "1234567,東京都千代田区,Côte d’Ivoire,123.45,Ελλάδα\n",
		"wide":      strings.Repeat("12345,", 199) + "x\n",
	} {
		b.Run(name, func(b *testing.B) {
			text := strings.Repeat(line, 8<<20/len(line))
			cells, _ := csvSyntax.Cells("", Record{Text: line})
			layout := layoutOf(csvSyntax, len(cells))
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				for chunk, readErr := range NewReader(strings.NewReader(text), "", csvSyntax).Chunks(len(cells))(b.Context()) {
					if _, err := layout.Split(chunk); err != nil || readErr != nil {
						b.Fatal(err, readErr)
					}
				}
			}
		})
	}
}
