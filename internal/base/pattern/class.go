package pattern

import (
	"cmp"
	"fmt"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"gooseneck/internal/base/lazy"
)

// set is a class of characters, as ranges that are in order and apart.
type set []span

type span struct{ low, high rune }

func single(c rune) set { return set{{c, c}} }

func (s set) or(other set) set {
	all := slices.Concat(s, other)
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.low, b.low) })
	var merged set
	for _, next := range all {
		if last := len(merged) - 1; last >= 0 && next.low <= merged[last].high+1 {
			merged[last].high = max(merged[last].high, next.high)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func (s set) not() set {
	var gaps set
	var low rune
	for _, next := range append(slices.Clip(s), span{unicode.MaxRune + 1, unicode.MaxRune + 1}) {
		if next.low > low {
			gaps = append(gaps, span{low, next.low - 1})
		}
		low = next.high + 1
	}
	return gaps
}

func (s set) and(other set) set { return s.not().or(other.not()).not() }

// fold adds the other cases of the members. Java folds only ASCII, unless (?u) or (?U) is on.
func (s set) fold(f flags) set {
	switch {
	case !f.ignoreCase || s == nil:
		return s
	case f.unicodeCase || f.unicodeClasses:
		return known("(?i)" + s.String())
	}
	var others set
	for _, letters := range s.and(set{{'A', 'Z'}, {'a', 'z'}}) {
		others = append(others, span{letters.low ^ ' ', letters.high ^ ' '})
	}
	return s.or(others)
}

func (s set) String() string {
	if s == nil {
		return `[^\x{0}-\x{10ffff}]`
	}
	text := []byte{'['}
	for _, next := range s {
		text = fmt.Appendf(text, `\x{%x}-\x{%x}`, next.low, next.high)
	}
	return string(text) + "]"
}

// known returns a class written in the syntax of package regexp, or nil if that has no such class.
func known(class string) set {
	parsed, err := syntax.Parse(class, syntax.Perl)
	if err != nil {
		return nil
	}
	var members set
	switch parsed.Op {
	case syntax.OpCharClass:
		for pair := range slices.Chunk(parsed.Rune, 2) {
			members = append(members, span{pair[0], pair[1]})
		}
	case syntax.OpLiteral:
		members = single(parsed.Rune[0])
		if parsed.Flags&syntax.FoldCase != 0 {
			members = members.or(single(unicode.SimpleFold(parsed.Rune[0])))
		}
	case syntax.OpAnyCharNotNL:
		members = single('\n').not()
	default:
		members = members.not()
	}
	return members
}

var (
	lineBreaks = set{{'\n', '\n'}, {'\r', '\r'}, {0x85, 0x85}, {0x2028, 0x2029}}
	shorthands = map[rune]set{
		'd': {{'0', '9'}}, 's': {{'\t', '\r'}, {' ', ' '}}, 'w': {{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}},
		'h': known(`[\t\x{180e}\p{Zs}]`), 'v': lineBreaks.or(set{{'\v', '\f'}}),
	}
	unicodeShorthands = map[rune]string{'d': "Digit", 's': "Space", 'w': "Word"}
	// properties are Java's names for classes of all Unicode. Those that POSIX has too mean ASCII, unless (?U) is on.
	properties = map[string]string{
		"alpha": `\pL\p{Nl}`, "alphabetic": `\pL\p{Nl}`, "letter": `\pL`, "digit": `\p{Nd}`, "alnum": `\pL\p{Nl}\p{Nd}`,
		"letterordigit": `\pL\p{Nd}`, "lower": `\p{Ll}`, "lowercase": `\p{Ll}`, "upper": `\p{Lu}`, "uppercase": `\p{Lu}`,
		"punct": `\pP`, "punctuation": `\pP`, "cntrl": `\p{Cc}`, "control": `\p{Cc}`, "blank": `\t\p{Zs}`,
		"space": `\t-\r\x85\pZ`, "white_space": `\t-\r\x85\pZ`, "whitespace": `\t-\r\x85\pZ`, "word": `\pL\p{Nl}\pM\p{Nd}\p{Pc}`,
		"inbasiclatin": `\x00-\x7f`, "inlatin-1supplement": `\x80-\xff`, "incombiningdiacriticalmarks": `\x{300}-\x{36f}`,
	}
	controls = map[rune]rune{'t': '\t', 'n': '\n', 'r': '\r', 'f': '\f', 'a': '\a', 'e': 0x1b}

	propertyName = lazy.Regexp(`^(?:\{([\w=-]+)\}|(\w))`)
	propertyKind = lazy.Regexp(`^(?:Is|java|script=|sc=|general_category=|gc=)`)
	hexadecimal  = lazy.Regexp(`^(?:x([[:xdigit:]]{2})|x\{([[:xdigit:]]{1,6})\}|u([[:xdigit:]]{4}))`)
	octal        = lazy.Regexp(`^0([0-3][0-7]{2}|[0-7]{1,2})`)
)

// class reads up to the ] that closes it.
func (r *rewriter) class(f flags, depth int) set {
	if depth > MaxDepth {
		r.fail("it nests more than %d deep", MaxDepth)
	}
	negated := r.take("^")
	var members set
	within := members.not() // what the parts before && allow
	for first := true; r.more(f); first = false {
		switch {
		case !r.quoted && !first && r.take("]"):
			members = members.or(nil).and(within)
			if negated {
				return members.not()
			}
			return members
		case !r.quoted && r.take("["):
			members = append(members, r.class(f, depth+1)...)
		case !r.quoted && r.take("&&"):
			within = members.or(nil).and(within)
			members = nil
		default:
			members = append(members, r.memberOrRange(f).fold(f)...)
		}
		if len(members) > MaxLength {
			r.fail("it is too large")
		}
	}
	r.fail(`a [ is not closed; write \[ for the character`)
	return nil
}

func (r *rewriter) memberOrRange(f flags) set {
	low, isCharacter := r.member(f)
	if !isCharacter || !r.more(f) || r.quoted || strings.HasPrefix(r.rest, "-]") || strings.HasPrefix(r.rest, "-[") || !r.take("-") {
		return low
	}
	high, isCharacter := r.member(f)
	if !isCharacter || high[0].low < low[0].low {
		r.fail(`a range of characters runs backwards; write \- for a hyphen`)
		return nil
	}
	return set{{low[0].low, high[0].low}}
}

// member reads one character or one escape.
func (r *rewriter) member(f flags) (members set, isCharacter bool) {
	if r.quoted || !r.take(`\`) {
		return single(r.next()), true
	}
	if c, ok := r.numbered(); ok {
		return single(c), true
	}
	if r.rest == "" {
		r.fail(`it ends in a backslash; write \\ for the character`)
	}
	c := r.next()
	switch lower := c | ' '; {
	case controls[c] != 0:
		return single(controls[c]), true
	case c == 'c' && r.rest != "":
		return single(r.next() ^ 64), true
	case c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c):
		return single(c), true
	case lower == 'p' && propertyName().MatchString(r.rest):
		match := r.takeMatch(propertyName())
		members = r.property(match[1]+match[2], f)
	case f.unicodeClasses && unicodeShorthands[lower] != "":
		members = r.property(unicodeShorthands[lower], f)
	case shorthands[lower] != nil:
		members = shorthands[lower]
	default:
		r.fail(`\%c has no meaning; write \\ for a backslash`, c)
	}
	if unicode.IsUpper(c) {
		return members.fold(f).not(), false
	}
	return members, false
}

// numbered reads a character that is given by its number.
func (r *rewriter) numbered() (rune, bool) {
	match, base := r.takeMatch(hexadecimal()), 16
	if match == nil {
		match, base = r.takeMatch(octal()), 8
		if match == nil {
			return 0, false
		}
	}
	number, _ := strconv.ParseInt(strings.Join(match[1:], ""), base, 32) // the pattern has checked it
	c := rune(number)
	if c >= 0xd800 && c < 0xdc00 && strings.HasPrefix(strings.ToLower(r.rest[:min(3, len(r.rest))]), `\ud`) && r.take(`\`) {
		second, _ := r.numbered()
		c = utf16.DecodeRune(c, second)
	}
	if c > unicode.MaxRune {
		r.fail("there is no character %x", c)
	}
	return min(c, unicode.MaxRune), true
}

func (r *rewriter) property(name string, f flags) set {
	bare := propertyKind().ReplaceAllString(name, "")
	posix := known("[[:" + strings.ToLower(name) + ":]]")
	wide := properties[strings.ToLower(bare)]
	switch {
	case posix != nil && (!f.unicodeClasses || wide == ""):
		return posix
	case wide != "":
		return known("[" + wide + "]")
	}
	members := known(`\p{` + bare + `}`)
	if members == nil {
		r.fail(`the class \p{%s} is not known; use a category such as \p{Lu}, a script such as \p{IsGreek}, or a range`, name)
	}
	return members
}
