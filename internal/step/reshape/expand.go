// Package reshape holds the steps that make several rows of one, or one of several.
package reshape

import (
	"context"
	"slices"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/engine"
)

// expansion makes several rows of each row of a batch.
type expansion struct {
	rows  *batch.Batch // the columns that are repeated
	count func(row int) int64
	// columns makes the new columns of outgoing rows, given the row that each is from and its number there, from 0.
	columns func(rows []int, numbers []int64) []batch.Column
}

// expand emits the expansion of each batch, in batches of the usual size however many rows one row makes.
func expand(ctx context.Context, env *engine.Env, port *engine.Port, plan func(*batch.Batch) (expansion, error)) error {
	return batch.Visit(port.In.Batches(ctx), func(b *batch.Batch) error {
		e, err := plan(b)
		if err != nil {
			return err
		}
		var rows []int
		var numbers []int64
		flush := func() error {
			out := e.rows.Take(rows).Append(e.columns(rows, slices.Clone(numbers))...)
			rows, numbers = rows[:0], numbers[:0]
			return port.Emit(ctx, out)
		}
		for row := range b.Len {
			for number := range e.count(row) {
				rows = append(rows, row)
				numbers = append(numbers, number)
				if len(rows) == env.BatchRows {
					if err := flush(); err != nil {
						return err
					}
				}
			}
		}
		return flush()
	})
}

// without returns the items that are not at the dropped positions.
func without[S ~[]T, T any](items S, dropped map[int]bool) S {
	var kept S
	for i, item := range items {
		if !dropped[i] {
			kept = append(kept, item)
		}
	}
	return kept
}
