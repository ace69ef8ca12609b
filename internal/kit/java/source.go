package java

import (
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/value"
)

// The user writes only the body of a class, or an expression. All that is put before it stays on its first line, so the
// lines in messages are the user's own.

const defaultImports = "import org.pentaho.di.trans.steps.userdefinedjavaclass.*; import org.pentaho.di.trans.step.*; " +
	"import org.pentaho.di.core.row.*; import org.pentaho.di.core.*; import org.pentaho.di.core.exception.*; "

const (
	identifierSyntax = `[\pL_$][\pL\pN_$]*`
	keywords         = "abstract assert boolean break byte case catch char class const continue default do double else enum extends " +
		"false final finally float for goto if implements import instanceof int interface long native new null package private " +
		"protected public return short static strictfp super switch synchronized this throw throws transient true try void volatile while _"
)

var (
	// lexeme finds comments and literals whole, so that nothing inside them is taken for code.
	lexeme     = lazy.Regexp(`//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|` + identifierSyntax + `|\S`)
	identifier = lazy.Regexp(`^` + identifierSyntax + `$`)
	// fieldChange matches code that may change the description of a row.
	fieldChange = lazy.Regexp(`\b(?:(?:add|set|remove)ValueMeta\w*|(?:add|merge)RowMeta|getFields|updateRowMeta|` +
		`set(?:Type|Name|Length|Precision|ConversionMask|TrimType|\w+Symbol))\b|\bdata\.\w+=[^=]|RowMeta(?:\(\))?\.clear\b`)
	putCall = lazy.Regexp(`\b(putRow|putError)\w*\(([^,]*),`)
)

func isComment(token string) bool {
	return strings.HasPrefix(token, "//") || strings.HasPrefix(token, "/*")
}

func tokensOf(code string) []string {
	return slices.DeleteFunc(lexeme().FindAllString(code, -1), isComment)
}

func isIdentifier(name string) bool {
	return identifier().MatchString(name) && !slices.Contains(strings.Fields(keywords), name)
}

// cutImports splits code after the imports that it starts with.
func cutImports(code string) (imports, rest string) {
	end, inImport := 0, false
	for _, place := range lexeme().FindAllStringIndex(code, -1) {
		switch token := code[place[0]:place[1]]; {
		case token == ";" && inImport:
			end, inImport = place[1], false
		case token == "import":
			inImport = true
		case !inImport && !isComment(token):
			return code[:end], code[end:]
		}
	}
	return code[:end], code[end:]
}

func classSource(name, body string, isStep bool) string {
	imports, members := cutImports(body)
	header := "public class " + name + " {"
	if isStep {
		header = fmt.Sprintf("public class %[1]s extends TransformClassBase { public %[1]s(UserDefinedJavaClass parent, "+
			"UserDefinedJavaClassMeta meta, UserDefinedJavaClassData data) throws KettleStepException { super(parent, meta, data); }", name)
	}
	return defaultImports + imports + header + members + "\n}\n"
}

const expressionClass = "Expression"

var javaTypes = []string{
	value.String: "String", value.Integer: "Long", value.Number: "Double", value.BigNumber: "java.math.BigDecimal",
	value.Boolean: "Boolean", value.Date: "java.util.Date", value.Timestamp: "java.sql.Timestamp", value.Binary: "byte[]",
}

func expressionSource(code string, arguments value.Fields) string {
	imports, expression := cutImports(code)
	var variables strings.Builder
	for i, f := range arguments {
		fmt.Fprintf(&variables, "final %[1]s %[2]s = (%[1]s) $arguments[%[3]d]; ", javaTypes[f.Type], f.Name, i)
	}
	return imports + "public class " + expressionClass + " implements gooseneck.Expression { " +
		"public Object evaluate(Object[] $arguments) throws Exception { " + variables.String() + "return (" + expression + "\n); } }\n"
}

// layout says which fields the rows that a class puts will have, as far as its text shows.
type layout int

const (
	outgoingFields layout = iota
	incomingFields
	unknownFields
)

// layoutOf finds the fields that the calls of putRow and putRowTo, or those of putError, are given.
func layoutOf(code, method string) layout {
	var compact strings.Builder
	for _, token := range tokensOf(code) {
		if token[0] == '"' {
			continue
		}
		if previous := compact.String(); previous != "" && isWordByte(previous[len(previous)-1]) && isWordByte(token[0]) {
			compact.WriteByte(' ')
		}
		compact.WriteString(token)
	}
	if fieldChange().MatchString(compact.String()) {
		return unknownFields
	}
	var found []layout
	for _, call := range putCall().FindAllStringSubmatch(compact.String(), -1) {
		switch argument := call[2]; {
		case call[1] != method:
		case argument == "data.outputRowMeta":
			found = append(found, outgoingFields)
		case argument == "data.inputRowMeta", argument == "getInputRowMeta()":
			found = append(found, incomingFields)
		default:
			return unknownFields
		}
	}
	switch found = slices.Compact(found); len(found) {
	case 0:
		return outgoingFields
	case 1:
		return found[0]
	}
	return unknownFields
}

func isWordByte(b byte) bool { return identifier().Match([]byte{'_', b}) }

// TextArguments returns the constant texts that code passes as the first argument of a method.
func TextArguments(code, method string) (texts []string) {
	tokens := tokensOf(code)
	for i := 2; i < len(tokens); i++ {
		if tokens[i-2] == method && tokens[i-1] == "(" && tokens[i][0] == '"' {
			texts = append(texts, strings.Trim(tokens[i], `"`))
		}
	}
	return texts
}

// Mentions reports whether code has a name outside its comments and texts.
func Mentions(code, name string) bool { return slices.Contains(tokensOf(code), name) }
