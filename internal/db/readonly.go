package db

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/value"
)

// A connection whose Config is ReadOnly relies on the database to refuse writes; see ReadOnlyGuard. readOnlyDialect refuses
// what would get round that: statements that control transactions or the read-only setting, and the methods that write
// without going through Run.

// ReadOnlyGuard keeps a session from changing the database. Its methods are called only if Config.ReadOnly is set. The
// error of a statement that is refused has WriteRefused set.
type ReadOnlyGuard interface {
	// SetReadOnly makes the session refuse statements that write. It is called outside any transaction.
	SetReadOnly(ctx context.Context) error
	// Confine calls run, which executes the statement, so that no routine which the statement calls can allow itself to write.
	Confine(ctx context.Context, sql string, run func() error) error
	// RunSetup executes a statement of the connection's setup, which may change the session and its temporary objects.
	RunSetup(ctx context.Context, sql string) error
}

// ErrReadOnly is the answer of a read-only connection that does not ask the database.
var ErrReadOnly = &Error{Message: "the statement would change the database", General: true, WriteRefused: true}

var errControlsTransaction = &Error{
	Message: "the statement controls transactions or the read-only setting", General: true, WriteRefused: true,
}

type readOnlyDialect struct {
	Dialect
	skipped []string // the statements of the setup that were left out
}

func (d *readOnlyDialect) Run(ctx context.Context, sql string, args []any, reader Reader) (changed int64, err error) {
	if sql == "COMMIT" || sql == "ROLLBACK" { // nothing is ever committed
		return d.Dialect.Run(ctx, "ROLLBACK", nil, nil)
	}
	err = d.guard(ctx, sql, func() (err error) {
		changed, err = d.Dialect.Run(ctx, sql, args, reader)
		return err
	})
	return changed, err
}

func (d *readOnlyDialect) RunEach(ctx context.Context, sql string, args [][]any, reader Reader, done func(int64) error) error {
	return d.guard(ctx, sql, func() error { return d.Dialect.RunEach(ctx, sql, args, reader, done) })
}

func (d *readOnlyDialect) RunSeveral(ctx context.Context, commands []Command, done func(int64) error) error {
	return RunInTurn(ctx, d, commands, done)
}

// Shape is guarded because some dialects find the columns by executing the query with a limit of no rows.
func (d *readOnlyDialect) Shape(ctx context.Context, sql string, markers int) (columns []ResultColumn, err error) {
	err = d.guard(ctx, sql, func() (err error) {
		columns, err = d.Dialect.Shape(ctx, sql, markers)
		return err
	})
	return columns, err
}

func (*readOnlyDialect) Load(context.Context, *Table, []Column, []Row) error   { return ErrReadOnly }
func (*readOnlyDialect) Insert(context.Context, *Table, []Column, []Row) error { return ErrReadOnly }

func (*readOnlyDialect) InsertGood(context.Context, *Table, []Column, []Row, RejectRow) error {
	return ErrReadOnly
}

func (*readOnlyDialect) NewPacking(*Table, []Column, value.Fields, []ValueConverter) Packing {
	return nil
}

func (*readOnlyDialect) UpdateByKey(context.Context, Match, string, []Column, []Row) (bool, error) {
	return false, ErrReadOnly
}

func (*readOnlyDialect) Stream(context.Context, []Change, *Search, func(int, []Row) error) error {
	return ErrReadOnly
}

func (d *readOnlyDialect) guard(ctx context.Context, sql string, run func() error) error {
	if controlsTransaction(d.Traits().Syntax, sql) {
		return d.explain(errControlsTransaction)
	}
	return d.explain(d.Confine(ctx, sql, run))
}

func (d *readOnlyDialect) explain(err error) error {
	if IsRefusedWrite(err) {
		return fmt.Errorf("%w; a preview or a dry run only reads, so this SQL needs a real run", err)
	}
	if e, ok := errors.AsType[*Error](err); ok && e.Class == Fatal && d.skipped != nil {
		return fmt.Errorf("%w; %s", err, d.setupWarning())
	}
	return err
}

// IsRefusedWrite reports whether err is the refusal of a statement by a session or a database that is read-only.
func IsRefusedWrite(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.WriteRefused
}

// setUp runs a connection's setup, but leaves out each statement that is refused, as a preview leaves out every other write.
func (d *readOnlyDialect) setUp(ctx context.Context, statements []string) error {
	d.skipped = nil
	if err := d.SetReadOnly(ctx); err != nil {
		return err
	}
	for _, statement := range statements {
		err := d.runSetup(ctx, statement)
		if IsRefusedWrite(err) {
			d.skipped = append(d.skipped, statement)
		} else if err != nil {
			return d.explain(err)
		}
	}
	return nil
}

func (d *readOnlyDialect) runSetup(ctx context.Context, statement string) error {
	syntax := d.Traits().Syntax
	words := SplitWords(syntax, statement)
	switch {
	case words.beginsOrCommits(): // each statement between the two takes effect by itself
		return nil
	case controlsTransaction(syntax, statement), slices.Contains([]string{"ROLLBACK", "SAVEPOINT", "RELEASE"}, words.At(0)):
		return errControlsTransaction
	}
	if err := d.RunSetup(ctx, statement); err != nil {
		return err
	}
	return d.SetReadOnly(ctx) // the statement may have reset it, as RESET ALL does
}

func (d *readOnlyDialect) setupWarning() string {
	if d.skipped == nil {
		return ""
	}
	starts := make([]string, len(d.skipped))
	for i, statement := range d.skipped {
		starts[i] = fmt.Sprintf("%.80q", withoutStrings(d.Traits().Syntax, statement))
	}
	return "a preview or a dry run only reads, so it has left out of the connection's setup: " + strings.Join(starts, ", ")
}

// SetupWarning names the statements of the setup that a read-only connection has left out. It is "" if there are none.
func (c *Conn) SetupWarning() string {
	if d, ok := c.Dialect.(*readOnlyDialect); ok {
		return d.setupWarning()
	}
	return ""
}
