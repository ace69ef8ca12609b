package xmldoc

import (
	"slices"
	"strings"

	"github.com/antchfx/xpath"
)

// Node is the document, an element, an attribute, a text or a comment.
type Node struct {
	name string // with its prefix
	text string // an element holds its own while it has no other child, which saves a third of the nodes
	id   uint64 // the next is kept for the node of that text
	line uint32
	kind uint8 // an xpath.NodeType

	attributes                          *Node // the first, of a list that includes the declarations of namespaces
	parent, first, last, previous, next *Node
}

func (n *Node) is(kind xpath.NodeType) bool { return n.kind == uint8(kind) }

// Line returns the line of the node's element.
func (n *Node) Line() int64 { return int64(n.line) }

// Local returns a name without its prefix.
func Local(name string) string { return name[strings.IndexByte(name, ':')+1:] }

func (n *Node) isDeclaration() bool { return n.name == "xmlns" || strings.HasPrefix(n.name, "xmlns:") }

// isWithin reports whether n is outer or lies inside it.
func (n *Node) isWithin(outer *Node) bool {
	for n != nil && n != outer {
		n = n.parent
	}
	return n != nil
}

func (n *Node) root() *Node {
	for n.parent != nil {
		n = n.parent
	}
	return n
}

// makeTextNode gives an element's own text a node.
func (n *Node) makeTextNode() {
	if n.is(xpath.ElementNode) && n.text != "" {
		n.first = &Node{kind: uint8(xpath.TextNode), text: n.text, id: n.id + 1, line: n.line, parent: n}
		n.last, n.text = n.first, ""
	}
}

func (n *Node) adopt(child *Node) {
	n.makeTextNode()
	child.parent, child.previous = n, n.last
	if n.last == nil {
		n.first = child
	} else {
		n.last.next = child
	}
	n.last = child
}

func (n *Node) dropLast() {
	if n.last = n.last.previous; n.last == nil {
		n.first = nil
	} else {
		n.last.next = nil
	}
}

// joinTexts makes one text of those that stand side by side, as they do round CDATA.
func (n *Node) joinTexts() {
	for child := n.first; child != nil; child = child.next {
		if !child.is(xpath.TextNode) || child.next == nil || !child.next.is(xpath.TextNode) {
			continue
		}
		var joined strings.Builder
		after := child
		for ; after != nil && after.is(xpath.TextNode); after = after.next {
			joined.WriteString(after.text)
		}
		child.text, child.next = joined.String(), after
		if after == nil {
			n.last = child
		} else {
			after.previous = child
		}
	}
}

// Value returns all the text in the node.
func (n *Node) Value() string {
	switch {
	case n.first == nil:
		return n.text
	case n.first == n.last && n.first.is(xpath.TextNode):
		return n.first.text
	}
	return string(n.appendTexts(nil))
}

func (n *Node) appendTexts(dst []byte) []byte {
	if !n.is(xpath.CommentNode) {
		dst = append(dst, n.text...)
	}
	for child := n.first; child != nil; child = child.next {
		dst = child.appendTexts(dst)
	}
	return dst
}

// Markup returns an element as XML, with the namespaces that are declared above it. Of anything else it is the Value.
func (n *Node) Markup() string {
	if !n.is(xpath.ElementNode) {
		return n.Value()
	}
	var declared []*Node
	for outer := n; outer != nil; outer = outer.parent {
		for a := outer.attributes; a != nil; a = a.next {
			if a.isDeclaration() && !slices.ContainsFunc(declared, func(inner *Node) bool { return inner.name == a.name }) {
				declared = append(declared, a)
			}
		}
	}
	return string(n.appendMarkup(nil, slices.DeleteFunc(declared, func(a *Node) bool { return a.parent == n })))
}

func (n *Node) appendMarkup(dst []byte, inherited []*Node) []byte {
	switch xpath.NodeType(n.kind) {
	case xpath.TextNode:
		return AppendText(dst, n.text, false, nil)
	case xpath.CommentNode:
		return append(dst, "<!--"+n.text+"-->"...)
	case xpath.AttributeNode:
		return append(AppendText(append(dst, " "+n.name+`="`...), n.text, true, nil), '"')
	}
	dst = append(dst, "<"+n.name...)
	for a := n.attributes; a != nil; a = a.next {
		dst = a.appendMarkup(dst, nil)
	}
	for _, a := range inherited {
		dst = a.appendMarkup(dst, nil)
	}
	if n.first == nil && n.text == "" {
		return append(dst, "/>"...)
	}
	dst = AppendText(append(dst, '>'), n.text, false, nil)
	for child := n.first; child != nil; child = child.next {
		dst = child.appendMarkup(dst, nil)
	}
	return append(dst, "</"+n.name+">"...)
}
