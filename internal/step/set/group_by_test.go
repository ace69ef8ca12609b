package set_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/testkit/steptest"
)

const measures = `
        - {name: sum, function: sum, of: n}
        - {name: average, function: average, of: n}
        - {name: min, function: min, of: n}
        - {name: max, function: max, of: id}
        - {name: count, function: count, of: n}
        - {name: rows, function: count_rows}
        - {name: distinct, function: count_distinct, of: n}
        - {name: first, function: first, of: n}
        - {name: last, function: last, of: n}
        - {name: first_row, function: first_row, of: n}
        - {name: last_row, function: last_row, of: n}
        - {name: concat, function: concat, of: n, separator: +}
        - {name: median, function: median, of: n}`

func number(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// measure is the model of measures.
func measure(group []steptest.Row) string {
	var values []int
	var texts []string
	sum, greatest := 0, ""
	for _, row := range group {
		if n, ok := row.Int(); ok {
			values = append(values, n)
			texts = append(texts, row.N)
			sum += n
		}
		greatest = max(greatest, row.ID)
	}
	first := group[0].N
	last := group[len(group)-1].N
	n := len(values)
	if n == 0 {
		return fmt.Sprintf("NULL|NULL|NULL|%s|0|%d|0|NULL|NULL|NULL|NULL|NULL|NULL", greatest, len(group))
	}
	sorted := slices.Sorted(slices.Values(values))
	median := float64(sorted[(n-1)/2]+sorted[n/2]) / 2
	return fmt.Sprintf("%d|%s|%d|%s|%d|%d|%d|%d|%d|%s|%s|%s|%s", sum, number(float64(sum)/float64(n)), slices.Min(values), greatest, n,
		len(group), len(slices.Compact(sorted)), values[0], values[n-1], first, last, strings.Join(texts, "+"), number(median))
}

func TestGroupByMatchesAModel(t *testing.T) {
	steptest.CheckModel(t, func(t *rapid.T) (string, []string) {
		rows, grid := steptest.DrawRows(t, "in", 80)
		adjacent := rapid.Bool().Draw(t, "adjacent")
		var want []string
		for _, group := range groupsOf(rows, adjacent) {
			want = append(want, group[0].Key+"|"+measure(group))
		}
		return grid + fmt.Sprintf("  - name: out\n    group_by:\n      by: [key]\n      adjacent: %v\n      fields:%s", adjacent, measures), want
	})
}

func TestGroupByKeepsTextsOfChangingLength(t *testing.T) {
	steptest.CheckModel(t, func(t *rapid.T) (string, []string) {
		rows := make([]steptest.Row, 40)
		cells := make([]string, 40)
		for i := range rows {
			rows[i] = steptest.Row{Key: rapid.StringMatching(`[a-d]`).Draw(t, "key"), ID: rapid.StringMatching(`[a-c]{0,40}`).Draw(t, "text")}
			cells[i] = fmt.Sprintf("[%s, '%s']", rows[i].Key, rows[i].ID)
		}
		var want []string
		byText := func(a, b steptest.Row) int { return strings.Compare(a.ID, b.ID) }
		for _, g := range groupsOf(rows, false) {
			want = append(want, strings.Join([]string{g[0].Key, slices.MinFunc(g, byText).ID, slices.MaxFunc(g, byText).ID, g[len(g)-1].ID}, "|"))
		}
		return fmt.Sprintf(`
  - data_grid: {fields: [key, text], rows: [%s]}
  - name: out
    group_by:
      by: [key]
      fields: [{name: min, function: min, of: text}, {name: max, function: max, of: text}, {name: last, function: last, of: text}]`,
			strings.Join(cells, ", ")), want
	})
}

func TestGroupByAddsResultsToAllRows(t *testing.T) {
	steptest.CheckModel(t, func(t *rapid.T) (string, []string) {
		rows, grid := steptest.DrawRows(t, "in", 60)
		var want []string
		for _, group := range groupsOf(rows, true) {
			for i, row := range group {
				soFar := strings.Split(measure(group[:i+1]), "|")
				want = append(want, fmt.Sprintf("%s|%s|%s|%s|%d", row, measure(group), soFar[0], soFar[1], i+1))
			}
		}
		return grid + "  - name: out\n    group_by:\n      by: [key]\n      adjacent: true\n      all_rows: true\n      fields:" + measures + `
        - {name: so_far, function: running_sum, of: n}
        - {name: mean_so_far, function: running_average, of: n}
        - {name: number, function: row_number}`, want
	})
}

func TestGroupByAtTheEdges(t *testing.T) {
	const large = "[[9223372036854775807], [9223372036854775807]"
	for _, c := range []struct{ name, rows, settings, want, fails string }{
		{"an overflow", large + "]", "function: sum", "", "does not fit in an Integer"},
		{"an overflow that is undone", large + ", [-9223372036854775807]]", "function: sum", "9223372036854775807", ""},
		{"an average past the limit", large + "]", "function: average", "9223372036854776000", ""},
		{"an average with a fraction", "[[1], [2]]", "function: average", "1.5", ""},
		{"only nulls", "[[null]]", "function: count_distinct", "0", ""},
		{"a sample of one", "[[1]]", "function: sample_deviation", "NULL", ""},
		{"a running sum of a whole group", "[[1], [2]]", "function: running_sum", "3", ""},
		{"the top percentile", "[[1], [5], [2]]", "function: percentile, percent: 100", "5", ""},
		{"a rank that is whole", "[" + strings.Repeat("[1], ", 7) + strings.Repeat("[2], ", 18) + "]", "function: nearest_rank, percent: 28", "1", ""},
		{"no percent", "[]", "function: percentile", "", "need it"},
		{"too many percent", "[]", "function: nearest_rank, percent: 101", "", "at most 100"},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := run(t, "[{name: n, type: Integer}]", c.rows, "  - group_by: {fields: [{name: x, of: n, "+c.settings+"}]}")
			if c.fails != "" {
				o.WantError(t, `field "x"`, c.fails)
			} else {
				o.WantRows(t, "group_by", c.want)
			}
		})
	}
}
