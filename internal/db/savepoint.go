package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// Try runs work inside the open transaction. If it fails with a BadRow error, the transaction is as it was before.
func (c *Conn) Try(ctx context.Context, work func() error) error {
	savepoint := c.NewSavepoint()
	failure := savepoint.Try(ctx, work)
	return cmp.Or(savepoint.Release(ctx), failure)
}

// Attempt is Try for work that may be given up for any reason. Whatever its error, the transaction is as it was
// before, unless the database has ended it.
func (c *Conn) Attempt(ctx context.Context, work func() error) error {
	var failure error
	undo := &Error{Class: BadRow, Message: "the work was given up"}
	err := c.Try(ctx, func() error {
		failure = work()
		if class := ClassOf(failure); failure == nil || class == Retry || class == Lost || ctx.Err() != nil {
			return failure
		}
		undo.Message = failure.Error()
		return undo
	})
	if errors.Is(err, undo) {
		return failure
	}
	return err
}

// Savepoint guards a series of tries with nothing between them. A try that fails leaves the savepoint set for the next,
// which saves a round trip, unless Savepoints.UndoReleases.
type Savepoint struct {
	conn  *Conn
	name  string
	isSet bool
}

// NewSavepoint returns a savepoint that is not set yet. The caller releases it.
func (c *Conn) NewSavepoint() *Savepoint {
	return &Savepoint{conn: c, name: fmt.Sprint(" gooseneck", c.depth+1)} // MySQL would drop an outer one of the same name
}

// Try is Conn.Try.
func (t *Savepoint) Try(ctx context.Context, work func() error) error {
	c := t.conn
	savepoints := t.conn.Traits().Savepoints
	if !t.isSet {
		if _, err := c.Exec(ctx, savepoints.Set+t.name); err != nil {
			return err
		}
	}
	c.depth++
	failure := work()
	c.depth--
	t.isSet = failure == nil
	if t.isSet {
		return t.Release(ctx)
	}
	if ClassOf(failure) == BadRow {
		if _, err := c.Exec(ctx, savepoints.Undo+t.name); err != nil {
			return undoError(failure, err)
		}
		t.isSet = !savepoints.UndoReleases
	}
	return failure
}

// UndoSavepoint goes back to a savepoint that the caller has set, after a failure, and releases it. The name starts with a space.
func (c *Conn) UndoSavepoint(ctx context.Context, name string, failure error) error {
	savepoints := c.Traits().Savepoints
	if err := RunAll(ctx, c, savepoints.Undo+name, savepoints.Release+name); err != nil {
		return undoError(failure, err)
	}
	return nil
}

func undoError(failure, err error) error {
	if errors.Is(err, ErrRolledBack) {
		return &EndingError{Cause: failure}
	}
	return fmt.Errorf("%s, which ended the transaction: %w", failure.Error(), err)
}

// EndingError is what Try gives for a BadRow error after which the server has rolled back the whole transaction. SQL Server
// does so when a trigger fails. Its class is Fatal, but a caller that can repeat the transaction's earlier work may go on.
type EndingError struct{ Cause error }

func (e *EndingError) Error() string { return e.Cause.Error() + ", which ended the transaction" }

// Release drops the savepoint, if it is set.
func (t *Savepoint) Release(ctx context.Context) (err error) {
	if release := t.conn.Traits().Savepoints.Release; t.isSet && release != "" {
		_, err = t.conn.Exec(ctx, release+t.name)
	}
	t.isSet = false
	return err
}

// Halve calls try on items, in order and in smaller parts where it fails with a BadRow error, until the bad items
// are alone. It hands each to reject, straight after the try that it failed. A failed try must leave no trace.
func Halve[T any](items []T, try func([]T) error, reject func(T, error) error) error {
	// After a failure, one of the first suspects items is bad. While there are no suspects, a try takes as many items as
	// lay between the last two bad ones, since the next bad one is likely to be as far off.
	suspects := 0
	size := len(items)
	sinceBad := 0
	for len(items) > 0 {
		n := min(size, len(items))
		if suspects > 0 {
			n = (suspects + 1) / 2
		}
		switch err := try(items[:n]); {
		case err == nil:
			items = items[n:]
			suspects = max(0, suspects-n)
			sinceBad += n
			size = sinceBad
		case ClassOf(err) != BadRow:
			return err
		case n > 1:
			suspects = n
		default:
			if err := reject(items[0], err); err != nil {
				return err
			}
			items = items[1:]
			suspects = 0
			size = max(1, sinceBad)
			sinceBad = 0
		}
	}
	return nil
}
