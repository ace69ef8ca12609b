package document_test

import (
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestValuesOfDifferentFiltersAreNotPairedByPosition(t *testing.T) {
	const read = "json_input: {file: in.json, fields: [{name: a, path: '$[?(@.a)].a'}, {name: b, path: '$[?(@.b)].b'}]}"
	for document, want := range map[string]string{
		`[{"a":1,"b":2},{},{"a":3,"b":4}]`:  "1|2 3|4",
		`[{"a":1},{"b":2},{"a":3},{"b":4}]`: "1|2 3|4",
		`[{"a":1,"b":2},{"a":3},{"b":4}]`:   "",
		`[{"a":1},{"a":3,"b":2},{"b":4}]`:   "",
	} {
		steptest.InFolder(t, "in.json", document)
		o := steptest.Run(t, "steps: [{"+read+"}]", engine.Options{})
		if want == "" {
			o.WantError(t, "belong to different items")
		} else {
			o.WantRows(t, "json_input", strings.Fields(want)...)
		}
	}
}
