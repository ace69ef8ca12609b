package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

// Port is a running step's access to its hops. Each input, and each target, is for one goroutine at a time.
type Port struct {
	In   *Input
	node *node
	// latest is the batch read last, by which a rejected row's place in the whole input is known.
	latest         atomic.Pointer[batch.Batch]
	minRowsChecked bool
}

// Side returns the rows of the step that a setting of role input names.
func (p *Port) Side(step string) *Input { return p.node.sides[step] }

// Declare states the outgoing fields of a step whose Bind could not. It comes before the first Emit.
func (p *Port) Declare(fields value.Fields) error {
	if err := p.node.declare(fields); err != nil {
		return err
	}
	p.node.tap(nil)
	return nil
}

// Separate says, from Bind, that a target's rows will not have the step's outgoing fields, but those that Run
// gives to Port.DeclareTo.
func (e *Env) Separate(target string) {
	if to := e.node.targeted[target]; to != nil {
		to.apart = true
		for _, q := range to.queues {
			q.apart = true
		}
	}
}

// DeclareTo states the fields of a target that Bind has separated. It comes before the first EmitTo.
func (p *Port) DeclareTo(target string, fields value.Fields) {
	for _, q := range p.node.targeted[target].queues {
		q.update(func() { q.fields, q.declared = fields, true })
	}
}

// Emit sends rows along the step's ordinary hops.
func (p *Port) Emit(ctx context.Context, b *batch.Batch) error {
	return p.send(ctx, &p.node.main, b)
}

// EmitTo sends rows to the step that a setting of role target names.
func (p *Port) EmitTo(ctx context.Context, step string, b *batch.Batch) error {
	return p.send(ctx, p.node.targeted[step], b)
}

func (p *Port) send(ctx context.Context, to *outlet, b *batch.Batch) error {
	if b == nil || b.Len == 0 {
		return context.Cause(ctx)
	}
	b = p.normalise(b)
	if !to.apart {
		p.node.tap(b)
	}
	sent, err := to.send(ctx, b)
	p.node.written.Add(int64(sent))
	return err
}

func (p *Port) normalise(b *batch.Batch) *batch.Batch {
	if !p.node.env.Conventions.EmptyIsNull {
		return b
	}
	columns := make([]batch.Column, len(b.Columns))
	asNull := batch.EmptyAsNull
	if p.node.spec.MakesEmpty {
		asNull = batch.EmptyAsBlank
	}
	read := p.latest.Load()
	for i, column := range b.Columns {
		columns[i] = column
		if read == nil || i >= len(read.Columns) || column != read.Columns[i] { // or the step before has done it
			columns[i] = asNull(column)
		}
	}
	return b.WithColumns(columns...)
}

// IsHeard reports whether anything takes or watches what the step emits. If not, CountWritten can stand for Emit.
func (p *Port) IsHeard() bool { return p.node.env.HasOutput || p.node.program.options.Tap != nil }

// CountWritten counts rows as emitted that the step did not trouble to make.
func (p *Port) CountWritten(rows int) { p.node.written.Add(int64(rows)) }

// CountRead counts rows as read that came by another way than a hop, such as from the file's caller.
func (p *Port) CountRead(rows int) { p.node.read.Add(int64(rows)) }

func (p *Port) countRead(b *batch.Batch) {
	p.latest.Store(b)
	p.node.read.Add(int64(b.Len))
}

// Reject sends rows of b down the error hop, within its limits. With no error handling, the first fails the step.
func (p *Port) Reject(ctx context.Context, b *batch.Batch, rejections []Rejection) error {
	if len(rejections) == 0 {
		return nil
	}
	n := p.node
	if n.env.OnError == nil {
		return p.failure(b, rejections[0])
	}
	var broken error
	for i, rejection := range rejections {
		seen := p.rowsUpTo(b, rejection.Row)
		if broken = p.checkMinRows(seen - 1); broken != nil {
			rejections = rejections[:i]
			break
		}
		if broken = n.env.CheckErrorLimits(n.rejected.Add(1), seen); broken != nil {
			broken = fmt.Errorf("%w; the last: %w", broken, p.failure(b, rejection))
			rejections = rejections[:i+1]
			break
		}
	}
	_, err := n.errors.send(ctx, p.normalise(n.describe(b, rejections)))
	return errors.Join(broken, err)
}

// rowsUpTo returns how many rows the step has read, up to and including one of b.
func (p *Port) rowsUpTo(b *batch.Batch, row int) int64 {
	switch n := p.node; {
	case n.spec.Source:
		return n.env.Input.Load()
	case b == p.latest.Load() && !n.spec.Gate:
		return n.read.Load() - int64(b.Len-row-1)
	default:
		return n.read.Load()
	}
}

// failure is the error of a rejected row that fails the run. Without its values, the row needs a place to be found by.
func (p *Port) failure(b *batch.Batch, r Rejection) error {
	err := errors.New(cmp.Or(r.Redacted, r.Message))
	if r.Redacted != "" || p.node.hidesValues() {
		return LocateRow(b, r.Row, p.rowsUpTo(b, r.Row), err)
	}
	return b.Locate(r.Row, err)
}

// CountRejected counts rows that the step rejects and deals with itself.
func (p *Port) CountRejected(rows int) { p.node.rejected.Add(int64(rows)) }

// checkMinRows applies the percentage limit at the row where it came into force, once that row has been passed.
func (p *Port) checkMinRows(seen int64) error {
	limits := p.node.env.OnError
	if limits == nil || p.minRowsChecked || seen < limits.MinRows || p.node.spec.Gate || p.node.spec.Source {
		return nil
	}
	p.minRowsChecked = true
	return p.node.env.CheckErrorLimits(p.node.rejected.Load(), limits.MinRows)
}

// CheckErrorLimits says whether so many rejected rows, of so many read, break the limits of the step's error hop.
func (e *Env) CheckErrorLimits(rejected, read int64) error {
	switch limits := e.OnError; {
	case limits == nil:
	case limits.MaxErrors > 0 && rejected > limits.MaxErrors:
		return fmt.Errorf("%d rows were rejected, and max_errors is %d", rejected, limits.MaxErrors)
	case limits.MaxPercent > 0 && read >= limits.MinRows && 100*rejected > limits.MaxPercent*read:
		return fmt.Errorf("%d of %d rows were rejected, and max_percent is %d", rejected, read, limits.MaxPercent)
	}
	return nil
}

// errorFields are the fields that the error hop adds to a rejected row; those without a name are left out.
func (n *node) errorFields() value.Fields {
	h := n.env.OnError
	return value.Fields{
		value.NewField(h.CountField, value.Integer), value.NewField(h.MessageField, value.String),
		value.NewField(h.FieldsField, value.String), value.NewField(h.CodeField, value.String),
	}
}

func (n *node) describe(b *batch.Batch, rejections []Rejection) *batch.Batch {
	var rows []int
	var counts batch.Integers
	var messages, fields, codes batch.Strings
	for _, r := range rejections {
		rows = append(rows, r.Row)
		counts.Append(int64(max(r.Count, 1)))
		messages.Append(r.Message)
		fields.Append(r.Fields)
		codes.Append(r.Code)
	}
	out, named := b.Take(rows), n.errorFields()
	for i, column := range []batch.Column{&counts, &messages, &fields, &codes} {
		if named[i].Name != "" {
			out = out.Append(batch.EmptyAsNull(column))
		}
	}
	return out
}

// Gathered is called by a Gate step when it has read all its input. It returns when every step that can finish
// without this one has ended well. Another gate need only have gathered, or the two would wait for each other.
func (p *Port) Gathered(ctx context.Context) error {
	p.node.markGathered()
	return p.node.awaitOthers(ctx, func(other *node) chan struct{} { return other.gathered })
}

// Judged is called by a Gate step, after Gathered, when it has found no reason to refuse its work. It returns when the
// gates that could act beside it have found none either.
func (p *Port) Judged(ctx context.Context) error {
	p.node.markJudged()
	return p.node.awaitOthers(ctx, func(other *node) chan struct{} { return other.judged })
}

// awaitOthers waits for a signal from each step that does not come after a waiting gate.
func (n *node) awaitOthers(ctx context.Context, signal func(*node) chan struct{}) error {
	held := n.program.dependencies.Downstream(n.waitingGates()...)
	for _, other := range n.program.nodes {
		if held[other.model.Name] {
			continue
		}
		select {
		case <-signal(other):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// waitingGates returns the gates that have not ended when this one has gathered, itself included.
func (n *node) waitingGates() (names []string) {
	upstream := n.program.dependencies.Upstream(n.model.Name)
	for _, other := range n.program.nodes {
		if other.spec.Gate && !upstream[other.model.Name] {
			names = append(names, other.model.Name)
		}
	}
	return names
}

// WaitingSteps returns the steps that may not have ended when Port.Gathered returns for this gate.
func (e *Env) WaitingSteps() map[string]bool {
	gates := e.node.waitingGates()
	waiting := e.Pipeline.Downstream(gates...)
	for _, name := range gates {
		waiting[name] = true
	}
	return waiting
}

// outlet is a set of queues that rows are copied to, or dealt out over.
type outlet struct {
	queues            []*queue
	branches          []*outlet // each gets every row, and deals them out over its own queues
	distribute, apart bool
	turn              int
}

// send returns how many rows were sent, counting each copy.
func (o *outlet) send(ctx context.Context, b *batch.Batch) (int, error) {
	for _, branch := range o.branches {
		if _, err := branch.send(ctx, b); err != nil {
			return 0, err
		}
	}
	deals := o.distribute && len(o.queues) > 1
	for i, q := range o.queues {
		share := b
		if deals {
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
	if deals {
		o.turn = (o.turn + b.Len) % len(o.queues)
		return b.Len, nil
	}
	return b.Len * max(1, len(o.queues)+len(o.branches)), context.Cause(ctx)
}
