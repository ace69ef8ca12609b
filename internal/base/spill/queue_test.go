package spill

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/base/batch"
)

func TestQueueAndSpoolKeepTheOrderAtAnyBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget := NewBudget(rapid.SampledFrom([]int64{0, 400, DefaultMemory}).Draw(t, "budget"))
		q := NewQueue(budget)
		var model []int64
		for range rapid.IntRange(0, 40).Draw(t, "turns") {
			if len(model) == 0 || rapid.IntRange(0, 3).Draw(t, "pops") != 3 {
				values := rapid.SliceOfN(rapid.Int64(), 1, 5).Draw(t, "values")
				must(t, q.Add(batch.New(len(values), batch.Of(values...))))
				model = append(model, values...)
				continue
			}
			n := rapid.IntRange(1, len(model)).Draw(t, "rows")
			b, err := q.Pop(n)
			must(t, err)
			if got := b.Columns[0].(*batch.Integers).Values; !slices.Equal(got, model[:n]) || q.Len() != len(model)-n {
				t.Fatalf("got %v of %v, and %d are left", got, model, q.Len())
			}
			model = model[n:]
		}
		q.Close()
		if budget.used.Load() != 0 {
			t.Fatalf("%d bytes of the budget were not given back", budget.used.Load())
		}
	})
}

func TestClaimsLeaveRoomForOthers(t *testing.T) {
	budget := NewBudget(100)
	a, b := NewClaim(budget), NewClaim(budget)
	if got := []bool{a.Cover(51), a.Cover(50), b.Cover(26), b.Cover(25), budget.Take(25)}; !slices.Equal(got, []bool{false, true, false, true, true}) {
		t.Errorf("got %v", got)
	}
	a.Release()
	b.Release()
	if !b.Cover(50) {
		t.Error("released memory is not free")
	}
}
