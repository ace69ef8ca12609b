package postgres

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"sync"
	"time"

	"gooseneck/internal/db"
)

// The server reads COPY's binary format much faster than its text, above all for times and decimals.

// packer appends the binary form of a cell. It gives nil for a cell in any but the usual spelling, and the server is
// then sent its text.
type packer func(dst, cell []byte) []byte

var packers = map[string]packer{
	"smallint": packInteger(2), "integer": packInteger(4), "bigint": packInteger(8),
	"text": packText, "character varying": packText, "character": packText,
	"numeric": packNumeric, "double precision": packFloat, "boolean": packBoolean, "uuid": packUUID, "bytea": packBytes,
	"date": packDate, "timestamp without time zone": packTimestamp, "timestamp with time zone": packInstant,
}

var modifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(.*\)`) })

const binaryHeader, binaryTrailer = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00", "\xff\xff"

// packersOf gives nil unless every column has a packer.
func packersOf(columns []db.Column) (all []packer) {
	for _, column := range columns {
		pack := packers[modifier().ReplaceAllString(column.Type, "")]
		if pack == nil {
			return nil
		}
		all = append(all, pack)
	}
	return all
}

func binaryCopy(t *db.Table, columns []db.Column) string {
	return fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT binary)", t.BareSQL(), db.NameList(columns))
}

// packRow gives nil for a row with a cell that is not plain.
func packRow(dst []byte, row int, packers []valuePacker, isNull func(column, row int) bool) []byte {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(packers)))
	for i, pack := range packers {
		dst = append(dst, 0xff, 0xff, 0xff, 0xff)
		if isNull(i, row) {
			continue
		}
		start := len(dst)
		if dst = pack(dst, row); dst == nil {
			return nil
		}
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}

func packText(dst, cell []byte) []byte { return append(dst, cell...) }

func packBoolean(dst, cell []byte) []byte {
	if i := bytes.Index([]byte("ft"), cell); i >= 0 && len(cell) == 1 {
		return append(dst, byte(i))
	}
	return nil
}

func packUUID(dst, cell []byte) []byte {
	if len(cell) != 36 || cell[8] != '-' || cell[13] != '-' || cell[18] != '-' || cell[23] != '-' {
		return nil
	}
	return packHex(dst, cell[:8], cell[9:13], cell[14:18], cell[19:23], cell[24:])
}

func packBytes(dst, cell []byte) []byte {
	if text, ok := bytes.CutPrefix(cell, []byte(`\x`)); ok {
		return packHex(dst, text)
	}
	return nil
}

func packHex(dst []byte, parts ...[]byte) []byte {
	for _, part := range parts {
		var err error
		if dst, err = hex.AppendDecode(dst, part); err != nil {
			return nil
		}
	}
	return dst
}

func packInteger(size int) packer {
	return func(dst, cell []byte) []byte {
		n, err := strconv.ParseInt(string(cell), 10, 64)
		if err != nil {
			return nil
		}
		return appendInteger(dst, n, size)
	}
}

func appendInteger(dst []byte, n int64, size int) []byte {
	if unused := 64 - 8*size; n<<unused>>unused == n {
		return binary.BigEndian.AppendUint64(dst, uint64(n<<unused))[:len(dst)+size]
	}
	return nil
}

func packFloat(dst, cell []byte) []byte {
	v, err := strconv.ParseFloat(string(cell), 64)
	if err != nil || bytes.ContainsAny(cell, "_xX") || v == 0 && bytes.ContainsAny(cell, "123456789") { // the server refuses an underflow
		return nil
	}
	return binary.BigEndian.AppendUint64(dst, math.Float64bits(v))
}

// digits reads a number of up to 18 digits, or gives -1.
func digits(text []byte) int64 {
	n := int64(0)
	for _, c := range text {
		if c-'0' > 9 {
			return -1
		}
		n = n*10 + int64(c-'0')
	}
	return n
}

// packNumeric writes groups of four digits, after their count, the weight of the first, the sign and the scale.
func packNumeric(dst, cell []byte) []byte {
	number, negative := bytes.CutPrefix(cell, []byte("-"))
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	if len(whole) == 0 || len(number) > 1000 {
		return nil
	}
	wholeGroups, sign := (len(whole)+3)/4, 0
	if negative {
		sign = 0x4000
	}
	for _, n := range [...]int{wholeGroups + (len(fraction)+3)/4, wholeGroups - 1, sign, len(fraction)} {
		dst = binary.BigEndian.AppendUint16(dst, uint16(n))
	}
	for len(whole)+len(fraction) > 0 {
		var group int64
		if n := (len(whole)-1)%4 + 1; n > 0 {
			group = digits(whole[:n])
			whole = whole[n:]
		} else {
			n = min(4, len(fraction))
			group = digits(fraction[:n]) * powersOfTen[4-n]
			fraction = fraction[n:]
		}
		if group < 0 {
			return nil
		}
		dst = binary.BigEndian.AppendUint16(dst, uint16(group))
	}
	return dst
}

var powersOfTen = [...]int64{1, 10, 100, 1e3, 1e4, 1e5, 1e6}

// The server counts time from 2000.
const epochSeconds, daySeconds = 946_684_800, 86_400

// days reads a date as the days since 2000.
func days(cell []byte) (int64, bool) {
	if len(cell) != len(time.DateOnly) || cell[4] != '-' || cell[7] != '-' {
		return 0, false
	}
	year := digits(cell[:4])
	month := digits(cell[5:7])
	day := digits(cell[8:])
	at := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	return (at.Unix() - epochSeconds) / daySeconds, year > 0 && month >= 1 && month <= 12 && day >= 1 && (day <= 28 || at.Day() == int(day))
}

func packDate(dst, cell []byte) []byte {
	if n, ok := days(cell); ok {
		return binary.BigEndian.AppendUint32(dst, uint32(n))
	}
	return nil
}

func packTimestamp(dst, cell []byte) []byte {
	const whole = len(time.DateTime)
	if len(cell) < whole || len(cell) > whole+7 {
		return nil
	}
	if cell[10] != ' ' || cell[13] != ':' || cell[16] != ':' || len(cell) > whole && cell[whole] != '.' {
		return nil
	}
	n, ok := days(cell[:10])
	fraction := cell[min(whole+1, len(cell)):]
	hour := digits(cell[11:13])
	minute := digits(cell[14:16])
	second := digits(cell[17:whole])
	micro := digits(fraction)
	if !ok || min(hour, minute, second, micro) < 0 || hour > 23 || minute > 59 || second > 59 {
		return nil
	}
	return binary.BigEndian.AppendUint64(dst, uint64((((n*24+hour)*60+minute)*60+second)*1e6+micro*powersOfTen[6-len(fraction)]))
}

func packInstant(dst, cell []byte) []byte {
	for _, offset := range [...]string{"+00", "+00:00"} {
		if utc, ok := bytes.CutSuffix(cell, []byte(offset)); ok {
			return packTimestamp(dst, utc)
		}
	}
	return nil
}
