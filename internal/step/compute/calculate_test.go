package compute_test

import (
	"testing"

	"gooseneck/internal/testkit/steptest"
)

func TestCalculate(t *testing.T) {
	steptest.OnGrid(t, map[string]string{
		`calculate: [{name: k, function: constant, type: Number, value: 2.5, temporary: true}, {name: x, function: multiply, of: [n, k]}]`:                                                                                 `a-1|7|17.5 ; É b|-2|-5 ; NULL|NULL|NULL`,
		`calculate: [{name: k, function: constant, type: BigNumber, value: '12345678901234567890.5', temporary: true}, {name: x, function: floor, of: k}]`:                                                                 `a-1|7|12345678901234567890 ; É b|-2|12345678901234567890 ; NULL|NULL|12345678901234567890`,
		`calculate: [{name: x, function: percent_3, of: [n, n], type: String, format: '000'}, {name: y, function: combination_2, of: [n, n]}]`:                                                                             `a-1|7|007|10 ; É b|-2|-002|3 ; NULL|NULL|NULL|NULL`,
		`calculate: [{name: x, function: char_to_hex_encode, of: s, temporary: true}, {name: y, function: hex_to_char_decode, of: x}, {name: z, function: string_len, of: x}]`:                                             `a-1|7|a-1|12 ; É b|-2|É b|12 ; NULL|NULL|NULL|0`,
		`calculate: [{name: d, function: constant, type: Date, value: 2024-02-29, temporary: true}, {name: t, function: constant, value: '13:05:09', temporary: true}, {name: x, function: add_time_to_date, of: [d, t]}]`: `a-1|7|2024-02-29 13:05:09 ; É b|-2|2024-02-29 13:05:09 ; NULL|NULL|2024-02-29 13:05:09`,
		`calculate: {fields: [{name: x, function: crc32, of: s}], allow_missing_files: true}`:                                                                                                                              `a-1|7|0 ; É b|-2|0 ; NULL|NULL|0`,
		`calculate: [{name: x, function: md5, of: s}]`:           `!a-1`,
		`calculate: [{name: x, function: add, of: n}]`:           `!too few arguments`,
		`calculate: [{name: x, function: abs, of: n, value: 1}]`: `!only the function constant`,
	})
}
