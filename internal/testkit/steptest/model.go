package steptest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/base/spill"
	"gooseneck/internal/engine"
)

// Null is how Render, and so a model, writes null.
const Null = "NULL"

// Row is a row of random data, with each value as Render writes it: a text key, an Integer, and an id of its own.
type Row struct{ Key, N, ID string }

func (r Row) String() string { return r.Key + "|" + r.N + "|" + r.ID }

// Int returns the row's Integer, unless that is null.
func (r Row) Int() (int, bool) {
	n, err := strconv.Atoi(r.N)
	return n, err == nil
}

// CompareKeys orders rows as a sort by their key does. Null is spelled so that it comes first.
func CompareKeys(a, b Row) int { return strings.Compare(a.Key, b.Key) }

// DrawRows returns up to most random rows, and the YAML of a step of the given name that gives them as key, n and id.
func DrawRows(t *rapid.T, step string, most int) ([]Row, string) {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	keys := rapid.SampledFrom([]int{1, 3, 20, 200}).Draw(t, "keys")
	orNull := func(text string) string {
		if random.IntN(8) == 0 {
			return Null
		}
		return text
	}
	rows := make([]Row, random.IntN(rapid.SampledFrom([]int{2, most, most}).Draw(t, "most")+1))
	var cells []string
	for i := range rows {
		rows[i] = Row{orNull(fmt.Sprint("k", random.IntN(keys))), orNull(strconv.Itoa(random.IntN(9) - 3)), fmt.Sprint(step, i)}
		cells = append(cells, "["+strings.NewReplacer("|", ", ", Null, "null").Replace(rows[i].String())+"]")
	}
	return rows, fmt.Sprintf("  - {name: %s, data_grid: {fields: [key, {name: n, type: Integer}, id], rows: [%s]}}\n", step,
		strings.Join(cells, ", "))
}

// CheckModel tests that the step named out gives the rows that a model of it says, whatever the budget, the batch size
// and the number of workers. draw returns the YAML of the steps, and those rows.
func CheckModel(t *testing.T, draw func(*rapid.T) (steps string, want []string)) {
	t.Helper()
	rapid.Check(t, func(r *rapid.T) {
		steps, want := draw(r)
		size := rapid.SampledFrom([]int64{0, 5 << 10, 16 << 10, spill.DefaultMemory}).Draw(r, "budget")
		budget := spill.NewBudget(size)
		o := Run(t, "steps:\n"+steps, engine.Options{
			Budget:    budget,
			BatchRows: rapid.SampledFrom([]int{1, 3, 16, engine.DefaultBatchRows}).Draw(r, "batch"),
			Workers:   rapid.IntRange(1, 4).Draw(r, "workers"),
		})
		if got := o.Rows("out"); o.Err != nil || !slices.Equal(got, want) {
			r.Fatalf("%s\nerror: %v\ngot:  %q\nwant: %q", steps, o.Err, got, want)
		}
		if !budget.Take(size) {
			r.Fatal("the run did not give all of its budget back")
		}
	})
}

// Texts returns rows as Render writes them.
func Texts(rows []Row) []string {
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = row.String()
	}
	return texts
}
