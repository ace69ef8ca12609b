package edit_test

import (
	"testing"

	"gooseneck/internal/testkit/steptest"
)

func TestMatchText(t *testing.T) {
	steptest.OnGrid(t, map[string]string{
		`match_text: {field: s, pattern: '(\w)-(\d)', flag: ok, replace: true, groups: [letter, {name: n, type: Integer}]}`: `a-1|1|true|a ; É b|-2|false|NULL ; NULL|NULL|false|NULL`,
		`match_text: {field: n, pattern: '-\d', flag: ok}`:                                                                  `a-1|7|false ; É b|-2|true ; NULL|NULL|false`,
		`match_text: {field: s, pattern: (a)(b), groups: [x]}`:                                                              `!has 2 groups`,
	})
}
