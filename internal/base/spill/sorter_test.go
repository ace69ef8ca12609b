package spill

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type pair struct{ key, payload string }

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// checkSort compares the sorter with a stable sort, twice, since reading must leave the records there.
func checkSort(t rapid.TB, size int64, pairs []pair) {
	budget := NewBudget(size)
	s := NewSorter(budget)
	for _, p := range pairs {
		must(t, s.Add([]byte(p.key), []byte(p.payload)))
	}
	want := slices.Clone(pairs)
	slices.SortStableFunc(want, func(a, b pair) int { return strings.Compare(a.key, b.key) })
	for range 2 {
		var got []pair
		must(t, s.Each(func(key, payload []byte) error {
			got = append(got, pair{string(key), string(payload)})
			return nil
		}))
		if !slices.Equal(got, want) {
			t.Fatalf("%d records came back as %d, or out of order", len(want), len(got))
		}
	}
	s.Close()
	if budget.used.Load() != 0 {
		t.Fatalf("%d bytes of the budget were not given back", budget.used.Load())
	}
}

func TestSorterIsAStableSortAtAnyBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		prefix := strings.Repeat("p", rapid.SampledFrom([]int{0, 7, 16, 300}).Draw(t, "prefix"))
		pairs := make([]pair, rapid.IntRange(0, 600).Draw(t, "records"))
		longest := rapid.IntRange(1, 20).Draw(t, "longest")
		for i := range pairs {
			key := make([]byte, random.IntN(longest+1))
			for j := range key {
				key[j] = []byte{0, 0, 1, 0xff, 0xff}[random.IntN(5)]
			}
			pairs[i] = pair{prefix + string(key), strconv.Itoa(i)}
		}
		checkSort(t, rapid.SampledFrom([]int64{0, 20 << 10, 200 << 10, DefaultMemory}).Draw(t, "budget"), pairs)
	})
}

func TestSorterTakesManyRecords(t *testing.T) {
	pairs := make([]pair, 60_000)
	for i := range pairs {
		pairs[i] = pair{strconv.Itoa(i * 7919 % 20_011), strconv.Itoa(i)}
	}
	for _, size := range []int64{32 << 10, 24 << 20} { // more runs than one merge takes; chunks that reserve memory
		checkSort(t, size, pairs)
	}
}

func TestSorterTakesRecordsLargerThanItsBuffers(t *testing.T) {
	large := strings.Repeat("x", 3*readAhead)
	checkSort(t, 0, []pair{{large + "b", "1"}, {"y", large}, {large + "a", large}, {"", ""}})
}

func TestSorterStaysWithinItsBudget(t *testing.T) {
	budget := NewBudget(64 << 10)
	s := NewSorter(budget)
	defer s.Close()
	for i := range 5000 {
		must(t, s.Add([]byte(strconv.Itoa(-i)), bytes.Repeat([]byte{1}, 100)))
	}
	if s.held == 0 || s.held > budget.size || s.disk == nil {
		t.Errorf("it holds %d bytes of %d, and has spilled: %v", s.held, budget.size, s.disk != nil)
	}
}

func TestSpillingNamesTheCure(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir()+"/missing")
	s := NewSorter(NewBudget(0))
	defer s.Close()
	must(t, s.Add([]byte("key"), nil))
	if _, err := s.Cursor(); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v", err)
	}
}
