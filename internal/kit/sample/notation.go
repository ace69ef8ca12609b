package sample

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/value"
)

// Notation is a way to write the numbers or the dates of a column.
type Notation struct {
	Name string // for messages
	// Plain rewrites a value in the form that a field with no format reads. It fails for a value in another notation.
	Plain func(text string) (string, bool)

	// Notations of one family read a value alike, if they read it at all.
	family string
}

// Finding is what the first values of a column show. Witness and Misfit count among those values.
type Finding struct {
	*Notation     // nil if the values are plain, leave two readings, or are mixed
	Witness   int // a value that shows the notation
	Misfit    int // a later value that no notation reads together with the witness, or 0
}

// FindNotation looks for the notation of a field's values. So 29/02/2024 shows that the day comes first, and
// 01/02/2024 alone shows nothing. Values in no known notation are ignored.
func FindNotation(t value.Type, texts []string) Finding {
	isPlain, candidates := isPlainDate, dateNotations
	if t.IsNumeric() {
		isPlain, candidates = isPlainNumber, numberNotations
	}
	first := slices.IndexFunc(texts, func(text string) bool { return !isPlain(text) && strings.ContainsFunc(text, unicode.IsDigit) })
	if first < 0 {
		return Finding{}
	}
	all := candidates(texts[first])
	isKnown := func(text string) bool {
		return slices.ContainsFunc(all, func(n Notation) bool { return n.reads(text) })
	}
	needed := slices.IndexFunc(texts, func(text string) bool { return !isPlain(text) && isKnown(text) })
	if needed < 0 {
		return Finding{}
	}
	fitting, witness := slices.Clone(all), needed
	for i, text := range texts {
		if !isPlain(text) && !isKnown(text) && (t.IsNumeric() || !yearLast().MatchString(text)) {
			continue
		}
		before := len(fitting)
		fitting = slices.DeleteFunc(fitting, func(n Notation) bool { return !n.reads(text) })
		if len(fitting) == 0 {
			return Finding{Witness: min(witness, i), Misfit: max(witness, i)}
		} else if len(fitting) < before {
			witness = i
		}
	}
	if slices.ContainsFunc(fitting, func(n Notation) bool { return n.family != fitting[0].family }) {
		return Finding{}
	}
	return Finding{Notation: &fitting[0], Witness: witness}
}

func (n *Notation) reads(text string) bool {
	_, ok := n.Plain(text)
	return ok
}

// mayHaveGroups reports whether a plain number, such as 12.000, is also one with a point between its thousands.
func mayHaveGroups(text string) bool {
	const group = len(".000")
	if len(text) <= group || text[len(text)-group] != '.' {
		return false
	}
	digits := strings.TrimLeft(text, " +-")
	return len(digits) > group && len(digits) <= len("999.000") && digits[0] != '0' && isPlainNumber(digits)
}

func isPlainNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

func isPlainDate(text string) bool {
	const year = len("2024")
	return len(text) > year && (text[year] == '-' || text[year] == '/') && strings.Trim(text[:year], "0123456789") == ""
}

// numberNotations lists the pairs of marks, each with the currency sign of an example, if it has one.
func numberNotations(example string) (all []Notation) {
	var currency string
	for _, r := range example {
		if unicode.Is(unicode.Sc, r) {
			currency = string(r)
		}
	}
	for _, marks := range [][2]string{{".", ","}, {",", "."}, {".", " "}, {",", " "}, {".", "'"}} {
		all = append(all, numberNotation(marks[0], marks[1], currency))
	}
	return all
}

var groupMarks = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "’", "'")

func numberNotation(decimal, group, currency string) Notation {
	form := regexp.MustCompile(`^-?(\d+|[1-9]\d{0,2}([` + group + `]\d{3})+)([` + decimal + `]\d+)?$`)
	toPlain := strings.NewReplacer(group, "", decimal, ".")
	return Notation{
		Name:   "numbers such as " + currency + "1" + group + "234" + decimal + "5",
		family: decimal,
		Plain: func(text string) (string, bool) {
			text = groupMarks.Replace(width.Narrow.String(withoutCurrency(text, currency)))
			return toPlain.Replace(text), form.MatchString(text)
		},
	}
}

// withoutCurrency drops the sign from $5, -$5 or 5 €.
func withoutCurrency(text, currency string) string {
	before, after, found := strings.Cut(text, currency)
	if !found || currency == "" || before != "" && before != "-" && after != "" {
		return text
	}
	return strings.TrimSpace(before) + strings.TrimSpace(after)
}

// yearLast matches two numbers, or a number and a word, and then a year and perhaps a time of day.
var yearLast = lazy.Regexp(`^(\d\d?|[A-Za-z]+)[-/. ] ?(\d\d?|[A-Za-z]+)[-/., ] ?(\d{4})([ T]\d\d?:.*)?$`)

// dateNotations lists the orders of day and month, each with the mark that an example has between them.
func dateNotations(example string) []Notation {
	mark := dateMark(yearLast().FindStringSubmatch(example))
	inOrder := func(name string, day, month int) Notation {
		return Notation{Name: name, family: name, Plain: func(text string) (string, bool) {
			parts := yearLast().FindStringSubmatch(text)
			if parts == nil || dateMark(parts) != mark {
				return "", false
			}
			d, _ := strconv.Atoi(parts[day]) // a word gives 0
			m := monthNumber(parts[month])
			return fmt.Sprintf("%s-%02d-%02d%s", parts[3], m, d, plainClock(parts[4])), d >= 1 && d <= 31 && m >= 1 && m <= 12
		}}
	}
	return []Notation{inOrder("dates with the day first", 1, 2), inOrder("dates with the month first", 2, 1)}
}

// dateMark returns the character after the first part of a match of yearLast.
func dateMark(parts []string) byte {
	if parts == nil {
		return 0
	}
	return parts[0][len(parts[1])]
}

var twelveHours = lazy.Regexp(`(?i)^[ T](0?[1-9]|1[0-2])(:[\d:.]+)\p{Zs}?([AP])\.?M\.?$`)

// plainClock turns " 1:05 PM" into " 13:05", and leaves any other time of day as it is.
func plainClock(text string) string {
	parts := twelveHours().FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	hour, _ := strconv.Atoi(parts[1])
	hour %= 12
	if strings.EqualFold(parts[3], "P") {
		hour += 12
	}
	return fmt.Sprintf(" %02d%s", hour, parts[2])
}

var monthNames = strings.Fields("january february march april may june july august september october november december")

// monthNumber reads digits, or three letters or more of an English name. It gives 0 for anything else.
func monthNumber(text string) int {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	text = strings.ToLower(text)
	return 1 + slices.IndexFunc(monthNames, func(name string) bool { return len(text) >= 3 && strings.HasPrefix(name, text) })
}
