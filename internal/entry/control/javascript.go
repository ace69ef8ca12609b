package control

import (
	"context"

	"gooseneck/internal/engine"
	"gooseneck/internal/kit/script"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "javascript", Title: "JavaScript", Category: "Conditions", KeepsErrors: true,
		Doc: "Runs a [script](scripts.md), and succeeds if its last value is true. " +
			"It sees the outcome of the entry before, and clears its errors.",
		Example: `
- javascript: parent_job.setVariable('YEAR', new Date().getFullYear()); errors == 0`,
		New: func() engine.Entry { return new(javascript) },
	})
	kettle.RegisterEntry("EVAL", "javascript", func(m *kettle.Map) {
		m.Text("script", "script")
		_, _ = script.ReadKettle(m, "script") // as in Kettle, one that does not parse fails when its turn comes
	})
}

type javascript struct {
	Script string `setting:"short" role:"verbatim" doc:"The script."`
}

// Traits implements engine.Describer.
func (j *javascript) Traits(*engine.Env) engine.Traits {
	source, err := script.Parse("script", j.Script)
	if err != nil {
		return engine.Traits{SafeToRepeat: true} // it fails before it does anything
	}
	return engine.Traits{SafeToRepeat: !source.Writes(), Defines: source.FirstArguments("setVariable")}
}

func (j *javascript) Execute(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (bool, error) {
	previous := *outcome
	outcome.Errors = 0
	source, err := script.Parse("script", j.Script)
	if err == nil {
		err = source.Check()
	}
	if err != nil {
		return false, err
	}
	return script.Decide(ctx, env, source, previous)
}
