package db

import "context"

// Restorer sets a session's usual rules aside, so that rows can be put back as they were.
type Restorer interface {
	// MayOverride reports whether the database, and the user's privileges, allow an override.
	MayOverride(ctx context.Context, override Override) (bool, error)
	// Override runs work in the open transaction with an override in force.
	Override(ctx context.Context, override Override, work func() error) error
	// CheckRestorable says why a cell that was read could not be inserted again, if there is a reason.
	CheckRestorable(column *Column, cell []byte) error
	// Respell gives cells that another session read as this one would read them.
	Respell(ctx context.Context, column *Column, cells [][]byte) ([][]byte, error)
}

// Override is one way of setting a session's rules aside.
type Override int

// The overrides. The first three are always allowed, and do nothing where they have no meaning.
const (
	// AcceptAnyCell takes back cells as they were read, such as a zero date.
	AcceptAnyCell Override = iota
	// AcceptFittingCell is AcceptAnyCell, but refuses a cell that does not fit its column.
	AcceptFittingCell
	// DeferConstraints tests what constraints it can only when the work has ended.
	DeferConstraints
	// SkipConstraints leaves out those that Constraint.Skippable marks. It may leave triggers out too.
	SkipConstraints
	// SkipTriggers may leave foreign keys out too.
	SkipTriggers
)
