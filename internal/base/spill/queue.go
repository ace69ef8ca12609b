package spill

import "gooseneck/internal/base/batch"

// queueBatches is how many batches a queue holds unencoded, before it uses its spool.
const queueBatches = 4

// Queue keeps rows in order, and gives them back in batches of any size. It is not safe for concurrent use.
type Queue struct {
	front []*batch.Batch
	back  *Spool
	rows  int
}

// NewQueue returns an empty queue, which must be closed.
func NewQueue(budget *Budget) *Queue { return &Queue{back: NewSpool(budget)} }

// Len returns the number of rows held.
func (q *Queue) Len() int { return q.rows }

// Add puts rows at the end.
func (q *Queue) Add(b *batch.Batch) error {
	q.rows += b.Len
	if len(q.front) >= queueBatches || q.back.Len() > 0 {
		return q.back.Add(b)
	}
	q.front = append(q.front, b)
	return nil
}

// Pop removes and returns the first n rows, from 1 to Len.
func (q *Queue) Pop(n int) (*batch.Batch, error) {
	var parts []*batch.Batch
	q.rows -= n
	for n > 0 {
		if len(q.front) == 0 {
			b, err := q.back.Pop()
			if err != nil {
				return nil, err
			}
			q.front = append(q.front, b)
		}
		if first := q.front[0]; first.Len > n {
			parts = append(parts, first.Slice(0, n))
			q.front[0] = first.Slice(n, first.Len)
		} else {
			parts = append(parts, first)
			q.front = q.front[1:]
		}
		n -= parts[len(parts)-1].Len
	}
	return batch.Concat(parts...), nil
}

// Close frees the queue's memory and disk.
func (q *Queue) Close() { q.back.Close() }
