package dbstep

import (
	"context"
	"errors"
	"fmt"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
)

// Arguments turns fields into the values of a statement's markers.
type Arguments struct {
	Refs    []batch.Ref
	binders []db.Binder
}

// NewArguments binds some fields to a statement's markers, in order.
func NewArguments(config db.Config, refs []batch.Ref) (a Arguments, err error) {
	a = Arguments{refs, make([]db.Binder, len(refs))}
	for i := 0; i < len(refs) && err == nil; i++ {
		a.binders[i], err = config.NewBinder(refs[i].Field)
	}
	return a, err
}

// BindArguments binds fields by name.
func (l *Link) BindArguments(env *engine.Env, in value.Fields, names []string) (a Arguments, err error) {
	refs := make([]batch.Ref, len(names))
	for i, name := range names {
		if refs[i], err = env.Field(in, name); err != nil {
			return a, err
		}
	}
	return NewArguments(env.Database(l.Connection), refs)
}

// Lists gives a list for each row.
func (a Arguments) Lists(b *batch.Batch) ([][]any, error) {
	lists := make([][]any, b.Len)
	all := make([]any, b.Len*len(a.Refs))
	for row := range lists {
		lists[row] = all[:len(a.Refs):len(a.Refs)]
		all = all[len(a.Refs):]
	}
	for i, ref := range a.Refs {
		values, err := ref.Read(b)
		if err != nil {
			return nil, err
		}
		for row := range lists {
			lists[row][i] = a.binders[i](values, row)
		}
	}
	return lists, nil
}

// MarkerCountError says that a statement has another number of markers than there are fields to fill them.
func MarkerCountError(markers, fields int) error {
	return fmt.Errorf("the SQL has %d ? markers, but %d fields are listed to fill them", markers, fields)
}

// AsBadRow blames a row for any error that the database gave for that row's own statement.
func AsBadRow(err error) error {
	if e, ok := errors.AsType[*db.Error](err); ok && e.Class == db.Fatal {
		return &db.Error{Class: db.BadRow, Message: err.Error()}
	}
	return err
}

// Convert is a Task's Convert that gives each item its Args.
func (a Arguments) Convert(_ context.Context, b *batch.Batch, items []Item) error {
	lists, err := a.Lists(b)
	for row, list := range lists {
		items[row].Args = list
	}
	return err
}

// BindText binds a field, to be read as text.
func BindText(env *engine.Env, in value.Fields, name string) (func(*batch.Batch) (*batch.Strings, error), error) {
	ref, err := env.Field(in, name)
	if err != nil {
		return nil, err
	}
	format, err := batch.NewFormatter(ref.Field, env.Conventions)
	return func(b *batch.Batch) (*batch.Strings, error) {
		values, err := ref.Read(b)
		if err != nil {
			return nil, err
		}
		return format.Texts(values), nil
	}, err
}
