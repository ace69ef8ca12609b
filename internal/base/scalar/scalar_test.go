package scalar

import (
	"math"
	"math/big"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/cockroachdb/apd/v3"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"pgregory.net/rapid"

	"gooseneck/internal/base/value"
)

func TestEdits(t *testing.T) {
	for _, c := range []struct {
		edit       Edit
		text, want string
	}{
		{Upper, "az@[`{", "AZ@[`{"}, {Lower, "AZ ΟΔΟΣ", "az οδος"}, {Reverse, "a𝒳é", "é𝒳a"}, {CDATA, "a]]>b", "<![CDATA[a]]]]><![CDATA[>b]]>"},
		{EscapeXML, "𝒳'", "&#119987;&apos;"}, {UnescapeHTML, "&&amp;&#x41;&#xD800;&nope;&", "&&A&#xD800;&nope;&"},
		{EscapeURL, "a@[é*", "a%40%5B%C3%A9*"},
	} {
		if got := c.edit.Of(c.text); got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestPlacesCountCodeUnitsAndNeverSplitACharacter(t *testing.T) {
	if got := []any{Cut("a𝒳b", 1, 3), Left("a𝒳b", 2), Right("a𝒳b", 2), Index("a𝒳b", "b", 0)}; got[0] != "𝒳" ||
		got[1] != "a𝒳" || got[2] != "b" || got[3] != int64(3) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyJavasOwnWordsAreNumbers(t *testing.T) {
	for text, want := range map[string]bool{"NaN": true, "-Infinity": true, "Nan": false, "inf": false} {
		if _, err := ParseDouble(text); (err == nil) != want {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestIsXML(t *testing.T) {
	for text, want := range map[string]bool{`<?xml version="1.0" encoding="latin1"?> <a b="1"/>`: true, "<a/><a/>": false, "x<a/>": false, "<a>": false, "": false} {
		if IsXML(strings.NewReader(text)) != want {
			t.Errorf("%q is not %v", text, want)
		}
	}
}

func TestRoundingAgreesWithFractions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := *apd.New(rapid.Int64Range(-2000, 2000).Draw(t, "digits"), rapid.Int32Range(-5, 1).Draw(t, "exponent"))
		exact, _ := new(big.Rat).SetString(v.String())
		floor := func(r *big.Rat) string { return new(big.Int).Div(r.Num(), r.Denom()).String() }
		for mode, want := range map[Rounding]string{Floor: floor(exact), HalfCeiling: floor(new(big.Rat).Add(exact, big.NewRat(1, 2)))} {
			if got, err := Round(v, 0, mode); err != nil || got.Text('f') != want {
				t.Fatalf("%s by %d: got %s, %v; want %s", &v, mode, &got, err, want)
			}
		}
	})
}

func TestAFloatRoundsAsTheDecimalThatItIsWrittenAs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := float64(rapid.Int64Range(-1e14, 1e14).Draw(t, "digits")*5) / math.Pow10(rapid.IntRange(0, 6).Draw(t, "scale"))
		var exact apd.Decimal
		for _, v := range []float64{v, math.Nextafter(v, 1e20), math.Nextafter(v, -1e20)} {
			_, _ = exact.SetFloat64(v)
			for i := range int64(8 * 6) {
				decimals, mode := i/8, Rounding(i%8-1)
				rounded, _ := Round(exact, decimals, mode)
				want, _ := rounded.Float64()
				if got, err := RoundFloat(v, decimals, mode); err != nil || math.Float64bits(got) != math.Float64bits(want) {
					t.Fatalf("%v to %d by %d: got %v, %v; want %v", v, decimals, mode, got, err, want)
				}
			}
		}
	})
}

func TestEveryCharacterHasItsFullCases(t *testing.T) {
	upper := cases.Upper(language.Und)
	lower := cases.Lower(language.Und)
	for r := range rune(0x20000) {
		text := "a" + string(r)
		if unicode.In(r, unicode.Upper, unicode.Lower, unicode.Title, unicode.Mn, unicode.Nl, unicode.So) &&
			(Edit(Upper).Of(text) != upper.String(text) || Edit(Lower).Of(text) != lower.String(text)) {
			t.Errorf("%U has the wrong case", r)
		}
	}
}

func TestLongTextsChangeCaseAsShortOnesDo(t *testing.T) {
	for r := range rune(0x100) {
		text := "Mixed" + string(r) + "Case text" + string(r)
		if Edit(Upper).Of(text) != cases.Upper(language.Und).String(text) || Edit(Lower).Of(text) != cases.Lower(language.Und).String(text) {
			t.Errorf("%q has the wrong case", text)
		}
	}
}

func TestDistanceAgreesWithItsDefinition(t *testing.T) {
	var define func(x, y []rune, swaps bool) int64
	define = func(x, y []rune, swaps bool) int64 {
		switch {
		case len(x) == 0 || len(y) == 0:
			return int64(len(x) + len(y))
		case x[0] == y[0]:
			return define(x[1:], y[1:], swaps)
		}
		least := min(define(x[1:], y, swaps), define(x, y[1:], swaps), define(x[1:], y[1:], swaps))
		if swaps && min(len(x), len(y)) > 1 && x[0] == y[1] && x[1] == y[0] {
			least = min(least, define(x[2:], y[2:], swaps))
		}
		return least + 1
	}
	texts := rapid.SliceOfN(rapid.RuneFrom([]rune("abéè")), 0, 7)
	rapid.Check(t, func(t *rapid.T) {
		x := texts.Draw(t, "x")
		y := texts.Draw(t, "y")
		swaps := rapid.Bool().Draw(t, "swaps")
		want := define(x, y, swaps)
		for most := range int64(8) {
			if got, _ := Distance(string(x), string(y), swaps, int(most)); min(got, most+1) != min(want, most+1) {
				t.Fatalf("up to %d: got %d, want %d", most, got, want)
			}
		}
	})
}

func TestWorkingDaysAgreeWithCounting(t *testing.T) {
	clock := value.ClockOf(time.UTC)
	rapid.Check(t, func(t *rapid.T) {
		from := time.Date(2024, 1, rapid.IntRange(1, 7).Draw(t, "day"), 9, 0, 0, 0, time.UTC)
		n := rapid.Int64Range(-30, 30).Draw(t, "n")
		want, step := from, int(max(-1, min(1, n)))
		for left := max(n, -n); left > 0; {
			if want = want.AddDate(0, 0, step); IsWorkingDay(want) {
				left--
			}
		}
		if got, _ := Add(clock, value.InstantOf(from), n, WorkingDay); got != value.InstantOf(want) || Between(from, want, WorkingDay) != n {
			t.Fatalf("got %v and %d; want %v", got.In(time.UTC), Between(from, want, WorkingDay), want)
		}
	})
}

func TestADayFollowsTheClocks(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	before := value.InstantOf(time.Date(2024, 3, 30, 12, 0, 0, 0, berlin))
	if after, _ := Add(value.ClockOf(berlin), before, 1, Day); after.Sec-before.Sec != 23*3600 {
		t.Errorf("got %v", after.In(berlin))
	}
}
