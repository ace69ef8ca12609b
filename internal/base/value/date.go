package value

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"gooseneck/internal/base/lazy"
)

// Instants compiles the codec of a field whose type t is Date or Timestamp.
func (c Conventions) Instants(t Type, f Format) (Codec[Instant], error) {
	const isoMask = "yyyy-MM-dd HH:mm:ss"
	mask := cmp.Or(f.Mask, c.DateFormat)
	if t == Timestamp {
		mask = cmp.Or(f.Mask, c.TimestampFormat)
	}
	if day, ok := strings.CutSuffix(mask, OptionalClock); ok && day != "" {
		return c.daysWithOptionalClock(t, f, day)
	}
	m, err := c.compileDateMask(cmp.Or(mask, isoMask), t, f)
	if err != nil {
		return Codec[Instant]{}, err
	}
	d := &dateFormat{mask: m, fixed: newFixedLayout(m), t: t, holds: f.Holds,
		isStrict: f.Strict, takesInfinity: !f.Lenient && !c.AreKettles()}
	if mask == "" {
		return Codec[Instant]{Parse: d.parseISO, Append: d.appendISO}, nil
	}
	if t == Timestamp {
		d.jdbc, err = c.compileDateMask(isoMask, t, f)
	}
	return Codec[Instant]{Parse: d.parse, Append: d.append}, err
}

// OptionalClock may follow the mask of a day. It adds the time of day to each value that is not at midnight.
const OptionalClock = "[ HH:mm:ss]"

func (c Conventions) daysWithOptionalClock(t Type, f Format, dayMask string) (Codec[Instant], error) {
	f.Mask = dayMask
	days, dayErr := c.Instants(t, f)
	f.Mask += " HH:mm:ss"
	times, timeErr := c.Instants(t, f)
	clock, clockErr := f.Clock()
	return Codec[Instant]{
		Parse: func(text string) (Instant, error) {
			if v, err := times.Parse(text); err == nil {
				return v, nil
			}
			return days.Parse(text)
		},
		Append: func(dst []byte, v Instant) []byte {
			if !v.IsFinite() || v.Nano == 0 && clock.Wall(v).Unix()%secondsPerDay == 0 {
				return days.Append(dst, v)
			}
			return appendFraction(times.Append(dst, v), v.Nano)
		},
	}, cmp.Or(dayErr, timeErr, clockErr)
}

// WithOptionalClock returns the mask of a day field, changed to show the time of day of a value that has one.
func WithOptionalClock(mask string) string {
	tokens, _ := tokenise(mask) // compiling the mask reports its faults
	switch {
	case mask == DayMask || mask == "":
		return "" // ISO 8601 does that already
	case hasLetter(tokens, "HkKh"):
		return mask
	}
	return mask + OptionalClock
}

// dateFormat is how one field's times are read and written.
type dateFormat struct {
	t             Type
	holds         TimeKind
	isStrict      bool
	takesInfinity bool
	mask          *dateMask
	fixed         *fixedLayout // nil if the mask has none
	jdbc          *dateMask    // the form in which a Timestamp is read whatever its mask says
}

func (d *dateFormat) parse(text string) (Instant, error) {
	if v, ok := d.fixed.parse(text); ok {
		return v, nil
	}
	v, rest, err := d.mask.parse(text)
	if err == nil && rest == "" {
		return v, nil
	}
	if end, ok := parseInfinity(text); ok && d.takesInfinity {
		return end, nil
	}
	if d.jdbc != nil && leadingDigits(text) == 4 {
		other, fraction, otherErr := d.jdbc.parse(text)
		if other.Nano, fraction = scanFraction(fraction); otherErr == nil && fraction == "" {
			return other, nil
		}
	}
	if err == nil && !d.mask.drops(TrimRight.Apply(rest)) {
		err = fmt.Errorf("%s goes on after the format %s ends, with %s; add that part to the format",
			Quote(text), Quote(d.mask.source), Quote(rest))
	}
	if nanos, _ := scanFraction(rest); err == nil && d.isStrict && nanos != 0 {
		v.Nano, err = d.fitFraction(text, nanos)
	}
	return v, err
}

// drops reports whether the text after a date may be ignored: a fraction of whole seconds, or the time of a day.
func (m *dateMask) drops(rest string) bool {
	if rest == "" {
		return true
	}
	if last := len(m.tokens) - 1; last >= 0 && m.tokens[last].letter == 's' {
		_, rest = scanFraction(rest)
		return rest == ""
	}
	if hasLetter(m.tokens, "HkKh") {
		return false
	}
	_, _, rest, ok := scanClock(rest)
	if _, after, hasOffset := scanOffset(strings.TrimPrefix(rest, " ")); hasOffset {
		rest = after
	} else if _, after, hasHalf := scanWord(strings.TrimPrefix(rest, " "), m.locale.halves); hasHalf {
		rest = after
	}
	return ok && rest == ""
}

func (d *dateFormat) append(dst []byte, v Instant) []byte {
	if written, ok := d.fixed.append(dst, v); ok {
		return written
	}
	switch {
	case !v.IsFinite():
		return append(dst, v.Word()...)
	case d.holds != "" && d.mask.source == DayMask: // the mask alone would drop the era
		return d.appendDistant(dst, v, false)
	}
	return d.mask.append(dst, v)
}

// DayMask is the mask of the days that a database gives.
const DayMask = "yyyy-MM-dd"

// appendISO writes a day alone, a wall-clock time with its fraction, and an instant with its offset too.
func (d *dateFormat) appendISO(dst []byte, v Instant) []byte {
	written, ok := d.fixed.append(dst, v)
	hasOffset := d.holds.includesInstant(v)
	switch {
	case !v.IsFinite():
		return append(dst, v.Word()...)
	case !ok || hasOffset && d.mask.zone.offsetOf(v)%60 != 0:
		return d.appendDistant(dst, v, hasOffset)
	case d.holds == Days && v.Nano == 0 && bytes.HasSuffix(written, []byte(" 00:00:00")):
		return written[:len(written)-len(" 00:00:00")]
	case hasOffset:
		return appendOffset(appendFraction(written, v.Nano), d.mask.zone.offsetOf(v), 3)
	}
	return appendFraction(written, v.Nano)
}

// appendDistant writes a year before 1 or after 9999 as PostgreSQL does. It writes an instant in UTC, since the offsets of
// local mean times have seconds, which ISO 8601 lacks.
func (d *dateFormat) appendDistant(dst []byte, v Instant, hasOffset bool) []byte {
	at := v.In(d.mask.zone.location)
	if hasOffset {
		at = at.UTC()
	}
	dst = at.AppendFormat(appendPadded(dst, max(at.Year(), 1-at.Year()), 4), "-01-02")
	if d.mask.source != DayMask {
		dst = at.AppendFormat(dst, " 15:04:05.999999999")
	}
	if hasOffset {
		dst = append(dst, "+00:00"...)
	}
	if at.Year() < 1 {
		dst = append(dst, " BC"...)
	}
	return dst
}

func appendFraction(dst []byte, nanos int32) []byte {
	if nanos == 0 {
		return dst
	}
	return bytes.TrimRight(appendPadded(append(dst, '.'), int(nanos), 9), "0")
}

// These match the texts that are not ISO 8601 and get a message of their own.
var (
	yearLast  = lazy.Regexp(`^\d\d?[-/.]\d\d?[-/.]\d\d`)
	serialDay = lazy.Regexp(`^\d{5}([.,]\d+)?$`)
)

// parseISO reads a date that starts with its year, then perhaps a time, a fraction and an offset.
func (d *dateFormat) parseISO(text string) (Instant, error) {
	if v, ok := d.fixed.parse(text); ok {
		return v, nil
	}
	rest, isBC := strings.CutSuffix(text, " BC")
	days, rest, ok := scanDate(rest, isBC)
	clock, nanos, rest, hasClock := scanClock(rest)
	offset, hasOffset := 0, false
	if hasClock && rest != "" {
		offset, rest, hasOffset = scanOffset(strings.TrimPrefix(rest, " "))
	}
	if !ok && d.takesInfinity {
		if end, isInfinite := parseInfinity(text); isInfinite {
			return end, nil
		}
	}
	switch {
	case ok && rest == "":
	case strings.HasPrefix(text, ZeroDate.Word()):
		return Instant{}, fmt.Errorf("%s is MySQL's zero date, not a %s; name it in null_if, or read the field as a String",
			Quote(text), d.t)
	case serialDay().MatchString(text):
		return Instant{}, fmt.Errorf("%s is not a %s, but may be a spreadsheet's count of days; "+
			"format the column as dates there, and save the file again", Quote(text), d.t)
	case yearLast().MatchString(text):
		return Instant{}, fmt.Errorf("%s does not say which part is the day and which the month; "+
			"give the field a format such as dd/MM/yyyy or MM/dd/yyyy", Quote(text))
	default:
		return Instant{}, fmt.Errorf("%s is not a %s such as 2024-02-29 or 2024-02-29 13:05:09; "+
			"correct the value, or give the field a format", Quote(text), d.t)
	}
	wall := days*secondsPerDay + int64(clock)
	nanos, err := d.fitFraction(text, nanos)
	if err != nil {
		return Instant{}, err
	}
	if hasOffset && !d.mask.ignoresOffsets {
		return Instant{Sec: wall - int64(offset), Nano: nanos}.WithOffset(true), nil
	}
	return d.mask.onClock(text, wall, nanos, hasClock)
}

// fitFraction returns as much of a fraction of a second as the type holds. Cutting it would make a key match nothing,
// so a strict field refuses that.
func (d *dateFormat) fitFraction(text string, nanos int32) (int32, error) {
	switch {
	case d.t != Date || nanos%1e6 == 0:
		return nanos, nil
	case d.isStrict:
		return 0, fmt.Errorf("%s is finer than the milliseconds that a Date holds; make the field a Timestamp", Quote(text))
	}
	return nanos - nanos%1e6, nil
}

// scanPair reads a mark and one or two digits.
func scanPair(text string, mark byte) (n int, rest string, ok bool) {
	switch {
	case len(text) < 2 || text[0] != mark || !isDigit(text[1]):
		return 0, text, false
	case len(text) == 2 || !isDigit(text[2]):
		return int(text[1] - '0'), text[2:], true
	}
	return atoi(text[1:3]), text[3:], true
}

// scanDate reads yyyy-MM-dd or yyyy/MM/dd. With hyphens the year may have up to seven digits, as in PostgreSQL.
func scanDate(text string, isBC bool) (days int64, rest string, ok bool) {
	n := leadingDigits(text)
	if n < 4 || n > 7 || len(text) < n+4 || text[n] != '-' && (text[n] != '/' || n > 4) {
		return 0, text, false
	}
	month, rest, _ := scanPair(text[n:], text[n])
	day, rest, _ := scanPair(rest, text[n])
	year := atoi(text[:n])
	if isBC {
		year = 1 - year
	}
	if isDate(year, month, day) {
		return daysOf(year, month, day), rest, true
	}
	return 0, text, false
}

// scanClock reads a T or a blank, then HH:mm, then perhaps seconds and a fraction.
func scanClock(text string) (clock int, nanos int32, rest string, ok bool) {
	if text == "" || text[0] != 'T' && text[0] != ' ' {
		return 0, 0, text, false
	}
	hour, rest, _ := scanPair(text, text[0])
	minute, rest, ok := scanPair(rest, ':')
	second, rest, hasSecond := scanPair(rest, ':')
	if !ok || hour > 23 || minute > 59 || second > 59 {
		return 0, 0, text, false
	}
	if hasSecond {
		nanos, rest = scanFraction(rest)
	}
	return hour*3600 + minute*60 + second, nanos, rest, true
}

// scanFraction reads a decimal mark and digits, if they are there.
func scanFraction(text string) (nanos int32, rest string) {
	if len(text) < 2 || text[0] != '.' && text[0] != ',' || !isDigit(text[1]) {
		return 0, text
	}
	end := 1 + leadingDigits(text[1:])
	return nanosOf(text[1:end]), text[end:]
}
