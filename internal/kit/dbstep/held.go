package dbstep

import (
	"context"
	"errors"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/engine"
)

// HeldRows holds outgoing and rejected rows until their step is free to wait for a hop.
type HeldRows struct{ passed, rejected *spill.Spool }

// NewHeldRows returns an empty set of rows, which the caller closes.
func NewHeldRows(budget *spill.Budget) HeldRows {
	return HeldRows{spill.NewSpool(budget), spill.NewSpool(budget)}
}

// Close discards the rows that are left.
func (h HeldRows) Close() {
	h.passed.Close()
	h.rejected.Close()
}

// Add takes outgoing rows, and the rejections among the incoming ones.
func (h HeldRows) Add(out, in *batch.Batch, rejections []engine.Rejection) (err error) {
	if out.Len > 0 {
		err = h.passed.Add(out)
	}
	if len(rejections) == 0 {
		return err
	}
	var rows []int
	var messages, fields, codes batch.Strings
	for _, r := range rejections {
		rows = append(rows, r.Row)
		messages.Append(r.Message)
		fields.Append(r.Fields)
		codes.Append(r.Code)
	}
	return errors.Join(err, h.rejected.Add(in.Take(rows).Append(&messages, &fields, &codes)))
}

// Send passes on all the rows that are held, the rejected ones first.
func (h HeldRows) Send(ctx context.Context, port *engine.Port) error {
	for h.rejected.Len() > 0 {
		b, err := h.rejected.Pop()
		if err != nil {
			return err
		}
		width := len(b.Columns) - 3
		text := func(column, row int) string { return b.Columns[width+column].(*batch.Strings).Values[row] }
		rejections := make([]engine.Rejection, b.Len)
		for row := range rejections {
			rejections[row] = engine.Rejection{Row: row, Message: text(0, row), Fields: text(1, row), Code: text(2, row)}
		}
		if err := port.Reject(ctx, b.WithColumns(b.Columns[:width]...), rejections); err != nil {
			return err
		}
	}
	for h.passed.Len() > 0 {
		b, err := h.passed.Pop()
		if err == nil {
			err = port.Emit(ctx, b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
