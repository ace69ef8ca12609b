package yaml

import (
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/token"

	"gooseneck/internal/base/setting"
)

// Tree reads a file without asking what it means.
func Tree(text string) (*setting.Node, error) { return parseTree([]byte(text)) }

// Patch returns text changed as little as possible so that it holds the mapping want. Comments, blank lines, the order
// of keys and the spelling of all that stays are kept.
func Patch(text string, want *setting.Node) string {
	body, marked := strings.CutPrefix(text, "\ufeff")
	patched := patch(strings.ReplaceAll(body, "\r\n", "\n"), want)
	if strings.Contains(text, "\r\n") {
		patched = strings.ReplaceAll(patched, "\n", "\r\n")
	}
	if marked {
		patched = "\ufeff" + patched
	}
	return patched
}

// patch works in rounds, and parses the result of each. A change under an anchor also changes its aliases, which the next
// round then writes out. If the rounds do not succeed, the whole file is written anew below its comments.
func patch(text string, want *setting.Node) string {
	const rounds = 4
	draft := text
	for range rounds {
		have, err := Tree(draft)
		if err != nil || have == nil || have.Kind != setting.Mapping {
			break
		}
		if equal(have, want) {
			return draft
		}
		p := newPatcher(draft)
		lines, ok := p.collection(have, want, 0, len(p.lines))
		if !ok {
			break
		}
		draft = strings.Join(lines, "\n") + "\n"
	}
	p := newPatcher(text)
	lines := p.commentsIn(0, len(p.lines), "")
	for i, entry := range want.Entries {
		lines = append(lines, newLines(part{key: entry.Key, value: entry.Value}, false, "", i > 0)...)
	}
	return strings.Join(lines, "\n") + "\n"
}

// equal ignores the order of keys.
func equal(a, b *setting.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	if a.Kind != b.Kind || a.Text != b.Text || len(a.Entries) != len(b.Entries) || !slices.EqualFunc(a.Items, b.Items, equal) {
		return false
	}
	for i, entry := range a.Entries {
		if b.Entries[i].Key != entry.Key {
			i = slices.IndexFunc(b.Entries, func(other setting.Entry) bool { return other.Key == entry.Key })
		}
		if i < 0 || !equal(entry.Value, b.Entries[i].Value) {
			return false
		}
	}
	return true
}

type patcher struct {
	lines    []string
	comments map[int]string // by index in lines
}

func newPatcher(text string) *patcher {
	p := &patcher{lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n"), comments: map[int]string{}}
	for _, t := range tokenize(text) {
		if t.Type == token.CommentType {
			p.comments[t.Position.Line-1] = strings.TrimRight("#"+t.Value, " \t")
		}
	}
	return p
}

func (p *patcher) commentsIn(from, to int, indent string) (lines []string) {
	for i := from; i < to; i++ {
		if comment, found := p.comments[i]; found {
			lines = append(lines, indent+comment)
		}
	}
	return lines
}

func (p *patcher) isBlankOrComment(line int) bool {
	return strings.TrimSpace(p.lines[line]) == p.comments[line]
}

// part is an entry of a mapping or an item of a list. It fills the lines from start to end, and those from lead to
// start are the comments and blank lines above it.
type part struct {
	key              string
	value            *setting.Node
	lead, start, end int
}

func partsOf(n *setting.Node) (parts []part) {
	for _, entry := range n.Entries {
		parts = append(parts, part{key: entry.Key, value: entry.Value, start: entry.Line - 1})
	}
	for _, item := range n.Items {
		parts = append(parts, part{value: item, start: -1})
		if item != nil {
			parts[len(parts)-1].start = item.Line - 1
		}
	}
	return parts
}

var (
	startsItem  = regexp.MustCompile(`^ *- `)
	startsEntry = regexp.MustCompile(`^ *[^-\s{\[]|^ *-\S`)
	opensFlow   = regexp.MustCompile(`[{\[]\s*(#.*)?$`)
)

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " "))] }

// locate finds the lines of each part. It fails unless they are in block style, each on lines of its own.
func (p *patcher) locate(n *setting.Node, from, to int) (parts []part, ok bool) {
	parts, starts := partsOf(n), startsEntry
	if n.Kind == setting.List {
		starts = startsItem
	}
	for i := len(parts) - 1; i >= 0; i-- {
		at := &parts[i]
		if at.start < from || at.start >= to || !starts.MatchString(p.lines[at.start]) {
			return nil, false
		}
		for at.end = to; at.end > at.start+1 && p.isBlankOrComment(at.end-1); {
			at.end--
		}
		at.lead = at.start
		to = at.start
		if i+1 < len(parts) {
			parts[i+1].lead = at.end
		}
	}
	return parts, len(parts) > 0
}

// collection returns the lines that replace those of have, a mapping or a list, so that they hold want.
func (p *patcher) collection(have, want *setting.Node, from, to int) (lines []string, ok bool) {
	if have == nil || want == nil || have.Kind != want.Kind {
		return nil, false
	}
	old, ok := p.locate(have, from, to)
	wanted := partsOf(want)
	isList := want.Kind == setting.List
	if !ok || len(wanted) == 0 {
		return nil, false
	}
	last := old[len(old)-1]
	indent := indentOf(p.lines[old[0].start])
	spaced := last.lead < last.start && strings.TrimSpace(p.lines[last.lead]) == ""
	lines = slices.Clone(p.lines[from:old[0].start])
	pairs := pairByKey
	if isList {
		pairs = pairBySimilarity
	}
	for i, pair := range pairs(old, wanted) {
		if pair.old == nil {
			blankAbove := i > 0 && (isList && spaced || !isList && indent == "")
			lines = append(lines, newLines(pair.wanted, isList, indent, blankAbove)...)
			continue
		}
		lines = append(lines, p.lines[pair.old.lead:pair.old.start]...)
		lines = append(lines, p.change(*pair.old, pair.wanted, isList, indent)...)
	}
	return append(lines, p.lines[last.end:to]...), true
}

func (p *patcher) change(old, wanted part, isItem bool, indent string) []string {
	first := p.lines[old.start]
	switch {
	case equal(old.value, wanted.value):
		return p.lines[old.start:old.end]
	case isItem: // with the dash out of the way, the first key is like any other
		p.lines[old.start] = strings.Replace(first, "-", " ", 1)
		lines, ok := p.collection(old.value, wanted.value, old.start, old.end)
		p.lines[old.start] = first
		if ok {
			i := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line + "#")[0] != '#' })
			lines[i] = indent + "-" + lines[i][len(indent)+1:]
			return lines
		}
	case !opensFlow.MatchString(first):
		if lines, ok := p.collection(old.value, wanted.value, old.start+1, old.end); ok {
			return append([]string{first}, lines...)
		}
	}
	lines := newLines(wanted, isItem, indent, false)
	if comment, found := p.comments[old.start]; found {
		before := strings.TrimSuffix(strings.TrimRight(first, " \t"), comment)
		lines[0] += before[len(strings.TrimRight(before, " \t")):] + comment
	}
	return append(p.commentsIn(old.start+1, old.end, indent), lines...)
}

// newLines writes a part that has no lines yet. Steps, and the sections of a file, are never put on one line.
func newLines(at part, isItem bool, indent string, spaced bool) (lines []string) {
	var e emitter
	if spaced && at.value != nil && at.value.Kind != setting.Scalar {
		e.WriteString("\n")
	}
	e.WriteString(indent)
	_, fits := inline(at.value)
	parts := partsOf(orEmpty(at.value))
	switch {
	case isItem && len(parts) > 0 && at.value.Kind == setting.Mapping && (!fits || len(indent) <= 2):
		e.WriteString("- ")
		e.entries(at.value, indent+"  ")
	case isItem:
		e.WriteString("-")
		e.value(at.value, indent)
	case indent == "" && len(parts) > 0:
		e.WriteString(scalar(at.key, true) + ":\n")
		for _, inner := range parts {
			e.WriteString(strings.Join(newLines(inner, at.value.Kind == setting.List, "  ", false), "\n") + "\n")
		}
	default:
		e.entries(setting.NewMapping().Set(at.key, at.value), indent)
	}
	return strings.Split(strings.TrimSuffix(e.String(), "\n"), "\n")
}

func orEmpty(n *setting.Node) *setting.Node {
	if n == nil {
		return setting.NewMapping()
	}
	return n
}

// pair is a part of the result, and the old part that it comes from, if any.
type pair struct {
	old    *part
	wanted part
}

// pairByKey keeps the old order, and puts each new key after the one that it follows among the wanted.
func pairByKey(old, wanted []part) (pairs []pair) {
	places := map[string]int{}
	for i, at := range old {
		places[at.key] = i + 1
	}
	groups, place := make([][]pair, len(old)+1), 0
	for _, at := range wanted {
		next := pair{wanted: at}
		if known := places[at.key]; known > 0 {
			next.old, place = &old[known-1], known
		}
		groups[place] = append(groups[place], next)
	}
	return slices.Concat(groups...)
}

// pairBySimilarity matches old and wanted items, in order, so that their total similarity is highest. It sets aside an
// equal start and end, and solves the rest as a longest common subsequence.
func pairBySimilarity(old, wanted []part) []pair {
	pairs := make([]pair, len(wanted))
	for i, at := range wanted {
		pairs[i].wanted = at
	}
	rest := pairs
	for len(old) > 0 && len(rest) > 0 && equal(old[0].value, rest[0].wanted.value) {
		rest[0].old = &old[0]
		old, rest = old[1:], rest[1:]
	}
	for i, j := len(old)-1, len(rest)-1; i >= 0 && j >= 0 && equal(old[i].value, rest[j].wanted.value); i, j = i-1, j-1 {
		rest[j].old = &old[i]
		old, rest = old[:i], rest[:j]
	}
	best := make([][]int32, len(old)+1)
	for i := len(old); i >= 0; i-- {
		best[i] = make([]int32, len(rest)+1)
		for j := len(rest) - 1; j >= 0 && i < len(old); j-- {
			best[i][j] = max(best[i+1][j], best[i][j+1], best[i+1][j+1]+similarity(old[i].value, rest[j].wanted.value))
		}
	}
	for i, j := 0, 0; i < len(old) && j < len(rest); {
		switch best[i][j] {
		case best[i+1][j]:
			i++
		case best[i][j+1]:
			j++
		default:
			rest[j].old = &old[i]
			i++
			j++
		}
	}
	return pairs
}

func similarity(a, b *setting.Node) (score int32) {
	if a == nil || b == nil || a.Kind != b.Kind {
		return 0
	}
	if name := a.Get("name"); equal(a, b) || name != nil && equal(name, b.Get("name")) {
		return 100
	}
	if a.Kind != setting.Mapping {
		return 1
	}
	for _, entry := range a.Entries {
		if other := b.Get(entry.Key); equal(entry.Value, other) {
			score += 3
		} else if other != nil && entry.Key != "name" && entry.Key != "from" {
			score++
		}
	}
	return score
}
