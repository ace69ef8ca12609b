package db

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// InsertNumbered is Insert, and returns the number that each row has in the serial column.
func (c *Conn) InsertNumbered(ctx context.Context, t *Table, columns []Column, rows []Row, serial Column) ([]int64, error) {
	traits := c.Traits()
	if traits.ReturnKey == "" && traits.FirstKey == "" {
		return nil, fmt.Errorf("%s cannot be asked for the keys that it generates; take them from a sequence", traits.Server)
	}
	size := 1000
	givesSerial := slices.ContainsFunc(columns, func(c Column) bool { return c.Name == serial.Name })
	if t.HasReactiveInserts() || t.NoRollback || givesSerial || !traits.KeysInOrder {
		size = 1
	}
	var numbers []int64
	for len(rows) > 0 {
		n := FitRows(rows, size)
		added, err := c.insertAndGetKeys(ctx, t, columns, rows[:n], serial)
		if err != nil && t.NoRollback {
			return nil, &PartialError{Applied: len(numbers), Err: err}
		} else if err != nil {
			return nil, err
		}
		if len(added) != n {
			return nil, errors.New("the database generated no key for a new row of " + t.Name)
		}
		numbers = append(numbers, added...)
		rows = rows[n:]
	}
	return numbers, nil
}

// insertAndGetKeys sends one INSERT. If the rows have a value for the serial column, there must be only one.
func (c *Conn) insertAndGetKeys(ctx context.Context, t *Table, columns []Column, rows []Row, serial Column) (keys []int64, err error) {
	collect := EachRow(func(row Row) error {
		key, err := strconv.ParseInt(string(row[0]), 10, 64)
		if err != nil {
			return fmt.Errorf("column %s of the new row holds no whole number to give as its key", serial.Name)
		}
		keys = append(keys, key)
		return nil
	})
	traits := c.Traits()
	sql := InsertSQL(c.Dialect, t, columns, "", rows) + strings.ReplaceAll(traits.ReturnKey, "{}", serial.SQL)
	err = c.GivingSerial(ctx, t, columns, func() error {
		_, err := c.Run(ctx, sql, nil, collect)
		return err
	})
	if err != nil || traits.ReturnKey != "" {
		return keys, err
	}
	given := slices.IndexFunc(columns, func(c Column) bool { return c.Name == serial.Name })
	if given >= 0 && rows[0][given] != nil && string(rows[0][given]) != "0" {
		err = collect(rows[0][given:])
		return keys, err
	}
	if !serial.Serial {
		return nil, nil
	}
	_, err = c.Run(ctx, traits.FirstKey, nil, EachRow(func(row Row) error {
		first, _ := strconv.ParseInt(string(row[0]), 10, 64) // the server gives a number
		for i := range rows {
			keys = append(keys, first+int64(i*keyNumber(row[1])))
		}
		return nil
	}))
	return keys, err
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
	for _, row := range rows {
		separator := byte('(')
		for i, cell := range row {
			sql = append(sql, separator)
			separator = ','
			if cell == nil {
				sql = append(sql, "NULL"...)
			} else {
				sql = s.AppendLiteral(sql, &columns[i], cell)
			}
		}
		sql = append(sql, "),"...)
	}
	return string(sql[:len(sql)-1])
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
