package script

import (
	"time"

	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
)

// The parts of a time, as java.util.Calendar numbers them.
const (
	yearField = iota + 1
	monthField
	weekOfYear
	weekOfMonth
	dayOfMonth
	dayOfYear
	dayOfWeek
	_
	halfOfDay
	hourOfHalf
	hourOfDay
	minuteField
	secondField
	millisecondField
	fieldCount
)

// calendarFields are the parts that scripts can name, and the units in which they are added to.
var calendarFields = map[int]struct {
	name string
	unit scalar.Unit
}{
	yearField: {"YEAR", scalar.Year}, monthField: {"MONTH", scalar.Month}, weekOfYear: {"WEEK_OF_YEAR", scalar.Week},
	dayOfMonth: {"DAY_OF_MONTH", scalar.Day}, dayOfYear: {"DAY_OF_YEAR", scalar.Day}, dayOfWeek: {"DAY_OF_WEEK", scalar.Day},
	hourOfHalf: {"HOUR", scalar.Hour}, hourOfDay: {"HOUR_OF_DAY", scalar.Hour}, minuteField: {"MINUTE", scalar.Minute},
	secondField: {"SECOND", scalar.Second}, millisecondField: {"MILLISECOND", scalar.Millisecond},
}

// timeParts is a time whose parts are being set. Java lets them be out of range until the time is read, so setting the
// month to February and then the day to 1 never passes through March.
type timeParts struct {
	values [fieldCount]int
	// ages says which parts were set last, since those decide the day and the hour. 0 is a part that has no value.
	ages   [fieldCount]int
	newest int
	nanos  int // below the millisecond, which a Timestamp field has
}

func partsOf(wall time.Time) timeParts {
	year, month, day := wall.Date()
	hour, minute, second := wall.Clock()
	weekday := int(wall.Weekday())
	p := timeParts{newest: 1, nanos: wall.Nanosecond() % 1e6, values: [fieldCount]int{
		yearField: year, monthField: int(month) - 1, dayOfMonth: day, dayOfYear: wall.YearDay(), dayOfWeek: weekday + 1,
		weekOfYear: value.WeekOfYear(wall), weekOfMonth: (day+5-weekday)/7 + 1, halfOfDay: hour / 12, hourOfHalf: hour % 12,
		hourOfDay: hour, minuteField: minute, secondField: second, millisecondField: wall.Nanosecond() / 1e6,
	}}
	for number := range p.ages {
		p.ages[number] = p.newest
	}
	return p
}

func (p *timeParts) set(field, to int) {
	p.newest++
	p.values[field], p.ages[field] = to, p.newest
}

// setFrom sets a year, a month from 0, a day and as much of a time of day as there are arguments for.
func (p *timeParts) setFrom(c call, firstYear int) {
	for i, field := range []int{yearField, monthField, dayOfMonth, hourOfDay, minuteField, secondField}[:len(c.args)] {
		p.set(field, int(c.whole(i)))
	}
	p.values[yearField] += firstYear
}

// carryMonths moves whole years from the month to the year, as Date does at once and Calendar does not.
func (p *timeParts) carryMonths() {
	first := time.Date(p.values[yearField], time.Month(p.values[monthField]+1), 1, 0, 0, 0, 0, time.UTC)
	p.values[yearField], p.values[monthField] = first.Year(), int(first.Month())-1
}

// ageOfPair is that of two parts that count only together.
func (p *timeParts) ageOfPair(a, b int) int {
	if p.ages[a] == 0 || p.ages[b] == 0 {
		return 0
	}
	return max(p.ages[a], p.ages[b])
}

// wall resolves the parts as a lenient GregorianCalendar of the United States does.
func (p *timeParts) wall() time.Time {
	v := p.values
	month := time.Month(v[monthField] + 1)
	day := v[dayOfMonth]
	dayInWeek := func(month time.Month, week int) int {
		first := time.Date(v[yearField], month, 1, 0, 0, 0, 0, time.UTC)
		return 1 - int(first.Weekday()) + 7*(week-1) + ((v[dayOfWeek]-1)%7+7)%7
	}
	inMonth := p.ageOfPair(weekOfMonth, dayOfWeek)
	inYear := p.ageOfPair(weekOfYear, dayOfWeek)
	switch newest := max(p.ages[dayOfMonth], p.ages[dayOfYear], inMonth, inYear); {
	case newest == p.ages[dayOfMonth]:
	case newest == inMonth && p.ages[weekOfMonth] >= p.ages[weekOfYear]:
		day = dayInWeek(month, v[weekOfMonth])
	case newest == p.ages[dayOfYear]:
		month, day = time.January, v[dayOfYear]
	default:
		month = time.January
		day = dayInWeek(time.January, v[weekOfYear])
	}
	hour := v[hourOfDay]
	if p.ages[hourOfHalf] > p.ages[hourOfDay] {
		hour = 12*v[halfOfDay] + v[hourOfHalf]
	}
	return time.Date(v[yearField], month, day, hour, v[minuteField], v[secondField], v[millisecondField]*1e6+p.nanos, time.UTC)
}

// settable is a time of which a script can set parts.
type settable struct {
	at    value.Instant
	parts *timeParts // those that give at, or nil if it has been read since they were set
}

func (s *settable) read() value.Instant {
	s.parts = nil
	return s.at
}

// change applies set to the parts, which are those that the clock from shows unless some have been set already.
func (s *settable) change(from, to value.Clock, set func(*timeParts)) {
	if s.parts == nil {
		s.parts = new(partsOf(from.Wall(s.at)))
	} else {
		s.parts = new(*s.parts) // a copy, since a clone may share them
	}
	set(s.parts)
	if s.at.HasOffset() {
		s.at = keepingOffset(to, s.at, s.parts.wall())
	} else {
		s.at = to.Instant(s.parts.wall())
	}
}
