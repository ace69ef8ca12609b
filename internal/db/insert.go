package db

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Inserter is a Dialect whose Load does not give the result of one plain INSERT a row.
type Inserter interface {
	Insert(ctx context.Context, t *Table, columns []Column, rows []Row) error
}

// Insert adds rows, with the result of one INSERT each.
func (c *Conn) Insert(ctx context.Context, t *Table, columns []Column, rows []Row) error {
	if inserter, ok := c.Dialect.(Inserter); ok {
		return inserter.Insert(ctx, t, columns, rows)
	}
	return c.Load(ctx, t, columns, rows)
}

// InsertNumbered is Insert, and returns the number that each row has in the serial column.
func (c *Conn) InsertNumbered(ctx context.Context, t *Table, columns []Column, rows []Row, serial Column) ([]int64, error) {
	traits := c.Traits()
	if traits.ReturnKey == "" && !traits.Syntax.MySQL {
		return nil, fmt.Errorf("%s cannot be asked for the keys that it generates; take them from a sequence", traits.Server)
	}
	size := 1000
	given := slices.IndexFunc(columns, func(c Column) bool { return c.Name == serial.Name })
	if t.IsReactive() || given >= 0 || traits.Portable || c.Config.IsFile() { // SQLite promises no order
		size = 1
	}
	var numbers []int64
	collect := EachRow(func(row Row) error {
		n, err := strconv.ParseInt(string(row[0]), 10, 64)
		numbers = append(numbers, n)
		if err != nil {
			return fmt.Errorf("column %s of the new row holds no whole number to give as its key", serial.Name)
		}
		return nil
	})
	for len(rows) > 0 {
		n := FitRows(rows, size)
		wanted := len(numbers)
		sql := InsertSQL(c.Dialect, t, columns, "", rows[:n]) + strings.ReplaceAll(traits.ReturnKey, "{}", serial.SQL)
		_, err := c.Run(ctx, sql, nil, collect)
		switch {
		case err != nil || traits.ReturnKey != "":
		case given >= 0 && rows[0][given] != nil && string(rows[0][given]) != "0":
			err = collect(rows[0][given:])
		case !serial.Serial:
		default: // MySQL numbers the rows of one statement without gaps
			_, err = c.Run(ctx, "SELECT last_insert_id(), @@auto_increment_increment", nil, EachRow(func(row Row) error {
				first, _ := strconv.ParseInt(string(row[0]), 10, 64)
				for i := range n {
					numbers = append(numbers, first+int64(i*keyNumber(row[1])))
				}
				return nil
			}))
		}
		if err == nil && len(numbers) != wanted+n {
			err = errors.New("the database generated no key for a new row of " + t.Name)
		}
		rows = rows[n:]
		if err != nil {
			return nil, err
		}
	}
	return numbers, nil
}

// FitRows returns how many rows, from one to most, fit in a statement.
func FitRows(rows []Row, most int) int {
	n, size := 0, 0
	for ; n < min(most, len(rows)) && size < statementBytes; n++ {
		for _, cell := range rows[n] {
			size += len(cell)
		}
	}
	return n
}

// statementBytes is about how many bytes of cells a statement holds. MySQL is slower with many more.
const statementBytes = 192 << 10

// InsertSQL gives the statement that inserts rows of literals. The clause comes before VALUES.
func InsertSQL(s Spelling, t *Table, columns []Column, clause string, rows []Row) string {
	sql := make([]byte, 0, min(2*statementBytes, 32*len(rows)*len(columns)))
	sql = append(sql, "INSERT INTO "+t.SQL+" ("+NameList(columns)+")"+clause+" VALUES "...)
	appender, _ := s.(Appender)
	for _, row := range rows {
		separator := byte('(')
		for i, cell := range row {
			sql = append(sql, separator)
			separator = ','
			if appender != nil && cell != nil {
				sql = appender.AppendLiteral(sql, &columns[i], cell)
			} else {
				sql = append(sql, literal(s, &columns[i], cell)...)
			}
		}
		sql = append(sql, "),"...)
	}
	return string(sql[:len(sql)-1])
}

// Appender is a Dialect that loads by literals, and so writes them without allocating.
type Appender interface {
	AppendLiteral(dst []byte, c *Column, cell []byte) []byte
}

// InsertLiterals loads rows by statements of up to most rows each.
func InsertLiterals(ctx context.Context, d Dialect, t *Table, columns []Column, clause string, rows []Row, most int) error {
	for len(rows) > 0 {
		n := FitRows(rows, most)
		if _, err := d.Run(ctx, InsertSQL(d, t, columns, clause, rows[:n]), nil, nil); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}
