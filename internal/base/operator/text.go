package operator

import (
	"regexp"
	"strings"

	"gooseneck/internal/base/pattern"
)

// TextTest compiles the right side of a test on text. What it returns is safe for concurrent use.
type TextTest func(right string) (func(text string) (bool, error), error)

var textTests = map[Operator]TextTest{
	Contains: plainly(strings.Contains), StartsWith: plainly(strings.HasPrefix), EndsWith: plainly(strings.HasSuffix),
	MatchesWhole: matchesWhole, ContainsMatch: containsMatch, MatchesWildcards: matchesWildcards, ListedIn: listedIn,
}

// TextTest returns the meaning of a positive operator on text, or nil for any other.
func (op Operator) TextTest() TextTest { return textTests[op] }

func plainly(test func(text, part string) bool) TextTest {
	return func(part string) (func(string) (bool, error), error) {
		return func(text string) (bool, error) { return test(text, part), nil }, nil
	}
}

func matchesWhole(source string) (func(string) (bool, error), error) {
	p, err := pattern.Compile(source)
	return p.Match, err
}

func containsMatch(source string) (func(string) (bool, error), error) {
	search, err := pattern.CompileSearch(source)
	return search.IsIn, err
}

// ContainsGoMatch is ContainsMatch for a regular expression in Go's syntax.
func ContainsGoMatch(source string) (func(string) (bool, error), error) {
	re, err := pattern.CompileLinear(source)
	return func(text string) (bool, error) { return re.Match(text), nil }, err
}

var wildcards = strings.NewReplacer("%", ".*", `\?`, ".")

func matchesWildcards(mask string) (func(string) (bool, error), error) {
	return ContainsGoMatch(`(?s)\A` + wildcards.Replace(regexp.QuoteMeta(mask)) + `\z`)
}

// listedIn splits at semicolons. A backslash protects one, and is itself dropped.
func listedIn(list string) (func(string) (bool, error), error) {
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
	return func(text string) (bool, error) { return items[text], nil }, nil
}
