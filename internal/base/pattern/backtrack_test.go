package pattern

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
)

func TestASlowSearchEndsTheContextThatAsksForIt(t *testing.T) {
	defer func(usual time.Duration) { timeLimit = usual }(timeLimit)
	timeLimit = time.Millisecond
	p, err := Compile(`(?=a)(a+)+\1b`)
	if err != nil {
		t.Fatal(err)
	}
	ctx, release := CancelWhenTooSlow(t.Context())
	defer release()
	if matched, err := p.MatchContext(ctx, "aab"); !matched || err != nil || ctx.Err() != nil {
		t.Fatalf("a quick search gave %t, %v", matched, err)
	}
	_, err = p.MatchContext(ctx, strings.Repeat("a", 60)+"!b")
	if cause := context.Cause(ctx); err == nil || cause == nil || !strings.Contains(cause.Error(), "too long on a value of 62") {
		t.Errorf("got the error %v and the cause %v", err, cause)
	}
}

func TestALongTextIsNotSearchedOnceTheContextHasEnded(t *testing.T) {
	s, err := CompileSearch(`(a*b|a)`) // whose matches take quadratic time to find
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if got, err := s.Replace(ctx, nil, strings.Repeat("ab", longText), Verbatim("x"), -1); len(got) != longText || err != nil {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
	cancel()
	if _, err := s.Replace(ctx, nil, strings.Repeat("a", 1<<20), Verbatim("x"), -1); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v", err)
	}
}
