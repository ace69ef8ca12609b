package sample

import (
	"fmt"
	"log/slog"
	"slices"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/source"
)

// Repairs are what a table needs so that its numbers and dates convert: a row of units is skipped, as are totals, and
// values are rewritten from their notation. They change only what would otherwise fail the run.
type Repairs struct {
	Units     int64       // the line of the row of units, or 0
	Notations []*Notation // for each field; nil where its values are plain

	file     string
	fields   value.Fields
	log      *slog.Logger
	leftmost int // the field in which a total has its label
}

// CanRepair reports whether a step has a number or a date that fails the run if it does not convert. A step that
// routes or drops bad values gets them as they are, and so does one from a Kettle file.
func CanRepair(env *engine.Env, fields value.Fields, badValues source.BadValues) bool {
	fails := badValues == "fail" || badValues == "reject" && env.OnError == nil
	return fails && !env.Conventions.AreKettles() && slices.ContainsFunc(fields, isConverted)
}

func isConverted(f value.Field) bool {
	return (f.Type.IsNumeric() || f.Type.IsTime()) && !f.Lazy && !f.Lenient
}

// FindRepairs examines the first records below a header. Each field is in the cell that columns gives.
func FindRepairs(env *engine.Env, file string, records []Record, fields value.Fields, columns []int) *Repairs {
	r := &Repairs{Notations: make([]*Notation, len(fields)), file: file, fields: fields, log: env.Log}
	r.leftmost = slices.Index(columns, slices.Min(columns))
	hasUnits := len(records) > 0 && len(fields) > 1 && IsUnits(records[0])
	for i, field := range fields {
		if !isConverted(field) {
			continue
		}
		if hasUnits && isUnitOfNumbers(records[0].Cell(columns[i])) {
			r.Units = records[0].Line
		}
		if hasFormat(field, env.Conventions) {
			continue
		}
		texts := make([]string, len(records))
		for row, record := range records {
			texts[row] = field.Trim.Apply(record.Cell(columns[i]))
		}
		r.Notations[i] = FindNotation(field.Type, texts)
	}
	return r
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
		r.log.Warn(batch.Place(r.file, r.Units) + ": skipped a row of units")
	}
	for i, notation := range r.Notations {
		if notation != nil {
			r.log.Warn(fmt.Sprintf("%s: field %q is read as %s; give it a format, since the next file's values may not show that",
				r.file, r.fields[i].Name, notation.Name))
		}
	}
}

// Rewrites reports whether the values of a field are in a notation.
func (r *Repairs) Rewrites(field int) bool { return r != nil && r.Notations[field] != nil }

// Rewrite gives the plain form of a value of such a field.
func (r *Repairs) Rewrite(field int, text string) string {
	return r.Notations[field].Rewrite(r.fields[field].Trim.Apply(text))
}

// SkipsAsTotal reports whether a value is the label of a total, at the start of a row where a number or a date
// belongs. It warns if so.
func (r *Repairs) SkipsAsTotal(field int, text string, line int64) bool {
	if r == nil || field != r.leftmost || text == "" || text[0]-'0' <= 9 || !isConverted(r.fields[field]) || !MayBeTotalLabel(text) {
		return false
	}
	r.log.Warn(fmt.Sprintf("%s: skipped %s, which looks like a total", batch.Place(r.file, line), value.Quote(text)))
	return true
}
