package read

import (
	"cmp"
	"context"
	"fmt"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/dbstep"
)

// joiner is a run of the step, and the reader of its queries' results.
type joiner struct {
	*queryJoin
	held dbstep.HeldRows

	batch    *batch.Batch // the incoming rows that are being joined
	row      int          // the one among them whose result is being read
	taken    int          // how many rows of that result have been kept
	mismatch error        // why that result does not fit the pattern

	// The joined rows that are not yet in held: for each, the place of its incoming row, and its row of a result.
	lefts  []int
	rights []db.Row

	lastQuery  string // for OnlyOnChange
	lastResult []db.Row
}

func (j *joiner) join(ctx context.Context, b *batch.Batch) error {
	run, code, err := j.runner(ctx, b)
	if err != nil {
		return err
	}
	var rejections []engine.Rejection
	for j.batch, j.row = b, 0; j.row < b.Len; {
		if j.Env.OnError != nil && j.PoolTx != nil {
			err = j.Conn.Try(ctx, func() error { return dbstep.AsBadRow(run()) })
		} else {
			err = dbstep.AsBadRow(run())
		}
		if db.ClassOf(err) == db.BadRow && j.Env.OnError != nil {
			kept := len(j.lefts) - j.taken
			rejections = append(rejections, engine.Rejection{Row: j.row, Message: err.Error(), Code: code})
			j.lefts = j.lefts[:kept]
			j.rights = j.rights[:kept]
			j.row++
			j.taken = 0
			j.lastQuery = ""
		} else if err != nil {
			return b.Locate(min(j.row, b.Len-1), err)
		}
	}
	return cmp.Or(j.describe(ctx), j.flush(), j.held.Add(batch.New(0), b, rejections))
}

// runner gives the function that runs the query of the next row, or of all that are left.
func (j *joiner) runner(ctx context.Context, b *batch.Batch) (run func() error, code string, err error) {
	if j.queries == nil {
		lists, err := j.arguments.Lists(b)
		return func() error {
			some := lists[j.row:]
			if j.Env.OnError != nil { // a failure must not undo what the queries before it did
				some = some[:1]
			}
			return j.Conn.RunEach(ctx, j.query, some, j, j.next)
		}, "DBJOIN001", err
	}
	queries, err := j.queries(b)
	return func() error { return j.runFromField(ctx, queries.Values[j.row]) }, "DynamicSQLRow001", cmp.Or(err, j.describe(ctx))
}

func (j *joiner) runFromField(ctx context.Context, query string) (err error) {
	if j.ExpandField {
		if query, err = j.Env.ExpandSQL(query, j.Conn.Traits().Syntax); err != nil {
			return &db.Error{Message: err.Error()}
		}
	}
	if query == "" {
		return &db.Error{Message: fmt.Sprintf("field %q holds no query", j.SQLField)}
	}
	if j.OnlyOnChange && query == j.lastQuery {
		for i := 0; i < len(j.lastResult) && err == nil; i++ {
			err = j.add(j.lastResult[i])
		}
	} else {
		j.lastQuery, j.lastResult = query, nil
		_, err = j.Conn.Run(ctx, query, nil, j)
	}
	if err != nil {
		return err
	}
	return j.next(0)
}

// Columns implements db.Reader.
func (j *joiner) Columns(describe func() []db.ResultColumn) (err error) {
	if j.decoder == nil {
		j.decoder, err = db.NewDecoder(describe())
	} else if j.queries != nil {
		j.mismatch = checkPattern(describe(), j.decoder.Fields)
	}
	return err
}

// ReadsValues implements db.ValueReader.
func (*joiner) ReadsValues() {}

func checkPattern(columns []db.ResultColumn, pattern value.Fields) error {
	if len(columns) != len(pattern) {
		return &db.Error{Message: fmt.Sprintf("the query has %d columns, and the pattern in sql has %d", len(columns), len(pattern))}
	}
	for i, f := range pattern {
		given := columns[i].Type
		if given != f.Type && f.Type != value.String && (!given.IsNumeric() || f.Type != value.BigNumber && f.Type != value.Number) {
			message := fmt.Sprintf("the query's column %d is a %s, and the pattern's %s is a %s", i+1, given, f.Name, f.Type)
			return &db.Error{Message: message}
		}
	}
	return nil
}

// Row implements db.Reader.
func (j *joiner) Row(row db.Row) error {
	if j.mismatch != nil || j.Limit > 0 && j.taken >= j.Limit {
		return j.mismatch
	}
	row = row.Clone()
	if j.OnlyOnChange {
		j.lastResult = append(j.lastResult, row)
	}
	j.Env.Input.Add(1)
	return j.add(row)
}

func (j *joiner) add(right db.Row) error {
	j.lefts = append(j.lefts, j.row)
	j.rights = append(j.rights, right)
	j.taken++
	if j.Env.OnError != nil { // the query may yet fail, and then none of its rows may have gone on
		return nil
	}
	return j.flushIfFull()
}

func (j *joiner) flushIfFull() error {
	if len(j.lefts) < j.Env.BatchRows {
		return nil
	}
	return j.flush()
}

// next ends one row's result.
func (j *joiner) next(int64) (err error) {
	if j.taken == 0 && j.Outer {
		err = j.add(nil)
	}
	j.row++
	j.taken = 0
	return cmp.Or(err, j.flushIfFull())
}

func (j *joiner) flush() error {
	if len(j.lefts) == 0 || j.decoder == nil {
		return nil
	}
	columns, err := j.decoder.Decode(j.rights)
	if err == nil {
		err = j.held.Add(j.batch.Take(j.lefts).Append(columns...), nil, nil)
	}
	j.lefts, j.rights = j.lefts[:0], j.rights[:0]
	return err
}
