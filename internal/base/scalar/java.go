package scalar

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"gooseneck/internal/base/value"
)

// EqualIgnoringCase is Java's String.equalsIgnoreCase.
func EqualIgnoringCase(a, b string) bool { return value.CompareIgnoringCase(a, b) == 0 }

// ParseLong is Java's Long.parseLong.
func ParseLong(text string) (int64, error) { return ParseWhole(text, 10, 64) }

// ParseWhole is Java's Integer.parseInt with 32 bits, and Long.parseLong with 64.
func ParseWhole(text string, radix int64, bits int) (int64, error) {
	if radix < 2 || radix > 36 {
		return 0, fmt.Errorf("%d is not a radix; those are 2 to 36", radix)
	}
	v, err := strconv.ParseInt(strings.Map(asciiDigit, text), int(radix), bits)
	if err != nil {
		return 0, fmt.Errorf("%s is not a whole number of %d bits in base %d", value.Quote(text), bits, radix)
	}
	return v, nil
}

// asciiDigit gives a digit of any script as 0 to 9. Java reads those that are one code unit.
func asciiDigit(r rune) rune {
	if r <= unicode.MaxASCII {
		return r
	}
	for _, digits := range unicode.Digit.R16 {
		if r >= rune(digits.Lo) && r <= rune(digits.Hi) {
			return '0' + (r-rune(digits.Lo))%10
		}
	}
	return r
}

// ParseDouble is Java's Double.parseDouble.
func ParseDouble(text string) (float64, error) {
	number := TrimControls(text)
	switch number {
	case "NaN", "+NaN", "-NaN":
		return math.NaN(), nil
	case "Infinity", "+Infinity":
		return math.Inf(1), nil
	case "-Infinity":
		return math.Inf(-1), nil
	}
	if last := len(number) - 1; last > 0 && strings.IndexByte("dDfF", number[last]) >= 0 {
		number = number[:last]
	}
	v, err := strconv.ParseFloat(number, 64)
	if errors.Is(err, strconv.ErrRange) { // which is infinite in Java too
		return v, nil
	}
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) || strings.Contains(number, "_") {
		return 0, fmt.Errorf("%s is not a number", value.Quote(text))
	}
	return v, nil
}

// MathFunctions returns the methods of java.lang.Math that take and give one double.
func MathFunctions() map[string]func(float64) float64 {
	return map[string]func(float64) float64{
		"floor": math.Floor, "ceil": math.Ceil, "rint": math.RoundToEven, "sqrt": math.Sqrt, "log": math.Log, "log10": log10,
		"exp": math.Exp, "sin": math.Sin, "cos": math.Cos, "tan": math.Tan,
	}
}

// log10 is exact for a power of ten, as Java's is. Go's gives 2.9999999999999996 for 1000.
func log10(v float64) float64 {
	log := math.Log10(v)
	if whole := math.Round(log); math.Abs(whole) < 300 && math.Pow10(int(whole)) == v {
		return whole
	}
	return log
}

// Pow is Java's Math.pow.
func Pow(base, exponent float64) float64 {
	if math.Abs(base) == 1 && (math.IsNaN(exponent) || math.IsInf(exponent, 0)) {
		return math.NaN()
	}
	return math.Pow(base, exponent)
}

// RoundToLong is Java's Math.round, which gives the nearest long even for a number beyond them all.
func RoundToLong(v float64) int64 {
	switch floor := math.Floor(v); {
	case math.IsNaN(v):
		return 0
	case v >= 0x1p63:
		return math.MaxInt64
	case v <= -0x1p63:
		return math.MinInt64
	case v-floor >= 0.5:
		return int64(floor) + 1
	default:
		return int64(floor)
	}
}
