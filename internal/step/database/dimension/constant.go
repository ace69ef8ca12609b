package dimension

import (
	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/kit/dbstep"
)

// constant gives the cell of one value for a column.
func constant[T any](l *dbstep.Link, c *db.Column, t value.Type, v T) ([]byte, error) {
	convert, err := l.Conn.NewValueConverter(constantField(l.Conn.Config, t), c)
	if err != nil {
		return nil, err
	}
	return []byte(convert(batch.Of(v)).Values[0]), nil
}

// constantField gives the field of a value that the step makes itself.
func constantField(config db.Config, t value.Type) value.Field {
	f := value.NewField("", t)
	f.TimeZone = constantZone(config)
	return f
}

// constantZone names the zone in which a step writes the times that it makes itself. UTC never repeats an hour.
func constantZone(config db.Config) string {
	if config.LocalTimes {
		return ""
	}
	return "UTC"
}
