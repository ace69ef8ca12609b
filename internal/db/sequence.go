package db

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// NextValues takes n numbers from a sequence. A plain name goes unquoted, so that its case does not matter.
func (c *Conn) NextValues(ctx context.Context, schema, sequence string, n int) ([]int64, error) {
	traits := c.Traits()
	if traits.NextValue == "" {
		return nil, fmt.Errorf("%s has no sequences", traits.Server)
	}
	var parts []string
	for _, given := range []string{schema, sequence} {
		if strings.ContainsFunc(given, needsQuotes) {
			given = traits.QuoteName(nameParts(given)...)
		}
		if given != "" {
			parts = append(parts, given)
		}
	}
	sql := strings.ReplaceAll(traits.NextValue, "{}", strings.Join(parts, "."))
	if traits.Series != "" {
		sql += fmt.Sprintf(traits.Series, n)
	}
	numbers := make([]int64, 0, n)
	for len(numbers) < n {
		_, err := c.Run(ctx, sql, nil, EachRow(func(row Row) error {
			number, err := strconv.ParseInt(string(row[0]), 10, 64)
			numbers = append(numbers, number)
			return err
		}))
		if err != nil {
			return nil, err
		}
	}
	return numbers, nil
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.'
}
