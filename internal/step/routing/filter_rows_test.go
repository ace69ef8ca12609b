package routing_test

import (
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func filter(t *testing.T, settings, later string) *steptest.Outcome {
	t.Helper()
	return steptest.Run(t, `
steps:
  - data_grid:
      fields: [{name: id, type: Integer}, text, digits, {name: age, type: Integer}]
      rows: [[1, a.csv, '9', 9], [2, abcsv, '10', 18], [3, null, '100', null]]
  - filter_rows: `+settings+`
  - select_values: {select: [id]}
`+later, engine.Options{BatchRows: 2})
}

func TestFilterRows(t *testing.T) {
	for settings, want := range map[string]string{
		`id > 1`:                                "2 3",
		`{condition: age >= 18, if_null: fail}`: "2",
		`{condition: age >= 18, if_null: pass}`: "2 3",
		`{condition: {field: age, is: '<', value: 9.5}, if_null: fail}`:     "1",
		`{condition: {field: age, is: '<', value: 99}, loose: true}`:        "1 2",
		`{condition: {field: id, is: '>', other: age}, loose: true}`:        "3",
		`{condition: {field: digits, is: '>', value: 9, as: Integer}}`:      "2 3",
		`{condition: {field: digits, is: '>', value: 2, as: String}}`:       "1",
		`{condition: {field: digits, is: '=', other: age, as: Integer}}`:    "1",
		`{condition: {field: age, is: not_in, values: [09, 7]}}`:            "2 3",
		`{condition: {field: text, is: like, value: '?.%'}, loose: true}`:   "1",
		`{condition: {field: id, is: '<>', value: 1}}`:                      "2 3",
		`{condition: {field: text, is: is null}}`:                           "3",
		`{condition: {field: digits, is: matches_whole, value: '10'}}`:      "2",
		`{condition: {field: digits, is: not_matches_whole, value: '10'}}`:  "1 3",
		`{condition: {field: digits, is: contains_match, value: '1(?=0)'}}`: "2 3",
		`{condition: {field: digits, is: not_contains, value: '0'}}`:        "1",
		`{condition: "matchesWhole(digits, '10')"}`:                         "2",
		`{condition: "containsMatch(digits, '1(?=0)')"}`:                    "2 3",
		`{condition: {field: id, is: listed_in, value: '1;02;3'}}`:          "1 3",
		`{condition: {field: digits, is: matches, other: id, not: true}}`:   "1 2 3",
		`{condition: {any: [{field: text, is: missing}, age < 10]}}`:        "1 3",
		`{condition: {all: [id < 3, {xor: [id == 1, id < 3]}], not: true}}`: "1 3",
	} {
		t.Run(settings, func(t *testing.T) { filter(t, settings, "").WantRows(t, "select_values", strings.Fields(want)...) })
	}
}

func TestFilterRowsSendsRowsToItsTargets(t *testing.T) {
	o := filter(t, "{condition: id == 2, if_true: select_values, if_false: rest}", "  - {name: rest, select_values: {select: [digits]}}")
	o.WantRows(t, "select_values", "2")
	o.WantRows(t, "rest", "9", "100")
}

func TestFilterRowsRefusesWhatIsInDoubt(t *testing.T) {
	for settings, want := range map[string]string{
		`age >= 18`: "neither true nor false",
		`{condition: {field: digits, is: '>', value: 9}}`:           "9 comes after 10",
		`{condition: {field: digits, is: '=', other: age}}`:         "convert one of them",
		`{condition: {field: text, is: '>', value: 1, as: Number}}`: `"a.csv" is not a Number`,
		`{condition: {field: age, is: '=', value: ''}}`:             "is empty",
		`{condition: {field: age, is: '='}}`:                        "either value or other",
		`{condition: {field: age, is: in, values: []}}`:             "not empty",
		`{condition: {expression: 'true', all: ['true']}}`:          "exactly one of",
	} {
		t.Run(settings, func(t *testing.T) { filter(t, settings, "").WantError(t, want) })
	}
}
