package engine_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/yaml"
	"gooseneck/internal/testkit/steptest"
)

func init() {
	engine.Register(engine.Spec{Type: "test_panic", New: func() engine.Step { return new(panicking) }})
	engine.Register(engine.Spec{Type: "test_panic_run", New: func() engine.Step { return new(panickingRunner) }})
	engine.Register(engine.Spec{Type: "test_slow", New: func() engine.Step { return new(slow) }})
}

// panicking panics in the method that In names.
type panicking struct {
	In string `setting:"short"`
}

var cleanedUp atomic.Int32

func (p *panicking) panicIn(method string) error {
	if p.In == method {
		panic("a fault in " + method)
	}
	return nil
}

func (p *panicking) Bind(_ *engine.Env, in value.Fields) (value.Fields, error) {
	return in, p.panicIn("Bind")
}
func (p *panicking) Prepare(context.Context, *engine.Port) error   { return p.panicIn("Prepare") }
func (p *panicking) Inspect(context.Context) (value.Fields, error) { return nil, p.panicIn("Inspect") }
func (p *panicking) Close() error                                  { return p.panicIn("Close") }

func (p *panicking) Open(_ context.Context, env *engine.Env) error {
	env.AtEnd(func(context.Context, error) error {
		cleanedUp.Add(1)
		return nil
	})
	env.AtEnd(func(context.Context, error) error { return p.panicIn("AtEnd") })
	return p.panicIn("Open")
}

func (p *panicking) Map(_ context.Context, in *batch.Batch) (engine.Result, error) {
	return engine.Result{Rows: in}, p.panicIn("Map")
}

type panickingRunner struct{}

func (*panickingRunner) Bind(_ *engine.Env, in value.Fields) (value.Fields, error) { return in, nil }
func (*panickingRunner) Run(context.Context, *engine.Port) error                   { panic("a fault in Run") }

func TestAPanicFailsOnlyItsStep(t *testing.T) {
	for _, method := range []string{"Bind", "Open", "Prepare", "Map", "Close", "AtEnd"} {
		t.Run(method, func(t *testing.T) {
			before := cleanedUp.Load()
			o := steptest.Run(t, "steps: [test_count: 50000, test_panic: "+method+", dummy: {}]", engine.Options{})
			o.WantError(t, "internal error: a fault in "+method, "containment_test.go")
			if cleanedUp.Load() != before+1 {
				t.Error("the other cleanup did not run once")
			}
			if state := o.Stats("test_panic").State; method != "AtEnd" && state != engine.Failed {
				t.Errorf("the step is %s", state)
			}
		})
	}
	steptest.Run(t, "steps: [test_count: 5, test_panic_run: {}]", engine.Options{}).WantError(t, `step "test_panic_run"`, "a fault in Run")
}

func TestAPanicWhileCheckingIsAProblem(t *testing.T) {
	const rows = "steps: [generate_rows: {count: 1}, test_panic: "
	steptest.Run(t, rows+"Bind]", engine.Options{}).WantError(t, "a fault in Bind")
	if problems := compile(t, rows+"Inspect]", engine.Options{}).Inspect(t.Context()); len(problems) != 1 {
		t.Errorf("got %v", problems)
	}
}

// slow waits in Map until it is cancelled. With Fail, the first batch fails once another has begun to wait.
type slow struct {
	Fail    bool
	waiting chan struct{}
}

var slowHasBegun = make(chan struct{}, 100)

func (s *slow) Bind(_ *engine.Env, in value.Fields) (value.Fields, error) {
	s.waiting = make(chan struct{}, 100)
	return in, nil
}

func (s *slow) Map(ctx context.Context, in *batch.Batch) (engine.Result, error) {
	if s.Fail && in.Columns[0].Value(0) == int64(1) {
		<-s.waiting
		return engine.Result{}, errors.New("the first batch is bad")
	}
	s.waiting <- struct{}{}
	if !s.Fail {
		slowHasBegun <- struct{}{}
	}
	<-ctx.Done()
	return engine.Result{}, context.Cause(ctx)
}

func TestMapIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-slowHasBegun
		cancel()
	}()
	if err := compile(t, "steps: [test_count: 1, test_slow: {}]", engine.Options{}).Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAFailedBatchCancelsTheOthers(t *testing.T) {
	o := steptest.Run(t, "steps: [test_count: 9, test_slow: {fail: true}]", engine.Options{BatchRows: 1, Workers: 2})
	o.WantError(t, "the first batch is bad")
}

func compile(t *testing.T, text string, options engine.Options) engine.Program {
	t.Helper()
	file, err := yaml.ParsePipeline("test.yaml", []byte(strings.TrimSpace(text)))
	if err != nil {
		t.Fatal(err)
	}
	program, err := engine.Compile(file, options)
	if err != nil {
		t.Fatal(err)
	}
	return program
}
