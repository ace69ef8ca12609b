package xmldoc

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/antchfx/xpath"
)

// Path is a compiled XPath. It keeps state, so no two goroutines can share one.
type Path struct {
	expr        *xpath.Expr
	meter       meter
	staysInside bool // the node from which it starts
	// countsSiblings is set if it may call last().
	countsSiblings bool

	// Nearly every field's path is plain: it goes up or to the root, and then down by names. The library allocates for
	// each step of each search, so those are followed here.
	isPlain, fromRoot bool
	up                int
	down              []string

	part, from, found *Node // the last search, which many rows repeat if it goes up
}

// mayLeave matches what can look beyond a node: its parent, an axis, its position, or a slash that follows no step.
var mayLeave = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\.\.|::|position|(^|[^\w.\]/])/|\b(and|or|div|mod)/`)
})

// Compile reads an expression of XPath 1.0.
func Compile(text string) (_ *Path, err error) {
	p := &Path{staysInside: !mayLeave().MatchString(text), countsSiblings: strings.Contains(text, "last")}
	if p.expr, err = xpath.Compile(text); err != nil {
		return nil, fmt.Errorf("%q is not an XPath: %w", text, err)
	}
	text, p.fromRoot = strings.CutPrefix(text, "/")
	p.down = slices.DeleteFunc(strings.Split(text, "/"), func(step string) bool { return step == "." })
	for len(p.down) > 0 && p.down[0] == ".." {
		p.up, p.down = p.up+1, p.down[1:]
	}
	p.isPlain = !slices.ContainsFunc(p.down, func(step string) bool {
		return CheckName(strings.TrimPrefix(step, "@")) != nil || strings.Count(step, ":") > 1
	})
	return p, nil
}

// StreamAt returns the longest Options.StreamAt under which a loop selects what it would in the whole document, and so do
// the paths from its nodes, even with DropOthers. It is nil if only the whole will do.
func StreamAt(loop *Path, paths []*Path) []string {
	if !loop.isPlain || !loop.fromRoot || loop.up > 0 || slices.ContainsFunc(loop.down, isAttributeStep) {
		return nil
	}
	depth := len(loop.down)
	for _, p := range paths {
		switch {
		case p == nil || p.fromRoot:
			return nil
		case !p.isPlain && (!p.staysInside || p.countsSiblings):
			return nil
		case p.isPlain && (len(p.down) == 0 || !isAttributeStep(p.down[0])): // an open element has its attributes already
			depth = min(depth, len(loop.down)-p.up)
		}
	}
	if depth < 2 {
		return nil
	}
	return loop.down[:depth]
}

func isAttributeStep(step string) bool { return strings.HasPrefix(step, "@") }

// Each visits the nodes within part that the path selects from the root.
func (p *Path) Each(ctx context.Context, part *Node, visit func(*Node) error) error {
	p.meter.start(ctx, part)
	nodes := p.expr.Select(&cursor{Node: part.root(), meter: &p.meter})
	for {
		n, err := next(nodes)
		if n == nil {
			return err
		} else if !n.isWithin(part) {
			continue
		}
		if err := visit(n); err != nil {
			return err
		}
	}
}

// Evaluate gives a float64, a string, a bool, or the first *Node that the path selects from at, which may be nil.
// The part is what Read is visiting.
func (p *Path) Evaluate(ctx context.Context, part, at *Node) (result any, err error) {
	if p.isPlain {
		return p.follow(part, at), nil
	}
	defer explainPanic(&err)
	p.meter.start(ctx, at)
	start := &cursor{Node: at, meter: &p.meter}
	if p.staysInside {
		start.floor = at.id
	}
	result = p.expr.Evaluate(start)
	if nodes, ok := result.(*xpath.NodeIterator); ok {
		return next(nodes)
	}
	return result, nil
}

func next(nodes *xpath.NodeIterator) (n *Node, err error) {
	defer explainPanic(&err)
	if nodes.MoveNext() {
		n = nodes.Current().(*cursor).Node
	}
	return n, nil
}

// explainPanic is deferred, since a panic is how the library reports a function's bad argument, and how the meter ends a search.
func explainPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("an XPath cannot be worked out: %v", cause)
	}
}

func (p *Path) follow(part, from *Node) *Node {
	if p.fromRoot {
		from = from.root()
	}
	for range p.up {
		if from = from.parent; from == nil {
			return nil
		}
	}
	if part != p.part || from != p.from {
		p.part, p.from, p.found = part, from, from.below(p.down)
	}
	return p.found
}

func (n *Node) below(steps []string) *Node {
	if len(steps) == 0 {
		return n
	}
	name, isAttribute := strings.CutPrefix(steps[0], "@")
	child := n.first
	if isAttribute {
		child = n.attributes
	}
	for ; child != nil; child = child.next {
		if child.name != name || isAttribute && child.isDeclaration() {
			continue
		} else if found := child.below(steps[1:]); found != nil {
			return found
		}
	}
	return nil
}
