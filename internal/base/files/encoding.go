package files

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Encoding returns the encoding of that name. The empty name is UTF-8.
func Encoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return unicode.UTF8, nil
	}
	if strings.EqualFold(name, "IBM500") || strings.EqualFold(name, "cp500") {
		return ibm500{}, nil
	}
	// IANA goes first, since the web's names make ISO-8859-1 and ASCII mean windows-1252.
	for _, spelling := range []string{name, javaSpellings.Replace(strings.ToLower(name))} {
		if found, _ := ianaindex.IANA.Encoding(spelling); found != nil {
			return found, nil
		}
	}
	if found, _ := htmlindex.Get(name); found != nil && found != encoding.Replacement {
		return found, nil
	}
	return nil, fmt.Errorf("%q is not a known encoding; use a name such as UTF-8, UTF-16LE, ISO-8859-1 or windows-1252", name)
}

var javaSpellings = strings.NewReplacer("iso8859_", "iso-8859-", "iso8859-", "iso-8859-", "latin-", "latin",
	"ascii", "us-ascii", "utf16", "utf-16", "cp1047", "ibm1047", "macroman", "macintosh")

// Decode returns the text of stored as UTF-8. A byte order mark overrides the encoding. What is not valid in the
// encoding comes out as invalid UTF-8, for a reader that knows the line to report.
func Decode(stored io.Reader, from encoding.Encoding) io.Reader {
	in := bufio.NewReader(stored)
	head, _ := in.Peek(len(utf8Mark))
	if string(head) == utf8Mark {
		_, _ = in.Discard(len(utf8Mark))
		return in
	}
	if from == unicode.UTF8 && (len(head) == 0 || head[0] < 0xfe) {
		return in
	}
	return transform.NewReader(in, strictDecoder{unicode.BOMOverride(from.NewDecoder()), storedReplacement(string(head), from)})
}

const (
	utf8Mark    = "\ufeff"
	replacement = "\ufffd"
)

// storedReplacement returns the bytes that stand for U+FFFD in a text, or nil if its encoding lacks that character.
func storedReplacement(head string, from encoding.Encoding) []byte {
	switch {
	case strings.HasPrefix(head, "\xff\xfe"):
		return []byte("\xfd\xff")
	case strings.HasPrefix(head, "\xfe\xff"):
		return []byte("\xff\xfd")
	}
	mark, _ := from.NewEncoder().String("\x00") // an encoder may start with a byte order mark
	stored, err := from.NewEncoder().String("\x00" + replacement)
	if err != nil {
		return nil
	}
	return []byte(stored[len(mark):])
}

// strictDecoder wraps a decoder that hides invalid input as U+FFFD, and writes invalid UTF-8 in its place.
type strictDecoder struct {
	transform.Transformer
	stored []byte // U+FFFD in the text's own encoding; where the text holds that, it is valid
}

func (s strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = s.Transformer.Transform(dst, src, atEOF)
	decoded := dst[:nDst]
	found := bytes.Count(decoded, []byte(replacement))
	if found > 0 && (s.stored == nil || bytes.Count(src[:nSrc], s.stored) < found) {
		copy(decoded, bytes.ReplaceAll(decoded, []byte(replacement), []byte("\xff\xbf\xbd")))
	}
	return nDst, nSrc, err
}
