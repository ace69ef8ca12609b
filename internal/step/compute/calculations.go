package compute

import (
	"math"
	"strings"
	"sync"
	"time"

	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
	"gooseneck/internal/kit/expression"
)

// calculations are the functions of Kettle's Calculator, under its own names.
var calculations = sync.OnceValue(func() map[functionName]function {
	all := numberCalculations()
	for name, own := range map[functionName]string{
		"abs": "abs", "add_seconds": "addSeconds", "add_minutes": "addMinutes", "add_hours": "addHours", "add_days": "addDays",
		"add_months": "addMonths", "remove_time_from_date": "startOfDay", "year_of_date": "year", "quarter_of_date": "quarter",
		"month_of_date": "month", "day_of_year": "dayOfYear", "day_of_month": "day", "day_of_week": "weekday", "week_of_year": "week",
		"week_of_year_iso8601": "isoWeek", "year_of_date_iso8601": "isoYear", "hour_of_day": "hour", "minute_of_hour": "minute",
		"second_of_minute": "second",
	} {
		all[name] = expression.Named(own)
	}
	for name, unit := range map[functionName]scalar.Unit{
		"": scalar.Day, "_hr": scalar.Hour, "_mn": scalar.Minute, "_sec": scalar.Second, "_msec": scalar.Millisecond,
	} {
		all["date_diff"+name] = expression.Spanning(func(to, from time.Time) int64 { return scalar.Between(from, to, unit) })
	}
	for name, f := range textCalculations() {
		all[name] = expression.Of(f.Most, func(b *binder, args ...term) term {
			for i, arg := range args {
				args[i] = b.JavaText(arg)
			}
			c := b.Env.Conventions
			makesNullOfEmpty := name == "get_only_digits" || name == "remove_digits"
			if makesNullOfEmpty && (c.EmptyIsNull || c.AreKettles()) {
				args[0] = b.NullIf(args[0], expression.Constant(""))
			}
			return f.Bind(b, args...)
		})
	}
	for name := range fileFunctions() {
		all[name] = expression.Of(1, nil) // the step binds it, with a setting of its own
	}
	first := expression.Of(1, func(_ *binder, args ...term) term { return args[0] })
	all["constant"], all["copy_field"] = first, first
	all["nvl"] = expression.Of(2, func(b *binder, args ...term) term { return b.Coalesce(args[0], args[1]) })
	all["date_working_diff"] = expression.Spanning(workingDays)
	all["add_time_to_date"] = expression.Of(3, addTime).Defaults(expression.Null(value.String))
	return all
})

func numberCalculations() map[functionName]function {
	hundred := expression.Constant[int64](100)
	of2 := func(bind func(b *binder, x, y term) term) function {
		return expression.Of(2, func(b *binder, args ...term) term { return bind(b, args[0], args[1]) })
	}
	operator := func(op string) function {
		return of2(func(b *binder, x, y term) term { return scale(b, op, x, y) })
	}
	percentOff := func(op string) function {
		return of2(func(b *binder, x, y term) term {
			return b.Arithmetic(op, x, scale(b, "/", scale(b, "*", x, y), hundred))
		})
	}
	whole := func(mode scalar.Rounding) function { return expression.Of(1, expression.Rounding(mode).Bind) }
	return map[functionName]function{
		"add": of2(add), "subtract": of2(subtract), "multiply": of2(multiply), "divide": operator("/"), "remainder": operator("%"),
		"add3":   expression.Of(3, expression.Folding(add).Bind),
		"square": expression.Of(1, func(b *binder, args ...term) term { return scale(b, "*", args[0], args[0]) }),
		"square_root": expression.Of(1, func(b *binder, args ...term) term {
			return withTypeOf(b, args[0], expression.Pure1(math.Sqrt).Bind(b, args...))
		}),
		"percent_1": of2(func(b *binder, x, y term) term { return scale(b, "/", scale(b, "*", x, hundred), y) }),
		"percent_2": percentOff("-"),
		"percent_3": percentOff("+"),
		"combination_1": expression.Of(3, func(b *binder, args ...term) term {
			factor := args[1]
			if t := args[0].Field.Type; t == value.Number || t == value.BigNumber {
				factor = b.Convert(factor, t)
			}
			return b.Arithmetic("+", args[0], scale(b, "*", factor, args[2]))
		}),
		"combination_2": of2(func(b *binder, x, y term) term {
			return withTypeOf(b, x, expression.Pure2(func(x, y float64) float64 { return math.Sqrt(x*x + y*y) }).Bind(b, x, y))
		}),
		"round_1": whole(scalar.HalfCeiling), "round_std_1": whole(scalar.HalfUp),
		"floor": whole(scalar.Floor), "ceil": expression.Of(1, ceiling),
		"round_2":        expression.Of(2, expression.Rounding(scalar.HalfCeiling).Bind),
		"round_std_2":    expression.Of(2, expression.Rounding(scalar.HalfUp).Bind),
		"round_custom_1": of2(func(b *binder, x, mode term) term { return b.Round(x, expression.Constant[int64](0), mode) }),
		"round_custom_2": expression.Of(3, func(b *binder, args ...term) term { return b.Round(args[0], args[1], args[2]) }),
	}
}

// scale applies *, / or %. In Kettle, a BigNumber that comes out whole then has no decimals.
func scale(b *binder, op string, x, y term) term {
	result := b.Arithmetic(op, x, y)
	if result.Field.Type == value.BigNumber && b.Env.Conventions.AreKettles() {
		return expression.Pure1(scalar.PlainIfWhole).Bind(b, result)
	}
	return result
}

// ceiling keeps the sign of a Number between -1 and 0, as Java does.
func ceiling(b *binder, args ...term) term {
	if args[0].Field.Type == value.Number {
		return expression.Pure1(math.Ceil).Bind(b, args...)
	}
	return expression.Rounding(scalar.Ceiling).Bind(b, args...)
}

// withTypeOf gives a result the numeric type of its operand.
func withTypeOf(b *binder, operand, result term) term { return b.Convert(result, operand.Field.Type) }

func add(b *binder, x, y term) term {
	if x.Field.Type == value.Boolean {
		return expression.Pure2(func(x, y bool) bool { return x || y }).Bind(b, x, y)
	}
	return b.Arithmetic("+", x, y)
}

// subtract takes what is not a number as an Integer, so that two dates give milliseconds.
func subtract(b *binder, x, y term) term {
	if !x.Field.Type.IsNumeric() {
		x = b.Convert(x, value.Integer)
	}
	return b.Arithmetic("-", x, y)
}

// multiply repeats a text.
func multiply(b *binder, x, y term) term {
	switch {
	case x.Field.Type == value.String && y.Field.Type.IsNumeric():
		return b.Call("repeat", x, y)
	case y.Field.Type == value.String && x.Field.Type.IsNumeric():
		return b.Call("repeat", y, x)
	}
	return scale(b, "*", x, y)
}

// workingDays counts both ends.
func workingDays(to, from time.Time) int64 {
	if from.After(to) {
		return -workingDays(from, to)
	}
	return scalar.WorkingDays(from, scalar.Between(from, to, scalar.Day)+1)
}

// addTime adds to a date a time of day, given as a text and its mask.
func addTime(b *binder, args ...term) term {
	codec := func(mask string) (value.Codec[value.Instant], error) {
		return value.Conventions{}.Instants(value.Date, value.Format{Mask: mask, TimeZone: "UTC", Lenient: true})
	}
	millis := expression.Compiling(codec, func(codec value.Codec[value.Instant], text string) (int64, error) {
		if text == "" {
			return 0, nil
		}
		at, err := codec.Parse(text)
		return at.Millis(), err
	}).Bind(b, args[1], b.Coalesce(args[2], expression.Constant("HH:mm:ss")))
	return expression.Adding(scalar.Millisecond).Bind(b, args[0], b.Coalesce(millis, expression.Constant[int64](0)))
}

// substituteVariables works on data, in which what looks like an undefined variable may be mere text.
func substituteVariables(b *binder, args ...term) term {
	var warning sync.Once
	return expression.Pure1(func(text string) string {
		expanded, err := b.Env.Vars.Expand(text)
		if err == nil {
			return expanded
		}
		warning.Do(func() { b.Env.Log.Warn(err.Error() + "; it stays as text") })
		return b.Env.Vars.ExpandMessage(text)
	}).Bind(b, args...)
}

// ignoresTrim reports whether Kettle gives the function a text as an earlier step put it in, and not as its field is trimmed.
func (name functionName) ignoresTrim() bool {
	_, takesText := textCalculations()[name]
	return name == "copy_field" || takesText && !strings.Contains(string(name), "hex")
}

func textCalculations() map[functionName]function {
	hex := func(convert func(string, int) (string, error), digits int) function {
		return expression.Try1(func(text string) (string, error) { return convert(text, digits) })
	}
	all := map[functionName]function{
		"byte_to_hex_encode": hex(scalar.ToHex, 2), "hex_to_byte_decode": hex(scalar.FromHex, 2),
		"char_to_hex_encode": hex(scalar.ToHex, 4), "hex_to_char_decode": hex(scalar.FromHex, 4),
		"levenshtein_distance": expression.Named("levenshtein"), "damerau_levenshtein": expression.Named("damerau"),
		"jaro": expression.Named("jaro"), "jaro_winkler": expression.Named("jaroWinkler"),
		"needleman_wunsh": expression.Comparing(func(x, y string) (int64, error) {
			distance, err := scalar.Levenshtein(strings.ToLower(x), strings.ToLower(y))
			return -distance, err
		}),
		"string_len": expression.Of(1, func(b *binder, args ...term) term {
			return b.Coalesce(expression.Pure1(scalar.Length).Bind(b, args...), expression.Constant[int64](0))
		}),
		"check_xml_well_formed": expression.Of(1, func(b *binder, args ...term) term {
			return b.Coalesce(b.Holds(args[0], func(text string) bool { return scalar.IsXML(strings.NewReader(text)) }),
				expression.Constant(false))
		}),
		"substitute_variable": expression.Of(1, substituteVariables),
	}
	for name, edit := range map[functionName]scalar.Edit{
		"upper_case": scalar.Upper, "lower_case": scalar.Lower, "init_cap": scalar.InitCap, "get_only_digits": scalar.Digits,
		"remove_digits": scalar.WithoutDigits, "remove_cr": scalar.Without("\r"), "remove_lf": scalar.Without("\n"),
		"remove_crlf": scalar.Without("\r\n"), "remove_tab": scalar.Without("\t"),
		"mask_xml": scalar.EscapeXML, "unescape_xml": scalar.UnescapeXML,
		"escape_html": scalar.EscapeHTML, "unescape_html": scalar.UnescapeHTML, "escape_sql": scalar.EscapeSQL, "use_cdata": scalar.CDATA,
		"soundex": scalar.Soundex, "refined_soundex": scalar.RefinedSoundex, "metaphone": scalar.Metaphone,
		"double_metaphone": scalar.DoubleMetaphone,
	} {
		all[name] = expression.Editing(edit)
	}
	return all
}
