package validate_test

import (
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func validate(t *testing.T, settings, later string) *steptest.Outcome {
	t.Helper()
	return steptest.Run(t, `
steps:
  - {name: codes, data_grid: {fields: [{name: n, type: BigNumber}, none], rows: [[1.0], [4]]}}
  - data_grid:
      fields: [{name: id, type: Integer}, email, age, {name: limit, type: Integer}]
      rows: [[1, ana@example.org, '9', 1], [2, no-at-sign, '10', 1], [3, null, '', null], [4, '', null, 5]]
  - validate: `+settings+"\n"+later, engine.Options{BatchRows: 3})
}

const onlyIDs = "  - select_values: {select: [id]}"

func TestValidateFindsTheFailingRows(t *testing.T) {
	for rules, want := range map[string]string{
		`{field: email, required: true, matches: '.+@.+'}`:                 "2 3 4",
		`{field: email, matches: '.+@.+'}`:                                 "2 4",
		`{field: email, matches_whole: '.+@.+'}`:                           "2 4",
		`{field: email, not_matches_whole: '.+-sign|at'}`:                  "2",
		`{field: email, min_length: 1, max_length: 10}`:                    "1 4",
		`{field: email, not_starts_with: no, not_ends_with: .org}`:         "1 2",
		`{field: email, only_digits: true}`:                                "1 2",
		`{field: limit, only_null: true}`:                                  "1 2 4",
		`{field: age, min: 10, as: Integer}`:                               "1",
		`{field: id, min: 1.5, max: 3}`:                                    "1 4",
		`{field: id, in: [1, 3]}`:                                          "2 4",
		`{field: id, is: not_in, values: [1, 3]}`:                          "1 3",
		`{field: id, in_step: {step: codes, field: n}}`:                    "2 3",
		`{field: id, is: '<=', other: limit}, {field: limit, required: y}`: "2 3",
		`limit == nil or id <= limit`:                                      "2",
	} {
		t.Run(rules, func(t *testing.T) {
			validate(t, "{keep: failing, rules: ["+rules+"]}", onlyIDs).WantRows(t, "select_values", strings.Fields(want)...)
		})
	}
}

func TestValidateFlagsAllRows(t *testing.T) {
	validate(t, "{keep: all, reason_field: why, if_null: fail, report: each, rules: [{field: id, max: 2}, id <= limit]}",
		"  - select_values: {select: [valid, why]}").WantRows(t, "select_values",
		"true|NULL", "false|the row must satisfy id <= limit",
		`false|id is "3", but must be at most 2; the row must satisfy id <= limit`, `false|id is "4", but must be at most 2`)
}

func TestValidateCountsTheRowsThatItDrops(t *testing.T) {
	o := validate(t, "{keep: passing, report: each, rules: [id < 3, id < 2]}", onlyIDs)
	o.WantRows(t, "select_values", "1")
	if got := o.Stats("validate").Rejected; got != 3 {
		t.Errorf("%d rows were counted as rejected", got)
	}
}

func TestValidateReportsFailuresOnItsErrorHop(t *testing.T) {
	for report, want := range map[string][]string{
		"first": {"3|1|KVD001", "4|1|KVD001"}, "each": {"3|1|KVD001", "4|1|KVD001", "4|1|own"}, "joined": {"3|1|KVD001", "4|2|KVD001; own"},
	} {
		validate(t, "{keep: passing, report: "+report+", rules: [{field: email, required: true}, {field: id, max: 3, code: own}]}",
			"    on_error: {step: select_values, count_field: n, code_field: code}\n  - select_values: {select: [id, n, code]}").
			WantRows(t, "select_values", want...)
	}
}

func TestValidateRefusesWhatIsInDoubt(t *testing.T) {
	for rules, want := range map[string]string{
		``:                                    "no rules",
		`{field: id}`:                         "checks nothing",
		`{field: age, min: 10}`:               "9 comes after 10",
		`{field: email, matches: ''}`:         "matches is empty",
		`{field: email, matches: '('}`:        "not a regular expression",
		`{field: email, min: 1, as: Integer}`: "is not an Integer",
		`{field: id, is: '<', other: limit}`:  "neither true nor false",
		`{expression: id > 0, required: y}`:   "field is missing",
		`1 / (id - 2) != 0`:                   "divided by zero",
		`{field: email, in_step: {step: codes, field: none}}`: "gave no values",
	} {
		t.Run(rules, func(t *testing.T) { validate(t, "{keep: failing, rules: ["+rules+"]}", "").WantError(t, want) })
	}
	validate(t, "{rules: [id > 1]}", "").WantError(t, "keep is missing")
	validate(t, "{keep: passing, stop_on_failure: true, rules: [{field: email, required: true}]}",
		"").WantError(t, "email is null, but is required")
	validate(t, "{keep: passing, rules: [1 / (id - 2) != 0]}", "    on_error: dummy\n  - dummy:").WantError(t, "divided by zero")
}

func TestAFailingRowThatEndsTheRunIsNamedWithoutItsValue(t *testing.T) {
	const rules = "keep: passing, rules: [{field: email, matches: '.+@.+', max_length: 9}]"
	const limited = "    on_error: {step: dummy, max_errors: 1}\n  - dummy:"
	for _, c := range []struct{ settings, later, want string }{
		{"{stop_on_failure: true, " + rules + "}", "", "row 1: email must have at most 9 characters"},
		{"{report: joined, " + rules + "}", limited, "row 2: email must have at most 9 characters; email must match .+@.+"},
	} {
		o := validate(t, c.settings, c.later)
		o.WantError(t, c.want)
		if text := o.Err.Error(); strings.Contains(text, "ana@") || strings.Contains(text, "no-at-sign") {
			t.Errorf("the error holds a value: %s", text)
		}
	}
}
