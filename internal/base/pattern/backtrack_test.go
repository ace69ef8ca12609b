package pattern

import (
	"context"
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
	if cause := context.Cause(ctx); err == nil || cause == nil || !strings.Contains(cause.Error(), "takes too long") {
		t.Errorf("got the error %v and the cause %v", err, cause)
	}
}
