package expression

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/operator"
	"gooseneck/internal/base/value"
)

// Limits on a free expression, with its variables substituted.
const (
	MaxLength = 1 << 20
	MaxDepth  = 1000
	maxTerms  = 1 << 19
)

// Expression compiles a free expression that is true or false. Kettle's rules never apply inside one.
func (b *Binder) Expression(source string) Term {
	return b.compile(source, func(c *compiler, root ast.Node) Term { return c.typed(root, value.Boolean) })
}

// Value compiles a free expression of any type.
func (b *Binder) Value(source string) Term { return b.compile(source, (*compiler).term) }

func (b *Binder) compile(source string, root func(*compiler, ast.Node) Term) Term {
	c := &compiler{Binder: &Binder{Env: b.Env, Fields: b.Fields}}
	t := c.parse(source, root)
	if c.err != nil {
		return b.Fail("the expression %s: %w", value.Quote(source), c.err)
	}
	return t
}

// compiler turns a syntax tree into terms, checking their types.
type compiler struct {
	*Binder
	source       []rune
	depth, terms int
}

func (c *compiler) parse(source string, root func(*compiler, ast.Node) Term) Term {
	if len(source) <= MaxLength {
		source = c.prepare(source, true)
	}
	if len(source) > MaxLength {
		return c.Fail("it is longer than %d MiB; put a long list in a step of its own", MaxLength>>20)
	}
	c.source = []rune(source)
	tree, err := parser.ParseWithConfig(source, &conf.Config{MaxNodes: maxTerms})
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		_, token, _ := strings.Cut(syntax.Message, "unexpected token ")
		return c.Fail("%s", cmp.Or(hintsForSQL[strings.ToLower(token)], syntax.Message))
	} else if err != nil {
		return c.Fail("%w", err)
	}
	return root(c, tree.Node)
}

// hintsForSQL gives the cure for a token, as the parser names it, that SQL would take.
var hintsForSQL = map[string]string{
	`operator("=")`: "write == to compare", `operator(">")`: "a > is out of place; for <>, write !=",
	`identifier("and")`: "write and in small letters", `identifier("or")`: "write or in small letters", `identifier("in")`: "write in in small letters",
	`identifier("is")`:   "write == nil or != nil to test for null",
	`identifier("like")`: "write contains, startsWith, endsWith or matchesWhole in place of like",
}

// typed compiles a node that must be of one type.
func (c *compiler) typed(node ast.Node, want value.Type) Term {
	t := c.term(node)
	if t.Field.Type != want && !t.IsNull() {
		c.Fail("%s is of type %s, where %s is needed", t.Field.Name, t.Field.Type, want)
	}
	return c.Convert(t, want)
}

func (c *compiler) term(node ast.Node) Term {
	c.depth++
	defer func() { c.depth-- }()
	c.terms++
	if c.depth > MaxDepth || c.terms > maxTerms {
		c.Fail("it nests more than %d deep, or has more than %d parts", MaxDepth, maxTerms)
	}
	if c.err != nil {
		return Null(value.Boolean)
	}
	switch n := node.(type) {
	case *ast.NilNode:
		return Null(value.String)
	case *ast.BoolNode:
		return literal(strconv.FormatBool(n.Value), value.Boolean, n.Value)
	case *ast.StringNode:
		text := literal(value.Quote(n.Value), value.String, n.Value)
		if c.Env.Conventions.EmptyIsNull {
			return constant(text.Field, batch.EmptyAsNull(text.constant))
		}
		return text
	case *ast.IntegerNode:
		return literal(strconv.Itoa(n.Value), value.Integer, int64(n.Value))
	case *ast.FloatNode:
		return c.exact(strings.ReplaceAll(string(c.source[n.Location().From:n.Location().To]), "_", ""))
	case *ast.IdentifierNode:
		if strings.EqualFold(n.Value, "null") && c.Fields.Index(n.Value) < 0 {
			return Null(value.String)
		}
		return c.Field(n.Value)
	case *ast.MemberNode:
		owner, _ := n.Node.(*ast.IdentifierNode)
		if name, ok := n.Property.(*ast.StringNode); ok && owner != nil && owner.Value == "$env" {
			return c.Field(name.Value)
		}
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		return c.Choose(c.typed(n.Cond, value.Boolean), c.term(n.Exp1), c.term(n.Exp2))
	case *ast.BuiltinNode:
		return c.call(n.Name, n.Arguments)
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok {
			return c.call(name.Value, n.Arguments)
		}
	}
	return c.Fail("%s is not supported; put a field's name in backquotes if it holds spaces or signs", value.Quote(fmt.Sprint(node)))
}

// exact reads a number from its digits, which the parser would round.
func (c *compiler) exact(digits string) Term {
	field := value.NewField(digits, value.BigNumber)
	one, err := batch.ParseOne(digits, field, value.Conventions{})
	if err != nil {
		return c.Fail("%w", err)
	}
	return constant(field, one)
}

func (c *compiler) unary(n *ast.UnaryNode) Term {
	if n.Operator == "not" || n.Operator == "!" {
		return c.Not(c.typed(n.Node, value.Boolean))
	}
	return c.arithmetic(n.Operator, literal("0", value.Integer, int64(0)), c.term(n.Node))
}

var textOperators = map[string]operator.TextTest{
	"contains": operator.Contains.TextTest(), "startsWith": operator.StartsWith.TextTest(), "endsWith": operator.EndsWith.TextTest(),
	"matches": operator.ContainsGoMatch,
}

func (c *compiler) binary(n *ast.BinaryNode) Term {
	switch op := n.Operator; op {
	case "and", "&&":
		return And(c.typed(n.Left, value.Boolean), c.typed(n.Right, value.Boolean))
	case "or", "||":
		return Or(c.typed(n.Left, value.Boolean), c.typed(n.Right, value.Boolean))
	case "==", "!=", "<", "<=", ">", ">=":
		return c.Compare(operator.Operator(strings.Replace(op, "==", "=", 1)), c.term(n.Left), c.term(n.Right))
	case "contains", "startsWith", "endsWith", "matches":
		return c.testText(textOperators[op], c.typed(n.Left, value.String), c.typed(n.Right, value.String))
	case "**", "^":
		return c.Fail("write pow(x, y) for a power")
	case "??":
		return c.Coalesce(c.term(n.Left), c.term(n.Right))
	case "in":
		list, ok := n.Right.(*ast.ArrayNode)
		if !ok {
			return c.Fail("in needs a list in square brackets, such as [1, 2]")
		}
		items := make([]Term, len(list.Nodes))
		for i, item := range list.Nodes {
			items[i] = c.term(item)
		}
		return c.in(c.term(n.Left), items)
	}
	left := c.term(n.Left)
	if left.Field.Type.IsTime() {
		return c.shift(left, n.Operator, n.Right)
	}
	return c.arithmetic(n.Operator, left, c.term(n.Right))
}
