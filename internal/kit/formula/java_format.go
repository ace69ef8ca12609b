package formula

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
	"gooseneck/internal/kit/expression"
)

var formatVerb = lazy.Regexp(`%([-0,]*)(\d{0,4})(?:\.(\d{1,2}))?(.?)`)

// format is String.format for %s, %d and %f, with widths, decimals, and the flags - 0 and comma.
func format(b *binder, args ...term) term {
	layout, isConstant := expression.TextOf(args[0])
	if !isConstant {
		return b.Fail("String.format needs a constant format")
	}
	texts := formatVerb().Split(layout, -1)
	parts := []term{expression.Constant(texts[0])}
	for i, verb := range formatVerb().FindAllStringSubmatch(layout, -1) {
		if fixed, ok := map[string]string{"%%": "%", "%n": "\n"}[verb[0]]; ok {
			parts = append(parts, expression.Constant(fixed))
		} else if args = args[1:]; len(args) == 0 {
			return b.Fail("String.format has no argument for %s", verb[0])
		} else {
			parts = append(parts, formatOne(b, verb, args[0]))
		}
		parts = append(parts, expression.Constant(texts[i+1]))
	}
	return b.Join(parts...)
}

func formatOne(b *binder, verb []string, t term) term {
	flags, letter := verb[1], verb[4]
	width, _ := strconv.ParseInt(verb[2], 10, 64) // none is 0
	padsBothSides := strings.Contains(flags, "-") && strings.Contains(flags, "0")
	switch {
	case letter == "s" && strings.Contains(flags, ","), letter == "d" && verb[3] != "", padsBothSides:
		return b.Fail("String.format's %s has a flag or a precision that does not apply; remove it", verb[0])
	case letter == "s" && verb[3] == "":
	case letter == "d" && t.Field.Type == value.Integer, letter == "f" && t.Field.Type.IsNumeric():
		t = formatNumber(b, t, verb)
	default:
		return b.Fail("String.format's %s is not supported for type %s", verb[0], t.Field.Type)
	}
	t = stringValueOf(b, t)
	switch {
	case strings.Contains(flags, "-"):
		return b.Call("padRight", t, integer(width))
	case !strings.Contains(flags, "0"):
		return b.Call("padLeft", t, integer(width))
	}
	return expression.Try1(func(text string) (string, error) {
		digits := strings.TrimPrefix(text, "-")
		sign := text[:len(text)-len(digits)]
		digits, err := scalar.PadLeft(digits, width-int64(len(sign)), "0")
		return sign + digits, err
	}).Bind(b, t)
}

// formatNumber writes a number for %d or %f. A negative one keeps its sign even if it rounds to zero.
func formatNumber(b *binder, number term, verb []string) term {
	mask := "0"
	if strings.Contains(verb[1], ",") {
		mask = "#,##0"
	}
	if verb[4] == "d" {
		return b.Call("string", number, expression.Constant(mask))
	}
	decimals, _ := strconv.Atoi(cmp.Or(verb[3], "6"))
	mask = strings.TrimSuffix(mask+"."+strings.Repeat("0", decimals), ".")
	sign := expression.Pure1(func(v float64) string {
		if math.Signbit(v) {
			return "-"
		}
		return ""
	})
	return b.Let(number, func(number term) term {
		rounded := b.Call("round", b.Call("abs", b.Convert(number, value.BigNumber)), integer(int64(decimals)))
		return b.Join(sign.Bind(b, number), b.Call("string", rounded, expression.Constant(mask)))
	})
}
