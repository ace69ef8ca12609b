package vars

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gooseneck/internal/base/lazy"
)

// Limits on one substitution, which stop cycles and values that double at every level.
const (
	MaxDepth      = 50
	MaxSize       = 64 << 20
	maxReferences = 1 << 20
)

// UndefinedError names the variables that a text needs and the scope lacks.
type UndefinedError struct{ Names []string }

func (e *UndefinedError) Error() string {
	what := "variable " + e.Names[0] + " is"
	if len(e.Names) > 1 {
		what = "variables " + strings.Join(e.Names, ", ") + " are"
	}
	return what + " not defined; give a value with --var NAME=VALUE, in kettle.properties or as a parameter"
}

// Expander substitutes a scope's variables, and records which were used. One that is undefined stays as text.
// It is not safe for concurrent use.
type Expander struct {
	Scope *Scope
	// AnySQL lets every variable be SQL outside quotes, as the authors of Kettle files meant.
	AnySQL    bool
	Used      map[string]Variable
	Undefined []string

	references int
	err        error
}

// Expand substitutes the variables in text, all of which must be defined.
func (s *Scope) Expand(text string) (string, error) {
	e := Expander{Scope: s}
	return e.Text(text), e.Err()
}

// ExpandMessage substitutes the variables that are defined, and leaves the rest as text.
func (s *Scope) ExpandMessage(text string) string {
	e := Expander{Scope: s}
	expanded := e.Text(text)
	if e.err == nil {
		return expanded
	}
	return text
}

// HasReference reports whether substitution could change text.
func HasReference(text string) bool {
	return strings.Contains(text, "${") || strings.Contains(text, "%%") || strings.Contains(text, "$[")
}

// Err returns what has gone wrong so far, undefined variables included.
func (e *Expander) Err() error {
	if e.err == nil && len(e.Undefined) > 0 {
		return &UndefinedError{e.Undefined}
	}
	return e.err
}

// Text makes Kettle's three passes: %%NAME%%, then ${NAME}, then $[hex].
func (e *Expander) Text(text string) string { return e.text(text, anyHex, nil) }

// plainDollar stands for a $ that starts no reference, until the last pass is done.
const plainDollar = "$[\x00]"

// text is Text, but does not decode the brackets for which isNative, which may be nil, is true.
func (e *Expander) text(text string, hex func() *regexp.Regexp, isNative nativeSyntax) string {
	if !HasReference(text) {
		return text
	}
	text = e.pass(e.pass(text, "%%", "%%", 0), "${", "}", 0)
	var out strings.Builder
	done := 0
	for _, place := range hex().FindAllStringIndex(text, -1) {
		start, end := place[0], place[1]
		if isNative == nil || !isNative(text[:start], text[start:end], text[end:]) {
			out.WriteString(text[done:start] + decodeHex(text[start:end]))
			done = end
		}
	}
	return strings.ReplaceAll(out.String()+text[done:], plainDollar, "$")
}

// pass substitutes the references of one form, and those of the same form in their values.
func (e *Expander) pass(text, opener, closer string, depth int) string {
	var out strings.Builder
	for e.err == nil {
		before, rest, _ := strings.Cut(text, opener)
		name, after, closed := strings.Cut(rest, closer)
		if !closed {
			break
		}
		out.WriteString(before)
		text = after
		v, ok := e.lookup(name)
		switch {
		case !ok:
			out.WriteString(opener + name + closer)
		case v.Origin == Environment: // taken as it is: a password may hold anything
			out.WriteString(strings.ReplaceAll(v.Value, "$", plainDollar))
		case e.withinLimits(name, depth, out.Len()):
			out.WriteString(e.pass(v.Value, opener, closer, depth+1))
		}
	}
	return out.String() + text
}

// withinLimits reports whether a substitution has stayed inside the limits.
func (e *Expander) withinLimits(name string, depth, size int) bool {
	e.references++
	if depth >= MaxDepth {
		e.fail(fmt.Errorf("variable %s refers to itself, or nests more than %d deep", name, MaxDepth))
	} else if size > MaxSize || e.references > maxReferences {
		e.fail(fmt.Errorf("variable %s expands without bound: the limits are %d MiB and %d references", name, MaxSize>>20, maxReferences))
	}
	return e.err == nil
}

func (e *Expander) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *Expander) lookup(name string) (Variable, bool) {
	v, ok := e.Scope.Get(name)
	if stem, fallback, hasFallback := strings.Cut(name, ":-"); !ok && hasFallback {
		name, ok = stem, true
		v, _ = e.Scope.Get(name)
		if v.Value == "" {
			v.Value, v.Origin = fallback, Fallback
		}
	}
	switch {
	case ok && e.Used == nil:
		e.Used = map[string]Variable{name: v}
	case ok:
		e.Used[name] = v
	case name != "" && !slices.Contains(e.Undefined, name):
		e.Undefined = append(e.Undefined, name)
	}
	return v, ok
}

const hexPairs = `\$\[[[:xdigit:]]{2}(,[[:xdigit:]]{2})*\]`

var (
	anyHex = lazy.Regexp(`\$\[[[:xdigit:]]{1,2}(,[[:xdigit:]]{1,2})*\]`)
	// In SQL a byte needs both digits, since $[0] is a JSON path there.
	pairedHex = lazy.Regexp(hexPairs)
	reference = lazy.Regexp(`%%[^%'"\n]+%%|\$\{[^}]*\}|` + hexPairs)
)

// decodeHex returns the bytes of a reference such as $[0d,0a].
func decodeHex(hex string) string {
	var bytes []byte
	for item := range strings.SplitSeq(hex[2:len(hex)-1], ",") {
		b, _ := strconv.ParseUint(item, 16, 8) // the pattern has checked it
		bytes = append(bytes, byte(b))
	}
	return string(bytes)
}

// URL is Text for a connection URL. A value in the user, the password or the options is encoded, so that a password
// may hold @, / or &.
func (e *Expander) URL(text string) string {
	const placeholder = "\x00"
	references := reference().FindAllString(text, -1)
	shape := reference().ReplaceAllString(text, placeholder)
	scheme, userEnd, options := strings.Index(shape, "://"), strings.LastIndex(shape, "@"), strings.Index(shape, "?")
	if scheme < 0 && options < 0 || strings.Contains(text, placeholder) {
		return e.Text(text)
	}
	var out strings.Builder
	for at, c := range []byte(shape) {
		if c != placeholder[0] {
			out.WriteByte(c)
			continue
		}
		expanded := e.Text(references[0])
		references = references[1:]
		inOptions := options >= 0 && at > options
		inLogin := !inOptions && scheme >= 0 && at > scheme && at < userEnd
		if inLogin || inOptions && shape[at-1] == '=' {
			expanded = strings.ReplaceAll(url.QueryEscape(expanded), "+", "%20")
		}
		out.WriteString(expanded)
	}
	return out.String()
}
