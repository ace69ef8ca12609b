package value

import (
	"bytes"
	"math"
	"strconv"
)

// AppendDouble writes a number as Java's Double.toString does.
func AppendDouble(dst []byte, v float64) []byte {
	switch {
	case math.IsInf(v, -1):
		return append(dst, "-Infinity"...)
	case math.IsInf(v, 1):
		return append(dst, "Infinity"...)
	case math.IsNaN(v):
		return append(dst, "NaN"...)
	}
	form := byte('E')
	if size := math.Abs(v); size == 0 || size >= 1e-3 && size < 1e7 {
		form = 'f'
	}
	var scratch [32]byte
	digits, exponent, _ := bytes.Cut(strconv.AppendFloat(scratch[:0], v, form, -1, 64), []byte("E"))
	dst = append(dst, digits...)
	if bytes.IndexByte(digits, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	if form == 'E' {
		power, _ := strconv.Atoi(string(exponent))
		dst = strconv.AppendInt(append(dst, 'E'), int64(power), 10)
	}
	return dst
}
