package engine

import (
	"context"

	"gooseneck/internal/base/batch"
)

// outlet is a set of queues that rows are copied to, or distributed over in turn.
type outlet struct {
	queues                []*queue
	branches              []*outlet // each gets every row, and distributes them over its own queues
	distribute, ownFields bool
	turn                  int
}

// send returns how many rows were sent, counting each copy.
func (o *outlet) send(ctx context.Context, b *batch.Batch) (int, error) {
	for _, branch := range o.branches {
		if _, err := branch.send(ctx, b); err != nil {
			return 0, err
		}
	}
	distributes := o.distribute && len(o.queues) > 1
	for i, q := range o.queues {
		share := b
		if distributes {
			var rows []int
			for row := (i - o.turn + len(o.queues)) % len(o.queues); row < b.Len; row += len(o.queues) {
				rows = append(rows, row)
			}
			share = b.Take(rows)
		}
		if share.Len > 0 {
			q.sent.Add(int64(share.Len))
			if err := q.push(ctx, share); err != nil {
				return 0, err
			}
		}
	}
	if distributes {
		o.turn = (o.turn + b.Len) % len(o.queues)
		return b.Len, nil
	}
	return b.Len * max(1, len(o.queues)+len(o.branches)), context.Cause(ctx)
}
