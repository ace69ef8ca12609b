package db

import (
	"context"
	"errors"
	"fmt"

	"gooseneck/internal/base/value"
)

// A connection whose Config is ReadOnly is guarded twice. Its dialect has the database refuse statements that write,
// and readOnlyDialect refuses the methods that write without going through Run.

// ErrReadOnly is the answer of a read-only connection that does not ask the database.
var ErrReadOnly = &Error{Message: "the statement would change the database", General: true, WriteRefused: true}

type readOnlyDialect struct{ Dialect }

func (d readOnlyDialect) Run(ctx context.Context, sql string, args []any, reader Reader) (int64, error) {
	changed, err := d.Dialect.Run(ctx, sql, args, reader)
	return changed, explainRefusal(err)
}

func (d readOnlyDialect) RunEach(ctx context.Context, sql string, args [][]any, reader Reader, done func(int64) error) error {
	return explainRefusal(d.Dialect.RunEach(ctx, sql, args, reader, done))
}

func (readOnlyDialect) Load(context.Context, *Table, []Column, []Row) error   { return ErrReadOnly }
func (readOnlyDialect) Insert(context.Context, *Table, []Column, []Row) error { return ErrReadOnly }

func (readOnlyDialect) NewPacking(*Table, []Column, value.Fields, []ValueConverter) Packing {
	return nil
}

func (readOnlyDialect) UpdateByKey(context.Context, Match, string, []Column, []Row) (bool, error) {
	return false, ErrReadOnly
}

func (readOnlyDialect) Stream(context.Context, []Change, *Search, func(int, []Row) error) error {
	return ErrReadOnly
}

func isRefusedWrite(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.WriteRefused
}

func explainRefusal(err error) error {
	if isRefusedWrite(err) {
		return fmt.Errorf("%w; a preview or a dry run only reads, so this SQL needs a real run", err)
	}
	return err
}

var createsTemporary = lazyPattern(`(?is)^(\s|--.*?\n|/\*.*?\*/)*create\s+(or\s+replace\s+)?((local\s+)?temp(orary)?\s|table\s+#)`)

// setUpReadOnly runs a connection's setup, and leaves the session read-only. A statement that the database refuses as a
// write is left out, as a preview leaves out every other write. Temporary tables and views are made, since queries may
// need them and they end with the session.
func setUpReadOnly(ctx context.Context, session Dialect, statements []string) error {
	for _, statement := range statements {
		if err := session.SetReadOnly(ctx, !createsTemporary().MatchString(statement)); err != nil {
			return err
		}
		if _, err := session.Run(ctx, statement, nil, nil); err != nil && !isRefusedWrite(err) {
			return err
		}
	}
	return session.SetReadOnly(ctx, true)
}
