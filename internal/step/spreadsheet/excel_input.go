// Package spreadsheet holds the steps that read and write Excel's workbooks.
package spreadsheet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/workbook"
	"gooseneck/internal/kit/sample"
	"gooseneck/internal/kit/source"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.Register(engine.Spec{
		Type: "excel_input", Title: "Excel input", Category: "Input", Source: true, Rejects: true,
		Doc: "Reads .xlsx, .xls and .ods workbooks a row at a time. Numbers, dates and Booleans keep their values, a formula gives its " +
			"saved result, and only text is read through a field's format. " +
			"A row with a value that does not convert is rejected with the code EXCELINPUT001.",
		Example: `
- name: budget
  excel_input:
    file: budget.xlsx
    sheets: [{name: Plan, skip_rows: 2}]
    fields:
      - account
      - {name: amount, type: BigNumber}
      - {name: due, type: Date}`,
		New: func() engine.Step { return new(input) },
	})
	kettle.RegisterStep("ExcelInput", "excel_input", mapInput)
}

type input struct {
	source.Files
	Sheets        []area           `doc:"The sheets to read, and where their tables start. The default is every sheet, from its first cell."`
	Fields        []source.Column  `doc:"The fields to read; the header is the first row that names them all. The default is a String field for each name in the first row."`
	Header        bool             `default:"true" doc:"Whether each table starts with the names of its columns."`
	ByPosition    bool             `doc:"Takes the fields in the order of the columns, whatever the header calls them."`
	Verbatim      bool             `setting:"advanced" doc:"Takes each record below the header as a row, even one of only nulls that a program has exported. No totals or repeated headers are looked for, and a String takes empty text as it is, and a very large or small number with an exponent."`
	KeepEmptyRows bool             `setting:"advanced" doc:"Gives a row of nulls for an empty row above the last that holds something."`
	StopAtEmpty   bool             `setting:"advanced" doc:"Ends each sheet at its first empty row."`
	StrictTypes   bool             `setting:"advanced" doc:"Takes a cell as a bad value unless it has its field's type, or the field is a String."`
	BlankErrors   bool             `setting:"advanced" doc:"Reads a cell such as #N/A as null, with a warning. It is otherwise a bad value."`
	BadValues     source.BadValues `default:"reject" doc:"What a value that does not convert does: rejects its row, fails the run, is blanked to null, or has its row skipped."`

	env    *engine.Env
	warned bool
	found  []string // the header that gave the fields, if none are listed
}

type area struct {
	Name        string `setting:"short" doc:"The sheet's name. With none, this stands for every sheet."`
	SkipRows    int64  `doc:"How many rows are above the table."`
	SkipColumns int    `doc:"How many columns are to the left of it."`
	Optional    bool   `doc:"Allows a workbook to lack the sheet, with a warning."`
}

func mapInput(m *kettle.Map) {
	source.MapAccepted(m, source.MapTolerance(m))
	m.List("sheets", "sheets/sheet", func(sheet *kettle.Map) {
		sheet.Literal("name", "name")
		sheet.Int("skip_rows", "startrow", 0)
		sheet.Int("skip_columns", "startcol", 0)
		sheet.Set("optional", true)
	})
	m.List("fields", "fields/field", func(f *kettle.Map) { source.MapColumn(f, false) })
	m.Flag("header", "header")
	m.Set("by_position", true)
	m.Set("blank_errors", true)
	m.NotFlag("keep_empty_rows", "noempty", true)
	m.Flag("stop_at_empty", "stoponempty")
	m.Flag("strict_types", "strict_types")
	m.Int("limit", "limit", 0)
	m.FlagOr("add_to_result", "add_to_result_filenames", true)
	const nameLength = 250
	source.MapAdded(m, "filefield", "path", nameLength)
	source.MapAdded(m, "sheetfield", "sheet", nameLength)
	source.MapAdded(m, "sheetrownumfield", "line", source.NumberLength)
	source.MapAdded(m, "rownumfield", "row", source.NumberLength)
	source.MapFacts(m)
	m.Cosmetic("spreadsheet_type") // the file's content tells it
	if strings.TrimSpace(strings.TrimPrefix(m.Get("password"), "Encrypted")) != "" {
		m.Refuse("password", "save a copy of the workbook without one")
	}
	m.Cosmetic("encoding") // only files from before Excel 97 have one
}

func (s *input) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	s.env = env
	if len(s.Sheets) == 0 {
		s.Sheets = []area{{}}
	}
	switch err := s.Check(env, in); {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(s.Sheets, func(a area) bool { return a.SkipRows < 0 || a.SkipColumns < 0 }):
		return nil, errors.New("skip_rows and skip_columns cannot be negative")
	case len(s.Fields) > 0:
		return s.bindFields()
	case !s.Header:
		return nil, errors.New("list the fields, since no header gives them")
	}
	return nil, engine.ErrFieldsAtRunTime
}

func (s *input) bindFields() (value.Fields, error) {
	columns, err := source.NewColumns(s.Fields, s.env.Conventions, s.BadValues, "EXCELINPUT001")
	if err != nil {
		return nil, err
	}
	return s.Outgoing(columns), nil
}

func (s *input) Open(ctx context.Context, env *engine.Env) error { return s.List(ctx, env) }

func (s *input) Run(ctx context.Context, port *engine.Port) error {
	err := s.Each(ctx, port, func(ctx context.Context, out *source.Delivery) error { return s.readFile(ctx, port, out) })
	if err != nil || len(s.Fields) > 0 {
		return err
	}
	return s.declare(port, nil) // no sheet had a header
}

func (s *input) declare(port *engine.Port, header []string) error {
	s.Fields = source.ColumnsOf(header)
	fields, err := s.bindFields()
	if err != nil {
		return err
	}
	return port.Declare(fields)
}

func (s *input) readFile(ctx context.Context, port *engine.Port, out *source.Delivery) error {
	in, err := out.Open(ctx)
	if err != nil {
		return err
	}
	book, err := workbook.Open(in)
	if err != nil {
		return err
	}
	for _, within := range s.Sheets {
		sheets := book.Sheets
		if within.Name != "" {
			sheet, err := book.Sheet(within.Name)
			sheets = []workbook.Sheet{sheet}
			if err != nil && within.Optional {
				s.env.Log.Warn(err.Error())
				continue
			} else if err != nil {
				return err
			}
		}
		var tables []table
		for _, sheet := range sheets {
			tables = append(tables, s.locate(port, sheet, within))
		}
		for _, t := range tables {
			if s.holdsNoTable(t, tables) {
				s.env.Log.Warn("skipped " + t.sheet.Place + ", which has no header that names the fields")
			} else if err := s.readTable(ctx, out, t); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *input) readTable(ctx context.Context, out *source.Delivery, t table) error {
	if t.err != nil || t.columns == nil {
		return t.err
	}
	if err := out.StartSheet(ctx, t.sheet.Name); err != nil {
		return err
	}
	t.header.WarnOfTitles(s.env.Log)
	s.env.Input.Add(int64(len(t.header.Titles())))
	byName := t.start != nil && !s.ByPosition
	last, skipped := t.above, int64(0) // the row above the next to give
	repeats, repairs, err := s.examine(t)
	if err != nil {
		return err
	}
	repairs.Warn()
	if repairs != nil {
		last = max(last, repairs.Units)
	}
	var cells []batch.Cell
	rows, verbatim := t.sheet.Rows(), verbatimCells{table: t}
	if s.Verbatim {
		rows = t.sheet.Records()
	}
	for row, err := range rows {
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		row.Cells = row.Cells[min(t.SkipColumns, len(row.Cells)):]
		if row.Number <= last || byName && !s.Verbatim && !slices.ContainsFunc(row.Cells, isFilled) {
			continue
		}
		for last++; last < row.Number; last++ {
			if s.StopAtEmpty { // the row that ends a table repeats nothing
				err = out.StartSheet(ctx, t.sheet.Name)
			}
			if s.KeepEmptyRows && err == nil {
				err = out.Add(ctx, make([]batch.Cell, len(t.columns)), last)
			}
			if err != nil || s.StopAtEmpty {
				return err
			}
			skipped++
		}
		if err := s.checkWidth(row, t); err != nil {
			return err
		}
		if drops, err := isHeaderAgain(repeats, row); err != nil {
			return fmt.Errorf("%s: %w", batch.Place(t.sheet.Place, row.Number), err)
		} else if drops {
			continue
		}
		cells = cells[:0]
		for i, column := range t.columns {
			cell := row.Cell(column)
			if s.Verbatim && s.Fields[i].Type == value.String {
				cell = verbatim.withExponent(verbatim.withEmptyText(cell, row, column), column)
			}
			cells = append(cells, s.checkCell(cell, s.Fields[i].Type, t.sheet.Place, row.Number))
		}
		if isTotal := repair(repairs, cells, row.Number); isTotal {
			continue
		}
		if err := out.Add(ctx, cells, row.Number); err != nil {
			return err
		}
	}
	s.env.Input.Add(repeats.Report(s.env.Log, t.sheet.Place))
	if byName && !s.KeepEmptyRows {
		sample.CountEmpty(s.env, t.sheet.Place, skipped, "keep_empty_rows")
	}
	return nil
}

func isFilled(cell batch.Cell) bool { return !sample.IsBlank(cell.Text) }

// checkCell applies blank_errors and strict_types.
func (s *input) checkCell(cell batch.Cell, t value.Type, sheet string, row int64) batch.Cell {
	switch kind := cell.Kind; {
	case kind == batch.BrokenCell && s.BlankErrors:
		if !s.warned {
			s.env.Log.Warn(fmt.Sprintf("%s: %s; this and any more like it are read as null", batch.Place(sheet, row), cell.Text))
		}
		s.warned = true
		return batch.Cell{}
	case !s.StrictTypes, t == value.String, kind == batch.NullCell, kind == batch.BrokenCell,
		kind == batch.DoubleCell && t.IsNumeric(), kind == batch.BooleanCell && t == value.Boolean,
		(kind == batch.TimeCell || kind == batch.ClockCell) && t.IsTime(),
		kind == batch.TextCell && (t == value.BigNumber || t == value.Binary):
		return cell
	}
	reason := fmt.Sprintf("the cell that holds %s is not of type %s, and strict_types is set", value.Quote(cell.Text), t)
	return batch.Cell{Kind: batch.BrokenCell, Text: reason}
}
