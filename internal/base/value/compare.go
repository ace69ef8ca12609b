package value

import (
	"cmp"
	"math"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
)

// CompareText orders texts by UTF-16 code unit, as Java does. That is the order of their bytes, except that
// characters past U+FFFF come before U+E000 to U+FFFF.
func CompareText(a, b string) int {
	for i := range min(len(a), len(b)) {
		if x, y := a[i], b[i]; x != y {
			if min(x, y) >= 0xee && (x >= 0xf0) != (y >= 0xf0) {
				return cmp.Compare(y, x)
			}
			return cmp.Compare(x, y)
		}
	}
	return cmp.Compare(len(a), len(b))
}

// FoldCase returns what a character is compared as where case does not matter, as in Java 8's compareToIgnoreCase.
func FoldCase(r rune) rune {
	if r > 0xffff {
		return r
	}
	return unicode.ToLower(unicode.ToUpper(r))
}

// CompareIgnoringCase is CompareText after FoldCase.
func CompareIgnoringCase(a, b string) int {
	for a != "" && b != "" {
		x, xSize := utf8.DecodeRuneInString(a)
		y, ySize := utf8.DecodeRuneInString(b)
		if x, y = FoldCase(x), FoldCase(y); x != y {
			return CompareText(string(x), string(y))
		}
		a, b = a[xSize:], b[ySize:]
	}
	return cmp.Compare(len(a), len(b))
}

// TextLength counts UTF-16 code units, as Java does.
func TextLength(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// CompareBinary orders by length, and then by signed bytes.
func CompareBinary(a, b string) int {
	order := cmp.Compare(len(a), len(b))
	for i := 0; order == 0 && i < len(a); i++ {
		order = cmp.Compare(int8(a[i]), int8(b[i]))
	}
	return order
}

// CompareNumbers puts NaN above every number, as Java does.
func CompareNumbers(a, b float64) int {
	if math.IsNaN(a) || math.IsNaN(b) {
		return cmp.Compare(b, a)
	}
	return CompareBooleans(a > b, a < b)
}

// CompareBooleans puts false before true.
func CompareBooleans(a, b bool) int {
	var x, y int // this form compiles to no branch
	if a {
		x = 1
	}
	if b {
		y = 1
	}
	return x - y
}

// CommonType is the type in which Kettle compares two values: the left one's, unless that is an Integer and the
// right one may have a fraction.
func CommonType(left, right Type) Type {
	if left == Integer && right.IsNumeric() {
		return right
	}
	return left
}

// CompareBigNumbers puts NaN above every number, as PostgreSQL does.
func CompareBigNumbers(a, b apd.Decimal) int {
	if a.Form == apd.NaN || b.Form == apd.NaN {
		return CompareBooleans(a.Form == apd.NaN, b.Form == apd.NaN)
	}
	return a.Cmp(&b)
}
