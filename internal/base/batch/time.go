package batch

import (
	"cmp"
	"time"

	"gooseneck/internal/base/value"
)

// NewRezoner compiles the conversion of days and wall-clock times to another zone, in which they show the same date and
// time as before. It returns nil if the values need no change, which is always so for instants.
func NewRezoner(from value.Field, to value.Format) (Converter, error) {
	if !from.Type.IsTime() || !from.Holds.IsZoneless() || from.TimeZone == to.TimeZone {
		return nil, nil
	}
	source, sourceErr := from.Clock()
	target, targetErr := to.Clock()
	return infallible(func(v value.Instant) value.Instant {
		if !v.IsFinite() {
			return v
		}
		return target.Showing(source.Wall(v))
	}), cmp.Or(sourceErr, targetErr)
}

// NewKindConverter compiles the change of a field's times to the kind that a format holds. The format's zone decides
// which wall-clock time an instant has. Days and wall-clock times are returned in the machine's zone.
func NewKindConverter(from value.Field, to value.Format) (Converter, error) {
	source, sourceErr := from.Clock()
	target, targetErr := to.Clock()
	machine := value.ClockOf(time.Local)
	return Each(func(v value.Instant) (value.Instant, error) {
		if !v.IsFinite() {
			return v, nil
		}
		if source.IsZoneless() || v.Skipped() != 0 {
			v = target.Showing(source.Wall(v))
		}
		wall := target.Wall(v)
		switch to.Holds {
		case value.Days:
			return machine.Showing(wall.Truncate(24 * time.Hour)), nil
		case value.WallClocks:
			return machine.Showing(wall), nil
		}
		return v.WithOffset(true), v.CheckExists(target)
	}), cmp.Or(sourceErr, targetErr)
}

// millisConverter compiles the conversion of times to their milliseconds since 1970, or of an Integer field back.
func millisConverter(from value.Field) (Converter, error) {
	if !from.Holds.IsZoneless() {
		from.TimeZone = "UTC" // the zone plays no part
	}
	clock, err := from.Clock()
	if from.Type == value.Integer {
		return infallible(clock.AtMillis), err
	}
	return Each(func(v value.Instant) (int64, error) { return clock.Millis(v), v.CheckFinite() }), err
}

// NewFormatterAs compiles the formatter that writes a field's values in another format.
func NewFormatterAs(f value.Field, as value.Format, c value.Conventions) (Formatter, error) {
	rezone, zoneErr := NewRezoner(f, as)
	f.Format = as
	format, err := NewFormatter(f, c)
	if rezone == nil {
		return format, err
	}
	return func(column Column) func([]byte, int) []byte {
		moved, _ := rezone(column) // every time can be moved
		return format(moved)
	}, cmp.Or(zoneErr, err)
}
