package edit_test

import (
	"testing"

	"gooseneck/internal/testkit/steptest"
)

func TestSplitField(t *testing.T) {
	steptest.OnGrid(t, map[string]string{
		`split_field: {field: s, separator: '-', into: [s, {name: k, type: Integer, if_null: 0}]}`: `a|1|7 ; É b|0|-2 ; NULL|0|NULL`,
		`split_field: {field: s, separator: ' ', into: [{name: x, prefix: a}]}`:                    `-1|7 ; NULL|-2 ; NULL|NULL`,
		`split_field: {field: s, separator: ',', quote: '-', into: [x]}`:                           `!quote that is not closed`,
		`split_field: {field: s, separator: '-', into: [{name: x, type: Integer}]}`:                `!field "x"`,
	})
}
