package batch

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gooseneck/internal/base/value"
)

// Cell is a value from a format, such as JSON or a workbook, in which each value has a type of its own.
type Cell struct {
	Kind CellKind
	Text string
}

// CellKind says what a Cell's text is.
type CellKind uint8

// The kinds of cell. Only a TextCell is read through its field's mask.
const (
	NullCell    CellKind = iota
	TextCell             // text as a person wrote it
	DecimalCell          // a number with all its digits, for a numeric field
	DoubleCell           // a spreadsheet's number
	TimeCell             // a time with no zone, as in ISO 8601
	ClockCell            // a time of day or a duration such as 25:30:00, then a blank, then the same as a TimeCell
	BytesCell            // bytes as they are
	BooleanCell          // true or false
	BrokenCell           // no value; the text says why
	cellKinds
)

// Text returns a TextCell.
func Text(text string) Cell { return Cell{TextCell, text} }

// IsRounded reports whether a number has more whole digits than the 15 that a spreadsheet keeps.
func IsRounded(v float64) bool { return math.Abs(v) >= 1e15 }

// CellParser reads a column of cells as one field's type.
type CellParser func(cells []Cell) (Column, []Fault)

// NewCellParser compiles the parser for f.
func NewCellParser(f value.Field, c value.Conventions) (CellParser, error) {
	var parsers [cellKinds]Parser
	var err error
	if parsers[TextCell], err = NewFileParser(f, c); err != nil {
		return nil, err
	}
	parsers[DecimalCell], _ = NewParser(value.NewField(f.Name, f.Type), value.Conventions{}) // a plain form always compiles
	parsers[DoubleCell] = parserVia(value.Number, f, c)
	parsers[TimeCell] = parserVia(value.Date, f, c)
	parsers[ClockCell] = clockParser(f, c, parsers[TimeCell])
	parsers[BytesCell], _ = NewParser(f, c) // it has compiled above
	parsers[BooleanCell] = parserVia(value.Boolean, f, c)
	parsers[BrokenCell] = failing(f.Type, errors.New)
	// A number that the spreadsheet does not format as a date can be one only by its digits, as in 20240229, so it is read
	// as text. So is one for a String with no format, which keeps the zeros that it shows.
	if f.Type.IsTime() || f.Type == value.String && f.Mask+f.Decimal+c.NumberFormat == "" {
		parsers[DoubleCell] = parsers[TextCell]
	}
	if f.Type == value.Integer || f.Type == value.String {
		parsers[DoubleCell] = refusingRounded(parsers[DoubleCell])
	}
	return func(cells []Cell) (Column, []Fault) { return parseCells(cells, f.Type, &parsers) }, nil
}

// parseCells parses the cells of each kind as a column, and interleaves the results.
func parseCells(cells []Cell, t value.Type, parsers *[cellKinds]Parser) (Column, []Fault) {
	var rows [cellKinds][]int
	for row, cell := range cells {
		rows[cell.Kind] = append(rows[cell.Kind], row)
	}
	all := NewColumn(t, 0)
	picks := slices.Repeat([]int{-1}, len(cells))
	var faults []Fault
	for kind := TextCell; kind < cellKinds; kind++ {
		if rows[kind] == nil {
			continue
		}
		texts := make([]string, len(rows[kind]))
		for i, row := range rows[kind] {
			texts[i] = cells[row].Text
			picks[row] = all.Len() + i
		}
		column, bad := parsers[kind](Of(texts...))
		if len(texts) == len(cells) {
			return column, bad
		}
		for _, fault := range bad {
			faults = append(faults, Fault{rows[kind][fault.Row], fault.Err})
		}
		all.AppendRows(column, 0, len(texts))
	}
	slices.SortFunc(faults, func(a, b Fault) int { return a.Row - b.Row })
	return all.Take(picks), faults
}

// parserVia reads the plain form of type t, and converts the values to f's type.
func parserVia(t value.Type, f value.Field, c value.Conventions) Parser {
	plain, from := value.NewField(f.Name, t), f
	plain.TimeZone, plain.Holds, plain.Strict = f.TimeZone, f.Holds, f.Strict
	from.Type, from.Length, from.Precision = t, 0, -1
	parse, parseErr := NewParser(plain, value.Conventions{})
	convert, err := NewConverter(from, f.Type, c)
	if err := errors.Join(parseErr, err); err != nil { // it is reported only if a cell of this kind comes
		return failing(f.Type, func(string) error { return err })
	}
	return func(texts *Strings) (Column, []Fault) {
		column, faults := parse(texts)
		column, more := convert(column)
		return column, append(faults, more...)
	}
}

// clockParser gives a time of day or a duration as its text, or as days in a numeric field. In a field of times, and
// always in Kettle, it is that long after the start of the spreadsheet's calendar.
func clockParser(f value.Field, c value.Conventions, asTime Parser) Parser {
	asDays := parserVia(value.Number, f, c)
	return func(texts *Strings) (Column, []Fault) {
		var tooLong []Fault
		for row, text := range texts.Values {
			clock, moment, _ := strings.Cut(text, " ")
			switch {
			case c.AreKettles() || f.Type == value.String && f.Mask != "":
				texts.Values[row] = moment
			case f.Type.IsNumeric():
				texts.Values[row] = strconv.FormatFloat(daysIn(clock), 'f', -1, 64)
			case !f.Type.IsTime():
				texts.Values[row] = clock
			case daysIn(clock) < 0 || daysIn(clock) >= 1:
				texts.Values[row] = ""
				err := fmt.Errorf("%s is a duration, which a %s cannot hold; read it as a String", clock, f.Type)
				tooLong = append(tooLong, Fault{row, err})
			default:
				texts.Values[row] = moment
			}
		}
		parse := asTime
		switch {
		case c.AreKettles():
		case f.Type == value.String && f.Mask == "":
			return texts, nil
		case f.Type == value.Number || f.Type == value.BigNumber:
			parse = asDays
		case f.Type == value.Integer:
			parse, _ = NewParser(value.NewField(f.Name, f.Type), value.Conventions{}) // a plain form always compiles
		}
		column, faults := parse(texts)
		return column, append(tooLong, faults...)
	}
}

// daysIn returns the length of a duration such as -25:30:00.5.
func daysIn(clock string) float64 {
	digits, isNegative := strings.CutPrefix(clock, "-")
	var seconds float64
	for part := range strings.SplitSeq(digits, ":") {
		n, _ := strconv.ParseFloat(part, 64) // a workbook's reader wrote it
		seconds = seconds*60 + n
	}
	if isNegative {
		seconds = -seconds
	}
	return seconds / (24 * 60 * 60)
}

func failing(t value.Type, why func(text string) error) Parser {
	return func(texts *Strings) (Column, []Fault) {
		faults := make([]Fault, texts.Len())
		for row, text := range texts.Values {
			faults[row] = Fault{row, why(text)}
		}
		return Nulls(t, texts.Len()), faults
	}
}

func refusingRounded(parse Parser) Parser {
	return func(texts *Strings) (Column, []Fault) {
		var rounded []Fault
		for row, text := range texts.Values {
			if v, _ := strconv.ParseFloat(text, 64); IsRounded(v) {
				texts.SetNull(row)
				rounded = append(rounded, Fault{row, fmt.Errorf(
					"%s has more than the 15 digits that a spreadsheet keeps of a number; enter it as text, or read it as a Number", text)})
			}
		}
		column, faults := parse(texts)
		return column, append(rounded, faults...)
	}
}
