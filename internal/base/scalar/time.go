package scalar

import (
	"fmt"
	"time"

	"gooseneck/internal/base/value"
)

// Unit is a length of time.
type Unit int

// The units. Those from Day up follow the calendar, so a day may have 23 hours.
const (
	Millisecond Unit = iota
	Second
	Minute
	Hour
	Day
	Week
	Month
	Year
	WorkingDay // Monday to Friday
)

const dayMillis = 86_400_000

var unitMillis = []int64{1, 1000, 60_000, 3_600_000, dayMillis, 7 * dayMillis, 31 * dayMillis, 366 * dayMillis, dayMillis}

// Add moves an instant by n units. A month that lacks its day ends on its last.
func Add(clock value.Clock, at value.Instant, n int64, unit Unit) (value.Instant, error) {
	if most := 1_000_000 * unitMillis[Year] / unitMillis[unit]; n > most || n < -most {
		return at, fmt.Errorf("adding %d would move a date by more than a million years", n)
	}
	if !at.IsFinite() {
		return at, nil
	}
	wall := clock.Wall(at)
	switch unit {
	case Day, Week:
		wall = wall.AddDate(0, 0, int(n*unitMillis[unit]/dayMillis))
	case Month:
		wall = AddMonths(wall, int(n))
	case Year:
		wall = AddMonths(wall, int(12*n))
	case WorkingDay:
		wall = addWorkingDays(wall, int(n))
	default:
		millis := n * unitMillis[unit]
		return clock.Add(at, millis/1000, millis%1000*1e6), nil
	}
	if n == 0 { // which must not move the first of two equal wall times to the second
		return at, nil
	}
	if at.Skipped() != 0 {
		return clock.Showing(wall), nil
	}
	return clock.Instant(wall).WithOffset(at.HasOffset()), nil
}

// AddMonths is Add for a wall time.
func AddMonths(wall time.Time, n int) time.Time {
	first := wall.AddDate(0, n, 1-wall.Day())
	return first.AddDate(0, 0, min(wall.Day(), DaysInMonth(first))-1)
}

// DaysInMonth returns the length of a wall time's month.
func DaysInMonth(wall time.Time) int { return wall.AddDate(0, 1, -wall.Day()).Day() }

// IsWorkingDay reports whether a wall time lies between Monday and Friday.
func IsWorkingDay(wall time.Time) bool { return wall.Weekday()%time.Saturday != 0 }

func addWorkingDays(wall time.Time, n int) time.Time {
	step := 1
	if n < 0 {
		step, n = -1, -n
	}
	weeks := max(n-1, 0) / 5
	wall = wall.AddDate(0, 0, 7*step*weeks)
	for n -= 5 * weeks; n > 0; {
		if wall = wall.AddDate(0, 0, step); IsWorkingDay(wall) {
			n--
		}
	}
	return wall
}

// WorkingDays counts those among so many days in a row, of which first is the earliest.
func WorkingDays(first time.Time, days int64) int64 {
	count := days / 7 * 5
	for i := range int(days % 7) {
		if IsWorkingDay(first.AddDate(0, 0, i)) {
			count++
		}
	}
	return count
}

// Between counts the whole units from one wall time to another. Months and years are counted by their numbers alone,
// so that December to January is one of each. Working days are counted back from the later time.
func Between(from, to time.Time, unit Unit) int64 {
	millis := to.UnixMilli() - from.UnixMilli()
	switch {
	case unit == Year:
		return int64(to.Year() - from.Year())
	case unit == Month:
		return int64(12*(to.Year()-from.Year()) + int(to.Month()-from.Month()))
	case unit == WorkingDay && millis < 0:
		days := (dayMillis - 1 - millis) / dayMillis
		return -WorkingDays(to, days)
	case unit == WorkingDay:
		days := (millis + dayMillis - 1) / dayMillis
		return WorkingDays(to.AddDate(0, 0, 1-int(days)), days)
	}
	return millis / unitMillis[unit]
}

// WholeMonths counts the months that have passed in full, as for an age.
func WholeMonths(from, to time.Time) int64 {
	if to.Before(from) {
		return -WholeMonths(to, from)
	}
	months := Between(from, to, Month)
	if to.Day() < from.Day() {
		months--
	}
	return months
}

// Truncate returns the start of the second, minute, hour, day, month or year that a wall time lies in.
func Truncate(wall time.Time, unit Unit) time.Time {
	switch unit {
	case Year:
		return time.Date(wall.Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	case Month:
		return time.Date(wall.Year(), wall.Month(), 1, 0, 0, 0, 0, time.UTC)
	}
	return wall.Truncate(time.Duration(unitMillis[unit]) * time.Millisecond)
}

// Parts gives the parts of a wall time by name. Months, and weekdays from Sunday, count from 1.
func Parts() map[string]func(wall time.Time) int {
	return map[string]func(time.Time) int{
		"year": time.Time.Year, "day": time.Time.Day, "dayOfYear": time.Time.YearDay, "week": value.WeekOfYear,
		"hour": time.Time.Hour, "minute": time.Time.Minute, "second": time.Time.Second,
		"quarter": func(t time.Time) int { return int(t.Month()+2) / 3 },
		"month":   func(t time.Time) int { return int(t.Month()) },
		"weekday": func(t time.Time) int { return int(t.Weekday()) + 1 },
		"isoYear": func(t time.Time) int { year, _ := t.ISOWeek(); return year },
		"isoWeek": func(t time.Time) int { _, week := t.ISOWeek(); return week },
	}
}
