package dbstep

import (
	"context"

	"gooseneck/internal/db"
	"gooseneck/internal/engine"
)

// uncommitted is the part of a step's counts that its open transaction has added. Rows are counted as they are sent, so
// that a long transaction shows progress, and are taken off again unless the database confirms the commit.
type uncommitted struct {
	env             *engine.Env
	output, updated int64

	port    *engine.Port // nil while written is 0
	written int
}

// keep makes the counts final.
func (u *uncommitted) keep() { *u = uncommitted{env: u.env} }

// takeBack removes them from the step's counters.
func (u *uncommitted) takeBack() {
	u.env.Output.Add(-u.output)
	u.env.Updated.Add(-u.updated)
	if u.written > 0 {
		u.port.CountWritten(-u.written)
	}
	u.keep()
}

// follow has the end of a pool's transaction keep the counts or take them back.
func (u *uncommitted) follow(shared *db.Shared) {
	shared.Lock()
	shared.Join(u)
	shared.Unlock()
	shared.Afterwards(func(context.Context, error) error {
		u.takeBack() // after a commit there is nothing left to take
		return nil
	})
}

// Prepare implements db.Party.
func (*uncommitted) Prepare(context.Context) error { return nil }

// Conclude implements db.Party.
func (u *uncommitted) Conclude(fate db.Fate) error {
	if fate == db.Committed {
		u.keep()
	}
	return nil
}
