package execute

import (
	"errors"
	"fmt"
	"strings"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/base/value"
)

// template is SQL whose markers, inside quotes too, are replaced by text.
type template struct {
	pieces []string       // around the markers
	spans  []sqltext.Span // where each marker is
	tags   []string       // the dollar quotes around any of them
}

func newTemplate(sql string, syntax sqltext.Syntax) *template {
	t := &template{pieces: []string{""}}
	t.add(sql, syntax)
	return t
}

func (t *template) add(sql string, syntax sqltext.Syntax) {
	for span := range syntax.Spans(sql) {
		if span.Kind == sqltext.Body && !span.Unclosed {
			tag := span.Text[:strings.IndexByte(span.Text[1:], '$')+2]
			t.pieces[len(t.pieces)-1] += tag
			t.add(span.Text[len(tag):len(span.Text)-len(tag)], syntax)
			t.pieces[len(t.pieces)-1] += tag
			t.tags = append(t.tags, tag)
			continue
		}
		for i, piece := range strings.Split(span.Text, "?") {
			if i > 0 {
				t.pieces = append(t.pieces, "")
				t.spans = append(t.spans, span)
			}
			t.pieces[len(t.pieces)-1] += piece
		}
	}
}

var errPreQuoted = errors.New("a value for a marker inside quotes holds '' or ',' as if it were SQL already; " +
	"pass it as it is, since it is quoted here, or move the marker out of the quotes")

// fill writes the texts in. One that lands inside quotes stays text; outside them it is SQL, unless quote makes it a literal.
func (t *template) fill(texts []string, quote func(i int, text string) string) (string, error) {
	var sql strings.Builder
	for i, span := range t.spans {
		sql.WriteString(t.pieces[i])
		text := texts[i]
		for _, tag := range t.tags {
			// The text could also complete a tag together with what stands on either side of it.
			before, after := t.pieces[i], t.pieces[i+1]
			before = before[max(0, len(before)-len(tag)+1):]
			after = after[:min(len(tag)-1, len(after))]
			if strings.Contains(before+text+after, tag) {
				return "", fmt.Errorf("the value %s would end the SQL's %s quotes; give them a longer tag", value.Quote(text), tag)
			}
		}
		switch {
		case span.Kind == sqltext.Comment:
		case span.Kind == sqltext.String && (strings.Contains(text, "''") || strings.Contains(text, "','")):
			return "", errPreQuoted
		case span.Kind == sqltext.String, span.Kind == sqltext.Name:
			sql.WriteString(span.Escape(text))
		case strings.HasSuffix(t.pieces[i], "-"): // two would start a comment
			sql.WriteString(" " + quote(i, text))
		default:
			sql.WriteString(quote(i, text))
		}
	}
	return sql.String() + t.pieces[len(t.spans)], nil
}
