package kettle

import (
	"bytes"
	"slices"
	"strings"

	"gooseneck/internal/base/vars"
)

// isSecretTag reports whether a tag, or a path of tags, is named like a secret. Kettle runs words together, as in keyfilepass.
func isSecretTag(tag string) bool {
	return vars.IsSecret(tag) || strings.HasSuffix(strings.ToLower(tag), "pass")
}

// isValueTag reports whether a tag holds the value of something that another tag names, such as a parameter or a header.
func isValueTag(tag string) bool {
	tag = strings.ToLower(tag)
	return strings.Contains(tag, "value") || tag == "attribute"
}

// namesSecret reports whether the text of some child is a secret's name.
func (e *element) namesSecret() bool {
	return slices.ContainsFunc(e.children, func(child *element) bool { return vars.IsSecret(child.text) })
}

// mayBeInSecret reports whether a syntax error may lie in a secret, judging by the open elements and the source line.
// An & or a < in a password makes the parser read the rest of it as a name, which its message would quote.
func mayBeInSecret(open []*element, source []byte, line int) bool {
	if slices.ContainsFunc(open, func(e *element) bool { return isSecretTag(e.name) || isValueTag(e.name) }) {
		return true
	}
	for text := range bytes.Lines(source) {
		line--
		if line == 0 {
			return vars.IsSecret(string(text)) || bytes.Contains(text, []byte("://")) || bytes.Contains(text, []byte("@"))
		}
	}
	return false
}
