package script

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dop251/goja"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
)

func timeFunctionsOfJava() map[string]native {
	const dayAndTime = "(int,int,int)(int,int,int,int,int)(int,int,int,int,int,int)"
	const zoneAndLocale = "()(TimeZone)(Locale)(TimeZone,Locale)"
	return map[string]native{
		"java.util.Date()":       func(call) any { return now() },
		"java.util.Date(number)": func(c call) any { return c.millis(0) },
		"java.util.Date" + dayAndTime: func(c call) any {
			parts := partsOf(time.Time{})
			parts.setFrom(c, 1900)
			return c.clock.Instant(parts.wall())
		},
		"java.util.Calendar.getInstance" + zoneAndLocale: newCalendar,
		"java.util.GregorianCalendar" + zoneAndLocale:    newCalendar,
		"java.util.GregorianCalendar" + dayAndTime:       newCalendarAt,
		"java.util.TimeZone.getDefault()":                func(call) any { return timeZone("") },
		"java.util.TimeZone.getTimeZone(text)": func(c call) any {
			zone := timeZone(cmp.Or(c.text(0), "GMT"))
			zone.clock(c) // which refuses an unknown name, where Java would take GMT
			return zone
		},
		"java.util.Locale(String)(String,String)": func(c call) any {
			return locale(strings.TrimSuffix(strings.ToLower(c.text(0))+"_"+strings.ToUpper(c.textOr(1, "")), "_"))
		},
		"java.util.Locale.getDefault()": func(call) any { return locale("en_US") },
		"java.text.SimpleDateFormat()(String)(String,Locale)": func(c call) any {
			format := &dateFormat{Mask: c.textOr(0, shortDate), Locale: c.textOr(1, ""), Lenient: true}
			c.dateCodec(value.Format(*format))
			return format
		},
	}
}

func now() value.Instant { return value.InstantOf(time.Now()).WholeMillis() }

func timeConstants() map[string]any {
	all := map[string]any{}
	for name, tag := range map[string]locale{
		"ENGLISH": "en", "US": "en_US", "UK": "en_GB", "ROOT": "", "FRENCH": "fr", "FRANCE": "fr_FR",
		"GERMAN": "de", "GERMANY": "de_DE", "ITALIAN": "it", "ITALY": "it_IT",
	} {
		all["java.util.Locale."+name] = tag
	}
	constants := map[string]int{"DATE": dayOfMonth}
	for number, field := range calendarFields {
		constants[field.name] = number
	}
	for month := time.January; month <= time.December; month++ {
		constants[strings.ToUpper(month.String())] = int(month) - 1
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		constants[strings.ToUpper(day.String())] = int(day) + 1
	}
	for name, number := range constants {
		all["java.util.Calendar."+name], all["java.util.GregorianCalendar."+name] = number, number
	}
	return all
}

// javaDate is a java.util.Date, as which a script sees a Date field.
type javaDate struct {
	settable
	// zoneless is set for a day or a wall-clock time, and for what is worked out from one. Every day then has 24 hours.
	zoneless bool
}

// clock returns the clock on which the date is moved.
func (d *javaDate) clock(c call) value.Clock {
	if d.zoneless {
		return c.clock.Zoneless()
	}
	return c.clock
}

// isZoneless reports whether a script's value is a day or a wall-clock time.
func isZoneless(v goja.Value) bool {
	date, ok := unwrap(v).(*javaDate)
	return ok && date.zoneless
}

// dateOf gives a time to a script. Any other value, and an error, pass through.
func dateOf(v any, zoneless bool) any {
	at, ok := v.(value.Instant)
	if !ok || !at.IsFinite() {
		return v
	}
	return &javaDate{settable{at: at}, zoneless}
}

// moved gives the date that move makes of the first argument, which keeps its kind of time.
func (c call) moved(move func(clock value.Clock, at value.Instant) (value.Instant, error)) any {
	date := javaDate{zoneless: isZoneless(c.arg(0))}
	return dateOf(try(move(date.clock(c), c.instant(0))), date.zoneless)
}

func (d *javaDate) String() string { return javaText(value.Date, d.read()) }

func javaText[T any](t value.Type, v T) string {
	format, _ := batch.JavaFormatter(value.NewField("", t)) // a plain form always compiles
	return format.Texts(batch.Of(v)).Values[0]
}

func (*javaDate) methods() map[string]native {
	table := map[string]func(*javaDate, call) any{
		"getTime()":       func(d *javaDate, c call) any { return c.millisOf(d.read()) },
		"setTime(long)":   func(d *javaDate, c call) any { d.settable = settable{at: c.millis(0)}; return nil },
		"clone()":         func(d *javaDate, _ call) any { return new(*d) },
		"before(Date)":    func(d *javaDate, c call) any { return d.read().Compare(c.instant(0)) < 0 },
		"after(Date)":     func(d *javaDate, c call) any { return d.read().Compare(c.instant(0)) > 0 },
		"compareTo(Date)": func(d *javaDate, c call) any { return d.read().Compare(c.instant(0)) },
		"equals(Object)": func(d *javaDate, c call) any {
			other, ok := instantOf(c.arg(0))
			return ok && other.Compare(d.read()) == 0
		},
		"getTimezoneOffset()": func(d *javaDate, c call) any { return (d.at.Sec - c.clock.Wall(d.read()).Unix()) / 60 },
	}
	for name, part := range map[string]struct{ field, first int }{
		"Year": {yearField, 1900}, "Month": {monthField, 0}, "Date": {dayOfMonth, 0}, "Day": {dayOfWeek, 1},
		"Hours": {hourOfDay, 0}, "Minutes": {minuteField, 0}, "Seconds": {secondField, 0},
	} {
		get := func(wall time.Time) int { return partsOf(wall).values[part.field] }
		table["get"+name+"()"] = func(d *javaDate, c call) any { return get(c.clock.Wall(d.read())) - part.first }
		table["set"+name+"(int)"] = func(d *javaDate, c call) any {
			to := int(c.whole(0)) + part.first
			if d.parts == nil && to == get(c.clock.Wall(d.at)) { // so a time that the clocks show twice stays the one that it was
				return nil
			}
			d.change(c.clock, d.clock(c), func(p *timeParts) {
				p.set(part.field, to)
				p.carryMonths()
			})
			return nil
		}
	}
	delete(table, "setDay(int)") // which Java lacks
	return javaMethodsOf(table)
}

// calendar is a java.util.Calendar, whose weeks are those of the United States.
type calendar struct {
	settable
	zone timeZone
	// partsZone is the zone in which the parts were last worked out. After setTimeZone, Java's set starts from those.
	partsZone timeZone
	locale    locale
	zoneless  bool // it was set to a day or a wall-clock time
}

// clock returns the clock on which the calendar is moved.
func (k *calendar) clock(c call) value.Clock {
	if k.isZoneless() {
		return c.clock.Zoneless()
	}
	return k.zone.clock(c)
}

func (k *calendar) isZoneless() bool { return k.zoneless && k.zone == "" }

func (k *calendar) String() string { return javaText(value.Date, k.at) }

func newCalendar(c call) any {
	k := &calendar{settable: settable{at: now()}}
	for _, arg := range c.args {
		switch v := unwrap(arg).(type) {
		case timeZone:
			k.zone, k.partsZone = v, v
		case locale:
			k.locale = v
		}
	}
	return k
}

// newCalendarAt makes a calendar whose parts about weeks have no value yet.
func newCalendarAt(c call) any {
	parts := new(timeParts)
	parts.setFrom(c, 0)
	if hour := parts.values[hourOfDay]; hour >= 12 && hour < 24 {
		parts.values[halfOfDay] = 1
	}
	return &calendar{settable: settable{c.clock.Instant(parts.wall()), parts}}
}

// field reads the first argument as the number of a field.
func (k *calendar) field(c call) int {
	number := int(c.whole(0))
	if _, known := calendarFields[number]; !known {
		c.throw(fmt.Errorf("field %d of Calendar is not supported; %s", number, cure))
	}
	return number
}

// checkWeeks refuses what depends on the day on which a locale starts its weeks.
func (k *calendar) checkWeeks(c call, dependsOnWeeks bool) {
	if dependsOnWeeks && k.locale != "" && k.locale != "en" && k.locale != "en_US" {
		c.throw(fmt.Errorf("the weeks of locale %s are not supported; use isoWeek in a compute step", k.locale))
	}
}

// wall gives what the calendar shows, which settles its parts.
func (k *calendar) wall(c call) time.Time {
	k.partsZone = k.zone
	return k.zone.clock(c).Wall(k.read())
}

func (k *calendar) moveTo(at value.Instant) any {
	k.settable, k.partsZone = settable{at: at}, k.zone
	return nil
}

func (k *calendar) set(c call, set func(*timeParts)) any {
	k.change(k.partsZone.clock(c), k.clock(c), set)
	return nil
}

func (k *calendar) add(c call) any {
	field, amount := k.field(c), c.whole(1)
	if amount == 0 { // which in Java leaves the parts unsettled
		return nil
	}
	if field != yearField && field != monthField {
		at, err := scalar.Add(k.clock(c), k.at, amount, calendarFields[field].unit)
		c.throw(err)
		return k.moveTo(at)
	}
	// Java adds years and months by setting parts, which a later set goes on from.
	from := k.wall(c)
	moved, err := scalar.Add(value.ClockOf(time.UTC), value.InstantOf(from), amount, calendarFields[field].unit)
	c.throw(err)
	year, month, day := moved.In(time.UTC).Date()
	return k.set(c, func(p *timeParts) {
		p.set(yearField, year)
		p.set(monthField, int(month)-1)
		if day != from.Day() {
			p.set(dayOfMonth, day)
		}
	})
}

func (*calendar) methods() map[string]native {
	return javaMethodsOf(map[string]func(*calendar, call) any{
		"getTime()":         func(k *calendar, _ call) any { return dateOf(k.instant(), k.isZoneless()) },
		"getTimeInMillis()": func(k *calendar, c call) any { return c.millisOf(k.instant()) },
		"getTimeZone()":     func(k *calendar, _ call) any { return k.zone },
		"clone()":           func(k *calendar, _ call) any { return new(*k) },
		"setTime(Date)": func(k *calendar, c call) any {
			k.zoneless = isZoneless(c.arg(0))
			return k.moveTo(c.instant(0))
		},
		"setTimeInMillis(long)": func(k *calendar, c call) any {
			k.zoneless = false
			return k.moveTo(c.millis(0))
		},
		"setTimeZone(TimeZone)": func(k *calendar, c call) any {
			k.zone = c.timeZone()
			if k.parts == nil {
				return nil
			}
			return k.set(c, func(*timeParts) {}) // parts that have been set and not read now stand in the new zone
		},
		"get(int)": func(k *calendar, c call) any {
			k.checkWeeks(c, k.field(c) == weekOfYear)
			return partsOf(k.wall(c)).values[k.field(c)]
		},
		"set(int,int)": func(k *calendar, c call) any {
			field := k.field(c)
			k.checkWeeks(c, field == weekOfYear || field == dayOfWeek)
			return k.set(c, func(p *timeParts) { p.set(field, int(c.whole(1))) })
		},
		"set(int,int,int)(int,int,int,int,int)(int,int,int,int,int,int)": func(k *calendar, c call) any {
			return k.set(c, func(p *timeParts) { p.setFrom(c, 0) })
		},
		"add(int,int)": (*calendar).add,
		"getActualMaximum(int)": func(k *calendar, c call) any {
			wall := k.zone.clock(c).Wall(k.at)
			switch k.field(c) {
			case dayOfMonth:
				return scalar.DaysInMonth(wall)
			case dayOfYear:
				return time.Date(wall.Year(), time.December, 31, 0, 0, 0, 0, time.UTC).YearDay()
			}
			return fmt.Errorf("getActualMaximum of %s is not supported; %s", calendarFields[k.field(c)].name, cure)
		},
	})
}

// instant gives the calendar's time, which settles the parts only if some have been set.
func (k *calendar) instant() value.Instant {
	if k.parts != nil {
		k.partsZone = k.zone
	}
	return k.read()
}

// timeZone is a java.util.TimeZone, by its name. The empty one is the machine's.
type timeZone string

func (z timeZone) String() string { return cmp.Or(string(z), time.Local.String()) }

func (z timeZone) clock(c call) value.Clock {
	location, err := value.Format{TimeZone: string(z)}.Zone()
	c.throw(err)
	return value.ClockOf(location)
}

func (c call) timeZone() timeZone { return unwrap(c.arg(0)).(timeZone) }

func (timeZone) methods() map[string]native {
	return javaMethodsOf(map[string]func(timeZone, call) any{
		"getID()":         func(z timeZone, _ call) any { return javaString(z.String()) },
		"getOffset(long)": func(z timeZone, c call) any { return z.clock(c).Wall(c.millis(0)).UnixMilli() - c.whole(0) },
	})
}

// millis reads an argument that counts milliseconds since 1970.
func (c call) millis(i int) value.Instant {
	if !parameters["long"](c.arg(i)) {
		c.throw(fmt.Errorf("%s is not a number of milliseconds", c.text(i)))
	}
	return value.InstantOfMillis(c.whole(i)).WithOffset(c.tookInstant)
}

// locale is a java.util.Locale.
type locale string

func (l locale) String() string           { return string(l) }
func (locale) methods() map[string]native { return nil }

// dateFormat is a java.text.SimpleDateFormat.
type dateFormat value.Format

func (f *dateFormat) String() string { return f.Mask }

func (f *dateFormat) format(c call, at value.Instant) any {
	return javaString(c.formatDate(at, value.Format(*f)))
}

func (*dateFormat) methods() map[string]native {
	return javaMethodsOf(map[string]func(*dateFormat, call) any{
		"format(Date)":          func(f *dateFormat, c call) any { return f.format(c, c.instant(0)) },
		"format(number)":        func(f *dateFormat, c call) any { return f.format(c, c.millis(0)) },
		"parse(String)":         func(f *dateFormat, c call) any { return try(c.dateCodec(value.Format(*f)).Parse(c.text(0))) },
		"toPattern()":           func(f *dateFormat, _ call) any { return javaString(f.Mask) },
		"setLenient(boolean)":   func(f *dateFormat, c call) any { f.Lenient = c.boolean(0); return nil },
		"setTimeZone(TimeZone)": func(f *dateFormat, c call) any { f.TimeZone = string(c.timeZone()); return nil },
		"applyPattern(String)": func(f *dateFormat, c call) any {
			c.dateCodec(value.Format{Mask: c.text(0)})
			f.Mask = c.text(0)
			return nil
		},
	})
}
