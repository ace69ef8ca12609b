package spreadsheet

import (
	"cmp"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"gooseneck/internal/format/workbook"
)

// extent is how wide a column's values are. Showing a value in its format is slow, so only those that may be the
// widest are kept for that.
type extent struct {
	characters               int
	least, greatest, longest workbook.Value
	digits                   int // of the longest
}

// widestTime is a Wednesday in September, whose names are the longest.
var widestTime = time.Date(2000, time.September, 27, 22, 22, 22, 0, time.UTC)

func (l *layout) measure(next *line) {
	for i, v := range next.values {
		l.columns[i].extent.add(v)
	}
}

func (e *extent) add(v workbook.Value) {
	switch v.Kind {
	case workbook.Text:
		e.characters = max(e.characters, utf8.RuneCountInString(v.Text))
	case workbook.Boolean:
		e.characters = max(e.characters, len("FALSE"))
	case workbook.Time:
		e.longest = timeValue(widestTime)
	case workbook.Number:
		if v.Number < e.least.Number {
			e.least = v
		} else if v.Number > e.greatest.Number {
			e.greatest = v
		}
		if digits := len(strconv.AppendFloat(make([]byte, 0, 32), v.Number, 'f', -1, 64)); digits > e.digits {
			e.longest, e.digits = v, digits
		}
	}
}

// fit widens a column to show its values in a style, unless it has been widened for that style already.
func (p *page) fit(column, style int) error {
	if p.fitted[[2]int{column, style}] {
		return nil
	}
	p.fitted[[2]int{column, style}] = true
	look, err := p.book.GetStyle(style)
	if err != nil {
		return err
	}
	if p.trial == nil {
		p.trial = excelize.NewFile() // which is too small to have temporary files
	}
	e, trial := p.columns[column].extent, p.trial
	id, err := trial.NewStyle(look)
	width := max(p.widths[column], e.characters)
	for _, v := range []workbook.Value{e.least, e.greatest, e.longest} {
		err = cmp.Or(err, trial.SetCellValue("Sheet1", "A1", forLibrary(v)), trial.SetCellStyle("Sheet1", "A1", "A1", id))
		shown, _ := trial.GetCellValue("Sheet1", "A1") // the cell has just been set
		width = max(width, utf8.RuneCountInString(shown))
	}
	p.widths[column] = width
	if width == 0 || err != nil {
		return err
	}
	name := workbook.ColumnName(p.firstColumn - 1 + column)
	return p.book.SetColWidth(p.Sheet, name, name, float64(min(width+2, excelize.MaxColumnWidth)))
}
