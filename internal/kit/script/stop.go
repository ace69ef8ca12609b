package script

import (
	"context"
	"time"

	"github.com/dlclark/regexp2/v2"

	"gooseneck/internal/base/pattern"
)

// Goja compiles JavaScript's regular expressions with regexp2, and offers no other way to give them a time limit.
func init() { regexp2.DefaultMatchTimeout = pattern.TimeLimit }

// stopGrace is how long an interrupted script has to end, before it is left behind.
const stopGrace = 300 * time.Millisecond

// await runs work, and reports whether it ended. Goja notices an interruption only between instructions, not inside a
// built-in function such as a regular expression's test. So the work has its own goroutine, which a stopped run does not
// wait for. It ends when that function returns, and the runtime must not be used again.
func (r *runtime) await(work func()) (ended bool) {
	if r.ctx.Err() != nil {
		return false
	}
	done := make(chan struct{})
	var panicked any
	go func() {
		defer close(done)
		defer func() { panicked = recover() }()
		work()
	}()
	select {
	case <-done:
	case <-r.ctx.Done():
		select {
		case <-done:
		case <-time.After(stopGrace):
			r.vm.Interrupt(nil) // in case close comes before the context's own call
			r.abandoned = done
			return false
		}
	}
	if panicked != nil {
		panic(panicked) // on the step's goroutine, where the engine makes it the step's failure
	}
	return true
}

// awaitOutcome is await for work on rows.
func (m *interpreter) awaitOutcome(work func() *outcome) (*outcome, error) {
	var o *outcome
	if !m.await(func() { o = work() }) {
		return nil, context.Cause(m.ctx)
	}
	return o, nil
}
