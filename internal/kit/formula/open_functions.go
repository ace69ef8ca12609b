package formula

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
	"gooseneck/internal/kit/expression"
)

type openFunction struct {
	least, most int
	bind        func(b *binder, args []operand) term
}

type conversion func(operand) term

// withArgumentTypes converts each argument with its own function. The last function also converts any further ones.
func withArgumentTypes(f function, conversions ...conversion) openFunction {
	return openFunction{f.Least, f.Most, func(b *binder, args []operand) term {
		terms := make([]term, len(args))
		for i, arg := range args {
			terms[i] = conversions[min(i, len(conversions)-1)](arg)
		}
		return f.Bind(b, terms...)
	}}
}

func constant(t term) openFunction {
	return openFunction{0, 0, func(*binder, []operand) term { return t }}
}

var openFunctions = sync.OnceValue(func() map[string]openFunction {
	all := logicFunctions()
	maps.Copy(all, textFunctions())
	maps.Copy(all, numberFunctions())
	maps.Copy(all, timeFunctions())
	return all
})

func logicFunctions() map[string]openFunction {
	joining := func(join func(left, right term) term) openFunction {
		return withArgumentTypes(expression.Folding(func(_ *binder, x, y term) term { return join(x, y) }), operand.truth)
	}
	testing := func(test func(b *binder, o operand) term) openFunction {
		return openFunction{1, 1, func(b *binder, args []operand) term { return test(b, args[0]) }}
	}
	is := func(wanted bool, kind func(value.Type) bool) openFunction {
		return testing(func(b *binder, o operand) term {
			return b.Compare("=", expression.And(expression.Constant(kind(o.Field.Type)), b.Not(b.IsNull(o.term))),
				expression.Constant(wanted))
		})
	}
	isText := func(t value.Type) bool { return t == value.String }
	// What is worked out from a null is not available. A null field itself is only blank.
	notAvailable := func(b *binder, o operand) term {
		return expression.And(expression.Constant(!o.isField), expression.And(b.Not(expression.Fails(o.term)), b.IsNull(o.term)))
	}
	return map[string]openFunction{
		"TRUE": constant(expression.Constant(true)), "FALSE": constant(expression.Constant(false)),
		"NA":  constant(expression.Null(value.String)),
		"AND": joining(expression.And), "OR": joining(expression.Or),
		"XOR": withArgumentTypes(expression.Folding(func(b *binder, x, y term) term { return b.Call("xor", x, y) }), operand.truth),
		"NOT": testing(func(b *binder, o operand) term { return b.Not(o.truth()) }),
		"IF": {2, 3, func(b *binder, args []operand) term {
			branches := toCommonType(append(args[1:], operand{term: expression.Constant(false), b: b})[:2])
			return b.Choose(args[0].truth(), branches[0], branches[1])
		}},
		"IFNA": {2, 2, func(b *binder, args []operand) term { both := toCommonType(args); return b.Coalesce(both[0], both[1]) }},
		"CHOOSE": {2, expression.MaxDepth, func(b *binder, args []operand) term {
			return b.Let(args[0].whole(), func(n term) term {
				choices := toCommonType(args[1:])
				result := expression.Failing(choices[0].Field.Type, fmt.Errorf("CHOOSE needs a number from 1 to %d", len(choices)))
				for i, choice := range choices {
					result = b.Choose(b.InOrder("=", b.Order(n, integer(int64(i+1)))), choice, result)
				}
				return result
			})
		}},
		"ISBLANK": testing(func(b *binder, o operand) term { return b.IsNull(o.term) }),
		"ISERR":   testing(func(_ *binder, o operand) term { return expression.Fails(o.term) }),
		"ISNA":    testing(notAvailable),
		"ISERROR": testing(func(b *binder, o operand) term { return expression.Or(expression.Fails(o.term), notAvailable(b, o)) }),
		"ISTEXT":  is(true, isText), "ISNONTEXT": is(false, isText), "ISNUMBER": is(true, value.Type.IsNumeric),
		"ISLOGICAL": is(true, func(t value.Type) bool { return t == value.Boolean }),
	}
}

// toCommonType converts the alternatives of a choice to one type that can hold them all.
func toCommonType(choices []operand) []term {
	types := map[value.Type]bool{}
	for _, choice := range choices {
		if !choice.IsNull() {
			types[choice.Field.Type] = true
		}
	}
	terms := make([]term, len(choices))
	for i, choice := range choices {
		switch {
		case len(types) < 2:
			terms[i] = choice.term
		case types[value.String]:
			terms[i] = choice.b.JavaText(choice.term)
		case len(types) == 2 && types[value.Date] && types[value.Timestamp]:
			terms[i] = choice.b.Convert(choice.term, value.Timestamp)
		default:
			terms[i] = choice.exact()
		}
	}
	return terms
}

func textFunctions() map[string]openFunction {
	named, text, whole := expression.Named, operand.text, operand.whole
	same := expression.Of(1, func(_ *binder, args ...term) term { return args[0] })
	return map[string]openFunction{
		"UPPER": withArgumentTypes(named("upper"), text), "LOWER": withArgumentTypes(named("lower"), text),
		"PROPER": withArgumentTypes(named("initCap"), text),
		"LEN":    withArgumentTypes(expression.Pure1(scalar.Length), text), "REPT": withArgumentTypes(named("repeat"), text, whole),
		"LEFT":  withArgumentTypes(named("left").Defaults(integer(1)), text, whole),
		"RIGHT": withArgumentTypes(named("right").Defaults(integer(1)), text, whole),
		"TEXT":  {1, 2, formatByMask}, "VALUE": withArgumentTypes(same, operand.number),
		"EXACT":       withArgumentTypes(expression.Pure2(func(x, y string) bool { return x == y }), text),
		"TRIM":        withArgumentTypes(expression.Editing(collapseSpaces), text),
		"CONCATENATE": withArgumentTypes(function{Least: 1, Most: expression.MaxDepth, Bind: (*binder).Join}, text),
		"MID": withArgumentTypes(expression.Try3(func(text string, start, n int64) (string, error) {
			if start < 1 || n < 0 {
				return "", fmt.Errorf("MID cannot take %d characters from place %d; places count from 1", n, start)
			}
			return scalar.Left(scalar.Cut(text, start-1, scalar.Length(text)), n), nil
		}), text, whole),
		"FIND": withArgumentTypes(expression.Try3(func(part, text string, start int64) (int64, error) {
			if at := scalar.Index(text, part, start-1); at >= 0 {
				return at + 1, nil
			}
			return 0, fmt.Errorf("%s does not hold %s; test with ISERR", value.Quote(text), value.Quote(part))
		}).Defaults(integer(1)), text, text, whole),
		"REPLACE": {4, 4, func(b *binder, args []operand) term {
			return b.Let(args[0].text(), func(text term) term {
				return b.Let(b.Arithmetic("-", args[1].whole(), integer(1)), func(kept term) term {
					return b.Join(b.Call("left", text, kept), args[3].text(),
						b.Call("substring", text, b.Arithmetic("+", kept, args[2].whole())))
				})
			})
		}},
		"SUBSTITUTE": {3, 4, substitute},
		"URLENCODE": withArgumentTypes(expression.Compiling(files.Encoding, func(to encoding.Encoding, text string) (string, error) {
			encoded, err := to.NewEncoder().String(text)
			return scalar.Edit(scalar.EscapeURL).Of(encoded), err
		}).Defaults(expression.Constant("ISO-8859-1")), text),
	}
}

// formatByMask writes a value as text, by a Java mask if there is one.
func formatByMask(b *binder, args []operand) term {
	if len(args) == 1 || args[0].Field.Type == value.String {
		return args[0].text()
	}
	return b.Call("string", args[0].term, args[1].term)
}

// collapseSpaces trims a text, and leaves one space between its words.
func collapseSpaces(dst []byte, text string) []byte {
	start := len(dst)
	for word := range strings.FieldsFuncSeq(scalar.TrimControls(text), func(r rune) bool { return r == ' ' }) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		dst = append(dst, word...)
	}
	return dst
}

// substitute replaces every occurrence of a text, or only the nth.
func substitute(b *binder, args []operand) term {
	if len(args) == 3 {
		return expression.Try3(func(text, old, with string) (string, error) {
			if old == "" {
				return text, nil
			}
			return scalar.Replace(text, old, with)
		}).Bind(b, args[0].text(), args[1].text(), args[2].text())
	}
	return b.Let(args[0].text(), func(text term) term {
		return b.Let(args[1].text(), func(old term) term {
			return b.Let(expression.Pure3(nthIndex).Bind(b, text, old, args[3].whole()), func(at term) term {
				after := b.Call("substring", text, b.Arithmetic("+", at, expression.Pure1(scalar.Length).Bind(b, old)))
				return b.Choose(b.InOrder("<", b.Order(at, integer(0))), text, b.Join(b.Call("left", text, at), args[2].text(), after))
			})
		})
	})
}

func nthIndex(text, part string, n int64) int64 {
	for end := 0; part != "" && n > 0; n-- {
		at := strings.Index(text[end:], part)
		if at < 0 {
			break
		} else if n == 1 {
			return scalar.Length(text[:end+at])
		}
		end += at + len(part)
	}
	return -1
}

func numberFunctions() map[string]openFunction {
	exact := operand.exact
	sum := expression.Folding(func(b *binder, x, y term) term { return b.Arithmetic("+", x, y) })
	extreme := func(name string) openFunction {
		return openFunction{1, expression.MaxDepth, func(b *binder, args []operand) term {
			if args[0].Field.Type.IsTime() {
				return withArgumentTypes(expression.Named(name), operand.time).bind(b, args)
			}
			return withArgumentTypes(expression.Named(name), exact).bind(b, args)
		}}
	}
	return map[string]openFunction{
		"ABS":  withArgumentTypes(expression.Named("abs"), exact),
		"INT":  withArgumentTypes(expression.Of(1, expression.Named("floor").Bind), exact),
		"SQRT": withArgumentTypes(expression.Named("sqrt"), exact), "SUM": withArgumentTypes(sum, exact),
		"MIN": extreme("min"), "MAX": extreme("max"),
		"ISEVEN": withArgumentTypes(expression.Pure1(func(n int64) bool { return n%2 == 0 }), operand.whole),
		"ISODD":  withArgumentTypes(expression.Pure1(func(n int64) bool { return n%2 != 0 }), operand.whole),
		"POWER":  {2, 2, func(b *binder, args []operand) term { return operate(b, "^", args[0], args[1]) }},
		"AVERAGE": {1, expression.MaxDepth, func(b *binder, args []operand) term {
			return b.Arithmetic("/", withArgumentTypes(sum, exact).bind(b, args), integer(int64(len(args))))
		}},
		"MOD": {2, 2, func(b *binder, args []operand) term { // whose result has the sign of the divisor
			return b.Let(args[1].exact(), func(by term) term {
				return b.Arithmetic("%", b.Arithmetic("+", b.Arithmetic("%", args[0].exact(), by), by), by)
			})
		}},
	}
}

func timeFunctions() map[string]openFunction {
	named, when := expression.Named, operand.time
	now := func(b *binder) term { return b.Convert(b.Call("now"), value.Date) }
	all := map[string]openFunction{
		"NOW":       {0, 0, func(b *binder, _ []operand) term { return now(b) }},
		"TODAY":     {0, 0, func(b *binder, _ []operand) term { return b.Call("startOfDay", now(b)) }},
		"DATE":      withArgumentTypes(named("makeDate"), operand.whole),
		"DATEVALUE": withArgumentTypes(named("startOfDay"), when),
		"DAYS":      withArgumentTypes(expression.Spanning(daysBetween), when),
		"WEEKDAY": {1, 2, func(b *binder, args []operand) term {
			return expression.Try2(weekday).Bind(b, b.Call("weekday", args[0].time()), append(args, operand{term: integer(1)})[1].whole())
		}},
		"DATEDIF": withArgumentTypes(expression.Clocked(3, func(clock value.Clock) function {
			return expression.Try3(func(from, to value.Instant, unit string) (int64, error) {
				if measure := dateDifferences[strings.ToLower(unit)]; measure != nil {
					return measure(clock.Wall(from), clock.Wall(to)), nil
				}
				return 0, fmt.Errorf("DATEDIF has no unit %s; use y, m, d, ym, yd or md", value.Quote(unit))
			})
		}), when, when, operand.text),
	}
	for _, part := range []string{"year", "month", "day", "hour", "minute", "second"} {
		all[strings.ToUpper(part)] = withArgumentTypes(named(part), when)
	}
	return all
}

// weekday renumbers a day that counts from Sunday as 1.
func weekday(day, style int64) (int64, error) {
	switch style {
	case 1:
		return day, nil
	case 2, 3:
		return (day+5)%7 + 3 - style, nil
	}
	return 0, fmt.Errorf("WEEKDAY has no style %d; use 1, 2 or 3", style)
}

func daysBetween(from, to time.Time) int64 {
	return scalar.Between(scalar.Truncate(from, scalar.Day), scalar.Truncate(to, scalar.Day), scalar.Day)
}

var dateDifferences = map[string]func(from, to time.Time) int64{
	"d": daysBetween, "m": scalar.WholeMonths,
	"y":  func(from, to time.Time) int64 { return scalar.WholeMonths(from, to) / 12 },
	"ym": func(from, to time.Time) int64 { return scalar.WholeMonths(from, to) % 12 },
	"md": func(from, to time.Time) int64 {
		return daysBetween(scalar.AddMonths(from, int(scalar.WholeMonths(from, to))), to)
	},
	"yd": func(from, to time.Time) int64 {
		return daysBetween(scalar.AddMonths(from, int(scalar.WholeMonths(from, to))/12*12), to)
	},
}
