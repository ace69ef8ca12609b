package script

import (
	"context"
	"testing"

	"gooseneck/internal/engine"
)

func TestAStoppedRunDoesNotWaitForABuiltInFunction(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := newRuntime(ctx, new(engine.Env))
	release, wentOn := make(chan struct{}), false
	r.define("block", native(func(call) any {
		cancel()
		<-release
		return nil
	}))
	r.define("goOn", native(func(call) any { wentOn = true; return nil }))
	if r.await(func() { _, _ = r.vm.RunString("block(); goOn()") }) {
		t.Fatal("the script is said to have ended")
	}
	r.close()
	close(release)
	<-r.abandoned
	if wentOn {
		t.Error("the script went on after the run had stopped")
	}
}
