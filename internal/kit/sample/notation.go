package sample

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/width"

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

// Rewrite gives the plain form of a value, or else the value as it is.
func (n *Notation) Rewrite(text string) string {
	if plain, ok := n.Plain(text); ok {
		return plain
	}
	return text
}

// FindNotation returns the notation of a field's values, if they are not plain and leave only one reading. So
// 29/02/2024 shows that the day comes first, and 01/02/2024 alone shows nothing. Values in no known notation are ignored.
func FindNotation(t value.Type, texts []string) *Notation {
	isPlain, candidates := isPlainDate, dateNotations
	if t.IsNumeric() {
		isPlain, candidates = isPlainNumber, numberNotations
	}
	first := slices.IndexFunc(texts, func(text string) bool { return !isPlain(text) && strings.ContainsFunc(text, unicode.IsDigit) })
	if first < 0 {
		return nil
	}
	all := candidates(texts[first])
	fitting := slices.Clone(all)
	needed := false
	for _, text := range texts {
		fails := func(n Notation) bool {
			_, ok := n.Plain(text)
			return !ok
		}
		isKnown := slices.ContainsFunc(all, func(n Notation) bool { return !fails(n) })
		if isKnown || isPlain(text) {
			fitting = slices.DeleteFunc(fitting, fails)
		}
		needed = needed || isKnown && !isPlain(text)
	}
	if !needed || len(fitting) == 0 || slices.ContainsFunc(fitting, func(n Notation) bool { return n.family != fitting[0].family }) {
		return nil
	}
	return &fitting[0]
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
var yearLast = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d\d?|[A-Za-z]+)[-/. ] ?(\d\d?|[A-Za-z]+)[-/., ] ?(\d{4})([ T]\d\d?:.*)?$`)
})

func dateNotations(string) []Notation {
	inOrder := func(name string, day, month int) Notation {
		return Notation{Name: name, family: name, Plain: func(text string) (string, bool) {
			parts := yearLast().FindStringSubmatch(text)
			if parts == nil {
				return "", false
			}
			d, _ := strconv.Atoi(parts[day]) // a word gives 0
			m := monthNumber(parts[month])
			return fmt.Sprintf("%s-%02d-%02d%s", parts[3], m, d, parts[4]), d >= 1 && d <= 31 && m >= 1 && m <= 12
		}}
	}
	return []Notation{inOrder("dates with the day first", 1, 2), inOrder("dates with the month first", 2, 1)}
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
