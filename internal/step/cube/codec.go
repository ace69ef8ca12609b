package cube

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/cockroachdb/apd/v3"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

// A cube file is gzip round what Java's DataOutputStream writes: the number of fields, a description of each, and then
// the rows, in which each value follows a byte that says whether it is null.

// typeCodes are Kettle's numbers for the types.
var typeCodes = [...]int32{
	value.Number: 1, value.String: 2, value.Date: 3, value.Boolean: 4, value.Integer: 5,
	value.BigNumber: 6, value.Binary: 8, value.Timestamp: 9,
}

// kindComments stand in a field's comments, since the format has no place for a kind of time.
var kindComments = map[value.TimeKind]string{
	value.Days: "holds: day", value.WallClocks: "holds: wall_clock", value.Instants: "holds: instant",
}

// How a field's values are stored.
const (
	storedPlain = 0
	storedLazy  = 1 // as their source text
)

// maxValue is the most bytes that one value may have.
const maxValue = 256 << 20

var (
	trimCodes  = value.TrimNone.Choices()
	errDamaged = errors.New("it is damaged, or is not a cube file of Kettle 7 or later")
)

// encoder appends values in Java's byte order.
type encoder []byte

func (e *encoder) int32(v int)   { *e = binary.BigEndian.AppendUint32(*e, uint32(v)) }
func (e *encoder) int64(v int64) { *e = binary.BigEndian.AppendUint64(*e, uint64(v)) }

func (e *encoder) bool(v bool) {
	*e = append(*e, 0)
	if v {
		(*e)[len(*e)-1] = 1
	}
}

func (e *encoder) text(text string) {
	e.int32(len(text))
	*e = append(*e, text...)
}

func (e *encoder) textOrNull(text string) {
	if text == "" {
		e.int32(-1)
	} else {
		e.text(text)
	}
}

func (e *encoder) field(f value.Field) {
	e.int32(int(typeCodes[f.Type]))
	e.int32(storedPlain)
	e.text(f.Name)
	e.int32(cmp.Or(f.Length, -1))
	e.int32(f.Precision)
	for _, text := range []string{"", kindComments[f.Holds], f.Mask, f.Decimal, f.Grouping, f.Currency} { // the first is its origin
		e.textOrNull(text)
	}
	e.int32(max(0, slices.Index(trimCodes, string(f.Trim))))
	e.bool(false) // ignores case
	e.text("en-US")
	e.bool(true) // that collator is off
	e.int32(0)
	e.bool(false) // sorted descending
	e.bool(false) // padded
	e.bool(f.Lenient && f.Type.IsTime())
	e.textOrNull(f.Locale)
	e.textOrNull(f.TimeZone)
	e.bool(f.Lenient && f.Type.IsNumeric())
}

func (e *encoder) value(t value.Type, column batch.Column, row int) {
	e.bool(column.IsNull(row))
	if column.IsNull(row) {
		return
	}
	switch column := column.(type) {
	case *batch.Strings:
		e.text(column.Values[row])
	case *batch.Integers:
		e.int64(column.Values[row])
	case *batch.Numbers:
		e.int64(int64(math.Float64bits(column.Values[row])))
	case *batch.BigNumbers:
		e.text(column.Values[row].String())
	case *batch.Booleans:
		e.bool(column.Values[row])
	case *batch.Instants:
		e.int64(column.Values[row].Millis())
		if t == value.Timestamp {
			e.int32(int(column.Values[row].Nano))
		}
	}
}

// decoder reads values. After the first error, it gives zeros.
type decoder struct {
	source  *bufio.Reader
	scratch bytes.Buffer
	err     error
}

// bytes returns what lasts until the next read.
func (d *decoder) bytes(n int) []byte {
	if d.err == nil && n <= d.source.Buffered() {
		data, _ := d.source.Peek(n)
		_, _ = d.source.Discard(n)
		return data
	}
	d.scratch.Reset() // it grows with what comes, not with what a damaged length claims
	if d.err == nil {
		_, d.err = io.CopyN(&d.scratch, d.source, int64(n))
	}
	if d.err != nil {
		return make([]byte, 8)
	}
	return d.scratch.Bytes()
}

func (d *decoder) check(sound bool) bool {
	if !sound && d.err == nil {
		d.err = errDamaged
	}
	return d.err == nil
}

func (d *decoder) bool() bool   { return d.bytes(1)[0] != 0 }
func (d *decoder) int32() int   { return int(int32(binary.BigEndian.Uint32(d.bytes(4)))) }
func (d *decoder) int64() int64 { return int64(binary.BigEndian.Uint64(d.bytes(8))) }

func (d *decoder) text() string {
	if n := d.int32(); d.check(n <= maxValue) && n > 0 {
		return string(d.bytes(n))
	}
	return ""
}

func (d *decoder) fields() (fields value.Fields) {
	for n := d.int32(); d.check(n >= 0 && n <= value.MaxFields) && len(fields) < n; {
		fields = append(fields, d.field(false))
	}
	return fields
}

func (d *decoder) field(isInner bool) (f value.Field) {
	t := slices.Index(typeCodes[:], int32(d.int32()))
	storage := d.int32()
	f.Type = value.Type(max(t, 0))
	f.Lazy = storage == storedLazy
	var inner *value.Field // says how to read the source text
	if d.check(t >= 0 && (storage == storedPlain || f.Lazy && !isInner)) && f.Lazy && d.bool() {
		inner = new(d.field(true))
	}
	f.Name, f.Length, f.Precision = d.text(), max(d.int32(), 0), d.int32()
	_, comments := d.text(), d.text()
	for kind, comment := range kindComments {
		if comments == comment {
			f.Holds = kind
		}
	}
	f.Mask, f.Decimal, f.Grouping, f.Currency = d.text(), d.text(), d.text(), d.text()
	if trim := d.int32(); d.check(trim >= 0 && trim < len(trimCodes)) {
		f.Trim = value.Trim(trimCodes[trim])
	}
	_, _, _, _, _, _ = d.bool(), d.text(), d.bool(), d.int32(), d.bool(), d.bool()
	f.Lenient, f.Locale, f.TimeZone = d.bool(), d.text(), d.text()
	f.Lenient = d.bool() || f.Lenient
	if inner != nil {
		f.Format = inner.Format
	}
	if !f.Type.IsTime() { // Kettle writes its machine's for every field
		f.Locale, f.TimeZone = "", ""
	}
	f.Lazy = f.Lazy && f.Type != value.String && f.Type != value.Binary
	return f
}

// value adds the next value to a column, and returns its size if it is text.
func (d *decoder) value(t value.Type, column batch.Column) int {
	if d.bool() {
		column.AppendNull()
		return 0
	}
	switch column := column.(type) {
	case *batch.Strings:
		column.Append(d.text())
		return len(column.Values[column.Len()-1])
	case *batch.Integers:
		column.Append(d.int64())
	case *batch.Numbers:
		column.Append(math.Float64frombits(uint64(d.int64())))
	case *batch.BigNumbers:
		var v apd.Decimal
		text := d.text()
		d.check(len(text) <= 2*value.MaxDigits+2 && v.UnmarshalText([]byte(text)) == nil && v.Form == apd.Finite)
		column.Append(v)
	case *batch.Booleans:
		column.Append(d.bool())
	case *batch.Instants:
		at := value.InstantOfMillis(d.int64())
		if t == value.Timestamp {
			at.Nano = int32(d.int32())
			d.check(at.Nano >= 0 && at.Nano < 1e9)
		}
		column.Append(at)
	}
	return 0
}
