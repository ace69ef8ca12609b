package xmldoc

import (
	"context"
	"errors"
)

// A path with several // reaches the same nodes again and again, so that its work grows as a power of the document's
// depth. The limit grows with the document, and a path that passes each node a few times stays far below it.
const (
	movesPerNode  = 200     // of one search, beyond spareMoves
	movesPerCheck = 1 << 10 // of the context
	bytesPerMove  = 64      // of text that is gathered
)

// spareMoves is a variable for tests. So many moves take some seconds.
var spareMoves int64 = 1_000_000_000

var errTooMuchWork = errors.New("it reaches the same nodes too many times in this document; use // only once, or name the levels")

// meter counts the moves of a search. The library has no way to end one, so the meter panics, and explainPanic recovers.
type meter struct {
	ctx        context.Context
	from       *Node
	left       int64
	extended   bool // by the document's size
	sinceCheck int
}

func (m *meter) start(ctx context.Context, from *Node) {
	m.ctx, m.from, m.left, m.extended = ctx, from, spareMoves, false
}

func (m *meter) spend(moves int) {
	m.left -= int64(moves)
	m.sinceCheck += moves
	if m.sinceCheck >= movesPerCheck {
		m.check()
	}
}

func (m *meter) check() {
	m.sinceCheck = 0
	if m.ctx.Err() != nil {
		panic(context.Cause(m.ctx))
	}
	if m.left < 0 && !m.extended {
		m.left = movesPerNode * m.from.root().size()
		m.extended = true
	}
	if m.left < 0 {
		panic(errTooMuchWork)
	}
}

// size counts a node and those below it.
func (n *Node) size() int64 {
	size := int64(1)
	for child := n.first; child != nil; child = child.next {
		size += child.size()
	}
	return size
}
