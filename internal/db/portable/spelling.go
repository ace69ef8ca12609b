package portable

import (
	"database/sql"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
)

var sizes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(.*?\)|unsigned | unsigned`) })

func (f *Flavour) kindOf(typeName string) db.Kind {
	return f.Kinds[sizes().ReplaceAllString(strings.ToLower(typeName), "")]
}

func (s *session) resultColumns(types []*sql.ColumnType) []db.ResultColumn {
	columns := make([]db.ResultColumn, len(types))
	for i, t := range types {
		c := &columns[i]
		c.Field = value.NewField(t.Name(), value.String)
		switch kind := s.flavour.kindOf(t.DatabaseTypeName()); kind {
		case db.KindInteger:
			c.Type = value.Integer
		case db.KindDecimal:
			precision, scale, _ := t.DecimalSize()
			if scale > precision || precision > 1000 { // how drivers say that there is no bound
				precision = 0
			}
			c.Field = s.config.DecimalField(t.Name(), int(precision), int(scale))
			c.Length = 0 // a length would pad the number with zeros
		case db.KindFloat, db.KindFloat32:
			c.Type = value.Number
		case db.KindBoolean:
			c.Type = value.Boolean
		case db.KindBinary:
			c.Type = value.Binary
		case db.KindDate, db.KindTimestamp, db.KindInstant:
			c.Field = s.config.TimeField(t.Name(), kind)
		case db.KindTime:
			*c = s.config.TimeOfDay(t.Name())
		default:
			// Oracle's driver calls a VARCHAR2 NCHAR, so that name does not tell whether a column pads.
			if name := strings.ToLower(t.DatabaseTypeName()); name == "char" || name == "bpchar" {
				s.config.Unpad(c)
			}
		}
	}
	return columns
}

func appendCell(dst []byte, kind db.Kind, v any) []byte {
	switch v := v.(type) {
	case string:
		return append(dst, v...)
	case []byte:
		return append(dst, v...)
	case bool:
		return append(dst, map[bool]string{true: "1", false: "0"}[v]...)
	case float64:
		if kind == db.KindFloat32 {
			return strconv.AppendFloat(dst, v, 'g', -1, 32)
		}
		return strconv.AppendFloat(dst, v, 'g', -1, 64)
	case time.Time:
		const clock = time.TimeOnly + ".999999999"
		switch kind {
		case db.KindDate:
			return v.AppendFormat(dst, time.DateOnly)
		case db.KindTime:
			return v.AppendFormat(dst, clock)
		case db.KindInstant:
			return append(v.UTC().AppendFormat(dst, time.DateOnly+" "+clock), "+00"...)
		}
		return v.AppendFormat(dst, time.DateOnly+" "+clock)
	}
	return fmt.Append(dst, v)
}

func (s *session) argument(arg any) string {
	var kind db.Kind
	switch v := arg.(type) {
	case nil:
		return "NULL"
	case string:
		kind = db.KindText
	case []byte:
		kind = db.KindBinary
	case bool:
		kind = db.KindBoolean
	case db.Instant:
		return s.argument(v.Time)
	case time.Time:
		kind = db.KindTimestamp
		arg = v.Truncate(time.Microsecond)
	case float64:
		kind = db.KindFloat
	default:
		kind = db.KindDecimal
	}
	return " " + s.Literals(nil, &db.Column{Kind: kind}, string(appendCell(nil, kind, arg)))[0] // apart from a minus before it
}

func (s *session) Literals(dst []string, c *db.Column, cell string) []string {
	isFloat := c.Kind == db.KindFloat || c.Kind == db.KindFloat32
	if isFloat && db.IsNumber(cell) {
		v, _ := strconv.ParseFloat(cell, 64)
		if c.Kind == db.KindFloat32 {
			v = float64(float32(v))
		}
		return append(dst, strconv.FormatFloat(v, 'e', -1, 64)) // without an exponent it would be a decimal, which has a limit
	} else if (c.Kind == db.KindInteger || c.Kind == db.KindDecimal) && db.IsNumber(cell) {
		return append(dst, cell)
	}
	return append(dst, s.flavour.Literal(c, cell))
}

func (*session) Display(c *db.Column, cell []byte) string {
	if c.Kind == db.KindBinary {
		return "0x" + hex.EncodeToString(cell)
	}
	return string(cell)
}
