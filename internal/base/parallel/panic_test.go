package parallel

import (
	"context"
	"errors"
	"iter"
	"testing"
)

func TestAPanicEndsOrderedAfterTheItemsBeforeIt(t *testing.T) {
	for _, where := range []string{"items", "work"} {
		panicAt := func(place string, n int) {
			if place == where && n == 5 {
				panic(place)
			}
		}
		items := func(context.Context) iter.Seq2[int, error] {
			return func(yield func(int, error) bool) {
				for n := 0; yield(n, nil); n++ {
					panicAt("items", n+1)
				}
			}
		}
		emitted := 0
		err := Ordered(t.Context(), 3, items,
			func(n int) (int, error) {
				panicAt("work", n)
				return n, nil
			},
			func(int) error {
				emitted++
				return nil
			})
		if failure, ok := errors.AsType[*PanicError](err); !ok || failure.Value != where || emitted != 5 {
			t.Errorf("in %s: %d were emitted, and the error is %v", where, emitted, err)
		}
	}
}
