package vars

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gooseneck/internal/base/lazy"
)

var (
	// harmless matches the values that cannot be syntax, wherever they are pasted.
	harmless  = lazy.Regexp(`^([\pL\d_.]*|\d{4}-\d\d-\d\d)$`)
	shellWord = lazy.Regexp(`^[\pL\d_.,:/@=+-]*$`)
	plainName = lazy.Regexp(`^[\pL_][\pL\d_.-]*$`)
	reserved  = lazy.Regexp(`^(Internal\.|KETTLE_|GOOSENECK_|vfs\.|aws\.)`)
)

// SetUntrusted takes values from an untrusted source, such as a server's client. It returns those that are declared parameters,
// and defines the rest as variables.
//
// Such a value may end up in any variable or field of the run. So unless all of them are harmless, SetUntrusted restricts the
// scope and its copies: from then on, only the values that it held before, and the files' defaults, may be used as SQL or
// shell syntax.
func (s *Scope) SetUntrusted(values map[string]string, isParameter func(name string) bool) (params map[string]string, _ error) {
	params, own := map[string]string{}, s.all()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		text := values[name]
		switch _, defined := own[name]; {
		case HasReference(text) || strings.HasSuffix(text, "$"):
			return nil, fmt.Errorf("the value of %s may not refer to variables: it may not hold ${, $[ or %%%%, or end in $", name)
		case isParameter(name):
			params[name] = text
		case defined || reserved().MatchString(name) || !plainName().MatchString(name):
			return nil, fmt.Errorf("a request may not set the variable %q, unless the file declares it as a parameter", name)
		default:
			s.Set(name, Variable{Value: text, Origin: Request})
		}
		if !harmless().MatchString(text) {
			s.trusted = own
		}
	}
	return params, nil
}

// mayBeSyntax reports whether a variable's value may be used as SQL or shell syntax.
func (s *Scope) mayBeSyntax(name string) bool {
	v, _ := s.Get(name)
	isTrusted := v == s.trusted[name] || slices.Contains([]string{BuiltIn, Default, Environment}, v.Origin)
	return s.trusted == nil || isTrusted && !HasReference(name)
}

// MayRunData returns an error if the run must not execute text from its data as SQL or as a command; see SetUntrusted.
func (s *Scope) MayRunData() error {
	if s.trusted != nil {
		return errors.New("this runs data as SQL or as a command, " +
			"so the request's values may hold only letters, digits, _ and full stops, or a date")
	}
	return nil
}

// Paste is ExpandMessage for a script that a shell will read.
func (s *Scope) Paste(script string) (string, error) {
	e := Expander{Scope: s}
	e.Text(script)
	for _, name := range slices.Sorted(maps.Keys(e.Used)) {
		if !s.mayBeSyntax(name) && !shellWord().MatchString(e.Used[name].Value) {
			return "", fmt.Errorf("the value of %s would be pasted into a script as shell syntax; "+
				"have the script read \"$%[1]s\" from its environment", name)
		}
	}
	return s.ExpandMessage(script), nil
}
