package steptest

import (
	"context"
	"errors"
	"testing"
	"time"

	"gooseneck/internal/engine"
)

// shortLived is a test whose context ends early.
type shortLived struct {
	*testing.T
	ctx context.Context
}

func (s shortLived) Context() context.Context { return s.ctx }

// WantStoppable stops a pipeline that would run for hours. One that ignores the stop runs into the test's own time limit.
func WantStoppable(t *testing.T, pipeline string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if err := Run(shortLived{t, ctx}, pipeline, engine.Options{}).Err; !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the run ended with %v; want it to be stopped", err)
	}
}
