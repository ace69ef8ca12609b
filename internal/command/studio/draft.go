package studio

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/command/supervise"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/yaml"
)

// draft is a file as it stands in the browser, saved or not.
type draft struct {
	Name     string    `json:"name"`
	Base     string    `json:"base"`     // its text as last opened, saved or typed
	Document *document `json:"document"` // what the canvas has made of that since, if anything
	Original bool      `json:"original"` // it is a Kettle file, unedited, and so is read from the disk
	values
}

// values are those that the user has given for a run.
type values struct {
	Params    map[string]string `json:"params"`
	Variables map[string]string `json:"variables"`
}

func (d draft) text() (string, error) {
	if d.Document == nil {
		return d.Base, nil
	}
	return d.Document.applyTo(d.Base)
}

// loaded is a draft made ready to compile.
type loaded struct {
	file    *flow.Pipeline
	options engine.Options
	text    string        // without secrets
	faults  flow.Problems // that the reader has passed over
}

func (c *call) load(d draft) (l loaded, err error) {
	path, err := c.folder.path(d.Name)
	if err != nil {
		return l, err
	}
	if l.text, err = d.text(); err != nil {
		return l, err
	}
	if l.options, err = c.options(d.values); err != nil {
		return l, err
	}
	if d.Original {
		l.file, _, err = c.readKettle(d.Name, l.options.Vars)
		return l, err
	}
	text, err := c.vault.revealYAML(l.text, c.secrets)
	if err != nil {
		return l, err
	}
	read, err := yaml.ParseDraft(path, text)
	if err == nil {
		l.file, l.faults = read.Pipeline, read.Problems
	}
	return l, err
}

// compile makes as much of a draft as it can, for questions that do not need all of it to be sound.
func (c *call) compile(d draft, upTo string) (engine.Program, error) {
	l, err := c.load(d)
	if err != nil {
		return nil, err
	}
	l.options.Preview = upTo
	program, _ := engine.Compile(l.file, l.options)
	return program, nil
}

type problem struct {
	Step    string `json:"step"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	Warning bool   `json:"warning"` // the file may be sound, but needs something from outside
}

// problems lists what err holds. Those of another file than the one at path say where they are.
func (c *call) problems(path string, err error) (list []problem) {
	var all flow.Problems
	all.Add(flow.Problem{Path: path}, err)
	for _, p := range all {
		if path != "" && p.Path != "" && c.folder.name(p.Path) != c.folder.name(path) {
			p = flow.Problem{Missing: true, Message: p.String()}
		}
		if p.Variable != "" { // the cure on a command line is not the cure here
			p.Message = p.Variable + " has no value; give it one when you run, in kettle.properties or as a parameter's default"
		}
		list = append(list, problem{p.Step, p.Line, c.secrets.Mask(p.Message), p.Missing})
	}
	return list
}

type variable struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Origin string `json:"origin"`
}

type examination struct {
	Text      string                       `json:"text"`
	Document  *document                    `json:"document"` // of the text, if the request had none
	Problems  []problem                    `json:"problems"`
	Variables []variable                   `json:"variables"`
	Undefined []string                     `json:"undefined"`
	Incoming  map[string][]supervise.Field `json:"incoming"` // for the steps whose fields are known without running
	Callees   map[string]string            `json:"callees"`
}

// examine tells all that can be told of a draft without touching anything outside.
func (c *call) examine(d draft) (examination, error) {
	l, err := c.load(d)
	e := examination{
		Text: cmp.Or(l.text, d.Base), Problems: []problem{}, Variables: []variable{}, Undefined: []string{},
		Incoming: map[string][]supervise.Field{}, Callees: map[string]string{},
	}
	if d.Document == nil {
		if read, err := yaml.ParseDraft(d.Name, d.Base); err == nil {
			e.Document = documentOf(read)
		}
	}
	if err != nil {
		e.Problems = c.problems("", err)
		return e, nil
	}
	program, err := engine.Compile(l.file, l.options)
	seen := map[[2]string]bool{}
	for _, err := range []error{l.faults.Err(), err, program.Warnings().Err()} {
		for _, p := range c.problems(l.file.Path, err) {
			if key := [2]string{p.Step, p.Message}; !seen[key] {
				seen[key] = true
				e.Problems = append(e.Problems, p)
			}
		}
	}
	used, undefined := program.Variables()
	e.Variables = c.variables(program.Scope(), used)
	e.Undefined = append(e.Undefined, undefined...)
	for _, step := range l.file.Steps {
		if fields, known := incoming(program, step.Name); known {
			e.Incoming[step.Name] = supervise.FieldsOf(fields)
		}
	}
	for step, path := range program.Callees() {
		e.Callees[step] = c.folder.name(path)
	}
	return e, nil
}

// incoming returns the fields that reach a step, if they are known. None reach a job's entry.
func incoming(program engine.Program, step string) (fields value.Fields, known bool) {
	if pipeline, ok := program.(*engine.Pipeline); ok {
		return pipeline.Incoming(step)
	}
	return nil, false
}

// variables lists the user's own first, and then the built-in ones.
func (c *call) variables(scope *vars.Scope, used map[string]vars.Variable) []variable {
	all := maps.Clone(used)
	for _, name := range scope.Names() {
		all[name], _ = scope.Get(name)
	}
	var own, builtIn []variable
	for _, name := range slices.Sorted(maps.Keys(all)) {
		v := variable{name, c.secrets.Mask(all[name].Value), all[name].Origin}
		if v.Value != "" && (vars.IsSecret(name) || strings.HasPrefix(v.Value, vars.ObfuscatedPrefix) || v.Origin == vars.Environment) {
			v.Value = vars.Masked
		}
		if v.Origin == vars.PropertiesPath() {
			v.Origin = "kettle.properties"
		}
		if v.Origin == vars.BuiltIn {
			builtIn = append(builtIn, v)
		} else {
			own = append(own, v)
		}
	}
	return append(own, builtIn...)
}
