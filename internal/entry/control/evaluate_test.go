package control_test

import (
	"testing"

	_ "gooseneck/internal/entry/control"
	"gooseneck/internal/testkit/steptest"
)

func TestEvaluateSubstitutesItsValue(t *testing.T) {
	for _, c := range []struct{ text, test string }{
		{"US$2", `is: matches_whole, value: '${CURRENCY}\$[12]'`},
		{"US$2", `is: contains_match, value: '\$[12]'`},
		{"a\tUS", `is: '=', value: 'a$[09]${CURRENCY}'`},
		{"${UNDEFINED}", `is: '=', value: '${UNDEFINED}'`},
	} {
		steptest.RunJob(t, "entries:\n  - evaluate: {variable: TEXT, "+c.test+"}", "TEXT", c.text, "CURRENCY", "US").WantSuccess(t)
	}
}
