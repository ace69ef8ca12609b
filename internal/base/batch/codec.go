package batch

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/cockroachdb/apd/v3"

	"gooseneck/internal/base/value"
)

// Encode appends b to dst in the form that spools and the files of an unfinished run hold.
func Encode(dst []byte, b *Batch) []byte {
	dst = binary.AppendUvarint(dst, uint64(b.Len))
	dst = appendText(dst, b.Origin.File)
	dst = appendBool(dst, b.Origin.Lines != nil)
	var previous int64
	for _, line := range b.Origin.Lines {
		dst = binary.AppendVarint(dst, line-previous)
		previous = line
	}
	dst = binary.AppendUvarint(dst, uint64(len(b.Columns)))
	for _, column := range b.Columns {
		switch c := column.(type) {
		case *Strings:
			dst = encode(dst, 's', c, appendText)
		case *Integers:
			dst = encode(dst, 'i', c, binary.AppendVarint)
		case *Booleans:
			dst = encode(dst, 'b', c, appendBool)
		case *Numbers:
			dst = encode(dst, 'n', c, func(dst []byte, v float64) []byte {
				return binary.AppendUvarint(dst, math.Float64bits(v))
			})
		case *BigNumbers:
			dst = encode(dst, 'd', c, func(dst []byte, v apd.Decimal) []byte { return appendText(dst, v.String()) })
		case *Instants:
			dst = encode(dst, 't', c, func(dst []byte, v value.Instant) []byte {
				return binary.AppendUvarint(binary.AppendVarint(dst, v.Sec), v.Rest())
			})
		}
	}
	return dst
}

func encode[T any](dst []byte, tag byte, v *Vector[T], appendValue func([]byte, T) []byte) []byte {
	dst = appendBool(append(dst, tag), v.Nulls != nil)
	for row, null := range v.Nulls {
		dst = append(dst, byte(oneOrZero(null)+oneOrZero(v.IsBlank(row))))
	}
	for _, x := range v.Values {
		dst = appendValue(dst, x)
	}
	return dst
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func appendBool(dst []byte, v bool) []byte { return append(dst, byte(oneOrZero(v))) }

var errDamaged = errors.New("stored rows are damaged")

// Decode reads what Encode wrote. The batch does not refer to data.
func Decode(data []byte) (*Batch, error) {
	d := &decoder{data: data}
	b := New(int(d.unsigned() & math.MaxInt32))
	b.Origin.File = string(d.bytes())
	if d.bool() && d.hasBytes(b.Len) {
		b.Origin.Lines = make([]int64, b.Len)
		var line int64
		for row := range b.Len {
			line += d.signed()
			b.Origin.Lines[row] = line
		}
	}
	for n := d.unsigned(); n > 0 && d.hasBytes(b.Len+2); n-- {
		b.Columns = append(b.Columns, d.column(b.Len))
	}
	if d.damaged {
		return nil, errDamaged
	}
	return b, nil
}

type decoder struct {
	data    []byte
	at      int
	damaged bool
}

func (d *decoder) column(n int) Column {
	switch d.unsigned() {
	case 's':
		return d.texts(n)
	case 'i':
		return decode(d, n, d.signed)
	case 'b':
		return decode(d, n, d.bool)
	case 'n':
		return decode(d, n, func() float64 { return math.Float64frombits(d.unsigned()) })
	case 'd':
		return decode(d, n, func() (v apd.Decimal) {
			d.damaged = v.UnmarshalText(d.bytes()) != nil || d.damaged
			return v
		})
	case 't':
		return decode(d, n, func() value.Instant { return value.InstantOfParts(d.signed(), d.unsigned()) })
	}
	d.damaged = true
	return nil
}

func decode[T any](d *decoder, n int, next func() T) *Vector[T] {
	v := &Vector[T]{Nulls: d.nulls(n), Values: make([]T, n)}
	for row := range v.Values {
		v.Values[row] = next()
	}
	return v
}

func (d *decoder) texts(n int) *Strings {
	nulls := d.nulls(n)
	marks := d.data[max(0, d.at-len(nulls)):d.at]
	start := d.at
	for range n {
		d.bytes()
	}
	// The texts are substrings of one copy of their bytes, which saves an allocation for each.
	all := string(d.data[start:d.at])
	texts := &Strings{Values: make([]string, n), Nulls: nulls}
	if d.damaged {
		return texts
	}
	d.at = start
	for row := range texts.Values {
		size := len(d.bytes())
		texts.Values[row] = all[d.at-start-size : d.at-start]
	}
	for row, mark := range marks {
		texts.MarkBlank(row, mark == 2)
	}
	return texts
}

func (d *decoder) nulls(n int) []bool {
	if !d.bool() {
		return nil
	}
	nulls := make([]bool, n)
	for row := range nulls {
		nulls[row] = d.bool()
	}
	return nulls
}

// hasBytes reports whether n more bytes can be read. If not, it marks the data as damaged.
func (d *decoder) hasBytes(n int) bool {
	d.damaged = d.damaged || n < 0 || n > len(d.data)-d.at
	return !d.damaged
}

func (d *decoder) unsigned() uint64 {
	rest := d.data[d.at:]
	if len(rest) > 0 && rest[0] < 0x80 {
		d.at++
		return uint64(rest[0])
	}
	v, size := binary.Uvarint(rest)
	if size <= 0 {
		d.damaged = true
		return 0
	}
	d.at += size
	return v
}

func (d *decoder) signed() int64 {
	v := d.unsigned()
	return int64(v>>1) ^ -int64(v&1)
}

func (d *decoder) bool() bool { return d.unsigned() != 0 }

func (d *decoder) bytes() []byte {
	n := int(d.unsigned())
	if !d.hasBytes(n) {
		return nil
	}
	d.at += n
	return d.data[d.at-n : d.at]
}
