package all_test

import (
	"strings"
	"testing"

	"gooseneck/internal/engine"
	_ "gooseneck/internal/step/all"
	"gooseneck/internal/testkit/steptest"
)

func TestPathsAndPatternsKeepTheirBrackets(t *testing.T) {
	const list = `[{"a":1},{"a":2}]`
	for _, c := range []struct{ text, step, want string }{
		{list, `parse_json: {field: s, fields: [{name: a, path: '$[1].a'}]}`, list + "|2"},
		{list, `parse_json: {field: s, loop: '$[0]', fields: [a]}`, list + "|1"},
		{"a$2", `filter_rows: {condition: {field: s, is: matches_whole, value: 'a\$[12]'}}`, "a$2"},
		{"a$2", `filter_rows: {condition: 'containsMatch(trim(s), "\\$[12]") and s matches "\\$[2]"'}`, "a$2"},
		{"a$2", `validate: {rules: [{field: s, matches_whole: 'a\$[12]'}], keep: passing}`, "a$2"},
		{"a$2", `replace_text: [{field: s, find: '\$[12]', regex: true}]`, "a"},
		{`a\A`, `replace_text: [{field: s, find: '\$[41]'}]`, "a"},
		{"a$2b", `split_to_rows: {field: s, separator: '\$[12]', regex: true, into: p}`, "a$2b|a\na$2b|b"},
		{"a", `javascript: {script: 'var $ = [5, 6]; var n = "" + $[1];', fields: [n]}`, "a|6"},
	} {
		t.Run(c.step, func(t *testing.T) {
			text := "steps:\n  - data_grid: {fields: [s], rows: [['" + c.text + "']]}\n  - name: it\n    " + c.step
			steptest.Run(t, text, engine.Options{}).WantRows(t, "it", strings.Split(c.want, "\n")...)
		})
	}
}
