package pattern

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// TimeLimit is how long a pattern that backtracks may spend on one text.
const TimeLimit = 5 * time.Second

// timeLimit is TimeLimit, unless a test has shortened it.
var timeLimit = TimeLimit

// firstTry is how long a search may run on the caller's goroutine, where it cannot be stopped.
const firstTry = 100 * time.Millisecond

// backtracker is one pattern under each of the two time limits.
type backtracker struct {
	quick *regexp2.Regexp
	slow  func() *regexp2.Regexp
}

func newBacktracker(source string) (*backtracker, error) {
	quick, err := regexp2.Compile(source)
	if err != nil {
		return nil, err
	}
	quick.MatchTimeout = firstTry
	return &backtracker{quick, sync.OnceValue(func() *regexp2.Regexp {
		slow := regexp2.MustCompile(source) // it has compiled above
		slow.MatchTimeout = timeLimit
		return slow
	})}, nil
}

// backtrack runs a search, and returns soon after ctx ends. Package regexp2 has time limits but cannot be cancelled, so a
// search that proves slow starts again on a goroutine that the caller can leave behind. That ends at the time limit.
func backtrack[T any](ctx context.Context, b *backtracker, search func(*regexp2.Regexp) (T, error)) (found T, err error) {
	if err := ctx.Err(); err != nil {
		return found, err
	}
	found, err = search(b.quick)
	if !errors.Is(err, regexp2.ErrMatchTimeout) {
		return found, err
	}
	return detach(ctx, func() (T, error) { return search(b.slow()) })
}

// longText is the length from which even package regexp may take long, and a goroutine costs little beside it.
const longText = 4 << 10

// detach runs a search on a goroutine of its own, and stops waiting for it when ctx ends.
func detach[T any](ctx context.Context, search func() (T, error)) (none T, _ error) {
	type result struct {
		found T
		err   error
	}
	if ctx.Err() != nil {
		return none, context.Cause(ctx)
	}
	done := make(chan result, 1)
	go func() {
		found, err := search()
		done <- result{found, err}
	}()
	select {
	case r := <-done:
		return r.found, r.err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

type cancelKey struct{}

// CancelWhenTooSlow returns a context that also ends, with a cause that says so, when a search under it runs out of
// time. It is for a caller that will fail anyway, and would first spend the same time on each other row of its batch.
func CancelWhenTooSlow(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	return context.WithValue(ctx, cancelKey{}, cancel), func() { cancel(nil) }
}
