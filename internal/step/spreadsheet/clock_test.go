package spreadsheet_test

import (
	"errors"
	"testing"

	"github.com/xuri/excelize/v2"

	"gooseneck/internal/testkit/steptest"
)

func TestTimesOfDayAndDurationsKeepTheirValue(t *testing.T) {
	minutes := "[mm]:ss"
	styles := map[string]excelize.Style{"A2": {NumFmt: 46}, "A3": {NumFmt: 21}, "A4": {CustomNumFmt: &minutes}, "A5": {NumFmt: 46}}
	styled := func(book *excelize.File) error {
		for cell, style := range styles {
			id, err := book.NewStyle(&style)
			if err = errors.Join(err, book.SetCellStyle("S", cell, cell, id)); err != nil {
				return err
			}
		}
		return nil
	}
	book := steptest.Workbook(t, "S", []any{"hours"}, []any{1.0625}, []any{0.375}, []any{70.5}, []any{-0.0625}, styled)
	steptest.InFolder(t, "a.xlsx", book)
	for settings, want := range map[string]string{
		"a.xlsx": "25:30:00/09:00:00/1692:00:00/-01:30:00",
		"{file: a.xlsx, fields: [{name: hours, type: Number}]}":    "1.0625/0.375/70.5/-0.0625",
		"{file: a.xlsx, fields: [{name: hours, type: Timestamp}]}": "!25:30:00 is a duration",
	} {
		steptest.RunStep(t, "excel_input: "+settings).Want(t, "read", want)
	}
}
