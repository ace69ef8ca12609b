package script

import (
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"gooseneck/internal/base/value"
)

// builtinMethod is one of JavaScript's own.
type builtinMethod = func(goja.FunctionCall) goja.Value

// limitTexts holds to value.MaxText the methods of JavaScript that can make a huge text in one call. Lengths count code units.
func (r *runtime) limitTexts() {
	texts := r.vm.ToValue("").ToObject(r.vm).Prototype()
	arrays := r.vm.NewArray().Prototype()
	checkFirst(texts, "repeat", func(c goja.FunctionCall) { r.checkLength(0, lengthOf(c.This)*c.Argument(0).ToFloat()) })
	for _, name := range []string{"padStart", "padEnd"} {
		checkFirst(texts, name, func(c goja.FunctionCall) { r.checkLength(0, c.Argument(0).ToFloat()) })
	}
	checkFirst(texts, "concat", func(c goja.FunctionCall) {
		length := lengthOf(c.This)
		for _, part := range c.Arguments {
			length += lengthOf(part)
		}
		r.checkLength(lengthOf(c.This), length)
	})
	checkFirst(arrays, "join", r.checkJoin)
	for _, name := range []string{"replace", "replaceAll"} {
		replace := texts.Get(name).Export().(builtinMethod)
		setMethod(texts, name, func(c goja.FunctionCall) goja.Value { return replace(r.limitReplacement(replace, c)) })
	}
}

// checkFirst puts in front of a method a check, which may throw.
func checkFirst(prototype *goja.Object, name string, check func(goja.FunctionCall)) {
	method := prototype.Get(name).Export().(builtinMethod)
	setMethod(prototype, name, func(c goja.FunctionCall) goja.Value {
		check(c)
		return method(c)
	})
}

func setMethod(prototype *goja.Object, name string, method builtinMethod) {
	_ = prototype.Set(name, method) // the property is writable, and stays hidden from for-in
}

func (r *runtime) checkLength(from, to float64) {
	if to > value.MaxText && to > from {
		r.throw(value.ErrTooLong)
	}
}

// lengthOf gives the length of a text, and 0 for any other value. It runs none of the script's code.
func lengthOf(v goja.Value) float64 {
	switch v := v.(type) {
	case goja.String:
		return float64(v.Length())
	case *goja.Object:
		if v.ClassName() == "String" {
			return v.Get("length").ToFloat()
		}
		if text, ok := unwrap(v).(javaString); ok {
			return float64(len(text))
		}
	}
	return 0
}

func (r *runtime) checkJoin(c goja.FunctionCall) {
	array, ok := c.This.(*goja.Object)
	if !ok || array.Get("length") == nil {
		return
	}
	items := array.Get("length").ToFloat()
	length := items * max(1, lengthOf(c.Argument(0)))
	for i := 0; float64(i) < items && length <= value.MaxText; i++ {
		length += lengthOf(array.Get(strconv.Itoa(i)))
	}
	if items > 1 {
		r.checkLength(0, length)
	}
}

// limitReplacement checks a call of replace, and returns the call to make. What a function gives for each match is added
// up as it comes. For a text, the matches are counted first, unless even one at every place would stay within the limit.
func (r *runtime) limitReplacement(replace builtinMethod, c goja.FunctionCall) goja.FunctionCall {
	with, before := c.Argument(1), lengthOf(c.This)
	if _, isFunction := goja.AssertFunction(with); isFunction {
		function, isPlain := with.Export().(builtinMethod)
		if !isPlain {
			return c
		}
		return r.counting(c, func(match goja.FunctionCall) (goja.Value, float64) {
			text := function(match)
			return text, lengthOf(text)
		})
	}
	size := lengthOf(with)
	if size*(before+1)*(before+1) <= value.MaxText {
		return c
	}
	// $` and $' stand for much of the text, and any other $ for at most the match.
	template := with.String()
	sides := float64(strings.Count(template, "$`") + strings.Count(template, "$'"))
	groups := float64(strings.Count(template, "$")) - sides
	if (before+1)*(1+size+sides*before+groups) > value.MaxText {
		nothing := r.vm.ToValue("")
		replace(r.counting(c, func(match goja.FunctionCall) (goja.Value, float64) {
			return nothing, size + sides*before + groups*lengthOf(match.Argument(0))
		}))
	}
	return c
}

// counting returns a call of replace in which each match goes to a function. That gives a text, and the length to count for it.
func (r *runtime) counting(c goja.FunctionCall, replacement func(match goja.FunctionCall) (goja.Value, float64)) goja.FunctionCall {
	before := lengthOf(c.This)
	length := before
	c.Arguments = []goja.Value{c.Argument(0), r.vm.ToValue(func(match goja.FunctionCall) goja.Value {
		text, added := replacement(match)
		length += added - lengthOf(match.Argument(0))
		r.checkLength(before, length)
		return text
	})}
	return c
}
