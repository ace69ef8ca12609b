package spreadsheet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/workbook"
	"gooseneck/internal/kit/sink"
)

func init() {
	engine.Register(engine.Spec{
		Type: "excel_output", Title: "Excel output", Category: "Output", Writes: true,
		Doc: "Writes rows to a sheet of an .xlsx workbook, whatever the file is called, and passes them on. Text stays text, even if " +
			"it starts with =. A number with more than 15 whole digits is written as text, since a spreadsheet would round it.",
		Example: `
- name: orders
  csv_input: orders.csv
- name: report
  excel_output: {file: report.xlsx, sheet: Orders, header_style: {bold: true}}`,
		New: func() engine.Step { return new(output) },
	})
}

type output struct {
	sink.Name
	placement
	layout
	SplitRows int  `setting:"advanced" doc:"Starts a new, numbered file after this many rows. 0 never does."`
	SkipEmpty bool `setting:"advanced" doc:"Writes no file when no row comes."`

	env     *engine.Env
	set     *sink.Set
	page    *page // the sheet being written
	written int   // rows in it
}

func (s *output) Bind(env *engine.Env, in value.Fields) (_ value.Fields, err error) {
	mode := sink.Replace
	s.env = env
	s.KeepFile = s.KeepFile || s.IfSheetExists == "append" && s.Template == ""
	if s.KeepFile {
		mode = sink.Update
	}
	if s.File == "" {
		return nil, errors.New("give the file to write")
	}
	if s.set, err = sink.NewSet(env, s.Name, sink.Text{}, mode); err != nil {
		return nil, err
	}
	if err := s.placement.bind(); err != nil {
		return nil, err
	}
	return in, s.layout.bind(env, in, workbook.MaxColumns-s.firstColumn+1)
}

// Traits lets it run again, unless it adds rows to what an earlier run wrote.
func (s *output) Traits(*engine.Env) engine.Traits {
	return engine.Traits{SafeToRepeat: s.IfSheetExists != "append" && !s.InsertRows}
}

func (s *output) Run(ctx context.Context, port *engine.Port) error {
	// Steps may fill several sheets of one workbook, so each waits until it has all its rows, and then takes its turn.
	// Fitting the widths needs all the rows too, since a sheet stores its widths before its rows.
	held := spill.NewSpool(s.env.Budget)
	defer held.Close()
	for rows, err := range port.In.Batches(ctx) {
		if err == nil && s.FitColumns {
			err = s.eachLine(rows, func(next *line) error { s.measure(next); return nil })
		}
		if err == nil && (s.KeepFile || s.FitColumns) {
			err = held.Add(rows)
		} else if err == nil {
			err = s.write(ctx, rows)
		}
		if err == nil {
			err = port.Emit(ctx, rows)
		}
		if err != nil {
			return err
		}
	}
	type turns struct{ sync.Mutex }
	turn, _ := engine.Shared(s.env, (*turns)(nil), func() (*turns, error) { return new(turns), nil })
	turn.Lock()
	defer turn.Unlock()
	if s.FitColumns && (s.Header || s.Footer) {
		s.measure(s.titles())
	}
	if err := held.Drain(func(rows *batch.Batch) error { return cmp.Or(s.write(ctx, rows), context.Cause(ctx)) }); err != nil {
		return err
	}
	if s.page == nil && !s.SkipEmpty {
		if err := s.startFile(ctx); err != nil {
			return err
		}
	}
	if err := s.endFile(); err != nil {
		return err
	}
	return s.set.Commit()
}

func (s *output) write(ctx context.Context, rows *batch.Batch) error {
	return s.eachLine(rows, func(next *line) error {
		if s.page == nil || s.written == s.SplitRows {
			if err := s.startFile(ctx); err != nil {
				return err
			}
		}
		s.written++
		s.page.to.Count(1)
		return s.page.put(next)
	})
}

func (s *output) startFile(ctx context.Context) error {
	if err := s.endFile(); err != nil {
		return err
	}
	var number string
	if s.SplitRows > 0 {
		number = "_" + strconv.Itoa(len(s.set.Files))
	}
	to, err := s.set.Create(ctx, s.File, number)
	if err != nil {
		return err
	}
	s.page, s.written = &page{placement: &s.placement, layout: &s.layout, to: to}, 0
	if err := s.page.open(ctx, s.env.Files); err != nil {
		return fmt.Errorf("cannot write %s: %w", to.Path, err)
	}
	repeats := s.IfSheetExists != "append"
	if s.RepeatHeader != nil {
		repeats = *s.RepeatHeader
	}
	return s.titleRow(s.Header && (!s.page.existed || repeats))
}

func (s *output) titleRow(wanted bool) error {
	if !wanted {
		return nil
	}
	s.page.to.Count(1)
	return s.page.put(s.titles())
}

func (s *output) endFile() error {
	if s.page == nil {
		return nil
	}
	err := s.titleRow(s.Footer)
	if err == nil {
		err = s.page.save()
	}
	err = errors.Join(err, s.page.close())
	s.page = nil
	return err
}

// Close abandons the files of a run that failed.
func (s *output) Close() error { return errors.Join(s.page.close(), s.set.Close()) }
