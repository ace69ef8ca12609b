// Package formula reads the two languages in which Kettle files compute fields, OpenFormula and Java expressions, into
// the terms of package expression. An unsupported construct is refused when the text is read, before any field is known.
package formula

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gooseneck/internal/base/operator"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/expression"
)

// MaxLength is the most bytes that a formula may have. It may nest as deep as an expression.
const MaxLength = 64 << 10

type (
	binder   = expression.Binder
	term     = expression.Term
	function = expression.Function
)

// node is a part of a formula.
type node struct {
	kind kind
	text string // the digits, the text, the name or the operator
	args []*node
}

type kind int

const (
	missing kind = iota // an argument that is left out
	number
	text
	character
	field
	operation
	call
)

// parser is what the two grammars share. It keeps its first error, after which it has no tokens left.
type parser struct {
	tokens []string
	depth  int
	err    error
}

// newParser splits source by a pattern that matches any text, whose one group is a token or else empty.
func newParser(source string, token *regexp.Regexp) *parser {
	p := new(parser)
	if len(source) > MaxLength {
		p.fail("it is longer than %d KiB", MaxLength>>10)
		return p
	}
	for _, match := range token.FindAllStringSubmatch(source, -1) {
		if match[1] != "" {
			p.tokens = append(p.tokens, match[1])
		}
	}
	return p
}

func (p *parser) fail(format string, args ...any) *node {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.tokens = nil
	return &node{}
}

func (p *parser) peek(ahead int) string {
	if ahead < len(p.tokens) {
		return p.tokens[ahead]
	}
	return ""
}

// take returns the next token if it is one of those given, or else "".
func (p *parser) take(among ...string) string {
	if !slices.Contains(among, p.peek(0)) {
		return ""
	}
	return p.next()
}

func (p *parser) next() string {
	token := p.peek(0)
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

func (p *parser) expect(token string) {
	if p.take(token) == "" {
		p.unexpected(p.peek(0), token)
	}
}

func (p *parser) unexpected(token, wanted string) *node {
	if token == "" {
		return p.fail("it ends where %s is needed", wanted)
	}
	return p.fail("it has %s where %s is needed", value.Quote(token), wanted)
}

// nested runs a rule that may come back to itself.
func (p *parser) nested(rule func() *node) *node {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > expression.MaxDepth {
		return p.fail("it nests more than %d deep", expression.MaxDepth)
	}
	return rule()
}

// binary reads operators that bind to the left. The levels go from loose to tight.
func (p *parser) binary(levels [][]string, operand func() *node) *node {
	if len(levels) == 0 {
		return p.nested(operand)
	}
	left := p.binary(levels[1:], operand)
	for op := p.take(levels[0]...); op != ""; op = p.take(levels[0]...) {
		left = &node{operation, op, []*node{left, p.binary(levels[1:], operand)}}
	}
	return left
}

// list reads items up to and with the closing token.
func (p *parser) list(item func() *node, separator, closing string) (items []*node) {
	for more := p.peek(0) != closing; more; more = p.take(separator) != "" {
		items = append(items, item())
	}
	p.expect(closing)
	return items
}

// call checks that a function is known, and has the right number of arguments.
func (p *parser) call(name string, least, most int, known bool, args []*node) *node {
	if !known {
		return p.fail("%s is not supported", name)
	} else if err := (function{Least: least, Most: most}).Check(name, len(args)); err != nil {
		return p.fail("%w", err)
	}
	return &node{call, name, args}
}

func (p *parser) finish(language, source string) error {
	if len(p.tokens) > 0 {
		p.unexpected(p.peek(0), "an operator")
	}
	if p.err != nil {
		return fmt.Errorf("the %s %s: %w", language, value.Quote(strings.TrimSpace(source)), p.err)
	}
	return nil
}

func isNumber(token string) bool {
	digits := strings.TrimPrefix(token, ".")
	return digits != "" && digits[0]-'0' <= 9
}

// plainNumber reads a constant, whatever the pipeline's masks.
func plainNumber(b *binder, digits string, t value.Type) term {
	plain := binder{Env: &engine.Env{}}
	result := plain.Parse(digits, value.NewField(digits, t))
	if plain.Err() != nil {
		return b.Fail("%w", plain.Err())
	}
	return result
}

func integer(v int64) term { return expression.Constant(v) }

func compared(op string) operator.Operator {
	return operator.Operator(strings.NewReplacer("==", "=", "<>", "!=").Replace(op))
}
