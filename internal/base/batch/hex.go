package batch

import (
	"encoding/hex"
	"strings"
)

// hexMark starts bytes that are written in hexadecimal, as in PostgreSQL's exports.
const hexMark = `\x`

// HexFormatter writes a Binary column as \x and two digits for each byte.
func HexFormatter() Formatter {
	return formatter(func(dst []byte, data string) []byte { return hex.AppendEncode(append(dst, hexMark...), []byte(data)) })
}

// readingHex makes the parser of a Binary field read what HexFormatter writes. Any other text stands for its own bytes.
func readingHex(parse Parser) Parser {
	decode := infallible(func(text string) string {
		digits, isMarked := strings.CutPrefix(text, hexMark)
		if !isMarked {
			return text
		}
		data, err := hex.DecodeString(digits)
		if err != nil {
			return text
		}
		return string(data)
	})
	return func(texts *Strings) (Column, []Fault) {
		column, faults := parse(texts)
		column, _ = decode(column) // it takes any text
		return column, faults
	}
}
