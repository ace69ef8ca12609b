package yaml

import (
	"fmt"
	"strings"
	"testing"
)

func TestRareSpellingsAreReadOrRefused(t *testing.T) {
	for text, want := range map[string]string{
		"a: !!str null":                    "a=null",
		"%YAML 1.2\n---\na: b\n...\n# end": "a=b",
		"a: b\n---\n":                      "a=b",
		"a: b\n---\n---\nc: d":             "a second document",
		"? a\n: b":                         "a key cannot start with ?",
		"a: *b":                            "no anchor has this name",
		"a: &b\nc: d":                      "this one has no value",
		"{password: b,c}":                  "the comma before this ends a value",
		"{a: b, PASSWORD, TOKEN, c: d, e}": "a=b",
		"{a: b, password: c, d: , e: ~}":   "a=b",
		"{&x a: b}":                        "a key cannot start with &",
	} {
		root, err := Tree(text)
		got := fmt.Sprint(err)
		if a := root.Get("a"); a != nil {
			got = "a=" + a.Text
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
