package db

import (
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestNumbersAreGroupedAsTheirTextsAre(t *testing.T) {
	plain := rapid.Map(rapid.OneOf(rapid.Int64Range(-5, 5), rapid.Int64()), func(n int64) string { return strconv.FormatInt(n, 10) })
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(plain, 1, 20).Draw(t, "numbers")
		texts = append(texts, rapid.SampledFrom([]string{"1", "1", "1", "01", "+1", "-0", "", "1.0"}).Draw(t, "last"))
		keys := make([]Row, len(texts))
		for i, text := range texts {
			keys[i] = Row{[]byte(text)}
		}
		members, distinct, ok := groupNumbers(keys)
		if !ok {
			if !slices.ContainsFunc(texts, func(text string) bool { return len(text) != 1 }) {
				t.Fatal("digits are not grouped")
			}
			return
		}
		for i, member := range members {
			if !distinct[member].Equal(keys[i]) {
				t.Fatalf("%s has the member %s", keys[i], distinct[member])
			}
		}
		slices.Sort(texts)
		if len(distinct) != len(slices.Compact(texts)) {
			t.Fatalf("the members are %s", distinct)
		}
	})
}
