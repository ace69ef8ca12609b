package aggregate_test

import (
	"context"
	"iter"
	"slices"
	"strings"
	"testing"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/aggregate"
	"gooseneck/internal/kit/packed"
	"gooseneck/internal/testkit/steptest"
)

var fields = value.Fields{value.NewField("key", value.String), value.NewField("n", value.Integer)}

// rows has the groups b, of 4, null, 1, 1 and 10, and a, of only a null.
func rows() *batch.Batch {
	numbers := batch.Of[int64](4, 0, 1, 1, 10, 0)
	numbers.SetNull(1)
	numbers.SetNull(5)
	return batch.New(6, batch.Of("b", "b", "b", "b", "b", "a"), numbers)
}

type method func(*aggregate.Grouping, context.Context, packed.Source, aggregate.Emit) error

// group returns one function's results, which must not depend on the size of batches or on the budget.
func group(t *testing.T, in *batch.Batch, by method, f aggregate.Function, arguments aggregate.Arguments) (string, error) {
	t.Helper()
	var results []string
	for _, c := range []struct {
		batchRows int
		memory    int64
	}{{100, spill.DefaultMemory}, {2, 0}} {
		env := &engine.Env{Budget: spill.NewBudget(c.memory), BatchRows: c.batchRows, Workers: 2}
		measure, err := aggregate.New(env, f, packed.Raw(fields, 1), arguments, aggregate.Nulls{})
		if err != nil {
			return "", err
		}
		source := func(context.Context) iter.Seq2[*batch.Batch, error] {
			return func(yield func(*batch.Batch, error) bool) {
				for from := 0; from < in.Len; from += c.batchRows {
					if !yield(in.Slice(from, min(from+c.batchRows, in.Len)), nil) {
						return
					}
				}
			}
		}
		var texts []string
		g := &aggregate.Grouping{Env: env, In: fields, Key: packed.Key{packed.Raw(fields, 0)}, Measures: []aggregate.Measure{measure}}
		err = by(g, t.Context(), source, func(b *batch.Batch) error {
			texts = append(texts, steptest.Render(g.Fields(nil), b.WithColumns(b.Columns[len(b.Columns)-1]))...)
			return nil
		})
		if err != nil {
			return "", err
		}
		results = append(results, strings.Join(texts, " "))
	}
	if results[0] != results[1] {
		t.Errorf("%s gives %q in memory, and %q with none", f, results[0], results[1])
	}
	return results[0], nil
}

func TestFunctions(t *testing.T) {
	for f, want := range map[aggregate.Function]string{
		aggregate.Sum: "16 NULL", aggregate.Average: "4 NULL", aggregate.Min: "1 NULL", aggregate.Max: "10 NULL",
		aggregate.Count: "4 0", aggregate.CountRows: "5 1", aggregate.CountDistinct: "3 0",
		aggregate.First: "4 NULL", aggregate.Last: "10 NULL", aggregate.Concat: "4+1+1+10 NULL", aggregate.Median: "2.5 NULL",
		aggregate.Percentile: "8.5 NULL", aggregate.NearestRank: "4 NULL", // at 75%
		aggregate.Deviation: "3.6742346141747673 NULL", // the root of 54 / 4
	} {
		arguments := aggregate.Arguments{Separator: "+"}
		if f == aggregate.Percentile || f == aggregate.NearestRank {
			arguments.Percent = new(75.0)
		}
		for _, by := range []method{(*aggregate.Grouping).Adjacent, (*aggregate.Grouping).Hashed} {
			if got, err := group(t, rows(), by, f, arguments); got != want || err != nil {
				t.Errorf("%s gives %q, %v; want %q", f, got, err, want)
			}
		}
	}
}

func TestResultsBesideEachRow(t *testing.T) {
	for f, want := range map[aggregate.Function]string{
		aggregate.Sum: "16 16 16 16 16 NULL", aggregate.RunningSum: "4 4 5 6 16 NULL", aggregate.RunningRowNumber: "1 2 3 4 5 1",
	} {
		if got, err := group(t, rows(), (*aggregate.Grouping).Alongside, f, aggregate.Arguments{}); got != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", f, got, err, want)
		}
	}
}

func TestOnlyHashingJoinsKeysThatAreApart(t *testing.T) {
	in := batch.New(3, batch.Of("b", "a", "b"), batch.Of[int64](1, 2, 4))
	adjacent, _ := group(t, in, (*aggregate.Grouping).Adjacent, aggregate.Sum, aggregate.Arguments{})
	hashed, _ := group(t, in, (*aggregate.Grouping).Hashed, aggregate.Sum, aggregate.Arguments{})
	if adjacent != "1 2 4" || hashed != "5 2" {
		t.Errorf("got %q for adjacent rows, and %q by hashing", adjacent, hashed)
	}
}

func TestASumMayPassTheLargestIntegerOnItsWay(t *testing.T) {
	const large = 1 << 62
	in := batch.New(3, batch.Of("a", "a", "a"), batch.Of[int64](large, large, -large))
	if got, err := group(t, in, (*aggregate.Grouping).Hashed, aggregate.Sum, aggregate.Arguments{}); got != "4611686018427387904" {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := group(t, in.Slice(0, 2), (*aggregate.Grouping).Hashed, aggregate.Sum, aggregate.Arguments{}); err == nil {
		t.Errorf("a sum that does not fit gave %q", got)
	}
}

func TestConcatIsHeldToTheLimitOfAText(t *testing.T) {
	in := batch.New(100, batch.Of(slices.Repeat([]string{"a"}, 100)...), batch.Of(make([]int64, 100)...))
	_, err := group(t, in, (*aggregate.Grouping).Hashed, aggregate.Concat, aggregate.Arguments{Separator: strings.Repeat(" ", 1<<20)})
	if err == nil || !strings.Contains(err.Error(), value.ErrTooLong.Error()) {
		t.Errorf("got the error %v", err)
	}
}
