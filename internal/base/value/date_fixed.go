package value

import (
	"encoding/binary"
	"strings"
)

// fixedLayout reads and writes the usual masks, in which every part has its digits at a known place.
// What it declines is left to the general code.
type fixedLayout struct {
	template string // with zeros for digits
	words    []layoutWord
	// The places of the parts, or absent.
	year, month, day, hour, minute, second, milli uint
	zone                                          *zone
}

// absent is a place past the end of any fixed layout.
const absent = 32

// layoutWord checks eight bytes at once. A text's bytes, exclusive-ored with the template's, leave 0 where a literal
// matches and 0 to 9 for a digit; adding slack carries anything larger into a byte's top bit.
type layoutWord struct {
	at              uint
	template, slack uint64
}

// newFixedLayout returns nil for a mask that has no fixed layout.
func newFixedLayout(m *dateMask) *fixedLayout {
	l := &fixedLayout{year: absent, month: absent, day: absent, hour: absent, minute: absent, second: absent, milli: absent, zone: m.zone}
	places := map[token]*uint{
		{'y', 4, ""}: &l.year, {'M', 2, ""}: &l.month, {'d', 2, ""}: &l.day,
		{'H', 2, ""}: &l.hour, {'m', 2, ""}: &l.minute, {'s', 2, ""}: &l.second, {'S', 3, ""}: &l.milli,
	}
	var slack string
	for _, t := range m.tokens {
		if place := places[t]; place != nil && *place == absent {
			*place = uint(len(l.template))
		} else if t.letter != 0 || strings.ContainsAny(t.literal, "0123456789") {
			return nil
		}
		l.template += t.literal + strings.Repeat("0", t.count)
		slack += strings.Repeat("\x7f", len(t.literal)) + strings.Repeat("\x76", t.count)
	}
	if max(l.year, l.month, l.day) == absent || len(l.template) >= absent {
		return nil
	}
	for at := 0; at < len(slack)-1; at += 7 { // they overlap, so that each pair of digits lies within one
		from := min(at, len(slack)-8)
		l.words = append(l.words, layoutWord{uint(from), load64(l.template[from:]), load64(slack[from:])})
	}
	return l
}

func (l *fixedLayout) parse(text string) (v Instant, ok bool) {
	if l == nil || len(text) != len(l.template) {
		return v, false
	}
	var excess uint64
	var pairs [2 * absent]byte // for each place, the number that the two digits from there make
	for _, w := range l.words {
		x := load64(text[w.at:w.at+8]) ^ w.template
		excess |= x | (x + w.slack)
		binary.LittleEndian.PutUint64(pairs[w.at%absent:], x*10+x>>8)
	}
	pair := func(at uint) int { return int(pairs[at%uint(len(pairs))]) }
	year := pair(l.year)*100 + pair(l.year+2)
	month := pair(l.month)
	day := pair(l.day)
	hour := pair(l.hour)
	minute := pair(l.minute)
	second := pair(l.second)
	if excess&topBits != 0 || year == 0 || !isDate(year, month, day) || hour > 23 || minute > 59 || second > 59 {
		return v, false
	}
	if l.milli != absent {
		v.Nano = int32(atoi(text[l.milli:l.milli+3])) * 1e6
	}
	v.Sec, ok = l.zone.resolve(daysOf(year, month, day)*secondsPerDay + int64(hour*3600+minute*60+second))
	return v, ok
}

// putPair writes a number below 100.
func putPair(text []byte, at, n uint) {
	if at != absent {
		tens := n * 103 >> 10
		binary.LittleEndian.PutUint16(text[at:at+2], uint16(tens|(n-10*tens)<<8)|0x3030)
	}
}

func (l *fixedLayout) append(dst []byte, v Instant) (_ []byte, ok bool) {
	if l == nil {
		return dst, false
	}
	days, seconds := splitDays(v.Sec + int64(l.zone.offsetOf(v)))
	year, month, day := dateOf(days)
	if year < 1 || year > 9999 {
		return dst, false
	}
	dst = append(dst, l.template...)
	text := dst[len(dst)-len(l.template):]
	clock := uint(seconds)
	putPair(text, l.year, uint(year)/100)
	putPair(text, l.year+2, uint(year)%100)
	putPair(text, l.month, uint(month))
	putPair(text, l.day, uint(day))
	putPair(text, l.hour, clock/3600)
	putPair(text, l.minute, clock/60%60)
	putPair(text, l.second, clock%60)
	if l.milli != absent {
		putPair(text, l.milli, uint(v.Nano)/1e7)
		text[l.milli+2] = byte('0' + v.Nano/1e6%10)
	}
	return dst, true
}
