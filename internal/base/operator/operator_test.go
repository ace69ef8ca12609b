package operator

import "testing"

func TestEverySpellingGivesItsOperator(t *testing.T) {
	for text, want := range map[string]Operator{
		"!=": NotEqual, "<>": NotEqual, " Different": NotEqual, "==": Equal, "at_least": AtLeast,
		"IS NULL": Missing, "is not  null": Present, "matches": MatchesWhole, "not in": In.Not(),
		"like": MatchesWildcards, "between": "", "": "",
	} {
		var got Operator
		if err := got.UnmarshalText([]byte(text)); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestEveryChoiceHasAMeaning(t *testing.T) {
	for _, name := range Operator("").Choices() {
		op, _ := Operator(name).Positive()
		isOrder := op.Holds(-1) || op.Holds(0) || op.Holds(1)
		if !isOrder && op.TextTest() == nil && op != In && op != Missing && op != Present {
			t.Errorf("%s means nothing", name)
		}
	}
}
