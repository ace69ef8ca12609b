package field_test

import (
	"testing"

	"gooseneck/internal/testkit/steptest"
)

func TestMapValues(t *testing.T) {
	steptest.OnGrid(t, map[string]string{
		`map_values: {field: n, values: [{when: 7, then: 8}, {when: '', then: 0}]}`: `a-1|8 ; É b|-2 ; NULL|0`,
		`map_values: {field: s, to: x, values: [{when: a-1}], default: other}`:      `a-1|7|NULL ; É b|-2|other ; NULL|NULL|NULL`,
		`map_values: {field: s, values: [{when: a}, {when: a}]}`:                    `!listed twice`,
	})
}
