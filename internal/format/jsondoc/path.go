package jsondoc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"gooseneck/internal/base/lazy"
)

// Path is a compiled JSONPath. It is safe for concurrent use.
type Path struct {
	segments []segment
	deep     bool
}

type segment struct {
	selectors []spec.Selector
	deep      bool // it applies at every depth
	usesRoot  bool // a filter of it may refer to $
	cost      filterCost
}

// Member returns the path of one member of an object.
func Member(name string) *Path {
	return &Path{segments: []segment{{selectors: []spec.Selector{spec.Name(name)}}}}
}

// Compile reads a path of RFC 9535. As in Kettle, the leading $ may be left out, a dot may stand before a bracket,
// and a name after a dot is all that comes before the next dot or bracket.
func Compile(text string) (*Path, error) {
	rest := strings.TrimSpace(text)
	if rest != "" && (rest[0] == '$' || rest[0] == '@') {
		rest = rest[1:]
	}
	p := new(Path)
	for rest != "" {
		var s segment
		var err error
		if rest, s.deep = strings.CutPrefix(rest, ".."); !s.deep {
			rest = strings.TrimPrefix(rest, ".")
		}
		if rest, err = s.scan(rest); err != nil {
			return nil, fmt.Errorf("%q is not a JSONPath that can be used: %w", text, err)
		}
		p.segments = append(p.segments, s)
		p.deep = p.deep || s.deep
	}
	return p, nil
}

// scan reads the selectors at the start of text, and returns what follows them.
func (s *segment) scan(text string) (rest string, err error) {
	end := strings.IndexAny(text+".", ".[")
	switch name := text[:end]; {
	case strings.HasSuffix(name, "()"):
		return "", fmt.Errorf("the function %s is not supported; read the values, and group them", name)
	case name == "*":
		s.selectors = []spec.Selector{spec.Wildcard()}
		return text[end:], nil
	case name != "":
		s.selectors = []spec.Selector{spec.Name(name)}
		return text[end:], nil
	}
	// The brackets end at the first ] up to which they can be read.
	err = errors.New("a name or a closing bracket is missing")
	for end, c := range text {
		if c != ']' {
			continue
		}
		var parsed *jsonpath.Path
		if parsed, err = jsonpath.Parse("$" + text[:end+1]); err == nil {
			s.selectors, s.usesRoot = parsed.Query().Segments()[0].Selectors(), strings.Contains(text[:end], "$")
			s.cost = costOfFilter(text[:end])
			return text[end+1:], checkNumbers(text[:end])
		}
	}
	return "", err
}

var word = lazy.Regexp(`[\w.]+`)

// checkNumbers refuses a filter with an integer that equals its neighbours as a float, which is how filters compare.
func checkNumbers(filter string) error {
	for _, token := range word().FindAllString(quotedText().ReplaceAllString(filter, ""), -1) {
		if n, err := strconv.ParseUint(token, 10, 64); err == nil && n >= 1<<53 {
			return fmt.Errorf("a filter cannot tell %s from the numbers next to it; read that value as a field, and filter the rows", token)
		}
	}
	return nil
}

// Finder selects values, and keeps its memory from one search to the next.
type Finder struct {
	// KeepPlaces gives Missing for a member that an object lacks, and for what would be below it. The values of
	// several paths through one array then stay side by side.
	KeepPlaces  bool
	meter       meter
	from, items []Node
	root        Node // what $ stands for in a filter
	decodedRoot any  // nil until a filter needs it
}

// Find returns the values that p selects below root. It reuses the memory of dst.
func (f *Finder) Find(ctx context.Context, dst []Node, d *Document, root Node, p *Path) ([]Node, error) {
	f.start(ctx, d, root)
	dst = f.findFrom(dst, d, root, p)
	return dst, f.meter.err
}

func (f *Finder) start(ctx context.Context, d *Document, root Node) {
	f.root, f.decodedRoot = root, nil
	f.meter.start(ctx, d)
}

// findFrom selects nothing once the meter has an error.
func (f *Finder) findFrom(dst []Node, d *Document, start Node, p *Path) []Node {
	dst = append(dst[:0], start)
	f.meter.steps = 0
	isList := false // some segment so far can select several values
	for i, s := range p.segments {
		f.from = append(f.from[:0], dst...)
		dst = dst[:0]
		isLast := i == len(p.segments)-1
		isSingle := s.isSingle()
		holdsPlace := f.KeepPlaces && isList && isSingle && !p.deep
		if s.usesRoot && f.decodedRoot == nil {
			f.decodedRoot = d.decoded(f.root)
		}
		for _, parent := range f.from {
			before, end := len(dst), parent+1
			if s.deep && parent != Missing {
				end = d.nodes[parent].next
			}
			for n := max(parent, Root); n < end; n++ {
				for _, selector := range s.selectors {
					if _, isFilter := selector.(*spec.FilterSelector); isFilter && s.deep && d.IsArray(n) {
						continue // the loop reaches each of its objects anyway
					}
					dst = f.selectIn(dst, d, n, selector, f.KeepPlaces && isLast, s.cost)
					if !f.meter.spend(1, len(dst)) {
						return dst[:0]
					}
				}
			}
			if holdsPlace && len(dst) == before {
				dst = append(dst, Missing)
			}
		}
		isList = isList || !isSingle
	}
	return dst
}

// IsSingle reports whether the path never selects more than one value.
func (p *Path) IsSingle() bool {
	return !slices.ContainsFunc(p.segments, func(s segment) bool { return !s.isSingle() })
}

func (s segment) isSingle() bool {
	switch s.selectors[0].(type) {
	case spec.Name, spec.Index:
		return len(s.selectors) == 1 && !s.deep
	}
	return false
}

func (f *Finder) selectIn(dst []Node, d *Document, n Node, selector spec.Selector, keepMissing bool, cost filterCost) []Node {
	if name, ok := selector.(spec.Name); ok {
		if d.kind(n) != '{' {
			return dst
		} else if member := d.member(n, string(name)); member != Missing || keepMissing {
			return append(dst, member)
		}
		return dst
	}
	f.items = d.Children(f.items[:0], n)
	switch selector := selector.(type) {
	case spec.Index:
		i := int(selector)
		if i < 0 {
			i += len(f.items)
		}
		if d.IsArray(n) && i >= 0 && i < len(f.items) {
			dst = append(dst, f.items[i])
		}
	case spec.SliceSelector:
		lower, upper := selector.Bounds(len(f.items))
		for i := lower; d.IsArray(n) && selector.Step() > 0 && i < upper; i += selector.Step() {
			dst = append(dst, f.items[i])
		}
		for i := upper; d.IsArray(n) && selector.Step() < 0 && i > lower; i += selector.Step() {
			dst = append(dst, f.items[i])
		}
	case *spec.FilterSelector:
		if d.kind(n) == '{' { // as in Kettle, a filter tests the object itself, not its members
			f.items = append(f.items[:0], n)
		}
		for _, item := range f.items {
			if f.meter.ctx.Err() != nil || !f.meter.spend(cost.steps(d, item), 0) {
				f.meter.err = cmp.Or(f.meter.err, context.Cause(f.meter.ctx))
				break
			}
			if selector.Eval(d.decoded(item), f.decodedRoot) {
				dst = append(dst, item)
			}
		}
	default:
		dst = append(dst, f.items...)
	}
	return dst
}
