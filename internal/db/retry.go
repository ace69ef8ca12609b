package db

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"gooseneck/internal/base/pause"
)

// DefaultRetries is how often a transaction is tried again where no setting says so.
const DefaultRetries = 8

// Retrier decides whether a failed transaction is tried again. It counts failures, so each transaction needs its own.
// A commit in doubt is never tried again: only the caller can find out what became of it.
type Retrier struct {
	Retries int
	// Reconnects allows for a lost connection. That is safe only if the work needs nothing from the old session.
	Reconnects bool
	// Waiting, if set, is told the cause of each pause.
	Waiting func(cause error)

	failures int
}

// Recover takes the error of a transaction that has been rolled back. It returns nil when the connection is ready for
// another try, and otherwise the error to stop with.
func (r *Retrier) Recover(ctx context.Context, conn *Conn, err error) error {
	for {
		class := ClassOf(err)
		switch {
		case class != Retry && (class != Lost || !r.Reconnects):
			return err
		case r.failures >= r.Retries && class == Retry:
			return fmt.Errorf("after %d tries: %w; another session is holding these rows", r.failures+1, err)
		case r.failures >= r.Retries:
			return err
		}
		if r.Waiting != nil {
			r.Waiting(err)
		}
		if err := pause.Sleep(ctx, backoff(r.failures)); err != nil {
			return err
		}
		r.failures++
		if class == Retry {
			return nil
		}
		err = conn.Reconnect(ctx)
		if err == nil {
			return nil
		}
	}
}

// backoff is the pause before a further try. Its jitter keeps two that collided from doing so again.
func backoff(failures int) time.Duration {
	longest := min(50*time.Millisecond<<min(failures, 8), 8*time.Second)
	return longest/2 + rand.N(longest/2)
}
