package edit_test

import (
	"testing"

	"gooseneck/internal/testkit/steptest"
)

func TestCutText(t *testing.T) {
	steptest.OnGrid(t, map[string]string{
		`cut_text: [{field: s, end: 1}, {field: s, to: x, end: -2}, {field: s, to: y, start: 4, end: 5}]`: `a|7|-1|NULL ; É|-2| b|NULL ; NULL|NULL|NULL|NULL`,
		`cut_text: [{field: s, to: x, start: 2}, {field: s, to: y, start: -2}]`:                           `a-1|7|1|-1 ; É b|-2|b| b ; NULL|NULL|NULL|NULL`,
	})
}
