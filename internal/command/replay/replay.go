// Package replay finishes a pipeline that was interrupted, where that is safe. The resume command and the workers both use it.
//
// Once a delete has begun, the sources of its pipeline may give other rows, so the pipeline cannot simply run again. But each
// Delete step has stored its input. A replay starts from those steps, and runs only the steps that they feed.
package replay

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
)

// Progress is what is known of the interrupted attempt.
type Progress struct {
	// Deletes has, by step, the deletes that are to start from their stored input.
	Deletes map[string]Delete
	// Ended has, by step and then by copy, the results of the steps that are known to have succeeded.
	Ended map[string]map[int]engine.StepResult
}

// Delete is a Delete step that has stored its input.
type Delete struct {
	Fields     value.Fields // of that input
	PassedRows bool         // it may have passed rows on to later steps
}

// UnsafeError names the steps that keep a pipeline from being finished.
type UnsafeError struct {
	Steps  []string
	Reason string
}

func (e *UnsafeError) Error() string { return NameSteps(e.Steps) + " " + e.Reason }

// NameSteps lists steps for a message.
func NameSteps(names []string) string {
	phrases := make([]string, len(names))
	for i, name := range names {
		phrases[i] = fmt.Sprintf("the step %q", name)
	}
	return strings.Join(phrases, ", ")
}

// Compile returns the part of a pipeline that starts at its stored deletes. If one of its steps must not run again, the
// error is an *UnsafeError. The supervisor in the options must hold those deletes.
func Compile(file *flow.Pipeline, options engine.Options, progress Progress) (*engine.Pipeline, error) {
	options.Replay = progress.selection()
	pipeline, err := engine.CompilePipeline(file, options)
	if err != nil {
		return nil, err
	}
	return pipeline, CheckRepeatable(pipeline, progress)
}

func (p Progress) selection() *engine.Replay {
	selection := &engine.Replay{Inputs: map[string]value.Fields{}, Earlier: map[string][]engine.StepResult{}}
	for step, stored := range p.Deletes {
		selection.Inputs[step] = stored.Fields
	}
	for step, copies := range p.Ended {
		for _, number := range slices.Sorted(maps.Keys(copies)) {
			selection.Earlier[step] = append(selection.Earlier[step], copies[number])
		}
	}
	return selection
}

// LeftBehind returns the steps of a whole pipeline that had not ended and that a replay would not run.
func LeftBehind(whole *engine.Pipeline, progress Progress) (names []string) {
	replayed := progress.selection().Steps(whole.File())
	for _, step := range whole.Steps() {
		if !replayed[step.Name] && len(progress.Ended[step.Name]) < step.Copies {
			names = append(names, step.Name)
		}
	}
	return names
}

// CheckRepeatable returns an *UnsafeError if running a pipeline, or a part of one, would make a step repeat changes that
// it may have made already, or if a step would lack the rows of one that does not run.
func CheckRepeatable(pipeline *engine.Pipeline, progress Progress) error {
	feeders := map[string][]string{}
	for _, hop := range pipeline.File().Hops {
		feeders[hop.To] = append(feeders[hop.To], hop.From)
	}
	runs := map[string]bool{}
	gaveRows := map[string]bool{} // in the interrupted attempt, as far as can be told
	var unsafe []string
	for _, step := range pipeline.Steps() { // each comes after those that feed it
		from := feeders[step.Name]
		lacksRows := slices.ContainsFunc(from, func(feeder string) bool { return !runs[feeder] })
		gotRows := slices.ContainsFunc(from, func(feeder string) bool { return gaveRows[feeder] })
		mayHaveActed := from == nil || gotRows || lacksRows || step.Spec.Source || step.Traits.ActsWithoutRows

		stored, isStored := progress.Deletes[step.Name]
		runs[step.Name] = true
		gaveRows[step.Name] = mayHaveActed
		if step.Spec.Gate {
			gaveRows[step.Name] = stored.PassedRows || progress.Ended[step.Name] != nil
		}
		repeatsChanges := mayHaveActed && step.Spec.Writes && !step.Traits.SafeToRepeat
		if !isStored && (repeatsChanges || lacksRows) {
			unsafe = append(unsafe, step.Name)
		}
	}
	if unsafe != nil {
		return &UnsafeError{unsafe, "may have done part of its work, or needs rows that were not kept"}
	}
	return nil
}
