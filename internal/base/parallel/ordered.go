// Package parallel spreads a stream of work over several cores without changing its order.
package parallel

import (
	"cmp"
	"context"
	"iter"
	"sync"
)

// Ordered calls work on each item, on up to workers goroutines, and hands the results to emit in the items' order.
// A panic in items or work is an error. It returns the first error in that same order,
// so a failure does not depend on timing. The items come from a
// function of a context because they must stop coming when emit fails.
func Ordered[T, R any](ctx context.Context, workers int, items func(context.Context) iter.Seq2[T, error],
	work func(T) (R, error), emit func(R) error,
) error {
	type outcome struct {
		result R
		err    error
	}
	type task struct {
		item T
		done chan outcome
	}
	ctx, cancel := context.WithCancel(ctx)
	pending := make(chan chan outcome, workers)
	tasks := make(chan task, workers)
	var all sync.WaitGroup
	defer func() {
		cancel()
		all.Wait()
	}()

	// A worker handles many items, since a new goroutine for each would have to grow its stack again.
	worker := func() {
		for t := range tasks {
			var result R
			err := CatchPanic(func() (err error) {
				result, err = work(t.item)
				return err
			})
			t.done <- outcome{result, err}
		}
	}
	produce := func() error {
		unstarted := workers
		for item, err := range items(ctx) {
			done := make(chan outcome, 1)
			select {
			case pending <- done:
			case <-ctx.Done():
				return nil
			}
			if err != nil {
				done <- outcome{err: err}
				return nil
			}
			if unstarted > 0 {
				unstarted--
				all.Go(worker)
			}
			tasks <- task{item, done}
		}
		return nil
	}
	var producerPanic error
	all.Go(func() {
		defer close(pending)
		defer close(tasks)
		producerPanic = CatchPanic(produce)
	})

	for done := range pending {
		next := <-done
		if next.err == nil {
			next.err = emit(next.result)
		}
		if next.err != nil {
			return next.err
		}
	}
	return cmp.Or(producerPanic, context.Cause(ctx))
}
