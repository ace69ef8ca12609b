package db

import (
	"bytes"
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

// Untyped is a Dialect in which a value keeps its own type, whatever its column's.
type Untyped interface {
	// CellOf gives the cell of a value that is in its type's plain text.
	CellOf(t value.Type, text string) string
	// ExactCell gives what makes a key that matches only values of its own type, or nil if the column would convert it.
	ExactCell(c *Column, t value.Type) func(text string) string
}

// ValueConverter turns a field's values into the cells to store in a column. Unlike a key, a value is rounded as the
// column would round it, and text that makes no sense here is left for the database to judge.
type ValueConverter func(batch.Column) *batch.Strings

// NewValueConverter compiles the conversion of a field for a column. If the column's Kind is not known, a time field
// settles it.
func (c *Conn) NewValueConverter(f value.Field, column *Column) (ValueConverter, error) {
	untyped, isUntyped := c.Dialect.(Untyped)
	if f.Type.IsTime() && column.Kind == KindOther && isUntyped {
		column.Kind = KindTimestamp
	}
	s := valueConversion{config: c.Config, field: f, column: *column, untyped: isUntyped, stored: f.Type, mysql: c.Traits().Syntax.MySQL}
	s.kind = c.kindFor(f, column)
	s.takesOffsets = c.HoldsInstants(column)
	spell, err := s.speller()
	spelling := c.Dialect
	var respell func(string) string
	if !isUntyped || f.Bits {
		respell = respeller(f, column)
	}
	return func(values batch.Column) *batch.Strings {
		var cells *batch.Strings
		if texts, isText := values.(*batch.Strings); isText {
			cells = spell(respelled(texts, respell))
		} else {
			cells = respelled(spell(values), respell)
		}
		for row, text := range cells.Values {
			if data, isHex := s.hexBytes(text); isHex {
				cells.Values[row] = untyped.CellOf(value.Binary, data)
			} else if isUntyped && !cells.IsNull(row) {
				cells.Values[row] = untyped.CellOf(s.stored, text)
			} else if !cells.IsNull(row) {
				cells.Values[row] = spelling.Cell(&s.column, text)
			}
		}
		return cells
	}, err
}

// Packer is a Dialect that inserts fastest from a wire format, which other cores can make ahead.
type Packer interface {
	// NewPacking takes a field and its converter for each column. It gives nil where only Insert will do.
	NewPacking(t *Table, columns []Column, fields value.Fields, converters []ValueConverter) Packing
}

// Packing inserts into some columns of a table.
type Packing interface {
	// Pack gives the bytes of each row, or nil if some value needs Insert. It is safe for concurrent use.
	Pack(values *batch.Batch) [][]byte
	Load(ctx context.Context, rows [][]byte) error
}

// valueConversion is how one field meets one column.
type valueConversion struct {
	config         Config
	field          value.Field
	column         Column
	stored         value.Type // the type that an untyped database keeps
	kind           Kind       // see Conn.kindFor
	untyped, mysql bool
	takesOffsets   bool // see Conn.HoldsInstants
}

// hexBytes reads the text that our exports make of bytes, if it is to go into a BLOB of an untyped database.
func (s *valueConversion) hexBytes(text string) (data string, ok bool) {
	if !s.untyped || s.column.Kind != KindBinary || s.field.Type != value.String || s.config.LocalTimes || !strings.HasPrefix(text, `\x`) {
		return "", false
	}
	data, err := bytesOf(text, Column{})
	return data, err == nil
}

// speller gives the function that writes values in their column's canonical text, into a new column.
func (s *valueConversion) speller() (ValueConverter, error) {
	var exact ValueConverter
	switch s.field.Type {
	case value.Integer:
		exact = formatEach(appendInteger)
	case value.Number:
		exact = formatEach(s.appendNumber)
	case value.BigNumber:
		exact = formatEach(func(dst []byte, v apd.Decimal) []byte { return v.Append(dst, 'f') })
	case value.Boolean:
		words := s.booleanWords()
		return formatEach(func(dst []byte, v bool) []byte { return append(dst, words[v]...) }), nil
	case value.Date, value.Timestamp:
		return s.timeSpeller()
	default:
		return s.textSpeller()
	}
	if s.untyped || s.column.Kind != KindInteger && (s.column.Kind != KindDecimal || !s.column.Exact) {
		return exact, nil
	}
	return func(values batch.Column) *batch.Strings {
		texts := exact(values)
		for row, text := range texts.Values {
			texts.Values[row] = s.fit(text)
		}
		return texts
	}, nil
}

func formatEach[T any](appendValue func([]byte, T) []byte) ValueConverter {
	return func(values batch.Column) *batch.Strings {
		var builder batch.TextBuilder
		var scratch []byte
		column := values.(*batch.Vector[T])
		for row, v := range column.Values {
			if column.IsNull(row) {
				builder.AppendNull()
			} else {
				scratch = appendValue(scratch[:0], v)
				builder.Append(scratch)
			}
		}
		return builder.Column()
	}
}

func appendInteger(dst []byte, v int64) []byte { return strconv.AppendInt(dst, v, 10) }

func (s *valueConversion) appendNumber(dst []byte, v float64) []byte {
	if s.config.ApproximateDecimals && s.field.Precision >= 0 && !s.mysql {
		v, _ = strconv.ParseFloat(roundDecimals(strconv.FormatFloat(v, 'f', -1, 64), s.field.Precision, apd.RoundHalfEven), 64)
	}
	if s.column.Kind == KindInteger && !s.untyped && !s.mysql {
		v = math.RoundToEven(v)
	}
	if narrow := float64(float32(v)); s.column.Kind == KindFloat32 && s.mysql && !math.IsInf(narrow, 0) {
		v = narrow // the shortest text of the largest FLOAT is a little too large for one
	}
	// Most numbers are money, and this finds their shortest form at a fraction of the cost.
	if cents := math.Round(v * 100); cents/100 == v && cents > 0 && cents < 1e15 {
		n := int64(cents)
		dst = append(strconv.AppendInt(dst, n/100, 10), '.', byte('0'+n/10%10), byte('0'+n%10))
		return bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
	}
	if s.column.Kind == KindDecimal && !s.untyped && math.Abs(v) < 1e15 { // a double is good for 15 digits
		v, _ = strconv.ParseFloat(string(strconv.AppendFloat(dst, v, 'g', 15, 64)), 64)
	}
	if size := math.Abs(v); s.mysql && s.column.Kind > KindText && (size >= 1e30 || size < 1e-10 && size > 0) {
		return strconv.AppendFloat(dst, v, 'g', -1, 64) // with no exponent it would be a decimal, which has too few digits
	}
	return strconv.AppendFloat(dst, v, 'f', -1, 64)
}

// fit rounds a number to its column's decimals.
func (s *valueConversion) fit(number string) string {
	return roundDecimals(number, s.column.Scale, apd.RoundHalfUp)
}

func roundDecimals(number string, decimals int, rounding apd.Rounder) string {
	if point := strings.IndexByte(number, '.'); point < 0 || len(number)-point-1 <= decimals {
		return number
	}
	context := apd.BaseContext.WithPrecision(uint32(len(number)))
	context.Rounding = rounding
	d, _, err := apd.NewFromString(number)
	if err == nil {
		_, err = context.Quantize(d, d, -int32(decimals))
	}
	if err != nil {
		return number
	}
	d.Negative = d.Negative && !d.IsZero()
	return d.Text('f')
}

func (s *valueConversion) booleanWords() map[bool]string {
	switch isText := s.column.Kind == KindText || s.column.Kind == KindOther; {
	case s.config.BooleansAsText && (isText || s.untyped):
		return map[bool]string{true: "Y", false: "N"}
	case isText && !s.mysql && !s.untyped:
		return map[bool]string{true: "true", false: "false"}
	}
	s.stored = value.Integer
	return map[bool]string{true: "1", false: "0"}
}

func (s *valueConversion) timeSpeller() (ValueConverter, error) {
	zone, err := s.field.Zone()
	kind := s.kind
	switch {
	case s.untyped && s.config.LocalTimes: // as JDBC stores them
		s.stored = value.Integer
		return formatEach(func(dst []byte, v value.Instant) []byte { return strconv.AppendInt(dst, v.Millis(), 10) }), nil
	case kind == KindInstant:
		zone = time.UTC
	}
	withOffset := value.Format{TimeZone: s.field.TimeZone, Holds: value.Instants}
	plain, _ := value.Conventions{}.Instants(value.Timestamp, withOffset) // only the zone can be faulty, and err says so
	mayBeDay := s.untyped && strings.EqualFold(s.column.Type, "date")
	return formatEach(func(dst []byte, v value.Instant) []byte {
		if !v.IsFinite() {
			return append(dst, v.Word()...)
		}
		kind, zone := kind, zone
		if s.untyped && kind == KindTimestamp && s.field.IsInstant(v) {
			kind, zone = KindInstant, time.UTC
		}
		// This layout has a quick path of its own.
		dst = v.In(zone).Round(time.Microsecond).AppendFormat(dst, time.RFC3339Nano)
		t := bytes.IndexByte(dst, 'T')
		offset := bytes.LastIndexAny(dst, "Z+-")
		dst[t], dst = ' ', dst[:offset]
		switch {
		case kind == KindInstant && s.untyped:
			return append(dst, "+00:00"...)
		case kind <= KindText && s.field.IsInstant(v) && !s.config.LocalTimes:
			return plain.Append(dst[:0], v)
		case kind == KindDate, mayBeDay && string(dst[t:]) == " 00:00:00":
			return dst[:t]
		case kind == KindTime:
			return append(dst[:0], dst[t+1:]...)
		case kind == KindInstant:
			return append(dst, "+00"...)
		}
		return dst
	}), err
}

func (s *valueConversion) textSpeller() (ValueConverter, error) {
	canonical, err := canonicaliser(s.field, Term{s.column, Equal}, s.takesOffsets)
	kind := s.column.Kind
	if kind == KindDecimal && s.column.Exact {
		canonical = func(text string) (string, error) {
			number, err := canonicalDecimal(text, 0)
			return s.fit(number), err
		}
	}
	if err != nil {
		return nil, err
	}
	onTheClock, err := s.instantRespeller()
	takesNumbers := s.field.Type == value.String && !s.config.LocalTimes && (kind.isNumeric() || kind == KindBoolean)
	asGiven := s.untyped || kind <= KindText || kind == KindBinary && s.field.Type == value.Binary
	return func(values batch.Column) *batch.Strings {
		texts := values.(*batch.Strings)
		out := &batch.Strings{Values: make([]string, texts.Len()), Nulls: texts.Nulls}
		for row, text := range texts.Values {
			if s.field.Type == value.String {
				text = s.field.Trim.Apply(text)
			}
			if takesNumbers {
				text = plainNumber(text)
			}
			out.Values[row] = text
			if !asGiven && strings.TrimSpace(text) != "" {
				if known, err := canonical(text); err == nil {
					out.Values[row] = known
				} else if onTheClock != nil {
					out.Values[row] = onTheClock(text)
				}
			}
		}
		return out
	}, err
}

// instantRespeller gives what stores text with an offset as the instant itself would be stored in a column with no zone,
// or nil. The databases would drop the offset, refuse it or use the session's zone. Other text stays as it is.
func (s *valueConversion) instantRespeller() (func(string) string, error) {
	isZoneless := s.kind == KindDate || s.kind == KindTimestamp && !s.takesOffsets
	if !isZoneless || s.untyped || s.config.LocalTimes || s.field.Type != value.String {
		return nil, nil
	}
	codec, err := value.Conventions{}.Instants(value.Timestamp, value.Format{TimeZone: "UTC"})
	if err != nil {
		return nil, err
	}
	spell, err := s.timeSpeller()
	return func(text string) string {
		instant, err := codec.Parse(strings.TrimSpace(text))
		if err != nil || !instant.HasOffset() {
			return text
		}
		return spell(batch.Of(instant)).Values[0]
	}, err
}

// IsNumber reports whether text may stand in a statement as a number.
func IsNumber(text string) bool {
	if whole, fraction, _ := strings.Cut(text, "."); whole != "" && isDigits(whole) && isDigits(fraction) {
		return true
	}
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.Trim(text, "0123456789.+-e") == ""
}

// Storer is a Dialect that can tell how a column would store some cells, where that may not be as they are spelled.
type Storer interface {
	// AsStored gives each cell as Column.Read would give it after an insert. It may return the cells themselves.
	AsStored(ctx context.Context, column *Column, cells [][]byte) ([][]byte, error)
}

// Same reports whether two cells are one value of a column. Text is compared exactly, whatever its collation.
func (c *Conn) Same(column *Column, a, b []byte) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return bytes.Equal(a, b) || c.Normalise(column, a) == c.Normalise(column, b)
}

// Normalise gives the one spelling of a cell's value. Those of times sort as the times do.
func (c *Conn) Normalise(column *Column, cell []byte) string {
	text := c.Display(column, cell)
	switch column.Kind {
	case KindInteger, KindDecimal:
		if IsNumber(text) {
			if number, err := canonicalDecimal(text, 0); err == nil {
				return number
			}
		}
	case KindFloat, KindFloat32:
		bits := map[Kind]int{KindFloat: 64, KindFloat32: 32}[column.Kind]
		if v, err := strconv.ParseFloat(text, bits); err == nil {
			return strconv.FormatFloat(v, 'g', -1, bits)
		}
	case KindDate, KindTime, KindTimestamp, KindInstant:
		return normalTime(text, column.Kind)
	case KindText:
		if declared := strings.ToLower(column.Type); !column.Exact && strings.Contains(declared, "char") && !strings.Contains(declared, "var") {
			return strings.TrimRight(text, " ") // the column pads it
		}
	}
	return text
}

func normalTime(text string, kind Kind) string {
	if ms, err := strconv.ParseInt(text, 10, 64); err == nil {
		return time.UnixMilli(ms).Format(WallClock)
	}
	if kind == KindInstant || strings.HasSuffix(text, "+00") || strings.HasSuffix(text, "+00:00") {
		for _, offset := range []string{"-07", "-07:00", "-07:00:00"} {
			if at, err := time.Parse(WallClock+offset, text); err == nil {
				return at.UTC().Format(WallClock)
			}
		}
	}
	switch {
	case strings.Contains(text, "."):
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	case kind != KindTime && len(text) == len(time.DateOnly):
		text += " 00:00:00"
	}
	return strings.Replace(text, "T", " ", 1)
}
