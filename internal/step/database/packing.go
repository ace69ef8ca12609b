package database

import (
	"context"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
)

// packAhead has a task that inserts send its rows in the dialect's wire format, where there is one. A batch with a
// value that is not plain still goes the task's own way.
func (t *target) packAhead(inserting *task) {
	packer, ok := t.conn.Dialect.(db.Packer)
	if !ok {
		return
	}
	fields := make(value.Fields, len(t.valueRefs))
	for i, ref := range t.valueRefs {
		fields[i] = ref.Field
	}
	packing := packer.NewPacking(t.match.Table, t.columns, fields, t.valueConverters)
	convert := inserting.convert
	insert := inserting.apply
	if packing == nil {
		return
	}
	inserting.convert = func(ctx context.Context, b *batch.Batch, items []item) error {
		rows := t.pack(packing, b)
		if rows == nil {
			return convert(ctx, b, items)
		}
		for i := range rows {
			items[i].values, items[i].packed = rows[i:i+1], true
		}
		return nil
	}
	inserting.apply = func(ctx context.Context, items []item) (err error) {
		for len(items) > 0 && err == nil {
			n := 1
			for n < len(items) && items[n].packed == items[0].packed {
				n++
			}
			if items[0].packed {
				err = load(ctx, packing, items[:n])
			} else {
				err = insert(ctx, items[:n])
			}
			items = items[n:]
		}
		return err
	}
}

func (t *target) pack(packing db.Packing, b *batch.Batch) [][]byte {
	values := batch.New(b.Len)
	for _, ref := range t.valueRefs {
		column, faults := ref.Try(b)
		values.Columns = append(values.Columns, column)
		if faults != nil {
			return nil
		}
	}
	return packing.Pack(values)
}

func load(ctx context.Context, packing db.Packing, items []item) error {
	rows := make([][]byte, len(items))
	for i := range items {
		rows[i], items[i].inserted = items[i].values[0], 1
	}
	return packing.Load(ctx, rows)
}
