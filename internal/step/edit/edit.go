// Package edit holds the steps that work inside the text of a field: they cut, split, join, replace, recase and match it.
// Package text reads and writes text files.
package edit

import (
	"gooseneck/internal/base/value"
	"gooseneck/internal/kit/assign"
	"gooseneck/internal/kit/expression"
	"gooseneck/internal/load/kettle"
)

type (
	term   = expression.Term
	binder = expression.Binder
)

// target is the settings of an edit to one text field.
type target struct {
	Field string `setting:"required" role:"field" doc:"The text field to read."`
	To    string `doc:"The new field that takes the result. The default is to change the field itself."`
}

func readTarget(m *kettle.Map) {
	m.Literal("field", "in_stream_name")
	m.Text("to", "out_stream_name")
}

// put writes a text to a new field, or else back to the one that it came from.
func put(list *assign.List, from term, to string, length int, t term) {
	if to == "" {
		list.Replace(from.Field.Name, from.Field, t)
		return
	}
	field := value.NewField(to, value.String)
	field.Length = length
	list.Add(field, t)
}
