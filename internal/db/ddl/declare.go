package ddl

import (
	"cmp"
	"strconv"
	"strings"

	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
)

// typeName is a declared type, taken apart: int(11) unsigned has the words "int unsigned" and the size 11.
type typeName struct {
	words       string // in lower case
	size, scale int
	hasSize     bool
}

func parseType(declared string) (t typeName) {
	before, inside, _ := strings.Cut(strings.ToLower(declared), "(")
	sizes, after, _ := strings.Cut(inside, ")")
	t.words = strings.Join(strings.Fields(before+" "+after), " ")
	size, scale, _ := strings.Cut(sizes, ",")
	n, err := strconv.Atoi(strings.TrimSpace(size))
	t.size, t.hasSize = n, err == nil
	t.scale, _ = strconv.Atoi(strings.TrimSpace(scale)) // it is 0 if there is none
	return t
}

var integerBits = map[string]int{"tinyint": 8, "smallint": 16, "year": 16, "mediumint": 24, "int": 32, "integer": 32, "bigint": 64}

var timeClasses = map[db.Kind]value.Class{
	db.KindDate: value.ClassDay, db.KindTime: value.ClassTimeOfDay,
	db.KindTimestamp: value.ClassWallClock, db.KindInstant: value.ClassInstant,
}

// Declare says what the type of a column promises. It promises nothing on a server that this package does not know.
func Declare(conn *db.Conn, c db.Column) value.Declaration {
	s, err := serverOf(conn)
	if err != nil {
		return value.Declaration{}
	}
	return s.declare(c)
}

// declare says what a column's type promises. Where the server does not hold a column to that, see promise.
func (s server) declare(c db.Column) value.Declaration {
	d := value.Declaration{NotNull: !c.Nullable, Product: s.name, Native: c.Type, Collation: c.Collation}
	t := parseType(c.Type)
	first, _, _ := strings.Cut(t.words, " ")
	switch {
	case s.product == sqlite:
		declareLoosely(&d, c.Kind, t)
	case c.Kind == db.KindBoolean:
		d.Class = value.ClassBoolean
	case s.product == mysql && first == "bit":
		d.Class, d.Size, d.Unsigned = value.ClassInteger, max(1, t.size), true
	case integerBits[first] > 0 && c.Kind != db.KindOther:
		d.Class, d.Size = value.ClassInteger, integerBits[first]
		d.Unsigned = strings.Contains(t.words, "unsigned") || s.product == sqlServer && first == "tinyint"
	case c.Kind == db.KindDecimal && strings.HasSuffix(first, "money"):
		d.Class, d.Size, d.Scale = value.ClassDecimal, 19, 4
	case c.Kind == db.KindDecimal && t.hasSize:
		d.Class, d.Size, d.Scale = value.ClassDecimal, max(t.size, t.size-t.scale, t.scale), max(0, t.scale)
	case c.Kind == db.KindFloat32:
		d.Class, d.Size = value.ClassFloat, 32
	case c.Kind == db.KindUUID:
		d.Class = value.ClassUUID
	case c.MarkedJSON: // its type alone would not say so
		d.Class, d.Product, d.Native = value.ClassJSON, "", ""
	case c.IsJSON():
		d.Class = value.ClassJSON
	case c.Kind == db.KindText && strings.Contains(first, "char") && t.hasSize:
		d.Class, d.Size, d.Fixed = value.ClassText, t.size, !strings.Contains(t.words, "var")
	case c.Kind == db.KindBinary && strings.HasSuffix(first, "binary") && t.hasSize:
		d.Class, d.Size = value.ClassBinary, t.size
	case c.InUTC: // its type alone would not say so
		d.Class, d.Scale, d.Product, d.Native = value.ClassInstant, s.secondDigits(c.Kind, t), "", ""
	case s.conn != nil && s.conn.HoldsInstants(&c):
		d.Class, d.Scale = value.ClassInstant, c.Scale
	case timeClasses[c.Kind] != "":
		d.Class, d.Scale = timeClasses[c.Kind], s.secondDigits(c.Kind, t)
	}
	return d
}

// secondDigits gives the most digits that a time of the type has after the point.
func (s server) secondDigits(kind db.Kind, t typeName) int {
	switch {
	case t.hasSize, kind == db.KindDate, s.product == mysql:
		return t.size
	case s.product == postgres:
		return 6
	}
	return 9
}

// declareLoosely reads a type of SQLite's, which can be any words.
func declareLoosely(d *value.Declaration, kind db.Kind, t typeName) {
	switch t.words {
	case "decimal", "numeric", "decimal text":
		d.Class, d.Size, d.Scale = value.ClassDecimal, max(t.size, t.scale), t.scale
	case "uuid":
		d.Class = value.ClassUUID
	case "json", "json text":
		d.Class = value.ClassJSON
	case "date":
		d.Class = value.ClassDay
	case "time":
		d.Class, d.Scale = value.ClassTimeOfDay, 6
	case "datetime", "timestamp":
		d.Class, d.Scale = value.ClassWallClock, 6
	case "timestamptz":
		d.Class, d.Scale = value.ClassInstant, 6
	default:
		if kind == db.KindText && t.size > 0 {
			d.Class, d.Size = value.ClassText, t.size
		}
	}
}

// general gives the declaration that holds every value of a field's type.
func general(f value.Field) value.Declaration {
	switch {
	case f.Type == value.Integer:
		return value.Declaration{Class: value.ClassInteger, Size: 64}
	case f.Type == value.Number:
		return value.Declaration{Class: value.ClassFloat, Size: 64}
	case f.Type == value.BigNumber:
		return value.Declaration{Class: value.ClassDecimal}
	case f.Type == value.Boolean:
		return value.Declaration{Class: value.ClassBoolean}
	case f.Type == value.Binary:
		return value.Declaration{Class: value.ClassBinary}
	case !f.Type.IsTime():
		return value.Declaration{Class: value.ClassText}
	case f.Holds == value.Days:
		return value.Declaration{Class: value.ClassDay}
	case f.Holds == value.Instants, f.Holds == "" && f.TimeZone != "":
		return value.Declaration{Class: value.ClassInstant}
	}
	return value.Declaration{Class: value.ClassWallClock}
}

// declarationOf gives a field's declaration, with a class even if its source gave none.
func declarationOf(f value.Field) value.Declaration {
	d := *cmp.Or(f.Declared, new(value.Declaration))
	if d.Class == "" {
		d = withClassOf(d, general(f))
	}
	return d
}

// withClassOf returns d with the class and the sizes of another declaration.
func withClassOf(d, other value.Declaration) value.Declaration {
	d.Class, d.Size, d.Scale, d.Unsigned, d.Fixed = other.Class, other.Size, other.Scale, other.Unsigned, other.Fixed
	return d
}
