package script

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
)

// builtin is one of Kettle's functions.
type builtin struct {
	least, most int
	ifNull      any // the result if an argument that it needs is null, unless that is passNull
	call        native
}

type passNull struct{}

// many stands for any number of arguments.
const many = math.MaxInt

func (r *runtime) defineAll(functions map[string]builtin) {
	for name, f := range functions {
		r.define(name, native(func(c call) any {
			if len(c.args) < f.least || len(c.args) > f.most {
				return fmt.Errorf("%s cannot take %d arguments", name, len(c.args))
			} else if f.ifNull != (passNull{}) && slices.ContainsFunc(c.args[:f.least], isAbsent) {
				return f.ifNull
			}
			return f.call(c)
		}))
	}
}

// pureFunctions depend on their arguments alone, and change nothing.
var pureFunctions = sync.OnceValue(func() map[string]builtin {
	all := textFunctions()
	maps.Copy(all, numberFunctions())
	maps.Copy(all, timeFunctions())
	return all
})

func textFunctions() map[string]builtin {
	all := map[string]builtin{
		"indexOf":           {2, 3, -1, func(c call) any { return scalar.Index(c.text(0), c.text(1), c.wholeOr(2, 0)) }},
		"fillString":        {2, 2, nil, func(c call) any { return try(scalar.Repeat(c.text(0), c.whole(1))) }},
		"lpad":              {3, 3, nil, func(c call) any { return c.filling() + c.text(0) }},
		"rpad":              {3, 3, nil, func(c call) any { return c.text(0) + c.filling() }},
		"isEmpty":           {1, 1, true, func(c call) any { return c.text(0) == "" }},
		"getOcuranceString": {2, 2, 0, func(c call) any { return strings.Count(c.text(0), c.text(1)) * min(1, len(c.text(1))) }},
		"LuhnCheck":         {1, 1, false, func(c call) any { return passesLuhn(c.text(0)) }},
		"isMailValid":       {1, 1, false, isMailValid},
		"isCodepage":        {2, 2, nil, isCodepage},
		"substr": {2, 3, nil, func(c call) any {
			return try(substr(c.text(0), int64(math.Round(c.number(1))), c.wholeOr(2, math.MaxInt32)))
		}},
		"replace":    {3, many, nil, replacePairs},
		"decode":     {2, many, passNull{}, decode},
		"str2RegExp": {2, 2, nil, groups},
		"isRegExp": {2, many, nil, func(c call) any {
			for i := 1; i < len(c.args); i++ {
				if matched, err := c.pattern(c.text(i)).MatchContext(c.ctx, c.text(0)); matched || err != nil {
					return try(i, err)
				}
			}
			return -1
		}},
	}
	for name, trim := range trims {
		all[name] = builtin{1, 1, nil, func(c call) any { return trim.Apply(c.text(0)) }}
	}
	for name, edit := range edits() {
		all[name] = builtin{1, 1, nil, func(c call) any {
			text := c.text(0)
			if text == "" && makesNullOfEmpty(name, c.env.Conventions) {
				return nil
			}
			return c.edit(edit, text)
		}}
	}
	return all
}

// makesNullOfEmpty reports whether one of Kettle's functions gives null for empty text, where the two differ.
func makesNullOfEmpty(function string, c value.Conventions) bool {
	return (function == "getDigitsOnly" || function == "removeDigits") && c.KeepsKettlesEmpty()
}

var trims = map[string]value.Trim{"trim": value.TrimBoth, "ltrim": value.TrimLeft, "rtrim": value.TrimRight}

func edits() map[string]scalar.Edit {
	return map[string]scalar.Edit{
		"upper": scalar.Upper, "lower": scalar.Lower, "initCap": scalar.InitCap,
		"getDigitsOnly": scalar.Digits, "removeDigits": scalar.WithoutDigits,
		"removeCRLF": scalar.Without("\r\n"), "escapeXml": scalar.EscapeXML,
		"unEscapeXml": scalar.UnescapeXML, "escapeHtml": scalar.EscapeHTML,
		"unEscapeHtml": scalar.UnescapeHTML, "escapeSQL": scalar.EscapeSQL, "protectXMLCDATA": scalar.CDATA,
	}
}

// filling returns the whole copies of a filler that bring a text to a length.
func filling(text, filler string, length int64) (string, error) {
	size := max(1, scalar.Length(filler))
	return scalar.Repeat(filler, (min(max(length, 0), math.MaxInt32)-scalar.Length(text)+size-1)/size)
}

func (c call) filling() string {
	filler, err := filling(c.text(0), c.text(1), c.whole(2))
	c.throw(err)
	return filler
}

func substr(text string, from, n int64) (string, error) {
	length := scalar.Length(text)
	return scalar.Substring(text, from, min(length, from+max(0, min(length, n))))
}

func replacePairs(c call) any {
	if len(c.args)%2 == 0 {
		return errors.New("replace needs a replacement for each pattern")
	}
	text := c.text(0)
	for i := 1; i < len(c.args); i += 2 {
		text = c.replace(text, c.text(i), c.text(i+1), -1)
	}
	return text
}

// decode gives what follows the first argument that equals the very first, or else the default or that first.
func decode(c call) any {
	if isAbsent(c.args[0]) {
		return nil
	}
	for i := 1; i+1 < len(c.args); i += 2 {
		if c.args[i].Equals(c.args[0]) {
			return c.args[i+1]
		}
	}
	if len(c.args)%2 == 0 {
		return c.args[len(c.args)-1]
	}
	return c.args[0]
}

func groups(c call) any {
	p, text := c.pattern(c.text(1)), c.text(0)
	places, err := p.Find(c.ctx, text)
	c.throw(err)
	if places == nil || p.Groups() == 0 {
		return nil
	}
	found := make([]any, p.Groups())
	for i := range found {
		if group, ok := places.Group(text, i+1); ok {
			found[i] = javaString(group)
		}
	}
	return found
}

// isMailValid asks as little as Kettle's does.
func isMailValid(c call) any {
	return strings.Contains(c.text(0), "@") && strings.Contains(c.text(0), ".")
}

// isCodepage reports, as Kettle's does, whether the bytes of a text in UTF-8 are also valid in another encoding.
func isCodepage(c call) any {
	other, err := files.Encoding(c.text(1))
	if err != nil {
		return false
	}
	decoded, err := other.NewDecoder().String(c.text(0))
	return err == nil && (decoded == c.text(0) || !strings.ContainsRune(decoded, utf8.RuneError))
}

func passesLuhn(digits string) bool {
	sum := 0
	for i := range len(digits) {
		digit := int(digits[len(digits)-1-i] - '0')
		if digit > 9 {
			return false
		}
		digit <<= i % 2
		sum += digit/10 + digit%10
	}
	return digits != "" && sum%10 == 0
}

var ofNumber = map[string]func(float64) float64{"abs": math.Abs, "ceil": math.Ceil, "floor": math.Floor}

func numberFunctions() map[string]builtin {
	all := map[string]builtin{
		"isNum":   {1, 1, nil, func(c call) any { return !math.IsNaN(c.number(0)) }},
		"str2num": {1, 3, math.NaN(), func(c call) any { return try(numberCodec(c).Parse(value.TrimLeft.Apply(c.text(0)))) }},
		"num2str": {1, 3, nil, func(c call) any {
			if math.IsNaN(c.number(0)) {
				return fmt.Errorf("%s is not a number", value.Quote(c.text(0)))
			}
			return string(numberCodec(c).Append(nil, c.number(0)))
		}},
		"trunc": {1, 1, nil, func(c call) any { return math.Trunc(c.number(0)) }},
	}
	for name, f := range ofNumber {
		all[name] = builtin{1, 1, math.NaN(), func(c call) any { return f(c.number(0)) }}
	}
	return all
}

// numberCodec reads the mask and the language that follow a value.
func numberCodec(c call) value.Codec[float64] {
	f := value.Format{Mask: c.textOr(1, plainNumber), Lenient: true}
	switch language := strings.ToLower(c.textOr(2, "en")); language {
	case "en", "ja", "zh", "ko", "th", "he", "hi":
	case "de", "es", "it", "pt", "nl", "da", "tr", "el", "ro", "id", "hr", "sl", "ca":
		f.Decimal, f.Grouping = ",", "."
	case "fr", "ru", "pl", "cs", "sk", "sv", "fi", "no", "hu", "bg":
		f.Decimal, f.Grouping = ",", "\u00a0"
	default:
		c.throw(fmt.Errorf("the marks of numbers in the language %s are not known", value.Quote(language)))
	}
	return c.numberCodec(f)
}

// The masks of a DecimalFormat and a SimpleDateFormat that are given none.
const plainNumber, shortDate = "#,##0.###", "M/d/yy h:mm a"

var units = map[string]scalar.Unit{
	"y": scalar.Year, "m": scalar.Month, "w": scalar.Week, "d": scalar.Day, "wd": scalar.WorkingDay,
	"hh": scalar.Hour, "mi": scalar.Minute, "ss": scalar.Second,
}

func (c call) unit(i int) scalar.Unit {
	unit, known := units[strings.ToLower(c.text(i))]
	if !known {
		c.throw(fmt.Errorf("%s is not a unit of time; use y, m, w, d, wd, hh, mi or ss", value.Quote(c.text(i))))
	}
	return unit
}

func (c call) dateAdd(n int64, unit scalar.Unit) any {
	return c.moved(func(clock value.Clock, at value.Instant) (value.Instant, error) {
		return scalar.Add(clock, at, n, unit)
	})
}

func timeFunctions() map[string]builtin {
	format := func(c call) value.Format {
		return value.Format{Mask: c.textOr(1, shortDate), Locale: c.textOr(2, ""), TimeZone: c.textOr(3, ""), Lenient: true}
	}
	all := map[string]builtin{
		"date2str":          {1, 4, nil, func(c call) any { return c.formatDate(c.instant(0), format(c)) }},
		"str2date":          {1, 4, nil, func(c call) any { return try(c.dateCodec(format(c)).Parse(c.text(0))) }},
		"dateAdd":           {3, 3, nil, func(c call) any { return c.dateAdd(c.whole(2), c.unit(1)) }},
		"dateDiff":          {3, 3, math.NaN(), func(c call) any { return scalar.Between(c.wall(0), c.wall(1), c.unit(2)) }},
		"isDate":            {1, 1, nil, func(c call) any { _, ok := instantOf(c.arg(0)); return ok }},
		"isWorkingDay":      {1, 1, nil, func(c call) any { return scalar.IsWorkingDay(c.wall(0)) }},
		"getNextWorkingDay": {1, 1, nil, func(c call) any { return c.dateAdd(1, scalar.WorkingDay) }},
		"getFiscalDate":     {2, 2, nil, fiscalDate},
		"truncDate": {2, 2, nil, func(c call) any {
			levels := []scalar.Unit{scalar.Second, scalar.Minute, scalar.Hour, scalar.Day, scalar.Month, scalar.Year}
			if level := c.whole(1); level >= 0 && level < int64(len(levels)) {
				return c.moved(func(clock value.Clock, at value.Instant) (value.Instant, error) {
					return keepingOffset(clock, at, scalar.Truncate(clock.Wall(at), levels[level])), nil
				})
			}
			return errors.New("truncDate needs a level from 0 to 5")
		}},
		"getDayNumber": {2, 2, math.NaN(), func(c call) any {
			wall := c.wall(0)
			switch strings.ToLower(c.text(1)) {
			case "m":
				return wall.Day()
			case "w":
				return int(wall.Weekday()) + 1
			case "wm":
				return (wall.Day() + 6) / 7
			default:
				return wall.YearDay()
			}
		}},
	}
	for name, part := range dateParts() {
		all[name] = builtin{1, 1, math.NaN(), func(c call) any { return part(c.wall(0)) }}
	}
	return all
}

// fiscalDate gives the day that is as far from the next New Year as a time is from the start of the fiscal year, such as "01.07.".
func fiscalDate(c call) any {
	wall := c.wall(0)
	start, err := c.dateCodec(value.Format{Mask: "dd.MM.yyyy", Lenient: true}).Parse(c.text(1) + strconv.Itoa(wall.Year()))
	c.throw(err)
	days := int((c.instant(0).Millis() - start.Millis()) / (24 * time.Hour).Milliseconds())
	return c.clock.Instant(time.Date(wall.Year()+1, time.January, 1+days, 0, 0, 0, 0, time.UTC))
}

func dateParts() map[string]func(wall time.Time) int {
	parts := scalar.Parts()
	return map[string]func(time.Time) int{
		"year": parts["year"], "quarter": parts["quarter"], "week": parts["week"], "month": func(wall time.Time) int {
			return int(wall.Month()) - 1
		},
	}
}
