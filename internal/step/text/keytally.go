package text

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// tally holds the count and the sum of a column of keys, and how they are ordered.
type tally struct {
	count int64
	part  part
	line  int64 // of the last row
	// The rest holds only while every key is a whole number.
	hasText                  bool
	sum, least, most, latest int64
	unsorted                 bool
	step                     int64 // from the first key to the second
	uneven                   bool  // some later step differs
}

// part holds the count and the sum of the keys that a subtotal may cover: those below the last empty line, row with no key,
// or key that matched the count or the sum.
type part struct{ count, sum int64 }

// addPlain adds keys up to the first that needs a closer look, and returns how many it has added.
func (t *tally) addPlain(keys []string, lines []int64) int {
	for row, key := range keys {
		n, isNumber := readInteger(key)
		matches := isNumber && t.matches(n)
		// In a long list that counts from nought every key is the count of those above it.
		if matches && (t.count < manyKeys || n != t.latest && n != t.latest+1) {
			return row
		}
		if !isNumber && !t.hasText && key != "" { // such as 1,204 below whole numbers
			return row
		}
		t.addToPart(n, key == "" || matches, lines[row])
		if key != "" {
			t.addToWhole(n, isNumber)
		}
	}
	return len(keys)
}

// matches reports whether n is the count or the sum of all the keys, or of the last part.
func (t *tally) matches(n int64) bool { return n == t.count || n == t.sum || t.matchesPart(n) }

func (t *tally) matchesPart(n int64) bool {
	return t.part.count > 1 && (n == t.part.count || n == t.part.sum)
}

// add adds a key that has had its closer look.
func (t *tally) add(key string, line int64) {
	n, isNumber := readInteger(key)
	t.addToPart(n, key == "" || isNumber && t.matches(n), line)
	if key != "" {
		t.addToWhole(n, isNumber)
	}
}

func (t *tally) addToPart(n int64, endsPart bool, line int64) {
	if line > t.line+1 {
		t.part = part{}
	}
	t.part.count++
	t.part.sum += n
	t.line = line
	if endsPart {
		t.part = part{}
	}
}

func (t *tally) addToWhole(n int64, isNumber bool) {
	t.count++
	if t.hasText {
		return
	}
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
	t.sum += n
	t.least = min(t.least, n)
	t.most = max(t.most, n)
	t.latest = n
}

// readInteger is strconv.ParseInt with short cuts for plain digits and for words, since it runs for every key.
func readInteger(text string) (n int64, ok bool) {
	const safeDigits = 18
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 && (i > 0 || text[0] != '-' && text[0] != '+') || i > safeDigits+1 {
			return 0, false
		}
		n = 10*n + int64(digit)
	}
	if text == "" || text[0] >= '0' && len(text) <= safeDigits {
		return n, text != ""
	}
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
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

// digitsIn gives 1 for a negative number, since a list that passes through zero may hold the shortest keys.
func digitsIn(n int64) int { return len(strconv.FormatInt(max(n, 0), 10)) }

// mayBeFigure reports whether a text may be one of several figures below the keys: their count, sum, least, greatest or
// average, or a far longer number such as a year.
func (t *tally) mayBeFigure(text string) bool {
	n, isNumber := parseTotal(text)
	if !isNumber || t.hasText || t.count == 0 {
		return false
	}
	isAverage := t.count >= fewKeys && math.Abs(float64(n)-float64(t.sum)/float64(t.count)) < 1
	return isAverage || slices.Contains([]int64{t.count, t.sum, t.least, t.most}, n) || digitsIn(n) > digitsIn(t.most)+1
}

// evidence is what suggests that a row is a total, apart from its number.
type evidence struct {
	endsList      bool // only notes and other figures follow it
	differsBeside bool // see shape.differsBeside
	isLabelled    bool // see shape.isLabelled
	belowGap      bool // an empty line is above it, and above no other
	isNewLook     bool // its key is made of other characters than those above
	hasCellAtLeft bool // a total has its label there
	hasOddLabel   bool // see shape.hasOddLabel
}

func (e evidence) isSetApart() bool { return e.differsBeside || e.isLabelled || e.belowGap }

// outweighsSeries reports whether a key that goes on with a series may still be a total. Lists often start 1, 2, 3, but
// seldom fall to their own count.
func (e evidence) outweighsSeries(falls bool) bool {
	return e.isLabelled || e.endsList && (e.belowGap || falls && e.hasCellAtLeft)
}

// doubt says why a number may be a total of the column, or else gives "".
func (t *tally) doubt(n int64, e evidence) string {
	switch {
	case t.count == 0 || t.goesOnWith(n) && !e.outweighsSeries(n < t.latest):
		return ""
	case n == t.count && t.mayBeCount(n, e):
		return "is the number of keys above it"
	case t.part.count < t.count && t.matchesPart(n) && e.isLabelled:
		return "is the number or the sum of the last keys above it"
	case t.hasText:
		return ""
	case n == t.sum && t.mayBeSum(n, e):
		return "is the sum of the keys above it"
	case !e.endsList || t.count < fewKeys:
		return ""
	case digitsIn(t.least)-digitsIn(n) > 1 && n <= t.count+1: // a count that takes in the header, or leaves out repeated keys
		return "is far smaller than the keys above it"
	case e.isSetApart() && (digitsIn(n) < digitsIn(t.least) || digitsIn(n) > digitsIn(t.most) && n > 2*t.most):
		return "is unlike the keys above it, and its row stands apart"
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
	if !e.endsList && !e.hasOddLabel { // in a shuffled list, some key is often the count of those above it
		return shorterBy > 1 || breaksOrder && !t.unsorted && t.count >= manyKeys
	}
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
