package pattern

import (
	_ "embed"
	"strings"
	"testing"
	"time"
)

//go:embed testdata/matches.tsv
var fromJava string

func TestPatternsMeanWhatTheyDoInJava(t *testing.T) {
	head, body, _ := strings.Cut(fromJava, "\n")
	texts := strings.Split(strings.NewReplacer("␊", "\n", "␍", "\r").Replace(head), "\t")
	for line := range strings.Lines(body) {
		source, marks, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		p, err := Compile(source)
		if (err != nil) != (marks == "!") {
			t.Errorf("%s: got %v, and Java gives %s", source, err, marks)
		}
		for i := 0; err == nil && marks != "!" && i < len(texts); i++ {
			if got, err := p.Match(texts[i]); err != nil || got != (marks[i] == '1') {
				t.Errorf("%s on %q: got %v, %v", source, texts[i], got, err)
			}
		}
	}
}

func TestOnlyPatternsThatNeedItBacktrack(t *testing.T) {
	for source, linear := range map[string]bool{`^(a+)+$`: true, `(?i)[\p{L}&&[^x]]*\.csv`: true, `(a)\1`: false, `a*+`: false} {
		if p, err := Compile(source); err != nil || (p.linear != nil) != linear {
			t.Errorf("%s: %v, or the wrong engine", source, err)
		}
	}
}

func TestRunawayBacktrackingIsAnError(t *testing.T) {
	defer func(usual time.Duration) { timeLimit = usual }(timeLimit)
	timeLimit = time.Millisecond
	p, _ := Compile(`(a|aa)+\1b`)
	if _, err := p.Match(strings.Repeat("a", 200) + "cb"); err == nil || !strings.Contains(err.Error(), "takes too long") {
		t.Errorf("got %v", err)
	}
}

func TestLimits(t *testing.T) {
	for _, source := range []string{strings.Repeat("(", 1000), strings.Repeat("[", 1000),
		strings.Repeat("a", MaxLength+1), strings.Repeat(`\pL`, 5000)} {
		if _, err := Compile(source); err == nil {
			t.Errorf("%.20s… compiled", source)
		}
	}
}

// FuzzCompile checks that no pattern causes a panic, and that quoted text matches itself.
func FuzzCompile(f *testing.F) {
	f.Add(`(?ix)(?<n>[a-c&&[^b]]\p{Lu})++ \k<n>\u00e9$`)
	f.Fuzz(func(t *testing.T, source string) {
		_, _ = Compile(source)
		if p, err := Compile(`\Q` + source + `\E`); err == nil && !strings.Contains(source, `\E`) {
			if matched, _ := p.Match(source); !matched {
				t.Errorf("%q does not match itself", source)
			}
		}
	})
}
