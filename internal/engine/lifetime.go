package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"gooseneck/internal/base/parallel"
)

// lifetime holds the values that live as long as a run, a file or one execution of an entry, and the work to do at its end.
type lifetime struct {
	values sync.Map

	mu       sync.Mutex
	cleanups []func(ctx context.Context, runErr error) error
}

// sharedIn returns the one value for key, which the first caller creates.
func sharedIn[T any](l *lifetime, key any, create func() (T, error)) (T, error) {
	once, _ := l.values.LoadOrStore(key, sync.OnceValues(create))
	return once.(func() (T, error))()
}

func (l *lifetime) atEnd(cleanup func(ctx context.Context, runErr error) error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cleanups = append(l.cleanups, cleanup)
}

// takeCleanups returns the cleanups with the newest first, and forgets them so that none runs twice.
func (l *lifetime) takeCleanups() []func(context.Context, error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	cleanups := l.cleanups
	l.cleanups = nil
	slices.Reverse(cleanups)
	return cleanups
}

// end runs the cleanups, even if ctx is cancelled. It returns runErr, or else the first error of a cleanup.
func (l *lifetime) end(ctx context.Context, runErr error) error {
	ctx = context.WithoutCancel(ctx)
	for _, cleanup := range l.takeCleanups() {
		err := parallel.CatchPanic(func() error { return cleanup(ctx, runErr) })
		runErr = cmp.Or(runErr, err)
	}
	return runErr
}
