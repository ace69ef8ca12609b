package value

import (
	"encoding/binary"
	"math/bits"
)

// Eight digits fit in a word, the first in its lowest byte. Working on words needs no branch on a number's length.
const (
	eachByte  = 0x0101010101010101
	zeroChars = '0' * eachByte
	topBits   = 0x80 * eachByte
)

func isDigit(c byte) bool { return c-'0' <= 9 }

// leadingDigits returns how many digits text starts with.
func leadingDigits(text string) int {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

// atoi reads up to 18 digits that have been checked.
func atoi(digits string) int {
	n := 0
	for i := range len(digits) {
		n = n*10 + int(digits[i]-'0')
	}
	return n
}

func load32(s string) uint64 { return uint64(binary.LittleEndian.Uint32([]byte(s))) }
func load64(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s)) }

// joinDigits returns the number whose digits a word holds, each as 0 to 9.
func joinDigits(word uint64) uint64 {
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return (word*10_000 + word>>32) & 0xffffffff
}

// spreadDigits is the inverse of joinDigits. It halves all parts at once, dividing by multiplication.
func spreadDigits(n uint64) uint64 {
	word := n << 32
	if n >= 10_000 {
		word = n/10_000 | n%10_000<<32
	}
	high := word * 10_486 >> 20 & 0x0000007f0000007f
	word = high | (word-high*100)<<16
	high = word * 103 >> 10 & 0x000f000f000f000f
	return high | (word-high*10)<<8
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

// appendDigits writes n with at least width digits.
func appendDigits(dst []byte, n uint64, width int) []byte {
	if n >= 1e8 || width > 8 {
		dst = appendDigits(dst, n/1e8, width-8)
		n %= 1e8
		width = 8
	}
	word := spreadDigits(n)
	unwanted := min(bits.TrailingZeros64(word)/8, 8-width)
	return binary.LittleEndian.AppendUint64(dst, (word|zeroChars)>>uint(8*unwanted))[:len(dst)+8-unwanted]
}

// appendPadded is appendDigits for an int that is not negative.
func appendPadded(dst []byte, n, width int) []byte { return appendDigits(dst, uint64(n), width) }
