package dimension

import (
	"time"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
)

// dateSource gives each row a date.
type dateSource struct {
	read   func(*batch.Batch) batch.Column
	format value.Format // tells which of the dates are instants
	zone   *time.Location
}

// newDateSource reads the named field, or without a name gives the start of the run.
func newDateSource(env *engine.Env, config db.Config, in value.Fields, name string) (source dateSource, err error) {
	if name == "" {
		source.format = value.Format{TimeZone: constantZone(config), Holds: value.Instants}
		source.read = func(b *batch.Batch) batch.Column {
			// It has whole seconds, since a column might round a fraction up, into the future.
			return batch.Of(value.InstantOf(env.Started.Truncate(time.Second))).Repeat(0, b.Len)
		}
	} else {
		ref, err := env.Field(in, name)
		if err != nil {
			return source, err
		}
		convert, err := batch.NewConverter(ref.Field, value.Timestamp, env.Conventions)
		if err != nil {
			return source, err
		}
		source.format = value.Format{TimeZone: ref.Field.TimeZone, Holds: ref.Field.Holds}
		source.read = func(b *batch.Batch) batch.Column {
			values, _ := ref.Try(b)
			dates, _ := convert(values) // what does not convert is null, and is refused as such
			return dates
		}
	}
	source.zone, err = source.format.Zone()
	return source, err
}

// inClockOrder prepares an instant for a column that has no zone. When clocks are put back they show an hour twice, and
// a later change would be stored with an earlier time. So the whole second run of that hour is pressed into the last
// second of the first, where its instants keep their order. All other times stay as the clocks showed them.
func inClockOrder(at value.Instant, zone *time.Location) value.Instant {
	t := at.In(zone)
	start, end := t.ZoneBounds()
	if repeated := putBackBy(start); t.Sub(start) < repeated {
		fraction := t.Sub(start) / (repeated / time.Second)
		return value.InstantOf(start.Add(fraction - time.Second))
	}
	if putBackBy(end) > 0 && end.Sub(t) < time.Second {
		return value.InstantOf(end.Add(-time.Second))
	}
	return at
}

// putBackBy returns how far the clocks go back at a change of a zone's offset. It is 0 for any other change, or none.
func putBackBy(change time.Time) time.Duration {
	if change.IsZero() {
		return 0
	}
	_, before := change.Add(-time.Second).Zone()
	_, after := change.Zone()
	return time.Duration(max(0, before-after)) * time.Second
}
