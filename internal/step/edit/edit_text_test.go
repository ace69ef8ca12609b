package edit_test

import (
	"testing"

	"gooseneck/internal/testkit/steptest"
)

func TestEditText(t *testing.T) {
	steptest.OnGrid(t, map[string]string{
		`edit_text: [{field: s, case: lower, pad: right, pad_to: 5, pad_with: '*', escape: html, remove: space}]`: `a-1**|7 ; &eacute;b**|-2 ; NULL|NULL`,
		`edit_text: [{field: s, digits: only}, {field: s, to: x, capitals: true}]`:                                `1|7|A-1 ; |-2|É B ; NULL|NULL|NULL`,
		`edit_text: [{field: s, pad: left, pad_to: 9999999999}]`:                                                  `!longer than 64 MiB`,
	})
}
