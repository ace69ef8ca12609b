package compute

import (
	"cmp"
	"maps"
	"slices"

	"gooseneck/internal/base/value"
	"gooseneck/internal/kit/expression"
	"gooseneck/internal/load/kettle"
)

// fixed is a value to put in a field, whose type it takes.
type fixed struct {
	Value  *string `doc:"The value. The default is null."`
	Format string  `doc:"The mask by which it is read. The default is the field's."`
}

func (f fixed) bind(b *expression.Binder, field value.Field) term {
	if f.Value == nil {
		return expression.Null(field.Type)
	}
	field.Mask = cmp.Or(f.Format, field.Mask)
	field.Trim = value.TrimNone
	return b.Parse(*f.Value, field)
}

// readFixed maps a value, a mask and a flag for empty text. The function text copies a tag.
func readFixed(m *kettle.Map, text func(m *kettle.Map, key, tag string), valueTag, maskTag, emptyTag string) {
	m.Cosmetic(valueTag, maskTag)
	if m.On(emptyTag) {
		m.Set("value", "")
	} else {
		text(m, "value", valueTag)
		text(m, "format", maskTag)
	}
}

// target is the settings of an edit to one text field.
type target struct {
	Field string `setting:"required" role:"field" doc:"The text field to read."`
	To    string `doc:"The new field that takes the result. The default is to change the field itself."`
}

func readTarget(m *kettle.Map) {
	m.Literal("field", "in_stream_name")
	m.Text("to", "out_stream_name")
}

// choices lists the names in a table, for a setting that picks from it.
func choices[K ~string, V any](table map[K]V) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		names = append(names, string(name))
	}
	return names
}
