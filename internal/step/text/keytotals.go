package text

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/format/workbook"
	"gooseneck/internal/kit/sample"
)

const (
	// recentKeys is how many of the keys just above a row it is compared with, beside the first ones of the list.
	// A sorted list may end with keys of another kind than it starts with.
	recentKeys = 50
	// fewKeys is how many keys it takes to say what the keys of a list are like.
	fewKeys = 3
	// manyKeys is the length of a list from which its last key is hardly ever its count by chance.
	manyKeys = 10
	// leastSum is the number from which a key is hardly ever the sum of those above it by chance.
	leastSum = 20
)

// totalDoubt says why a row whose keys look like the others may still be a total, or else gives "".
func (f *keyFilter) totalDoubt(row keyRows, record sample.Record, above shape, endsList bool) string {
	if f.last.Batch == nil {
		return ""
	}
	previous := f.last.record(f.last.Origin.Lines[0])
	signs := evidence{
		endsList:      endsList,
		differsBeside: above.differsBeside(record, f.keys),
		belowGap:      record.Line > previous.Line+1 && above.hasNoGaps(),
		isLabelled:    above.isLabelled(record, f.keys),
		isNewLook:     above.looks[row.look(0)] == 0 || !slices.ContainsFunc(above.records, f.hasWholeNumber),
		hasCellAtLeft: f.hasCellAtLeft(record),
		hasOddLabel:   above.hasOddLabel(record, f.keys),
	}
	for i, key := range f.keys {
		isComputed := func(r sample.Record) bool {
			return slices.ContainsFunc(r.Formulas, func(c workbook.FormulaCell) bool { return c.Column == key.Cell })
		}
		var reason string
		if isComputed(record) && !isComputed(previous) && !slices.ContainsFunc(above.records, isComputed) {
			reason = "comes from a formula, unlike the keys above it"
		} else if n, ok := parseTotal(row.key(0, i)); ok {
			reason = f.tallies[i].doubt(n, signs)
		}
		if reason == "" && endsList && !f.tallies[i].hasText && fraction().MatchString(row.key(0, i)) {
			reason = "has a fraction, unlike the keys above it"
		}
		if reason != "" {
			return value.Quote(row.key(0, i)) + " " + reason + ", so it may be a total"
		}
	}
	key := row.key(0, 0)
	isLast := endsList && row.Origin.Lines[0] == f.tail[len(f.tail)-1].Origin.Lines[0]
	var reason string
	switch {
	case endsList && holdsCount(key, f.tallies[0].count) && !above.hasOutlineOf(key):
		reason = "holds the number of keys above it, and is written unlike them"
	case !isLast:
	case f.sumsAnotherColumn(record, previous, above, signs):
		reason = "stands beside the sum of the cells above"
	case row.look(0) == sample.HasLetter:
		reason = f.wordDoubt(record, above, signs)
	}
	if reason == "" {
		return ""
	}
	return value.Quote(key) + " " + reason + ", so it may be a total or a note"
}

// refuseLabels adds to the rules for a record that no common word for a total stands to the left of a key that is a number.
// A list whose first record has such a word, and so shows that it is an ordinary value there, needs no such rule.
func refuseLabels(layout *delimited.Layout, records []sample.Record) {
	key := slices.MaxFunc(layout.Columns, func(a, b delimited.Column) int { return a.Cell - b.Cell }).Cell
	labelOf := func(cells []delimited.Cell) string {
		for i := 0; i < key && key < len(cells); i++ {
			if sample.IsTotalWord(cells[i].Text) && !isKeyCell(layout.Columns, i) && sample.LookOfText(cells[key].Text) == sample.HasDigit {
				return cells[i].Text
			}
		}
		return ""
	}
	if key == 0 || len(records) == 0 || labelOf(records[0].Cells) != "" {
		return
	}
	refine := layout.Refine
	layout.Refine = func(cells []delimited.Cell) ([]delimited.Cell, error) {
		if label := labelOf(cells); label != "" {
			return nil, doubtError(labelDoubt(label))
		}
		return refine(cells)
	}
}

func labelDoubt(label string) string { return value.Quote(label) + " may mark a total, not a key" }

func doubtError(doubt string) error {
	return fmt.Errorf("%s; remove the row or, if it is a key, move it to the top of the list", doubt)
}

// wordDoubt says why a last key that is a word may be the label of a total, or else gives "".
func (f *keyFilter) wordDoubt(record sample.Record, above shape, signs evidence) string {
	word := record.Cell(f.keys[0].Cell)
	switch {
	case signs.belowGap && len(above.texts) >= fewKeys:
		return "is a word below an empty line"
	case above.isOddWord(word):
		return "is written unlike the keys above it"
	case signs.differsBeside && len(above.texts) >= fewKeys:
		return "is a word, and the rest of its row is unlike the rows above"
	case f.countsInAnotherColumn(record, above):
		return "stands beside the number of keys above it"
	case sample.MayBeTotalLabel(word):
		return "is a common label"
	}
	return ""
}

// numberInText matches one number with a word before or after it, such as 3件 or n=3.
var numberInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^\p{Nd}@]*(\p{Nd}+)[^\p{Nd}@]*$`) })

func holdsCount(key string, count int64) bool {
	match := numberInText().FindStringSubmatch(key)
	isCode := strings.EqualFold(sample.Outline(key), "A9") // such as A3 or mjones3
	if match == nil || sample.LookOfText(key)&sample.HasLetter == 0 || isCode {
		return false
	}
	n, err := scalar.ParseLong(match[1])
	return err == nil && n == count
}

func (f *keyFilter) hasCellAtLeft(record sample.Record) bool {
	for cell := range f.keys[0].Cell {
		if !isKeyCell(f.keys, cell) && !sample.IsBlank(record.Cell(cell)) {
			return true
		}
	}
	return false
}

// countsInAnotherColumn reports whether a record has, beside its keys, their count, in a column whose other cells are all larger.
func (f *keyFilter) countsInAnotherColumn(record sample.Record, above shape) bool {
	count := float64(f.tallies[0].count)
	for cell := range record.Cells {
		isSmall := func(other sample.Record) bool { return amount(other, cell) <= count+1 }
		if count >= fewKeys && amount(record, cell) == count && !slices.ContainsFunc(above.records, isSmall) {
			return true
		}
	}
	return false
}

func (f *keyFilter) hasWholeNumber(record sample.Record) bool {
	return slices.ContainsFunc(f.keys, func(key delimited.Column) bool { return wholeNumber().MatchString(record.Cell(key.Cell)) })
}

// fraction matches a number such as an average.
var fraction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*-?\d+[.,]\d+\s*$`) })

// sumsAnotherColumn reports whether a record has, beside its keys, the sum of a column. Of a long list only the first
// records are at hand, so there it takes a number that exceeds their sum, and is many times that of the row above.
func (f *keyFilter) sumsAnotherColumn(record, previous sample.Record, above shape, signs evidence) bool {
	const halfCent = 0.005
	key := record.Cell(f.keys[0].Cell)
	isOddWord := isWord(key) && !above.hasOutlineOf(key)
	if len(above.records) == 0 || len(above.records) < fewKeys && !isOddWord && !signs.differsBeside {
		return false
	}
	isWholeList := above.records[len(above.records)-1].Line == previous.Line
	for cell := range record.Cells {
		total := amount(record, cell)
		if total < leastSum && !isWord(key) || isKeyCell(f.keys, cell) {
			continue
		}
		var sum, most float64
		for _, other := range above.records {
			sum += amount(other, cell)
			most = max(most, amount(other, cell))
		}
		if most == 0 || most >= sum && !isOddWord { // with only one amount, the next may well repeat it
			continue
		}
		if isWholeList && math.Abs(total-sum) < halfCent || !isWholeList && total > max(sum, sample.Size*amount(previous, cell)/2) {
			return true
		}
	}
	return false
}

// amount reads a cell as a number with a decimal point or comma, and gives 0 for any other text.
func amount(record sample.Record, cell int) float64 {
	text := strings.TrimSpace(record.Cell(cell))
	if n, ok := parseTotal(text); ok {
		return float64(n)
	}
	n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0
	}
	return n
}
