package xmldoc

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"gooseneck/internal/base/value"
)

func isCharacter(r rune) bool {
	return r >= ' ' && r != 0xfffe && r != 0xffff || r == '\t' || r == '\n' || r == '\r'
}

// isOrdinary reports whether a byte is a character that stands for itself everywhere.
func isOrdinary(c byte) bool {
	const markup = 1<<'"' | 1<<'&' | 1<<'<' | 1<<'>'
	return c-' ' < utf8.RuneSelf-' ' && uint64(markup)>>c&1 == 0
}

// ordinary returns the length of the ordinary bytes at the start of text.
func ordinary(text string) (n int) {
	for n < len(text) && isOrdinary(text[n]) {
		n++
	}
	return n
}

// CheckText says whether XML can hold text.
func CheckText(text string) error {
	rest := text[ordinary(text):]
	for i, r := range rest {
		if !isCharacter(r) {
			return fmt.Errorf("%s holds the control character %U, which this format cannot; remove it first", value.Quote(text), r)
		} else if r == utf8.RuneError && !strings.HasPrefix(rest[i:], string(utf8.RuneError)) {
			return fmt.Errorf("%s holds bytes that are not text", value.Quote(text))
		}
	}
	return nil
}

// CheckName says whether an element or an attribute can have a name.
func CheckName(name string) error {
	for i, r := range name {
		if !unicode.IsLetter(r) && r != '_' && r != ':' && (i == 0 || !unicode.IsDigit(r) && !unicode.IsMark(r) && r != '-' && r != '.') {
			return fmt.Errorf("%q cannot be a name in XML; give one with letters, digits, _, - and . that starts with a letter", name)
		}
	}
	if name == "" {
		return errors.New("a name in XML cannot be empty")
	}
	return nil
}

// AppendText appends text so that it reads back the same, in an element or, if quoted, in an attribute. A character for
// which fits, if set, is false is written by its number.
func AppendText(dst []byte, text string, quoted bool, fits func(rune) bool) []byte {
	n := ordinary(text)
	dst = append(dst, text[:n]...)
	for _, r := range text[n:] {
		switch {
		case r == '&':
			dst = append(dst, "&amp;"...)
		case r == '<':
			dst = append(dst, "&lt;"...)
		case r == '>':
			dst = append(dst, "&gt;"...)
		case r == '"' && quoted:
			dst = append(dst, "&quot;"...)
		case r == '\r', r < ' ' && quoted, r >= utf8.RuneSelf && fits != nil && !fits(r):
			dst = append(strconv.AppendInt(append(dst, "&#"...), int64(r), 10), ';')
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// place is where a text stands.
type place uint8

const (
	inElement place = iota
	inAttribute
	inCDATA
)

var errEncoding = errors.New("invalid UTF-8; set the encoding that it was saved in")

// decode returns what a text stands for, and its length or, with an error, the offset of the fault.
func decode(text string, where place) (_ string, at int, err error) {
	var decoded []byte
	copied := 0 // how much of text decoded stands for
	for at = ordinary(text); at < len(text); at += ordinary(text[at:]) {
		r, size := utf8.DecodeRuneInString(text[at:])
		meant := r
		switch {
		case r == utf8.RuneError && size == 1:
			err = errEncoding
		case !isCharacter(r):
			err = fmt.Errorf("it holds the control character %U", r)
		case r == '<' && where == inAttribute, r == '>' && where == inElement && strings.HasSuffix(text[:at], "]]"):
			err = fmt.Errorf("%c must be written as %s here", r, AppendText(nil, string(r), false, nil))
		case r == '&' && where != inCDATA:
			meant, size, err = reference(text[at:])
		case r < ' ':
			if strings.HasPrefix(text[at:], "\r\n") {
				size++
			}
			if where == inAttribute {
				meant = ' '
			} else if r == '\r' {
				meant = '\n'
			}
		}
		if err != nil {
			return "", at, err
		} else if meant != r || r == '&' {
			decoded = utf8.AppendRune(append(decoded, text[copied:at]...), meant)
			copied = at + size
		}
		at += size
	}
	if decoded == nil {
		return text, at, nil
	}
	return string(append(decoded, text[copied:]...)), at, nil
}

// reference reads the &amp; or &#38; at the start of text.
func reference(text string) (r rune, size int, _ error) {
	end := 1
	for end < len(text) && (isNameByte(text[end]) || text[end] == '#') {
		end++
	}
	if strings.HasPrefix(text[end:], ";") {
		name := text[1:end]
		if i := slices.Index([]string{"amp", "lt", "gt", "quot", "apos"}, name); i >= 0 {
			return rune(`&<>"'`[i]), end + 1, nil
		}
		digits, isNumber := strings.CutPrefix(name, "#")
		base := 10
		if strings.HasPrefix(digits, "x") {
			digits, base = digits[1:], 16
		}
		if n, err := strconv.ParseUint(digits, base, 21); isNumber && err == nil && isCharacter(rune(n)) && utf8.ValidRune(rune(n)) {
			return rune(n), end + 1, nil
		} else if isNumber {
			return 0, 0, fmt.Errorf("%.40s is no character that XML can hold", text[:end+1])
		}
		end++
	}
	return 0, 0, fmt.Errorf("unknown entity %.40s; entities are never expanded, so write the character itself, and & as &amp;", text[:end])
}
