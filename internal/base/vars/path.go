package vars

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// CheckFilled returns an error if variables leave a whole part of a path empty, so that ${BASE}/${DAY} would name
// all of BASE. The variables' own values are examined too. A part with a fallback, as in ${DAY:-}, may be empty.
func (s *Scope) CheckFilled(path string) error {
	whole := Expander{Scope: s}
	whole.Text(path)
	texts := []string{path}
	for _, name := range slices.Sorted(maps.Keys(whole.Used)) {
		texts = append(texts, whole.Used[name].Value)
	}
	for _, text := range texts {
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' || r == filepath.Separator }) {
			if HasReference(part) && !strings.Contains(part, ":-") && s.expandsToNothing(part) {
				return fmt.Errorf("%s is empty, so %s would choose other files than were meant; give it a value", part, path)
			}
		}
	}
	return nil
}

// expandsToNothing reports whether a part uses an empty variable and expands to nothing, or to only full stops.
func (s *Scope) expandsToNothing(part string) bool {
	e := Expander{Scope: s}
	return strings.Trim(e.Text(part), ". \t") == "" &&
		slices.ContainsFunc(slices.Collect(maps.Values(e.Used)), func(v Variable) bool { return strings.TrimSpace(v.Value) == "" })
}
