package generate

import (
	"cmp"
	"context"
	"errors"
	"time"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/pause"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "generate_rows", Title: "Generate rows", Category: "Input", Source: true, MakesEmpty: true,
		Doc: "Gives the same row a number of times, or at intervals until the run is stopped.",
		Example: `
- name: three
  generate_rows:
    count: 3
    fields: [{name: status, value: new}]`,
		New: func() engine.Step { return new(generateRows) },
	})
	kettle.RegisterStep("RowGenerator", "generate_rows", func(m *kettle.Map) {
		readConstants(m)
		m.Cosmetic("limit", "interval_in_ms", "row_time_field", "last_time_field") // those of the other mode
		if !m.On("never_ending") {
			m.TextOr("count", "limit", "-1")
			return
		}
		m.Set("forever", true)
		m.SetNode("interval", setting.Text(cmp.Or(m.Get("interval_in_ms"), "0")+"ms"))
		m.Literal("time_field", "row_time_field")
		m.Literal("previous_time_field", "last_time_field")
	})
}

type generateRows struct {
	Fields            []constant    `doc:"The fields of the row. It may have none."`
	Count             int64         `default:"1" doc:"How many rows to give."`
	Forever           bool          `doc:"Gives rows until the run is stopped, whatever count says."`
	Interval          time.Duration `default:"5s" doc:"With forever, the pause between rows."`
	TimeField         string        `doc:"With forever, a Date field for the time of the row. It comes first."`
	PreviousTimeField string        `doc:"With forever, a Date field for the time of the row before."`

	row       *batch.Batch
	batchRows int
}

func (s *generateRows) Bind(env *engine.Env, _ value.Fields) (value.Fields, error) {
	var times value.Fields
	for _, name := range []string{s.TimeField, s.PreviousTimeField} {
		if name != "" {
			times = append(times, value.NewField(name, value.Date))
		}
	}
	switch {
	case s.Count < 0:
		return nil, errors.New("count must be 0 or more")
	case times != nil && !s.Forever:
		return nil, errors.New("time_field and previous_time_field need forever; for the time of a row, use get_system_info")
	}
	fields, row, err := constantRow(s.Fields, env.Conventions)
	s.row, s.batchRows = row, env.BatchRows
	return value.Fields{}.With(append(times, fields...)...), err
}

func (s *generateRows) Run(ctx context.Context, port *engine.Port) error {
	if s.Forever {
		return s.tick(ctx, port)
	}
	full := s.row.Repeat(0, int(min(s.Count, int64(s.batchRows))))
	for left := s.Count; left > 0; left -= int64(full.Len) {
		if err := port.Emit(ctx, full.Slice(0, int(min(left, int64(full.Len))))); err != nil {
			return err
		}
	}
	return nil
}

func (s *generateRows) tick(ctx context.Context, port *engine.Port) error {
	for previous := batch.Nulls(value.Date, 1); ; {
		now := batch.Of(value.InstantOf(time.Now()).WholeMillis())
		times := batch.New(1)
		if s.TimeField != "" {
			times = times.Append(now)
		}
		if s.PreviousTimeField != "" {
			times = times.Append(previous)
		}
		if err := port.Emit(ctx, times.Append(s.row.Columns...)); err != nil {
			return err
		}
		if err := pause.Sleep(ctx, s.Interval); err != nil {
			return err
		}
		previous = now
	}
}
