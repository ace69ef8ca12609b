// Package parquet holds the steps that read and write Parquet files.
package parquet

import (
	"cmp"
	"context"
	"fmt"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/parquet"
	"gooseneck/internal/kit/source"
)

func init() {
	engine.Register(engine.Spec{
		Type: "parquet_input", Title: "Parquet input", Category: "Input", Source: true, Rejects: true,
		Doc: "Reads Parquet files, with the types that they declare. Lists, maps and structs become JSON text. " +
			"The columns of several files are matched by name, and one that a file lacks is null. " +
			"Folders such as year=2024 give columns too. In messages and in add_fields, a line is a row.",
		Example: `
- name: orders
  parquet_input: {file: orders.parquet, fields: [id, total]}`,
		New: func() engine.Step { return new(input) },
	})
}

type input struct {
	source.Files
	Fields         []inputField `doc:"The columns to read. The default is all."`
	CutNanoseconds bool         `setting:"advanced" doc:"Cuts times to the microsecond, which is the finest that tables keep."`

	env     *engine.Env
	columns *source.Columns
	layout  []wantedColumn
	folders partitioning
}

type inputField struct {
	Name   string      `setting:"required,short" doc:"The field's name."`
	Column string      `doc:"The column's name in the file, if that differs."`
	Type   *value.Type `doc:"The type to convert its values to. The default is the column's own."`
	Format string      `doc:"A Java number or date mask, by which a column of text is read and the field is written."`
}

// sideFiles matches the markers and checksums that programs leave in a folder of Parquet files, such as Spark's _SUCCESS.
const sideFiles = `[._].*`

func (s *input) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	s.env = env
	for i := range s.File {
		if s.File[i].Mask == "" {
			s.File[i].Exclude = cmp.Or(s.File[i].Exclude, sideFiles)
			s.File[i].Partitions = true
		}
	}
	if err := s.Check(env, in); err != nil {
		return nil, err
	}
	return nil, engine.ErrFieldsAtRunTime
}

// Inspect gives the fields, unless the incoming rows name the files.
func (s *input) Inspect(ctx context.Context) (value.Fields, error) {
	if s.FileField != "" {
		return nil, nil
	}
	return s.bindFields(ctx, nil)
}

// bindFields reads the footers of all files.
func (s *input) bindFields(ctx context.Context, port *engine.Port) (value.Fields, error) {
	paths, err := s.Paths(ctx, port)
	if err != nil {
		return nil, err
	}
	s.folders = newPartitioning()
	s.Selected(func(folder, path string) { s.folders.add(folder, path, func() string { return s.writerOf(ctx, path) }) })
	all := newUnion(s.Fields, s.env.Conventions)
	for _, path := range paths {
		if err := s.addSchema(ctx, all, path); err != nil {
			return nil, err
		}
	}
	if s.layout, err = all.layout(); err != nil {
		return nil, err
	}
	var columns []source.Column
	for _, wanted := range s.layout {
		columns = append(columns, source.Column{Field: s.env.Conventions.Masked(wanted.field)})
	}
	if s.columns, err = source.NewColumns(columns, s.env.Conventions, "reject", "ParquetInput001"); err != nil {
		return nil, err
	}
	return s.Outgoing(s.columns), nil
}

// writerOf leaves it to addSchema to report a file that cannot be read.
func (s *input) writerOf(ctx context.Context, path string) string {
	in, err := s.env.Files.Open(ctx, path)
	if err != nil {
		return ""
	}
	defer in.Close()
	file, err := open(in)
	if err != nil {
		return ""
	}
	return file.Writer
}

func (s *input) addSchema(ctx context.Context, all *union, path string) error {
	in, err := s.env.Files.Open(ctx, path)
	if err != nil {
		return err
	}
	defer in.Close()
	if s.SkipEmpty && in.Size == 0 && !in.IsStream() {
		return nil
	}
	file, err := open(in)
	if err != nil {
		return err
	}
	columns, _, err := s.folders.extend(path, file.Columns)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", in.Name, err)
	}
	return all.add(in.Name, columns)
}

func open(in *files.Input) (*parquet.File, error) {
	if in.IsStream() {
		return nil, fmt.Errorf("cannot read %s: a Parquet file is read from its end, which a stream does not allow; save it first", in.Name)
	}
	file, err := parquet.Open(in, in.Size)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", in.Name, err)
	}
	return file, nil
}

func (s *input) Run(ctx context.Context, port *engine.Port) error {
	fields, err := s.bindFields(ctx, port)
	if err != nil {
		return err
	}
	if err := port.Declare(fields); err != nil {
		return err
	}
	return s.Each(ctx, port, s.readFile)
}

func (s *input) readFile(ctx context.Context, out *source.Delivery) error {
	in, err := out.Open(ctx)
	if err != nil {
		return err
	}
	file, err := open(in)
	if err != nil {
		return err
	}
	columns, constants, err := s.folders.extend(out.Path(), file.Columns)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", in.Name, err)
	}
	picks, fillers, err := plan(s.layout, columns, constants, s.env.Conventions)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", in.Name, err)
	}
	workers := min(s.env.Workers, source.MaxWorkers)
	options := parquet.ReadOptions{Name: in.Name, Columns: picks, BatchRows: s.env.BatchRows, Workers: workers}
	finish := func(stored *batch.Batch) source.Parsed { return s.convert(stored, fillers) }
	return parquet.Read(ctx, file, options, finish, func(rows source.Parsed) error { return out.Deliver(ctx, rows) })
}

func (s *input) convert(stored *batch.Batch, fillers []filler) source.Parsed {
	rows := batch.New(stored.Len)
	rows.Origin = stored.Origin
	var rejections []engine.Rejection
	for i, fill := range fillers {
		column, faults := fill(stored)
		if s.CutNanoseconds {
			column = cutNanoseconds(s.layout[i].field, column)
		}
		rows.Columns = append(rows.Columns, column)
		rejections = append(rejections, s.columns.Rejections(i, faults)...)
	}
	return s.columns.Join(rows, rejections)
}

func cutNanoseconds(f value.Field, column batch.Column) batch.Column {
	switch {
	case f.Type.IsTime():
		column, _ = batch.Each(func(v value.Instant) (value.Instant, error) {
			v.Nano -= v.Nano % 1000
			return v, nil
		})(column)
	case f.Declared != nil && f.Declared.Class == value.ClassTimeOfDay:
		column, _ = batch.Each(func(text string) (string, error) { return text[:min(len(text), len("15:04:05.000000"))], nil })(column)
	}
	return column
}
