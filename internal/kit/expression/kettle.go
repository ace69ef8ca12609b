package expression

import (
	"strings"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/value"
	"gooseneck/internal/load/kettle"
)

var kettleFunctions = map[string]string{
	"": "=", "=": "=", "<>": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">=", "REGEXP": "matches_whole", "IS NULL": "missing",
	"IS NOT NULL": "present", "IN LIST": "listed_in", "CONTAINS": "contains", "STARTS WITH": "starts_with",
	"ENDS WITH": "ends_with", "LIKE": "matches_wildcards",
}

// ReadKettleCondition maps one of Kettle's conditions.
func ReadKettleCondition(m *kettle.Map) {
	m.Cosmetic("operator", "leftvalue", "function", "rightvalue", "value") // a group keeps what it had as a single test
	function := strings.ToUpper(strings.TrimSpace(m.Get("function")))
	switch parts := m.Each("conditions/condition"); {
	case len(parts) > 0:
		readGroup(m, parts)
	case function == "TRUE":
		m.Set("expression", true)
	case m.Get("leftvalue") == "":
		m.Cosmetic("negated")
		m.Set("expression", false)
		return
	default:
		m.Literal("field", "leftvalue")
		m.Enum("is", "function", kettleFunctions)
		if !strings.HasSuffix(function, "NULL") {
			readOperand(m)
		}
	}
	if m.On("negated") {
		m.Set("not", true)
	}
}

// readGroup nests the conditions of a list, which Kettle combines from left to right with no precedence.
func readGroup(m *kettle.Map, parts []*kettle.Map) {
	group := func(key string, items ...*setting.Node) *setting.Node {
		return setting.NewMapping().Set(key, setting.ListOf(items...))
	}
	key := "all"
	items := []*setting.Node{parts[0].Nested(ReadKettleCondition)}
	for _, part := range parts[1:] {
		operator, negated := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(part.Get("operator"))), " NOT")
		next, known := map[string]string{"AND": "all", "OR": "any", "XOR": "xor"}[operator]
		if !known {
			part.Refuse("operator", "Kettle skips a condition that is not joined by AND, OR or XOR; join it or remove it")
			continue
		}
		item := part.Nested(ReadKettleCondition)
		if negated {
			item = group("all", item).Set("not", setting.Text("true"))
		}
		if next != key && len(items) > 1 {
			items = []*setting.Node{group(key, items...)}
		}
		key, items = next, append(items, item)
	}
	m.SetNode(key, setting.ListOf(items...))
}

func readOperand(m *kettle.Map) {
	constant := m.In("value")
	text := constant.Get("text")
	mask := constant.Get("mask")
	kind := strings.ToLower(constant.Get("type"))
	if constant.On("isnull") {
		text = ""
	}
	if text == "" && m.Get("rightvalue") != "" {
		m.Literal("other", "rightvalue")
		return
	}
	if kind != "string" {
		text = strings.TrimSpace(text)
	}
	m.SetNode("value", m.LiteralNode(text))
	constant.Type("value_type", "type")
	switch kind {
	case "date": // saved in this form, whatever its mask
		m.Set("format", "yyyy/MM/dd HH:mm:ss.SSS")
	case "integer", "number", "bignumber":
		// A number is saved in plain form. Its mask counts when it is compared with text, and is kept if it reads that form.
		field := value.Field{Type: value.BigNumber, Format: value.Format{Mask: mask}}
		if _, err := batch.ParseOne(text, field, value.Conventions{}); err == nil && !strings.ContainsAny(mask, "%‰") {
			constant.Literal("format", "mask")
		}
	}
}
