package batch

import (
	"cmp"
	"time"

	"gooseneck/internal/base/value"
)

// NewRezoner compiles what moves days and wall-clock times to the clocks of another zone, so that they read as before.
// It gives nil where the values need no change, as instants never do.
func NewRezoner(from value.Field, to value.Format) (Converter, error) {
	if !from.Type.IsTime() || !from.Holds.IsZoneless() || from.TimeZone == to.TimeZone {
		return nil, nil
	}
	source, sourceErr := from.Clock()
	target, targetErr := to.Clock()
	return always(func(v value.Instant) value.Instant {
		if !v.IsFinite() {
			return v
		}
		return target.Showing(source.Wall(v))
	}), cmp.Or(sourceErr, targetErr)
}

// NewKindConverter compiles the change of a field's times to the kind that a format holds. Instants and what clocks show
// meet in the format's zone. Days and wall-clock times come out on the machine's clocks.
func NewKindConverter(from value.Field, to value.Format) (Converter, error) {
	source, sourceErr := from.Clock()
	meeting, meetingErr := to.Clock()
	machine := value.ClockOf(time.Local)
	return Each(func(v value.Instant) (value.Instant, error) {
		if !v.IsFinite() {
			return v, nil
		}
		if source.IsZoneless() || v.Skipped() != 0 {
			v = meeting.Showing(source.Wall(v))
		}
		wall := meeting.Wall(v)
		switch to.Holds {
		case value.Days:
			return machine.Showing(wall.Truncate(24 * time.Hour)), nil
		case value.WallClocks:
			return machine.Showing(wall), nil
		}
		return v.WithOffset(true), v.CheckExists(meeting)
	}), cmp.Or(sourceErr, meetingErr)
}

// millisConverter compiles the conversion of times to their milliseconds since 1970, or of an Integer field back.
func millisConverter(from value.Field) (Converter, error) {
	if !from.Holds.IsZoneless() {
		from.TimeZone = "UTC" // the zone plays no part
	}
	clock, err := from.Clock()
	if from.Type == value.Integer {
		return always(clock.AtMillis), err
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
