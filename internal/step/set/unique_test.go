package set_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/testkit/steptest"
)

func TestUniqueKeepsTheFirstOfEachKey(t *testing.T) {
	steptest.CheckModel(t, func(t *rapid.T) (string, []string) {
		rows, grid := steptest.DrawRows(t, "in", 120)
		settings := rapid.SampledFrom([]string{"adjacent: false", "adjacent: true", "adjacent: true, count_field: rows"}).Draw(t, "settings")
		var want []string
		for _, group := range groupsOf(rows, strings.Contains(settings, "true")) {
			want = append(want, group[0].String())
			if strings.Contains(settings, "count") {
				want[len(want)-1] += fmt.Sprint("|", len(group))
			}
		}
		return grid + "  - {name: out, unique: {by: [key], " + settings + "}}", want
	})
}

func TestUniqueRejectsTheOthersInOrder(t *testing.T) {
	steptest.CheckModel(t, func(t *rapid.T) (string, []string) {
		rows, grid := steptest.DrawRows(t, "in", 120)
		seen := map[string]bool{}
		again := slices.DeleteFunc(rows, func(row steptest.Row) bool {
			defer func() { seen[row.Key] = true }()
			return !seen[row.Key]
		})
		return grid + "  - {unique: {by: [key], reject_duplicates: true}, on_error: out}\n  - {name: out, dummy: }", steptest.Texts(again)
	})
}

func TestUniqueCanFailOnADuplicate(t *testing.T) {
	run(t, "[key]", "[[a], [A]]", "  - unique: {by: [{field: key, ignore_case: true}], reject_duplicates: true}").WantError(t, "same key")
}
