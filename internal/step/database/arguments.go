package database

import (
	"context"
	"errors"
	"fmt"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
)

// arguments turns fields into the values of a statement's markers.
type arguments struct {
	refs    []batch.Ref
	binders []db.Binder
}

func newArguments(config db.Config, refs []batch.Ref) (a arguments, err error) {
	a = arguments{refs, make([]db.Binder, len(refs))}
	for i := 0; i < len(refs) && err == nil; i++ {
		a.binders[i], err = config.NewBinder(refs[i].Field)
	}
	return a, err
}

// bindArguments binds fields by name.
func (l *Link) bindArguments(env *engine.Env, in value.Fields, names []string) (a arguments, err error) {
	refs := make([]batch.Ref, len(names))
	for i, name := range names {
		if refs[i], err = env.Field(in, name); err != nil {
			return a, err
		}
	}
	return newArguments(env.Database(l.Connection), refs)
}

// of gives a list for each row.
func (a arguments) of(b *batch.Batch) ([][]any, error) {
	lists := make([][]any, b.Len)
	all := make([]any, b.Len*len(a.refs))
	for row := range lists {
		lists[row] = all[:len(a.refs):len(a.refs)]
		all = all[len(a.refs):]
	}
	for i, ref := range a.refs {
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

func argumentLists(items []item) [][]any {
	lists := make([][]any, len(items))
	for i := range items {
		lists[i] = items[i].args
	}
	return lists
}

func countMismatch(markers, fields int) error {
	return fmt.Errorf("the SQL has %d ? markers, but %d fields are listed to fill them", markers, fields)
}

// rowError makes any complaint of the database the fault of the row whose statement it was.
func rowError(err error) error {
	if e, ok := errors.AsType[*db.Error](err); ok && e.Class == db.Fatal {
		return &db.Error{Class: db.BadRow, Message: err.Error()}
	}
	return err
}

// eachItem runs statements that may not be repeated, an item at a time. An error that is to end the step names its row.
func (l *Link) eachItem(items []item, run func(*item) error) error {
	for i := 0; i < len(items) && !l.env.Preview; i++ {
		if err := run(&items[i]); err != nil && l.env.OnError == nil {
			return items[i].in.Locate(items[i].row, err)
		} else if err != nil {
			return rowError(err)
		}
	}
	return nil
}

// statementTask is the task of a step whose statements are the user's own.
func (l *Link) statementTask(code string, autocommit bool) *task {
	return &task{code: code, irreversible: true, sidelines: true, autocommit: autocommit, unguarded: !l.conn.Config.Syntax().Postgres}
}

// convert is a task's.
func (a arguments) convert(_ context.Context, b *batch.Batch, items []item) error {
	lists, err := a.of(b)
	for row, list := range lists {
		items[row].args = list
	}
	return err
}
