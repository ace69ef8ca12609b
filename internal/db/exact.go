package db

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/value"
)

var (
	errWouldRound  = errors.New("has more decimals than the column keeps; widen the column, or round the value first")
	errFinerTime   = errors.New("is a finer time than the column keeps; widen the column, or round the time first")
	errNanoseconds = errors.New("is a finer time than a microsecond, which is the finest that a column keeps; " +
		"cut it first, as copy --cut-nanoseconds does for Parquet")
)

var clockPattern = lazy.Regexp(`\d+:[\d:.]+`)

// NewLossCheck compiles the check that a column keeps all of each value. It gives nil where there is nothing to check.
func (c *Conn) NewLossCheck(f value.Field, column *Column) ValueCheck {
	return c.roundingCheck(f, column).And(c.offsetCheck(f, column))
}

// offsetCheck is for a field of times that does not say what it holds, so that only its values can show that they are instants.
func (c *Conn) offsetCheck(f value.Field, column *Column) ValueCheck {
	isZoneless := c.kindFor(f, column) == KindTimestamp && !c.Traits().DynamicTypes
	if !f.Type.IsTime() || f.Holds != "" || f.TimeZone != "" || !isZoneless || c.Config.LocalTimes {
		return nil
	}
	return checkEach(column, func(v value.Instant) (string, error) {
		if v.HasOffset() {
			return "a time with an offset from UTC", errors.New("would lose it; give the field holds: instant, and a new table")
		}
		return "", nil
	})
}

// roundingCheck finds the decimals and times that a column would round. A Number has no exact decimals, so only a column of whole
// numbers refuses one.
func (c *Conn) roundingCheck(f value.Field, column *Column) ValueCheck {
	hasFixedScale := column.Kind == KindInteger || column.Kind == KindDecimal && column.Exact
	step := max(column.Resolution, time.Microsecond)
	isCoarse := step > time.Microsecond
	hasNanoseconds := f.Declared == nil || f.Declared.Scale > 6
	mayBeFiner := (column.Kind == KindTimestamp || column.Kind == KindInstant) && hasNanoseconds
	switch d := f.Declared; {
	case c.Traits().DynamicTypes && f.Type.IsTime() && hasNanoseconds:
		return checkEach(column, func(v value.Instant) (string, error) {
			if v.IsFinite() && v.Nano%1000 != 0 {
				return v.In(time.UTC).Format(ExactClock), errNanoseconds
			}
			return "", nil
		})
	case c.Traits().DynamicTypes, d != nil && d.Native == column.Type && strings.HasPrefix(c.Traits().Server, d.Product):
	case f.Type == value.BigNumber && hasFixedScale:
		if d != nil && d.Class == value.ClassDecimal && d.Size > 0 && d.Scale <= column.Scale {
			return nil
		}
		return checkEach(column, func(v apd.Decimal) (string, error) {
			if int(-v.Exponent) > column.Scale && decimalsOf(v.Text('f')) > column.Scale {
				return v.Text('f'), errWouldRound
			}
			return "", nil
		})
	case f.Type == value.Number && column.Kind == KindInteger:
		return checkEach(column, func(v float64) (string, error) {
			if v != math.Trunc(v) {
				return fmt.Sprint(v), errWouldRound
			}
			return "", nil
		})
	case f.Type == value.String && column.Kind == KindDate:
		return checkEach(column, func(text string) (string, error) {
			if clock := clockPattern().FindString(text); strings.Trim(clock, "0:.") != "" {
				return value.Quote(text), errFinerTime
			}
			return "", nil
		})
	case f.Type == value.String && (hasFixedScale || isCoarse):
		digits := column.Scale
		if isCoarse {
			digits = column.decimalsOfSeconds()
		}
		return checkEach(column, func(text string) (string, error) {
			if decimalsOf(text) > max(0, digits) {
				return value.Quote(text), errWouldRound
			}
			return "", nil
		})
	case f.Type == value.String && column.Resolution == 0 && column.Kind >= KindTime && column.Kind <= KindInstant,
		f.Type == value.String && column.Resolution == time.Microsecond:
		return checkEach(column, func(text string) (string, error) {
			if decimalsOf(text) > 6 {
				return value.Quote(text), errNanoseconds
			}
			return "", nil
		})
	case f.Type.IsTime() && f.Holds != value.Days && (isCoarse || mayBeFiner || column.Kind == KindDate):
		zone, _ := f.Zone() // making the converter has checked it
		return checkEach(column, func(v value.Instant) (string, error) {
			at := v.In(zone)
			hasClock := at.Hour() != 0 || at.Minute() != 0 || at.Second() != 0 || at.Nanosecond() != 0
			isRounded := column.Kind == KindDate && hasClock || time.Duration(at.Nanosecond())%step != 0
			switch {
			case !v.IsFinite() || !isRounded:
				return "", nil
			case isCoarse || column.Kind == KindDate:
				return at.Format(ExactClock), errFinerTime
			}
			return at.Format(ExactClock), errNanoseconds
		})
	}
	return nil
}

// decimalsOf counts the digits after the point in a number or a time, but for zeros at their end. A number with an exponent counts
// as if it were written out.
func decimalsOf(text string) int {
	if strings.ContainsAny(text, "eE") {
		if number, _, err := apd.NewFromString(strings.TrimSpace(text)); err == nil {
			number.Reduce(number)
			return max(0, int(-number.Exponent))
		}
	}
	_, fraction, _ := strings.Cut(text, ".")
	rest := strings.TrimLeft(fraction, "0123456789")
	return len(strings.TrimRight(fraction[:len(fraction)-len(rest)], "0"))
}
