package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "abort", Title: "Abort", Category: "Flow",
		Doc: "Stops the whole run when more rows reach it than it tolerates. On an error hop it keeps a Delete from starting.",
		Example: `
- rows_from_result:
- abort: {message: Too many bad rows, tolerate: 10}`,
		New: func() engine.Step { return new(abort) },
	})
	kettle.RegisterStep("Abort", "abort", func(m *kettle.Map) {
		m.Text("message", "message")
		m.Int("tolerate", "row_threshold", 0)
		m.Flag("log_rows", "always_log_rows")
		m.NotFlag("quietly", "abort_with_error", true)
		m.Enum("quietly", "abort_option", map[string]string{"ABORT": "true", "ABORT_WITH_ERROR": "false", "SAFE_STOP": "false"})
		m.Set("stop_input", strings.EqualFold(m.Get("abort_option"), "SAFE_STOP"))
	})
}

type abort struct {
	Message   string `setting:"short" role:"message" doc:"What to say when it stops the run."`
	Tolerate  int    `doc:"How many rows may pass first."`
	LogRows   bool   `doc:"Logs the rows that pass."`
	Quietly   bool   `setting:"advanced" doc:"Stops the run without failing it. Unfinished files and transactions are still dropped."`
	StopInput bool   `doc:"Only stops the steps that read input, each after its next batch. The rows that are under way pass, and the run ends well."`

	env  *engine.Env
	seen int
}

func (s *abort) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	s.env = env
	if s.Quietly && s.StopInput {
		return nil, errors.New("quietly drops the rows that are under way, and stop_input finishes them; give only one")
	}
	return in, nil
}

func (s *abort) Run(ctx context.Context, port *engine.Port) error {
	for b, err := range port.In.Batches(ctx) {
		if err != nil {
			return err
		}
		passing := min(b.Len, max(s.Tolerate-s.seen, 0))
		if s.LogRows {
			s.log(port.In.Fields, b.Slice(0, passing), s.seen, "was written")
		}
		s.seen += passing
		if err := port.Emit(ctx, b.Slice(0, passing)); err != nil {
			return err
		}
		if passing == b.Len {
			continue
		}
		if s.LogRows || !s.env.HidesValues() {
			s.log(port.In.Fields, b.Slice(passing, passing+1), s.seen, "causes the abort")
		}
		message := cmp.Or(s.Message, fmt.Sprintf("Aborting after having seen %d rows.", s.seen+1))
		if s.StopInput {
			s.env.Log.Warn(s.env.Vars.Secrets.Mask(message))
			s.env.StopInput()
			return passRest(ctx, port, b.Slice(passing, b.Len))
		}
		if s.Quietly {
			s.env.Log.Warn(s.env.Vars.Secrets.Mask(message))
			return engine.ErrStopped
		}
		return b.Locate(passing, errors.New(message))
	}
	return nil
}

// passRest passes on some rows, and then all that are still to come.
func passRest(ctx context.Context, port *engine.Port, rows *batch.Batch) error {
	if err := port.Emit(ctx, rows); err != nil {
		return err
	}
	return batch.Visit(port.In.Batches(ctx), func(b *batch.Batch) error { return port.Emit(ctx, b) })
}

func (s *abort) log(fields value.Fields, b *batch.Batch, before int, what string) {
	for row, err := range child.Each([]engine.Rows{{Fields: fields, Batch: b}}, s.env.Conventions) {
		if err != nil {
			s.env.Log.Warn(err.Error())
			return
		}
		values := make([]string, len(fields))
		for i := range values {
			values[i] = "[" + shown(fields, row, i) + "]"
		}
		before++
		s.env.Log.Log(context.Background(), kettlelog.LevelMinimal,
			s.env.Vars.Secrets.Mask(fmt.Sprintf("Row nr %d %s: %s", before, what, strings.Join(values, ", "))))
	}
}
