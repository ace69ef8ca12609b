package engine

import (
	"context"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/parallel"
)

// EntryRun is one execution of a job's entry. The caller calls Start, then Execute or Do, and then End.
type EntryRun struct {
	Entry Entry
	Env   *Env
	Job   *Job

	spec        *EntrySpec
	diagnostics diagnostics
	incomplete  bool // its settings could not be decoded
}

// PrepareEntry decodes an entry with the variables that the job has at this moment.
func (j *Job) PrepareEntry(model *flow.Step) *EntryRun {
	j.mu.Lock()
	scope := j.scope.Clone()
	j.mu.Unlock()
	spec := LookupEntry(model.Type)
	run := &EntryRun{Entry: spec.New(), Job: j, spec: spec, diagnostics: newDiagnostics(j.model)}
	r := j.newResolver(&run.diagnostics, model, scope)
	r.decode(model.Settings, run.Entry)
	run.incomplete = r.incomplete
	run.Env = j.newEnv(model, scope, j.entryLog(model.Name))
	run.Env.databases = r.databases
	run.Env.lifetime = new(lifetime)
	return run
}

// Traits returns what the entry says of itself.
func (r *EntryRun) Traits() Traits {
	traits := traitsOf(r.Entry, r.Env)
	traits.SafeToRepeat = traits.SafeToRepeat || r.spec.Harmless
	return traits
}

// Assign sets variables for this execution alone.
func (r *EntryRun) Assign(all Assignments) {
	for _, a := range all {
		a.applyTo(r.Env.Vars)
	}
}

// Start tells the watches that the entry starts.
func (r *EntryRun) Start() { r.Job.watches.entryStart(r.Env.model) }

// Execute runs the entry.
func (r *EntryRun) Execute(ctx context.Context, previous Outcome) Outcome {
	return r.Do(ctx, previous, func(outcome *Outcome) (bool, error) { return r.Entry.Execute(ctx, r.Env, outcome) })
}

// Do runs work in place of the entry's Execute, unless its settings are at fault. It logs and counts an error.
func (r *EntryRun) Do(ctx context.Context, outcome Outcome, work func(*Outcome) (bool, error)) Outcome {
	if !r.spec.KeepsErrors {
		outcome.Lines = nil
	}
	ok := false
	err := r.diagnostics.problems.Err()
	if err == nil {
		err = parallel.CatchPanic(func() (err error) {
			ok, err = work(&outcome)
			return err
		})
	}
	err = r.Env.lifetime.end(ctx, err)
	outcome.OK = ok
	if err != nil {
		r.Env.Log.Error(r.Env.Vars.Secrets.Mask(err.Error()))
		outcome.fail()
	}
	outcome.AddFiles(r.Env.stepResult().Files...)
	return outcome
}

// End tells the watches the entry's outcome. It returns that outcome, as a failure if one of them has failed.
func (r *EntryRun) End(ctx context.Context, outcome Outcome) Outcome {
	return r.Job.watches.entryEnd(ctx, r.Env.model, outcome, r.Env.Log)
}
