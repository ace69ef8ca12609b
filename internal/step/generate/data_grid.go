// Package generate holds the steps that make rows, or add fields, out of their own settings and the surroundings.
package generate

import (
	"context"
	"fmt"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "data_grid", Title: "Data grid", Category: "Input", Source: true, MakesEmpty: true,
		Doc: "Gives the rows that are written in its settings.",
		Example: `
- name: people
  data_grid:
    fields: [{name: id, type: Integer}, name]
    rows:
      - [1, Ana]
      - [2, null]`,
		New: func() engine.Step { return new(dataGrid) },
	})
	kettle.RegisterStep("DataGrid", "data_grid", readDataGrid)
}

type dataGrid struct {
	Fields []value.Field `doc:"The fields. A name alone is a String."`
	Rows   [][]*string   `doc:"The rows, each a list of values in the order of the fields. Values missing at the end are null."`

	rows      *batch.Batch
	batchRows int
}

func (s *dataGrid) Bind(env *engine.Env, _ value.Fields) (value.Fields, error) {
	for i, row := range s.Rows {
		if len(row) > len(s.Fields) {
			return nil, fmt.Errorf("row %d has %d values for %d fields; put quotes around a value that holds a comma",
				i+1, len(row), len(s.Fields))
		}
	}
	s.rows = batch.New(len(s.Rows))
	s.batchRows = env.BatchRows
	for i, field := range s.Fields {
		field = env.Conventions.AsRead(field)
		s.Fields[i] = field
		parse, err := batch.NewParser(field, env.Conventions)
		if err != nil {
			return nil, fmt.Errorf("field %q: %w", field.Name, err)
		}
		column, faults := parse(s.texts(i))
		if faults != nil {
			return nil, flow.AtRow(fmt.Errorf("row %d, field %q: %w", faults[0].Row+1, field.Name, faults[0].Err))
		}
		s.rows.Columns = append(s.rows.Columns, column)
	}
	return value.Fields{}.With(s.Fields...), nil
}

func (s *dataGrid) texts(field int) *batch.Strings {
	var texts batch.Strings
	for _, row := range s.Rows {
		if field < len(row) && row[field] != nil {
			texts.Append(*row[field])
		} else {
			texts.AppendNull()
		}
	}
	return &texts
}

func (s *dataGrid) Run(ctx context.Context, port *engine.Port) error {
	for from := 0; from < s.rows.Len; from += s.batchRows {
		if err := port.Emit(ctx, s.rows.Slice(from, min(from+s.batchRows, s.rows.Len))); err != nil {
			return err
		}
	}
	return nil
}

func readDataGrid(m *kettle.Map) {
	m.List("fields", "fields/field", (*kettle.Map).Field)
	m.Cosmetic("data", "fields/field/set_empty_string", "fields/field/field_null_if") // read below, if there are cells
	fields := m.Each("fields/field")
	for _, line := range m.Each("data/line") {
		row := setting.ListOf()
		items := line.Each("item")
		for i, field := range fields {
			var cell *setting.Node
			if field.On("set_empty_string") {
				cell = setting.Text("")
			} else if i < len(items) {
				cell = readCell(items[i], field)
			}
			row.Items = append(row.Items, cell)
		}
		m.Append("rows", row)
	}
}

// readCell returns nil for null.
func readCell(item, field *kettle.Map) *setting.Node {
	text := item.Get(".")
	switch {
	case text == "" || text != field.Get("field_null_if"):
		return item.TextValue(".")
	case item.Emptiness().KeepsKettlesEmpty():
		return item.LiteralNode("")
	}
	return nil
}
