package field_test

import (
	"testing"

	"gooseneck/internal/testkit/steptest"
)

func TestIfNullAndNullIf(t *testing.T) {
	steptest.OnGrid(t, map[string]string{
		`if_null: [{type: Integer, value: 0}, {value: none}]`:                             `a-1|7 ; É b|-2 ; none|0`,
		`if_null: [{value: none}]`:                                                        `!the value for n`,
		`if_null: [{field: m, value: 1}]`:                                                 `!no field "m"`,
		`null_if: [{field: n, value: 7}, {field: s, value: é b}, {field: s, value: a-1}]`: `NULL|NULL ; É b|-2 ; NULL|NULL`,
	})
}
