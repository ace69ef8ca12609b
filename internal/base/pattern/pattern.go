// Package pattern matches text against regular expressions in Java's syntax. A pattern is rewritten so that it keeps
// its Java meaning, and runs in linear time on package regexp unless it needs backtracking, which gets a time limit.
package pattern

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"

	"gooseneck/internal/base/value"
)

// Limits on a pattern's text and its groups.
const (
	MaxLength = 64 << 10
	MaxDepth  = 200
	// maxRewritten bounds the work on a pattern that names a large class, such as \p{L}, thousands of times.
	maxRewritten = 8 << 20
)

// Pattern is a compiled regular expression. It is safe for concurrent use.
type Pattern struct {
	source string
	groups int
	names  map[string]int
	// With both engines, the linear one takes the ordinary texts.
	linear       *Linear
	backtracking *backtracker
}

// Compile reads a regular expression that must match the whole of a text, as in Java's Pattern.matches.
func Compile(source string) (*Pattern, error) { return compile(source, true) }

func compile(source string, whole bool) (*Pattern, error) {
	p := &Pattern{source: source}
	if err := p.compile(whole); err != nil {
		if inner, ok := errors.AsType[*syntax.Error](err); ok {
			err = fmt.Errorf(string(inner.Code), inner.Args...) // without the rewritten pattern, which nobody wrote
		}
		return nil, fmt.Errorf("%s is not a regular expression: %w", value.Quote(source), err)
	}
	return p, nil
}

func (p *Pattern) compile(whole bool) error {
	if len(p.source) > MaxLength {
		return fmt.Errorf("it is longer than %d KiB", MaxLength>>10)
	}
	general, err := p.rewrite(whole, false)
	if err != nil {
		return err
	}
	ordinary, _ := p.rewrite(whole, true) // it reads the same text
	// What regexp refuses (looking around, references, atomic groups, long repeats) is what needs backtracking.
	// It also differs from Java in where it finds empty matches.
	if linear, err := CompileLinear(ordinary); err == nil && (whole || !linear.mayBeEmpty()) {
		p.linear = linear
		if ordinary == general {
			return nil
		}
	}
	p.backtracking, err = newBacktracker(general)
	return err
}

func (p *Pattern) rewrite(whole, ordinary bool) (string, error) {
	r := rewriter{rest: p.source, names: map[string]int{}, ordinary: ordinary, whole: whole}
	r.sequence(flags{}, 0)
	if r.rest != "" {
		r.fail(`a ) closes nothing; write \) for the character`)
	}
	p.groups, p.names = r.groups, r.names
	if whole {
		return `\A(?:` + string(r.out) + `)\z`, r.err
	}
	return string(r.out), r.err
}

// Quote returns the regular expression that matches text itself.
func Quote(text string) string { return regexp.QuoteMeta(text) }

func (p *Pattern) isLinearOn(text string) bool {
	if p.linear == nil || p.backtracking == nil {
		return p.linear != nil
	}
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return text == "" || text[len(text)-1] != '\n' && text[len(text)-1] != '\r'
}

// Match is MatchContext for a caller that has no context.
func (p *Pattern) Match(text string) (bool, error) { return p.MatchContext(context.Background(), text) }

// MatchContext reports whether text matches. It fails only when a pattern that backtracks runs out of time, or ctx ends.
func (p *Pattern) MatchContext(ctx context.Context, text string) (bool, error) {
	if p.isLinearOn(text) {
		return p.linear.MatchContext(ctx, text)
	}
	matched, err := backtrack(ctx, p.backtracking, func(re *regexp2.Regexp) (bool, error) { return re.MatchString(text) })
	return matched, p.explain(ctx, text, err)
}

// explain words the error of a search that gave up.
func (p *Pattern) explain(ctx context.Context, text string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	const message = "the regular expression %s takes too long on %s; avoid a repeat inside a repeat"
	if cancel, ok := ctx.Value(cancelKey{}).(context.CancelCauseFunc); ok {
		// The cause leaves out the text, since it is not a row's error, from which an erasure would remove it.
		cancel(fmt.Errorf(message, value.Quote(p.source), fmt.Sprintf("a value of %d characters", utf8.RuneCountInString(text))))
	}
	return fmt.Errorf(message, value.Quote(p.source), value.Quote(text))
}

// Groups returns how many groups capture.
func (p *Pattern) Groups() int { return p.groups }

// Places holds the start and the end of a match, and then those of each group, or -1 for one that took no part.
type Places []int

// Group returns the text of a group, where 0 is the whole match, and whether it took part in a match.
func (places Places) Group(text string, n int) (string, bool) {
	if places == nil || places[2*n] < 0 {
		return "", false
	}
	return text[places[2*n]:places[2*n+1]], true
}

// Find returns the match, or nil.
func (p *Pattern) Find(ctx context.Context, text string) (Places, error) {
	if p.isLinearOn(text) {
		if len(text) < longText {
			return p.linear.regexp.FindStringSubmatchIndex(text), nil
		}
		all, err := p.linear.findAll(ctx, text, 1)
		if all == nil {
			return nil, err
		}
		return all[0], nil
	}
	match, err := backtrack(ctx, p.backtracking, func(re *regexp2.Regexp) (*regexp2.Match, error) { return re.FindStringMatch(text) })
	return placesOf(match), p.explain(ctx, text, err)
}

func placesOf(match *regexp2.Match) (places Places) {
	if match == nil {
		return nil
	}
	for _, group := range match.Groups() {
		start, length := group.ByteRange()
		if len(group.Captures) > 0 {
			places = append(places, start, start+length)
		} else {
			places = append(places, -1, -1)
		}
	}
	return places
}
