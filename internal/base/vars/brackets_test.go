package vars_test

import (
	"testing"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/base/vars"
)

func TestBracketsOfOtherLanguagesAreNotBytes(t *testing.T) {
	t.Setenv("BRACKETS", "$[24].a${b}")
	path, pattern := (*vars.Expander).JSONPath, (*vars.Expander).Pattern
	sql := func(e *vars.Expander, text string) string { return e.SQL(text, sqltext.Syntax{}) }
	for _, c := range []struct {
		expand     func(*vars.Expander, string) string
		text, want string // an empty want is the text
	}{
		{path, "$[1].a", ""}, {path, "$[10,11]", ""}, {path, "$[24].a", ""}, {path, "$[?@.a == $[0].a]", ""},
		{path, "$[${N:-24}][0]", "$[24][0]"}, {path, "${P:-$[1]}", "$[1]"}, {path, "${env:BRACKETS}", "$[24].a${b}"},
		{path, "$[24][1].a", "$[1].a"}, {path, "$['a,$[20]b']", "$['a, b']"},
		{pattern, `US\$[12]`, ""}, {pattern, `\$[a]`, ""}, {pattern, `a$[09]`, "a\t"}, {pattern, `\\$[09]`, "\\\\\t"},
		{pattern, `\$[24][12]\$[24]{`, `\$[12]\${`},
		{sql, "json_extract(trim(j), '$[10].a')", ""}, {sql, "j ->> '$[20]'", ""}, {sql, `s ~ 'a\$[12]'`, ""},
		{sql, "json_extract(j, '${P:-$[10]}')", "json_extract(j, '$[10]')"},
		{sql, "replace(json(j), '$[20]', '$[09]')", "replace(json(j), ' ', '\t')"},
	} {
		if c.want == "" {
			c.want = c.text
		}
		e := &vars.Expander{Scope: vars.NewScope()}
		if got := c.expand(e, c.text); got != c.want || e.Err() != nil {
			t.Errorf("%s gives %q, %v; want %q", c.text, got, e.Err(), c.want)
		}
	}
}
