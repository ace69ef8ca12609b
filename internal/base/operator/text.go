package operator

import (
	"context"
	"regexp"
	"strings"

	"gooseneck/internal/base/pattern"
)

// TextTest compiles the right side of a test on text. What it returns is safe for concurrent use.
type TextTest func(right string) (Matcher, error)

// Matcher tests a text. A long test ends when ctx does.
type Matcher func(ctx context.Context, text string) (bool, error)

var textTests = map[Operator]TextTest{
	Contains: literally(strings.Contains), StartsWith: literally(strings.HasPrefix), EndsWith: literally(strings.HasSuffix),
	MatchesWhole: matchesWhole, ContainsMatch: containsMatch, MatchesWildcards: matchesWildcards, ListedIn: listedIn,
}

// TextTest returns the meaning of a positive operator on text, or nil for any other.
func (op Operator) TextTest() TextTest { return textTests[op] }

func literally(test func(text, part string) bool) TextTest {
	return func(part string) (Matcher, error) {
		return func(_ context.Context, text string) (bool, error) { return test(text, part), nil }, nil
	}
}

func matchesWhole(source string) (Matcher, error) {
	p, err := pattern.Compile(source)
	return p.MatchContext, err
}

func containsMatch(source string) (Matcher, error) {
	search, err := pattern.CompileSearch(source)
	return search.IsIn, err
}

// ContainsGoMatch is ContainsMatch for a regular expression in Go's syntax.
func ContainsGoMatch(source string) (Matcher, error) {
	re, err := pattern.CompileLinear(source)
	return re.MatchContext, err
}

var wildcards = strings.NewReplacer("%", ".*", `\?`, ".")

func matchesWildcards(mask string) (Matcher, error) {
	return ContainsGoMatch(`(?s)\A` + wildcards.Replace(regexp.QuoteMeta(mask)) + `\z`)
}

// listedIn splits at semicolons. A backslash protects one, and is itself dropped.
func listedIn(list string) (Matcher, error) {
	items, item := map[string]bool{}, ""
	for piece := range strings.SplitSeq(list, ";") {
		item += strings.ReplaceAll(piece, `\`, "")
		if strings.HasSuffix(piece, `\`) {
			item += ";"
		} else {
			items[item], item = true, ""
		}
	}
	if item != "" {
		items[strings.TrimSuffix(item, ";")] = true
	}
	return func(_ context.Context, text string) (bool, error) { return items[text], nil }, nil
}
