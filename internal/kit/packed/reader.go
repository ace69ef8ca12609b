package packed

import (
	"fmt"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
)

// Reader gives a value for each row of a batch.
type Reader struct {
	Field value.Field
	Read  func(*batch.Batch) (batch.Column, error)
}

// Bind returns the reader of a field's values.
func Bind(env *engine.Env, in value.Fields, name string) (Reader, error) {
	ref, err := env.Field(in, name)
	return Reader{ref.Field, ref.Read}, err
}

// BindAs returns the reader of a field's values as another type.
func BindAs(env *engine.Env, in value.Fields, name string, to value.Type) (Reader, error) {
	r, err := Bind(env, in, name)
	if err != nil {
		return r, err
	}
	return r.As(env, to)
}

// Raw returns the reader of a column as it is, lazy or not.
func Raw(in value.Fields, index int) Reader {
	return Reader{in[index], func(b *batch.Batch) (batch.Column, error) { return b.Columns[index], nil }}
}

// As returns the reader that converts r's values to another type. Text is read and written in the format of r.Field.
func (r Reader) As(env *engine.Env, to value.Type) (Reader, error) {
	if r.Field.Type == to {
		return r, nil
	}
	convert, err := batch.NewConverter(r.Field, to, env.Conventions)
	converted := r.through(convert)
	converted.Field.Type = to
	return converted, err
}

// InZoneOf returns the reader whose days and wall-clock times are on the clocks of a format's zone.
func (r Reader) InZoneOf(times value.Format) (Reader, error) {
	rezone, err := batch.NewRezoner(r.Field, times)
	if rezone == nil {
		return r, err
	}
	moved := r.through(rezone)
	moved.Field.TimeZone = times.TimeZone
	return moved, err
}

func (r Reader) through(convert batch.Converter) Reader {
	return Reader{r.Field, func(b *batch.Batch) (batch.Column, error) {
		column, err := r.Read(b)
		if err != nil {
			return nil, err
		}
		column, faults := convert(column)
		if faults != nil {
			return nil, b.Locate(faults[0].Row, fmt.Errorf("field %q: %w", r.Field.Name, faults[0].Err))
		}
		return column, nil
	}}
}

// AsText is As for a value that is to be matched with text. An Integer gives its plain digits, whatever its format.
func (r Reader) AsText(env *engine.Env) (Reader, error) {
	if r.Field.Type == value.Integer {
		r.Field.Format = value.Format{Mask: "0"}
	}
	return r.As(env, value.String)
}
