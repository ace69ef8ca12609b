package db

import (
	"slices"
	"strings"
)

// These help dialects to read their catalogues and write their statements.

// TableNames reads what Texts gives for a query of schemas and names.
func TableNames(rows [][]string, err error) ([]TableName, error) {
	names := make([]TableName, len(rows))
	for i, row := range rows {
		names[i] = TableName{Schema: row[0], Name: row[1]}
	}
	return names, err
}

// NameList returns the columns' names as a statement lists them.
func NameList(columns []Column) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.SQL
	}
	return strings.Join(names, ", ")
}

// Groups splits rows into runs that agree in their first n columns.
func Groups(rows [][]string, n int) [][][]string {
	var all [][][]string
	for i, row := range rows {
		if i == 0 || !slices.Equal(row[:n], rows[i-1][:n]) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], row)
	}
	return all
}

// Pluck returns one column of rows.
func Pluck(rows [][]string, i int) []string {
	texts := make([]string, len(rows))
	for j, row := range rows {
		texts[j] = row[i]
	}
	return texts
}
