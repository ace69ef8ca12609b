package packed

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/cockroachdb/apd/v3"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

// Codec turns rows into records and back. It is safe for concurrent use.
type Codec struct {
	fields value.Fields

	mu    sync.Mutex
	file  string // that the rows were read from
	mixed bool   // they are from several files, and a batch can name only one
}

// NewCodec returns the codec of rows with the given fields.
func NewCodec(fields value.Fields) *Codec { return &Codec{fields: fields} }

// lineBytes is the size of a record's line. Its lowest bit is set, since a lone 0 stands for no line.
const lineBytes = 6

// Encode returns the record of each row: its line, and then its values.
func (c *Codec) Encode(b *batch.Batch) *List {
	parts := []part{func(dst []byte, _ int) []byte { return append(dst, 0) }}
	if lines := b.Origin.Lines; lines != nil {
		parts[0] = func(dst []byte, row int) []byte {
			return binary.LittleEndian.AppendUint64(dst, uint64(lines[row])<<1|1)[:len(dst)+lineBytes]
		}
		c.mu.Lock()
		c.file, c.mixed = b.Origin.File, c.mixed || c.file != "" && c.file != b.Origin.File
		c.mu.Unlock()
	}
	for _, column := range b.Columns {
		parts = append(parts, valuePart(column))
	}
	return build(b.Len, parts)
}

func valuePart(column batch.Column) part {
	switch c := column.(type) {
	case *batch.Integers:
		return nullable(c, func(dst []byte, v int64) []byte { return binary.LittleEndian.AppendUint64(dst, uint64(v)) })
	case *batch.Numbers:
		return nullable(c, func(dst []byte, v float64) []byte {
			return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v))
		})
	case *batch.Booleans:
		return nullable(c, appendBool)
	case *batch.Instants:
		return nullable(c, func(dst []byte, v value.Instant) []byte {
			return binary.AppendUvarint(binary.LittleEndian.AppendUint64(dst, uint64(v.Sec)), v.Rest())
		})
	case *batch.BigNumbers:
		return nullable(c, appendDecimal)
	default:
		return textPart(column.(*batch.Strings))
	}
}

// The marks that start a value in a record, beside the 0 of a null. Keys have no blanks, since those compare as null.
const (
	valueMark = 1
	blankMark = 2
)

func textPart(texts *batch.Strings) part {
	plain := nullable(texts, func(dst []byte, v string) []byte {
		return append(binary.AppendUvarint(dst, uint64(len(v))), v...)
	})
	if texts.Blanks == nil {
		return plain
	}
	return func(dst []byte, row int) []byte {
		if texts.IsNull(row) && texts.IsBlank(row) {
			return append(dst, blankMark)
		}
		return plain(dst, row)
	}
}

func appendDecimal(dst []byte, v apd.Decimal) []byte {
	size := (v.Coeff.BitLen() + 7) / 8
	dst = appendBool(dst, v.Negative)
	dst[len(dst)-1] |= byte(v.Form) << 1
	dst = binary.LittleEndian.AppendUint32(dst, uint32(v.Exponent))
	dst = slices.Grow(binary.AppendUvarint(dst, uint64(size)), size)
	v.Coeff.FillBytes(dst[len(dst) : len(dst)+size])
	return dst[:len(dst)+size]
}

// Decode returns the rows that records hold. An empty record is a row of nulls. The batch does not refer to the list.
func (c *Codec) Decode(records *List) *batch.Batch {
	d := decoder{data: records.data, at: make([]int, records.Len()), ends: records.ends}
	b := batch.New(records.Len(), make([]batch.Column, len(c.fields))...)
	lines := make([]int64, b.Len)
	for row := range lines {
		record := records.At(row)
		size := lineSize(record)
		d.at[row] = d.ends[row] - len(record) + size
		if size == lineBytes {
			lines[row] = (int64(binary.LittleEndian.Uint32(record)) | int64(binary.LittleEndian.Uint16(record[4:]))<<32) >> 1
		}
	}
	c.mu.Lock()
	if !c.mixed && !slices.Contains(lines, 0) {
		b.Origin = batch.Origin{File: c.file, Lines: lines}
	}
	c.mu.Unlock()
	for i, f := range c.fields {
		b.Columns[i] = d.column(f.Storage())
	}
	return b
}

// SameValues reports whether two records hold just the same values, wherever they were read.
func SameValues(a, b []byte) bool { return bytes.Equal(a[lineSize(a):], b[lineSize(b):]) }

func lineSize(record []byte) int {
	if len(record) > 0 && record[0] != 0 {
		return lineBytes
	}
	return min(len(record), 1)
}

// decoder reads a column at a time, and so keeps a place in each record.
type decoder struct {
	data     []byte
	text     string // a copy of data that all texts share
	at, ends []int
}

func (d *decoder) column(t value.Type) batch.Column {
	switch t {
	case value.Integer:
		return decode(d, func(at int) (int64, int) { return int64(binary.LittleEndian.Uint64(d.data[at:])), at + 8 })
	case value.Number:
		return decode(d, func(at int) (float64, int) {
			return math.Float64frombits(binary.LittleEndian.Uint64(d.data[at:])), at + 8
		})
	case value.Boolean:
		return decode(d, func(at int) (bool, int) { return d.data[at] != 0, at + 1 })
	case value.Date, value.Timestamp:
		return decode(d, func(at int) (value.Instant, int) {
			sec := int64(binary.LittleEndian.Uint64(d.data[at:]))
			if d.data[at+8] == 0 { // whole seconds, which are the commonest
				return value.Instant{Sec: sec}, at + 9
			}
			rest, size := binary.Uvarint(d.data[at+8:])
			return value.InstantOfParts(sec, rest), at + 8 + size
		})
	case value.BigNumber:
		return decode(d, func(at int) (v apd.Decimal, end int) {
			v.Negative, v.Form = d.data[at]&1 != 0, apd.Form(d.data[at]>>1)
			v.Exponent = int32(binary.LittleEndian.Uint32(d.data[at+1:]))
			size, start := d.unsigned(at + 5)
			v.Coeff.SetBytes(d.data[start : start+size])
			return v, start + size
		})
	default:
		if d.text == "" {
			d.text = string(d.data)
		}
		return decode(d, func(at int) (string, int) {
			size, start := d.unsigned(at)
			return d.text[start : start+size], start + size
		})
	}
}

func decode[T any](d *decoder, read func(at int) (v T, end int)) batch.Column {
	out := batch.Of(make([]T, len(d.at))...)
	for row, at := range d.at {
		if at < d.ends[row] && d.data[at] == valueMark {
			out.Values[row], d.at[row] = read(at + 1)
		} else {
			out.SetNull(row)
			out.MarkBlank(row, at < d.ends[row] && d.data[at] == blankMark)
			d.at[row]++
		}
	}
	return out
}

func (d *decoder) unsigned(at int) (v, end int) {
	for shift := 0; ; shift, at = shift+7, at+1 { // unlike binary.Uvarint, this is inlined
		v |= int(d.data[at]&0x7f) << (shift & 63)
		if d.data[at] < 0x80 {
			return v, at + 1
		}
	}
}
