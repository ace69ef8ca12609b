package text

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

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

// shape is what some records of a list are like.
type shape struct {
	records []sample.Record
	looks   map[int]int // how many keys have each look
	keys    int
}

func (e *edges) shapeOf(records []sample.Record) shape {
	s := shape{records: records, looks: map[int]int{}}
	for _, record := range records {
		if !totalLabel().MatchString(record.Cell(e.keys[0].Cell)) {
			s.add(sample.LookOf(record, e.keys) &^ sample.HasOtherCells)
		}
	}
	return s
}

// above returns the shape of the list above a line.
func (e *edges) above(line int64) shape {
	end := slices.IndexFunc(e.first, func(record sample.Record) bool { return record.Line >= line })
	if end >= 0 {
		return e.shapeOf(e.first[:end])
	}
	s := e.shapeOf(e.first)
	for _, look := range e.recent {
		s.add(look)
	}
	return s
}

func (s *shape) add(look int) {
	if look != 0 {
		s.looks[look]++
		s.keys++
	}
}

// commonest returns how many keys have the commonest look.
func (s *shape) commonest() (most int) {
	for _, n := range s.looks {
		most = max(most, n)
	}
	return most
}

// isUnlike reports whether no key has a look, though nearly all look alike or all have something that it lacks.
// Below one or two numbers, that holds for all but a code of letters and digits.
func (s *shape) isUnlike(look int) bool {
	if look == 0 || s.looks[look] > 0 {
		return false
	}
	if s.keys < fewKeys {
		return s.keys > 0 && s.looks[sample.LookOfText("1")] == s.keys && look != sample.LookOfText("A1")
	}
	shared := ^0
	for other := range s.looks {
		shared &= other
	}
	return shared&^look != 0 || s.commonest() >= max(fewKeys, s.keys-1)
}

// differsBeside reports whether a record has a cell that is empty, or filled, or made of other characters, where all the others agree.
func (s *shape) differsBeside(record sample.Record, keys []delimited.Column) bool {
	if len(s.records) == 0 {
		return false
	}
	for cell := range max(len(record.Cells), len(s.records[0].Cells)) {
		shared, seen := ^0, 0
		for _, other := range s.records {
			look := sample.LookOfText(other.Cell(cell))
			shared, seen = shared&look, seen|look
		}
		look := sample.LookOfText(record.Cell(cell))
		isKey := slices.ContainsFunc(keys, func(key delimited.Column) bool { return key.Cell == cell })
		if !isKey && (shared != 0 && look&shared == 0 || seen == 0 && look != 0) {
			return true
		}
	}
	return false
}

// tally is what a total of one column could come to.
type tally struct {
	count int64
	// The rest holds only while every key is a whole number.
	hasText                  bool
	sum, least, most, latest int64
	unsorted                 bool
}

func (t *tally) add(keys []string) {
	for _, key := range keys {
		if key == "" {
			continue
		}
		t.count++
		if t.hasText {
			continue
		}
		n, isNumber := readInteger(key)
		if t.count == 1 {
			t.least, t.most, t.latest = n, n, n
		}
		t.hasText = !isNumber
		t.unsorted = t.unsorted || n < t.latest
		t.sum = t.sum + n
		t.least = min(t.least, n)
		t.most = max(t.most, n)
		t.latest = n
	}
}

// readInteger is strconv.ParseInt with a short cut for plain digits, since it runs for every key.
func readInteger(text string) (n int64, ok bool) {
	const safeDigits = 18
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 || i == safeDigits {
			n, err := strconv.ParseInt(text, 10, 64)
			return n, err == nil
		}
		n = 10*n + int64(digit)
	}
	return n, true
}

// wholeNumber matches a total as a spreadsheet may show it, such as 1,204 or 3.00.
var wholeNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d+|\d{1,3}(?:[,.'\p{Zs}]\d{3})+)(?:[.,]00?)?$`)
})

func parseTotal(text string) (n int64, ok bool) {
	match := wholeNumber().FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, false
	}
	digits := slices.DeleteFunc([]byte(match[1]), func(c byte) bool { return c < '0' || c > '9' })
	n, err := strconv.ParseInt(string(digits), 10, 64)
	return n, err == nil
}

func digitsIn(n int64) int { return len(strconv.FormatInt(n, 10)) }

// evidence is what a row has of a total, apart from its number.
type evidence struct {
	endsList      bool // no key follows it
	differsBeside bool
	belowGap      bool // an empty line is above it, and above no other
	isNewLook     bool
	hasOtherCells bool // one of which may be a label
}

// doubt says why a number may be a total of the column, or else gives "". A short list such as 3, 1, 2 ends in its count
// by chance, so there it takes a second sign.
func (t *tally) doubt(n int64, e evidence) string {
	numbers := !t.hasText && t.count > 0
	if numbers && (n == t.latest || n == t.latest+1) && !e.differsBeside {
		return ""
	}
	shorterBy := 0
	if numbers {
		shorterBy = digitsIn(t.least) - digitsIn(n)
	}
	setApart := e.differsBeside || e.belowGap
	outOfPlace := numbers && t.count >= fewKeys && (n < t.least || !t.unsorted && n < t.latest)
	// In a list such as 4, 1, 2, 3 the last key only completes the numbers from one.
	fillsNoHole := numbers && t.count >= fewKeys && t.most > t.count+1
	isOdd := outOfPlace || t.count >= manyKeys || fillsNoHole && e.hasOtherCells
	isVeryOdd := shorterBy > 1 || t.count > 1 && (shorterBy > 0 || e.isNewLook) || outOfPlace && (n < t.least || t.count >= manyKeys)
	isRound := t.count < fewKeys && (n%10 == 0 || t.most == 2*t.least)
	switch {
	case t.count == 0:
		return ""
	case n == t.count && (setApart || isVeryOdd || e.endsList && isOdd):
		return "is the number of keys above it"
	case numbers && n == t.sum && t.count > 1 && (setApart || e.endsList && !isRound && n >= leastSum):
		return "is the sum of the keys above it"
	case !numbers || !e.endsList || t.count < fewKeys:
		return ""
	case shorterBy > 1 && n <= t.count+1: // a count that takes in the header, or leaves out repeated keys
		return "is far smaller than the keys above it"
	case e.differsBeside && (shorterBy > 0 || digitsIn(n) > digitsIn(t.most) && n > 2*t.most):
		return "is unlike the keys above it, as is the rest of its row"
	}
	return ""
}

// totalDoubt says why a row whose keys look like the others may still be a total, or else gives "".
func (e *edges) totalDoubt(row keyRows, record sample.Record, above shape, endsList bool) string {
	if e.last.Batch == nil {
		return ""
	}
	previous := e.last.record(e.last.Origin.Lines[0])
	signs := evidence{
		endsList:      endsList,
		differsBeside: above.differsBeside(record, e.keys),
		belowGap:      record.Line > previous.Line+1 && above.hasNoGaps(),
		isNewLook:     above.looks[row.look(0)] == 0 || !slices.ContainsFunc(above.records, e.hasWholeNumber),
		hasOtherCells: delimited.Filled(record.Cells) > len(e.keys),
	}
	for i, key := range e.keys {
		isComputed := func(r sample.Record) bool {
			return slices.ContainsFunc(r.Formulas, func(f workbook.FormulaCell) bool { return f.Column == key.Cell })
		}
		var reason string
		if isComputed(record) && !isComputed(previous) && !slices.ContainsFunc(above.records, isComputed) {
			reason = "comes from a formula, unlike the keys above it"
		} else if n, ok := parseTotal(row.key(0, i)); ok {
			reason = e.tallies[i].doubt(n, signs)
		}
		if reason == "" && endsList && !e.tallies[i].hasText && fraction().MatchString(row.key(0, i)) {
			reason = "has a fraction, unlike the keys above it"
		}
		if reason != "" {
			return value.Quote(row.key(0, i)) + " " + reason + ", so it may be a total"
		}
	}
	switch key := row.key(0, 0); {
	case row.Origin.Lines[0] != e.tail[len(e.tail)-1].Origin.Lines[0]:
	case e.sumsAnotherColumn(record, previous, above):
		return value.Quote(key) + " stands beside the sum of the cells above, so it may be a total"
	case signs.belowGap && above.keys >= fewKeys && row.look(0) == sample.LookOfText("a"):
		return value.Quote(key) + " is a word below an empty line, so it may be a total or a note"
	}
	return ""
}

func (e *edges) hasWholeNumber(record sample.Record) bool {
	return slices.ContainsFunc(e.keys, func(key delimited.Column) bool { return wholeNumber().MatchString(record.Cell(key.Cell)) })
}

// fraction matches a number such as an average.
var fraction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*-?\d+[.,]\d+\s*$`) })

// sumsAnotherColumn reports whether a record has, beside its keys, the sum of a column. Of a long list only the first
// records are at hand, so there it takes a number that exceeds their sum, and is many times that of the row above.
func (e *edges) sumsAnotherColumn(record, previous sample.Record, above shape) bool {
	const halfCent = 0.005
	if len(above.records) < fewKeys {
		return false
	}
	isWholeList := above.records[len(above.records)-1].Line == previous.Line
	for cell := range record.Cells {
		total := amount(record, cell)
		if total < leastSum || slices.ContainsFunc(e.keys, func(key delimited.Column) bool { return key.Cell == cell }) {
			continue
		}
		var sum, most float64
		for _, other := range above.records {
			sum += amount(other, cell)
			most = max(most, amount(other, cell))
		}
		if most == 0 || most >= sum { // with only one amount, the next may well repeat it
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

func (s *shape) hasNoGaps() bool {
	n := len(s.records)
	return n > 0 && s.records[n-1].Line-s.records[0].Line == int64(n-1)
}
