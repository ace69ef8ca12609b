package engine_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/testkit/steptest"
)

func TestCopiesGiveARowEachInTurn(t *testing.T) {
	steptest.CheckModel(t, func(t *rapid.T) (string, []string) {
		rows := rapid.IntRange(0, 200).Draw(t, "rows")
		copies := rapid.IntRange(2, 5).Draw(t, "copies")
		every := rapid.SampledFrom([]int{2, 3, 7, 1000}).Draw(t, "dropped")
		shares := make([][]string, copies)
		for n := 1; n <= rows; n++ {
			if n%every != 0 {
				shares[(n-1)%copies] = append(shares[(n-1)%copies], fmt.Sprint(n))
			}
		}
		var want []string
		for round := 0; slices.ContainsFunc(shares, func(share []string) bool { return len(share) > round }); round++ {
			for _, share := range shares {
				if round < len(share) {
					want = append(want, share[round])
				}
			}
		}
		return fmt.Sprintf(`
  - {test_count: %d, distribute: true}
  - {filter_rows: n %% %d != 0, copies: %d}
  - {name: out, dummy: }`, rows, every, copies), want
	})
}
