package yaml

import (
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"gooseneck/internal/base/vars"
)

// checkSplitSecret refuses a pair in which a secret, or a part of one, has become a key. Between braces a key needs no
// colon, so {password: ab,cd} has the key cd, and later messages would quote it.
func checkSplitSecret(pairs []*ast.MappingValueNode, i int) error {
	key := pairs[i].Key.GetToken()
	inner, isMapping := pairs[i].Value.(*ast.MappingNode)
	if isMapping && vars.IsSecret(key.Value) && len(inner.Values) > 0 && lacksColon(inner.Values[0]) {
		return positionOf(inner.Start).Errorf("a { starts a mapping" + quoteIt)
	}
	isBare, separators := lacksColon(pairs[i]), ":"
	if isBare {
		separators = ":= "
	}
	end := strings.IndexAny(key.Value, separators)
	if end > 0 && key.Type == token.StringType && isSecretKey(key.Value[:end]) {
		return positionOf(key).Errorf("a colon and a space must come between a key and its value")
	}
	if isBare && i > 0 && mayHoldSecret(pairs[i-1]) {
		return positionOf(key).Errorf("the comma before this ends a value; if this belongs to that value, put the whole in quotes")
	}
	return nil
}

// isSecretKey is false for a phrase, such as a step's name in the layout.
func isSecretKey(name string) bool { return vars.IsSecret(name) && !strings.Contains(name, " ") }

func lacksColon(pair *ast.MappingValueNode) bool {
	if _, isNull := pair.Value.(*ast.NullNode); !isNull {
		return false
	}
	next := pair.Key.GetToken().Next
	for next != nil && (next.Type == token.CommentType || next.Type == token.ImplicitNullType) {
		next = next.Next
	}
	return next != nil && next.Type != token.MappingValueType
}

// mayHoldSecret is true of a parameter's default and a variable's value too, whose names are elsewhere.
func mayHoldSecret(pair *ast.MappingValueNode) bool {
	if _, isScalar := pair.Value.(ast.ScalarNode); !isScalar || lacksColon(pair) {
		return false
	}
	name := pair.Key.GetToken().Value
	return vars.IsSecret(name) || name == "default" || name == "value" || strings.Contains(pair.Value.GetToken().Value, "://")
}
