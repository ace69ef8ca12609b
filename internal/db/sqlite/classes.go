package sqlite

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
)

// Each value in a column has a storage class of its own, whereas a field has one type. So the first rows of a result
// choose the type, and a value that the field would change is an error.

// classes is a set of storage classes.
type classes uint8

const (
	integers classes = 1 << iota
	reals
	texts
	blobs

	numbers = integers | reals
)

var classNames = map[classes]string{integers: "an integer", reals: "a real", texts: "text", blobs: "a blob"}

func classOf(cell []byte) classes {
	switch {
	case len(cell) > 0 && cell[0] == blobMark:
		return blobs
	case len(cell) == 0 || !isNumber(cell[0]):
		return texts
	case isWhole(cell):
		return integers
	}
	return reals
}

// readAhead takes the first rows of a statement that has been stepped once, and tells whether it has more. It reads
// further while some column has shown only nulls.
func readAhead(statement *sqlite3.Stmt, hasRow bool) (rows []db.Row, more bool) {
	const enoughRows, mostBytes, cellOverhead = 4096, 4 << 20, 24
	size := 0
	hasValue := make([]bool, statement.ColumnCount())
	for more = hasRow; more && size < mostBytes; more = statement.Step() {
		if len(rows) >= enoughRows && !slices.Contains(hasValue, false) {
			break
		}
		row := make(db.Row, len(hasValue))
		for i := range row {
			row[i] = readCell(nil, statement, i)
			hasValue[i] = hasValue[i] || row[i] != nil
			size += len(row[i]) + cellOverhead
		}
		rows = append(rows, row)
	}
	return rows, more
}

// classesIn gives the class of a column's first value. If that is a number, it adds those of the other numbers.
func classesIn(rows []db.Row, column int) (found classes) {
	for _, row := range rows {
		if row[column] == nil {
			continue
		}
		if class := classOf(row[column]); found == 0 || (found|class)&^numbers == 0 {
			found |= class
		}
	}
	return found
}

// hasAffinity reports whether a column converts values to its declared type where it can.
func hasAffinity(declared string) bool {
	return declared != "" && kindOf(declared) != db.KindBinary && !strings.EqualFold(declared, "any")
}

// fitToClasses gives a result column the type for the classes that were found in it, and the check of its values.
func fitToClasses(c *db.ResultColumn, declared string, found classes) {
	held, keepsType := found, true
	switch {
	case found == blobs && (c.Type == value.String || !hasAffinity(declared)):
		c.Type = value.Binary
	case hasAffinity(declared): // text and numbers that look alike are one value there
		held, keepsType = numbers|texts, false
	case found == 0 && c.Type == value.Binary:
		held = blobs
	case found == 0: // nothing tells the type, and text can show any value
		return
	case found == texts:
		c.Type = value.String
	case found == integers:
		c.Type = value.Integer
	default:
		held, c.Type = numbers, value.Number
	}
	if keepsType {
		c.StoredAs = c.Type.String()
	}
	t, mixesNumbers := c.Type, held == numbers
	c.Check = func(cell []byte) error {
		switch class := classOf(cell); {
		case class&held == 0:
			return fmt.Errorf("it holds %s, which its %s field would change; %s", classNames[class], t, mixedCure)
		case class == integers && mixesNumbers && !fitsReal(cell):
			return errLongInteger
		}
		return nil
	}
}

const mixedCure = "select one storage class at a time with typeof() in the query, or CAST the column to one type"

var errLongInteger = errors.New("it holds an integer among reals, with more digits than a Number keeps; " + mixedCure)

func fitsReal(integer []byte) bool {
	n, err := strconv.ParseInt(string(integer), 10, 64)
	return err == nil && n >= -1<<53 && n <= 1<<53
}
