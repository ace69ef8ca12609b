package formula

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
	"gooseneck/internal/kit/expression"
)

// Open is a formula in OpenFormula, the language of spreadsheets: IF([age] < 18; "child"; "adult").
type Open struct{ root *node }

var openToken = lazy.Regexp(`\s+|("(?:[^"]|"")*"|\[[^\]]*\]|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\pL[\pL\pN_.]*|<>|<=|>=|.)`)

var openLevels = [][]string{{"=", "<>", "<", "<=", ">", ">="}, {"&"}, {"+", "-"}, {"*", "/"}, {"^"}}

// UnmarshalText reads the formula.
func (f *Open) UnmarshalText(source []byte) error {
	p := openParser{newParser(string(source), openToken())}
	p.take("=")
	f.root = p.expression()
	return p.finish("formula", string(source))
}

type openParser struct{ *parser }

func (p openParser) expression() *node { return p.binary(openLevels, p.signed) }

func (p openParser) signed() *node {
	if sign := p.take("-", "+"); sign != "" {
		return &node{operation, sign, []*node{{kind: number, text: "0"}, p.nested(p.signed)}}
	}
	n := p.primary()
	for p.take("%") != "" {
		n = &node{operation, "/", []*node{n, {kind: number, text: "100"}}}
	}
	return n
}

func (p openParser) primary() *node {
	switch token := p.next(); {
	case token == "(":
		defer p.expect(")")
		return p.expression()
	case isNumber(token):
		return &node{kind: number, text: token}
	case len(token) > 1 && token[0] == '"':
		return &node{kind: text, text: strings.ReplaceAll(token[1:len(token)-1], `""`, `"`)}
	case len(token) > 1 && token[0] == '[':
		return &node{kind: field, text: token[1 : len(token)-1]}
	case p.take("(") != "":
		name := strings.ToUpper(token)
		f, known := openFunctions()[name]
		return p.call(name, f.least, f.most, known, p.list(p.argument, ";", ")"))
	default:
		return p.unexpected(token, "a number, a \"text\", a [field] or a function")
	}
}

func (p openParser) argument() *node {
	if next := p.peek(0); next == ";" || next == ")" {
		return &node{}
	}
	return p.expression()
}

// Bind compiles the formula. Its result has the type to, if that is given, and loses any fraction to be an Integer.
func (f *Open) Bind(b *expression.Binder, to *value.Type) expression.Term {
	result := evaluate(b, f.root)
	switch t := *cmp.Or(to, &result.Field.Type); {
	case t == value.String:
		return b.JavaText(result.term)
	case t == value.Integer:
		return result.whole()
	case t.IsNumeric():
		return b.Convert(result.number(), t)
	case t.IsTime():
		return b.Convert(result.time(), t)
	default:
		return b.Convert(result.term, t)
	}
}

// operand is a term that takes whichever type its place needs.
type operand struct {
	term
	b       *binder
	isField bool // so it is written as Java does
}

// givingSQLDates are the functions whose result is a java.sql.Date in Kettle.
var givingSQLDates = []string{"DATE", "DATEVALUE", "TODAY"}

func evaluate(b *binder, n *node) operand {
	args := make([]operand, len(n.args))
	for i, arg := range n.args {
		args[i] = evaluate(b, arg)
	}
	result := operand{term: expression.Null(value.String), b: b, isField: n.kind == field}
	switch {
	case b.Err() != nil:
	case n.kind == field:
		result.term = b.Field(n.text)
		result.Field.Format = value.Format{Precision: -1}
	case n.kind == text:
		result.term = expression.Constant(b.Expand(n.text))
	case n.kind == number:
		if whole, err := strconv.ParseInt(n.text, 10, 64); err == nil {
			result.term = integer(whole)
		} else {
			result.term = plainNumber(b, n.text, value.BigNumber)
		}
	case n.kind == operation:
		result.term = operate(b, n.text, args[0], args[1])
	case n.kind == call:
		result.term = openFunctions()[n.text].bind(b, args)
		if slices.Contains(givingSQLDates, n.text) {
			result.Field.HoldsSQLDates = b.Env.Conventions.AreKettles()
		}
	}
	return result
}

func operate(b *binder, op string, x, y operand) term {
	switch op {
	case "&":
		return b.Join(x.text(), y.text())
	case "^":
		return power(b, x.number(), y.number())
	case "+", "-", "*", "/":
		return b.Arithmetic(op, x.exact(), y.exact())
	}
	return b.InOrder(compared(op), order(b, x, y))
}

// power rounds to 34 digits.
func power(b *binder, base, exponent term) term {
	return expression.Try2(func(x, y apd.Decimal) (v apd.Decimal, err error) {
		_, err = apd.BaseContext.WithPrecision(34).Pow(&v, &x, &y)
		v.Reduce(&v)
		return v, err
	}).Bind(b, base, exponent)
}

// order compares a text with a number as a number, if it reads as one.
func order(b *binder, x, y operand) term {
	switch l, r := x.Field.Type, y.Field.Type; {
	case l.IsTime() && (r.IsTime() || r == value.String), r.IsTime() && l == value.String:
		return b.Order(x.time(), y.time())
	case l != value.String && r != value.String:
		return b.Order(x.number(), y.number())
	case l != r:
		return expression.Pure2(func(x, y string) int64 {
			if mayBeNumber(x) && mayBeNumber(y) {
				var m, n apd.Decimal
				if m.UnmarshalText([]byte(x)) == nil && n.UnmarshalText([]byte(y)) == nil {
					return int64(m.Cmp(&n))
				}
			}
			return int64(value.CompareText(x, y))
		}).Bind(b, x.text(), y.text())
	}
	return b.Order(x.text(), y.text())
}

func mayBeNumber(text string) bool { return isNumber(strings.TrimLeft(text, "+-")) }

func (o operand) text() term {
	if o.Field.Type != value.BigNumber || o.isField {
		return o.b.JavaText(o.term)
	}
	o.Field.Mask = "0.#########"
	return o.b.Convert(o.term, value.String)
}

// A time counts as the days since 30 December 1899.
const daysTo1970, dayMillis = 25_569, 86_400_000

func (o operand) number() term {
	b, t := o.b, o.Field.Type
	switch {
	case t.IsNumeric():
		return o.term
	case t == value.Boolean:
		return b.Convert(o.term, value.Integer)
	case t.IsTime():
		clock := value.ClockOf(time.Local)
		return expression.Try1(func(at value.Instant) (apd.Decimal, error) {
			return scalar.Quotient(*apd.New(clock.Wall(at).UnixMilli()+daysTo1970*dayMillis, 0), *apd.New(dayMillis, 0), 34)
		}).Bind(b, o.term)
	default:
		return b.Convert(expression.Pure1(strings.TrimSpace).Bind(b, o.term), value.BigNumber)
	}
}

func (o operand) exact() term { return o.b.Convert(o.number(), value.BigNumber) }

func (o operand) whole() term {
	if o.Field.Type == value.Integer {
		return o.term
	}
	return o.b.Convert(o.exact(), value.Integer)
}

func (o operand) time() term {
	switch t := o.Field.Type; {
	case t.IsTime():
		return o.term
	case t == value.String:
		iso, _ := value.Conventions{}.Instants(value.Date, value.Format{}) // a plain form always compiles
		return expression.Try1(iso.Parse).Bind(o.b, o.term)
	}
	clock := value.ClockOf(time.Local)
	millis := o.b.Call("round", o.b.Arithmetic("*", o.exact(), integer(dayMillis)))
	return expression.Pure1(func(millis int64) value.Instant {
		return clock.Instant(time.UnixMilli(millis - daysTo1970*dayMillis).UTC())
	}).Bind(o.b, millis)
}

func (o operand) truth() term {
	if o.Field.Type.IsNumeric() || o.Field.Type.IsTime() {
		return o.b.Convert(o.exact(), value.Boolean)
	}
	return o.b.Convert(o.term, value.Boolean)
}
