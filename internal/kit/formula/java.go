package formula

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/value"
	"gooseneck/internal/kit/expression"
)

// Java is an expression in Java, in which fields are variables: name == null ? "none" : name.trim().
// A whole number is always a long, and == compares values.
type Java struct{ root *node }

var javaToken = lazy.Regexp(`\s+|//.*|/\*(?s:.*?)\*/|("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)+'|0[xX][[:xdigit:]]+[lL]?|` +
	`(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[lLdDfF]?|[\pL_$][\pL\pN_$]*|&&|\|\||[=!<>]=|\+\+|--|.)`)

var javaLevels = [][]string{{"||"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "/", "%"}}

// UnmarshalText reads the expression.
func (j *Java) UnmarshalText(source []byte) error {
	p := javaParser{newParser(string(source), javaToken())}
	j.root = p.expression()
	return p.finish("Java expression", string(source))
}

type javaParser struct{ *parser }

// member makes the node of what javaMembers lists: Class.name, new Class, (type), or .name with its receiver first.
func (p javaParser) member(name string, args ...*node) *node {
	f, known := javaMembers()[name]
	return p.call(name, f.Least, f.Most, known, args)
}

func (p javaParser) expression() *node {
	n := p.binary(javaLevels, p.unary)
	if p.take("?") == "" {
		return n
	}
	ifTrue := p.nested(p.expression)
	p.expect(":")
	return &node{operation, "?", []*node{n, ifTrue, p.nested(p.expression)}}
}

func (p javaParser) unary() *node {
	switch cast := p.peek(0) + p.peek(1) + p.peek(2); {
	case p.take("+") != "":
		return p.nested(p.unary)
	case p.peek(0) == "-", p.peek(0) == "!":
		return p.member(p.next(), p.nested(p.unary))
	case p.peek(0) == "(" && javaMembers()[cast].Bind != nil:
		p.tokens = p.tokens[3:]
		return p.member(cast, p.nested(p.unary))
	}
	n := p.primary()
	for p.take(".") != "" {
		n = p.method(n, p.next())
	}
	return n
}

func (p javaParser) method(receiver *node, name string) *node {
	p.expect("(")
	args := append([]*node{receiver}, p.arguments()...)
	switch { // there are no arrays, save the one that split gives and the next step uses
	case name != "split":
	case p.take("[") != "":
		defer p.expect("]")
		return p.member(".split[]", append(args, p.nested(p.expression))...)
	case p.take(".") != "":
		name += "." + p.next()
	}
	return p.member("."+name, args...)
}

// arguments reads a call's arguments, and spreads an array that stands for any number of them.
func (p javaParser) arguments() (args []*node) {
	for _, arg := range p.list(p.argument, ",", ")") {
		if arg.kind == missing {
			args = append(args, arg.args...)
		} else {
			args = append(args, arg)
		}
	}
	return args
}

func (p javaParser) argument() *node {
	if opening := []string{"new", "Object", "[", "]", "{"}; len(p.tokens) > len(opening) && slices.Equal(p.tokens[:len(opening)], opening) {
		p.tokens = p.tokens[len(opening):]
		return &node{args: p.list(p.expression, ",", "}")}
	}
	return p.expression()
}

func isName(token string) bool {
	return strings.IndexFunc(token, func(r rune) bool { return unicode.IsLetter(r) || r == '_' || r == '$' }) == 0
}

func (p javaParser) primary() *node {
	switch token := p.next(); {
	case token == "(":
		defer p.expect(")")
		return p.expression()
	case isNumber(token):
		return &node{kind: number, text: token}
	case len(token) > 1 && token[0] == '"':
		return &node{kind: text, text: p.unquote(token)}
	case len(token) > 1 && token[0] == '\'':
		return &node{kind: character, text: p.unquote(token)}
	case token == "null", token == "true", token == "false":
		return p.member(token)
	case token == "new":
		class := p.class(p.next())
		p.expect("(")
		return p.member("new "+class, p.arguments()...)
	case !isName(token):
		return p.unexpected(token, "a value")
	case p.peek(0) != "." || p.peek(2) == "(" && !isJavaClass(token):
		return &node{kind: field, text: token}
	default:
		name := p.class(token)
		for p.peek(0) == "." && javaMembers()[name].Bind == nil {
			name += p.next() + p.next()
		}
		if p.take("(") == "" {
			return p.member(name)
		}
		return p.member(name, p.arguments()...)
	}
}

// class reads the name of a class, without its package if that is one of Java's own.
func (p javaParser) class(name string) string {
	for p.peek(0) == "." && unicode.IsLower(rune(name[0])) && !isJavaClass(name[strings.LastIndexByte(name, '.')+1:]) {
		name += p.next() + p.next()
	}
	for _, home := range []string{"java.lang.", "java.math.", "java.util.", "java.text."} {
		name = strings.TrimPrefix(name, home)
	}
	return name
}

func (p javaParser) unquote(token string) string {
	var units []uint16
	for rest := token[1 : len(token)-1]; rest != ""; {
		var err error
		var r rune
		switch {
		case strings.HasPrefix(rest, `\u`) && len(rest) >= 6: // which may be half of a character
			var unit uint64
			unit, err = strconv.ParseUint(rest[2:6], 16, 16)
			units = append(units, uint16(unit))
			rest = rest[6:]
		case strings.HasPrefix(rest, `\'`), strings.HasPrefix(rest, `\"`):
			units = append(units, uint16(rest[1]))
			rest = rest[2:]
		default:
			r, _, rest, err = strconv.UnquoteChar(rest, 0)
			units = utf16.AppendRune(units, r)
		}
		if err != nil {
			return p.fail(`%s has a backslash that escapes nothing; write \\ for the character`, token).text
		}
	}
	return string(utf16.Decode(units))
}

// Bind compiles the expression, whose result must have the type to if that is given.
func (j *Java) Bind(b *expression.Binder, to *value.Type) expression.Term {
	result := javaTerm(b, j.root)
	if to == nil {
		return result
	} else if has := result.Field.Type; has != *to && !result.IsNull() && (!has.IsTime() || !to.IsTime()) {
		return b.Fail("the expression is of type %s, and the field of type %s; change one of them", has, to)
	}
	return b.Convert(result, *to)
}

func javaTerm(b *binder, n *node) term {
	args := make([]term, len(n.args))
	for i, arg := range n.args {
		args[i] = javaTerm(b, arg)
		if n.kind == call && isChar(arg) && takesNumberOfChar(n) {
			args[i] = expression.Try1(unitOf).Bind(b, args[i])
		}
	}
	switch {
	case b.Err() != nil:
		return expression.Null(value.String)
	case n.kind == field:
		t := b.Held(n.text)
		t.Field.Format = value.Format{Precision: -1}
		return t
	case n.kind == number:
		return javaNumber(b, n.text)
	case n.kind == call:
		return javaMembers()[n.text].Bind(b, args...)
	case n.kind != operation:
		return expression.Constant(n.text)
	case n.text == "+" && (isText(n.args[0], args[0]) || isText(n.args[1], args[1])):
		return b.Join(stringValueOf(b, args[0]), stringValueOf(b, args[1]))
	case n.text == "?":
		if !areAlike(args[1], args[2]) {
			return b.Fail("the two results of ? are of types %s and %s; convert one of them", args[1].Field.Type, args[2].Field.Type)
		}
		return b.Choose(unboxed(b, args[0], value.Boolean), args[1], args[2])
	}
	return javaOperator(b, n.text, args[0], args[1])
}

// isText tells a String from a char, which + takes for a number.
func isText(n *node, t term) bool {
	return t.Field.Type == value.String && !isChar(n)
}

func isChar(n *node) bool { return n.kind == character || n.kind == call && n.text == ".charAt" }

// takesNumberOfChar reports whether a call takes a char as its number, and not as a text. No text equals a char.
func takesNumberOfChar(n *node) bool {
	class, _, _ := strings.Cut(strings.TrimPrefix(n.text, "new "), ".")
	return n.text == ".equals" && !isChar(n.args[0]) ||
		slices.Contains([]string{"(int)", "(long)", "(double)", "-", "Math", "Integer", "Long", "Double", "BigDecimal"}, class)
}

func unitOf(char string) (int64, error) {
	units := utf16.Encode([]rune(char))
	if len(units) != 1 {
		return 0, errors.New("the number of half a character is not supported; compare texts instead")
	}
	return int64(units[0]), nil
}

func areAlike(x, y term) bool {
	l, r := x.Field.Type, y.Field.Type
	return l == r || x.IsNull() || y.IsNull() || l.IsNumeric() && r.IsNumeric() || l.IsTime() && r.IsTime()
}

func javaNumber(b *binder, token string) term {
	if whole, err := strconv.ParseInt(strings.TrimRight(token, "lL"), 0, 64); err == nil {
		return integer(whole)
	} else if !strings.ContainsAny(token, ".eEdDfF") {
		return b.Fail("%s is not a number that a long can hold", token)
	}
	return plainNumber(b, strings.TrimRight(token, "dDfF"), value.Number)
}

func javaOperator(b *binder, op string, x, y term) term {
	switch op {
	case "&&", "&":
		return expression.And(unboxed(b, x, value.Boolean), unboxed(b, y, value.Boolean))
	case "||", "|":
		return expression.Or(unboxed(b, x, value.Boolean), unboxed(b, y, value.Boolean))
	case "^":
		return b.Call("xor", unboxed(b, x, value.Boolean), unboxed(b, y, value.Boolean))
	}
	switch {
	case !areAlike(x, y), strings.ContainsAny(op, "+-*/%") && !x.Field.Type.IsNumeric():
		return b.Fail("%s does not apply to types %s and %s", op, x.Field.Type, y.Field.Type)
	case op == "==", op == "!=":
		return b.Compare(compared(op), x, y)
	case op[0] == '<', op[0] == '>':
		return b.InOrder(compared(op), b.Order(nonNull(b, x), nonNull(b, y)))
	}
	return b.Arithmetic(op, nonNull(b, x), nonNull(b, y))
}

// nonNull gives a fault for a null, where Java would throw NullPointerException.
func nonNull(b *binder, t term) term {
	return b.Required(t, errors.New(t.Field.Name+" is null; test for that first, as in x == null ? … : …"))
}

func unboxed(b *binder, t term, want value.Type) term {
	if t.Field.Type != want {
		return b.Fail("%s is of type %s, where %s is needed", t.Field.Name, t.Field.Type, want)
	}
	return nonNull(b, t)
}

// stringValueOf is String.valueOf.
func stringValueOf(b *binder, t term) term {
	return b.Coalesce(toString(b, t), expression.Constant("null"))
}

func toString(b *binder, t term) term {
	if t.Field.Type == value.BigNumber {
		return expression.Pure1(decimalText).Bind(b, t)
	}
	return b.JavaText(t)
}
