package kettle

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
)

// Map reads one XML element, and fills one mapping of settings.
type Map struct {
	from *element
	into *setting.Node
	*stepReader
}

// stepReader is what all the Maps of one step share.
type stepReader struct {
	file       *reader
	step       *flow.Step
	kettleType string
	database   *connection
	literals   map[*setting.Node]string // the text of each literal before it was escaped
}

// Get returns a tag's text, which is "" if the tag is absent. The path "." is the element itself.
func (m *Map) Get(tag string) string { return m.from.get(tag) }

// Has reports whether a tag is present, even if empty.
func (m *Map) Has(tag string) bool { return m.from.first(tag) != nil }

// On reports whether a flag is Y. As in Kettle, any other text means no.
func (m *Map) On(tag string) bool { return m.OnOr(tag, false) }

// OnOr is On for a flag that has the given value when absent or empty.
func (m *Map) OnOr(tag string, absent bool) bool {
	return m.from.flag(tag, absent) || slices.Contains(otherYeses[m.kettleType], strings.ToLower(m.Get(tag)))
}

// otherYeses holds, for the few types of step and entry that have them, the words besides Y that switch a flag on.
var otherYeses = map[string][]string{
	"SQL": {"t"}, "ReplaceString": {"yes", "true"}, "StringOperations": {"yes"}, "SelectValues": {"true"}, "CheckSum": {"true"},
}

// GetInt returns a tag's whole number, or fallback if it holds none.
func (m *Map) GetInt(tag string, fallback int) int {
	if n, err := strconv.Atoi(strings.TrimSpace(m.Get(tag))); err == nil {
		return n
	}
	return fallback
}

// Attribute returns an XML attribute of the element.
func (m *Map) Attribute(name string) string {
	for _, attribute := range m.from.attributes {
		if strings.EqualFold(attribute.Name.Local, name) {
			return attribute.Value
		}
	}
	return ""
}

// Each returns a Map for each element at path. They fill the same settings as m.
func (m *Map) Each(path string) []*Map {
	var each []*Map
	for _, e := range m.from.all(path) {
		each = append(each, &Map{e, m.into, m.stepReader})
	}
	return each
}

// In returns the Map of the first element at path, which may be absent. It fills the same settings as m.
func (m *Map) In(path string) *Map {
	return &Map{cmp.Or(m.from.first(path), &element{line: m.from.line}), m.into, m.stepReader}
}

// Settings returns the mapping that m fills.
func (m *Map) Settings() *setting.Node { return m.into }

// Node returns a tag's text as a scalar in which variables are substituted, or nil if it is empty.
func (m *Map) Node(tag string) *setting.Node {
	if text := m.Get(tag); text != "" {
		return &setting.Node{Text: text, Position: m.at(tag)}
	}
	return nil
}

// LiteralNode returns a scalar in which no variables are substituted.
func (m *Map) LiteralNode(text string) *setting.Node {
	n := setting.Literal(text)
	n.Position = m.from.position()
	if n.Text != text {
		m.literals[n] = text
	}
	return n
}

func (m *Map) at(tag string) setting.Position { return cmp.Or(m.from.first(tag), m.from).position() }

// SetNode gives a setting a value. A nil one sets nothing.
func (m *Map) SetNode(key string, n *setting.Node) {
	if n != nil {
		n.Position = cmp.Or(n.Position, m.from.position())
		m.into.Set(key, n)
	}
}

// Set gives a setting a text, a number or a Boolean. Variables in it are substituted.
func (m *Map) Set(key string, v any) { m.SetNode(key, setting.Text(fmt.Sprint(v))) }

// Text copies a tag in which variables are substituted. An empty tag sets nothing.
func (m *Map) Text(key, tag string) { m.SetNode(key, m.Node(tag)) }

// TextOr is Text with the value, even "", that an empty or absent tag stands for.
func (m *Map) TextOr(key, tag, fallback string) {
	m.SetNode(key, cmp.Or(m.Node(tag), setting.Text(fallback)))
}

// Literal is Text for a tag in which Kettle substitutes no variables.
func (m *Map) Literal(key, tag string) {
	if text := m.Get(tag); text != "" {
		m.SetNode(key, m.In(tag).LiteralNode(text))
	}
}

// Emptiness returns those of the file's conventions that say which texts are null and which are empty.
func (m *Map) Emptiness() value.Conventions { return m.file.emptiness }

// TextValue returns the String that Kettle makes of a value in a DataGrid or a SwitchCase, or nil for null.
func (m *Map) TextValue(tag string) *setting.Node {
	text := m.Get(tag)
	switch {
	case text == "" && !m.Emptiness().MissingIsEmpty():
		return nil
	case strings.Trim(text, " ") == "" && m.Emptiness().SpacesAreEmpty():
		text = ""
	}
	return m.In(tag).LiteralNode(text)
}

// Revealed is Text for a URL that Kettle may store as it does a password. In plain form, its password is masked like any URL's.
func (m *Map) Revealed(key, tag string) {
	if text := m.Get(tag); strings.HasPrefix(text, vars.ObfuscatedPrefix) && !vars.HasReference(text) {
		m.SetNode(key, m.In(tag).LiteralNode(m.file.scope.Reveal(text)))
	} else {
		m.Text(key, tag)
	}
}

// Encoding copies the tag encoding. An empty one stands for Java's default, which -Dfile.encoding sets.
func (m *Map) Encoding() {
	if m.Get("encoding") != "" {
		m.Text("encoding", "encoding")
	} else if name := m.file.assume("${file.encoding:-UTF-8}"); !strings.EqualFold(name, "UTF-8") {
		m.Set("encoding", name)
	}
}

// Flag copies a flag that is off when absent.
func (m *Map) Flag(key, tag string) { m.FlagOr(key, tag, false) }

// FlagOr copies a flag that has the given value when absent.
func (m *Map) FlagOr(key, tag string, absent bool) { m.Set(key, m.OnOr(tag, absent)) }

// NotFlag sets the opposite of a flag that has the given value when absent.
func (m *Map) NotFlag(key, tag string, absent bool) { m.Set(key, !m.OnOr(tag, absent)) }

// Int copies a whole number or a variable. Any other text stands for fallback, as in Kettle.
func (m *Map) Int(key, tag string, fallback int) {
	if vars.HasReference(m.Get(tag)) {
		m.Text(key, tag)
	} else {
		m.In(tag).Set(key, m.GetInt(tag, fallback))
	}
}

// Enum translates a tag's text, ignoring case. The choice "" is for an empty or absent tag, the translation "" sets
// nothing, and a text that is not listed is refused.
func (m *Map) Enum(key, tag string, choices map[string]string) {
	text := strings.TrimSpace(m.Get(tag))
	for code, choice := range choices {
		if strings.EqualFold(code, text) {
			if choice != "" {
				m.In(tag).Set(key, choice)
			}
			return
		}
	}
	if text != "" {
		m.Refuse(tag, "")
	}
}

// Nested returns the mapping that fill makes of the element.
func (m *Map) Nested(fill func(*Map)) *setting.Node {
	nested := &Map{m.from, &setting.Node{Kind: setting.Mapping, Position: m.from.position()}, m.stepReader}
	fill(nested)
	return nested.into
}

// Object sets a nested mapping, which fill makes of the same element, unless it stays empty.
func (m *Map) Object(key string, fill func(*Map)) {
	if n := m.Nested(fill); n.Entries != nil {
		m.SetNode(key, n)
	}
}

// Append adds an item to a list.
func (m *Map) Append(key string, item *setting.Node) {
	if m.into.Get(key) == nil {
		m.SetNode(key, setting.ListOf())
	}
	list := m.into.Get(key)
	list.Items = append(list.Items, item)
}

// List appends a mapping for each element at path. One for which fill sets nothing is left out.
func (m *Map) List(key, path string, fill func(*Map)) {
	for _, item := range m.Each(path) {
		if n := item.Nested(fill); n.Entries != nil {
			m.Append(key, n)
		}
	}
}

// Texts appends, for each element at path, the text of its tag (which may be "."), unless that is empty.
func (m *Map) Texts(key, path, tag string) {
	for _, item := range m.Each(path) {
		if n := item.Node(tag); n != nil {
			m.Append(key, n)
		}
	}
}

// Literals is Texts for tags in which Kettle substitutes no variables.
func (m *Map) Literals(key, path, tag string) {
	for _, item := range m.Each(path) {
		if text := item.Get(tag); text != "" {
			m.Append(key, item.LiteralNode(text))
		}
	}
}

// Field sets a value.Field from the usual tags: name, type and those of Format.
func (m *Map) Field() {
	m.Literal("name", "name")
	m.Type("type", "type")
	m.Format()
}

// Type copies the name or number of one of Kettle's types. None sets nothing.
func (m *Map) Type(key, tag string) { m.Enum(key, tag, types) }

var types = map[string]string{
	"": "", "-": "", "None": "", "0": "",
	"Number": "Number", "String": "String", "Date": "Date", "Boolean": "Boolean", "Integer": "Integer",
	"BigNumber": "BigNumber", "Binary": "Binary", "Timestamp": "Timestamp",
	"1": "Number", "2": "String", "3": "Date", "4": "Boolean", "5": "Integer", "6": "BigNumber", "8": "Binary", "9": "Timestamp",
}

// Format sets a value.Format from whichever of its usual tags the element has: format or conversion_mask, decimal or
// decimal_symbol, group or grouping_symbol, currency or currency_symbol, length, precision, and trim_type or trimtype.
func (m *Map) Format() {
	for _, tags := range [][2]string{
		{"format", "format"}, {"format", "conversion_mask"}, {"decimal", "decimal"}, {"decimal", "decimal_symbol"},
		{"grouping", "group"}, {"grouping", "grouping_symbol"}, {"currency", "currency"}, {"currency", "currency_symbol"},
	} {
		m.Literal(tags[0], tags[1])
	}
	if length := m.GetInt("length", -1); length > 0 {
		m.Set("length", length)
	}
	if precision := m.GetInt("precision", -1); precision >= 0 {
		m.Set("precision", precision)
	}
	for _, tag := range []string{"trim_type", "trimtype"} {
		if trim := strings.ToLower(m.Get(tag)); slices.Contains(value.TrimNone.Choices(), trim) {
			m.Set("trim", trim)
		}
	}
}

// Step copies the name of another step, for a setting of role input or target. As in Kettle, its case does not
// matter, and a name that no step has sets nothing.
func (m *Map) Step(key, tag string) {
	if name := m.file.names[strings.ToLower(m.Get(tag))]; name != "" {
		m.In(tag).Set(key, name)
	}
}

// Inputs returns the steps from which enabled hops lead to this one.
func (m *Map) Inputs() []string { return m.file.inputs[m.step.Name] }

// Outputs returns the steps to which enabled hops lead from this one, except its error hop.
func (m *Map) Outputs() []string { return m.file.outputs[m.step.Name] }

// Info returns the text of a tag in the file's own header, such as modified_user.
func (m *Map) Info(tag string) string { return m.file.info.get(tag) }

// Header returns the step being read, for the rare mapping that must change its Type, Distribute or OnError.
func (m *Map) Header() *flow.Step { return m.step }

// Cosmetic marks tags, with all that they hold, as safe to ignore, since they do not affect results. A path covers every
// element along it, as in fields/field/width.
func (m *Map) Cosmetic(paths ...string) {
	for _, path := range paths {
		m.from.ignore(path)
	}
}

func (e *element) ignore(path string) {
	name, rest, deeper := strings.Cut(path, "/")
	for _, child := range e.all(name) {
		if deeper {
			child.ignore(rest)
		} else {
			child.read = true
		}
	}
}

// Refuse records that a tag's value is not supported. The advice, which may be empty, says what to do instead.
func (m *Map) Refuse(tag, advice string) {
	name := tag
	if tag == "." {
		name = m.from.name
	}
	m.refuse(m.at(tag), name, m.Get(tag), advice)
}

// RefuseUse says that the text of a tag, such as a script, uses something that is not supported.
func (m *Map) RefuseUse(tag, name, advice string) {
	message := fmt.Sprintf("%s uses %s, which is not supported; %s", m.kettleType, name, advice)
	m.fault(flow.Problem{Line: m.at(tag).Line, Feature: m.kettleType + ": " + name, Message: message})
}

// RefuseIfOn refuses a tag that is switched on.
func (m *Map) RefuseIfOn(tag, advice string) {
	if isOn(m.Get(tag)) {
		m.Refuse(tag, advice)
	}
}

// RefuseFlag is RefuseIfOn for a Y/N tag.
func (m *Map) RefuseFlag(tag, advice string) {
	if m.On(tag) {
		m.Refuse(tag, advice)
	}
}

func (s *stepReader) refuse(at setting.Position, tag, text, advice string) {
	feature := s.kettleType + ": " + tag
	message := fmt.Sprintf("%s's setting %s is not supported", s.kettleType, tag)
	if text != "" && !isSecretTag(tag) && !strings.HasPrefix(text, vars.ObfuscatedPrefix) {
		message = fmt.Sprintf("%s's setting %s = %s is not supported", s.kettleType, tag, value.Quote(vars.MaskURLs(text)))
	}
	if advice != "" {
		message += "; " + advice
	}
	s.fault(flow.Problem{Line: at.Line, Feature: feature, Message: message})
}

// fault records a problem of the step, once for each feature.
func (s *stepReader) fault(p flow.Problem) {
	p.Path, p.Step = s.file.Path, s.step.Name
	p.AtStart = p.AtStart || p.Feature != "" || p.Missing
	if p.Feature == "" || !slices.ContainsFunc(s.step.Faults, func(known flow.Problem) bool { return known.Feature == p.Feature }) {
		s.step.Faults = append(s.step.Faults, p)
	}
}

// Differs records a deliberate difference from Kettle, which the command check shows.
func (m *Map) Differs(message string) {
	difference := flow.Problem{Path: m.file.Path, Line: m.from.line, Step: m.step.Name, Message: message}
	m.file.Differences = append(m.file.Differences, difference)
}
