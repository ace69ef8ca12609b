package script

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"gooseneck/internal/base/operator"
	"gooseneck/internal/base/value"
	"gooseneck/internal/kit/expression"
)

func (t *translator) expression(node ast.Expression) operand {
	switch e := node.(type) {
	case *ast.NullLiteral:
		return operand{term: expression.Null(value.String)}
	case *ast.BooleanLiteral:
		return t.primitive(expression.Constant(e.Value))
	case *ast.StringLiteral:
		if text := e.Value.String(); hasWholeUnits(text) {
			return t.primitive(expression.Constant(text))
		}
	case *ast.NumberLiteral:
		switch number := e.Value.(type) {
		case int64:
			return t.primitive(expression.Constant(float64(number)))
		case float64:
			return t.primitive(expression.Constant(number))
		}
	case *ast.Identifier:
		return t.variable(nameOf(e))
	case *ast.ConditionalExpression:
		return t.choose(t.test(e.Test), t.expression(e.Consequent), t.expression(e.Alternate))
	case *ast.UnaryExpression:
		switch e.Operator {
		case token.NOT:
			return t.primitive(t.Not(t.test(e.Operand)))
		case token.MINUS:
			return t.operate(token.MULTIPLY, t.expression(e.Operand), t.primitive(expression.Constant(-1.0)))
		}
	case *ast.BinaryExpression:
		return t.operate(e.Operator, t.expression(e.Left), t.expression(e.Right))
	case *ast.DotExpression:
		if nameOf(&e.Identifier) == "length" {
			return t.apply(methods()["length"], 0, t.receiver(e.Left))
		}
	case *ast.BracketExpression:
		if call, ok := e.Left.(*ast.CallExpression); ok && len(call.ArgumentList) == 1 {
			return t.method(call.Callee, "[]", call.ArgumentList[0], e.Member)
		}
	case *ast.CallExpression:
		return t.call(e)
	}
	return t.decline()
}

// test translates an expression of which only the truth counts.
func (t *translator) test(node ast.Expression) term {
	if e, ok := node.(*ast.BinaryExpression); ok && connectives[e.Operator] != nil {
		left, right := t.test(e.Left), t.test(e.Right)
		return connectives[e.Operator](left, right)
	}
	v := t.expression(node)
	switch {
	case !v.mayBePrimitive || v.is(value.Timestamp):
		return t.Not(t.IsNull(v.term))
	case v.mayBeObject:
		return t.decline().term
	case v.is(value.String):
		v.term = t.Holds(v.term, func(text string) bool { return text != "" })
	case v.is(value.Number):
		v.term = expression.Pure1(func(n float64) bool { return n != 0 && !math.IsNaN(n) }).Bind(t.Binder, v.term)
	}
	return t.Coalesce(v.term, expression.Constant(false))
}

var connectives = map[token.Token]func(left, right term) term{token.LOGICAL_AND: expression.And, token.LOGICAL_OR: expression.Or}

// present gives a value that must be of one type, and not null.
func (t *translator) present(v operand, want value.Type) term {
	if !v.is(want) {
		return t.decline().term
	}
	return t.Required(v.term, errNeedsInterpreter)
}

func (t *translator) operate(op token.Token, x, y operand) operand {
	switch op {
	case token.LOGICAL_AND, token.LOGICAL_OR:
		if !x.mayBeObject && !y.mayBeObject && x.is(value.Boolean) && y.is(value.Boolean) {
			return t.primitive(connectives[op](t.present(x, value.Boolean), t.present(y, value.Boolean)))
		}
	case token.EQUAL, token.STRICT_EQUAL:
		return t.primitive(t.equal(x, y, op == token.STRICT_EQUAL))
	case token.NOT_EQUAL, token.STRICT_NOT_EQUAL:
		return t.primitive(t.Not(t.equal(x, y, op == token.STRICT_NOT_EQUAL)))
	case token.LESS, token.LESS_OR_EQUAL, token.GREATER, token.GREATER_OR_EQUAL:
		if !x.is(value.String) || !y.is(value.String) {
			return t.primitive(expression.Pure2(numberOrders[op]).Bind(t.Binder, t.number(x), t.number(y)))
		}
		return t.primitive(t.InOrder(operator.Operator(op.String()), t.Order(t.present(x, value.String), t.present(y, value.String))))
	case token.PLUS:
		if x.is(value.String) || y.is(value.String) {
			return t.primitive(t.Join(t.Required(t.text(x), errNeedsInterpreter), t.Required(t.text(y), errNeedsInterpreter)))
		}
		return t.primitive(t.Arithmetic("+", t.present(x, value.Number), t.present(y, value.Number)))
	case token.MINUS, token.MULTIPLY, token.SLASH, token.REMAINDER:
		return t.primitive(t.Arithmetic(op.String(), t.number(x), t.number(y)))
	}
	return t.decline()
}

// numberOrders are false for NaN, which the orders of package expression put above all numbers.
var numberOrders = map[token.Token]func(a, b float64) bool{
	token.LESS: func(a, b float64) bool { return a < b }, token.LESS_OR_EQUAL: func(a, b float64) bool { return a <= b },
	token.GREATER: func(a, b float64) bool { return a > b }, token.GREATER_OR_EQUAL: func(a, b float64) bool { return a >= b },
}

func (t *translator) equal(x, y operand, strictly bool) term {
	switch {
	case x.IsNull():
		return t.IsNull(y.term)
	case y.IsNull():
		return t.IsNull(x.term)
	case !areAlike(x, y), x.is(value.Timestamp), x.mayBeObject && y.mayBeObject, strictly && (x.mayBeObject || y.mayBeObject):
		return t.decline().term
	case x.is(value.Number):
		notNaN := expression.Try1(func(n float64) (float64, error) { return onlyIf(n, !math.IsNaN(n)) })
		x.term = notNaN.Bind(t.Binder, x.term)
	}
	return t.Compare("=", x.term, y.term)
}

// number gives a number, or the milliseconds of a date, that is not null.
func (t *translator) number(v operand) term {
	if v.is(value.Timestamp) {
		v = t.primitive(t.Convert(v.term, value.Integer))
	}
	return t.present(v, value.Number)
}

// text writes a value as JavaScript does, but leaves null.
func (t *translator) text(v operand) term {
	switch v.Field.Type {
	case value.String:
		return v.term
	case value.Boolean:
		return expression.Pure1(strconv.FormatBool).Bind(t.Binder, v.term)
	case value.Number:
		return expression.Try1(func(n float64) (string, error) {
			if n == 0 { // of either sign
				return "0", nil
			}
			return onlyIf(strconv.FormatFloat(n, 'f', -1, 64), math.Abs(n) >= 1e-6 && math.Abs(n) < 1e15)
		}).Bind(t.Binder, v.term)
	}
	return t.decline().term
}

// output is runtime.output.
func (t *translator) output(v operand, to value.Type) term {
	if v.is(value.Timestamp) && !v.zoneless && !t.Env.Conventions.AreKettles() {
		clock := value.ClockOf(time.Local)
		v.term = expression.Pure1(func(at value.Instant) value.Instant { return markIfAmbiguous(clock, at) }).Bind(t.Binder, v.term)
	}
	switch {
	case v.IsNull(), v.is(to), v.is(value.Timestamp) && to == value.Date, v.is(value.Number) && to == value.BigNumber:
		return t.Convert(v.term, to)
	case to == value.String:
		return t.text(v)
	case to == value.Integer && v.is(value.Number):
		return expression.Try1(func(n float64) (int64, error) { return onlyIf(int64(n), math.Abs(n) < 0x1p63) }).Bind(t.Binder, v.term)
	}
	return t.decline().term
}

func (t *translator) call(e *ast.CallExpression) operand {
	name := path(e.Callee)
	root, _, _ := strings.Cut(name, ".")
	r, known := columnFunctions()[name]
	if _, isVariable := t.variables[root]; !known || isVariable || t.own[root] {
		return t.method(e.Callee, "()", e.ArgumentList...)
	}
	if makesNullOfEmpty(name, t.Env.Conventions) {
		return t.decline()
	}
	kettles, isKettles := pureFunctions()[name]
	args := t.operands(e.ArgumentList)
	movesZoneless := name == "dateAdd" && len(args) > 0 && args[0].zoneless
	if movesZoneless {
		args[0].Field.Holds = value.WallClocks
	}
	result := t.apply(r, kettles.least, args...)
	if movesZoneless {
		result.term = t.Apply(result.term, value.Timestamp, onlyInstants)
		result.zoneless = true
	}
	if isKettles && kettles.ifNull != nil {
		return t.primitive(t.Coalesce(result.term, constantOf(kettles.ifNull)))
	}
	return result
}

func constantOf(v any) term {
	switch v := v.(type) {
	case bool:
		return expression.Constant(v)
	case int:
		return expression.Constant(float64(v))
	}
	return expression.Constant(v.(float64))
}

// method translates a call of one, whose name the suffix completes.
func (t *translator) method(callee ast.Expression, suffix string, args ...ast.Expression) operand {
	dot, ok := callee.(*ast.DotExpression)
	if !ok {
		return t.decline()
	}
	if r, known := methods()[nameOf(&dot.Identifier)+suffix]; known {
		return t.apply(r, 0, append([]operand{t.receiver(dot.Left)}, t.operands(args)...)...)
	} else if suffix == "()" {
		return t.patternMethod(dot, args)
	}
	return t.decline()
}

// receiver is what has the method, which is never made a text.
func (t *translator) receiver(node ast.Expression) operand {
	if v := t.expression(node); v.is(value.String) || v.is(value.Timestamp) {
		return v
	}
	return t.decline()
}

func (t *translator) operands(list []ast.Expression) (all []operand) {
	for _, e := range list {
		all = append(all, t.expression(e))
	}
	return all
}

// apply binds a routine, of whose arguments the first so many may be null.
func (t *translator) apply(r columnFunction, nullable int, args ...operand) operand {
	if r.Check("", len(args)) != nil || t.Err() != nil {
		return t.decline()
	}
	terms := make([]term, len(args))
	for i, arg := range args {
		terms[i] = t.argument(r.takes[i], arg)
		if i >= nullable {
			terms[i] = t.Required(terms[i], errNeedsInterpreter)
		}
	}
	if t.Err() != nil {
		return t.decline()
	}
	return t.primitive(r.Bind(t.Binder, terms...))
}

func (t *translator) argument(kind byte, v operand) term {
	switch _, isConstant := expression.TextOf(v.term); {
	case kind == 't':
		return t.text(v)
	case kind == 'w' && v.is(value.Number):
		return expression.Try1(func(n float64) (int64, error) {
			return onlyIf(int64(n), n == math.Trunc(n) && math.Abs(n) < 1<<31)
		}).Bind(t.Binder, v.term)
	case kind == 'n' && v.is(value.Number), kind == 'd' && v.is(value.Timestamp), kind == 'c' && isConstant:
		return v.term
	}
	return t.decline().term
}
