package compute_test

import (
	"testing"

	"gooseneck/internal/testkit/steptest"
)

func TestCompute(t *testing.T) {
	steptest.OnGrid(t, map[string]string{
		`compute: [{name: n, is: n * 2, replace: true}, {name: x, is: "concat(s, ':', n)"}]`:             `a-1|14|a-1:14 ; É b|-4|É b:-4 ; NULL|NULL|:`,
		`compute: [{name: x, is: n / 2, type: String, format: '0.00'}]`:                                  `a-1|7|3.50 ; É b|-2|-1.00 ; NULL|NULL|NULL`,
		`compute: [{name: x, formula: 'IF(ISBLANK([s]); "none"; [n] & "!")'}, {name: y, java: 'x + n'}]`: `a-1|7|7!|7!7 ; É b|-2|-2!|-2!-2 ; NULL|NULL|none|nonenull`,
		`compute: [{name: n, is: n + 1}]`:                                                                `!set replace`,
		`compute: [{name: x}]`:                                                                           `!exactly one of`,
		`compute: [{name: x, java: s.intern()}]`:                                                         `!.intern is not supported`,
		`compute: [{name: x, java: s.trim()}]`:                                                           `!s is null`,
	})
}
