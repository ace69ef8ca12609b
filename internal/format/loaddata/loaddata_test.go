package loaddata

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

type record struct {
	fields [][]byte
	line   int
}

// readAll gives the records before the first error, and that error unless it is the end.
func readAll(t *testing.T, r *Reader, most int) (records []record, _ error) {
	for {
		fields, line, err := r.Read()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return records, err
		}
		if records = append(records, record{fields, line}); len(records) > most {
			t.Fatalf("there are more than %d records", most)
		}
	}
}

// FuzzRead checks that any text in any format comes to an end, and gives the same however its bytes arrive.
func FuzzRead(f *testing.F) {
	f.Add([]byte("a\tb\\\tc\t\\N\n\n1\\"), "\t", "", `\`, "", "\n", uint8(0))
	f.Add([]byte("id\r\nxx>\"a\"\"b\",NULL,\"c\r\nd\"e\"\r\n>\"open"), ",", `"`, `\`, ">", "\r\n", uint8(1))
	f.Add([]byte(`"a""",""||"||`), "|", `"`, `"`, "", "||", uint8(2))
	f.Fuzz(func(t *testing.T, text []byte, separator, quote, escape, start, end string, skipped uint8) {
		read := func(in io.Reader) ([]record, error) {
			r, err := NewReader(in, Format{separator, quote, escape, start, end})
			if err != nil {
				t.Skip(err)
			}
			r.Skip(int(skipped % 4))
			return readAll(t, r, len(text))
		}
		whole, err := read(bytes.NewReader(text))
		piecemeal, otherErr := read(iotest.OneByteReader(bytes.NewReader(text)))
		if !reflect.DeepEqual(whole, piecemeal) || (err == nil) != (otherErr == nil) {
			t.Errorf("read at once it gives %v, %v; a byte at a time %v, %v", whole, err, piecemeal, otherErr)
		}
		if _, err := read(io.MultiReader(bytes.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF))); err == nil {
			t.Error("a failure to read passes for the end of the text")
		}
	})
}

// FuzzWrittenFieldsComeBack writes fields as SELECT INTO OUTFILE does.
func FuzzWrittenFieldsComeBack(f *testing.F) {
	f.Add("a,b", "\"\r\n\\N\x00", true, true)
	f.Add("", "N", false, false)
	f.Fuzz(func(t *testing.T, first, last string, isQuoted, hasLongEnd bool) {
		format := Format{Separator: ",", Escape: `\`, LineEnd: "\n"}
		if hasLongEnd {
			format.LineEnd = "\r\n"
		}
		special := []string{`\`, `\\`, "\x00", `\0`, ",", `\,`, format.LineEnd[:1], `\` + format.LineEnd[:1]}
		if isQuoted {
			format.Quote = `"`
			special = []string{`\`, `\\`, "\x00", `\0`, `"`, `\"`}
		}
		spell := func(field string) string {
			return format.Quote + strings.NewReplacer(special...).Replace(field) + format.Quote
		}
		line := spell(first) + `,\N,` + spell(last) + format.LineEnd
		r, err := NewReader(strings.NewReader(line+line), format)
		if err != nil {
			t.Fatal(err)
		}
		want := [][]byte{[]byte(first), nil, []byte(last)}
		got, err := readAll(t, r, 2)
		if err != nil || len(got) != 2 || !reflect.DeepEqual(got[0].fields, want) || !reflect.DeepEqual(got[1].fields, want) {
			t.Errorf("%q gives %v, %v", line, got, err)
		}
	})
}
