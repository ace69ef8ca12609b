package script

import (
	"context"
	"errors"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/kit/expression"
)

type term = expression.Term

// translation is a stateless script, compiled into terms that work on whole columns. That is many times as fast as
// the interpreter. It covers
// assignments, if, and the common operators and functions, in their ordinary cases only. A row that meets any other
// case, such as a null in a sum or a text that does not parse, has a fault, and is left to the interpreter.
type translation struct {
	lines   []line
	isKept  term         // false for a row that is skipped
	outputs map[int]term // by their places in the outgoing fields
}

// line is one step of a translation, and adds a column. Its faults count only in the rows that reach it.
type line struct{ value, reached term }

// rowStatus says whether a translation passed a row on, skipped it, or left it to the interpreter.
type rowStatus uint8

const (
	passed rowStatus = iota
	skipped
	needsInterpreter
)

var errNeedsInterpreter = errors.New("the case is left to the interpreter")

// run returns the outgoing columns, with nil for those that only pass through.
func (t *translation) run(ctx context.Context, in *batch.Batch, width int) (outputs []batch.Column, rowStatuses []rowStatus) {
	work, rowStatuses := in.Append(), make([]rowStatus, in.Len)
	marks := func(of term) []bool {
		column, _ := of.Eval(work)
		return column.(*batch.Booleans).Values
	}
	for _, l := range t.lines {
		column, faults := l.value.Until(ctx).Eval(work)
		work.Columns = append(work.Columns, column)
		reached := marks(l.reached)
		for _, f := range faults {
			if reached[f.Row] {
				rowStatuses[f.Row] = needsInterpreter
			}
		}
	}
	for row, isKept := range marks(t.isKept) {
		if !isKept {
			rowStatuses[row] = max(rowStatuses[row], skipped)
		}
	}
	outputs = make([]batch.Column, width)
	for at, output := range t.outputs {
		outputs[at], _ = output.Eval(work)
	}
	return outputs, rowStatuses
}

// operand is a value of the script: null, or a String, a Number, a Boolean or a Timestamp.
type operand struct {
	term
	// A field's value is an object, and one that is worked out is primitive. After a choice it may be either.
	mayBeObject, mayBePrimitive bool
	zoneless                    bool // see javaDate
}

func (o operand) is(t value.Type) bool { return o.Field.Type == t }

// translator keeps, as its binder's error, the first thing that it cannot translate.
type translator struct {
	*expression.Binder
	translation
	own       map[string]bool
	variables map[string]operand
	reached   term
}

// Past these sizes, working out every branch for every row would cost more time and memory than it saves.
const maxLines, maxTranslated = 200, 32 << 10

// translate returns nil for a script that needs the interpreter.
func (p *Program) translate() *translation {
	if len(p.Main.text) > maxTranslated {
		return nil
	}
	t := &translator{
		Binder: &expression.Binder{Env: p.env, Fields: p.in, Loose: true, SeesEmpty: true},
		own:    p.Main.own, variables: map[string]operand{}, reached: expression.Constant(true),
	}
	for name, status := range statuses {
		t.variables[name] = t.primitive(expression.Constant(float64(status)))
	}
	t.variables[statusName] = t.variables["CONTINUE_TRANSFORMATION"]
	for _, i := range p.named {
		t.variables[p.in[i].Name] = t.field(i)
	}
	t.statements(p.Main.tree.Body...)
	isKept := expression.Try1(func(status float64) (bool, error) {
		return onlyIf(status == continuing, status == continuing || status == skipping)
	})
	t.isKept = t.hold(isKept.Bind(t.Binder, t.present(t.variable(statusName), value.Number)))
	t.reached, t.outputs = t.isKept, map[int]term{}
	for _, o := range p.Outputs {
		t.outputs[o.At] = t.hold(t.output(t.variable(o.Variable), p.out[o.At].Type))
	}
	if t.Err() != nil || len(t.lines) > maxLines {
		return nil
	}
	return &t.translation
}

// onlyIf returns v, or else the fault that leaves the row to the interpreter.
func onlyIf[T any](v T, isOrdinary bool) (T, error) {
	if !isOrdinary {
		return v, errNeedsInterpreter
	}
	return v, nil
}

func (t *translator) decline() operand { return operand{term: t.Fail("%w", errNeedsInterpreter)} }

func (t *translator) primitive(v term) operand {
	if v.Field.Type.IsNumeric() {
		v = t.Convert(v, value.Number)
	} else if v.Field.Type.IsTime() {
		v.Field.Type = value.Timestamp
	}
	v.Field.Format = value.Format{}
	return operand{term: v, mayBePrimitive: true}
}

func (t *translator) field(i int) operand {
	v := t.FieldAt(i)
	zoneless := v.Field.Holds.IsZoneless()
	switch v.Field.Type {
	case value.Binary:
		return t.decline()
	case value.String:
		v = expression.Try1(func(text string) (string, error) { return onlyIf(text, hasWholeUnits(text)) }).Bind(t.Binder, v)
	case value.Date, value.Timestamp:
		if v.Field.Holds == value.Instants {
			v = t.Apply(v, v.Field.Type, markInstants)
		}
		v = t.Apply(v, v.Field.Type, onlyInstants)
	case value.Integer:
		v = expression.Try1(func(n int64) (float64, error) { return float64(n), checkExact(n) }).Bind(t.Binder, v)
	}
	return operand{term: t.hold(t.primitive(v).term), mayBeObject: true, zoneless: zoneless}
}

// onlyInstants leaves to the interpreter the rows that hold no real time, or one that the clocks skipped.
func onlyInstants(column batch.Column) (_ batch.Column, faults []batch.Fault) {
	for row, at := range column.(*batch.Instants).Values {
		if !at.IsFinite() || at.Skipped() != 0 {
			faults = append(faults, batch.Fault{Row: row, Err: errNeedsInterpreter})
		}
	}
	return column, faults
}

// hasWholeUnits reports whether each character of a text is one UTF-16 code unit, so that no cut can split one.
func hasWholeUnits(text string) bool {
	for _, r := range text {
		if r > 0xffff || r == utf8.RuneError {
			return false
		}
	}
	return true
}

// hold works a term out once, in a line of its own.
func (t *translator) hold(v term) term {
	if v.IsConstant() {
		return v
	}
	at := len(t.Fields) + len(t.lines)
	t.lines = append(t.lines, line{v, t.reached})
	return term{Field: v.Field, Eval: func(in *batch.Batch) (batch.Column, []batch.Fault) { return in.Columns[at], nil }}
}

func (t *translator) variable(name string) operand {
	if v, known := t.variables[name]; known {
		return v
	}
	return t.decline()
}

func (t *translator) statements(list ...ast.Statement) {
	for _, statement := range list {
		switch s := statement.(type) {
		case nil, *ast.EmptyStatement:
		case *ast.BlockStatement:
			t.statements(s.List...)
		case *ast.VariableStatement:
			for _, binding := range s.List {
				if binding.Initializer != nil {
					t.assign(binding.Target, t.expression(binding.Initializer))
				}
			}
		case *ast.ExpressionStatement:
			switch e, assigns := s.Expression.(*ast.AssignExpression); {
			case !assigns:
				t.decline()
			case e.Operator == token.ASSIGN:
				t.assign(e.Left, t.expression(e.Right))
			default:
				t.assign(e.Left, t.operate(e.Operator, t.expression(e.Left), t.expression(e.Right)))
			}
		case *ast.IfStatement:
			t.branch(s)
		default:
			t.decline()
		}
	}
}

func (t *translator) assign(target ast.Node, v operand) {
	if nameOf(target) == "" {
		t.decline()
	}
	v.term = t.hold(v.term)
	t.variables[nameOf(target)] = v
}

// branch works out both ways, and gives each variable the value of the row's own.
func (t *translator) branch(s *ast.IfStatement) {
	test := t.hold(t.test(s.Test))
	reached := t.reached
	before := t.variables
	follow := func(way ast.Statement, taken term) map[string]operand {
		if way == nil {
			return before
		}
		t.reached, t.variables = t.hold(expression.And(reached, taken)), maps.Clone(before)
		t.statements(way)
		t.reached = reached
		return t.variables
	}
	ifTrue := follow(s.Consequent, test)
	ifFalse := follow(s.Alternate, t.Not(test))
	t.variables = maps.Clone(before)
	if len(t.lines) > maxLines {
		t.decline()
		return
	}
	for _, name := range slices.Sorted(maps.Keys(assignedIn(s))) {
		x, inTrue := ifTrue[name]
		y, inFalse := ifFalse[name]
		delete(t.variables, name)
		if inTrue && inFalse && areAlike(x, y) {
			chosen := t.choose(test, x, y)
			chosen.term = t.hold(chosen.term)
			t.variables[name] = chosen
		}
	}
}

func areAlike(x, y operand) bool {
	return x.Field.Type == y.Field.Type && x.zoneless == y.zoneless || x.IsNull() || y.IsNull()
}

func (t *translator) choose(test term, x, y operand) operand {
	if !areAlike(x, y) {
		return t.decline()
	}
	return operand{
		term: t.Choose(test, x.term, y.term), zoneless: x.zoneless || y.zoneless,
		mayBeObject: x.mayBeObject || y.mayBeObject, mayBePrimitive: x.mayBePrimitive || y.mayBePrimitive,
	}
}
