package spreadsheet

import (
	"slices"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/format/workbook"
	"gooseneck/internal/kit/sample"
)

// examine prepares to leave out the rows of a table that are no records, and to read its notations. Either result may be nil.
func (s *input) examine(t table) (repeats *sample.RepeatedHeader, repairs *sample.Repairs) {
	if t.start == nil || s.ByPosition {
		return nil, nil
	}
	header := slices.IndexFunc(t.start.Records, func(r sample.Record) bool { return r.Line == t.above })
	repeats = sample.NewRepeatedHeader(t.start.Records[header].Cells)
	repeats.IsText = s.Fields[0].Type == value.String
	var fields value.Fields
	for _, column := range s.Fields {
		fields = append(fields, column.Field)
	}
	if sample.CanRepair(s.env, fields, s.BadValues) && !s.StrictTypes {
		repairs = sample.FindRepairs(s.env, t.sheet.Place, t.start.Records[header+1:], fields, t.columns)
	}
	return repeats, repairs
}

func isHeaderAgain(repeats *sample.RepeatedHeader, row workbook.Row, firstColumn int) (bool, error) {
	cell := row.Cell(firstColumn)
	if repeats == nil || cell.Kind != batch.TextCell || !repeats.Suspects(cell.Text) {
		return false, nil
	}
	return repeats.Drops(sample.OfRow(row).Cells)
}

// repair rewrites the numbers and dates that a row holds as text, and reports whether the row is a total.
func repair(repairs *sample.Repairs, cells []batch.Cell, line int64) (isTotal bool) {
	for i, cell := range cells {
		if cell.Kind != batch.TextCell {
			continue
		}
		if repairs.SkipsAsTotal(i, cell.Text, line) {
			return true
		}
		if repairs.Rewrites(i) {
			cells[i].Text = repairs.Rewrite(i, cell.Text)
		}
	}
	return false
}
