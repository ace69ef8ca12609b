package engine

import (
	"maps"
	"slices"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/value"
)

// Replay selects the part of an interrupted pipeline that is to run again. Package replay works out when that is safe.
type Replay struct {
	// Inputs names the steps that have stored their own copy of their input, and gives its fields. Only those steps and
	// the steps that they feed run.
	Inputs map[string]value.Fields
	// Earlier has the results of the steps that do not run again, for each of their copies.
	Earlier map[string][]StepResult
}

// Has reports whether a step is to use its stored input. A nil Replay has no steps.
func (r *Replay) Has(step string) bool {
	if r == nil {
		return false
	}
	_, found := r.Inputs[step]
	return found
}

// Steps returns the names of the steps that run.
func (r *Replay) Steps(file *flow.Pipeline) map[string]bool {
	steps := file.Downstream(slices.Collect(maps.Keys(r.Inputs))...)
	for name := range r.Inputs {
		steps[name] = true
	}
	return steps
}

// IsReplayed reports whether the step is to use its stored input.
func (e *Env) IsReplayed() bool { return e.file.options.Replay.Has(e.Name) }
