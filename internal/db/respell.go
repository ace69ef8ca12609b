package db

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

// bitWidth gives the length of a column of bits, 0 if that varies, or -1 for any other column.
func bitWidth(column *Column) int {
	declared := strings.ToLower(column.Type)
	if strings.HasPrefix(declared, "bit varying") && !strings.HasSuffix(declared, "]") {
		return 0
	}
	var width int
	if _, err := fmt.Sscanf(declared, "bit(%d)", &width); err != nil || !strings.HasSuffix(declared, ")") {
		return -1
	}
	return width
}

// respeller gives what turns the plain text of a field's value into that of its equal in a column of another type, or nil.
// MySQL's bits are numbers and PostgreSQL's are text, and a UUID is text or 16 bytes. What has no equal stays as it is.
func respeller(f value.Field, column *Column) func(string) string {
	switch width := bitWidth(column); {
	case f.Type == value.Binary && column.Kind == KindUUID:
		return func(data string) string {
			if len(data) != 16 {
				return data
			}
			uuid, _ := canonicalUUID(fmt.Sprintf("%x", data)) // any 16 bytes make one
			return uuid
		}
	case f.Type == value.String && column.Kind == KindUUID:
		return func(text string) string { return strings.TrimPrefix(text, `\x`) }
	case f.Type == value.String && f.Bits && column.Kind.isNumeric():
		return func(bits string) string {
			n, ok := new(big.Int).SetString(bits, 2)
			if !ok {
				return bits
			}
			return n.String()
		}
	case width < 0:
	case column.Kind == KindOther && (f.Type.IsNumeric() || f.Type == value.Boolean):
		return func(number string) string {
			n, err := strconv.ParseUint(strings.NewReplacer("true", "1", "false", "0").Replace(number), 10, 64)
			if err != nil {
				return number
			}
			return fmt.Sprintf("%0*b", width, n)
		}
	case column.Kind == KindDecimal && f.Type == value.String:
		return func(text string) string {
			n, err := strconv.ParseUint(text, 2, 64)
			if err != nil || len(text) != width {
				return text
			}
			return strconv.FormatUint(n, 10)
		}
	}
	return nil
}

var money = lazyPattern(`^-?\$\d{1,3}(,\d{3})*\.\d\d$`)

// plainNumber gives the number that equals the text of a Boolean, or of PostgreSQL's money. Other text stays as it is.
func plainNumber(text string) string {
	switch text {
	case "true", "TRUE", "True", "t":
		return "1"
	case "false", "FALSE", "False", "f":
		return "0"
	}
	if strings.HasPrefix(strings.TrimPrefix(text, "-"), "$") && money().MatchString(text) {
		return strings.ReplaceAll(strings.Replace(text, "$", "", 1), ",", "")
	}
	return text
}

// respelled applies a respeller, which may be nil, to a copy of some texts.
func respelled(texts *batch.Strings, respell func(string) string) *batch.Strings {
	if respell == nil {
		return texts
	}
	out, _ := batch.Each(func(text string) (string, error) { return respell(text), nil })(texts)
	return out.(*batch.Strings)
}
