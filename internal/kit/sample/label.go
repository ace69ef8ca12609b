package sample

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"gooseneck/internal/format/delimited"
)

var (
	totalLabel = sync.OnceValue(func() *regexp.Regexp {
		const word = `(grand |sub-?)?total(s|e|es|t)?|totaal|sum|summe|suma|somme|gesamt(ergebnis|summe)?|count|итого|合[计計]`
		return regexp.MustCompile(`(?i)^[\s*_]*(` + word + `)( (rows|records|count))?[\s*_]*([:=(].*|\s[\d.,]+)?$|^\(?\d+ (rows?|records?)\b.*$`)
	})
	unitLabel = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^\s*(\(.*\)|\[.*]|<.*>|[-#–]+|units?|text|string|int(eger)?|number)\s*$`)
	})
	unitSymbol = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(\p{Sc}|%|°[CF]?|[kcm]?m[²³23]?|[km]?g|m?[lL]|m?s|min|h|pcs|USD|EUR|GBP)\s*$`)
	})
)

// rarerTotalLabels are words for a total or a count that are too uncertain to skip a row for.
var rarerTotalLabels = strings.Fields(`anzahl insgesamt zusammen ergebnis aantal antal antall summa yhteensä kokku razem ogółem łącznie
	celkem spolu összesen ukupno skupaj toplam soma somma totali nombre recuento jumlah tổng всего сумма разом всього общо σύνολο
	المجموع الإجمالي סהכ कुल รวม 总计 總計 総計 小计 小計 計 件数 합계 총계`)

// IsTotalLabel reports whether a cell is a common label of a total, such as "Total" or "(12 rows)".
func IsTotalLabel(text string) bool { return totalLabel().MatchString(text) }

// MayBeTotalLabel also knows rarer words. It is the last resort for a word among words, which no shape tells apart.
func MayBeTotalLabel(text string) bool {
	return IsTotalLabel(text) || slices.Contains(rarerTotalLabels, strings.ToLower(strings.Trim(text, " :*")))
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
