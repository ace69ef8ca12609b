// Package join holds the steps that bring the rows of several streams together.
package join

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/parallel"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/packed"
)

// side is one input of a step that walks several in the order of their keys. Each is sorted here, even if it
// arrives sorted: a database's collation may differ from our order, and a merge would then miss matches without an error.
type side struct {
	step   string
	fields value.Fields
	key    packed.Key

	sorter *packed.Sorter
	*spill.Cursor
	hasRow bool // the cursor has not reached the end
}

func (s *side) bind(env *engine.Env, step string, fields value.Fields, keys []string) (err error) {
	s.step, s.fields = step, fields
	if s.key, err = packed.NewKey(env, fields, keys...); err != nil {
		return fmt.Errorf("rows of %q: %w", step, err)
	}
	return nil
}

func (s *side) advance() { s.hasRow = s.Next() }

func (s *side) isAt(key []byte) bool { return s.hasRow && bytes.Equal(s.Key, key) }

// errStopped ends a walk whose rows are no longer wanted. The reason is reported by whatever stopped it.
var errStopped = errors.New("stopped")

// merge sorts the sides, and then runs walk, whose lists of records become batches on all cores.
func merge(ctx context.Context, env *engine.Env, port *engine.Port, sides []*side,
	walk func(*output) error, decode func([]*packed.List) (*batch.Batch, error),
) error {
	loads, loading := errgroup.WithContext(ctx)
	for _, s := range sides {
		s.sorter = packed.NewSorter(env, s.fields, s.key)
		defer s.sorter.Close()
		loads.Go(parallel.Catching(func() (err error) {
			if err = s.sorter.Load(loading, port.Side(s.step).InTurn); err == nil {
				s.Cursor, err = s.sorter.Cursor()
			}
			return err
		}))
	}
	if err := loads.Wait(); err != nil {
		return err
	}
	produce := func(_ context.Context, send func([]*packed.List) bool) error {
		out := &output{sides: sides, rows: env.BatchRows, send: send}
		for _, s := range sides {
			s.advance()
		}
		if err := walk(out); err != nil {
			return err
		}
		return out.flush()
	}
	work := func(lists []*packed.List) (*batch.Batch, error) {
		b, err := decode(lists)
		for _, list := range lists {
			list.Recycle()
		}
		return b, err
	}
	return packed.Overlap(ctx, env, produce, work, func(b *batch.Batch) error { return port.Emit(ctx, b) })
}

// output gathers outgoing rows, each of which is made of several records.
type output struct {
	sides []*side
	rows  int
	lists []*packed.List
	send  func([]*packed.List) bool
}

func (o *output) add(records ...[]byte) error {
	for len(o.lists) < len(records) {
		o.lists = append(o.lists, packed.NewList())
	}
	full := false
	for i, list := range o.lists {
		list.Add(records[i])
		full = full || list.Fills(o.rows)
	}
	if full {
		return o.flush()
	}
	return nil
}

// flush sends nothing once a side has failed, since its missing rows would look like keys without a match.
func (o *output) flush() error {
	for _, s := range o.sides {
		if err := s.Err(); err != nil {
			return err
		}
	}
	full := o.lists
	o.lists = nil
	if full != nil && !o.send(full) {
		return errStopped
	}
	return nil
}
