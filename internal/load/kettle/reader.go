package kettle

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
)

type mapping struct {
	yamlType string
	fill     func(*Map)
}

// The mappings, by Kettle's type in lower case.
var stepMappings, entryMappings = map[string]mapping{}, map[string]mapping{}

// RegisterStep says how Kettle's step type maps onto one of ours. Call it from init.
func RegisterStep(kettleType, yamlType string, fill func(*Map)) {
	register(stepMappings, kettleType, mapping{yamlType, fill})
}

// RegisterEntry is RegisterStep for a job's entry.
func RegisterEntry(kettleType, yamlType string, fill func(*Map)) {
	register(entryMappings, kettleType, mapping{yamlType, fill})
}

func register(mappings map[string]mapping, kettleType string, m mapping) {
	if _, taken := mappings[strings.ToLower(kettleType)]; taken {
		panic("kettle: type " + kettleType + " is registered twice")
	}
	mappings[strings.ToLower(kettleType)] = m
}

// reader reads one file.
type reader struct {
	*flow.Pipeline
	root, info      *element // a job's info is its root
	scope           *vars.Scope
	names           map[string]string // of the steps, by their lower case
	inputs, outputs map[string][]string
	connections     map[string]*connection
	shared          *element
	emptiness       value.Conventions // only those about null and empty text

	isDrawing bool               // see ParseDrawing
	disabled  map[[2]string]bool // the hops of a drawing that are never followed, by their ends
}

// Parse reads the transformation or job in data, which came from path. The scope holds the variables that say where
// shared.xml and jdbc.properties are; it may be nil. The error, a flow.Problems, is for a file that cannot be read at
// all. What is not supported is among the Faults of the model and its steps.
func Parse(path string, data []byte, scope *vars.Scope) (*flow.Pipeline, error) {
	root, err := parseXML(data)
	if err != nil {
		return nil, unreadable(path, err)
	}
	return readTree(path, root, scope)
}

func unreadable(path string, err error) (problems flow.Problems) {
	problems.Add(flow.Problem{Path: path}, err)
	return problems
}

func readTree(path string, root *element, scope *vars.Scope) (*flow.Pipeline, error) {
	return read(path, root, scope, false)
}

func read(path string, root *element, scope *vars.Scope, isDrawing bool) (_ *flow.Pipeline, err error) {
	r := &reader{
		Pipeline: &flow.Pipeline{
			Path: path, VariablesAreSQL: true, Connections: map[string]*setting.Node{}, Assumes: map[string]string{},
		},
		scope: cmp.Or(scope, vars.NewScope()), names: map[string]string{}, connections: map[string]*connection{},
		inputs: map[string][]string{}, outputs: map[string][]string{}, isDrawing: isDrawing, disabled: map[[2]string]bool{},
	}
	r.root = root
	switch {
	case len(r.root.all("step"))+len(r.root.all("entries/entry")) > flow.MaxSteps:
		err = r.root.position().Errorf("the file has more than %d steps; split it", flow.MaxSteps)
	case strings.EqualFold(r.root.name, "transformation"):
		r.readHeader(cmp.Or(r.root.first("info"), &element{}))
		r.readTransformation()
	case strings.EqualFold(r.root.name, "job"):
		r.readHeader(r.root)
		r.readJob()
	default:
		err = r.root.position().Errorf("this is not a Kettle file: its root is <%s>, not <transformation> or <job>", r.root.name)
	}
	if err != nil {
		return nil, unreadable(path, err)
	}
	r.readLogging()
	return r.Pipeline, nil
}

func (r *reader) readHeader(info *element) {
	r.info = info
	r.Name = cmp.Or(info.get("name"), strings.TrimSuffix(filepath.Base(r.Path), filepath.Ext(r.Path)))
	r.Notes = joinNotes(info.get("description"), info.get("extended_description"))
	for _, pad := range r.root.all("notepads/notepad") {
		x, _ := strconv.Atoi(pad.get("xloc")) // a note with no place goes to the corner
		y, _ := strconv.Atoi(pad.get("yloc"))
		if text := joinNotes(pad.get("note")); text != "" {
			r.Pads = append(r.Pads, flow.Pad{Text: text, Point: flow.Point{X: x, Y: y}})
		}
	}
	declared := map[string]bool{"": true}
	for _, e := range info.all("parameters/parameter") {
		if name := e.get("name"); !declared[name] {
			declared[name] = true
			r.Params = append(r.Params, flow.Param{Name: name, Default: new(e.get("default_value")), Description: e.get("description")})
		}
	}
	r.readConventions()
}

// readConventions follows the variables that say which texts are null and which are empty.
func (r *reader) readConventions() {
	isSet := func(name string) bool { return isYes(r.assume("${" + name + ":-N}")) }
	r.emptiness = value.Conventions{
		LengthFormats: true,
		EmptyIsNull:   !isSet("KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL"),
		KeepMissing:   isSet("KETTLE_DO_NOT_NORMALIZE_NULL_STRING_TO_EMPTY"),
		KeepSpaces:    isSet("KETTLE_DO_NOT_NORMALIZE_SPACES_ONLY_STRING_TO_EMPTY"),
	}
	r.Conventions = flow.KettleConventions().Set("empty_is_null", setting.Text(strconv.FormatBool(r.emptiness.EmptyIsNull)))
	if r.emptiness.KeepMissing {
		r.Conventions.Set("keep_missing", setting.Text("true"))
	}
	if r.emptiness.KeepSpaces {
		r.Conventions.Set("keep_spaces", setting.Text("true"))
	}
}

func joinNotes(notes ...string) string {
	for i, note := range notes {
		notes[i] = strings.TrimSpace(strings.ReplaceAll(note, "\r", ""))
	}
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "\n\n")
}

// newMap starts to read a step or an entry.
func (r *reader) newMap(e *element, name string) *Map {
	step := &flow.Step{Name: name, Notes: joinNotes(e.get("description")), DisabledHops: r.disabledFrom(name), Position: e.position()}
	step.Settings = &setting.Node{Kind: setting.Mapping, Position: step.Position}
	return &Map{e, step.Settings, &stepReader{file: r, step: step, kettleType: e.get("type"), literals: map[*setting.Node]string{}}}
}

func (m *Map) readPlace() {
	if m.Has("xloc") {
		m.step.Place = &flow.Point{X: m.GetInt("xloc", 0), Y: m.GetInt("yloc", 0)}
	}
}

// apply runs the step's mapping, and refuses the tags that it has not read.
func (m *Map) apply(mappings map[string]mapping, noun string) {
	m.reportIgnoredVariables()
	known, ok := mappings[strings.ToLower(m.kettleType)]
	if !ok {
		m.step.Type = m.kettleType
		feature := fmt.Sprintf("%s type %s", noun, m.kettleType)
		m.fault(flow.Problem{Line: m.from.line, Feature: feature, Message: "the " + feature + " is not supported"})
		return
	}
	m.step.Type = known.yamlType
	known.fill(m)
	m.from.unread("", func(at setting.Position, path, text string) { m.refuse(at, path, text, "") })
	if settings := engine.NewSettings(m.step.Type, m.file.IsJob); settings != nil {
		m.checkNeeds(settings)
		m.checkPaths(settings)
		if len(m.literals) > 0 {
			m.unescape(settings)
		}
	}
}

// unescape restores the literal texts of the settings in which nothing is substituted anyway.
func (m *Map) unescape(settings any) {
	setting.Visit(m.into, settings, func(p *setting.Property, scalar *setting.Node) {
		isVerbatim := slices.Contains([]setting.Role{setting.RoleVerbatim, setting.RoleInput, setting.RoleTarget, setting.RoleStep}, p.Role)
		if text, ok := m.literals[scalar]; ok && isVerbatim {
			scalar.Text = text
		}
	})
}
