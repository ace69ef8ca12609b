package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/yaml"
	"gooseneck/internal/testkit/steptest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func init() {
	engine.Register(engine.Spec{Type: "test_count", Source: true, New: func() engine.Step { return new(count) }})
	engine.Register(engine.Spec{Type: "test_reject", Rejects: true, New: func() engine.Step { return new(reject) }})
	engine.Register(engine.Spec{Type: "test_hold", Gate: true, New: func() engine.Step { return new(hold) }})
}

// count emits 1 to To, and declares its field only when it runs.
type count struct {
	To    int64 `setting:"short"`
	Fail  bool
	Delay time.Duration
	rows  int
}

func (c *count) Bind(env *engine.Env, _ value.Fields) (value.Fields, error) {
	c.rows = env.BatchRows
	return nil, engine.ErrFieldsAtRunTime
}

func (c *count) Run(ctx context.Context, port *engine.Port) error {
	if err := port.Declare(value.Fields{value.NewField("n", value.Integer)}); err != nil {
		return err
	}
	for next := int64(1); next <= c.To; {
		var numbers batch.Integers
		for ; next <= c.To && numbers.Len() < c.rows; next++ {
			numbers.Append(next)
		}
		if err := port.Emit(ctx, batch.New(numbers.Len(), &numbers)); err != nil {
			return err
		}
	}
	time.Sleep(c.Delay)
	if c.Fail {
		return errors.New("the source broke")
	}
	return nil
}

type reject struct {
	Numbers []int64 `setting:"short"`
}

func (*reject) Bind(_ *engine.Env, in value.Fields) (value.Fields, error) { return in, nil }

func (r *reject) Map(_ context.Context, in *batch.Batch) (engine.Result, error) {
	var result engine.Result
	bad := make([]bool, in.Len)
	for row, n := range in.Columns[0].(*batch.Integers).Values {
		if bad[row] = slices.Contains(r.Numbers, n); bad[row] {
			result.Rejected = append(result.Rejected, engine.Rejection{Row: row, Message: fmt.Sprintf("%d is bad", n), Code: "X"})
		}
	}
	result.Rows = in.Filter(bad, false)
	return result, nil
}

// hold passes its rows on only after the gate opens.
type hold struct{}

func (*hold) Bind(_ *engine.Env, in value.Fields) (value.Fields, error) { return in, nil }

func (*hold) Run(ctx context.Context, port *engine.Port) error {
	var held []*batch.Batch
	for b, err := range port.In.Batches(ctx) {
		if err != nil {
			return err
		}
		held = append(held, b)
	}
	err := port.AwaitOtherSteps(ctx)
	for _, b := range held {
		if err == nil {
			err = port.Emit(ctx, b)
		}
	}
	return err
}

func TestHopsCopyOrDistribute(t *testing.T) {
	const text = `
steps:
  - {name: a, test_count: 5, distribute: %v}
  - {name: b, dummy: }
  - {name: c, dummy: , from: a}`
	copied := steptest.Run(t, fmt.Sprintf(text, false), engine.Options{BatchRows: 3})
	copied.WantRows(t, "c", "1", "2", "3", "4", "5")
	if got := copied.Stats("a").Written; got != 10 {
		t.Errorf("written = %d, want 10", got)
	}
	dealt := steptest.Run(t, fmt.Sprintf(text, true), engine.Options{BatchRows: 3})
	dealt.WantRows(t, "b", "1", "3", "5")
	dealt.WantRows(t, "c", "2", "4")
}

func TestErrorHop(t *testing.T) {
	const text = `
steps:
  - {name: a, test_count: 10}
  - {name: b, test_reject: [1, 2, 9], on_error: {step: bad, message_field: why, code_field: code, %s}}
  - {name: bad, dummy: }`
	for _, rows := range []int{1, 3, 100} {
		run := func(limits string) *steptest.Outcome {
			return steptest.Run(t, fmt.Sprintf(text, limits), engine.Options{BatchRows: rows})
		}
		run("max_errors: 3").WantRows(t, "bad", "1|1 is bad|X", "2|2 is bad|X", "9|9 is bad|X")
		run("max_errors: 2").WantError(t, "3 rows were rejected", "9 is bad")
		run("max_percent: 34, min_rows: 6").WantRows(t, "b", "3", "4", "5", "6", "7", "8", "10")
		run("max_percent: 34, min_rows: 5").WantError(t, "2 of 5 rows")
		run("max_percent: 30, min_rows: 8").WantError(t, "3 of 9 rows")
	}
	steptest.Run(t, "steps: [{test_count: 3}, {test_reject: 2}]", engine.Options{}).WantError(t, `step "test_reject": 2 is bad`)
}

func TestGateWaitsForUnrelatedSteps(t *testing.T) {
	o := steptest.Run(t, `
steps:
  - {name: keys, test_count: 3}
  - {name: gate, test_hold: }
  - {name: elsewhere, test_count: {to: 1, delay: 50ms, fail: true}}`, engine.Options{})
	o.WantError(t, "the source broke")
	if rows := o.Rows("gate"); rows != nil {
		t.Errorf("the gate let %v through", rows)
	}
	if got := o.Stats("gate").State + " " + o.Stats("elsewhere").State; got != "stopped failed" {
		t.Errorf("states = %s", got)
	}
}

// Any acyclic graph ends, and gives the rows that a simple model gives, whatever the batch size and worker count.
func TestAnyGraph(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var text strings.Builder
		text.WriteString("steps:\n")
		var want [][]string
		for i := range rapid.IntRange(2, 8).Draw(r, "steps") {
			var rows, from []string
			if i == 0 || rapid.IntRange(0, 4).Draw(r, "source") == 0 {
				for n := range rapid.IntRange(0, 40).Draw(r, "rows") {
					rows = append(rows, strconv.Itoa(n+1))
				}
				fmt.Fprintf(&text, "  - {name: s%d, test_count: %d}\n", i, len(rows))
			} else {
				for _, j := range rapid.SliceOfNDistinct(rapid.IntRange(0, i-1), 1, min(i, 3), rapid.ID).Draw(r, "from") {
					rows = append(rows, want[j]...)
					from = append(from, fmt.Sprint("s", j))
				}
				kind := rapid.SampledFrom([]string{"dummy", "test_hold"}).Draw(r, "kind")
				fmt.Fprintf(&text, "  - {name: s%d, %s: , from: [%s]}\n", i, kind, strings.Join(from, ", "))
			}
			want = append(want, rows)
		}
		o := steptest.Run(t, text.String(), engine.Options{
			BatchRows: rapid.IntRange(1, 5).Draw(r, "batch"), Workers: rapid.IntRange(1, 4).Draw(r, "workers"),
			Budget: spill.NewBudget(256),
		})
		for i, rows := range want {
			if got := o.Rows(fmt.Sprint("s", i)); o.Err != nil || !slices.Equal(got, rows) {
				r.Fatalf("%s\ns%d gave %v, want %v (%v)", &text, i, got, rows, o.Err)
			}
		}
	})
}

func TestCancel(t *testing.T) {
	pipeline, err := yaml.ParsePipeline("", []byte("steps: [{test_count: 9000000000000}, {dummy: }]"))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	program, err := engine.Compile(pipeline, engine.Options{Tap: func(_ string, _ value.Fields, b *batch.Batch) {
		if b != nil {
			cancel()
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	if err := program.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v", err)
	}
}

func TestVariables(t *testing.T) {
	const text = `
params:
  COUNT: {default: 2}
steps:
  - {name: a, test_count: '${COUNT}'}`
	outside := vars.NewScope()
	outside.Set("COUNT", vars.Variable{Value: "9"})
	steptest.Run(t, text, engine.Options{Vars: outside}).WantRows(t, "a", "1", "2")
	steptest.Run(t, text, engine.Options{Params: map[string]string{"COUNT": "1"}}).WantRows(t, "a", "1")
	steptest.Run(t, text, engine.Options{Params: map[string]string{"count": "1"}}).WantError(t, "did you mean COUNT?")
	steptest.Run(t, text, engine.Options{Params: map[string]string{"COUNT": "x"}}).WantError(t, "test.yaml:5:27", `"x" is not a whole number`)
	steptest.Run(t, "params: {N: }\nsteps: [{test_count: {to: '${N}', delay: '${A}%%B%%'}}]", engine.Options{}).
		WantError(t, "parameter N needs a value", "variable A is not defined", "variable B is not defined")
}

func TestLoopIsRefused(t *testing.T) {
	steptest.Run(t, "steps: [{name: a, dummy: , from: b}, {name: b, dummy: }]", engine.Options{}).WantError(t, "closes a loop")
}
