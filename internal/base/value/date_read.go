package value

import (
	"fmt"
	"strings"
)

// parts holds what a text said for each letter of a mask. The offset from UTC is under Z, and nanoseconds under S.
type parts struct {
	given     uint64
	values    ['z' - 'A' + 1]int32
	shortYear bool // under yy
	cutYear   bool // fewer digits than yyyy asks for
}

func (p *parts) set(letter byte, n int) {
	p.given |= 1 << (letter - 'A')
	p.values[letter-'A'] = int32(n)
}

func (p *parts) has(letter byte) bool { return p.given&(1<<(letter-'A')) != 0 }

func (p *parts) get(letter byte, fallback int) int {
	if p.has(letter) {
		return int(p.values[letter-'A'])
	}
	return fallback
}

func (p *parts) hasHour() bool { return p.has('H') || p.has('k') || p.has('K') || p.has('h') }

// parse reads the start of a text, and returns the rest.
func (m *dateMask) parse(text string) (v Instant, rest string, err error) {
	var p parts
	rest = text
	for i, t := range m.tokens {
		ok := false
		if t.letter == 0 {
			rest, ok = strings.CutPrefix(rest, t.literal)
		} else {
			abuts := i+1 < len(m.tokens) && m.tokens[i+1].isNumeric()
			rest, ok = m.scanPart(&p, t, rest, abuts)
		}
		if !ok {
			return v, "", fmt.Errorf("%s does not have the format %s; correct the value or the field's format",
				Quote(text), Quote(m.source))
		}
	}
	if p.cutYear && !p.has('G') && !m.takesShortYears {
		return v, "", fmt.Errorf("%s has a year of fewer than four digits, which the format %s does not allow; write the year in full, "+
			"or put yy in the format", Quote(text), Quote(m.source))
	}
	wall := m.wall(&p)
	if start := m.centuryStart; p.shortYear && wall < InstantOf(start).Sec+int64(m.zone.offsetAt(start.Unix())) {
		year := byte('Y')
		if p.has('y') {
			year = 'y'
		}
		p.set(year, p.get(year, 0)+100)
		wall = m.wall(&p)
	}
	if !m.lenient && !m.agrees(&p, momentOf(wall)) {
		return v, "", fmt.Errorf("%s is no real date or time in the format %s; correct the value or the field's format",
			Quote(text), Quote(m.source))
	}
	nanos := int32(p.get('S', 0))
	if p.has('Z') && !m.ignoresOffsets {
		return Instant{Sec: wall - int64(p.get('Z', 0)), Nano: nanos}, rest, nil
	}
	v, err = m.onClock(text, wall, nanos, p.hasHour())
	return v, rest, err
}

// onClock returns the value of a text that names no zone.
func (m *dateMask) onClock(text string, wall int64, nanos int32, hasHour bool) (Instant, error) {
	sec, exists := m.zone.resolve(wall)
	switch {
	case exists:
	case m.keepsSkipped:
		return m.zone.skipped(wall, nanos), nil
	case hasHour && !m.lenient:
		return Instant{}, fmt.Errorf("%s is a time that the clocks skipped in this time zone; "+
			"set time_zone to the zone of the data, such as UTC", Quote(text))
	}
	return Instant{Sec: sec, Nano: nanos}, nil
}

// scanPart reads what one letter stands for. A number that abuts the next has as many digits as the mask has letters.
func (m *dateMask) scanPart(p *parts, t token, text string, abuts bool) (rest string, ok bool) {
	rest = strings.TrimLeft(text, " \t")
	letter, n := t.letter, 0
	l := m.locale
	switch {
	case t.isNumeric():
		digits := leadingDigits(rest)
		if abuts {
			digits = min(digits, t.count-(len(text)-len(rest)))
		}
		if digits <= 0 || digits > 9 {
			return "", false
		}
		n, ok = m.interpret(p, t, rest[:digits])
		rest = rest[digits:]
	case letter == 'G':
		n, rest, ok = scanWord(rest, l.eras)
	case letter == 'a':
		n, rest, ok = scanWord(rest, l.halves)
	case letter == 'E':
		n, rest, ok = scanWord(rest, l.weekdays[0], l.weekdays[1])
	case letter == 'M' || letter == 'L':
		n, rest, ok = scanWord(rest, l.months[0], l.months[1], l.loneMonths[0], l.loneMonths[1])
		n++
	case letter == 'X':
		n, rest, ok = scanOffset(rest)
		letter = 'Z'
	default:
		n, rest, ok = m.zone.scanName(rest)
		letter = 'Z'
	}
	if letter == 'L' {
		letter = 'M'
	}
	p.set(letter, n)
	return rest, ok
}

func (m *dateMask) interpret(p *parts, t token, digits string) (n int, ok bool) {
	n = atoi(digits)
	switch {
	case t.letter == 'S' && m.fractions:
		return int(nanosOf(digits)), true
	case t.letter == 'S': // even leniently, or microseconds would add minutes
		return n * 1e6, n < 1000
	case t.letter|' ' == 'y' && t.count <= 2 && len(digits) == 2:
		p.shortYear = true
		first := m.centuryStart.Year()
		return first + floorMod(n-first, 100), true
	case t.letter|' ' == 'y' && t.count > 2:
		p.cutYear = len(digits) < 4
	}
	return n, true
}

// nanosOf reads the digits of a fraction of a second.
func nanosOf(digits string) int32 {
	digits = digits[:min(len(digits), 9)]
	return int32(atoi(digits)) * int32(powersOfTen[9-len(digits)])
}

// wall returns the parts as seconds since 1970 on a wall clock. Parts that are too large roll over.
func (m *dateMask) wall(p *parts) int64 {
	hour := p.get('K', p.get('h', 0))
	if hour == 12 && p.has('h') {
		hour = 0
	}
	hour = p.get('H', p.get('k', hour+12*p.get('a', 0)))
	if hour == 24 && p.has('k') {
		hour = 0
	}
	return m.days(p)*secondsPerDay + int64(hour)*3600 + int64(p.get('m', 0))*60 + int64(p.get('s', 0))
}

func (m *dateMask) days(p *parts) int64 {
	year := p.get('y', p.get('Y', 1970))
	if p.get('G', 1) == 0 {
		year = 1 - year
	}
	months := p.get('M', 1) + 11
	first := daysOf(year+months/12-1, months%12+1, 1)
	weekday := p.get('E', p.get('u', m.locale.firstDay))
	inWeek := func(start int64, week int) int64 {
		return start + 7*int64(week-1) + int64(floorMod(weekday-weekdayOf(start), 7))
	}
	switch {
	case p.has('d') && (p.has('M') || !p.has('D')):
		return first + int64(p.get('d', 1)-1)
	case p.has('D'):
		return daysOf(year, 1, p.get('D', 1))
	case p.has('w'):
		return inWeek(m.locale.start(daysOf(p.get('Y', year), 1, 1)), p.get('w', 1))
	case p.has('W'):
		return inWeek(m.locale.start(first), p.get('W', 1))
	case p.has('F') || p.has('E') || p.has('u'):
		return inWeek(first, p.get('F', 1))
	}
	return first
}

// agrees reports whether every part, written back from the result, is what the text said.
func (m *dateMask) agrees(p *parts, at moment) bool {
	for _, letter := range []byte("GyYMwWDdFEuaHkKhms") {
		if !p.has(letter) {
			continue
		}
		meant := letter
		if letter == 'Y' && !p.has('w') && !p.has('y') { // with no week, YYYY is a slip for yyyy
			meant = 'y'
		} else if letter == 'y' && p.has('w') && !p.has('d') && !p.has('D') {
			meant = 'Y'
		}
		if m.number(meant, at) != p.get(letter, 0) {
			return false
		}
	}
	return true
}
