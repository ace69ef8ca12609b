// Package typescript declares, in TypeScript, the JSON that encoding/json writes for Go types.
package typescript

import (
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Generator collects the declarations of the types that it is asked about. It panics on a type that it cannot describe.
type Generator struct {
	// Names replaces the names of some declarations. By default a name is the Go type's, with a capital letter.
	Names map[reflect.Type]string
	// Opaque has the TypeScript of types that write their own JSON.
	Opaque map[reflect.Type]string
	// Choices lists the values of text types that have no Choices method.
	Choices map[reflect.Type][]string
	// RawFields says what a json.RawMessage holds, by the names of its struct and its field, as in "Question.Subject".
	RawFields map[string]reflect.Type
	// NeverNil reports whether a struct's slices and maps are always made, so that they are not null in its JSON.
	NeverNil func(owner reflect.Type) bool

	declared map[string]declaration
}

type declaration struct {
	of   reflect.Type
	text string
}

// Declarations returns an exported declaration for each struct and each set of choices that TypeOf has met, sorted by name.
func (g *Generator) Declarations() string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(g.declared)) {
		texts = append(texts, g.declared[name].text)
	}
	return strings.Join(texts, "\n")
}

// TypeOf returns the TypeScript for a Go type.
func (g *Generator) TypeOf(t reflect.Type) string {
	if text, ok := g.Opaque[t]; ok {
		return text
	}
	if t.Kind() == reflect.Pointer {
		return g.TypeOf(t.Elem()) + " | null"
	}
	if choices := g.choicesOf(t); choices != nil {
		return g.declare(t, func(name string) string { return union(name, choices) })
	}
	zero := reflect.Zero(t)
	switch {
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()), t.Kind() == reflect.String:
		return "string"
	case t.Implements(reflect.TypeFor[json.Marshaler]()):
		panic(fmt.Sprintf("%s writes its own JSON; describe it in Opaque or RawFields", t))
	case t.Kind() == reflect.Bool:
		return "boolean"
	case zero.CanInt(), zero.CanUint(), zero.CanFloat():
		return "number"
	case t.Kind() == reflect.Slice:
		return arrayOf(g.TypeOf(t.Elem()))
	case t.Kind() == reflect.Map:
		return "Record<string, " + g.TypeOf(t.Elem()) + ">"
	case t.Kind() == reflect.Struct:
		return g.declare(t, func(name string) string { return g.interfaceOf(name, t) })
	}
	panic(fmt.Sprintf("%s has no TypeScript type", t))
}

func (g *Generator) choicesOf(t reflect.Type) []string {
	if chooser, ok := reflect.New(t).Interface().(interface{ Choices() []string }); ok {
		return chooser.Choices()
	}
	return g.Choices[t]
}

// declare returns the name of a type, and has its declaration written the first time.
func (g *Generator) declare(t reflect.Type, write func(name string) string) string {
	name, renamed := g.Names[t]
	if !renamed {
		name = strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
	}
	if earlier, known := g.declared[name]; known {
		if earlier.of != t {
			panic(fmt.Sprintf("both %s and %s would be named %s; give one another name in Names", earlier.of, t, name))
		}
		return name
	}
	if g.declared == nil {
		g.declared = map[string]declaration{}
	}
	g.declared[name] = declaration{of: t} // first, since a type may refer to itself
	g.declared[name] = declaration{t, write(name)}
	return name
}

func union(name string, choices []string) string {
	quoted := make([]string, len(choices))
	for i, choice := range choices {
		quoted[i] = strconv.Quote(choice)
	}
	return fmt.Sprintf("export type %s = %s;\n", name, strings.Join(quoted, " | "))
}

func arrayOf(item string) string {
	if strings.HasSuffix(item, " | null") {
		item = "(" + item + ")"
	}
	return item + "[]"
}

func (g *Generator) interfaceOf(name string, t reflect.Type) string {
	var embedded []string
	var body strings.Builder
	for field := range t.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && key == "":
			embedded = append(embedded, g.TypeOf(field.Type))
		case field.IsExported() && key != "-":
			if key == "" {
				key = field.Name
			}
			fmt.Fprintf(&body, "  %s;\n", g.property(t, field, key, strings.Contains(options, "omit")))
		}
	}
	if embedded != nil {
		name += " extends " + strings.Join(embedded, ", ")
	}
	return fmt.Sprintf("export interface %s {\n%s}\n", name, &body)
}

func (g *Generator) property(owner reflect.Type, field reflect.StructField, key string, optional bool) string {
	t := field.Type
	if held, ok := g.RawFields[owner.Name()+"."+field.Name]; ok {
		t = held
	}
	text := g.TypeOf(t)
	if optional { // a nil value is left out, so it is never null
		return key + "?: " + strings.TrimSuffix(text, " | null")
	}
	canBeNil := t.Kind() == reflect.Slice || t.Kind() == reflect.Map
	if canBeNil && (g.NeverNil == nil || !g.NeverNil(owner)) {
		text += " | null"
	}
	return key + ": " + text
}
