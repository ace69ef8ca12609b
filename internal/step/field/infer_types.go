package field

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/parallel"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/infer"
)

func init() {
	engine.Register(engine.Spec{
		Type: "infer_types", Title: "Infer types", Category: "Transform", KeepsRows: true, OneCopy: true,
		Doc: "Gives each String field the type that all its values have, where that loses nothing: `007` stays text, and so does a " +
			"column with one odd value in its last row. The rows wait for that, on disk if they must. " +
			"See [the rules](copying.md#the-types-of-a-file).",
		Example: `
- data_grid: {fields: [code, amount, day], rows: [['007', '2.50', '2024-02-29']]}
- infer_types:`,
		New: func() engine.Step { return new(inferTypes) },
	})
}

type inferTypes struct {
	Only      []string     `doc:"The fields to look at, of which some may be missing. The default is all."`
	Types     []value.Type `doc:"The types that a field may get. The default is any."`
	ReadAhead string       `setting:"advanced" role:"input" doc:"A step that gives the same rows, by which the types are chosen, so that the rows themselves need not wait."`

	env *engine.Env
	in  value.Fields
}

func (s *inferTypes) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	s.env, s.in = env, in
	if s.ReadAhead != "" && !slices.EqualFunc(in, env.SideFields(s.ReadAhead), haveOneNameAndType) {
		return nil, s.otherRows()
	}
	return nil, engine.ErrFieldsAtRunTime
}

func haveOneNameAndType(a, b value.Field) bool { return a.Name == b.Name && a.Type == b.Type }

func (s *inferTypes) otherRows() error {
	return fmt.Errorf("the rows differ from those of step %q; if both read one file, it has changed meanwhile", s.ReadAhead)
}

func (s *inferTypes) isOpen(f value.Field) bool {
	isNamed := s.Only == nil || slices.ContainsFunc(s.Only, func(name string) bool { return strings.EqualFold(name, f.Name) })
	return f.Type == value.String && f.Declared == nil && isNamed
}

func (s *inferTypes) Run(ctx context.Context, port *engine.Port) error {
	if s.ReadAhead != "" {
		return s.runWithoutWaiting(ctx, port)
	}
	rows := spill.NewSpool(s.env.Budget)
	defer rows.Close()
	found, err := s.examine(ctx, port.In, rows.Add)
	if err != nil {
		return err
	}
	parse, err := s.declare(port, found)
	if err != nil {
		return err
	}
	return rows.Drain(func(b *batch.Batch) error {
		typed, err := parse(b)
		if err != nil {
			return err
		}
		return port.Emit(ctx, typed)
	})
}

// runWithoutWaiting looks at each row again before it converts it, since 007 would otherwise become 7 in a file that has changed.
func (s *inferTypes) runWithoutWaiting(ctx context.Context, port *engine.Port) error {
	found, err := s.examine(ctx, port.Side(s.ReadAhead), func(*batch.Batch) error { return nil })
	if err != nil {
		return err
	}
	parse, err := s.declare(port, found)
	if err != nil {
		return err
	}
	return parallel.Ordered(ctx, s.env.Workers, port.In.Batches, func(b *batch.Batch) (*batch.Batch, error) {
		if !slices.Equal(s.withValuesOf(b, found), found) {
			return nil, s.otherRows()
		}
		return parse(b)
	}, func(b *batch.Batch) error { return port.Emit(ctx, b) })
}

// declare gives the fields their types, and returns the function that converts rows to them.
func (s *inferTypes) declare(port *engine.Port, found []infer.Column) (_ func(*batch.Batch) (*batch.Batch, error), err error) {
	out := slices.Clone(s.in)
	parsers := make([]batch.Parser, len(out))
	for i := range out {
		f := found[i].Field(out[i].Name)
		if f.Type == value.String || s.Types != nil && !slices.Contains(s.Types, f.Type) {
			continue
		}
		if parsers[i], err = batch.NewFileParser(f, value.Conventions{}); err != nil {
			return nil, err
		}
		out[i] = f
	}
	return func(b *batch.Batch) (*batch.Batch, error) {
		columns := slices.Clone(b.Columns)
		for i, parse := range parsers {
			if parse == nil {
				continue
			}
			var faults []batch.Fault
			if columns[i], faults = parse(b.Columns[i].(*batch.Strings)); faults != nil {
				return nil, b.Locate(faults[0].Row, faults[0].Err)
			}
		}
		return b.WithColumns(columns...), nil
	}, port.Declare(out)
}

// withValuesOf returns what is known of each column, once a batch's values are added to it.
func (s *inferTypes) withValuesOf(b *batch.Batch, known []infer.Column) []infer.Column {
	known = slices.Clone(known)
	for i, f := range s.in {
		if s.isOpen(f) {
			known[i].AddTexts(b.Columns[i].(*batch.Strings))
		}
	}
	return known
}

// examine looks at all rows, on all cores, and hands them to keep.
func (s *inferTypes) examine(ctx context.Context, in *engine.Input, keep func(*batch.Batch) error) ([]infer.Column, error) {
	type examined struct {
		*batch.Batch
		found []infer.Column
	}
	all, nothing := make([]infer.Column, len(s.in)), make([]infer.Column, len(s.in))
	err := parallel.Ordered(ctx, s.env.Workers, in.Batches, func(b *batch.Batch) (examined, error) {
		return examined{b, s.withValuesOf(b, nothing)}, nil
	}, func(e examined) error {
		for i := range all {
			all[i].Merge(e.found[i])
		}
		return keep(e.Batch)
	})
	return all, err
}
