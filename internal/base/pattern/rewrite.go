package pattern

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gooseneck/internal/base/lazy"
)

// flags are the letters of (?idmsuxU) that are in force.
type flags struct{ ignoreCase, unixLines, multiline, dotAll, unicodeCase, comments, unicodeClasses bool }

// rewriter turns Java's syntax into the part of it that both engines read alike. Flags disappear, and every class
// becomes a list of ranges.
type rewriter struct {
	rest   string
	out    []byte
	groups int
	names  map[string]int
	quoted bool // between \Q and \E
	// For an ordinary text, which is ASCII and ends in no line break, $ and \b need no backtracking.
	ordinary bool
	whole    bool // the pattern must match the whole text, so a $ at its very end can only mean the end
	err      error
}

var (
	repeat     = lazy.Regexp(`^(?:[*+?]|\{\d+(?:,\d*)?\})[?+]?`)
	plainGroup = lazy.Regexp(`^\?(?:[=!>]|<[=!])`)
	namedGroup = lazy.Regexp(`^\?<([a-zA-Z][a-zA-Z0-9]*)>`)
	flagGroup  = lazy.Regexp(`^\?([idmsuxU]*)(?:-([idmsuxU]*))?([:)])`)
	reference  = lazy.Regexp(`^\\(?:([1-9]\d?)|k<(\w+)>)`)
	comment    = lazy.Regexp(`^(?:[ \t-\r]|#[^\n]*)+`)
)

func (r *rewriter) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
	r.rest = ""
}

func (r *rewriter) write(text string) { r.out = append(r.out, text...) }

func (r *rewriter) take(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *rewriter) takeMatch(re *regexp.Regexp) []string {
	match := re.FindStringSubmatch(r.rest)
	if match != nil {
		r.rest = r.rest[len(match[0]):]
	}
	return match
}

func (r *rewriter) next() rune {
	c, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
	return c
}

// more skips comments and the marks of quoting, and reports whether any text is left.
func (r *rewriter) more(f flags) bool {
	for {
		switch {
		case r.quoted && r.take(`\E`), !r.quoted && r.take(`\Q`):
			r.quoted = !r.quoted
		case r.quoted || !f.comments || r.takeMatch(comment()) == nil:
			return r.rest != ""
		}
	}
}

// sequence rewrites up to the ) that ends the present group.
func (r *rewriter) sequence(f flags, depth int) {
	for r.more(f) && (r.quoted || r.rest[0] != ')') {
		start := len(r.out)
		r.atom(&f, depth)
		if len(r.out) > maxRewritten {
			r.fail("it is too large")
		}
		if !r.more(f) || r.quoted || len(r.out) == start || r.out[start] == '|' {
			continue
		}
		if match := r.takeMatch(repeat()); match != nil {
			if count, possessive := strings.CutSuffix(match[0], "+"); possessive && count != "" {
				r.out = slices.Insert(r.out, start, []byte("(?>")...)
				r.write(count + ")")
			} else {
				r.write(match[0])
			}
		}
	}
}

func (r *rewriter) atom(f *flags, depth int) {
	breaks := lineBreaks
	if f.unixLines {
		breaks = single('\n')
	}
	switch {
	case r.quoted:
		r.write(single(r.next()).fold(*f).String())
	case strings.ContainsAny(r.rest[:1], "*+?{"):
		r.fail(`%c has nothing to repeat; write .* for any text, or \%[1]c for the character`, r.rest[0])
	case r.take("|"):
		r.write("|")
	case r.take("("):
		r.group(f, depth+1)
	case r.take("["):
		r.write(r.class(*f, depth+1).String())
	case r.take("."):
		if f.dotAll {
			breaks = nil
		}
		r.write(breaks.not().String())
	case f.multiline && r.take("^"):
		r.write(`(?:(?:\A|(?<=` + breaks.String() + `)(?!(?<=\r)\n))(?!\z))`)
	case f.multiline && r.take("$"):
		r.write(`(?:\z|(?=` + breaks.String() + `)(?!(?<=\r)\n))`)
	case r.take("^"), r.take(`\A`), r.whole && r.take(`\G`):
		r.write(`(?:\A)`)
	case r.take(`\G`): // where the last match has ended, which only the engine that backtracks knows
		r.write(`(?:\G)`)
	case r.take(`\z`), (r.ordinary || r.whole && r.rest == "$") && (r.take("$") || r.take(`\Z`)):
		r.write(`(?:\z)`)
	case r.take("$"), r.take(`\Z`):
		r.write(`(?=(?:\r\n|(?!(?<=\r)\n)` + breaks.String() + `)?\z)`)
	case r.take(`\R`):
		r.write(`(?:\r\n|` + shorthands['v'].String() + `)`)
	case r.ordinary && r.take(`\b`):
		r.write(`(?:\b)`)
	case r.take(`\b`):
		r.write(`(?=\b)`) // looking ahead picks the engine whose words, like Java's, go beyond ASCII
	case r.take(`\B`):
		r.write(`(?=\B)`)
	case reference().MatchString(r.rest):
		r.reference(*f)
	default:
		members, _ := r.member(*f)
		r.write(members.fold(*f).String())
	}
}

func (r *rewriter) reference(f flags) {
	match := reference().FindStringSubmatch(r.rest)
	number := r.names[match[2]]
	length := len(match[0])
	if match[1] != "" {
		if number, _ = strconv.Atoi(match[1]); number > r.groups && number > 9 {
			number, length = number/10, length-1
		}
	}
	r.rest = r.rest[length:]
	if number == 0 {
		r.fail("no group is named %s", match[2])
	}
	if f.ignoreCase {
		r.out = fmt.Appendf(r.out, `(?i:\k<%d>)`, number)
	} else {
		r.out = fmt.Appendf(r.out, `\k<%d>`, number)
	}
}

func (r *rewriter) group(outer *flags, depth int) {
	if depth > MaxDepth {
		r.fail("it nests more than %d deep", MaxDepth)
	}
	inner := *outer
	if match := r.takeMatch(flagGroup()); match != nil {
		inner.set(match[1], true)
		inner.set(match[2], false)
		if match[3] == ")" {
			*outer = inner
			return
		}
		r.write("(?:")
	} else if match := r.takeMatch(plainGroup()); match != nil {
		r.write("(" + match[0])
	} else {
		r.groups++
		if match := r.takeMatch(namedGroup()); match != nil {
			r.names[match[1]] = r.groups
		}
		r.write("(")
	}
	r.sequence(inner, depth)
	if !r.take(")") {
		r.fail(`a ( is not closed; write \( for the character`)
	}
	r.write(")")
}

func (f *flags) set(letters string, on bool) {
	named := map[rune]*bool{
		'i': &f.ignoreCase, 'd': &f.unixLines, 'm': &f.multiline, 's': &f.dotAll, 'u': &f.unicodeCase, 'x': &f.comments,
		'U': &f.unicodeClasses,
	}
	for _, letter := range letters {
		*named[letter] = on
	}
}
