package document_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"gooseneck/internal/engine"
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
	wantStoppable(t, "steps: [xml_input: {file: in, loop: '"+slow+"', fields: [x]}]")
	wantStoppable(t, "steps: [xml_input: {file: in, loop: /a, fields: [{name: x, path: 'count("+slow+")'}]}]")
}

// shortLived is a test whose context ends early.
type shortLived struct {
	*testing.T
	ctx context.Context
}

func (s shortLived) Context() context.Context { return s.ctx }

// wantStoppable stops a pipeline that would run for hours. One that ignores the stop runs into the test's own time limit.
func wantStoppable(t *testing.T, pipeline string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if err := steptest.Run(shortLived{t, ctx}, pipeline, engine.Options{}).Err; !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the run ended with %v; want it to be stopped", err)
	}
}
