package engine_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/engine"
)

func TestAddingFilesChangesNoOtherOutcome(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		outcomes, models := []engine.Outcome{{}}, [][]engine.File{nil}
		for round := range 20 {
			from := len(outcomes) - rapid.IntRange(1, len(outcomes)).Draw(t, "back")
			next := outcomes[from]
			model := slices.Clone(models[from])
			var more []engine.File
			for _, n := range rapid.SliceOfN(rapid.IntRange(0, 30), 0, 3).Draw(t, "paths") {
				file := engine.File{Path: fmt.Sprint(n), Comment: fmt.Sprint(round, len(more))}
				if at := slices.IndexFunc(model, func(f engine.File) bool { return f.Path == file.Path }); at >= 0 {
					model[at] = file
				} else {
					model = append(model, file)
				}
				more = append(more, file)
			}
			next.AddFiles(more...)
			outcomes = append(outcomes, next)
			models = append(models, model)
		}
		for i, outcome := range outcomes {
			if !slices.Equal(outcome.Files, models[i]) {
				t.Fatalf("outcome %d has %v, want %v", i, outcome.Files, models[i])
			}
		}
	})
}
