package field_test

import (
	"regexp"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestRandomValuesHaveTheirFormsAndDiffer(t *testing.T) {
	for kind, form := range map[string]string{
		"number": `0\.\d+`, "integer": `-?\d{1,10}`, "text": `[0-9a-v]{1,13}`, "uuid": `[0-9a-f]{8}-[0-9a-f]{4}-4[-0-9a-f]{21}`, "hex160": `[0-9a-f]{40}`,
	} {
		o := steptest.Run(t, `
steps:
  - generate_rows: {count: 3}
  - random_values: [{name: x, kind: `+kind+`}]`, engine.Options{})
		if rows := o.Rows("random_values"); len(rows) != 3 || rows[0] == rows[1] && rows[1] == rows[2] ||
			!regexp.MustCompile("^"+form+"$").MatchString(rows[0]) {
			t.Errorf("%s: got %q, %v", kind, rows, o.Err)
		}
	}
}
