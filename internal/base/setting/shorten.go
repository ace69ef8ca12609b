package setting

import (
	"fmt"
	"reflect"
	"sync"
)

// Visit calls visit for each scalar of n, with the setting of a value like sample that it belongs to.
func Visit(n *Node, sample any, visit func(p *Property, scalar *Node)) {
	// Errors are ignored here, and reported when n is decoded for use.
	_ = Decode(n, reflect.New(ShapeOf(sample).Type).Interface(), func(p *Property, scalar *Node) (string, bool) {
		visit(p, scalar)
		return scalar.Text, false
	})
}

// Shorten returns the briefest tree that gives a value like sample the same settings as n does: defaults are left
// out, and a mapping with only its short setting becomes that.
func Shorten(n *Node, sample any) *Node { return shorten(n, ShapeOf(sample)) }

func shorten(n *Node, shape *Shape) *Node {
	if n == nil || n.Kind == Scalar || shape.Form == FormAny {
		return n
	}
	out := &Node{Kind: n.Kind}
	if shape.Form == FormList && n.Kind != List || shape.Form == FormObject && n.Kind == List {
		return n // a short form already
	}
	for _, item := range n.Items {
		out.Items = append(out.Items, shortenPart(item, shape.Item))
	}
	for _, entry := range n.Entries {
		if p := shape.Property(entry.Key); p == nil {
			out.Set(entry.Key, shortenPart(entry.Value, shape.Item))
		} else if part := shorten(entry.Value, p.Shape); p.Required || !isDefault(shape, p.Key, part) {
			out.Set(entry.Key, part)
		}
	}
	if short := shape.Short(); short != nil && len(out.Entries) == 1 && out.Entries[0].Key == short.Key {
		if lone := out.Entries[0].Value; lone != nil && lone.Kind != Mapping {
			return lone
		}
	}
	return out
}

func shortenPart(n *Node, shape *Shape) *Node {
	if shape == nil {
		return n
	}
	return shorten(n, shape)
}

type defaultKey struct {
	shape     *Shape
	key, text string
	kind      Kind
}

// defaultCache holds isDefault's answers for short texts, which recur in every field of every file.
var defaultCache sync.Map

// isDefault decodes an object with and without one setting, so that the answer cannot disagree with Decode.
func isDefault(shape *Shape, key string, n *Node) bool {
	const longest = 32
	if n == nil {
		return true
	}
	if len(n.Items)+len(n.Entries) > 0 || len(n.Text) > longest {
		return false
	}
	t := defaultKey{shape, key, n.Text, n.Kind}
	answer, known := defaultCache.Load(t)
	if !known {
		with := reflect.New(shape.Type).Interface()
		without := reflect.New(shape.Type).Interface()
		errWith := Decode(NewMapping().Set(key, n), with, Verbatim)
		errWithout := Decode(nil, without, Verbatim)
		answer = reflect.DeepEqual(with, without) && fmt.Sprint(errWith) == fmt.Sprint(errWithout)
		defaultCache.Store(t, answer)
	}
	return answer.(bool)
}
