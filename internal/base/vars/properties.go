package vars

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/charmap"

	"gooseneck/internal/base/lazy"
)

// surrogates matches a character that Java writes as two escapes and also an escaped backslash, so that a u after
// that is not taken for an escape.
var surrogates = lazy.Regexp(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)

// PropertiesText decodes a properties file as Java does a resource bundle: as UTF-8 or, if it is not that, as ISO-8859-1.
func PropertiesText(data []byte) string {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if !utf8.Valid(data) {
		data, _ = charmap.ISO8859_1.NewDecoder().Bytes(data) // every byte is valid
	}
	return string(data)
}

// ParseProperties reads the text of a Java properties file. It prepares the text, since the library does not continue a
// line that ends in CR LF, and decodes each half of a surrogate pair as an invalid character.
func ParseProperties(text string) (*properties.Properties, error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if strings.Contains(text, `\u`) {
		text = surrogates().ReplaceAllStringFunc(text, func(match string) string {
			if match == `\\` {
				return match
			}
			high, _ := strconv.ParseInt(match[2:6], 16, 32)
			low, _ := strconv.ParseInt(match[8:], 16, 32)
			return string(utf16.DecodeRune(rune(high), rune(low)))
		})
	}
	return (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte(text))
}
