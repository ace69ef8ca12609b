package sample

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"unicode"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/source"
)

// Table is the first records of a file, below any header.
type Table struct {
	File    string
	Records []Record
	Fields  value.Fields
	Columns []int // the cell of each field
}

// texts returns the values of a field. A sheet's own numbers and dates have no notation, and give empty text.
func (t Table) texts(field int) []string {
	texts := make([]string, len(t.Records))
	for row, record := range t.Records {
		if !slices.Contains(record.Typed, t.Columns[field]) {
			texts[row] = t.Fields[field].Trim.Apply(record.Cell(t.Columns[field]))
		}
	}
	return texts
}

// Repairs are what a table needs so that its numbers and dates convert: a row of units is skipped, as are totals, and
// values are rewritten from their notation. They also refuse the values that would convert to something that is not meant.
type Repairs struct {
	Units int64 // the line of the row of units, or 0

	table    Table
	columns  []columnRepair // for each field
	log      *slog.Logger
	leftmost int // the field in which a total has its label, or -1
}

type columnRepair struct {
	notation *Notation // nil where the values are plain
	witness  string    // a value in that notation, with its line
	parse    batch.Parser
	// doubtsPoint says that the point in a plain value such as 1.000 may stand between thousands.
	doubtsPoint bool
}

// CanRepair reports whether a value that does not convert fails the run. A step that routes or drops bad values gets
// them as they are, and so does one from a Kettle file.
func CanRepair(env *engine.Env, badValues source.BadValues) bool {
	fails := badValues == "fail" || badValues == "reject" && env.OnError == nil
	return fails && !env.Conventions.AreKettles()
}

func isConverted(f value.Field) bool {
	return (f.Type.IsNumeric() || f.Type.IsTime()) && !f.Lazy && !f.Lenient
}

// FindChecks returns repairs that change nothing, and only refuse a whole number such as 1.000.
func FindChecks(env *engine.Env, t Table) *Repairs {
	r := &Repairs{table: t, columns: make([]columnRepair, len(t.Fields)), log: env.Log, leftmost: -1}
	r.doubtPoints(env.Conventions, func(f value.Field) bool { return f.Type == value.Integer })
	return r
}

// doubtPoints marks those of the chosen fields in which no value, such as 2.0 or 1234.000, shows that the point is a decimal one.
func (r *Repairs) doubtPoints(c value.Conventions, isChosen func(value.Field) bool) {
	isDecimal := func(text string) bool {
		return strings.Contains(text, ".") && isPlainNumber(text) && !mayHaveGroups(text)
	}
	for i, field := range r.table.Fields {
		if isChosen(field) && isConverted(field) && !hasFormat(field, c) && !c.AreKettles() {
			r.columns[i].doubtsPoint = !slices.ContainsFunc(r.table.texts(i), isDecimal)
		}
	}
}

// FindRepairs looks for units and notations too. It fails for a column that mixes notations.
func FindRepairs(env *engine.Env, t Table) (*Repairs, error) {
	r := FindChecks(env, t)
	r.leftmost = slices.Index(t.Columns, slices.Min(t.Columns))
	hasUnits := len(t.Records) > 0 && len(t.Fields) > 1 && IsUnits(t.Records[0])
	for i, field := range t.Fields {
		if !isConverted(field) {
			continue
		}
		if hasUnits && isUnitOfNumbers(t.Records[0].Cell(t.Columns[i])) {
			r.Units = t.Records[0].Line
		}
		if hasFormat(field, env.Conventions) {
			continue
		}
		if err := r.findNotation(i, env.Conventions); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(r.columns, func(c columnRepair) bool { return c.notation != nil && c.notation.family == "," }) {
		r.doubtPoints(env.Conventions, func(f value.Field) bool { return f.Type.IsNumeric() })
	}
	return r, nil
}

func (r *Repairs) findNotation(field int, c value.Conventions) (err error) {
	t, column := r.table, &r.columns[field]
	texts := t.texts(field)
	found := FindNotation(t.Fields[field].Type, texts)
	if found.Notation == nil && found.Misfit == 0 {
		return nil
	}
	column.notation = found.Notation
	column.witness = fmt.Sprintf("%s (%s)", value.Quote(texts[found.Witness]), batch.Place(t.File, t.Records[found.Witness].Line))
	if found.Misfit > 0 {
		place := batch.Place(t.File, t.Records[found.Misfit].Line)
		return fmt.Errorf("%s: field %q: %w", place, t.Fields[field].Name, column.mixed(texts[found.Misfit]))
	}
	column.parse, err = batch.NewParser(t.Fields[field], c)
	return err
}

func (c *columnRepair) mixed(text string) error {
	return fmt.Errorf("%s is not written like %s; write the whole column in one way", value.Quote(text), c.witness)
}

// isUnitOfNumbers leaves out what may be a value, as (5) is in accounts.
func isUnitOfNumbers(text string) bool { return !IsBlank(text) && LookOfText(text)&HasDigit == 0 }

func hasFormat(f value.Field, c value.Conventions) bool {
	byType := map[value.Type]string{
		value.Integer: c.IntegerFormat, value.Number: c.NumberFormat, value.BigNumber: c.BigNumberFormat,
		value.Date: c.DateFormat, value.Timestamp: c.TimestampFormat,
	}
	return f.Mask+f.Decimal+f.Grouping+f.Currency+f.Locale+byType[f.Type] != "" || c.LenientNumbers
}

// Warn says what will be repaired. Like the methods below, it does nothing for nil.
func (r *Repairs) Warn() {
	if r == nil {
		return
	}
	if r.Units > 0 {
		r.log.Warn(batch.Place(r.table.File, r.Units) + ": skipped a row of units")
	}
	for i, column := range r.columns {
		if column.notation != nil {
			r.log.Warn(fmt.Sprintf("%s: field %q is read as %s; give it a format, since the next file's values may not show that",
				r.table.File, r.table.Fields[i].Name, column.notation.Name))
		}
	}
}

// Rewrite gives the plain form of a field's value. It fails for one that has two readings, or is in another notation than
// its column. Text that is no number or date is left for the field's parser to refuse.
func (r *Repairs) Rewrite(field int, text string) (string, error) {
	if r == nil {
		return text, nil
	}
	column := &r.columns[field]
	if column.notation != nil {
		return column.rewrite(r.table.Fields[field].Trim.Apply(text))
	}
	if column.doubtsPoint && mayHaveGroups(r.table.Fields[field].Trim.Apply(text)) {
		return "", fmt.Errorf("%s has two readings, since its point may stand between thousands; "+
			"say what its marks mean with decimal, grouping and a format such as #,##0.00", value.Quote(text))
	}
	return text, nil
}

func (c *columnRepair) rewrite(text string) (string, error) {
	plain, ok := c.notation.Plain(text)
	switch {
	case !ok && strings.ContainsFunc(text, unicode.IsDigit) && strings.ContainsAny(text, ".,/-") && !MayBeTotalLabel(text):
		return "", c.mixed(text)
	case !ok || plain == text:
		return text, nil
	}
	if _, faults := c.parse(batch.Of(plain)); faults != nil { // the message must quote what the file has
		return "", fmt.Errorf("%s is read as one of the %s, but %w", value.Quote(text), c.notation.Name, faults[0].Err)
	}
	return plain, nil
}

// RewriteAll rewrites a column in place, and empties the values for which that fails.
func (r *Repairs) RewriteAll(field int, texts []string) (faults []batch.Fault) {
	if r == nil || r.columns[field].notation == nil && !r.columns[field].doubtsPoint {
		return nil
	}
	onlyPoints := r.columns[field].notation == nil
	for row, text := range texts {
		const group = len(".000")
		if n := len(text); onlyPoints && (n <= group || text[n-group] != '.' && text[n-1] > ' ') {
			continue // this is nearly every value of a clean file
		}
		plain, err := r.Rewrite(field, text)
		texts[row] = plain
		if err != nil {
			faults = append(faults, batch.Fault{Row: row, Err: err})
		}
	}
	return faults
}

// SkipsAsTotal reports whether a value is the label of a total, at the start of a row where a number or a date
// belongs. It warns if so.
func (r *Repairs) SkipsAsTotal(field int, text string, line int64) bool {
	if r == nil || field != r.leftmost || text == "" || text[0]-'0' <= 9 {
		return false
	}
	if !isConverted(r.table.Fields[field]) || !MayBeTotalLabel(text) {
		return false
	}
	r.log.Warn(fmt.Sprintf("%s: skipped %s, which looks like a total", batch.Place(r.table.File, line), value.Quote(text)))
	return true
}
