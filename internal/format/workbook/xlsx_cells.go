package workbook

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/format/xmldoc"
)

func (x *xlsx) readShared(part io.Reader) error {
	var c content
	for t := xmldoc.NewScanner(part); ; {
		if err := t.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		name := xmldoc.Local(t.Name)
		c.take(t, name)
		if t.Kind == xmldoc.End && name == "si" {
			x.shared = append(x.shared, unescape(string(c.text)))
			c.reset()
		}
	}
}

// content gathers what a cell or a shared string holds.
type content struct {
	text                 []byte  // of its <t> elements, of which each run has one
	value                []byte  // of its <v>
	formula              []byte  // of its <f>
	into                 *[]byte // which of those the scanner is in, if any
	kind, style          string  // of a cell
	inPhonetic           bool
	hasValue, hasFormula bool
}

// reset empties the content, and keeps its memory.
func (c *content) reset() { *c = content{text: c.text[:0], value: c.value[:0], formula: c.formula[:0]} }

func (c *content) take(t *xmldoc.Scanner, name string) {
	switch t.Kind {
	case xmldoc.Start:
		c.into = nil
		switch {
		case name == "rPh":
			c.inPhonetic = true
		case name == "f":
			c.into, c.hasFormula = &c.formula, true
		case name == "v":
			c.into, c.hasValue = &c.value, true
		case name == "t" && !c.inPhonetic:
			c.into, c.hasValue = &c.text, true
		}
	case xmldoc.End:
		c.into, c.inPhonetic = nil, c.inPhonetic && name != "rPh"
	case xmldoc.Text:
		if c.into != nil {
			*c.into = append(*c.into, t.Text...)
		}
	}
}

func attribute(t *xmldoc.Scanner, name string) string {
	for _, a := range t.Attributes {
		if a.Name == name {
			return a.Value
		}
	}
	return ""
}

func (x *xlsx) readRows(part io.Reader, yield func(Row) bool) error {
	var row Row
	var c content
	column := -1
	for t := xmldoc.NewScanner(part); ; {
		err := t.Next()
		if err != nil {
			return err
		}
		name := xmldoc.Local(t.Name)
		starts := t.Kind == xmldoc.Start
		ends := t.Kind == xmldoc.End
		switch {
		case starts && name == "c":
			c.reset()
			c.kind, c.style = attribute(t, "t"), attribute(t, "s")
			column = columnOf(attribute(t, "r"), column+1)
		case ends && name == "c":
			cell := x.cellOf(&c)
			err = row.set(column, cell)
			if cell == batch.Text("") {
				row.EmptyTexts = append(row.EmptyTexts, column)
			}
			row.isPlain = row.isPlain && cmp.Or(c.style, "0") == "0" && !c.hasFormula
			if c.hasFormula {
				row.Formulas = append(row.Formulas, FormulaCell{column, string(c.formula)})
			}
		case starts && name == "row":
			hidden := attribute(t, "hidden")
			number, _ := strconv.ParseInt(attribute(t, "r"), 10, 64)
			if number = cmp.Or(number, row.Number+1); number <= row.Number || number > MaxRows {
				return fmt.Errorf("%w: row %d follows row %d", errDamaged, number, row.Number)
			}
			row = row.next(number, hidden == "1" || hidden == "true")
			row.isPlain = len(t.Attributes) == 1 && t.Attributes[0].Name == "r"
			column = -1
		case ends && name == "row":
			if !yield(row) {
				return nil
			}
		case ends && name == "worksheet": // only the end of the part shows whether its checksum holds
			_, err = io.Copy(io.Discard, part)
			return err
		default:
			c.take(t, name)
		}
		if err != nil {
			return err
		}
	}
}

// columnOf reads the letters of a reference such as AB7.
func columnOf(reference string, absent int) int {
	n := 0
	for i := 0; i < len(reference) && reference[i] >= 'A' && reference[i] <= 'Z' && n <= MaxColumns; i++ {
		n = n*26 + int(reference[i]-'A') + 1
	}
	if n == 0 {
		return absent
	}
	return n - 1
}

func (x *xlsx) cellOf(c *content) batch.Cell {
	// Some programs write both a value and an inline string. The cell's type says which of them counts.
	if len(c.text) > 0 && (c.kind == "inlineStr" || len(c.value) == 0) {
		return batch.Text(unescape(string(c.text)))
	}
	kind, text := c.kind, string(c.value)
	switch {
	case text == "" && c.hasFormula && (kind != "str" || !c.hasValue):
		return unsavedFormula
	case text == "" && kind == "inlineStr" && c.hasValue && !c.hasFormula:
		return batch.Text("")
	case text == "":
		return batch.Cell{}
	}
	switch kind {
	case "str", "inlineStr":
		return batch.Text(unescape(text))
	case "s":
		if i, err := strconv.Atoi(text); err == nil && i >= 0 && i < len(x.shared) {
			return batch.Text(x.shared[i])
		}
	case "b":
		return booleanCell(text == "1" || text == "true")
	case "e":
		return errorCell(text)
	case "d":
		return isoCell(text)
	default:
		if v, ok := parseNumber(text); ok {
			style, _ := strconv.Atoi(cmp.Or(c.style, "0"))
			return x.cell(v, style)
		}
	}
	return damagedCell(text)
}

var escaped = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(_x[[:xdigit:]]{4}_)+`) })

// unescape reads the _x000D_ by which a workbook holds what XML cannot.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escaped().ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[len("_x0000_"):] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16)
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}
