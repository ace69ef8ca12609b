package write

import (
	"context"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/kit/dbstep"
)

// packAhead makes a task that inserts rows convert them straight to the database's wire format, if it has one.
// A batch with a value that the format cannot take still goes through the task's own Convert and Apply.
func packAhead(t *dbstep.Target, inserting *dbstep.Task) {
	fields := make(value.Fields, len(t.ValueRefs))
	for i, ref := range t.ValueRefs {
		fields[i] = ref.Field
	}
	packing := t.Conn.NewPacking(t.Match.Table, t.Columns, fields, t.ValueConverters)
	convert := inserting.Convert
	if packing == nil {
		return
	}
	inserting.Convert = func(ctx context.Context, b *batch.Batch, items []dbstep.Item) error {
		rows := pack(t, packing, b)
		if rows == nil {
			return convert(ctx, b, items)
		}
		for i := range rows {
			items[i].Values, items[i].Packed = rows[i:i+1], true
		}
		return nil
	}
	inserting.Apply = byPacking(inserting.Apply, func(ctx context.Context, items []dbstep.Item) error {
		return packing.Load(ctx, packedRows(items))
	})
	if inserting.ApplyGood != nil {
		inserting.ApplyGood = byPacking(inserting.ApplyGood, func(ctx context.Context, items []dbstep.Item) error {
			return packing.LoadGood(ctx, packedRows(items), insertedUnlessRejected(items))
		})
	}
}

type applyFunc = func(context.Context, []dbstep.Item) error

// byPacking hands each run of packed items to load, and those between them to insert.
func byPacking(insert, load applyFunc) applyFunc {
	return func(ctx context.Context, items []dbstep.Item) (err error) {
		for len(items) > 0 && err == nil {
			n := 1
			for n < len(items) && items[n].Packed == items[0].Packed {
				n++
			}
			if items[0].Packed {
				err = load(ctx, items[:n])
			} else {
				err = insert(ctx, items[:n])
			}
			items = items[n:]
		}
		return err
	}
}

func pack(t *dbstep.Target, packing db.Packing, b *batch.Batch) [][]byte {
	values := batch.New(b.Len)
	for i, ref := range t.ValueRefs {
		column, faults := ref.Try(b)
		values.Columns = append(values.Columns, column)
		if faults != nil || t.WouldLose(i, column) {
			return nil
		}
	}
	return packing.Pack(values)
}

// packedRows gives the rows of some items, and counts them as inserted.
func packedRows(items []dbstep.Item) [][]byte {
	rows := make([][]byte, len(items))
	for i := range items {
		rows[i], items[i].Inserted = items[i].Values[0], 1
	}
	return rows
}
