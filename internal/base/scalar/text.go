// Package scalar holds the functions on single values that expressions, steps and scripts share. They give what Java
// and Kettle give: places in a text count UTF-16 code units, from 0.
package scalar

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"gooseneck/internal/base/value"
)

// Edit appends a changed form of text.
type Edit func(dst []byte, text string) []byte

// Of returns the changed form of one text.
func (e Edit) Of(text string) string { return string(e(make([]byte, 0, len(text)), text)) }

// Upper makes capitals, of which ß needs two.
func Upper(dst []byte, text string) []byte {
	return recase(dst, text, 'a', unicode.ToUpper, cases.Upper)
}

// Lower makes small letters.
func Lower(dst []byte, text string) []byte {
	return recase(dst, text, 'A', unicode.ToLower, cases.Lower)
}

func recase(dst []byte, text string, from byte, simple func(rune) rune, full func(language.Tag, ...cases.Option) cases.Caser) []byte {
	const each, top = 0x0101010101010101, 0x8080808080808080
	whole, before := text, len(dst)
	for ; len(text) >= 8; text = text[8:] { // eight ASCII characters at once
		word := binary.LittleEndian.Uint64([]byte(text[:8]))
		if word&top != 0 {
			break
		}
		letters := (word + uint64(0x80-from)*each) &^ (word + uint64(0x80-from-26)*each) & top
		dst = binary.LittleEndian.AppendUint64(dst, word^letters>>2)
	}
	start := len(dst)
	dst = append(dst, text...)
	added := dst[start:]
	for i, c := range added {
		if c >= utf8.RuneSelf {
			if strings.ContainsFunc(text[i:], hasSpecialCase) {
				return append(dst[:before], full(language.Und).String(whole)...)
			}
			dst = dst[:start+i]
			for _, r := range text[i:] {
				dst = utf8.AppendRune(dst, simple(r))
			}
			return dst
		}
		if c-from < 26 {
			c ^= ' '
		}
		added[i] = c
	}
	return dst
}

// hasSpecialCase covers the characters whose other case is longer or depends on their neighbours, and stray bytes.
func hasSpecialCase(r rune) bool {
	switch r {
	case 'ß', 'İ', 'ŉ', 'ǰ', 'ΐ', 'Σ', 'ΰ', 'և', utf8.RuneError:
		return true
	}
	return r >= 0x1e96 && r <= 0x1e9a || r >= 0x1f50 && r <= 0x1ffc || r >= 0xfb00 && r <= 0xfb17
}

// InitCap gives each word a capital, and small letters after it.
func InitCap(dst []byte, text string) []byte {
	inWord := false
	for _, r := range text {
		if inWord {
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		} else {
			dst = utf8.AppendRune(dst, unicode.ToUpper(r))
		}
		inWord = unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_'
	}
	return dst
}

// Digits keeps only the digits.
func Digits(dst []byte, text string) []byte { return filter(dst, text, unicode.IsDigit, true) }

// WithoutDigits drops the digits.
func WithoutDigits(dst []byte, text string) []byte { return filter(dst, text, unicode.IsDigit, false) }

// Without returns the Edit that drops the given characters.
func Without(characters string) Edit {
	listed := func(r rune) bool { return strings.ContainsRune(characters, r) }
	return func(dst []byte, text string) []byte { return filter(dst, text, listed, false) }
}

func filter(dst []byte, text string, test func(rune) bool, keep bool) []byte {
	for _, r := range text {
		if test(r) == keep {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// Reverse turns the characters round.
func Reverse(dst []byte, text string) []byte {
	for text != "" {
		_, size := utf8.DecodeLastRuneInString(text)
		dst = append(dst, text[len(text)-size:]...)
		text = text[:len(text)-size]
	}
	return dst
}

// offset returns where the nth code unit starts, or the end. It never points inside a character.
func offset(text string, n int64) int {
	for at, r := range text {
		if n <= 0 {
			return at
		}
		n -= int64(utf16.RuneLen(r))
	}
	return len(text)
}

// Length counts code units.
func Length(text string) int64 { return int64(value.TextLength(text)) }

// Cut returns as much as the text has of the part between two places.
func Cut(text string, from, to int64) string {
	text = text[:offset(text, to)]
	return text[offset(text, from):]
}

// Substring is Cut for places that must lie in the text.
func Substring(text string, from, to int64) (string, error) {
	if from < 0 || from > to || to > Length(text) {
		return "", fmt.Errorf("%s has no part from %d to %d; test its length first", value.Quote(text), from, to)
	}
	return Cut(text, from, to), nil
}

// Left returns the first n code units.
func Left(text string, n int64) string { return Cut(text, 0, n) }

// Right returns the last n code units.
func Right(text string, n int64) string { return text[offset(text, Length(text)-max(n, 0)):] }

// Index returns the first place of part at or after from, or -1.
func Index(text, part string, from int64) int64 {
	start := offset(text, from)
	if at := strings.Index(text[start:], part); at >= 0 {
		return Length(text[:start+at])
	}
	return -1
}

// LastIndex returns the last place of part, or -1.
func LastIndex(text, part string) int64 {
	if at := strings.LastIndex(text, part); at >= 0 {
		return Length(text[:at])
	}
	return -1
}

// Part returns the nth of the parts between separators, from 0, and whether there is one.
func Part(text, separator string, n int64) (string, bool) {
	for part := range strings.SplitSeq(text, separator) {
		n--
		if n == -1 {
			return part, true
		}
	}
	return "", false
}

// Repeat returns n copies of text.
func Repeat(text string, n int64) (string, error) {
	if text != "" && n > value.MaxText/int64(len(text)) {
		return "", fmt.Errorf("%d copies of %s: %w", n, value.Quote(text), value.ErrTooLong)
	}
	return strings.Repeat(text, int(max(n, 0))), nil
}

// Replace replaces every occurrence of old.
func Replace(text, old, with string) (string, error) {
	// Counting is needed only if a replacement at every place could pass the limit.
	if growth := len(with) - len(old); growth > 0 && len(text)+growth*(len(text)+1) > value.MaxText {
		if err := value.CheckGrowth(len(text), len(text)+growth*strings.Count(text, old)); err != nil {
			return "", err
		}
	}
	return strings.ReplaceAll(text, old, with), nil
}

// Concat joins two texts.
func Concat(a, b string) (string, error) {
	if err := value.CheckGrowth(max(len(a), len(b)), len(a)+len(b)); err != nil {
		return "", err
	}
	return a + b, nil
}

// padding returns whole copies of filler, enough to bring text to a length, and how much of them is needed.
func padding(text string, length int64, filler string) (_ string, lacking int64, err error) {
	if lacking = length - Length(text); length <= 0 || lacking <= 0 || filler == "" {
		return "", 0, nil
	}
	filler, err = Repeat(filler, (lacking-1)/Length(filler)+1)
	return filler, lacking, err
}

// PadLeft puts filler before a text that is shorter than length.
func PadLeft(text string, length int64, filler string) (string, error) {
	filler, lacking, err := padding(text, length, filler)
	return Right(filler, lacking) + text, err
}

// PadRight puts filler after a text that is shorter than length.
func PadRight(text string, length int64, filler string) (string, error) {
	filler, lacking, err := padding(text, length, filler)
	return text + Left(filler, lacking), err
}

// TrimControls drops spaces and control characters from both ends, as Java's String.trim does.
func TrimControls(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })
}

// HashCode is Java's String.hashCode.
func HashCode(text string) int64 {
	var hash int32
	for _, unit := range utf16.Encode([]rune(text)) {
		hash = 31*hash + int32(unit)
	}
	return int64(hash)
}

// Compare is Java's String.compareTo: the gap between the first code units that differ, or between the lengths.
func Compare(a, b string) int64 {
	x := utf16.Encode([]rune(a))
	y := utf16.Encode([]rune(b))
	for i := range min(len(x), len(y)) {
		if x[i] != y[i] {
			return int64(x[i]) - int64(y[i])
		}
	}
	return int64(len(x) - len(y))
}
