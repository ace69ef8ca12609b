package text

import (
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
func (s *shape) isUnlike(look int) bool {
	if look == 0 || s.looks[look] > 0 || s.keys < fewKeys {
		return false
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
		t.sum, t.least, t.most, t.latest = t.sum+n, min(t.least, n), max(t.most, n), n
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
	switch {
	case t.count == 0:
		return ""
	case n == t.count && (setApart || t.count > 1 && (shorterBy > 0 || e.isNewLook) || e.endsList && (outOfPlace || t.count >= manyKeys)):
		return "is the number of keys above it"
	case numbers && n == t.sum && t.count > 1 && (setApart || e.endsList && t.count >= fewKeys && n >= 100):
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
		isNewLook:     above.looks[row.look(0)] == 0,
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
		if reason != "" {
			return value.Quote(row.key(0, i)) + " " + reason + ", so it may be a total"
		}
	}
	return ""
}

func (s *shape) hasNoGaps() bool {
	n := len(s.records)
	return n > 1 && s.records[n-1].Line-s.records[0].Line == int64(n-1)
}
