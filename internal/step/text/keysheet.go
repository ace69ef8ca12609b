package text

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/files"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/format/workbook"
	"gooseneck/internal/kit/sample"
)

// keySheet is a sheet with the reading of its first rows.
type keySheet struct {
	workbook.Sheet
	*sample.Reading
}

// openWorkbook finds the sheet that holds the keys.
func (s *keyFile) openWorkbook(in *files.Input) (*keyList, error) {
	sheets, err := s.filledSheets(in)
	if len(sheets) == 0 || err != nil {
		return nil, err
	}
	if !s.NoHeader {
		named := slices.DeleteFunc(slices.Clone(sheets), func(sheet keySheet) bool {
			_, err := findKeyHeader([]*sample.Reading{sheet.Reading}, s.Fields)
			return err != nil
		})
		if len(named) == 0 {
			named = sheets[:1] // for its message
		}
		for _, sheet := range sheets {
			if len(named) == 1 && sheet.Reading != named[0].Reading {
				s.env.Log.Warn("skipped " + sheet.Place + ", which has no header that names the keys")
			}
		}
		sheets = named
	}
	if len(sheets) > 1 {
		return nil, fmt.Errorf("%s could have keys in sheet %q and in sheet %q; choose one with --sheet",
			in.Name, sheets[0].Name, sheets[1].Name)
	}
	list, err := s.layOut([]*sample.Reading{sheets[0].Reading})
	if err == nil {
		list.read = func(ctx context.Context, use func(keyRows) error) error {
			return s.readSheet(ctx, sheets[0].Sheet, list, use)
		}
	}
	return list, err
}

// filledSheets returns the sheet that was asked for, or else those in sight that hold something.
func (s *keyFile) filledSheets(in *files.Input) (filled []keySheet, err error) {
	book, err := workbook.Open(in)
	if err != nil {
		return nil, err
	}
	if s.Sheet != "" {
		sheet, err := book.Sheet(s.Sheet)
		if err != nil {
			return nil, err
		}
		sheet.Hidden = false
		book.Sheets = []workbook.Sheet{sheet}
	}
	for _, sheet := range book.Sheets {
		if sheet.Hidden {
			s.env.Log.Warn("skipped " + sheet.Place + ", which is hidden")
			continue
		}
		g, err := sample.ReadSheet(sheet, 0, 0)
		if err != nil {
			return nil, err
		}
		if g.Records != nil {
			filled = append(filled, keySheet{sheet, g})
		}
	}
	return filled, nil
}

func (s *keyFile) readSheet(ctx context.Context, sheet workbook.Sheet, list *keyList, use func(keyRows) error) error {
	var records []sample.Record
	warned := false
	for row, err := range sheet.Rows() {
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		} else if row.Number <= list.headerLine {
			continue
		}
		if slices.ContainsFunc(list.Columns, func(key delimited.Column) bool { return row.IsTotal(key.Cell) }) {
			s.env.Log.Warn(batch.Place(sheet.Place, row.Number) + ": skipped a total, whose formula sums up the keys above it")
			continue
		}
		record := sample.OfRow(row)
		if isRule(record) {
			continue
		}
		if record.Cells, err = list.Refine(record.Cells); err == nil && record.Cells != nil {
			err = s.checkRow(sheet, row, list.Columns, &warned)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", batch.Place(sheet.Place, row.Number), err)
		} else if record.Cells == nil {
			continue
		}
		records = append(records, record)
		if len(records) == sheetBatch {
			if err := use(keysOf(records, list.Columns, sheet.Place)); err != nil {
				return err
			}
			records = nil
		}
	}
	return use(keysOf(records, list.Columns, sheet.Place))
}

// isRule reports whether a row holds nothing but dashes, as above a total.
func isRule(record sample.Record) bool {
	return !slices.ContainsFunc(record.Cells, func(c delimited.Cell) bool { return c.Text != "" && !sample.IsFrame(c.Text) }) &&
		delimited.Filled(record.Cells) > 0
}

// sheetBatch is how many rows of a sheet are held at a time, with all their cells.
const sheetBatch = 512

func keysOf(records []sample.Record, keys []delimited.Column, place string) keyRows {
	rows := &batch.Batch{Len: len(records), Origin: batch.Origin{File: place}}
	for _, record := range records {
		rows.Origin.Lines = append(rows.Origin.Lines, record.Line)
	}
	for _, key := range keys {
		texts := make([]string, len(records))
		for row, record := range records {
			texts[row] = record.Cell(key.Cell)
		}
		rows.Columns = append(rows.Columns, batch.Of(texts...))
	}
	return keyRows{rows, func(line int64) sample.Record { return records[slices.Index(rows.Origin.Lines, line)] }}
}

func (s *keyFile) checkRow(sheet workbook.Sheet, row workbook.Row, keys []delimited.Column, warned *bool) error {
	if row.Hidden {
		return errors.New("the row is hidden, as by a filter, so it may not be meant; " +
			"show all rows, or copy those that you see to a new workbook")
	}
	for _, key := range keys {
		cell := row.Cell(key.Cell)
		if cell.Kind == batch.BrokenCell {
			return fmt.Errorf("column %s: %s", workbook.ColumnName(key.Cell), cell.Text)
		}
		if text, rounded := workbook.Shown(cell); rounded && !*warned {
			*warned = true
			s.env.Log.Warn(fmt.Sprintf("%s: %s is a number of more than 15 digits, which a spreadsheet rounds, "+
				"so it and any more like it are no keys; "+
				"format the column as text and enter the ids again", batch.Place(sheet.Place, row.Number), text))
		}
	}
	return nil
}
