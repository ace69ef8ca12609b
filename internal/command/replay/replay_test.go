package replay_test

import (
	"errors"
	"fmt"
	"testing"

	"gooseneck/internal/base/value"
	"gooseneck/internal/command/replay"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/yaml"
	_ "gooseneck/internal/step/all"
)

// In this pipeline, two deletes feed a step that appends to a file, and so must not run twice.
const twoDeletes = `
connections: {db: 'sqlite:unused.db'}
steps:
  - {name: keys, data_grid: {fields: [id], rows: [[1]]}}
  - {name: a, from: keys, delete: {connection: db, table: a}}
  - {name: b, from: keys, delete: {connection: db, table: b}}
  - {name: log, from: [a, b], text_output: {file: log.csv, append: true}}`

func stored(passedRows bool) replay.Delete {
	return replay.Delete{Fields: value.Fields{value.NewField("id", value.String)}, PassedRows: passedRows}
}

func TestAStepThatMayHaveActedDoesNotRunAgain(t *testing.T) {
	file, err := yaml.ParsePipeline("test.yaml", []byte(twoDeletes))
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		deletes map[string]replay.Delete
		unsafe  string
	}{
		"no rows have passed":       {map[string]replay.Delete{"a": stored(false), "b": stored(false)}, "[]"},
		"one delete has passed its": {map[string]replay.Delete{"a": stored(true), "b": stored(false)}, "[log]"},
		"one delete is not stored":  {map[string]replay.Delete{"a": stored(false)}, "[log]"},
	} {
		_, err := replay.Compile(file, engine.Options{}, replay.Progress{Deletes: test.deletes})
		var steps []string
		if unsafe, ok := errors.AsType[*replay.UnsafeError](err); ok {
			steps = unsafe.Steps
		} else if err != nil {
			t.Fatal(err)
		}
		if fmt.Sprint(steps) != test.unsafe {
			t.Errorf("%s: the unsafe steps are %v, want %s", name, steps, test.unsafe)
		}
	}
}

func TestStepsOutsideTheReplayMustHaveEnded(t *testing.T) {
	file, err := yaml.ParsePipeline("test.yaml", []byte(twoDeletes))
	if err != nil {
		t.Fatal(err)
	}
	whole, err := engine.CompilePipeline(file, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := replay.CheckRepeatable(whole, replay.Progress{}); err != nil {
		t.Errorf("before any delete has begun: %v", err)
	}
	progress := replay.Progress{Deletes: map[string]replay.Delete{"a": stored(false)}}
	if got := fmt.Sprint(replay.LeftBehind(whole, progress)); got != "[keys b]" {
		t.Errorf("got %s", got)
	}
	progress.Ended = map[string]map[int]engine.StepResult{"keys": {0: {}}, "b": {0: {}}}
	if got := replay.LeftBehind(whole, progress); got != nil {
		t.Errorf("got %s", got)
	}
}
