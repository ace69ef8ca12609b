package pattern

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestReplace(t *testing.T) {
	for _, c := range [][4]string{
		{`a\.`, `$0$0`, "a.ab", "a.a.ab"}, {`ab`, `\$`, "abéab", "$é$"}, {`x*`, `-`, "axé", "-a--é-"}, {`a$`, `b`, "aa\n", "ab\n"},
		{`(?<y>\d+)-(z)?`, `${y}$21`, "é12-", "é121"}, {`\bé\b`, `e`, "é aé", "e aé"}, {`\ba\b`, `b`, "a aa", "b aa"}, {`^a`, ``, "aa", "a"},
		{`\G0`, `_`, "000120", "___120"}, {`(?<=\G..)`, `-`, "abcde", "ab-cd-e"},
	} {
		s, err := CompileSearch(c[0])
		if err != nil {
			t.Fatal(err)
		}
		with, err := s.Template(c[1])
		if got, _ := s.Replace(t.Context(), nil, c[2], with, -1); err != nil || string(got) != c[3] {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
}

func TestSplitDropsWhatJavaDrops(t *testing.T) {
	for _, c := range [][3]string{{`,`, ",a,,b,,", "|a||b"}, {``, "ab", "a|b"}, {`\s+`, "ab", "ab"}} {
		s, _ := CompileSearch(c[0])
		if got, err := s.Split(t.Context(), c[1], 0); err != nil || strings.Join(got, "|") != c[2] {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
}

func TestTablesAgreeWithRegexp(t *testing.T) {
	parts := rapid.SampledFrom(strings.Fields(`a b . (?s:.) [^a] (?i:A) ^ $ a* (a|b)+ (ab)? b{2,3} | (^a|b$) \n (?i:é) (?i:k) [à-ê]`))
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(parts, 0, 5).Draw(t, "parts"), "")
		l, err := CompileLinear(source)
		if err != nil {
			t.Fatal(err)
		}
		table := newTable(l.tree)
		for _, text := range rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("abA\néÉë\u212a")), 0, 6, -1), 20, 20).Draw(t, "texts") {
			if got, known := table.match(text); !known || got != l.regexp.MatchString(text) {
				t.Fatalf("%s on %q: got %v", source, text, got)
			}
		}
	})
}

func TestChainsAgreeWithRegexp(t *testing.T) {
	parts := rapid.SampledFrom(strings.Fields(`a b . [^a] (?i:a) (?iu:é) \b ^ $ \W b{2}`))
	endings := rapid.SampledFrom(strings.Fields(`a \W+ a+ b+? b? (?:ab)+ é\b`))
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(parts, 0, 2).Draw(t, "parts"), "") + endings.Draw(t, "ending")
		s, err := CompileSearch(source)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("aabbA \néÉ"))), 20, 20).Draw(t, "texts") {
			got, _ := s.Replace(t.Context(), nil, text, Verbatim("#"), -1)
			if want, _ := (&Search{pattern: s.pattern}).Replace(t.Context(), nil, text, Verbatim("#"), -1); string(got) != string(want) {
				t.Fatalf("%s on %q: got %q, want %q", source, text, got, want)
			}
		}
	})
}

// FuzzTemplate checks that a replacement is either refused or usable.
func FuzzTemplate(f *testing.F) {
	f.Add(`$1\$${n}$20\`)
	s, _ := CompileSearch(`(a)|(?<n>b)`)
	f.Fuzz(func(t *testing.T, source string) {
		if with, err := s.Template(source); err == nil {
			if got, err := s.Replace(t.Context(), nil, "<ab>", with, -1); err != nil || got[0] != '<' || got[len(got)-1] != '>' {
				t.Errorf("%q gave %q, %v", source, got, err)
			}
		}
	})
}
