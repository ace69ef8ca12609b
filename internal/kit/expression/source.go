package expression

import (
	"strconv"
	"strings"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
)

const (
	referenceSyntax = `\$\{[^}]*\}|%%[^%'"\n]+%%|\$\[[[:xdigit:],]+\]`
	literalSyntax   = `(?:-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|'[^'\\\n]*'|"[^"\\\n]*")`
)

var (
	// lexeme finds what prepare changes, and the comments and words inside which it must change nothing.
	lexeme = lazy.Regexp(referenceSyntax + `|'(?:\\.|` + referenceSyntax + `|[^'\\])*'|"(?:\\.|` + referenceSyntax + `|[^"\\])*"|` +
		"`[^`]*`" + `|//.*|/\*(?s:.*?)\*/|[\pL\pN_.]+`)
	inQuotes    = lazy.Regexp(`\\.|` + referenceSyntax)
	oneLiteral  = lazy.Regexp(`^\s*` + literalSyntax + `\s*$`)
	literalList = lazy.Regexp(`^\s*` + literalSyntax + `(?:\s*,\s*` + literalSyntax + `)*\s*$`)
	// beforePattern matches an expression up to an operand that is a regular expression.
	beforePattern = lazy.Regexp(`(\bmatches|\b(matchesWhole|containsMatch|replacePattern|extract)\s*\(([^(),]|\([^()]*\))*,)\s*$`)
	longInteger   = lazy.Regexp(`^\d{19,}$`)
	escapes       = strings.NewReplacer(`\`, `\\`, `'`, `\u0027`, `"`, `\u0022`, "\n", `\n`, "\r", `\r`)
)

// prepare makes an expression ready for the parser. It substitutes variables so that none can change its shape, and
// rewrites what the parser lacks: `field names` and integers beyond 64 bits.
func (b *Binder) prepare(source string, substitute bool) string {
	var out strings.Builder
	done := 0
	for _, place := range lexeme().FindAllStringIndex(source, -1) {
		if out.Len() > MaxLength {
			break
		}
		out.WriteString(source[done:place[0]])
		text := source[place[0]:place[1]]
		switch first := text[0]; {
		case longInteger().MatchString(text):
			if _, err := strconv.ParseInt(text, 10, 64); err != nil {
				text += "e0"
			}
		case !substitute:
		case first == '`':
			text = `$env["` + escapes.Replace(b.Expand(text[1:len(text)-1])) + `"]`
		case first == '\'' || first == '"':
			text = b.insideQuotes(text, beforePattern().MatchString(source[:place[0]]))
		case first == '$' || first == '%':
			text = b.outsideQuotes(text, strings.HasSuffix(strings.TrimSpace(source[:place[0]]), "["))
		}
		out.WriteString(text)
		done = place[1]
	}
	return out.String() + source[done:]
}

func (b *Binder) insideQuotes(literal string, isPattern bool) string {
	var out strings.Builder
	done := 0
	for _, place := range inQuotes().FindAllStringIndex(literal, -1) {
		before, part := literal[:place[0]], literal[place[0]:place[1]]
		isClass := isPattern && part[1] == '[' && vars.IsCharacterClass(strings.ReplaceAll(before, `\\`, `\`), part, literal[place[1]:])
		if part[0] != '\\' && !isClass {
			out.WriteString(before[done:] + escapes.Replace(b.Expand(part)))
			done = place[1]
		}
	}
	return out.String() + literal[done:]
}

func (b *Binder) outsideQuotes(reference string, opensList bool) string {
	text := b.Expand(reference)
	if !oneLiteral().MatchString(text) && (!opensList || !literalList().MatchString(text)) {
		b.Fail("outside quotes, %s may only be one literal, or after [ a list of them; write %s for text",
			reference, value.Quote(reference))
		return "nil"
	}
	return " " + b.prepare(text, false) + " "
}

// Expand substitutes the variables in a text.
func (b *Binder) Expand(text string) string {
	text, err := b.Env.Vars.Expand(text)
	if err != nil {
		b.Fail("%w", err)
	}
	return text
}
