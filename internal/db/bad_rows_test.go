package db_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/db"
)

// A try may name a later bad row than the first, as COPY does when it has put off its indexes, or even a good one.
func TestSkipBadRowsKeepsTheGoodOnesInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		isBad := rapid.SliceOfN(rapid.SampledFrom([]bool{false, false, false, true}), 0, 200).Draw(t, "bad")
		keepsSome := rapid.Bool().Draw(t, "keeps")
		var decided []bool
		err := db.SkipBadRows(len(isBad), func(first, end int) (db.Suspects, error) {
			if first != len(decided) {
				t.Fatalf("a try starts at row %d, after %d are decided", first, len(decided))
			}
			bad := slices.Index(isBad[first:end], true)
			if bad < 0 {
				decided = append(decided, make([]bool, end-first)...)
				return db.Suspects{}, nil
			}
			var s db.Suspects
			if keepsSome {
				s.Kept = rapid.IntRange(0, bad).Draw(t, "kept")
			}
			s.First = s.Kept
			if s.Kept < bad {
				s.First = rapid.IntRange(s.Kept+1, end-first-1).Draw(t, "named")
			}
			s.End = s.First + 1
			decided = append(decided, make([]bool, s.Kept)...)
			return s, &db.Error{Class: db.BadRow}
		}, func(place int, _ error) {
			if place != len(decided) {
				t.Fatalf("row %d is rejected after %d are decided", place, len(decided))
			}
			decided = append(decided, true)
		})
		if err != nil || !slices.Equal(decided, isBad) {
			t.Fatalf("rejected %v, with the error %v", decided, err)
		}
	})
}
