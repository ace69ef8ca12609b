package yaml

import (
	"strconv"
	"strings"
	"unicode"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/setting"
)

// maxInline is the longest that a list or mapping may be to go on one line.
const maxInline = 100

// emitter writes a tree as a person would: what is short on one line, and text with line breaks as a block.
type emitter struct{ strings.Builder }

// entries writes a mapping whose first key continues the current line.
func (e *emitter) entries(n *setting.Node, indent string) {
	for i, entry := range n.Entries {
		if i > 0 {
			e.WriteString(indent)
		}
		e.WriteString(scalar(entry.Key, true) + ":")
		e.value(entry.Value, indent)
	}
}

// value writes what follows a key or a dash at indent.
func (e *emitter) value(n *setting.Node, indent string) {
	inner := indent + "  "
	line, fits := inline(n)
	switch {
	case n == nil:
		e.WriteString("\n")
	case n.Kind == setting.Scalar && isBlock(n.Text):
		text, endsLine := strings.CutSuffix(n.Text, "\n")
		e.WriteString(" " + blockHeader(endsLine) + "\n")
		for line := range strings.SplitSeq(text, "\n") {
			if line != "" {
				e.WriteString(inner + line)
			}
			e.WriteString("\n")
		}
	case n.Kind == setting.Scalar:
		e.WriteString(" " + scalar(n.Text, false) + "\n")
	case fits:
		e.WriteString(" " + line + "\n")
	case n.Kind == setting.Mapping:
		e.WriteString("\n" + inner)
		e.entries(n, inner)
	default:
		e.WriteString("\n")
		for _, item := range n.Items {
			if _, fits := inline(item); fits || item.Kind != setting.Mapping {
				e.WriteString(inner + "-")
				e.value(item, inner)
			} else {
				e.WriteString(inner + "- ")
				e.entries(item, inner+"  ")
			}
		}
	}
}

// newLines writes an entry or an item that has no lines yet.
func newLines(at pair, isItem bool, indent string) string {
	if isItem {
		return indent + "-" + newValue(at.value, true, indent)
	}
	return indent + scalar(at.key, true) + ":" + newValue(at.value, false, indent)
}

// newValue writes what follows a dash or a colon. Steps, and the sections of a file, are never put on one line.
func newValue(n *setting.Node, isItem bool, indent string) string {
	var e emitter
	_, fits := inline(n)
	switch {
	case isItem && hasParts(n) && n.Kind == setting.Mapping && (!fits || len(indent) <= 2):
		e.WriteString(" ")
		e.entries(n, indent+"  ")
	case !isItem && indent == "" && hasParts(n):
		e.WriteString("\n")
		for _, item := range n.Items {
			e.WriteString(newLines(pair{value: item}, true, "  "))
		}
		for _, entry := range n.Entries {
			e.WriteString(newLines(pair{key: entry.Key, value: entry.Value}, false, "  "))
		}
	default:
		e.value(n, indent)
	}
	return e.String()
}

// inBrackets writes a value on one line, however long.
func inBrackets(n *setting.Node) string {
	if !isCollection(n) {
		line, _ := inline(n)
		return line
	}
	var parts []string
	for _, item := range n.Items {
		parts = append(parts, inBrackets(item))
	}
	for _, entry := range n.Entries {
		parts = append(parts, scalar(entry.Key, true)+": "+inBrackets(entry.Value))
	}
	if n.Kind == setting.List {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// inline is inBrackets for a value that is short, and has no text with line breaks.
func inline(n *setting.Node) (line string, fits bool) {
	if n == nil {
		return "null", true
	}
	if n.Kind == setting.Scalar {
		return scalar(n.Text, true), !strings.Contains(n.Text, "\n")
	}
	var parts []string
	size := 0
	add := func(prefix string, item *setting.Node) bool {
		line, fits := inline(item)
		parts = append(parts, prefix+line)
		size += len(prefix) + len(line) + 2
		return fits && size <= maxInline
	}
	for _, item := range n.Items {
		if !add("", item) {
			return "", false
		}
	}
	for _, entry := range n.Entries {
		if !add(scalar(entry.Key, true)+": ", entry.Value) {
			return "", false
		}
	}
	if n.Kind == setting.List {
		return "[" + strings.Join(parts, ", ") + "]", true
	}
	return "{" + strings.Join(parts, ", ") + "}", true
}

// These match the texts that need no quotes.
var (
	plainInBrackets = lazy.Regexp(`^(-?\d|[\pL_/])([\pL\d_./()+ -]*[\pL\d_./()])?$`)
	plainOnItsOwn   = lazy.Regexp(`^(-?\d|[\pL_/$])([\pL\d_./()+${}=,*<>?&@ -]|:+[^ :])*$`)
)

// scalar spells a text, with quotes only if it needs them.
func scalar(text string, isInBrackets bool) string {
	plain := plainInBrackets().MatchString(text) || !isInBrackets && plainOnItsOwn().MatchString(text)
	misread := strings.EqualFold(text, "null") || strings.HasSuffix(text, " ") ||
		strings.Contains(text, " -") || strings.Contains(text, "<<")
	switch {
	case strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }):
		return strconv.Quote(text) // Go's escapes are among YAML's
	case plain && !misread:
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// isBlock asks the parser whether a block gives the text back, since blanks at the edges of lines do not always survive.
func isBlock(text string) bool {
	needsEscape := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }
	if !strings.Contains(text, "\n") || strings.ContainsFunc(text, needsEscape) {
		return false
	}
	body, endsLine := strings.CutSuffix(text, "\n")
	if body == "" || unicode.IsSpace(rune(body[0])) || strings.HasSuffix(body, "\n") {
		return false
	}
	block := "a: " + blockHeader(endsLine) + "\n  " + strings.ReplaceAll(body, "\n", "\n  ") + "\nb: c\n"
	read, err := parseTree([]byte(block))
	return err == nil && read.Get("a") != nil && read.Get("a").Text == text
}

// blockHeader returns what starts a block of text, and says whether its last line break is part of it.
func blockHeader(endsLine bool) string {
	if endsLine {
		return "|"
	}
	return "|-"
}
