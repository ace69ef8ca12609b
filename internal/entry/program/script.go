package program

import (
	"regexp"
	"strings"

	"gooseneck/internal/base/lazy"
)

var (
	// shellToken finds what changes the meaning of a reference: escapes, comments, quotes and here-documents.
	shellToken = lazy.Regexp(`(?m)\\.|\$\{[^{}]+\}|(?:^|[ \t])#.*|'[^']*'|"(?:\\.|[^"\\])*"|<<<|<<-?[ \t]*(['"\\]?)([A-Za-z_]\w*)['"]?`)
	reference  = lazy.Regexp(`\$\{[^{}]+\}`)
	// escapedOrReference is for the places where a backslash counts.
	escapedOrReference = lazy.Regexp(`\\.|\$\{[^{}]+\}`)
)

// aliasReferences makes each reference in a script read the variable of the environment that alias names for it, as
// one word. A reference with no alias is the shell's own. No value enters the script, so even where its quotes are
// misjudged, none can become syntax.
func aliasReferences(script string, alias func(reference string) string) string {
	replace := func(pattern *regexp.Regexp, text, quote string) string {
		return pattern.ReplaceAllStringFunc(text, func(found string) string {
			if name := alias(found); name != "" {
				return quote + "${" + name + `+"$` + name + `"}` + quote // one word, inside double quotes or not
			}
			return found
		})
	}
	var out strings.Builder
	for {
		at := shellToken().FindStringSubmatchIndex(script)
		if at == nil {
			return out.String() + script
		}
		token, rest := script[at[0]:at[1]], script[at[1]:]
		switch {
		case token[0] == '\'':
			token = replace(reference(), token, "'")
		case token[0] == '"' || token[0] == '$':
			token = replace(escapedOrReference(), token, "")
		case at[4] >= 0:
			line, body, _ := strings.Cut(rest, "\n")
			length := 0
			for each := range strings.Lines(body) {
				length += len(each)
				if strings.TrimSpace(each) == script[at[4]:at[5]] {
					break
				}
			}
			body, rest = body[:length], body[length:]
			if at[2] == at[3] { // a quoted delimiter keeps the text as it is
				body = replace(escapedOrReference(), body, "")
			}
			token += aliasReferences(line, alias) + "\n" + body
		}
		out.WriteString(script[:at[0]] + token)
		script = rest
	}
}
