package workbook

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// FormulaCell is a cell whose value was computed.
type FormulaCell struct {
	Column int    // from 0
	Text   string // empty in an .xls, and where an .xlsx shares the formula of another cell
}

// Formula returns the formula in a column, if it has one.
func (r Row) Formula(column int) (FormulaCell, bool) {
	i := slices.IndexFunc(r.Formulas, func(f FormulaCell) bool { return f.Column == column })
	if i < 0 {
		return FormulaCell{}, false
	}
	return r.Formulas[i], true
}

var (
	// aggregate matches one function of one range, such as SUM(A2:A9), SUBTOTAL(103,A2:A9) or OpenDocument's of:=SUM([.A2:.A9]).
	aggregate = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\w+:)?=?[\w.]+\((?:\d+[,;])*\[?\.?([A-Z]+)\d+:\.?([A-Z]+)(\d+)]?\)$`)
	})
	// tableTotal matches what Excel writes in the total row of a table, such as SUBTOTAL(103,Table1[id]).
	tableTotal = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^SUBTOTAL\(1\d\d,[^\[(]*\[[^@#\[][^\]]*]\)$`) })
)

// IsTotal reports whether a cell is a sum, a count or the like of the cells above it.
func (r Row) IsTotal(column int) bool {
	formula, found := r.Formula(column)
	if !found {
		return false
	}
	text := strings.ReplaceAll(strings.ReplaceAll(formula.Text, "$", ""), " ", "")
	match := aggregate().FindStringSubmatch(text)
	if match == nil {
		return tableTotal().MatchString(text)
	}
	lastRow, _ := strconv.ParseInt(match[3], 10, 64) // one that is too large comes out as the largest
	return match[1] == ColumnName(column) && match[2] == match[1] && lastRow < r.Number
}
