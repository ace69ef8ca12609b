package pattern

import (
	"context"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"sync/atomic"
)

// Linear is a regular expression in Go's syntax. Once it has seen many texts, it tests them by a table, with one
// look-up a character. It is safe for concurrent use.
type Linear struct {
	regexp *regexp.Regexp
	tree   *syntax.Regexp
	uses   atomic.Int32
	table  atomic.Pointer[table]
}

// Making a table costs about as much as warmUp matches.
const warmUp = 1000

// CompileLinear reads a regular expression that may match anywhere in a text.
func CompileLinear(source string) (*Linear, error) {
	re, err := regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	return &Linear{regexp: re, tree: tree}, err
}

// Match reports whether text holds a match.
func (l *Linear) Match(text string) bool {
	if t := l.table.Load(); t != nil {
		if matched, known := t.match(text); known {
			return matched
		}
	} else if l.uses.Load() < warmUp && l.uses.Add(1) == warmUp {
		l.table.Store(newTable(l.tree))
	}
	return l.regexp.MatchString(text)
}

// MatchContext is Match, but does not wait for a long text once ctx has ended.
func (l *Linear) MatchContext(ctx context.Context, text string) (bool, error) {
	if len(text) < longText {
		return l.Match(text), nil
	}
	return detach(ctx, func() (bool, error) { return l.Match(text), nil })
}

// maxPlaces bounds the memory of the matches in one text, which package regexp gives all at once.
const maxPlaces = 16 << 20

var errTooManyMatches = errors.New("a regular expression has millions of matches in one text; split the text first")

// findAll returns the first matches, or all of them if most is negative.
func (l *Linear) findAll(ctx context.Context, text string, most int) ([][]int, error) {
	if len(text) < longText {
		return l.findAllNow(text, most)
	}
	return detach(ctx, func() ([][]int, error) { return l.findAllNow(text, most) })
}

func (l *Linear) findAllNow(text string, most int) ([][]int, error) {
	if !l.Match(text) { // which is much quicker, and rules out most texts
		return nil, nil
	}
	limit := maxPlaces / (2 * (1 + l.regexp.NumSubexp()))
	if most < 0 {
		most = limit + 1
	}
	all := l.regexp.FindAllStringSubmatchIndex(text, most)
	if len(all) > limit {
		return nil, errTooManyMatches
	}
	return all, nil
}

func (l *Linear) literal() string {
	if l.tree.Op != syntax.OpLiteral || l.tree.Flags&syntax.FoldCase != 0 {
		return ""
	}
	return string(l.tree.Rune)
}

func (l *Linear) mayBeEmpty() bool { return mayBeEmpty(l.tree) }

func mayBeEmpty(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch:
		return false
	case syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, mayBeEmpty)
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(re.Sub, func(part *syntax.Regexp) bool { return !mayBeEmpty(part) })
	case syntax.OpRepeat:
		return re.Min == 0 || mayBeEmpty(re.Sub[0])
	}
	return true
}
