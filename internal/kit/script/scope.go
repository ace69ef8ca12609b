package script

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// globalUse is a place where a script reads or sets a name that no function or block around it declares.
type globalUse struct {
	node       ast.Node
	statement  int // the place in the script's body of the statement that holds it
	sets       bool
	inFunction bool // so it may run at any time
}

// globalUses lists the uses in the order of the script's statements. A declaration is not a use.
func (s *Source) globalUses() (uses []globalUse) {
	isDeclaration, isSet, locals := map[ast.Node]bool{}, map[ast.Node]bool{}, map[string]int{}
	var visit func(node ast.Node, at globalUse)
	visit = func(node ast.Node, at globalUse) {
		for _, name := range declaredBy(node) {
			isDeclaration[name] = true
		}
		for _, name := range setBy(node) {
			isSet[name] = true
		}
		if name := nameOf(node); name != "" && locals[name] == 0 && !isDeclaration[node] {
			uses = append(uses, globalUse{node, at.statement, isSet[node], at.inFunction})
		}
		switch node.(type) {
		case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral, *ast.ClassLiteral:
			at.inFunction = true
		}
		own := localsOf(node)
		for _, name := range own {
			locals[nameOf(name)]++
		}
		for _, child := range childrenOf(node) {
			visit(child, at)
		}
		for _, name := range own {
			locals[nameOf(name)]--
		}
	}
	for i, statement := range s.tree.Body {
		visit(statement, globalUse{statement: i})
	}
	return uses
}

func childrenOf(parent ast.Node) (children []ast.Node) {
	inspect(parent, func(n ast.Node) bool {
		if n != parent {
			children = append(children, n)
		}
		return n == parent
	})
	return children
}

// targetsOf returns the variables in the target of an assignment or a declaration, which may be a pattern.
func targetsOf(targets ...ast.Node) (names []ast.Node) {
	for _, target := range targets {
		switch t := target.(type) {
		case *ast.Identifier:
			if t != nil { // a function or a class may have no name
				names = append(names, t)
			}
		case *ast.PropertyShort:
			names = append(names, t)
		case *ast.PropertyKeyed:
			names = append(names, targetsOf(t.Value)...)
		case *ast.AssignExpression: // a default value
			names = append(names, targetsOf(t.Left)...)
		case *ast.Binding:
			names = append(names, targetsOf(t.Target)...)
		case *ast.ArrayPattern, *ast.ObjectPattern, *ast.ParameterList, *ast.VariableDeclaration:
			names = append(names, targetsOf(childrenOf(t)...)...)
		}
	}
	return names
}

// declaredBy returns the names that a node introduces, labels included.
func declaredBy(node ast.Node) []ast.Node {
	switch n := node.(type) {
	case *ast.Binding:
		return targetsOf(n.Target)
	case *ast.FunctionLiteral:
		return targetsOf(n.Name)
	case *ast.ClassLiteral:
		return targetsOf(n.Name)
	case *ast.LabelledStatement:
		return targetsOf(n.Label)
	case *ast.BranchStatement:
		return targetsOf(n.Label)
	}
	return nil
}

// setBy returns the variables that a node gives a new value, other than by declaring them.
func setBy(node ast.Node) []ast.Node {
	switch n := node.(type) {
	case *ast.AssignExpression:
		return targetsOf(n.Left)
	case *ast.ForIntoExpression:
		return targetsOf(n.Expression)
	case *ast.UnaryExpression:
		if n.Operator == token.INCREMENT || n.Operator == token.DECREMENT {
			return targetsOf(n.Operand)
		}
	}
	return nil
}

// localsOf returns the names that exist only inside a node.
func localsOf(node ast.Node) (names []ast.Node) {
	function := func(parameters *ast.ParameterList, variables []*ast.VariableDeclaration) []ast.Node {
		names := targetsOf(parameters)
		for _, declaration := range variables {
			names = append(names, targetsOf(declaration)...)
		}
		return names
	}
	switch n := node.(type) {
	case *ast.FunctionLiteral:
		return slices.Concat(targetsOf(n.Name), function(n.ParameterList, n.DeclarationList))
	case *ast.ArrowFunctionLiteral:
		return function(n.ParameterList, n.DeclarationList)
	case *ast.CatchStatement:
		return targetsOf(n.Parameter)
	case *ast.BlockStatement, *ast.SwitchStatement, *ast.ForStatement, *ast.ForInStatement, *ast.ForOfStatement:
		return blockLocals(childrenOf(n))
	}
	return nil
}

// blockLocals returns what the parts of a block, a switch or a loop declare for it alone.
func blockLocals(parts []ast.Node) (names []ast.Node) {
	for _, part := range parts {
		bindings, _ := lexicalBindings(part)
		switch p := part.(type) {
		case *ast.ForLoopInitializerLexicalDecl:
			bindings = p.LexicalDeclaration.List
		case *ast.ForDeclaration:
			names = append(names, targetsOf(p.Target)...)
		case *ast.FunctionDeclaration:
			names = append(names, targetsOf(p.Function.Name)...)
		case *ast.CaseStatement:
			names = append(names, blockLocals(childrenOf(p))...)
		}
		for _, binding := range bindings {
			names = append(names, targetsOf(binding)...)
		}
	}
	return names
}
