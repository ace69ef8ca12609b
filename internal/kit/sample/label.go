package sample

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/format/delimited"
)

var (
	totalLabel = sync.OnceValue(func() *regexp.Regexp {
		const word = `(grand |sub-?)?total(s|e|es|t)?|totaal|sum|summe|suma|somme|gesamt(ergebnis|summe)?|count|итого|合[计計]`
		return regexp.MustCompile(`(?i)^(` + word + `)( (rows|records|count))?[\s*_]*([:=(].*|\s[\d.,]+)?$`)
	})
	rowCount   = lazy.Regexp(`(?i)^\(?\d+ (rows?|records?)\b.*$`)
	unitLabel  = lazy.Regexp(`(?i)^\s*(\(.*\)|\[.*]|<.*>|[-#–]+|units?|text|string|int(eger)?|number)\s*$`)
	unitSymbol = lazy.Regexp(`^\s*(\p{Sc}|%|°[CF]?|[kcm]?m[²³23]?|[km]?g|m?[lL]|m?s|min|h|pcs|USD|EUR|GBP)\s*$`)
)

// rarerTotalLabels are words for a total or a count that are too uncertain to skip a row for.
var rarerTotalLabels = strings.Fields(`anzahl insgesamt zusammen ergebnis aantal antal antall summa yhteensä kokku razem ogółem łącznie
	celkem spolu összesen ukupno skupaj toplam soma somma totali nombre recuento jumlah tổng всего сумма разом всього общо σύνολο
	المجموع الإجمالي סהכ कुल รวม 总计 總計 総計 小计 小計 計 件数 합계 총계`)

// IsTotalLabel reports whether a cell is a common label of a total, such as "Total" or "(12 rows)".
func IsTotalLabel(text string) bool { return IsTotalWord(text) || rowCount().MatchString(text) }

// totalWordStarts are the starts of the words in totalLabel.
var totalWordStarts = strings.Fields("grand sub tot sum somme gesamt count итого 合")

// totalStarts has a bit for the first two bytes of each, and of the blanks and marks that may come first. The second byte
// counts modulo 32, which ignores its case.
var totalStarts = func() (starts [256]uint32) {
	for _, start := range totalWordStarts {
		starts[start[0]] |= 1 << (start[1] % 32)
		starts[strings.ToUpper(start)[0]] |= 1 << (start[1] % 32)
	}
	for _, mark := range " \t*_" {
		starts[mark] = ^uint32(0)
	}
	return starts
}()

// IsTotalWord reports whether a cell is a common word for a total. It is quick enough to ask of every record.
func IsTotalWord(text string) bool {
	return len(text) > 2 && totalStarts[text[0]]>>(text[1]%32)&1 != 0 && isTotalWord(text)
}

func isTotalWord(text string) bool {
	text = strings.TrimLeft(text, " \t*_")
	hasStart := func(start string) bool { return len(text) >= len(start) && strings.EqualFold(text[:len(start)], start) }
	return slices.ContainsFunc(totalWordStarts, hasStart) && totalLabel().MatchString(text)
}

// MayBeTotalLabel also knows rarer words. It is the last resort for a word among words, which no shape tells apart.
func MayBeTotalLabel(text string) bool {
	return IsTotalLabel(text) || slices.Contains(rarerTotalLabels, strings.ToLower(strings.Trim(text, " :*")))
}

// HasTotalLabel reports whether any word of a cell may be such a label, as in "North Total".
func HasTotalLabel(text string) bool {
	return slices.ContainsFunc(strings.Fields(text), MayBeTotalLabel)
}

// IsUnit reports whether a cell describes its column, as "(kg)" or "text" does.
func IsUnit(text string) bool { return unitLabel().MatchString(text) }

// IsUnits reports whether a record holds nothing but such descriptions, and symbols such as $ or kg.
func IsUnits(record Record) bool {
	isOther := func(c delimited.Cell) bool {
		return !IsBlank(c.Text) && !IsUnit(c.Text) && !unitSymbol().MatchString(c.Text)
	}
	isNamed := func(c delimited.Cell) bool { return strings.Trim(c.Text, " -#–") != "" } // a dash may stand for null
	return !slices.ContainsFunc(record.Cells, isOther) && slices.ContainsFunc(record.Cells, isNamed)
}
