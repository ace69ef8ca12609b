package value

import (
	"fmt"
	"strconv"
	"strings"
)

// Conventions are the choices that hold for a whole pipeline. With none made, numbers are written in full, times as
// in ISO 8601, and empty text differs from null.
type Conventions struct {
	EmptyIsNull     bool   `doc:"Treats empty text as null."`
	IntegerFormat   string `doc:"The mask of Integer fields that have none."`
	NumberFormat    string `doc:"The mask of Number fields that have none."`
	BigNumberFormat string `doc:"The mask of BigNumber fields that have none."`
	DateFormat      string `doc:"The mask of Date fields that have none."`
	TimestampFormat string `doc:"The mask of Timestamp fields that have none."`
	LengthFormats   bool   `doc:"Writes a field that has no mask by its length: numbers padded with zeros, and Booleans shorter than 3 as Y and N."`
	LenientNumbers  bool   `doc:"Ignores text after a number."`
	ExactNames      bool   `doc:"Keeps the names of a query's or a file's columns that differ only in case, such as id and Id. The second is otherwise Id_1."`
	KeepMissing     bool   `doc:"Under Kettle's conventions without empty_is_null, reads missing text as null, and not as empty."`
	KeepSpaces      bool   `doc:"Under Kettle's conventions, reads text of only spaces as it is, and not as empty."`
}

// Numbered is fs.With(more...) for the fields of a source, whose names may be exact.
func (c Conventions) Numbered(fs Fields, more ...Field) Fields {
	if c.ExactNames {
		return fs.with(more, func(name string) string { return name })
	}
	return fs.With(more...)
}

// AreKettles reports whether the conventions are those of a Kettle file, or of one that was converted from it.
// EmptyIsNull does not tell, since a variable of Kettle's can switch that off.
func (c Conventions) AreKettles() bool { return c.LengthFormats }

// KeepsKettlesEmpty reports whether the empty texts that Kettle's steps make, as of an empty cell in a file, differ from null.
func (c Conventions) KeepsKettlesEmpty() bool { return c.AreKettles() && !c.EmptyIsNull }

// MissingIsEmpty reports whether a String that has no value is read as empty text. Like SpacesAreEmpty, it holds for the steps
// that share one way of reading text in Kettle: TextFileInput, JsonInput, DataGrid, FieldSplitter, RegexEval and SwitchCase.
func (c Conventions) MissingIsEmpty() bool { return c.KeepsKettlesEmpty() && !c.KeepMissing }

// SpacesAreEmpty reports whether a String of only spaces is read as empty text.
func (c Conventions) SpacesAreEmpty() bool { return c.AreKettles() && !c.KeepSpaces }

// NewField is the function of that name for a field that a step makes up itself; see Masked.
func (c Conventions) NewField(name string, t Type) Field { return c.Masked(NewField(name, t)) }

// Masked gives a numeric field that has no mask the one for its type, if lengths decide how such fields are written.
// Kettle does that for every field but those for which the user could have given a mask. So a count, a query's column or
// a script's result is never padded to its length, and keeps that mask when its type changes.
func (c Conventions) Masked(f Field) Field {
	if f.Mask == "" && c.LengthFormats {
		f.Mask = map[Type]string{Integer: c.IntegerFormat, Number: c.NumberFormat, BigNumber: c.BigNumberFormat}[f.Type]
	}
	return f
}

// Rewritten returns a field whose values a step has replaced. Kettle trims a text each time that it reads it, not just once.
func (c Conventions) Rewritten(f Field) Field {
	f.Untrimmed = c.LengthFormats && f.Type == String && !f.Trim.IsNone()
	return f
}

// AllMasked returns a copy of fields, each as Masked has it.
func (c Conventions) AllMasked(fields Fields) Fields {
	masked := make(Fields, len(fields))
	for i, f := range fields {
		masked[i] = c.Masked(f)
	}
	return masked
}

// Codec reads and writes the values of one field. It is compiled once, and safe for concurrent use.
type Codec[T any] struct {
	Parse  func(text string) (T, error)
	Append func(dst []byte, v T) []byte
}

// maxMask is the most bytes that a mask may have.
const maxMask = 1000

// Booleans compiles the codec of a Boolean field.
func (c Conventions) Booleans(f Format) Codec[bool] {
	words := [2]string{"false", "true"}
	if c.LengthFormats && f.Length < 3 {
		words = [2]string{"N", "Y"}
	}
	parse := ParseBoolean
	if f.Strict {
		parse = parseBooleanOrLetter
	}
	return Codec[bool]{
		Parse: parse,
		Append: func(dst []byte, v bool) []byte {
			if v {
				return append(dst, words[1]...)
			}
			return append(dst, words[0]...)
		},
	}
}

// parseBooleanOrLetter also reads t and f, as PostgreSQL exports them.
func parseBooleanOrLetter(text string) (bool, error) {
	switch text {
	case "t", "T":
		return true, nil
	case "f", "F":
		return false, nil
	}
	return ParseBoolean(text)
}

// ParseBoolean reads Y, YES, TRUE, 1, N, NO, FALSE or 0, in any case.
func ParseBoolean(text string) (bool, error) {
	var lower [len("false")]byte
	if len(text) <= len(lower) {
		for i, c := range []byte(text) {
			lower[i] = c
			if c >= 'A' {
				lower[i] |= ' '
			}
		}
		switch string(lower[:len(text)]) {
		case "y", "yes", "true", "1":
			return true, nil
		case "n", "no", "false", "0":
			return false, nil
		}
	}
	return false, fmt.Errorf("%s is not a Boolean; use Y, YES, TRUE, 1, N, NO, FALSE or 0", Quote(text))
}

// Quote shows a user's text in a message: quoted, with control characters escaped, and cut if it is long.
func Quote(text string) string {
	const most = 80
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(text[:most], "")) + "…"
	}
	return strconv.Quote(text)
}

// RawMask is the format of a Binary field whose bytes stand in a file as they are.
const RawMask = "raw"

// SpellsBytes reports whether a Binary field is written in hexadecimal in a text file, which bytes need not be valid in.
func (c Conventions) SpellsBytes(f Format) bool { return f.Mask != RawMask && !c.AreKettles() }
