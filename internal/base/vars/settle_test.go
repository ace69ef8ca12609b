package vars

import (
	"slices"
	"testing"
)

func TestCopiesOfASettledScopeStayApart(t *testing.T) {
	parent := NewScope()
	parent.Set("A", Variable{Value: "1"})
	parent.Set("B", Variable{Value: "1"})
	parent.Flatten()
	child := parent.Clone()
	child.Unset("A")
	parent.Set("B", Variable{Value: "2"})
	parent.Flatten()
	if got := parent.ExpandMessage("${A}${B}") + child.ExpandMessage(" ${A}${B}"); got != "12 ${A}1" || !slices.Equal(child.Names(), []string{"B"}) {
		t.Errorf("got %q, and the child has %v", got, child.Names())
	}
}
