package control_test

import (
	"testing"

	"gooseneck/internal/testkit/steptest"
)

func TestEntries(t *testing.T) {
	const fails = "\n  - javascript: 'false'"
	for name, c := range map[string]struct{ entries, wantError string }{
		"start and wait": {"\n  - start:\n  - wait: {for: 1, unit: milliseconds}", ""},
		"abort":          {"\n  - abort: No extract for ${DAY}\n  - success:", "No extract for Monday"},
		"log":            {"\n  - log: Loading ${DAY} ${UNDEFINED}" + fails, "Loading Monday ${UNDEFINED}"},
		"javascript": {`
  - javascript: parent_job.setVariable('NEXT', parent_job.getVariable('DAY') + '!'); true
  - evaluate: {variable: NEXT, value: Monday!}`, ""},
		"set_variables": {`
  - set_variables: [{name: A, value: '${DAY}/a'}, {name: B, value: '${A}/b'}, {name: DAY}]
  - evaluate: {variable: B, value: Monday/a/b}
  - evaluate: {variable: DAY, is: missing}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			o := steptest.RunJob(t, "entries:"+c.entries, "DAY", "Monday")
			if c.wantError == "" {
				o.WantSuccess(t)
			} else {
				o.WantError(t, c.wantError)
			}
		})
	}
}

func TestOnlySuccessClearsAFailure(t *testing.T) {
	for last, succeeds := range map[string]bool{"success:": true, "dummy:": false} {
		o := steptest.RunJob(t, "entries:\n  - {javascript: 'false', on_failure: last}\n  - name: last\n    "+last)
		if (o.Err == nil) != succeeds {
			t.Errorf("with %s the job gave %v", last, o.Err)
		}
	}
}
