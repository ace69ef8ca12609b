package formula

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cockroachdb/apd/v3"

	"gooseneck/internal/base/operator"
	"gooseneck/internal/base/pattern"
	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
	"gooseneck/internal/kit/expression"
)

func isJavaClass(name string) bool {
	return slices.Contains([]string{
		"Math", "String", "StringBuilder", "StringBuffer", "Long", "Integer", "Double", "Boolean",
		"BigDecimal", "RoundingMode", "Date", "SimpleDateFormat", "System", "UUID",
	}, name)
}

// javaMembers are the methods, constants, constructors and casts that an expression may use.
var javaMembers = sync.OnceValue(func() map[string]function {
	all := map[string]function{}
	for _, family := range []map[string]function{stringMethods(), numberMembers(), decimalMembers(), dateMembers()} {
		for name, f := range family {
			all[name] = refusingNull(f)
		}
	}
	maps.Copy(all, nullSafeMembers())
	for alias, name := range map[string]string{
		"new StringBuffer": "new StringBuilder", "new String": "new StringBuilder", "(int)": "(long)", ".intValue": ".longValue",
		"(Long)": "(String)", "(Double)": "(String)", "(Object)": "(String)",
		"Long.toString": ".toString", "Integer.toString": ".toString",
	} {
		all[alias] = all[name]
	}
	return all
})

func refusingNull(f function) function {
	return function{Least: f.Least, Most: f.Most, Bind: func(b *binder, args ...term) term {
		for i, arg := range args {
			args[i] = nonNull(b, arg)
		}
		return f.Bind(b, args...)
	}}
}

func of1(bind func(b *binder, x term) term) function {
	return expression.Of(1, func(b *binder, args ...term) term { return bind(b, args[0]) })
}

func of2(bind func(b *binder, x, y term) term) function {
	return expression.Of(2, func(b *binder, args ...term) term { return bind(b, args[0], args[1]) })
}

func always(t term) function { return expression.Of(0, func(*binder, ...term) term { return t }) }

func identity(_ *binder, x term) term { return x }

func nullSafeMembers() map[string]function {
	return map[string]function{
		"null": always(expression.Null(value.String)), "true": always(expression.Constant(true)),
		"false":    always(expression.Constant(false)),
		"(String)": of1(identity), "String.valueOf": of1(stringValueOf),
		"String.format": {Least: 1, Most: expression.MaxDepth, Bind: format},
		".append":       of2(func(b *binder, x, y term) term { return b.Join(nonNull(b, x), stringValueOf(b, y)) }),
		".equals":       of2(equals),
		".equalsIgnoreCase": of2(func(b *binder, x, y term) term {
			return b.Coalesce(expression.Pure2(scalar.EqualIgnoringCase).Bind(b, nonNull(b, x), y), expression.Constant(false))
		}),
	}
}

func stringMethods() map[string]function {
	named := expression.Named
	return map[string]function{
		"new StringBuilder": of1(newText).Defaults(expression.Constant("")),
		".toString":         of1(toString), ".length": expression.Pure1(scalar.Length), ".trim": expression.Pure1(scalar.TrimControls),
		".toUpperCase": named("upper"), ".toLowerCase": named("lower"), ".reverse": named("reverse"), ".replace": named("replace"),
		".indexOf": refusingCharCode("indexOf"), ".lastIndexOf": refusingCharCode("lastIndexOf"),
		".concat":   expression.Of(2, (*binder).Join),
		".contains": expression.Pure2(strings.Contains), ".startsWith": expression.Pure2(strings.HasPrefix),
		".endsWith":   expression.Pure2(strings.HasSuffix),
		".replaceAll": expression.Replacing(-1, true), ".replaceFirst": expression.Replacing(1, true), ".matches": expression.Matching(),
		".isEmpty": expression.Pure1(func(text string) bool { return text == "" }), ".hashCode": onText(expression.Pure1(scalar.HashCode)),
		".charAt": expression.Try2(func(text string, at int64) (string, error) { return scalar.Substring(text, at, at+1) }),
		".substring": {Least: 2, Most: 3, Bind: func(b *binder, args ...term) term {
			if len(args) == 3 {
				return expression.Try3(scalar.Substring).Bind(b, args...)
			}
			return expression.Try2(func(text string, from int64) (string, error) {
				return scalar.Substring(text, from, scalar.Length(text))
			}).Bind(b, args...)
		}},
		".split.length": expression.Searching(pattern.CompileSearch,
			func(search *pattern.Search, ctx context.Context, text string) (int64, error) {
				parts, err := search.Split(ctx, text, 0)
				return int64(len(parts)), err
			}),
		".split[]":   expression.Of(3, splitAt),
		".compareTo": of2(compareTo),
	}
}

// equals is false for values of different types, and for a BigDecimal of another scale.
func equals(b *binder, x, y term) term {
	if x.Field.Type != y.Field.Type && !y.IsNull() {
		return expression.Constant(false)
	}
	x = nonNull(b, x)
	var same term
	switch x.Field.Type {
	case value.BigNumber:
		same = expression.Pure2(func(x, y apd.Decimal) bool { return x.Exponent == y.Exponent && x.Cmp(&y) == 0 }).Bind(b, x, y)
	case value.Number:
		same = b.InOrder("=", compareTo(b, x, y))
	default:
		return b.Compare("=", x, y)
	}
	return b.Coalesce(same, expression.Constant(false))
}

func compareTo(b *binder, x, y term) term {
	switch x.Field.Type {
	case value.String:
		return expression.Pure2(scalar.Compare).Bind(b, x, y)
	case value.Number:
		return expression.Pure2(func(x, y float64) int64 {
			if x == y { // -0.0 is below 0.0
				x, y = math.Copysign(1, x), math.Copysign(1, y)
			}
			return int64(value.CompareNumbers(x, y))
		}).Bind(b, x, y)
	}
	return b.Order(x, y)
}

// refusingCharCode refuses the overload of a method that takes the number of a character.
func refusingCharCode(name string) function {
	f := expression.Named(name)
	return function{Least: f.Least, Most: f.Most, Bind: func(b *binder, args ...term) term {
		if args[1].Field.Type != value.String {
			return b.Fail("%s of a number is not supported; give it a text", name)
		}
		return f.Bind(b, args...)
	}}
}

func newText(b *binder, x term) term {
	if x.Field.Type != value.String {
		return b.Fail("making a String or a StringBuilder of type %s is not supported; give it a text, or nothing", x.Field.Type)
	}
	return x
}

func onText(f function) function {
	return of1(func(b *binder, x term) term { return f.Bind(b, unboxed(b, x, value.String)) })
}

func splitAt(b *binder, args ...term) term {
	source, isConstant := expression.TextOf(args[1])
	search, err := pattern.CompileSearch(source)
	if err != nil {
		return b.Fail("%w", err)
	} else if !isConstant {
		return b.Fail("split, followed by an index, needs a constant pattern")
	}
	return expression.Long2(func(ctx context.Context, text string, n int64) (string, error) {
		parts, err := search.Split(ctx, text, 0)
		if n < 0 || n >= int64(len(parts)) {
			return "", cmp.Or(err, fmt.Errorf("%s has no part %d; test the length of split first", value.Quote(text), n))
		}
		return parts[n], err
	}).Bind(b, args[0], args[2])
}

func numberMembers() map[string]function {
	named := expression.Named
	toLong := of1(func(b *binder, x term) term { return b.Call("int", x) })
	toDouble := of1(func(b *binder, x term) term { return b.Convert(x, value.Number) })
	arithmetic := func(op string) function {
		return of2(func(b *binder, x, y term) term { return b.Arithmetic(op, x, y) })
	}
	negate := of1(func(b *binder, x term) term { return b.Arithmetic("*", x, integer(-1)) })
	all := map[string]function{
		"!": of1(func(b *binder, x term) term { return b.Not(unboxed(b, x, value.Boolean)) }), "-": negate, ".negate": negate,
		"(long)": toLong, ".longValue": toLong, "(double)": toDouble, ".doubleValue": toDouble, ".booleanValue": of1(identity),
		".add": arithmetic("+"), ".subtract": arithmetic("-"), ".multiply": arithmetic("*"),
		".abs": named("abs"), ".min": firstIfEqual("min"), ".max": firstIfEqual("max"),
		".signum":         of1(func(b *binder, x term) term { return b.Order(x, integer(0)) }),
		".toPlainString":  of1((*binder).PlainText),
		".setScale":       expression.Of(3, func(b *binder, args ...term) term { return b.Round(args[0], args[1], args[2]) }),
		"BigDecimal.ZERO": always(expression.Constant(*apd.New(0, 0))), "BigDecimal.ONE": always(expression.Constant(*apd.New(1, 0))),
		"BigDecimal.TEN": always(expression.Constant(*apd.New(10, 0))), "Math.PI": always(expression.Constant(math.Pi)),
		"Math.abs": named("abs"), "Math.min": expression.Of(2, named("min").Bind), "Math.max": expression.Of(2, named("max").Bind),
		"Math.pow": expression.Pure2(scalar.Pow), "Math.random": named("random"),
		"Math.round":      expression.Pure1(scalar.RoundToLong),
		"Double.toString": of1(func(b *binder, x term) term { return toString(b, b.Convert(x, value.Number)) }),
	}
	for name, f := range scalar.MathFunctions() {
		all["Math."+name] = expression.Pure1(f)
	}
	long := parsing(value.Integer, scalar.ParseLong)
	for class, parse := range map[string]function{
		"Long": long, "Integer": long, "Double": parsing(value.Number, scalar.ParseDouble),
		"Boolean": parsing(value.Boolean, func(text string) (bool, error) { return scalar.EqualIgnoringCase(text, "true"), nil }),
	} {
		all[class+".parse"+strings.TrimSuffix(class, "eger")], all[class+".valueOf"], all["new "+class] = parse, parse, parse
	}
	all["Boolean.TRUE"], all["Boolean.FALSE"] = always(expression.Constant(true)), always(expression.Constant(false))
	for mode, name := range []string{"UP", "DOWN", "CEILING", "FLOOR", "HALF_UP", "HALF_DOWN", "HALF_EVEN"} {
		all["RoundingMode."+name], all["BigDecimal.ROUND_"+name] = always(integer(int64(mode))), always(integer(int64(mode)))
	}
	return all
}

// firstIfEqual is BigDecimal's min or max, which of two equal numbers give the first, with its scale.
func firstIfEqual(name string) function {
	return of2(func(b *binder, x, y term) term { return b.Call(name, y, x) })
}

// parsing makes a value of type t, of a text or of a value that is like it.
func parsing[T any](t value.Type, parse func(string) (T, error)) function {
	return of1(func(b *binder, x term) term {
		if x.Field.Type == value.String {
			return expression.Try1(parse).Bind(b, x)
		}
		return b.Convert(x, t)
	})
}

// dateMembers stand for a SimpleDateFormat by its mask.
func dateMembers() map[string]function {
	codec := func(mask string) (value.Codec[value.Instant], error) {
		return value.Conventions{}.Instants(value.Date, value.Format{Mask: mask, Lenient: true})
	}
	reversed := func(f function) function {
		return of2(func(b *binder, mask, x term) term { return f.Bind(b, x, mask) })
	}
	ordered := func(op operator.Operator) function {
		return of2(func(b *binder, x, y term) term { return b.InOrder(op, b.Order(x, y)) })
	}
	millis := func(b *binder, x term) term { return b.Convert(x, value.Integer) }
	return map[string]function{
		"new Date": {Least: 0, Most: 1, Bind: func(b *binder, args ...term) term {
			return b.Convert(append(args, b.Call("now"))[0], value.Date)
		}},
		"System.currentTimeMillis": expression.Generating(func() int64 { return time.Now().UnixMilli() }),
		"UUID.randomUUID":          expression.Named("uuid"),
		"new SimpleDateFormat":     of1(identity),
		".format": reversed(expression.Compiling(codec, func(c value.Codec[value.Instant], at value.Instant) (string, error) {
			return string(c.Append(nil, at)), nil
		})),
		".parse": reversed(expression.Compiling(codec, func(c value.Codec[value.Instant], text string) (value.Instant, error) {
			return c.Parse(text)
		})),
		".getTime": of1(millis), ".before": ordered("<"), ".after": ordered(">"),
		".getYear":  expression.Part(func(wall time.Time) int { return wall.Year() - 1900 }),
		".getMonth": expression.Part(func(wall time.Time) int { return int(wall.Month()) - 1 }),
		".getDay":   expression.Part(func(wall time.Time) int { return int(wall.Weekday()) }),
		".getDate":  expression.Named("day"), ".getHours": expression.Named("hour"),
		".getMinutes": expression.Named("minute"), ".getSeconds": expression.Named("second"),
	}
}
