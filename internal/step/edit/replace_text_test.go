package edit_test

import (
	"testing"

	"gooseneck/internal/testkit/steptest"
)

func TestReplaceText(t *testing.T) {
	steptest.OnGrid(t, map[string]string{
		`replace_text: [{field: s, find: A, with: $1\, ignore_case: true}]`:                                            `$1\-1|7 ; É b|-2 ; NULL|NULL`,
		`replace_text: [{field: s, to: x, find: '(é)|\d', with: <$1>, regex: true, ignore_case: true, unicode: true}]`: `a-1|7|a-<> ; É b|-2|<É> b ; NULL|NULL|NULL`,
		`replace_text: [{field: s, find: b, with_field: n, whole_word: true}]`:                                         `a-1|7 ; É -2|-2 ; NULL|NULL`,
		`replace_text: [{field: s, find: a, with: $2, regex: true}]`:                                                   `!names no group`,
		`replace_text: [{field: n, find: a}]`:                                                                          `!where String is needed`,
	})
}
