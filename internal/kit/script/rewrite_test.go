package script

import (
	"strings"
	"testing"

	"gooseneck/internal/base/value"
)

func TestOnlyRealForEachLoopsAreRewritten(t *testing.T) {
	const loop = `var all = ""; for each (var v in [1, 2]) all += v; `
	for text, want := range map[string]string{
		loop + `all + 'for each (a in b)'`:                                               "12for each (a in b)",
		loop + "`é for each (a in b) ${(() => { for each (v in [3]) return v })()}`":     "é for each (a in b) 3",
		loop + `/for each (a in b)/.source // for each (a in b)`:                         "for each (a in b)",
		`var all = ""; for /* a */ each (let größe /* b */ in {a: 1}) all += größe`:      "1",
		`var all = ""; for each (const v in [1, , 3]) all += v`:                          "13",
		`var all = "none"; for each (v in null) all = v; all`:                            "none",
		`var a = [1, 2], all = ""; for each (v in a) { a.push(9); all += v }`:            "12",
		`var a = [1, 2, 3], all = ""; for each (v in a) { a.pop(); a[1] = 7; all += v }`: "17",
		`var a = [], all = ""; a.key = 1; for each (v in a) all += v`:                    "1",
		`var all = ""; for each (v in {__proto__: {a: 1, b: 2}, b: 3}) all += v`:         "31",
		`for each (a in [[1, 2]]) for each (b in a) b`:                                   "2",
		`Array.from({length: 2}).length`:                                                 "2",
		`for (v of {a: 1});`:                                                             "not iterable",
		"\nfor each (v in new java.util.Date());":                                        "line 2: for each cannot",
	} {
		wantResult(t, text, want)
	}
}

func TestNoRowSeesTheLetOfAnother(t *testing.T) {
	for _, text := range []string{
		`let x; if (n == 5) x = 'purge'`,
		`let a = 1, x; if (n == 5) x = 'purge'; try {} catch (e) {}`,
		`let [x] = n == 5 ? ['purge'] : []`,
		`class A { get is() { return n == 5 } } let x; if (new A().is) x = 'purge'`,
		`var x = n == 5 ? 'purge' : early(); let later = 'stale'; function early() { return later }`,
	} {
		p := bound(t, text, value.String)
		wantAgreement(t, p)
		got := results(t, *p)
		numbers := sampleRows().Columns[1]
		for row := range numbers.Len() {
			want := "<nil>"
			switch numbers.Value(row) {
			case int64(5):
				want = `"purge"`
			case int64(1<<53 + 1):
				continue
			}
			if got[row] != want {
				t.Fatalf("%s: row %d is %s", text, row, got[row])
			}
		}
	}
}

func TestLetAndConstKeepTheirRules(t *testing.T) {
	const constant, early = "is a constant", "before its declaration"
	for text, want := range map[string]string{
		"const a = 1;\na = 2": "line 2: a " + constant, `const a = 1; function f() { a++ }`: constant, `const {a} = {}; [a] = [1]`: constant,
		`const a = 1; for (a in {});`: constant, `started = 2`: constant, `let a = (a || 0) + 1`: early, `var b = {a}; let a`: early,
		`let a = b, b = 1`: early, `let a = 1, b = a`: "", `let s = s.trim()`: "", `function f() { return a } let a = f`: "",
		`{ let a = 1; a++ } for (let a = 0; a < 1; a++); for (let a of []) a = 1; const a = 1`:           "",
		`const a = {}; a.b = 1; (a => a++)(1); function f() { var a; a = 1 } try {} catch (a) { a = 1 }`: "",
		`a: for (;;) break a; switch (1) { case 1: let a; a = 1 } const a = 1`:                           "",
	} {
		in := value.Fields{value.NewField("s", value.String)}
		_, err := (&Program{Main: parsed(t, text), Start: parsed(t, "const started = 1")}).Bind(testEnv(), in, in)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
