// Package operator is the one vocabulary of conditions: the name of each test, its other spellings, and its meaning.
// A setting that offers some of the tests is a type with Choices, whose UnmarshalText calls Read.
package operator

import (
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/suggest"
	"gooseneck/internal/base/value"
)

// Operator names a test. With "not_" before it, the name of a test of a text or a list stands for its opposite.
type Operator string

// The operators that compare by order.
const (
	Equal    Operator = "="
	NotEqual Operator = "!="
	Less     Operator = "<"
	AtMost   Operator = "<="
	Greater  Operator = ">"
	AtLeast  Operator = ">="
)

// The operators on ranges, lists and null.
const (
	Between Operator = "between"
	In      Operator = "in"
	Missing Operator = "missing"
	Present Operator = "present"
)

// The operators on text; see TextTest.
const (
	Contains         Operator = "contains"
	StartsWith       Operator = "starts_with"
	EndsWith         Operator = "ends_with"
	MatchesWhole     Operator = "matches_whole"
	ContainsMatch    Operator = "contains_match"
	MatchesWildcards Operator = "matches_wildcards"
	ListedIn         Operator = "listed_in"
)

const negation = "not_"

// spellings are the other names that files may use. Each counts only where it is not itself a choice.
var spellings = map[string]Operator{
	"==": Equal, "equal": Equal, "<>": NotEqual, "different": NotEqual,
	"less": Less, "at_most": AtMost, "greater": Greater, "at_least": AtLeast,
	"is_null": Missing, "is_not_null": Present, "set": Present,
	"matches": MatchesWhole, "not_matches": MatchesWhole.Not(), "like": MatchesWildcards, "not_like": MatchesWildcards.Not(),
}

// Read sets a setting to the choice that a text names, in any of its spellings.
func Read[T interface {
	~string
	Choices() []string
}](setting *T, text []byte) error {
	choices := (*setting).Choices()
	written := strings.Join(strings.Fields(strings.ToLower(string(text))), "_")
	for _, name := range []string{written, string(spellings[written])} {
		if slices.Contains(choices, name) {
			*setting = T(name)
			return nil
		}
	}
	return fmt.Errorf("%s is not a choice; %s", value.Quote(string(text)), suggest.Hint(string(text), choices))
}

// Names returns operators as the choices of a setting.
func Names(groups ...[]Operator) (names []string) {
	for _, op := range slices.Concat(groups...) {
		names = append(names, string(op))
	}
	return names
}

// Orders lists the operators that compare by order.
func Orders() []Operator { return []Operator{Equal, NotEqual, Less, AtMost, Greater, AtLeast} }

// Common lists the operators that any condition on a field or a variable has.
func Common() []Operator {
	all := append(Orders(), In, In.Not(), Missing, Present)
	for _, op := range []Operator{Contains, StartsWith, EndsWith, MatchesWhole, ContainsMatch, MatchesWildcards} {
		all = append(all, op, op.Not())
	}
	return all
}

// Choices lists the tests of a field in a row.
func (Operator) Choices() []string { return Names(Common(), []Operator{ListedIn}) }

// UnmarshalText reads any spelling of one of the choices.
func (op *Operator) UnmarshalText(text []byte) error { return Read(op, text) }

// Not returns the opposite of a test of a text or a list.
func (op Operator) Not() Operator { return negation + op }

// Positive returns the operator without its "not_", and whether it had one.
func (op Operator) Positive() (_ Operator, negated bool) {
	name, negated := strings.CutPrefix(string(op), negation)
	return Operator(name), negated
}

// Holds reports whether one of the Orders holds between two values that compare as order says.
func (op Operator) Holds(order int) bool {
	switch {
	case order < 0:
		return op == NotEqual || op == Less || op == AtMost
	case order > 0:
		return op == NotEqual || op == Greater || op == AtLeast
	}
	return op == Equal || op == AtMost || op == AtLeast
}

// IsOrdering reports whether the operator tells lower from higher.
func (op Operator) IsOrdering() bool { return op.Holds(-1) != op.Holds(1) }
