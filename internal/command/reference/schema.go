package reference

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"strconv"
	"strings"

	"gooseneck/internal/base/setting"
)

type object = map[string]any

// Schema returns the JSON Schema of a pipeline's or a job's file, for the types that are registered.
func Schema() []byte {
	scalar := func(native, spelled string) object {
		return object{"anyOf": []any{object{"type": native}, object{"type": "string", "pattern": spelled}, ref("variable")}}
	}
	defs := definitions{
		"variable": object{"description": "A text that holds a variable, or nothing.", "type": []string{"string", "null"}, "pattern": `\$\{|\$\[|%%|^$`},
		"string":   object{"type": []string{"string", "number", "boolean", "null"}},
		"integer":  scalar("integer", `^[-+]?\d+$`),
		"number":   scalar("number", `^[-+]?[\d.]+([eE][-+]?\d+)?$`),
		"boolean":  object{"anyOf": []any{scalar("boolean", `^([Yy]([Ee][Ss])?|[Nn][Oo]?|[Tt]rue|TRUE|[Ff]alse|FALSE|[01])$`), object{"enum": []int{0, 1}}}},
		"duration": object{"anyOf": []any{object{"type": "string", "pattern": `^(0|([\d.]+(ns|us|µs|ms|s|m|h))+)$`}, object{"const": 0}, ref("variable")}},
		"any":      object{},
	}
	root := object{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "A Gooseneck pipeline or job", "definitions": defs,
		"if": object{"required": []string{"entries"}}, "then": defs.file(entries()), "else": defs.file(steps()),
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(root) // maps of plain values always encode
	return out.Bytes()
}

type definitions map[string]any

func ref(name string) object { return object{"$ref": "#/definitions/" + name} }

// described adds notes to a schema. Draft 7 ignores whatever stands beside a reference.
func described(schema, notes object) object {
	if schema["$ref"] != nil {
		schema = object{"allOf": []any{schema}}
	}
	maps.Copy(schema, notes)
	return schema
}

// define builds a named definition at its first use, and refers to it.
func (d definitions) define(name string, build func() object) object {
	if _, known := d[name]; !known {
		d[name] = nil // for a shape that refers to itself
		d[name] = build()
	}
	return ref(name)
}

// typeName tells apart the types of packages that share a name, as step/job and entry/job might.
func typeName(t reflect.Type) string {
	return strings.ReplaceAll(path.Join(strings.TrimPrefix(t.PkgPath(), "gooseneck/internal/"), t.Name()), "/", ".")
}

func (d definitions) file(c catalogue) object {
	item := d.object(c.header)
	var oneType []any
	for _, k := range c.kinds {
		item["properties"].(object)[k.name] = described(d.shape(k.shape), object{"title": k.title, "description": k.doc})
		oneType = append(oneType, object{"required": []string{k.name}})
	}
	item["type"], item["oneOf"] = "object", oneType
	d[c.noun] = item
	file := d.object(c.file)
	file["properties"].(object)[c.list] = object{"description": c.file.Property(c.list).Doc, "type": "array", "items": ref(c.noun)}
	return file
}

func (d definitions) shape(s *setting.Shape) object {
	switch {
	case s.Choices != nil:
		return d.define(typeName(s.Type), func() object { return object{"anyOf": []any{object{"enum": s.Choices}, ref("variable")}} })
	case s.Form == setting.FormList: // a lone item stands for a list of one
		return object{"items": d.shape(s.Item), "if": object{"type": []string{"array", "null"}}, "else": d.shape(s.Item)}
	case s.Form == setting.FormMap:
		return object{"type": []string{"object", "null"}, "additionalProperties": d.shape(s.Item)}
	case s.Form == setting.FormObject && s.Type.Name() == "":
		return d.object(s)
	case s.Form == setting.FormObject:
		return d.define(typeName(s.Type), func() object { return d.object(s) })
	}
	return ref(string(s.Form))
}

func (d definitions) object(s *setting.Shape) object {
	properties, required := object{}, []string{}
	for _, p := range s.Properties {
		if p.Owner == s.Type {
			properties[p.Key] = d.property(p)
		} else {
			properties[p.Key] = d.define(typeName(p.Owner)+"."+p.Key, func() object { return d.property(p) })
		}
		if p.Required {
			required = append(required, p.Key)
		}
	}
	schema := object{"properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		schema["required"] = required
	}
	switch short := s.Short(); {
	case short != nil:
		schema["if"], schema["else"] = object{"type": "object"}, d.shape(short.Shape)
	case len(required) > 0:
		schema["type"] = "object"
	default:
		schema["type"] = []string{"object", "null"}
	}
	return schema
}

func (d definitions) property(p *setting.Property) object {
	notes := object{"description": p.Doc}
	_, notNumber := strconv.ParseFloat(p.Default, 64)
	if p.Shape.Form != setting.FormText && (notNumber == nil || p.Default == "true" || p.Default == "false") {
		notes["default"] = json.RawMessage(p.Default)
	} else if p.Default != "" {
		notes["default"] = p.Default
	}
	return described(d.shape(p.Shape), notes)
}
