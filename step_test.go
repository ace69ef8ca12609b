package gooseneck_test

import (
	"fmt"
	"strings"
	"testing"

	"gooseneck"
	"gooseneck/internal/engine"
)

func TestEveryBuiltInTypeCouldRun(t *testing.T) {
	for _, name := range engine.Types() {
		if err := engine.Lookup(name).Check(); err != nil && name != faultyType {
			t.Errorf("the step %s: %v", name, err)
		}
	}
	for _, name := range engine.EntryTypes() {
		if err := engine.LookupEntry(name).Check(); err != nil {
			t.Errorf("the entry %s: %v", name, err)
		}
	}
}

const faultyType = "test_without_map"

type withoutMap struct{}

func (*withoutMap) Bind(_ *gooseneck.Env, in gooseneck.Fields) (gooseneck.Fields, error) {
	return in, nil
}

func TestRegisterPanicsForAStepThatCouldNotRun(t *testing.T) {
	defer func() {
		if message := fmt.Sprint(recover()); !strings.Contains(message, "cannot be registered") {
			t.Errorf("Register gave %s", message)
		}
	}()
	gooseneck.Register(gooseneck.Spec{Type: faultyType, New: func() gooseneck.Step { return new(withoutMap) }})
}
