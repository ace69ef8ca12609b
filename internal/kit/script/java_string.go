package script

import (
	"fmt"
	"strings"
	"unicode/utf16"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
)

// javaString is a java.lang.String.
type javaString string

func (s javaString) String() string { return string(s) }

// methods must list each of Java's that has a namesake in JavaScript, since that would otherwise take its place.
func (javaString) methods() map[string]native {
	table := map[string]func(javaString, call) any{}
	for key, method := range map[string]func(s string, c call) any{
		"length()":                       func(s string, _ call) any { return scalar.Length(s) },
		"isEmpty()":                      func(s string, _ call) any { return s == "" },
		"hashCode()":                     func(s string, _ call) any { return scalar.HashCode(s) },
		"trim()":                         func(s string, _ call) any { return scalar.TrimControls(s) },
		"toUpperCase()(Locale)":          func(s string, c call) any { return c.recase(scalar.Upper, s) },
		"toLowerCase()(Locale)":          func(s string, c call) any { return c.recase(scalar.Lower, s) },
		"equals(Object)":                 func(s string, c call) any { return isText(c.arg(0)) && c.text(0) == s },
		"equalsIgnoreCase(Object)":       equalsIgnoreCase,
		"compareTo(text)":                func(s string, c call) any { return scalar.Compare(s, c.text(0)) },
		"concat(String)":                 func(s string, c call) any { return try(scalar.Concat(s, c.text(0))) },
		"contains(text)":                 func(s string, c call) any { return strings.Contains(s, c.text(0)) },
		"endsWith(String)":               func(s string, c call) any { return strings.HasSuffix(s, c.text(0)) },
		"startsWith(String)(String,int)": startsWith,
		"indexOf(text)(text,int)":        func(s string, c call) any { return scalar.Index(s, c.text(0), c.wholeOr(1, 0)) },
		"lastIndexOf(text)(text,int)":    lastIndexOf,
		"substring(int)(int,int)": func(s string, c call) any {
			return try(scalar.Substring(s, c.whole(0), c.wholeOr(1, scalar.Length(s))))
		},
		"matches(String)":             func(s string, c call) any { return try(c.pattern(c.text(0)).MatchContext(c.ctx, s)) },
		"replace(String,text)":        replaceLiterally,
		"replaceAll(String,String)":   func(s string, c call) any { return c.replace(s, c.text(0), c.text(1), -1) },
		"replaceFirst(String,String)": func(s string, c call) any { return c.replace(s, c.text(0), c.text(1), 1) },
		"charAt(int)":                 charAt,
		"codePointAt(int)":            codePointAt,
		"split(String)(String,int)": func(s string, c call) any {
			parts, err := c.search(c.text(0)).Split(c.ctx, s, int(c.wholeOr(1, 0)))
			return try(javaStrings(parts), err)
		},
		"getBytes()(text)": func(s string, c call) any {
			encoding, err := files.Encoding(c.textOr(0, "UTF-8"))
			c.throw(err)
			if s == "" { // which has no byte-order mark either
				return byteArray(nil)
			}
			data, err := encoding.NewEncoder().Bytes([]byte(s))
			return try(byteArray(data), err)
		},
	} {
		table[key] = func(s javaString, c call) any { return asJava(method(string(s), c)) }
	}
	return javaMethodsOf(table)
}

// recase refuses the languages that have their own rules for capitals.
func (c call) recase(edit scalar.Edit, s string) any {
	switch language, _, _ := strings.Cut(c.textOr(0, ""), "_"); language {
	case "tr", "az", "lt":
		return fmt.Errorf("the capitals of locale %s are not supported; %s", language, cure)
	}
	return c.edit(edit, s)
}

func equalsIgnoreCase(s string, c call) any {
	return !isAbsent(c.arg(0)) && scalar.EqualIgnoringCase(s, c.text(0))
}

func startsWith(s string, c call) any {
	from := c.wholeOr(1, 0)
	if c.text(0) == "" {
		return from >= 0 && from <= scalar.Length(s)
	}
	return from >= 0 && scalar.Index(s, c.text(0), from) == from
}

func lastIndexOf(s string, c call) any {
	part := c.text(0)
	last := c.wholeOr(1, scalar.Length(s))
	if last < 0 {
		return -1
	}
	at := scalar.LastIndex(scalar.Left(s, last+scalar.Length(part)), part)
	if at > last { // the cut has kept all of a character of two code units
		return scalar.LastIndex(scalar.Left(s, last+scalar.Length(part)-1), part)
	}
	return at
}

// replaceLiterally replaces all occurrences of a text. Java would refuse JavaScript's regular expressions.
func replaceLiterally(s string, c call) any {
	if !isText(c.arg(0)) {
		return fmt.Errorf("%s is a Java string, whose replace takes a text; write String(…) round it first", value.Quote(s))
	}
	return try(scalar.Replace(s, c.text(0), c.text(1)))
}

// unitsFrom returns the code units from the place that the first argument gives, of which there must be one.
func unitsFrom(s string, c call) []uint16 {
	units := utf16.Encode([]rune(s))
	at := c.whole(0)
	if at < 0 || at >= int64(len(units)) {
		c.throw(fmt.Errorf("%s has no character %d", value.Quote(s), at))
	}
	return units[at:]
}

// charAt gives a number, as Rhino does for Java's char.
func charAt(s string, c call) any { return unitsFrom(s, c)[0] }

func codePointAt(s string, c call) any {
	units := unitsFrom(s, c)
	if first := utf16.Decode(units)[0]; utf16.RuneLen(first) == 2 {
		return first
	}
	return units[0]
}

func javaStrings(texts []string) []any {
	array := make([]any, len(texts))
	for i, text := range texts {
		array[i] = javaString(text)
	}
	return array
}
