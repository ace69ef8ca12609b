package vars

import (
	"strings"

	"gooseneck/internal/base/lazy"
)

// nativeSyntax reports whether brackets such as $[12] mean something in the setting's own language, such as an index in a
// JSON path. Otherwise Kettle reads them as bytes in hexadecimal. before and after are the text around them.
type nativeSyntax func(before, brackets, after string) bool

var (
	indexes = lazy.Regexp(`^\$\[(0|[1-9]\d*)(,(0|[1-9]\d*))*\]$`)
	// atPathRoot matches what comes before the $ of a JSON path: nothing, or a filter up to an operand.
	atPathRoot = lazy.Regexp(`^(?:(?:[^'"]|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")*[(=<>!&|,?])?\s*$`)
	// These match SQL up to a place in a literal that is a JSON path, or a regular expression.
	atSQLPath    = lazy.Regexp(`(?i)(json\w*` + openCall + `|->>?|@[?@]|\bpath)\s*['"](lax |strict )?$`)
	inSQLPattern = lazy.Regexp(`(?i)(regexp\w*` + openCall + `|~\*?|regexp|rlike)\s*e?'[^']*$`)
)

// openCall matches the arguments of a call that has not ended.
const openCall = `\s*\((?:[^()]|\([^()]*\))*`

// JSONPath is Text for a JSON path, where $[1] is an item of an array.
func (e *Expander) JSONPath(text string) string {
	// Stored files hold $[24][1] as the escaped form of $[1].
	text = strings.ReplaceAll(text, "$[24][", plainDollar+"[")
	return e.text(text, anyHex, func(before, brackets, after string) bool {
		return indexes().MatchString(brackets) && !strings.HasPrefix(after, "{") && atPathRoot().MatchString(before)
	})
}

// Pattern is Text for a regular expression, where \$[12] is a dollar sign and a class of characters.
func (e *Expander) Pattern(text string) string { return e.text(text, anyHex, IsCharacterClass) }

// IsCharacterClass reports whether brackets such as $[12], between two parts of a regular expression, are not bytes.
func IsCharacterClass(before, brackets, after string) bool {
	return endsInEscape(before) && !isEscapedOpener(brackets, after)
}

// endsInEscape reports whether text ends in an odd number of backslashes.
func endsInEscape(text string) bool { return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1 }

// isEscapedOpener reports whether brackets are there to keep ${, $[ or %% from being read as a reference.
func isEscapedOpener(brackets, after string) bool {
	return brackets == "$[24]" && strings.IndexAny(after, "{[") == 0 || brackets == "$[25]" && strings.HasPrefix(after, brackets)
}

// isNativeInSQL is the nativeSyntax of a literal in SQL.
func isNativeInSQL(before, brackets, after string) bool {
	if isEscapedOpener(brackets, after) {
		return false
	}
	if strings.HasSuffix(before, `\`) {
		return inSQLPattern().MatchString(before)
	}
	return indexes().MatchString(brackets) && atSQLPath().MatchString(before)
}
