package script

import (
	"errors"
	"slices"

	"github.com/dop251/goja"
)

// defineForEach adds the function that gives what a rewritten "for each" visits.
func (r *runtime) defineForEach() {
	ofArrays := r.vm.NewArray().Prototype()
	ofObjects := r.vm.NewObject().Prototype()
	r.define(valuesName, native(func(c call) any {
		switch java := unwrap(c.arg(0)).(type) {
		case nil:
		case *list:
			return slices.Clone(java.items)
		default:
			return errors.New("for each cannot go through this Java object; give it an array")
		}
		if isAbsent(c.arg(0)) {
			return []any{}
		}
		object := c.arg(0).ToObject(r.vm)
		keys := object.Keys()
		for from := object.Prototype(); from != nil && from != ofArrays && from != ofObjects; from = from.Prototype() {
			keys = append(keys, slices.DeleteFunc(from.Keys(), func(key string) bool { return slices.Contains(keys, key) })...)
		}
		return r.vm.NewDynamicArray(&properties{object: object, keys: keys})
	}))
}

// properties shows an object's values as an array, for one pass in order. As in Rhino, the keys are those that the
// object had at the start, and each value is read when the loop reaches it.
type properties struct {
	object  *goja.Object
	keys    []string // those that the loop has not reached
	visited int
	next    goja.Value
}

// Len, which the loop asks before each item, looks for the next property that has not been deleted.
func (p *properties) Len() int {
	for p.next == nil && len(p.keys) > 0 {
		p.next = p.object.Get(p.keys[0])
		p.keys = p.keys[1:]
	}
	if p.next == nil {
		return p.visited
	}
	return p.visited + 1
}

func (p *properties) Get(int) goja.Value {
	item := p.next
	p.next = nil
	p.visited++
	return item
}

func (*properties) Set(int, goja.Value) bool { return false }
func (*properties) SetLen(int) bool          { return false }
