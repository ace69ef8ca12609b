package db

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

// ValueConverter turns a field's values into the cells to store in a column. Unlike a key, a value is rounded as the
// column would round it, and text that makes no sense here is left for the database to judge.
type ValueConverter func(batch.Column) *batch.Strings

// NewValueConverter compiles the conversion of a field for a column. If the column's Kind is not known, a time field
// settles it.
func (c *Conn) NewValueConverter(f value.Field, column *Column) (ValueConverter, error) {
	traits := c.Traits().ValueTraits
	if traits.DynamicTypes && holdsAny(f, column) {
		return c.cellsOfAny, nil
	}
	if f.Type.IsTime() && column.Kind == KindOther && traits.DynamicTypes {
		column.Kind = KindTimestamp
	}
	s := valueConversion{
		config: c.Config, traits: traits, field: f, column: *column, stored: f.Type,
		kind: c.kindFor(f, column), takesOffsets: c.HoldsInstants(column),
	}
	spell, err := s.speller()
	spelling := c.Dialect
	respell := c.respeller(f, column)
	return func(values batch.Column) *batch.Strings {
		var cells *batch.Strings
		if texts, isText := values.(*batch.Strings); isText {
			cells = spell(respelled(texts, respell))
		} else {
			cells = respelled(spell(values), respell)
		}
		for row, text := range cells.Values {
			data, isHex := s.hexBytes(text)
			switch {
			case cells.IsNull(row):
			case isHex:
				cells.Values[row] = spelling.TypedCell(value.Binary, data)
			case traits.DynamicTypes:
				cells.Values[row] = spelling.TypedCell(s.stored, text)
			default:
				cells.Values[row] = spelling.Cell(&s.column, text)
			}
		}
		return cells
	}, err
}

// valueConversion is how the values of one field are stored in one column.
type valueConversion struct {
	config       Config
	traits       ValueTraits
	field        value.Field
	column       Column
	stored       value.Type // the type that the values keep, with DynamicTypes
	kind         Kind       // see Conn.kindFor
	takesOffsets bool       // see Conn.HoldsInstants
}

// hexBytes reads the text that our exports make of bytes, if it is to go into a BLOB with DynamicTypes.
func (s *valueConversion) hexBytes(text string) (data string, ok bool) {
	isTextForBlob := s.traits.DynamicTypes && s.column.Kind == KindBinary && s.field.Type == value.String
	if !isTextForBlob || s.config.LocalTimes || !strings.HasPrefix(text, `\x`) {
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
	if s.traits.DynamicTypes || s.column.Kind != KindInteger && (s.column.Kind != KindDecimal || !s.column.Exact) {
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

// rounded gives a Number its field's declared decimals if the connection has ApproximateDecimals, as Kettle does.
func (c Config) rounded(v float64, f value.Field) float64 {
	if c.ApproximateDecimals && f.Precision >= 0 && !math.IsNaN(v) && !math.IsInf(v, 0) {
		v, _ = strconv.ParseFloat(roundDecimals(strconv.FormatFloat(v, 'f', -1, 64), f.Precision, apd.RoundHalfEven), 64)
		if v == 0 { // Kettle rounds in decimal, where zero has no sign
			v = 0
		}
	}
	return v
}

func (s *valueConversion) appendNumber(dst []byte, v float64) []byte {
	v = s.config.rounded(v, s.field)
	if s.column.Kind == KindInteger && !s.traits.DynamicTypes && !s.traits.RoundsNumbers {
		v = math.RoundToEven(v)
	}
	if narrow := float64(float32(v)); s.column.Kind == KindFloat32 && s.traits.NumericLiterals && !math.IsInf(narrow, 0) {
		v = narrow // the shortest text of the largest FLOAT is a little too large for one
	}
	// Most numbers are money, and this finds their shortest form at a fraction of the cost.
	if cents := math.Round(v * 100); cents/100 == v && cents > 0 && cents < 1e15 {
		n := int64(cents)
		dst = append(strconv.AppendInt(dst, n/100, 10), '.', byte('0'+n/10%10), byte('0'+n%10))
		return bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
	}
	// A double is good for 15 digits, but MySQL keeps all those that Kettle's driver sends.
	keepsAllDigits := s.traits.DynamicTypes || s.traits.NumericLiterals && s.config.ApproximateDecimals
	keepsAllDigits = keepsAllDigits || s.column.TakesAllDigits
	if s.column.Kind == KindDecimal && !keepsAllDigits && math.Abs(v) < 1e15 {
		v, _ = strconv.ParseFloat(string(strconv.AppendFloat(dst, v, 'g', 15, 64)), 64)
	}
	if size := math.Abs(v); s.traits.NumericLiterals && s.column.Kind > KindText && (size >= 1e30 || size < 1e-10 && size > 0) {
		return strconv.AppendFloat(dst, v, 'g', -1, 64) // with no exponent it would be a decimal, which has too few digits
	}
	return strconv.AppendFloat(dst, v, 'f', -1, 64)
}

// decimalText gives the number to store for a text. A column with no fixed scale keeps the text's own, as in 1.50.
func (s *valueConversion) decimalText(text string) (string, error) {
	if s.column.Exact {
		number, err := canonicalDecimal(text, 0)
		return s.fit(number), err
	}
	_, fraction, _ := strings.Cut(strings.TrimSpace(text), ".")
	return canonicalDecimal(text, len(fraction))
}

// fit rounds a number to its column's decimals.
func (s *valueConversion) fit(number string) string {
	return roundDecimals(number, s.column.Scale, apd.RoundHalfUp)
}

func roundDecimals(number string, decimals int, rounding apd.Rounder) string {
	if point := strings.IndexByte(number, '.'); point < 0 || len(number)-point-1 <= decimals {
		return number
	}
	arithmetic := apd.BaseContext.WithPrecision(uint32(len(number)))
	arithmetic.Rounding = rounding
	d, _, err := apd.NewFromString(number)
	if err == nil {
		_, err = arithmetic.Quantize(d, d, -int32(decimals))
	}
	if err != nil {
		return number
	}
	d.Negative = d.Negative && !d.IsZero()
	return d.Text('f')
}

func (s *valueConversion) booleanWords() map[bool]string {
	isText := s.column.Kind == KindText || s.column.Kind == KindOther
	switch {
	case s.config.BooleansAsText && (isText || s.traits.DynamicTypes):
		return map[bool]string{true: "Y", false: "N"}
	case isText && !s.traits.NumericBooleans && !s.traits.DynamicTypes:
		return map[bool]string{true: "true", false: "false"}
	}
	s.stored = value.Integer
	return map[bool]string{true: "1", false: "0"}
}

func (s *valueConversion) textSpeller() (ValueConverter, error) {
	canonical, err := canonicaliser(s.field, Term{s.column, Equal}, s.takesOffsets)
	kind := s.column.Kind
	if kind == KindDecimal {
		canonical = s.decimalText
	} else if kind == KindInstant && s.traits.KeepsOffsets {
		canonical = keepingOffset(canonical)
	}
	if err != nil {
		return nil, err
	}
	onTheClock, err := s.instantRespeller()
	takesNumbers := s.field.Type == value.String && !s.config.LocalTimes && (kind.isNumeric() || kind == KindBoolean)
	asGiven := s.traits.DynamicTypes || kind <= KindText || kind == KindBinary && s.field.Type == value.Binary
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

// IsNumber reports whether text may stand in a statement as a number.
func IsNumber(text string) bool {
	if whole, fraction, _ := strings.Cut(text, "."); whole != "" && isDigits(whole) && isDigits(fraction) {
		return true
	}
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.Trim(text, "0123456789.+-e") == ""
}
