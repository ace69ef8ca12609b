package engine_test

import (
	"context"
	"fmt"
	"testing"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

type onlyBinds struct{}

func (onlyBinds) Bind(_ *engine.Env, in value.Fields) (value.Fields, error) { return in, nil }

type mapWithoutContext struct{ onlyBinds }

func (*mapWithoutContext) Map(*batch.Batch) (engine.Result, error) { return engine.Result{}, nil }

type openWithoutEnv struct{ hold }

func (*openWithoutEnv) Open(context.Context) error { return nil }

type mapsAndRuns struct{ reject }

func (*mapsAndRuns) Run(context.Context, *engine.Port) error { return nil }

type preparedRunner struct{ hold }

func (*preparedRunner) Prepare(context.Context, *engine.Port) error { return nil }

func panicOf(call func()) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	call()
	return ""
}

func TestRegisterRefusesATypeWithoutANameOfItsOwn(t *testing.T) {
	for want, spec := range map[string]engine.Spec{
		"needs a Type":         {},
		"registered already":   {Type: "dummy"},
		"needs a function New": {Type: "test_refused"},
	} {
		steptest.WantParts(t, panicOf(func() { engine.Register(spec) }), want)
	}
	if engine.Lookup("test_refused") != nil {
		t.Error("a refused step was registered")
	}
	steptest.WantParts(t, panicOf(func() { engine.RegisterEntry(engine.EntrySpec{Type: "test_mark"}) }), "registered already")
}

func TestCheckRefusesAStepThatCouldNotRun(t *testing.T) {
	of := func(step engine.Step) engine.Spec { return engine.Spec{New: func() engine.Step { return step }} }
	gate := of(new(reject))
	gate.Gate = true
	for want, spec := range map[string]engine.Spec{
		"pointer to a struct": of(onlyBinds{}),
		"either a method Map": of(new(onlyBinds)),
		"not both":            of(new(mapsAndRuns)),
		"at the start of Run": of(new(preparedRunner)),
		"a gate needs":        gate,
		"Map must have the signature func(context.Context, *batch.Batch)": of(new(mapWithoutContext)),
		"Open must have the signature func(context.Context, *engine.Env)": of(new(openWithoutEnv)),
	} {
		steptest.WantParts(t, fmt.Sprint(spec.Check()), want)
	}
}
