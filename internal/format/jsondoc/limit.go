package jsondoc

import (
	"context"
	"errors"
	"math"
	"regexp"
	"strings"
	"sync"
)

// A path with several .. or unions reaches the same values again and again, so that its work grows as a power of the
// document's depth. The limits grow with the document, and a path that passes each value a few times stays far below them.
const (
	spareValues, valuesPerNode = 100_000, 2      // that a path selects
	spareSteps, stepsPerNode   = 10_000_000, 200 // values that one search looks at
	stepsPerCheck              = 1 << 10         // of the context
)

var errTooMuchWork = errors.New("a JSONPath reaches the same values too many times in this document; use .. only once, or name the levels")

// meter counts the work of a search, and holds the error that ends it.
type meter struct {
	ctx             context.Context
	err             error
	maxValues       int
	steps, maxSteps int
	stepsSinceCheck int
}

func (m *meter) start(ctx context.Context, d *Document) {
	m.ctx, m.err = ctx, nil
	m.maxValues = spareValues + valuesPerNode*len(d.nodes)
	m.maxSteps = spareSteps + stepsPerNode*len(d.nodes)
}

// spend counts steps, and reports whether a search that has selected so many values may go on.
func (m *meter) spend(steps, values int) bool {
	m.steps += steps
	m.stepsSinceCheck += steps
	if m.steps > m.maxSteps || values > m.maxValues {
		m.err = errTooMuchWork
	} else if m.stepsSinceCheck > stepsPerCheck && m.err == nil {
		m.stepsSinceCheck, m.err = 0, context.Cause(m.ctx)
	}
	return m.err == nil
}

// filterCost describes the paths inside a filter. The library follows those and cannot be stopped, so their work is
// estimated beforehand, from above.
type filterCost struct {
	descents  int     // the most .. in one of them
	unions    float64 // the product of the sizes of their unions
	rootLoops int     // how many filters inside it go through the whole document again
}

var (
	quotedText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'(\\.|[^'\\])*'|"(\\.|[^"\\])*"`) })
	union      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[^\[\]()]*]`) })
)

func costOfFilter(text string) filterCost {
	text = quotedText().ReplaceAllString(text, "''")
	cost := filterCost{descents: strings.Count(text, ".."), unions: 1}
	nested := strings.Count(text, "?") - 1
	if nested <= 0 { // then its paths stand side by side
		cost.descents = 0
		for path := range strings.SplitSeq(strings.ReplaceAll(text, "$", "@"), "@") {
			cost.descents = max(cost.descents, strings.Count(path, ".."))
		}
	}
	for _, brackets := range union().FindAllString(text, -1) {
		cost.unions *= float64(1 + strings.Count(brackets, ","))
	}
	if roots := strings.Count(text, "$"); roots > 0 && (nested > 0 || cost.descents > 1 || cost.unions > 1) {
		cost.rootLoops = max(1, min(roots, nested))
	}
	return cost
}

// steps estimates the work of testing one value.
func (c filterCost) steps(d *Document, item Node) int {
	steps := float64(d.nodes[item].next - item)
	if c.rootLoops > 0 {
		item = Root
		steps += math.Pow(float64(len(d.nodes)), float64(c.rootLoops))
	}
	if c.descents > 1 {
		steps *= math.Pow(float64(d.depth(item)), float64(c.descents-1))
	}
	return int(min(steps*c.unions, 1<<50))
}

// depth returns how many levels a value has, itself included.
func (d *Document) depth(n Node) int {
	deepest := 0
	for child := n + 1; child < d.nodes[n].next; child = d.nodes[child].next {
		deepest = max(deepest, d.depth(child))
	}
	return deepest + 1
}
