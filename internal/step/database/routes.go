package database

import (
	"context"
	"errors"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/db"
)

// routes finds the tables that rows name for themselves.
type routes[T any] struct {
	*Link
	schema  string
	names   func(*batch.Batch) (*batch.Strings, error)
	open    func(*db.Table) (T, *target, error)
	known   map[string]*branch[T]
	task    *task
	tangled bool // the order of rows across tables may matter
}

type branch[T any] struct {
	work   T
	target *target
}

// route makes a task apply each item to the table that it names.
func route[T any](t *task, rs *routes[T], apply func(context.Context, T, []item) error) {
	rs.known, rs.task = map[string]*branch[T]{}, t
	t.serial, t.sidelines, t.convert = true, true, rs.convert
	t.apply = func(ctx context.Context, items []item) error {
		return rs.each(items, func(work T, some []item) error { return apply(ctx, work, some) })
	}
}

func (rs *routes[T]) convert(ctx context.Context, b *batch.Batch, items []item) error {
	names, err := rs.names(b)
	if err != nil {
		return err
	}
	finder := rs.conn.NewFinder()
	rows := map[string][]int{}
	for row, name := range names.Values {
		rows[name] = append(rows[name], row)
	}
	for row, name := range names.Values {
		some := rows[name]
		if row != some[0] {
			continue
		}
		r, err := rs.find(ctx, finder, name)
		_, missing := errors.AsType[*db.MissingTableError](err)
		if err != nil && !missing {
			return b.Locate(some[0], err)
		}
		err = onSome(items, some, func(picked []item) error {
			for i := range picked {
				picked[i].table, picked[i].fault = name, err
				picked[i].noRollback = !missing && r.target.match.Table.NoRollback
			}
			if missing {
				return nil
			}
			return r.target.convert(ctx, b.Take(some), picked)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (rs *routes[T]) find(ctx context.Context, finder db.Finder, name string) (*branch[T], error) {
	if r := rs.known[name]; r != nil {
		return r, nil
	}
	found, err := finder.Find(ctx, db.TableName{Schema: rs.schema, Name: name})
	if err != nil {
		return nil, err
	}
	table, err := rs.conn.Describe(ctx, found)
	if err != nil {
		return nil, err
	}
	r := new(branch[T])
	if r.work, r.target, err = rs.open(table); err != nil {
		return nil, err
	}
	for _, other := range rs.known { // two spellings of one name
		rs.tangled = rs.tangled || other.target.match.Table.TableName == table.TableName
	}
	rs.known[name], rs.tangled = r, rs.tangled || table.Triggered || len(table.ReferencedBy) > 0 || rs.conn.Traits().Portable
	rs.task.irreversible = rs.task.irreversible || table.NoRollback
	return r, nil
}

// each calls do on each table's items: all of them at once, or where tables depend on each other, a run at a time.
func (rs *routes[T]) each(items []item, do func(T, []item) error) error {
	var groups [][]int
	latest := map[string]int{}
	for i := range items {
		at, seen := latest[items[i].table]
		if !seen || rs.tangled && at != len(groups)-1 {
			at, groups = len(groups), append(groups, nil)
		}
		latest[items[i].table] = at
		groups[at] = append(groups[at], i)
	}
	for _, places := range groups {
		if err := onSome(items, places, func(some []item) error { return do(rs.known[some[0].table].work, some) }); err != nil {
			return err
		}
	}
	return nil
}

// onSome lets do change the items at some places, as one slice.
func onSome(items []item, places []int, do func([]item) error) error {
	some := make([]item, len(places))
	for i, place := range places {
		some[i] = items[place]
	}
	err := do(some)
	for i, place := range places {
		items[place] = some[i]
	}
	return err
}
