package sqlite

import (
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"

	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
)

// survey is what one column of a whole result holds.
type survey struct {
	found       classes
	longInteger bool // a Number would round one
	misfit      bool // some value is not of the declared type
}

// surveyAll reads the rest of a statement's rows, and steps to its first again.
func surveyAll(statement *sqlite3.Stmt, columns []db.ResultColumn) (surveys []survey, hasRow bool) {
	surveys = make([]survey, len(columns))
	var cell []byte
	for more := true; more; more = statement.Step() {
		for i := range surveys {
			if read := readCell(cell[:0], statement, i); read != nil {
				cell = read
				surveys[i].add(cell, columns[i].Type)
			}
		}
	}
	return surveys, statement.Err() == nil && statement.Reset() == nil && statement.Step()
}

func (s *survey) add(cell []byte, declared value.Type) {
	class := classOf(cell)
	s.found |= class
	s.longInteger = s.longInteger || class == integers && len(cell) > 15 && !fitsReal(cell)
	switch {
	case s.misfit, declared == value.String:
	case declared == value.Integer:
		s.misfit = class != integers
	case declared == value.Boolean:
		_, err := value.ParseBoolean(string(plain(cell)))
		s.misfit = err != nil && !slices.Contains([]string{"t", "f", "T", "F"}, string(cell))
	default: // a long decimal is stored as text
		s.misfit = class == texts && (declared == value.Number || !db.IsNumber(string(plain(cell))))
	}
}

// fit gives a result column a type that holds all of its values.
func (s survey) fit(c *db.ResultColumn, declared string) {
	isOneType := s.found&(s.found-1) == 0 || s.found == numbers && !s.longInteger
	switch converts := hasAffinity(declared); {
	case s.found == blobs && converts:
		c.Type = value.Binary
	case isOneType && !converts, converts && !s.misfit && s.found&blobs == 0:
		fitToClasses(c, declared, s.found)
	case isOneType && c.Type == value.Integer && s.found&^numbers == 0:
		c.Type = value.Number
		c.Declared = &value.Declaration{Class: value.ClassFloat, Size: 64, Product: "SQLite", Native: declared}
	case converts && s.found&blobs == 0: // text and numbers that look alike are one value there, so text loses nothing
		c.Type = value.String
		c.Declared = &value.Declaration{Class: value.ClassText, Product: "SQLite", Native: declared}
	default:
		if !converts {
			declared = "BLOB" // which converts nothing in any kind of table
		}
		c.Type, c.StoredAs, c.Plain, c.Check = value.String, value.StoredAsAny, asJSON, checkUTF8
		c.Declared = &value.Declaration{Class: value.ClassJSON, Product: "SQLite", Native: declared}
	}
}

func asJSON(cell []byte) []byte {
	switch classOf(cell) {
	case blobs:
		return db.AnyOfBytes(plain(cell))
	case texts:
		return db.AnyOfText(plain(cell))
	}
	return plain(cell)
}

func checkUTF8(cell []byte) error {
	if classOf(cell) == texts && !utf8.Valid(cell) {
		return errors.New("it holds text that is not UTF-8 among values of other types; CAST the column to BLOB")
	}
	return nil
}
