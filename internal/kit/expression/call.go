package expression

import (
	"maps"
	"slices"
	"time"

	"github.com/expr-lang/expr/ast"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/suggest"
	"gooseneck/internal/base/value"
)

func (c *compiler) call(name string, arguments []ast.Node) Term {
	if name == "duration" {
		return c.Fail("duration is used as in now() - duration('24h')")
	} else if _, known := library()[name]; !known {
		return c.Fail("there is no function %s; %s", name, suggest.Hint(name, slices.Sorted(maps.Keys(library()))))
	}
	terms := make([]Term, len(arguments))
	for i, argument := range arguments {
		terms[i] = c.term(argument)
	}
	return c.Call(name, terms...)
}

// arithmetic refuses at once a part that has no field in it and fails.
func (c *compiler) arithmetic(op string, left, right Term) Term {
	result := c.Arithmetic(op, left, right)
	if c.err == nil && left.IsConstant() && right.IsConstant() {
		if _, faults := result.Eval(batch.New(1)); faults != nil {
			return c.Fail("%w", faults[0].Err)
		}
	}
	return result
}

// shift adds a duration to a time, or takes one from it.
func (c *compiler) shift(at Term, op string, by ast.Node) Term {
	var text *ast.StringNode
	if call, ok := by.(*ast.BuiltinNode); ok && call.Name == "duration" && len(call.Arguments) == 1 {
		text, _ = call.Arguments[0].(*ast.StringNode)
	}
	if text == nil || op != "+" && op != "-" {
		return c.Fail("%s is a time, which takes only + or - and a duration, as in now() - duration('24h')", at.Field.Name)
	}
	length, err := time.ParseDuration(text.Value)
	if err != nil {
		return c.Fail("%s is not a duration, such as 90m or 720h", value.Quote(text.Value))
	}
	if op == "-" {
		length = -length
	}
	clock, err := at.Field.Clock()
	if err != nil {
		return c.Fail("%w", err)
	}
	if length%(24*time.Hour) != 0 {
		at = withTimeOfDay(at)
	}
	return c.Apply(at, value.Timestamp, batch.Each(func(v value.Instant) (value.Instant, error) {
		return clock.Add(v, 0, int64(length)), nil
	}))
}
