package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
)

// Delivery sends on the rows of one file. It does the work that needs the rows in order: repeating values, numbering
// rows, applying the limit and rejecting.
type Delivery struct {
	file
	step   *Files
	port   *engine.Port
	input  *files.Input
	facts  map[Fact]batch.Column
	origin string
	table  *Table // rows that were added, and not yet delivered
	inFile int64  // rows so far
	warned bool
}

// Open opens the file, which Files.Each closes.
func (d *Delivery) Open(ctx context.Context) (_ *files.Input, err error) {
	d.input, err = d.step.open(ctx, d.file)
	if err != nil {
		return nil, err
	}
	d.origin = d.input.Name
	if d.step.AddToResult {
		d.step.env.AddResultFile(d.path, engine.GeneralFile, "File was read by step "+d.step.env.Name)
	}
	return d.input, nil
}

// Path returns the file's name, as Files.Paths does.
func (d *Delivery) Path() string { return d.path }

// StartSheet says that the next rows come from a sheet. No value is repeated from the one before.
func (d *Delivery) StartSheet(ctx context.Context, name string) error {
	err := d.flush(ctx)
	d.origin = batch.InSheet(d.input.Name, name)
	d.facts["sheet"] = batch.Of(name)
	if columns := d.step.columns; columns != nil { // nil while the fields are still to come from a header
		for i := range columns.list {
			columns.list[i].last = nil
		}
	}
	return err
}

// Add takes one row, and delivers a batch when it has one.
func (d *Delivery) Add(ctx context.Context, cells []batch.Cell, line int64) error {
	if d.table == nil {
		d.table = d.step.columns.NewTable()
	}
	d.table.Add(cells, line)
	if n := d.table.Len(); n < d.step.env.BatchRows && d.table.size < fullTable && d.step.rowsRead+int64(n) != d.step.Limit {
		return nil
	}
	return d.flush(ctx)
}

func (d *Delivery) flush(ctx context.Context) error {
	if d.table == nil || d.table.Len() == 0 {
		return nil
	}
	return d.Deliver(ctx, d.table.Parse(d.origin))
}

// Fail sends a row of nulls down the error hop, in place of a file that cannot be read. With no hop, it returns cause.
func (d *Delivery) Fail(ctx context.Context, cause error, code string) error {
	if err := d.flush(ctx); err != nil || d.step.env.OnError == nil {
		return cmp.Or(err, cause)
	}
	p := Parsed{batch.New(1), []engine.Rejection{{Message: cause.Error(), Code: code}}}
	for _, field := range d.step.columns.list {
		if field.Lazy {
			field.Type = value.String
		}
		p.Rows.Columns = append(p.Rows.Columns, batch.Nulls(field.Type, 1))
	}
	return d.port.Reject(ctx, d.addFields(p), p.Faults)
}

// Deliver sends rows on, and deals with their faults. It returns ErrEnough at the limit.
func (d *Delivery) Deliver(ctx context.Context, p Parsed) error {
	s := d.step
	s.env.SetProgress(engine.Progress{Activity: "reading", Done: s.bytesDone + d.input.Done(), Total: s.bytesTotal, Bytes: true})
	var enough error
	if left := s.Limit - s.rowsRead; s.Limit > 0 && int64(p.Rows.Len) >= left {
		p = p.Head(int(left))
		enough = ErrEnough
	}
	s.rowsRead += int64(p.Rows.Len)
	s.columns.Repeat(p)
	return cmp.Or(d.send(ctx, d.addFields(p), p.Faults), enough)
}

// Emit sends rows on in batches of the run's size.
func Emit(ctx context.Context, env *engine.Env, port *engine.Port, rows *batch.Batch) error {
	if rows.Len <= env.BatchRows {
		return port.Emit(ctx, rows)
	}
	for from := 0; from < rows.Len; from += env.BatchRows {
		if err := port.Emit(ctx, rows.Slice(from, min(from+env.BatchRows, rows.Len))); err != nil {
			return err
		}
	}
	return nil
}

func (d *Delivery) send(ctx context.Context, rows *batch.Batch, faults []engine.Rejection) error {
	mode, limits := d.step.columns.badValues, d.step.env.OnError
	if len(faults) > 0 && (mode == "fail" || mode == "reject" && (limits == nil || limits.MaxErrors > 0 || limits.MaxPercent > 0)) {
		return d.sendOneByOne(ctx, rows, faults)
	}
	d.step.env.Input.Add(int64(rows.Len))
	if len(faults) == 0 {
		return Emit(ctx, d.step.env, d.port, rows)
	}
	if mode == "reject" {
		if err := d.port.Reject(ctx, rows, faults); err != nil {
			return err
		}
	} else if !d.warned {
		d.warned = true
		d.step.env.Log.Warn(fmt.Sprintf("%s: %s; bad_values is %s, so this and any more like it do not stop the run",
			rows.Place(faults[0].Row), faults[0].Message, mode))
	}
	return Emit(ctx, d.step.env, d.port, rows.Filter(d.step.columns.Dropped(Parsed{rows, faults}), false))
}

// sendOneByOne is used when any bad row may end the run. That must happen at the same row whatever the batch size.
func (d *Delivery) sendOneByOne(ctx context.Context, rows *batch.Batch, faults []engine.Rejection) error {
	from := 0
	for i, fault := range faults {
		d.step.env.Input.Add(int64(fault.Row + 1 - from))
		if err := Emit(ctx, d.step.env, d.port, rows.Slice(from, fault.Row)); err != nil {
			return err
		}
		if d.step.columns.badValues == "fail" {
			return rows.Locate(fault.Row, errors.New(fault.Message))
		}
		if err := d.port.Reject(ctx, rows, faults[i:i+1]); err != nil {
			return err
		}
		from = fault.Row + 1
	}
	return d.send(ctx, rows.Slice(from, rows.Len), nil)
}

// addFields puts the fields of the incoming row before a file's own, and the added fields after.
func (d *Delivery) addFields(p Parsed) *batch.Batch {
	rows, faults := p.Rows, p.Faults
	columns := rows.Columns
	if d.step.in != nil {
		columns = append(d.namedBy.Repeat(0, rows.Len).Columns, columns...)
	}
	for _, added := range d.step.AddFields {
		columns = append(columns, d.added(added.From, rows, faults))
	}
	d.inFile += int64(rows.Len)
	d.step.rowsSent += int64(rows.Len)
	if d.step.columns.badValues != "blank" {
		d.step.rowsSent -= int64(len(faults))
	}
	return rows.WithColumns(columns...)
}

func (d *Delivery) added(what Fact, rows *batch.Batch, faults []engine.Rejection) batch.Column {
	if constant := d.facts[what]; constant != nil {
		return constant.Repeat(0, rows.Len)
	}
	if what == "error_fields" || what == "error_text" {
		texts := batch.Of(make([]string, rows.Len)...)
		for _, fault := range faults {
			texts.Values[fault.Row] = fault.Fields
			if what == "error_text" {
				texts.Values[fault.Row] = fault.Message
			}
		}
		if d.step.columns.conventions.KeepsKettlesEmpty() {
			return texts
		}
		return batch.EmptyAsNull(texts)
	}
	numbers := make([]int64, rows.Len)
	switch what {
	case "line":
		copy(numbers, rows.Origin.Lines)
	case "error_count":
		for _, fault := range faults {
			numbers[fault.Row] = int64(fault.Count)
		}
	case "row_in_file":
		for row := range numbers {
			numbers[row] = d.inFile + int64(row) + 1
		}
	case "row":
		next := d.step.rowsSent + 1
		for row, dropped := range d.step.columns.Dropped(Parsed{rows, faults}) {
			numbers[row] = next
			if !dropped {
				next++
			}
		}
	}
	return batch.Of(numbers...)
}
