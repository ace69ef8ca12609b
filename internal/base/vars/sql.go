package vars

import (
	"errors"
	"fmt"
	"strings"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/sqltext"
)

var (
	sqlLiteral = `(?:[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|'(?:[^'\\\x00]|'')*')`
	// plainSQL is what a variable may be outside quotes: a name, or a list of literals.
	plainSQL   = lazy.Regexp(`^\s*(?:[\pL_][\pL\d_]*(?:\.[\pL_][\pL\d_]*)*|` + sqlLiteral + `(?:\s*,\s*` + sqlLiteral + `)*)\s*$`)
	plainWords = lazy.Regexp(`^[\pL\d_.]*$`)
	afterLike  = lazy.Regexp(`(?i)like\s*(\w*\s*\(\s*)*\w?$`)
	// holdsQuotes matches a value that was written to close and reopen the quotes around it, or that is already escaped.
	holdsQuotes = lazy.Regexp(`'\s*,\s*'|''`)
)

// SQL substitutes the variables in a statement so that none can change its shape: inside quotes a value is escaped,
// and outside them it must be a number, a name or a list of literals, unless it is declared to be SQL.
// References in comments are left alone.
func (e *Expander) SQL(sql string, syntax sqltext.Syntax) string { return e.sql(sql, syntax, 0) }

func (e *Expander) sql(sql string, syntax sqltext.Syntax, depth int) string {
	const placeholder = "\x00"
	if !HasReference(sql) {
		return sql
	}
	if strings.Contains(sql, placeholder) {
		e.fail(errors.New("the SQL holds a NUL character; remove it"))
		return sql
	}
	references := reference().FindAllString(sql, -1)
	var out strings.Builder
	var code string // the last span of code
	for span := range syntax.Spans(reference().ReplaceAllString(sql, placeholder)) {
		for i, piece := range strings.Split(span.Text, placeholder) {
			if i > 0 {
				next := references[0]
				references = references[1:]
				switch span.Kind {
				case sqltext.Comment:
					out.WriteString(next)
				case sqltext.String, sqltext.Name:
					out.WriteString(e.inQuotes(next, span, out.String(), piece, code))
				default:
					out.WriteString(e.inCode(next, span, syntax, out.String(), depth))
				}
			}
			out.WriteString(piece)
		}
		if span.Kind == sqltext.Code {
			code = span.Text
		}
	}
	return out.String()
}

func nameIn(reference string) string {
	if strings.HasPrefix(reference, "%%") {
		return reference[2 : len(reference)-2]
	}
	return reference[2 : len(reference)-1]
}

func (e *Expander) inQuotes(ref string, span sqltext.Span, before, after, code string) string {
	if _, defined := e.Scope.Get(nameIn(ref)); !defined && ref[0] == '%' && afterLike().MatchString(code) {
		return ref // wildcards, not a variable
	}
	isNative := func(left, brackets, right string) bool { return isNativeInSQL(before+left, brackets, right+after) }
	text := e.text(ref, pairedHex, isNative)
	if text == ref && ref[1] == '[' {
		return ref
	}
	if e.AnySQL && span.Kind == sqltext.String && holdsQuotes().MatchString(text) {
		e.fail(fmt.Errorf("the value of %s was written to be pasted between quotes, but there it is text; "+
			"put the outer quotes into the value and take them off the reference, or undouble its apostrophes", nameIn(ref)))
	}
	escaped := span.Escape(text)
	if endsInEscape(before) && span.Escape(`\`) != `\` {
		e.fail(fmt.Errorf("the backslash before %s would escape its value; double the backslash", ref))
	}
	return escaped
}

func (e *Expander) inCode(ref string, span sqltext.Span, syntax sqltext.Syntax, before string, depth int) string {
	name := nameIn(ref)
	stem, _, _ := strings.Cut(name, ":-")
	declared, _ := e.Scope.Get(stem)
	if (e.AnySQL || declared.SQL) && e.Scope.mayBeSyntax(stem) {
		if strings.HasPrefix(ref, "$[") || strings.Contains(name, "%%") || strings.HasPrefix(name, "env:") {
			return e.text(ref, pairedHex, nil)
		}
		v, ok := e.lookup(name)
		if !ok || !e.withinLimits(name, depth, len(before)) {
			return ref
		}
		return e.sql(v.Value, syntax, depth+1) // it may quote other variables
	}
	missing := len(e.Undefined)
	text := e.text(ref, pairedHex, nil)
	switch {
	case len(e.Undefined) > missing || text == ref:
	case span.Kind == sqltext.Body && !plainWords().MatchString(text), span.Kind == sqltext.Code && !plainSQL().MatchString(text):
		cure := "or declare the parameter with type: sql"
		if !e.Scope.mayBeSyntax(stem) {
			cure = "since it may hold a value from the request"
		}
		e.fail(fmt.Errorf("outside quotes, %s may only be a number, a name or a list of literals; write '%s' for text, %s",
			stem, ref, cure))
	case strings.HasPrefix(text, "-") && strings.HasSuffix(before, "-"):
		return " " + text // two minus signs would start a comment
	}
	return text
}
