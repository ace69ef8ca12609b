package spreadsheet

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/format/workbook"
)

// A spreadsheet keeps 15 digits of a number, so a longer one may be an id that has lost its end, and is refused as text. But
// a measurement such as 2.5e15 has lost nothing.
const (
	beyondIDs     = 1e20 // no id of 64 bits is as large
	roundDigits   = 10   // an id hardly ever has so few digits before the zeros at its end
	longestPlain  = 23   // with more decimals than that, and 15 whole digits, a column of numbers would fit no decimal type
	shortestLarge = 16   // the length of the text of 1e15
)

// verbatimCells reads the cells whose meaning depends on the rest of their column.
type verbatimCells struct {
	table
	contents map[int]columnContent // by the column in the sheet; nil until some cell leaves a doubt
}

type columnContent struct {
	hasOtherThanText bool
	hasFloats        bool // some number can be no id
}

// withExponent spells a floating-point number that is very large or very small as 2.5e+15. It leaves any other cell as it is.
func (v *verbatimCells) withExponent(cell batch.Cell, column int) batch.Cell {
	if cell.Kind != batch.DoubleCell || len(cell.Text) < shortestLarge {
		return cell
	}
	number, _ := strconv.ParseFloat(cell.Text, 64) // the workbook's reader wrote it
	_, decimals, _ := strings.Cut(cell.Text, ".")
	isRound := len(strings.Trim(cell.Text, "-0")) <= roundDigits
	if len(decimals) > longestPlain || batch.IsRounded(number) && (isRound || v.contentOf(column).hasFloats) {
		return batch.Text(strconv.FormatFloat(number, 'e', -1, 64))
	}
	return cell
}

// withEmptyText gives empty text for a cell that holds that. Among numbers, times or Booleans, it stands for a missing value.
func (v *verbatimCells) withEmptyText(cell batch.Cell, row workbook.Row, column int) batch.Cell {
	if slices.Contains(row.EmptyTexts, v.SkipColumns+column) && !v.contentOf(column).hasOtherThanText {
		return batch.Text("")
	}
	return cell
}

// contentOf reads the whole sheet at its first call.
func (v *verbatimCells) contentOf(column int) columnContent {
	if v.contents == nil {
		v.contents = map[int]columnContent{}
		for row, err := range v.sheet.Rows() {
			if err != nil { // which the step's own reading will report
				break
			}
			for i, cell := range row.Cells {
				if cell.Kind != batch.NullCell && cell.Kind != batch.TextCell && row.Number > v.above {
					v.contents[i] = columnContent{hasOtherThanText: true, hasFloats: v.contents[i].hasFloats || isNoID(cell)}
				}
			}
		}
	}
	return v.contents[v.SkipColumns+column]
}

func isNoID(cell batch.Cell) bool {
	number, _ := strconv.ParseFloat(cell.Text, 64) // the workbook's reader wrote it
	return cell.Kind == batch.DoubleCell && (number != math.Trunc(number) || math.Abs(number) >= beyondIDs)
}
