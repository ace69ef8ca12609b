package edit_test

import (
	"testing"

	"gooseneck/internal/testkit/steptest"
)

func TestConcatFields(t *testing.T) {
	steptest.OnGrid(t, map[string]string{
		`concat_fields: {to: x}`: `a-1|7|a-17 ; É b|-2|É b-2 ; NULL|NULL|`,
		`concat_fields: {to: s, separator: '-', quote: "'", remove: true, fields: [s, {name: n, format: '00', if_null: '?'}]}`: `'a-1'-07 ; É b--02 ; -?`,
		`concat_fields: {to: x, fields: [{name: s, length: 2}, {name: s, length: 4}]}`:                                         `a-1|7|a-a-1  ; É b|-2|É É b  ; NULL|NULL|      `,
	})
}
