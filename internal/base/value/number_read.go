package value

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// MaxDigits is the most digits that a number may have on either side of its decimal mark, with its exponent applied.
const MaxDigits = 20_000

// powersOfTen are those that a float64 holds exactly.
var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// scanShort reads the commonest shape: a minus sign or none, and up to 18 digits with a decimal mark or none.
func scanShort(text string, point byte) (digits int64, decimals int, negative, ok bool) {
	if text != "" && text[0] == '-' {
		text, negative = text[1:], true
	}
	switch n := len(text); {
	case n == 0 || n > 18:
		return 0, 0, false, false
	case n >= 4 && n <= 8:
		word := ((load32(text) | load32(text[n-4:])<<(8*(n-4)&63)) ^ zeroChars) << (8 * (8 - n) & 63)
		if others := (word | (word + 0x76*eachByte)) & topBits; others != 0 { // the bytes above 9
			decimals = 7 - bits.TrailingZeros64(others)/8
			if others&(others-1) != 0 || decimals == 0 || text[n-1-decimals] != point {
				return 0, 0, false, false
			}
			before := others>>7 - 1
			word = word&before<<8 | word&^(before<<8|0xff)
		}
		return int64(joinDigits(word)), decimals, negative, true
	}
	for i := range len(text) {
		switch c := text[i]; {
		case isDigit(c):
			digits = digits*10 + int64(c-'0')
		case c == point && decimals == 0 && i < len(text)-1:
			decimals = len(text) - 1 - i
		default:
			return 0, 0, false, false
		}
	}
	return digits, decimals, negative, true
}

// scan reads a number of any shape, and leaves % and ‰ to the caller.
func (m *numberMask) scan(buffer []byte, text string, t Type) (decimal, error) {
	rest, isPositive := strings.CutPrefix(text, m.positive.prefix)
	afterNegative, isNegative := strings.CutPrefix(text, m.negative.prefix)
	switch {
	case isNegative && (!isPositive || len(afterNegative) < len(rest)):
		rest, isPositive = afterNegative, false
	case isNegative && len(afterNegative) > len(rest):
		isNegative = false
	case m.plain:
		rest = strings.TrimPrefix(rest, "+")
	}
	digits, rest, wellGrouped := m.scanWhole(buffer, rest)
	d := decimal{digits: digits, point: len(digits)}
	if fraction, found := strings.CutPrefix(rest, m.point); found {
		n := leadingDigits(fraction)
		d.digits = append(d.digits, fraction[:n]...)
		rest = fraction[n:]
	}
	exponent, rest, hasExponent := m.scanExponent(rest)
	d.point += exponent

	ends := func(suffix string) bool { return rest == suffix || m.lenient && strings.HasPrefix(rest, suffix) }
	isPositive = isPositive && ends(m.positive.suffix)
	isNegative = isNegative && ends(m.negative.suffix)
	d.negative = isNegative && (!isPositive || len(m.negative.suffix) > len(m.positive.suffix))
	switch {
	case len(d.digits) == 0 || !isPositive && !isNegative:
		return decimal{}, m.mismatch(text, t)
	case !wellGrouped:
		return decimal{}, fmt.Errorf("%s has a %s out of place for a mark between groups of digits; "+
			"if it is the decimal mark, set decimal to it", Quote(text), Quote(m.group))
	case d.point > MaxDigits || len(d.digits)-d.point > MaxDigits:
		return decimal{}, fmt.Errorf("%s has more than %d digits when written out; read it as a String", Quote(text), MaxDigits)
	case hasExponent && m.plain && t == Integer:
		return decimal{}, fmt.Errorf("%s is not an Integer: it has an exponent, "+
			"which is how a spreadsheet drops the digits of a long number; export it in full, or read it as a Number", Quote(text))
	}
	return d, nil
}

// scanWhole reads the digits before the decimal mark. Groups must be full, or pairs before the last, as in India.
func (m *numberMask) scanWhole(digits []byte, text string) (_ []byte, rest string, wellGrouped bool) {
	wellGrouped = true
	for first := true; ; first = false {
		n := leadingDigits(text)
		digits = append(digits, text[:n]...)
		text = text[n:]
		after, found := strings.CutPrefix(text, m.group)
		if !found || m.groupSize == 0 || m.group == m.point || leadingDigits(after) == 0 {
			return digits, text, wellGrouped && (first || n == m.groupSize)
		}
		wellGrouped = wellGrouped && n > 0 && n <= m.groupSize && (first || n == m.groupSize || n == 2)
		text = after
	}
}

func (m *numberMask) scanExponent(text string) (exponent int, rest string, found bool) {
	if text == "" || text[0] != 'E' && (text[0] != 'e' || !m.plain) {
		return 0, text, false
	}
	rest, negative := strings.CutPrefix(text[1:], "-")
	if !negative && (m.plain || m.lenient) { // a lenient 1E+3 must not become 1
		rest = strings.TrimPrefix(rest, "+")
	}
	n := leadingDigits(rest)
	if n == 0 {
		return 0, text, false
	}
	for _, c := range []byte(rest[:n]) {
		exponent = min(exponent*10+int(c-'0'), 1e8)
	}
	if negative {
		exponent = -exponent
	}
	return exponent, rest[n:], true
}

func (m *numberMask) mismatch(text string, t Type) error {
	what := "a " + t.String()
	if t == Integer {
		what = "an Integer"
	}
	if m.source != "" {
		what += " in the format " + Quote(m.source)
	}
	cure := "correct the value, or give the field a format that fits it"
	switch {
	case TrimBoth.Apply(text) != text:
		cure = "set trim to both to ignore the white space around it"
	case strings.HasPrefix(text, "#") && !strings.ContainsAny(text, "123456789"):
		cure = "it looks like a spreadsheet's error, so correct the formula there"
	case slices.Contains([]string{"n/a", "na", "null", "none", "-", `\n`}, strings.ToLower(text)):
		cure = "if it stands for null, empty the cell, or name it in the field's null_if in csv_input or text_input"
	case t != Integer && strings.EqualFold(strings.TrimPrefix(text, "-"), "inf"):
		cure = "write an infinite number as Infinity"
	case strings.Trim(text, "-0123456789.,") == "" && strings.ContainsAny(text, ".,"):
		cure = "say what its marks mean with decimal, grouping and a format such as #,##0.00"
	}
	return fmt.Errorf("%s is not %s; %s", Quote(text), what, cure)
}

func (m *numberMask) parseInteger(text string) (int64, error) {
	var buffer [32]byte
	d, err := m.scan(buffer[:0], text, Integer)
	if err != nil {
		return 0, err
	}
	d.point -= m.shift
	if d = d.trimmed(); len(d.digits) > d.point {
		return 0, fmt.Errorf("%s is not an Integer, since it has a fraction; read it as a Number or a BigNumber", Quote(text))
	}
	var written [32]byte
	whole := append(written[:0], '+', '0')
	if d.negative {
		whole[0] = '-'
	}
	n, err := strconv.ParseInt(string(d.appendRange(whole, 0, min(d.point, 20))), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s does not fit in an Integer; read it as a BigNumber", Quote(text))
	}
	return n, nil
}

func (m *numberMask) parseFloat(text string) (float64, error) {
	var buffer [32]byte
	d, err := m.scan(buffer[:0], text, Number)
	if err != nil {
		return 0, err
	}
	var v float64
	if d = d.trimmed(); len(d.digits) > 0 {
		v, err = strconv.ParseFloat(string(strconv.AppendInt(append(d.digits, 'e'), int64(d.point-len(d.digits)), 10)), 64)
		if err != nil || v == 0 {
			return 0, fmt.Errorf("%s does not fit in a Number; read it as a BigNumber", Quote(text))
		}
	}
	if d.negative {
		v = math.Copysign(v, -1)
	}
	return v / powersOfTen[m.shift], nil
}

func (m *numberMask) parseBig(text string) (v apd.Decimal, err error) {
	var buffer [64]byte
	d, err := m.scan(buffer[:0], text, BigNumber)
	if err != nil {
		return v, err
	}
	v.Coeff.SetString(cmp.Or(strings.TrimLeft(string(d.digits), "0"), "0"), 10)
	v.Exponent, v.Negative = int32(d.point-len(d.digits)-m.shift), d.negative && !v.IsZero()
	return v, nil
}
