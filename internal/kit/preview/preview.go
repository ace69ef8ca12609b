// Package preview keeps a preview from running commands and from changing anything on a server.
//
// Packages process and network call Guard before each such action, so a step that uses them is safe in a preview even
// if it never thinks of one. Files need no guard, since a preview's file system is read-only.
package preview

import (
	"context"
	"errors"

	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/kit/rowwise"
)

// ErrSkipped is the error of an action that was left out because the run is a preview.
var ErrSkipped = errors.New("a preview runs no command and changes nothing on a server")

// Guard returns ErrSkipped in a preview.
func Guard(env *engine.Env) error {
	if env.Preview {
		return ErrSkipped
	}
	return nil
}

// PassRow wraps a step's work on one row. If the work is skipped, the row goes on with null in the added fields.
func PassRow(visit rowwise.Visit) rowwise.Visit {
	return func(ctx context.Context, row child.Row, give rowwise.Give) error {
		err := visit(ctx, row, give)
		if errors.Is(err, ErrSkipped) {
			return give()
		}
		return err
	}
}
