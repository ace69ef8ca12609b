package packed

import (
	"context"
	"errors"
	"iter"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/parallel"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
)

// Sorter sorts rows, and keeps the order of those with equal keys.
type Sorter struct {
	*spill.Sorter
	*Codec
	env *engine.Env
	key Key
}

// NewSorter returns an empty sorter of rows with the given fields, which must be closed.
func NewSorter(env *engine.Env, fields value.Fields, key Key) *Sorter {
	return &Sorter{Sorter: spill.NewSorter(env.Budget), Codec: NewCodec(fields), env: env, key: key}
}

type encoded struct{ keys, records *List }

func (s *Sorter) encode(b *batch.Batch) (encoded, error) {
	keys, err := s.key.Of(b)
	return encoded{keys, s.Encode(b)}, err
}

func (s *Sorter) add(e encoded) error {
	defer e.keys.Recycle()
	defer e.records.Recycle()
	return AddAll(s.Sorter, e.keys, e.records)
}

// AddAll adds each record to a sorter, under its key.
func AddAll(to *spill.Sorter, keys, records *List) error {
	for row := range keys.Len() {
		if err := to.Add(keys.At(row), records.At(row)); err != nil {
			return err
		}
	}
	return nil
}

// AddRows adds the rows of one batch.
func (s *Sorter) AddRows(b *batch.Batch) error {
	e, err := s.encode(b)
	if err != nil {
		return err
	}
	return s.add(e)
}

// Load adds all rows of a source, working on all cores.
func (s *Sorter) Load(ctx context.Context, source Source) error {
	return parallel.Ordered(ctx, s.env.Workers, source, s.encode, s.add)
}

// Rows gives the rows in order. With unique, it gives only the first of each key.
func (s *Sorter) Rows(ctx context.Context, unique bool) iter.Seq2[*batch.Batch, error] {
	return func(yield func(*batch.Batch, error) bool) {
		err := Overlap(ctx, s.env,
			func(_ context.Context, send func(*List) bool) error { return s.cut(unique, send) },
			func(l *List) (*batch.Batch, error) {
				defer l.Recycle()
				return s.Decode(l), nil
			},
			func(b *batch.Batch) error {
				if !yield(b, nil) {
					return errEnough
				}
				return nil
			})
		if err != nil && !errors.Is(err, errEnough) {
			yield(nil, err)
		}
	}
}

var errEnough = errors.New("no more rows are wanted")

// cut sends the records in order, a batch of them at a time.
func (s *Sorter) cut(unique bool, send func(*List) bool) error {
	cursor, err := s.Cursor()
	if err != nil {
		return err
	}
	var runs Runs
	list := NewList()
	for cursor.Next() {
		if unique && !runs.Starts(cursor.Key) {
			continue
		}
		list.Add(cursor.Payload)
		if list.Fills(s.env.BatchRows) {
			if !send(list) {
				return nil
			}
			list = NewList()
		}
	}
	if list.Len() > 0 {
		send(list)
	}
	return cursor.Err()
}

// Overlap makes a batch, on all cores, of each item that produce sends, and emits them in order. Once send has
// reported false, it drops what it is given.
func Overlap[T any](ctx context.Context, env *engine.Env, produce func(ctx context.Context, send func(T) bool) error,
	work func(T) (*batch.Batch, error), emit func(*batch.Batch) error,
) error {
	items := func(ctx context.Context) iter.Seq2[T, error] {
		return func(yield func(T, error) bool) {
			wanted := true
			err := produce(ctx, func(item T) bool {
				wanted = wanted && yield(item, nil)
				return wanted
			})
			if wanted && err != nil {
				var none T
				yield(none, err)
			}
		}
	}
	return parallel.Ordered(ctx, env.Workers, items, work, emit)
}
