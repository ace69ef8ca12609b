package document_test

import (
	"strings"
	"testing"

	"gooseneck/internal/testkit/steptest"
)

func TestAJSONPathMayNotMultiplyItsWork(t *testing.T) {
	const depth = 2000
	steptest.InFolder(t, "in", strings.Repeat(`{"a":`, depth)+`{"b":7}`+strings.Repeat("}", depth))
	for path, want := range map[string]string{
		"$..b": "7", "$..[?(@.b)].b": "7", "$[?(@..b)]..b": "7",
		"$..a..a..a..b": "!too many times", "$[?(@..a..a..a..b)]": "!too many times", "$" + strings.Repeat("[*,*]", 40): "!too many times",
		"$[?(@" + strings.Repeat("[*,*]", 40) + ")]": "!too many times", "$[?($..[?($..[?($..[?(@.c)])])])]": "!too many times",
	} {
		t.Run(path, func(t *testing.T) {
			steptest.RunStep(t, "json_input: {file: in, skip_missing: true, fields: [{name: x, path: '"+path+"'}]}").Want(t, "read", want)
			steptest.RunStep(t, "json_input: {file: in, loop: '"+path+"', fields: [{name: x, path: $}]}").Want(t, "read", want)
		})
	}
}

func TestALongXPathCanBeStopped(t *testing.T) {
	const depth = 900
	steptest.InFolder(t, "in", strings.Repeat("<a>", depth)+strings.Repeat("</a>", depth))
	const slow = "//a[.//a[.//a[.//a[.//b]]]]"
	steptest.WantStoppable(t, "steps: [xml_input: {file: in, loop: '"+slow+"', fields: [x]}]")
	steptest.WantStoppable(t, "steps: [xml_input: {file: in, loop: /a, fields: [{name: x, path: 'count("+slow+")'}]}]")
}
