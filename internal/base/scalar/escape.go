package scalar

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"gooseneck/internal/base/value"
)

// entities are a markup language's names for characters.
type entities struct {
	characters map[string]string
	names      map[rune]string
	isMarkup   [utf8.RuneSelf]bool
}

func entitiesOf(tables ...map[string]string) func() *entities {
	return sync.OnceValue(func() *entities {
		e := &entities{characters: map[string]string{"lt": "<", "gt": ">", "amp": "&", "quot": `"`}, names: map[rune]string{}}
		for _, table := range tables {
			maps.Copy(e.characters, table)
		}
		for name, character := range e.characters {
			r, _ := utf8.DecodeRuneInString(character)
			e.names[r] = name
			if r < utf8.RuneSelf {
				e.isMarkup[r] = true
			}
		}
		return e
	})
}

var xmlEntities, htmlEntities = entitiesOf(map[string]string{"apos": "'"}), entitiesOf(xml.HTMLEntity)

// EscapeXML writes markup and all that is beyond ASCII as entities.
func EscapeXML(dst []byte, text string) []byte { return xmlEntities().escape(dst, text) }

// EscapeHTML is EscapeXML with the names of HTML 4.
func EscapeHTML(dst []byte, text string) []byte { return htmlEntities().escape(dst, text) }

// UnescapeXML undoes EscapeXML. An entity that it does not know stays.
func UnescapeXML(dst []byte, text string) []byte { return xmlEntities().unescape(dst, text) }

// UnescapeHTML undoes EscapeHTML.
func UnescapeHTML(dst []byte, text string) []byte { return htmlEntities().unescape(dst, text) }

func (e *entities) escape(dst []byte, text string) []byte {
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf && !e.isMarkup[r]:
			dst = append(dst, byte(r))
		case e.names[r] != "":
			dst = append(append(append(dst, '&'), e.names[r]...), ';')
		default:
			dst = append(strconv.AppendInt(append(dst, "&#"...), int64(r), 10), ';')
		}
	}
	return dst
}

func (e *entities) unescape(dst []byte, text string) []byte {
	const longest = 12
	for {
		before, after, found := strings.Cut(text, "&")
		dst, text = append(dst, before...), after
		if !found {
			return dst
		}
		name, _, closed := strings.Cut(text[:min(len(text), longest)], ";")
		if character := e.character(name); closed && character != "" {
			dst = append(dst, character...)
			text = text[len(name)+1:]
		} else {
			dst = append(dst, '&')
		}
	}
}

func (e *entities) character(name string) string {
	digits, numbered := strings.CutPrefix(name, "#")
	if !numbered {
		return e.characters[name]
	}
	base := 10
	if digits != "" && digits[0]|' ' == 'x' {
		digits, base = digits[1:], 16
	}
	if code, err := strconv.ParseUint(digits, base, 31); err == nil && utf8.ValidRune(rune(code)) {
		return string(rune(code))
	}
	return ""
}

// EscapeSQL doubles single quotes.
func EscapeSQL(dst []byte, text string) []byte {
	return append(dst, strings.ReplaceAll(text, "'", "''")...)
}

// CDATA puts text in a section of XML that it cannot end.
func CDATA(dst []byte, text string) []byte {
	return append(append(append(dst, "<![CDATA["...), strings.ReplaceAll(text, "]]>", "]]]]><![CDATA[>")...), "]]>"...)
}

// EscapeURL writes as %XX every byte but letters, digits and -_.*
func EscapeURL(dst []byte, text string) []byte {
	for _, c := range []byte(text) {
		if c|' '-'a' < 26 || c-'0' < 10 || strings.IndexByte("-_.*", c) >= 0 {
			dst = append(dst, c)
		} else {
			dst = appendHex(append(dst, '%'), uint16(c), 2)
		}
	}
	return dst
}

func appendHex(dst []byte, v uint16, digits int) []byte {
	for i := digits - 1; i >= 0; i-- {
		dst = append(dst, "0123456789ABCDEF"[v>>(4*i)&15])
	}
	return dst
}

// ToHex writes each code unit as so many hexadecimal digits: 2 or 4.
func ToHex(text string, digits int) (string, error) {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if uint32(unit)>>(4*digits) != 0 {
			return "", fmt.Errorf("%s has a character that needs four hexadecimal digits", value.Quote(text))
		}
		out = appendHex(out, unit, digits)
	}
	return string(out), nil
}

// FromHex undoes ToHex. Zeros may be missing at the start.
func FromHex(text string, digits int) (string, error) {
	var units []uint16
	for rest := text; rest != ""; {
		n := (len(rest)-1)%digits + 1
		unit, err := strconv.ParseUint(rest[:n], 16, 16)
		if err != nil {
			return "", fmt.Errorf("%s is not hexadecimal", value.Quote(text))
		}
		units = append(units, uint16(unit))
		rest = rest[n:]
	}
	return string(utf16.Decode(units)), nil
}

// IsXML reports whether a document is well formed: it parses, and has one root with no text around it.
func IsXML(document io.Reader) bool {
	decoder := xml.NewDecoder(document)
	depth := 0
	roots := 0
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	for {
		token, err := decoder.Token()
		if err != nil {
			return errors.Is(err, io.EOF) && roots == 1
		}
		switch t := token.(type) {
		case xml.StartElement:
			depth++
			if depth == 1 {
				roots++
			}
		case xml.EndElement:
			depth--
		case xml.CharData:
			if depth == 0 && strings.Trim(string(t), " \t\r\n\ufeff") != "" {
				return false
			}
		}
	}
}
