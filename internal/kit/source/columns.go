package source

import (
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
)

// Column is the settings that every field of a file has. A step embeds it in those that say where the field is.
type Column struct {
	value.Field
	Repeat bool `setting:"advanced" doc:"Fills a null with the value from the row before."`
}

func (c Column) column() Column { return c }

// BadValues says what happens to a row with a value that cannot be converted.
type BadValues string

// Choices lists the ways to handle a bad value.
func (BadValues) Choices() []string { return []string{"reject", "fail", "blank", "skip"} }

// Columns converts the values of a file's fields.
type Columns struct {
	// MissingIsEmpty and SpacesAreEmpty make empty text of a String that has no value, or only spaces. Kettle's readers differ in that.
	MissingIsEmpty, SpacesAreEmpty bool
	// RepeatsOverEmpty fills the empty texts of a repeating field, as well as its nulls.
	RepeatsOverEmpty bool
	// RepeatsOnlyMissing leaves its empty texts alone, even where those count as null.
	RepeatsOnlyMissing bool

	list        []boundColumn
	badValues   BadValues
	code        string
	conventions value.Conventions
}

type boundColumn struct {
	Column
	parse batch.CellParser
	last  batch.Column // the value to repeat
}

// NewColumns compiles the fields. Rows are rejected with code.
func NewColumns[F interface{ column() Column }](fields []F, c value.Conventions, badValues BadValues, code string) (*Columns, error) {
	columns := &Columns{badValues: badValues, code: code, conventions: c}
	for _, field := range fields {
		column := field.column()
		column.Field = c.AsRead(column.Field)
		parse, err := batch.NewCellParser(column.Field, c)
		if err != nil {
			return nil, fmt.Errorf("field %q: %w", column.Name, err)
		}
		columns.list = append(columns.list, boundColumn{Column: column, parse: parse})
	}
	return columns, nil
}

// ForgetTrim keeps the fields' trim from later steps. The values are still trimmed as they are read.
func (c *Columns) ForgetTrim() {
	for i := range c.list {
		c.list[i].Trim = value.TrimNone
	}
}

// Fields returns a new list of the columns' fields.
func (c *Columns) Fields() (fields value.Fields) {
	for _, column := range c.list {
		fields = append(fields, column.Field)
	}
	return fields
}

// Parsed is rows with null for each value that did not convert.
type Parsed struct {
	Rows   *batch.Batch
	Faults []engine.Rejection // one for each row that has any, in order
}

// Head returns the first n rows.
func (p Parsed) Head(n int) Parsed {
	return Parsed{p.Rows.Slice(0, n), slices.DeleteFunc(p.Faults, func(f engine.Rejection) bool { return f.Row >= n })}
}

// Rejections describes the faults of the column at index.
func (c *Columns) Rejections(index int, faults []batch.Fault) (rejections []engine.Rejection) {
	name := c.list[index].Name
	for _, fault := range faults {
		message := fmt.Sprintf("field %q: %v", name, fault.Err)
		rejections = append(rejections, engine.Rejection{Row: fault.Row, Fields: name, Message: message})
	}
	return rejections
}

// Join merges the rejections of each row into one.
func (c *Columns) Join(rows *batch.Batch, faults []engine.Rejection) Parsed {
	betweenFields, betweenMessages := ", ", ", "
	if c.badValues == "blank" {
		betweenFields, betweenMessages = "\t", "\n"
	}
	slices.SortStableFunc(faults, func(a, b engine.Rejection) int { return a.Row - b.Row })
	p := Parsed{Rows: rows}
	for len(faults) > 0 {
		row := faults[0].Row
		var fields, messages []string
		for ; len(faults) > 0 && faults[0].Row == row; faults = faults[1:] {
			fields = append(fields, faults[0].Fields)
			messages = append(messages, faults[0].Message)
		}
		p.Faults = append(p.Faults, engine.Rejection{
			Row: row, Count: len(fields), Code: c.code,
			Fields: strings.Join(fields, betweenFields), Message: strings.Join(messages, betweenMessages),
		})
	}
	return p
}

// Dropped marks the rows that will not be sent on.
func (c *Columns) Dropped(p Parsed) []bool {
	marks := make([]bool, p.Rows.Len)
	for _, fault := range p.Faults {
		marks[fault.Row] = c.badValues != "blank"
	}
	return marks
}

// Repeat fills the nulls of repeating fields from the last row that was sent on, even in an earlier call.
func (c *Columns) Repeat(p Parsed) {
	for i := range c.list {
		field := &c.list[i]
		if !field.Repeat {
			continue
		}
		column := p.Rows.Columns[i]
		dropped := c.Dropped(p)
		gaps := column
		if c.RepeatsOverEmpty {
			gaps = batch.EmptyAsNull(column)
		} else if c.RepeatsOnlyMissing {
			gaps = batch.BlankAsEmpty(column)
		}
		switch {
		case field.last != nil:
		case c.RepeatsOverEmpty && field.Type == value.String:
			field.last = batch.Of("")
		default:
			field.last = column.Take([]int{-1})
		}
		pool := field.last.Take([]int{0}) // the column follows, so its row r is at r+1
		pool.AppendRows(column, 0, p.Rows.Len)
		picks, last := make([]int, p.Rows.Len), 0
		for row := range picks {
			picks[row] = row + 1
			if gaps.IsNull(row) {
				picks[row] = last
			} else if !dropped[row] {
				last = row + 1
			}
		}
		p.Rows.Columns[i] = pool.Take(picks)
		field.last = pool.Take([]int{last})
	}
}

func (c *Columns) makeEmpty(cells []batch.Cell) {
	if !c.MissingIsEmpty && !c.SpacesAreEmpty {
		return
	}
	for row, cell := range cells {
		if c.MissingIsEmpty && cell.Kind == batch.NullCell || c.SpacesAreEmpty && cell.Text != "" && strings.Trim(cell.Text, " ") == "" {
			cells[row] = batch.Cell{Kind: batch.TextCell}
		}
	}
}

// Table gathers rows of cells.
type Table struct {
	columns *Columns
	cells   [][]batch.Cell
	lines   []int64
	faults  []engine.Rejection
	size    int // of the cells and their texts, roughly
}

// fullTable is the size in bytes at which a batch is sent, however few rows it has.
const fullTable = 4 << 20

// NewTable returns an empty table. Tables of the same columns may be filled and parsed at the same time.
func (c *Columns) NewTable() *Table {
	return &Table{columns: c, cells: make([][]batch.Cell, len(c.list))}
}

// Len returns the number of rows.
func (t *Table) Len() int { return len(t.lines) }

// Add copies a row that has a cell for each column.
func (t *Table) Add(cells []batch.Cell, line int64) {
	for i, cell := range cells {
		t.cells[i] = append(t.cells[i], cell)
		t.size += len(cell.Text) + 32
	}
	t.lines = append(t.lines, line)
}

// Fail adds a row of nulls, to be rejected in place of what could not be read.
func (t *Table) Fail(cause error, line int64) {
	t.faults = append(t.faults, engine.Rejection{Row: t.Len(), Message: cause.Error()})
	t.Add(make([]batch.Cell, len(t.cells)), line)
}

// Parse converts the rows, which come from the named file, and empties the table.
func (t *Table) Parse(file string) Parsed {
	rows, faults := batch.New(t.Len()), t.faults
	rows.Origin = batch.Origin{File: file, Lines: t.lines}
	for i, cells := range t.cells {
		if t.columns.list[i].Type == value.String {
			t.columns.makeEmpty(cells)
		}
		column, bad := t.columns.list[i].parse(cells)
		if t.columns.conventions.EmptyIsNull { // before any value is repeated
			column = batch.EmptyAsBlank(column)
		}
		rows.Columns = append(rows.Columns, column)
		faults = append(faults, t.columns.Rejections(i, bad)...)
		t.cells[i] = cells[:0]
	}
	t.lines, t.faults, t.size = nil, nil, 0
	return t.columns.Join(rows, faults)
}
