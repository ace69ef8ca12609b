package routing

import (
	"context"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/expression"
	"gooseneck/internal/kit/formula"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "filter_java", Title: "Filter rows by Java", Category: "Flow",
		Doc: "Works like `filter_rows`, with a condition in Java, as in Kettle's Java Filter. It accepts the same Java as `compute`.",
		Example: `
- csv_input: customers.csv
- filter_java: country.equals("Mexico")`,
		New: func() engine.Step { return new(filterJava) },
	})
	kettle.RegisterStep("JavaFilter", "filter_java", func(m *kettle.Map) {
		m.Text("condition", "condition")
		m.Step("if_true", "send_true_to")
		m.Step("if_false", "send_false_to")
	})
}

type filterJava struct {
	Condition *formula.Java `setting:"required,short" doc:"The test of each row. Variables are pasted into it."`
	IfTrue    string        `role:"target" doc:"The step that takes the rows that pass. The default is the next step."`
	IfFalse   string        `role:"target" doc:"The step that takes the rows that fail. With none they are dropped."`

	filter filterRows
}

func (s *filterJava) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	binder := &expression.Binder{Env: env, Fields: in, Loose: true, SeesEmpty: true} // as in compute, so that 7 / 2 is 3
	s.filter = filterRows{IfTrue: s.IfTrue, IfFalse: s.IfFalse, test: s.Condition.Bind(binder, new(value.Boolean))}
	return in, binder.Err()
}

func (s *filterJava) Map(ctx context.Context, in *batch.Batch) (engine.Result, error) {
	return s.filter.Map(ctx, in)
}
