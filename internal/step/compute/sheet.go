// Package compute holds the steps that work out values from the fields of each row. Each is a few lines on a sheet,
// made of the terms of package expression.
package compute

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/pattern"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/expression"
	"gooseneck/internal/load/kettle"
)

type (
	term     = expression.Term
	function = expression.Function
)

// register adds a step that rejects the rows that it cannot compute.
func register(spec engine.Spec, kettleType string, read func(*kettle.Map)) {
	spec.Category, spec.Rejects = "Transform", true
	engine.Register(spec)
	kettle.RegisterStep(kettleType, spec.Type, read)
}

// sheet is a list of lines that each add or replace columns, and see what the lines above have left.
type sheet struct {
	b     *expression.Binder
	lines []line
	shown []int  // the columns that leave the step
	code  string // of rejections
}

type line struct {
	name string
	at   int // the column to replace, or -1 to add
	eval func(context.Context, *batch.Batch) ([]batch.Column, []batch.Fault)
}

// begin returns the binder of the lines' terms, which follows Kettle's rules for mixed types.
func (s *sheet) begin(env *engine.Env, in value.Fields, code string) *expression.Binder {
	s.b = &expression.Binder{Env: env, Fields: slices.Clone(in), Loose: true}
	s.code = code
	for i := range in {
		s.shown = append(s.shown, i)
	}
	return s.b
}

func (s *sheet) write(at int, name string, t term) {
	s.lines = append(s.lines, line{name, at, func(ctx context.Context, in *batch.Batch) ([]batch.Column, []batch.Fault) {
		column, faults := t.Until(ctx).Eval(in)
		return []batch.Column{column}, faults
	}})
}

// add puts a new field at the end. Its term must be of its type. If its name is taken, end changes it.
func (s *sheet) add(field value.Field, t term) {
	s.shown = append(s.shown, len(s.b.Fields))
	s.b.Fields = append(s.b.Fields, field)
	s.write(-1, field.Name, t)
}

// hideLast keeps the field that was added last for the lines below only.
func (s *sheet) hideLast() { s.shown = s.shown[:len(s.shown)-1] }

// hold works a term out now, in a hidden column, so that later lines cannot change what it reads.
func (s *sheet) hold(t term) term {
	s.write(-1, t.Field.Name, t)
	return s.hidden(t.Field)
}

func (s *sheet) hidden(field value.Field) term {
	s.b.Fields = append(s.b.Fields, value.Field{Type: field.Type})
	t := s.b.FieldAt(len(s.b.Fields) - 1)
	t.Field = field
	return t
}

// replace gives a field new values, and maybe a new type.
func (s *sheet) replace(name string, field value.Field, t term) {
	at, err := s.b.Fields.Find(name)
	if err != nil {
		s.b.Fail("%w", err)
		return
	}
	s.replaceAt(at, field, t)
}

func (s *sheet) replaceAt(at int, field value.Field, t term) {
	field.Name, field.Lazy = s.b.Fields[at].Name, false
	s.b.Fields[at] = field
	s.write(at, field.Name, t)
}

// put writes a text to a new field, or else back to the one that it came from.
func (s *sheet) put(from term, to string, length int, t term) {
	if to == "" {
		s.replace(from.Field.Name, from.Field, t)
		return
	}
	field := value.NewField(to, value.String)
	field.Length = length
	s.add(field, t)
}

// text binds a field that must be text.
func (s *sheet) text(name string) term {
	t := s.b.Field(name)
	if t.Field.Type != value.String {
		s.b.Fail("field %q is of type %s, where String is needed; convert it with select_values", name, t.Field.Type)
	}
	return t
}

// cutter sets the parts of a text.
type cutter func(ctx context.Context, text string, set func(i int, part string)) error

// split adds n hidden texts, which cut sets for each row whose source is not null. The others stay null.
func (s *sheet) split(source term, n int, cut cutter) []term {
	s.lines = append(s.lines, line{source.Field.Name, -1, func(ctx context.Context, in *batch.Batch) ([]batch.Column, []batch.Fault) {
		column, faults := source.Until(ctx).Eval(in)
		parts, row := make([]batch.Column, n), 0
		for i := range parts {
			parts[i] = batch.Nulls(value.String, in.Len)
		}
		set := func(i int, part string) {
			texts := parts[i].(*batch.Strings)
			texts.Values[row], texts.Nulls[row] = part, false
		}
		for texts := column.(*batch.Strings); row < in.Len; row++ {
			if texts.IsNull(row) {
				continue
			}
			if err := cut(ctx, texts.Values[row], set); err != nil {
				faults = append(faults, batch.Fault{Row: row, Err: err})
			}
		}
		return parts, faults
	}})
	parts := make([]term, n)
	for i := range parts {
		parts[i] = s.hidden(value.NewField(source.Field.Name, value.String))
	}
	return parts
}

// end returns the outgoing fields.
func (s *sheet) end() (value.Fields, error) {
	out := make(value.Fields, len(s.shown))
	for i, at := range s.shown {
		out[i] = s.b.Fields[at]
	}
	return value.Fields{}.With(out...), s.b.Err()
}

func (s *sheet) Map(ctx context.Context, in *batch.Batch) (engine.Result, error) {
	if s.b.Env.OnError == nil {
		var release func()
		ctx, release = pattern.CancelWhenTooSlow(ctx)
		defer release()
	}
	work := in.WithColumns(slices.Clone(in.Columns)...)
	var rejected []engine.Rejection
	for _, l := range s.lines {
		columns, faults := l.eval(ctx, work)
		if ctx.Err() != nil {
			return engine.Result{}, context.Cause(ctx)
		}
		if l.at < 0 {
			work.Columns = append(work.Columns, columns...)
		} else {
			work.Columns[l.at] = columns[0]
		}
		for _, f := range faults {
			rejected = append(rejected, engine.Rejection{Row: f.Row, Message: fmt.Sprintf("field %q: %v", l.name, f.Err), Fields: l.name, Code: s.code})
		}
	}
	columns := make([]batch.Column, len(s.shown))
	for i, at := range s.shown {
		columns[i] = work.Columns[at]
	}
	return engine.Rejecting(in.WithColumns(columns...), rejected), nil
}

// convert gives a term a field's type. Text is read or written in the field's format.
func convert(b *expression.Binder, t term, to value.Field) term {
	t = b.InZoneOf(t, to.Format)
	to.Holds = cmp.Or(to.Holds, t.Field.Holds)
	to.Strict = b.Env.Conventions.ReadsStrictly(to.Type)
	t.Field.Format = to.Format
	return b.Convert(t, to.Type)
}
