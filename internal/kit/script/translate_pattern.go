package script

import (
	"strings"

	"github.com/dop251/goja/ast"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/pattern"
	"gooseneck/internal/base/value"
	"gooseneck/internal/kit/expression"
)

// A regular expression that is made of sharedSyntax, and holds no doubtfulSyntax, means in JavaScript what it does in
// Java, on a text of printable ASCII.
var (
	sharedSyntax   = lazy.Regexp(`^(?:[^\[\]{}\\]|\\[dDwWsSb[:punct:]]|\{\d+(?:,\d*)?\}|\[(?:[^\[\]\\&]|\\[dws[:punct:]])+\])*$`)
	doubtfulSyntax = lazy.Regexp(`[^ -~]|\(\?[^:]|\)[*+?{]|\[\^\]|\\[dws]-|-\\[dws]|--`)
)

// patternMethod translates /a/.test(text), and a text's replace with constant arguments.
func (t *translator) patternMethod(dot *ast.DotExpression, args []ast.Expression) operand {
	switch name := nameOf(&dot.Identifier); {
	case name == "test" && len(args) == 1:
		if literal, ok := dot.Left.(*ast.RegExpLiteral); ok {
			anywhere := expression.Constant(".*" + t.inJava(literal) + ".*")
			return t.primitive(expression.Matching().Bind(t.Binder, t.printable(args[0]), anywhere))
		}
	case name == "replace" && len(args) == 2:
		source := pattern.Quote(constantText(args[0]))
		most := 1
		if literal, ok := args[0].(*ast.RegExpLiteral); ok {
			source = t.inJava(literal)
			if strings.Contains(literal.Flags, "g") {
				most = -1
			}
		}
		with := t.expression(args[1]).term
		if text, isConstant := expression.TextOf(with); isConstant && source != "" && !strings.Contains(text, "$") {
			return t.primitive(expression.Replacing(most, false).Bind(t.Binder, t.printable(dot.Left), expression.Constant(source), with))
		}
	}
	return t.decline()
}

func (t *translator) inJava(literal *ast.RegExpLiteral) string {
	if strings.Trim(literal.Flags, "gi") != "" || !sharedSyntax().MatchString(literal.Pattern) ||
		doubtfulSyntax().MatchString(literal.Pattern) {
		t.decline()
	}
	return "(?" + strings.ReplaceAll(literal.Flags, "g", "") + ":" + literal.Pattern + ")"
}

func (t *translator) printable(node ast.Expression) term {
	return expression.Try1(func(text string) (string, error) {
		return onlyIf(text, !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }))
	}).Bind(t.Binder, t.present(t.expression(node), value.String))
}
