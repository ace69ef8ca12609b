package packed

import (
	"context"
	"encoding/binary"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/spill"
)

// Backlog replaces a step's hash table when that no longer fits in memory. It holds rows until they have all
// come, asks for an answer to each in the order of their keys, and gives the rows back in their own order.
type Backlog struct {
	rows         *spill.Spool
	byKey, byRow *spill.Sorter
	count        uint64
}

// NewBacklog returns an empty backlog, which must be closed.
func NewBacklog(budget *spill.Budget) *Backlog {
	return &Backlog{rows: spill.NewSpool(budget), byKey: spill.NewSorter(budget), byRow: spill.NewSorter(budget)}
}

// Add holds rows with their keys.
func (l *Backlog) Add(b *batch.Batch, keys *List) error {
	var place [8]byte
	for row := range b.Len {
		binary.BigEndian.PutUint64(place[:], l.count)
		l.count++
		if err := l.byKey.Add(keys.At(row), place[:]); err != nil {
			return err
		}
	}
	return l.rows.Add(b)
}

// Settle calls answer for each row, in the order of their keys, and then emit with the rows and their answers.
func (l *Backlog) Settle(ctx context.Context, answer func(key []byte) []byte, emit func(b *batch.Batch, answers *List) error) error {
	err := l.byKey.Each(func(key, place []byte) error {
		if err := ctx.Err(); err != nil {
			return context.Cause(ctx)
		}
		return l.byRow.Add(place, answer(key))
	})
	l.byKey.Close()
	if err != nil {
		return err
	}
	cursor, err := l.byRow.Cursor()
	if err != nil {
		return err
	}
	var answers List
	return l.rows.Drain(func(b *batch.Batch) error {
		for from := 0; from < b.Len; from += answers.Len() {
			for answers.Reset(); !answers.Fills(b.Len - from); answers.Add(cursor.Payload) {
				if !cursor.Next() {
					return cursor.Err()
				}
			}
			if err := emit(b.Slice(from, from+answers.Len()), &answers); err != nil {
				return err
			}
		}
		return nil
	})
}

// Close frees the backlog's memory and disk.
func (l *Backlog) Close() {
	l.rows.Close()
	l.byKey.Close()
	l.byRow.Close()
}
