package routing_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"gooseneck/internal/engine"
	"gooseneck/internal/load/yaml"
)

// Each row takes a pattern's whole time limit, so a step that ignores the context would run for hours.
func TestAConditionThatBacktracksCanBeStopped(t *testing.T) {
	const slow = `{field: s, is: matches_whole, value: '(?=a)(a+)+\1b'}`
	rows := "steps:\n  - data_grid: {fields: [s], rows: [" + strings.Repeat("["+strings.Repeat("a", 60)+"!b], ", 2000) + "]}\n  - "
	for _, step := range []string{
		"filter_rows: {condition: " + slow + "}",
		`filter_java: 's.matches("(?=a)(a+)+\\1b")'`,
		"cross_join: {inputs: data_grid, condition: " + slow + "}",
	} {
		pipeline, err := yaml.ParsePipeline("test.yaml", []byte(rows+step))
		if err != nil {
			t.Fatal(err)
		}
		run, err := engine.Compile(pipeline, engine.Options{})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		if err := run.Run(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: the run ended with %v; want it to be stopped", step, err)
		}
		cancel()
	}
}
