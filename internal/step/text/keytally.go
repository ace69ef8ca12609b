package text

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// tally holds the count and the sum of a column of keys, and how they are ordered.
type tally struct {
	count int64
	// The rest holds only while every key is a whole number.
	hasText                  bool
	sum, least, most, latest int64
	unsorted                 bool
	step                     int64 // from the first key to the second
	uneven                   bool  // some later step differs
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
		switch t.count {
		case 1:
			t.least, t.most, t.latest, t.step = n, n, n, 1
		case 2:
			t.step = n - t.latest
		default:
			t.uneven = t.uneven || n-t.latest != t.step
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

// evidence is what suggests that a row is a total, apart from its number.
type evidence struct {
	endsList      bool // no key follows it
	differsBeside bool // see shape.differsBeside
	belowGap      bool // an empty line is above it, and above no other
	isNewLook     bool // its key is made of other characters than those above
	hasCellAtLeft bool // a total has its label there
	hasOddLabel   bool // see shape.hasOddLabel
}

func (e evidence) isSetApart() bool { return e.differsBeside || e.belowGap }

// doubt says why a number may be a total of the column, or else gives "".
func (t *tally) doubt(n int64, e evidence) string {
	switch {
	case t.count == 0 || t.goesOnWith(n) && !e.differsBeside:
		return ""
	case n == t.count && t.mayBeCount(n, e):
		return "is the number of keys above it"
	case t.hasText:
		return ""
	case n == t.sum && t.mayBeSum(n, e):
		return "is the sum of the keys above it"
	case !e.endsList || t.count < fewKeys:
		return ""
	case digitsIn(t.least)-digitsIn(n) > 1 && n <= t.count+1: // a count that takes in the header, or leaves out repeated keys
		return "is far smaller than the keys above it"
	case e.differsBeside && (digitsIn(n) < digitsIn(t.least) || digitsIn(n) > digitsIn(t.most) && n > 2*t.most):
		return "is unlike the keys above it, as is the rest of its row"
	}
	return ""
}

// goesOnWith reports whether n repeats the last key, or is the next in a series such as 1, 2, 3 or 100, 200, 300.
func (t *tally) goesOnWith(n int64) bool {
	return !t.hasText && (n == t.latest || !t.uneven && n == t.latest+t.step)
}

// mayBeCount judges a number that equals the count of the keys. A short list such as 3, 1, 2 ends in its count by chance.
func (t *tally) mayBeCount(n int64, e evidence) bool {
	if e.isSetApart() {
		return true
	}
	if t.hasText {
		return e.isNewLook || e.endsList && (t.count >= manyKeys || e.hasOddLabel)
	}
	breaksOrder := t.count >= fewKeys && (n < t.least || !t.unsorted && n < t.latest)
	shorterBy := digitsIn(t.least) - digitsIn(n)
	isShorter := shorterBy > 1 || shorterBy == 1 && (t.count > 1 || e.endsList)
	if isShorter || breaksOrder && (n < t.least || t.count >= manyKeys) {
		return true
	}
	if !e.endsList {
		return false
	}
	if breaksOrder || e.hasOddLabel {
		return true
	}
	leavesNoGap := max(t.most, n)-min(t.least, n) <= t.count
	if leavesNoGap {
		return t.count >= manyKeys && n != t.latest+1
	}
	return t.count >= fewKeys || e.hasCellAtLeft
}

// mayBeSum judges a number that equals the sum of the keys. Two small or round keys often add up to the third by chance.
func (t *tally) mayBeSum(n int64, e evidence) bool {
	switch {
	case t.count == 1:
		return false // it repeats that key, so it deletes nothing more
	case e.isSetApart():
		return true
	}
	return e.endsList && (t.count >= fewKeys || e.hasCellAtLeft || e.hasOddLabel || n >= leastSum && n%10 != 0)
}
