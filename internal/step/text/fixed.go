package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"gooseneck/internal/format/delimited"
	"gooseneck/internal/load/kettle"
)

func init() { kettle.RegisterStep("FixedInput", "text_input", mapFixedInput) }

func mapFixedInput(m *kettle.Map) {
	m.Text("file", "filename")
	m.Encoding()
	m.Set("fixed_width", "bytes")
	m.Set("compression", "none")
	m.Set("bad_values", "fail")
	m.Flag("header", "header")
	m.Flag("lazy", "lazy_conversion")
	m.Flag("parallel", "parallel")
	m.Flag("add_to_result", "add_to_result_filenames")
	position := 0
	m.List("fields", "fields/field", func(f *kettle.Map) {
		width := f.GetInt("width", 0)
		f.Field()
		f.Set("position", position)
		f.Set("width", width)
		position += width
	})
	if !m.On("line_feed") {
		m.Set("record_length", position)
	}
	// Kettle uses the first two only to share a file out among copies.
	m.Cosmetic("line_width", "file_type", "buffer_size")
}

// measure returns what gives the width of a character that is not ASCII. No two goroutines can share it.
func (unit widthUnit) measure(stored encoding.Encoding) func(rune) int {
	if _, isSingle := stored.(*charmap.Charmap); isSingle || unit != "bytes" {
		return func(rune) int { return 1 }
	} else if stored == unicode.UTF8 {
		return utf8.RuneLen
	}
	encoder := stored.NewEncoder()
	return func(r rune) int {
		encoded, _ := encoder.String(string(r)) // it came from this encoding
		return len(encoded)
	}
}

// records makes lines of a text that has no line ends.
type records struct {
	source  *bufio.Reader
	widthOf func(rune) int
	length  int
	lines   bytes.Buffer
	err     error // what comes after them
}

func newRecords(text io.Reader, length int, unit widthUnit, stored encoding.Encoding) *records {
	return &records{source: bufio.NewReader(text), widthOf: unit.measure(stored), length: min(length, delimited.MaxRecord)}
}

func (r *records) Read(p []byte) (int, error) {
	for r.err == nil && r.lines.Len() < len(p) && (r.lines.Len() == 0 || r.source.Buffered() > 0) {
		whole := r.lines.Len()
		if r.err = r.next(); r.err != nil && !errors.Is(r.err, io.EOF) {
			r.lines.Truncate(whole)
		}
	}
	if r.lines.Len() == 0 {
		return 0, r.err
	}
	return r.lines.Read(p)
}

// isPlain reports whether text is ASCII with no line end.
func isPlain(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf || c == '\r' || c == '\n' })
}

func (r *records) next() error {
	used := 0
	if record, _ := r.source.Peek(min(r.length, r.source.Buffered())); isPlain(record) {
		r.lines.Write(record)
		used, _ = r.source.Discard(len(record))
	}
	for ; used < r.length; used++ {
		c, size, err := r.source.ReadRune()
		switch {
		case err != nil:
			return err
		case c == '\r' || c == '\n':
			if _, err := r.source.Peek(2); err != nil { // it only ends the file
				return err
			}
			return errors.New("it has line ends; remove record_length (in Kettle, say that line feeds are present)")
		case c == utf8.RuneError && size == 1:
			r.lines.WriteByte(0xff) // still not valid, for the reader to report
		default:
			r.lines.WriteRune(c)
		}
		if size > 1 {
			used += r.widthOf(c) - 1
		}
	}
	return r.lines.WriteByte('\n')
}
