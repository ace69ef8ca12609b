package db

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

// batchBytes ends a batch early when its rows are large.
const batchBytes = 4 << 20

// ValueReader is a Reader that turns cells into values by each column's Plain, so a dialect may send it cells that are
// more exact than its usual ones.
type ValueReader interface {
	Reader
	ReadsValues()
}

// MixedReader is a ValueReader that may ask, where there are DynamicTypes, for fields that hold all of each column's values.
// The query then runs twice.
type MixedReader interface {
	ValueReader
	TakesMixedTypes() bool
}

// Collector turns the results of one query, run once or many times, into typed batches.
type Collector struct {
	BatchRows   int
	Conventions value.Conventions        // by which the fields are named
	Declare     func(value.Fields) error // called once, before the first Emit
	Emit        func(*batch.Batch) error
	// WidensForNaN makes a BigNumber of an Integer column that has a NaN in the first batch. If a column may have one,
	// Declare waits for that batch, or for Flush.
	WidensForNaN bool
	MixedTypes   bool // see MixedReader

	columns    []ResultColumn
	parsers    []batch.Parser
	builders   []batch.TextBuilder
	rows, size int
	emitted    int // rows
	described  bool
	waiting    bool // for the first batch, before the fields are declared
}

// Columns implements Reader.
func (c *Collector) Columns(describe func() []ResultColumn) error {
	if c.described {
		return nil
	}
	c.columns = describe()
	c.described = true
	c.builders = make([]batch.TextBuilder, len(c.columns))
	c.waiting = c.WidensForNaN && slices.ContainsFunc(c.columns, func(column ResultColumn) bool { return column.MayBeNaN })
	if c.waiting {
		return nil
	}
	return c.declare()
}

func (c *Collector) declare() error {
	c.waiting = false
	for _, column := range c.columns {
		plain := value.NewField(column.Name, column.Type)
		plain.TimeZone = column.TimeZone
		plain.Holds = column.Holds
		plain.Lenient = column.Lenient
		if column.HoldsTimestamps {
			plain.Type = value.Timestamp
		}
		parser, err := batch.NewParser(plain, value.Conventions{})
		if err != nil {
			return err
		}
		c.parsers = append(c.parsers, parser)
	}
	return c.Declare(FieldsOf(c.columns, c.Conventions))
}

// ReadsValues implements ValueReader.
func (*Collector) ReadsValues() {}

// TakesMixedTypes implements MixedReader.
func (c *Collector) TakesMixedTypes() bool { return c.MixedTypes }

// FieldsOf returns the fields of a result, with repeated names numbered.
func FieldsOf(columns []ResultColumn, conventions value.Conventions) value.Fields {
	fields := make(value.Fields, len(columns))
	for i, column := range columns {
		fields[i] = column.Field
	}
	return conventions.Numbered(nil, fields...)
}

// Row implements Reader.
func (c *Collector) Row(row Row) error {
	if len(row) != len(c.columns) {
		return errors.New("the query's columns changed between one run and the next")
	}
	for i, cell := range row {
		column := &c.columns[i]
		if column.Check != nil && cell != nil {
			if err := column.Check(cell); err != nil {
				return fmt.Errorf("column %s, row %d: %w", column.Name, c.emitted+c.rows+1, err)
			}
		}
		if column.Plain != nil && cell != nil {
			cell = column.Plain(cell)
		}
		if cell == nil {
			c.builders[i].AppendNull()
		} else {
			c.builders[i].Append(cell)
		}
		if c.waiting && column.MayBeNaN && string(cell) == "NaN" {
			column.Type = value.BigNumber
		}
		c.size += len(cell)
	}
	c.rows++
	if c.rows < c.BatchRows && c.size < batchBytes {
		return nil
	}
	return c.Flush()
}

// Skip counts a row of the result that has gone another way, so that errors give later rows their right numbers.
func (c *Collector) Skip() { c.emitted++ }

// Flush emits the rows collected so far.
func (c *Collector) Flush() error {
	if c.waiting {
		if err := c.declare(); err != nil {
			return err
		}
	}
	if c.rows == 0 {
		return nil
	}
	b := batch.New(c.rows)
	for i, parse := range c.parsers {
		texts := c.builders[i].Column()
		column, faults := parse(texts)
		for _, fault := range faults {
			if text := texts.Values[fault.Row]; !setSpecial(column, fault.Row, text) {
				return unreadable(&c.columns[i], c.emitted+fault.Row+1, text)
			}
		}
		if instants, ok := column.(*batch.Instants); ok && c.columns[i].KeepsOffsets {
			for row, cell := range texts.Values {
				instants.Values[row] = instants.Values[row].WithStoredOffset(offsetMinutes(cell))
			}
		}
		b.Columns = append(b.Columns, column)
	}
	c.emitted += c.rows
	c.rows, c.size = 0, 0
	return c.Emit(b)
}

func unreadable(column *ResultColumn, row int, text string) error {
	if column.MayBeNaN {
		return fmt.Errorf("column %s, row %d: an Integer cannot hold %s; cast the column to numeric, with no precision, in the query",
			column.Name, row, text)
	}
	return fmt.Errorf("column %s, row %d: %s cannot be read as a %s; cast the column to text in the query",
		column.Name, row, value.Quote(text), column.Type)
}

// setSpecial fills a row with a value that a database may hold and a file may not: NaN, an infinity or the zero date.
func setSpecial(column batch.Column, row int, text string) (ok bool) {
	switch c := column.(type) {
	case *batch.Numbers:
		v, err := strconv.ParseFloat(text, 64)
		c.Values[row], ok = v, err == nil
	case *batch.BigNumbers:
		_, _, err := c.Values[row].SetString(text)
		ok = err == nil && c.Values[row].Form != apd.Finite
	case *batch.Instants:
		c.Values[row] = value.ZeroDate
		ok = IsZeroDate(text)
	}
	column.NullMarks()[row] = !ok
	return ok
}

// IsZeroDate reports whether a text is MySQL's 0000-00-00, with or without a time of zeros.
func IsZeroDate(text string) bool {
	return strings.HasPrefix(text, "0000-00-00") && strings.Trim(text, "0-:. ") == ""
}
