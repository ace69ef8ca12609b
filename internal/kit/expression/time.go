package expression

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
)

// Clocked returns the Function of n arguments that needs the clock of its first one's zone.
func Clocked(n int, on func(clock value.Clock) Function) Function {
	return Of(n, func(b *Binder, args ...Term) Term {
		args = slices.Clone(args)
		if n == 2 && args[0].Field.Type.IsTime() && args[1].Field.Type.IsTime() {
			args[0], args[1] = b.unifyTimes(args[0], args[1])
		}
		clock, err := args[0].Field.Clock()
		if err != nil {
			return b.Fail("%w", err)
		}
		return on(clock).Bind(b, args...)
	})
}

// unifyTimes brings two times to one kind and zone.
func (b *Binder) unifyTimes(left, right Term) (Term, Term) {
	common := value.CommonTimes(left.Field.Format, right.Field.Format)
	left = b.InZoneOf(left, common)
	right = b.InZoneOf(right, common)
	left.Field.Format = common
	return left, right
}

// InZoneOf puts a day or a wall-clock time on the clocks of a format's zone. It leaves any other term alone.
func (b *Binder) InZoneOf(t Term, times value.Format) Term {
	rezone, err := batch.NewRezoner(t.Field, times)
	if err != nil {
		return b.Fail("%w", err)
	}
	if rezone != nil {
		t = b.Apply(t, t.Field.Type, rezone)
		t.Field.TimeZone = times.TimeZone
	}
	return t
}

// Part returns the Function that gives a part of a time.
func Part(part func(wall time.Time) int) Function {
	return Clocked(1, func(clock value.Clock) Function {
		return Try1(func(at value.Instant) (int64, error) { return int64(part(clock.Wall(at))), at.CheckFinite() })
	})
}

// Adding returns the Function of a time and a number of units to add.
func Adding(unit scalar.Unit) Function {
	add := Clocked(2, func(clock value.Clock) Function {
		return Try2(func(at value.Instant, n int64) (value.Instant, error) { return scalar.Add(clock, at, n, unit) })
	})
	if unit >= scalar.Day {
		return add
	}
	return Of(2, func(b *Binder, args ...Term) Term { return withTimeOfDay(add.Bind(b, args...)) })
}

// withTimeOfDay makes a wall-clock time of a day to which less than whole days may have been added.
func withTimeOfDay(t Term) Term {
	if t.Field.Holds == value.Days {
		t.Field.Holds, t.Field.Mask = value.WallClocks, ""
	}
	return t
}

// Spanning returns the Function that measures from one time to another, as clocks show them.
func Spanning(measure func(from, to time.Time) int64) Function {
	return Clocked(2, func(clock value.Clock) Function {
		return Try2(func(from, to value.Instant) (int64, error) {
			return measure(clock.Wall(from), clock.Wall(to)), cmp.Or(from.CheckFinite(), to.CheckFinite())
		})
	})
}

// Counting is Spanning for scalar.Between.
func Counting(unit scalar.Unit) Function {
	return Spanning(func(from, to time.Time) int64 { return scalar.Between(from, to, unit) })
}

// Moving returns the Function that takes a time to another by the clock.
func Moving(move func(wall time.Time) time.Time) Function {
	return Clocked(1, func(clock value.Clock) Function {
		return Pure1(func(at value.Instant) value.Instant {
			if !at.IsFinite() {
				return at
			}
			return clock.Instant(move(clock.Wall(at))).WithOffset(at.HasOffset())
		})
	})
}

func timeFunctions() map[string]Function {
	all := map[string]Function{
		"now": Of(0, func(b *Binder, _ ...Term) Term {
			return literal("now()", value.Timestamp, value.InstantOf(b.Env.Started))
		}),
		"makeDate": Of(3, func(b *Binder, args ...Term) Term {
			clock := value.ClockOf(time.Local)
			return Try3(func(year, month, day int64) (value.Instant, error) {
				const most = 100_000_000
				if max(year, month, day) > most || min(year, month, day) < -most {
					return value.Instant{}, fmt.Errorf("%d, %d and %d are not a year, a month and a day", year, month, day)
				}
				wall := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
				if b.Env.Conventions.AreKettles() {
					return clock.Instant(wall), nil
				}
				return clock.Showing(wall), nil
			}).Bind(b, args...)
		}),
		"monthsBetween": Spanning(scalar.WholeMonths),
		"yearsBetween":  Spanning(func(from, to time.Time) int64 { return scalar.WholeMonths(from, to) / 12 }),
		"daysBetween":   Counting(scalar.Day),
		"secondsBetween": Clocked(2, func(clock value.Clock) Function {
			return Try2(func(from, to value.Instant) (int64, error) {
				return (clock.Millis(to) - clock.Millis(from)) / 1000, cmp.Or(from.CheckFinite(), to.CheckFinite())
			})
		}),
	}
	for name, part := range scalar.Parts() {
		all[name] = Part(part)
	}
	for name, unit := range map[string]scalar.Unit{
		"Second": scalar.Second, "Minute": scalar.Minute, "Hour": scalar.Hour,
		"Day": scalar.Day, "Month": scalar.Month, "Year": scalar.Year,
	} {
		all["add"+name+"s"] = Adding(unit)
		if unit >= scalar.Day {
			all["startOf"+name] = Moving(func(wall time.Time) time.Time { return scalar.Truncate(wall, unit) })
		}
	}
	return all
}
