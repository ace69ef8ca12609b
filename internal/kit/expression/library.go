package expression

import (
	"maps"
	"sync"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

// library holds the functions of free expressions, by name.
var library func() map[string]Function

func init() { // since some of them refer back to it
	library = sync.OnceValue(func() map[string]Function {
		all := generalFunctions()
		for _, family := range []map[string]Function{textFunctions(), numberFunctions(), timeFunctions()} {
			maps.Copy(all, family)
		}
		return all
	})
}

// Named returns one of the functions of free expressions.
func Named(name string) Function { return library()[name] }

// Call applies one of the functions of free expressions.
func (b *Binder) Call(name string, args ...Term) Term { return Named(name).Call(b, name, args...) }

func generalFunctions() map[string]Function {
	return map[string]Function{
		"string": converting(value.String), "int": converting(value.Integer), "float": converting(value.Number),
		"decimal": converting(value.BigNumber), "date": converting(value.Timestamp), "bool": converting(value.Boolean),
		"xor":    Pure2(func(a, b bool) bool { return a != b }),
		"nullIf": Of(2, func(b *Binder, args ...Term) Term { return b.NullIf(args[0], args[1]) }),
	}
}

// converting returns the function of a value and, if it is to be read or written by one, a mask.
func converting(to value.Type) Function {
	return Function{1, 2, func(b *Binder, args ...Term) Term {
		t := args[0]
		switch {
		case len(args) > 1:
			mask, ok := TextOf(args[1])
			if !ok || (t.Field.Type == value.String) == (to == value.String) {
				return b.Fail("a mask is a constant in quotes, for converting from or to text")
			}
			t.Field.Mask = mask
		case to == value.String:
			return b.PlainText(t)
		case to == value.Integer && t.Field.Type == value.Number: // so that the fraction is cut off, as in expr, not rounded
			t = b.Convert(t, value.BigNumber)
		}
		if t.Field.Type == value.String && to.IsTime() {
			t.Field.Format = b.Env.Conventions.AsRead(value.Field{Type: to, Format: t.Field.Format}).Format
		}
		t.Field.Strict = b.Env.Conventions.ReadsStrictly(to)
		t = b.Convert(t, to)
		t.Field.Format = value.Format{Precision: -1, TimeZone: t.Field.TimeZone, Holds: t.Field.Holds}
		return t
	}}
}

// NullIf gives null where two terms are equal, and else the first.
func (b *Binder) NullIf(t, unwanted Term) Term {
	return b.Let(t, func(t Term) Term { return b.Choose(b.Compare("=", t, unwanted), Null(t.Field.Type), t) })
}

// Let binds what uses a term more than once, so that the term is still evaluated only once. Its values travel as one
// more column, with a mark that tells it from those of other Lets.
func (b *Binder) Let(t Term, body func(t Term) Term) Term {
	if t.IsConstant() {
		return body(t)
	}
	mark := new(byte)
	inner := body(Term{Field: t.Field, Eval: func(in *batch.Batch) (batch.Column, []batch.Fault) {
		for i := len(in.Columns) - 1; ; i-- {
			if held, ok := in.Columns[i].(heldColumn); ok && held.mark == mark {
				return held.Column, nil
			}
		}
	}})
	return Term{Field: inner.Field, Eval: func(in *batch.Batch) (batch.Column, []batch.Fault) {
		column, faults := t.Eval(in)
		column, more := inner.Eval(in.Append(heldColumn{column, mark}))
		return column, append(faults, more...)
	}}
}

type heldColumn struct {
	batch.Column
	mark *byte
}
