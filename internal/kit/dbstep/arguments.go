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

func MarkerCountError(markers, fields int) error {
	return fmt.Errorf("the SQL has %d ? markers, but %d fields are listed to fill them", markers, fields)
}

// AsBadRow makes any complaint of the database the fault of the row whose statement it was.
func AsBadRow(err error) error {
	if e, ok := errors.AsType[*db.Error](err); ok && e.Class == db.Fatal {
		return &db.Error{Class: db.BadRow, Message: err.Error()}
	}
	return err
}

// Convert is a task's.
func (a Arguments) Convert(_ context.Context, b *batch.Batch, items []Item) error {
	lists, err := a.Lists(b)
	for row, list := range lists {
		items[row].Args = list
	}
	return err
}
