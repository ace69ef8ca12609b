package script

import (
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/dop251/goja"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
	"gooseneck/internal/kit/expression"
)

// columnFunction is a function or a method that a translation can use.
type columnFunction struct {
	// takes has a letter for each argument: a text, a constant text, a number, a whole number or a date.
	takes string
	expression.Function
}

// columnFunctions are the functions, Kettle's and JavaScript's.
var columnFunctions = sync.OnceValue(func() map[string]columnFunction {
	zero := expression.Constant[int64](0)
	plainMask := expression.Constant(plainNumber)
	numbers := func(mask string) (value.Codec[float64], error) {
		return value.Conventions{}.Numbers(value.Format{Mask: mask, Lenient: true})
	}
	dates := func(mask string) (value.Codec[value.Instant], error) {
		return value.Conventions{}.Instants(value.Date, value.Format{Mask: mask, Lenient: true})
	}
	all := map[string]columnFunction{
		"isEmpty": {"t", expression.Pure1(func(text string) bool { return text == "" })},
		"indexOf": {"ttw", expression.Pure3(scalar.Index).Defaults(zero)},
		"substr":  {"tww", expression.Try3(substr).Defaults(expression.ToTheEnd())},
		"replace": {"tcc", expression.Replacing(-1, true)},
		"lpad":    {"ttw", padding(func(text, filler string) string { return filler + text })},
		"rpad":    {"ttw", padding(func(text, filler string) string { return text + filler })},
		"trunc":   {"n", expression.Pure1(math.Trunc)},
		"str2num": {"tc", expression.Compiling(numbers, func(codec value.Codec[float64], text string) (float64, error) {
			return codec.Parse(value.TrimLeft.Apply(text))
		}).Defaults(plainMask)},
		"num2str": {"nc", expression.Compiling(numbers, func(codec value.Codec[float64], n float64) (string, error) {
			return onlyIf(string(codec.Append(nil, n)), !math.IsNaN(n))
		}).Defaults(plainMask)},
		"str2date": {"tc", expression.Compiling(dates, func(codec value.Codec[value.Instant], text string) (value.Instant, error) {
			return codec.Parse(text)
		})},
		"date2str": {"dc", expression.Of(2, writeDates)},
		"dateAdd":  {"dcw", byUnit(1, expression.Adding)},
		"dateDiff": {"ddc", byUnit(2, expression.Counting)},
		"String":   {"t", expression.Of(1, func(_ *expression.Binder, args ...term) term { return args[0] })},
		"parseInt": {"t", expression.Try1(func(text string) (float64, error) {
			n, err := strconv.ParseUint(text, 10, 53)
			return float64(n), err
		})},
		"Math.sqrt": {"n", expression.Pure1(math.Sqrt)}, "Math.trunc": {"n", expression.Pure1(math.Trunc)},
		"Math.min": {"nn", expression.Pure2(func(a, b float64) float64 { return min(a, b) })},
		"Math.max": {"nn", expression.Pure2(func(a, b float64) float64 { return max(a, b) })},
		"Math.round": {"n", expression.Pure1(func(n float64) float64 {
			if n-math.Floor(n) >= 0.5 {
				return math.Ceil(n)
			}
			return math.Floor(n)
		})},
	}
	for name, trim := range trims {
		all[name] = columnFunction{"t", expression.Pure1(trim.Apply)}
	}
	for name, edit := range edits() {
		if !strings.HasPrefix(name, "unEscape") { // which may give a character of two code units
			all[name] = columnFunction{"t", expression.Editing(edit)}
		}
	}
	for name, f := range ofNumber {
		all[name], all["Math."+name] = columnFunction{"n", expression.Pure1(f)}, columnFunction{"n", expression.Pure1(f)}
	}
	for name, part := range dateParts() {
		all[name] = columnFunction{"d", expression.Part(part)}
	}
	return all
})

// padding leaves long texts to the interpreter, which makes them only in the rows that ask for them.
func padding(join func(text, filler string) string) expression.Function {
	return expression.Try3(func(text, filler string, length int64) (string, error) {
		if length > 1000 {
			return "", errNeedsInterpreter
		}
		filler, err := filling(text, filler, length)
		return join(text, filler), err
	})
}

func writeDates(b *expression.Binder, args ...term) term {
	mask, _ := expression.TextOf(args[1])
	write, err := batch.NewConverter(value.Field{Type: value.Date, Format: value.Format{Mask: mask}}, value.String, value.Conventions{})
	if err != nil {
		return b.Fail("%w", err)
	}
	return b.Apply(args[0], value.String, write)
}

// byUnit returns the function of three arguments, one of which names the unit for the other two.
func byUnit(at int, of func(scalar.Unit) expression.Function) expression.Function {
	return expression.Of(3, func(b *expression.Binder, args ...term) term {
		name, _ := expression.TextOf(args[at])
		unit, known := units[strings.ToLower(name)]
		if !known {
			return b.Fail("%w", errNeedsInterpreter)
		}
		return of(unit).Bind(b, args[0], args[3-at])
	})
}

// methods are those of texts and dates, which they take first. A name ends in () for a call, and in [] for an item of
// what the call gives.
var methods = sync.OnceValue(func() map[string]columnFunction {
	named := expression.Named
	toTheEnd := expression.ToTheEnd()
	fromEnd := func(text string, place int64) int64 {
		if place < 0 {
			return max(scalar.Length(text)+place, 0)
		}
		return place
	}
	return map[string]columnFunction{
		"length":        {"t", expression.Pure1(scalar.Length)},
		"indexOf()":     {"ttw", named("indexOf")},
		"lastIndexOf()": {"tt", named("lastIndexOf")},
		"startsWith()":  {"tt", expression.Pure2(strings.HasPrefix)},
		"endsWith()":    {"tt", expression.Pure2(strings.HasSuffix)},
		"includes()":    {"tt", expression.Pure2(strings.Contains)},
		"equals()":      {"tt", expression.Pure2(func(a, b string) bool { return a == b })},
		"trim()":        {"t", expression.Pure1(func(text string) string { return strings.Trim(text, goja.WhitespaceChars) })},
		"toUpperCase()": {"t", named("upper")},
		"toLowerCase()": {"t", expression.Of(1, func(b *expression.Binder, args ...term) term { // goja has its own rule for a final sigma
			plain := expression.Try1(func(text string) (string, error) { return onlyIf(text, !strings.Contains(text, "Σ")) })
			return b.Call("lower", plain.Bind(b, args...))
		})},
		"charAt()": {"tw", expression.Pure2(func(text string, at int64) string { return scalar.Cut(text, at, at+1) })},
		"substring()": {"tww", expression.Pure3(func(text string, from, to int64) string {
			return scalar.Cut(text, min(from, to), max(from, to))
		}).Defaults(toTheEnd)},
		"slice()": {"tww", expression.Pure3(func(text string, from, to int64) string {
			return scalar.Cut(text, fromEnd(text, from), fromEnd(text, to))
		}).Defaults(toTheEnd)},
		"substr()": {"tww", expression.Pure3(func(text string, from, length int64) string {
			return scalar.Cut(text, fromEnd(text, from), fromEnd(text, from)+length)
		}).Defaults(toTheEnd)},
		"split[]": {"ttw", expression.Try3(func(text, separator string, n int64) (string, error) {
			part, found := scalar.Part(text, separator, n)
			return onlyIf(part, found)
		})},
		"getTime()": {"d", expression.Pure1(value.Instant.Millis)},
	}
})
