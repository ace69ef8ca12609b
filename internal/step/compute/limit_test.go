package compute_test

import (
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

// large gives one row, in which a and b are a million characters each.
const large = `
steps:
  - data_grid: {fields: [s], rows: [[a]]}
  - compute: [{name: a, is: 'repeat(s, 1000000)'}, {name: b, is: "repeat('b', 1000000)"}]
  - name: step
    `

func TestNoCallMakesAHugeText(t *testing.T) {
	steps := []string{
		`compute: [{name: x, is: "replace(repeat('a', 1000000), 'a', repeat('b', 1000000))"}]`,
		`compute: [{name: x, is: "replace(a, '', b)"}]`,
		`compute: [{name: x, is: "replacePattern(a, 'a', b)"}]`,
		`compute: [{name: x, is: "replacePattern(a, '(?=a)', b)"}]`,
		`compute: [{name: x, is: "replacePattern(a, '(a+)', repeat('$1', 100000))"}]`,
		`compute: [{name: x, is: "concat(` + strings.Repeat("a, ", 900) + `a)"}]`,
		`compute: [{name: x, is: "padLeft(a, 99999999999)"}]`,
		`compute: [{name: x, is: "escapeXML(repeat(replace(a, 'a', '&'), 20))"}]`,
		`compute: [{name: x, formula: 'SUBSTITUTE([a]; "a"; [b])'}]`,
		`compute: [{name: x, java: 'a.replace("a", b)'}]`,
		`replace_text: [{field: a, find: '[ab]', regex: true, with_field: b}]`,
		`concat_fields: {fields: [{name: a, length: 2000000000}], to: x}`,
		`text_output: {file: out, fields: [{name: a, length: 2000000000}]}`,
	}
	for _, script := range []string{
		`a.repeat(1e6)`, `a.padStart(2e9)`, `a.replace(/a/g, b)`, `a.replaceAll("a", b)`, `a.replace(/a/g, () => String(b))`, `a.replace(/a/g, "$` + "`" + `")`,
		`new Array(1e6).join(b)`, `new Array(1e6).fill(b).join("")`, `a.concat(...new Array(1000).fill(b))`, `replace(a, "a", b)`, `fillString(a, 1e6)`,
		`new java.lang.String(a).replace("a", b)`, `new java.lang.String(a).replaceAll("a", b)`,
	} {
		steps = append(steps, "javascript: {fields: [x], script: 'var x = "+script+"'}")
	}
	steps = append(steps, `javascript: {script: 'a.replace("a", b)', compatible: true}`)
	steptest.InFolder(t)
	for _, step := range steps {
		t.Run(step[:min(len(step), 80)], func(t *testing.T) {
			steptest.Run(t, large+step, engine.Options{}).WantError(t, "longer than 64 MiB")
		})
	}
}

func TestLongTextsWithinTheLimitAreEdited(t *testing.T) {
	const lengths = "\n  - select_values: {select: [n]}"
	for _, step := range []string{
		`compute: [{name: n, is: "len(replace(a + 'x', 'x', b))"}]`,
		`javascript: {script: 'var n = (a + "x").replace(/x/g, b).length', fields: [{name: n, type: Integer}]}`,
		`javascript: {script: 'var n = [a, b].join("").replace(/(b)/, (all, b) => b).length', fields: [{name: n, type: Integer}]}`,
	} {
		steptest.Run(t, large+step+lengths, engine.Options{}).WantRows(t, "select_values", "2000000")
	}
}

func TestAPatternThatBacktracksCanBeStopped(t *testing.T) {
	const slow = `(?=a)(a+)+\1b`
	rows := "steps:\n  - data_grid: {fields: [s], rows: [" + strings.Repeat("["+strings.Repeat("a", 60)+"!b], ", 2000) + "]}\n  - "
	for _, step := range []string{
		`validate: {keep: failing, rules: [{field: s, matches_whole: '` + slow + `'}]}`,
		`match_text: {field: s, pattern: '` + slow + `', flag: x}`,
		`replace_text: [{field: s, find: '` + slow + `', regex: true}]`,
		`compute: [{name: x, java: 's.split("(?=a)(a+)+\\1b")[0]'}]`,
		`javascript: {script: 'var x = /` + slow + `/.test(s)', fields: [x]}`,
		`javascript: {script: 'for (;;) try { s.replace(/` + slow + `/g, "") } catch (e) {}'}`,
		`javascript: {script: 'var x = isRegExp(s, "(?=a)(a+)+\\1b")', fields: [x]}`,
	} {
		t.Run(step, func(t *testing.T) { steptest.WantStoppable(t, rows+step) })
	}
}
