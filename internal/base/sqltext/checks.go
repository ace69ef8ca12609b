package sqltext

import "strings"

// Checks returns the conditions of the CHECK constraints in a CREATE TABLE statement.
func (s Syntax) Checks(definition string) (conditions []string) {
	var code strings.Builder // the definition in upper case, with blanks for what is quoted or a comment
	for span := range s.Spans(definition) {
		for _, c := range []byte(span.Text) {
			switch {
			case span.Kind != Code:
				c = ' '
			case 'a' <= c && c <= 'z':
				c -= 'a' - 'A'
			}
			code.WriteByte(c)
		}
	}
	text := code.String()
	depth, start, checkDepth := 0, -1, 0
	for i, c := range []byte(text) {
		switch c {
		case '(':
			before, isCheck := strings.CutSuffix(strings.TrimSpace(text[:i]), "CHECK")
			if isCheck && !endsInWord(before) && start < 0 {
				start, checkDepth = i+1, depth
			}
			depth++
		case ')':
			depth--
			if start >= 0 && depth == checkDepth {
				conditions = append(conditions, definition[start:i])
				start = -1
			}
		}
	}
	return conditions
}
