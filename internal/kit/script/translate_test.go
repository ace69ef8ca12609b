package script

import (
	"context"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/value"
)

var sampleFields = value.Fields{
	value.NewField("s", value.String), value.NewField("n", value.Integer), value.NewField("r", value.Number),
	value.NewField("b", value.Boolean), value.NewField("d", value.Timestamp),
}

func sampleRows() *batch.Batch {
	columns := []batch.Column{
		batch.Of("", "0", " a-B-ß\ufeff", "12", "ΑΣ é", "a𝒳-b", "2024-02-29"), batch.Of[int64](0, 1, 5, -2, 3, 1<<53+1, 2),
		batch.Of(0, -0.5, 2.5, math.NaN(), 1e21, 1e-7, -1234.567, math.Inf(1)), batch.Of(false, true),
		batch.Of(value.Instant{}, value.Instant{Sec: 1_709_211_909, Nano: 7_000_001}),
	}
	const rows = 72
	for i, column := range columns {
		picks := make([]int, rows)
		for row := range picks {
			picks[row] = (row+i*(row/8))%(column.Len()+1) - 1
		}
		columns[i] = column.Take(picks)
	}
	return batch.New(rows, columns...)
}

func bound(t rapid.TB, text string, to value.Type) *Program {
	source, err := Parse("script", text)
	if err != nil {
		t.Fatal(text, err)
	}
	p := &Program{Main: source, Outputs: []Output{{"x", len(sampleFields)}}}
	env := testEnv()
	env.OnError = &flow.ErrorHandling{}
	if _, err := p.Bind(env, sampleFields, sampleFields.With(value.NewField("x", to))); err != nil {
		t.Fatal(err)
	}
	return p
}

// results describes what becomes of each sample row.
func results(t rapid.TB, p Program) map[int]string {
	m := p.newInterpreter(context.Background(), nil)
	defer m.close()
	if p.stateless {
		if function, err := p.asFunction(); err != nil || m.useFunction(function) != nil {
			t.Fatal(err)
		}
	}
	o := m.process(sampleRows())
	all := map[int]string{-1: fmt.Sprint(o.stop)}
	for i, row := range o.sources {
		all[row] = fmt.Sprintf("%#v", o.columns[len(sampleFields)].Value(i))
	}
	for _, r := range o.rejected {
		all[r.Row] = r.Message
	}
	return all
}

// wantAgreement compares the quicker ways with the plain one, which has globals, and objects for all fields.
func wantAgreement(t rapid.TB, p *Program) {
	untranslated, plain := *p, *p
	untranslated.translation = nil
	plain.translation, plain.stateless, plain.objects = nil, false, slices.Repeat([]bool{true}, len(p.named))
	want := results(t, plain)
	for _, got := range []map[int]string{results(t, *p), results(t, untranslated)} {
		for row := -1; !maps.Equal(got, want); row++ {
			if got[row] != want[row] {
				t.Fatalf("%s\nin row %d: got %s, want %s", p.Main.text, row, got[row], want[row])
			}
		}
	}
}

func TestCommonScriptsAreTranslated(t *testing.T) {
	for text, to := range map[string]value.Type{
		`var x = upper(s.substring(0, s.indexOf('-'))) + (r > 2 ? 'high' : 'low') + date2str(d, 'yyyyMMdd')`: value.String,
		`var x = null; if (n != null && n > 1) x = Math.round(n * 120) / 100; else if (isEmpty(s)) x = -r`:   value.Number,
		`x = dateDiff(d, dateAdd(d, "m", n), "d"); trans_Status = b == true ? SKIP_TRANSFORMATION : 0`:       value.Integer,
		`x = /^\d+$/.test(s.replace(/[-.]/g, ''))`:                                                           value.Boolean,
		`s = trim(s); s += 1; x = d; if (!s.split('-')[0].length) x = str2date('2024', 'yyyy')`:              value.Date,
	} {
		p := bound(t, text, to)
		if p.translation == nil {
			t.Fatalf("%s is not translated", text)
		}
		if _, rowStatuses := p.translation.run(t.Context(), sampleRows(), len(p.out)); !slices.Contains(rowStatuses, passed) {
			t.Errorf("%s is translated for no row", text)
		}
		wantAgreement(t, p)
	}
}

// grammar gives the forms of a text, a number, a Boolean, a date and anything, each with its leaves first.
var grammar = map[string][2]string{
	"T": {`s s '' 'a' '-' null v`, `(<T>+<A>) (<N>+<T>) (<A>?<T>:<T>) (<T>).split(<T>)[<N>] num2str(<N>,'0.0') date2str(<D>,'yyyy-MM-dd,SSS') replace(<T>,'[a-]','$0$0')`},
	"N": {`n r 0 1 2 0.5 (-1) null`, `(<N>+<N>) (<N>-<N>) (<N>*<N>) (<N>/<N>) (<N>%<N>) (-<N>) (<D>-<D>) (<A>?<N>:<N>) (<T>).length dateDiff(<D>,<D>,'wd')`},
	"B": {`b true false null`, `(!<A>) (<B>&&<B>) (<A>||<A>) (<T>==<T>) (<N>!=<N>) (<T>===<T>) (<A>!==<A>) (<A>==<A>) (<N>>=<N>) (<T><<T>) (<D>><D>) (<A><=<A>)`},
	"D": {`d d null`, `dateAdd(<D>,'d',<N>) str2date(<T>,'yyyy-MM-dd') (<A>?<D>:<D>)`},
	"A": {`<T> <N> <B> <D>`, `<T> <N> <B> <D> <C> <C> (typeof(<A>)) Boolean(<A>)`},
}

var placeholder = regexp.MustCompile(`<[TNBDAC]>`)

// calls lists a call of every routine and method, with each number of arguments that it takes.
func calls() (all []string) {
	arguments := func(r columnFunction, from, to int) string {
		return strings.NewReplacer("t", "<T>", "c", "'d'", "n", "<N>", "w", "<N>", "d",
			"<D>").Replace(strings.Join(strings.Split(r.takes[from:to], ""), ","))
	}
	for name, r := range columnFunctions() {
		for n := r.Least; n <= r.Most; n++ {
			all = append(all, name+"("+arguments(r, 0, n)+")")
		}
	}
	for name, r := range methods() {
		for n := r.Least; n <= r.Most && strings.HasSuffix(name, "()"); n++ {
			all = append(all, "("+arguments(r, 0, 1)+")."+strings.TrimSuffix(name, ")")+arguments(r, 1, n)+")")
		}
	}
	slices.Sort(all)
	return all
}

var everyCall = sync.OnceValue(calls)

func drawText(t *rapid.T, form string, depth int) string {
	return placeholder.ReplaceAllStringFunc(form, func(kind string) string {
		forms := everyCall()
		if kind != "<C>" {
			forms = strings.Fields(grammar[kind[1:2]][min(max(depth, 0), rapid.IntRange(0, 1).Draw(t, "branches"))])
		}
		return drawText(t, rapid.SampledFrom(forms).Draw(t, "form"), depth-1)
	})
}

func TestAllWaysOfRunningAgree(t *testing.T) {
	scripts := rapid.SampledFrom([]string{
		`x = <A>`, `x = <C>`, `x = <T>; if (<A>) x += <A>`, `if (<B>) x = <N>; else if (<A>) { n = <N>; x = <N> } else x = null`,
		`if (<A>) v = <T>; x = <B>; trans_Status = <B> ? <N> : 0`,
	})
	types := rapid.SampledFrom([]value.Type{value.String, value.String, value.Number,
		value.Integer, value.BigNumber, value.Boolean, value.Date})
	rapid.Check(t, func(t *rapid.T) {
		wantAgreement(t, bound(t, "var v = 'x'; "+drawText(t, scripts.Draw(t, "script"), 3), types.Draw(t, "type")))
	})
}

func TestPatternsAgreeWithTheMachine(t *testing.T) {
	parts := rapid.SampledFrom(strings.Fields(`a b . \d \W \s* \b ^ $ | - \- [^a] [a-c0] [\d.]+ [-a] [^] (a|-) (?:2|02) (a)* (?=a) \d{2} .*? \d+? 2? [[a]`))
	rapid.Check(t, func(t *rapid.T) {
		literal := "/" + strings.Join(rapid.SliceOfN(parts, 1, 3).Draw(t, "parts"), "") + "/" +
			rapid.SampledFrom([]string{"", "g", "i", "gi", "y"}).Draw(t, "flags")
		wantAgreement(t, bound(t, `s = s == '0' ? 'A-b a.[' : s; x = s.replace(`+literal+`, '#').replace('.', '') + `+literal+`.test(s)`, value.String))
	})
}

func TestEveryRoutineAgreesWithTheMachine(t *testing.T) {
	for _, call := range calls() {
		for _, leaves := range [][]string{{"s", "n", "d"}, {"s", "r", "d"}, {"'a-B-c'", "n", "d"}} {
			text := strings.NewReplacer("<T>", leaves[0], "<N>", leaves[1], "<D>",
				leaves[2]).Replace(strings.Replace(call, "<N>,<N>", "<N>,(3-n*2)", 1))
			to := value.String
			if strings.HasPrefix(call, "dateAdd") || strings.HasPrefix(call, "str2date") {
				to = value.Date
			}
			p := bound(t, "x = "+text, to)
			if p.translation == nil {
				t.Errorf("%s is not translated", text)
			}
			wantAgreement(t, p)
		}
	}
}
