// Package yaml reads Gooseneck's own file format into the model.
package yaml

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/suggest"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
)

// Header is what the files of pipelines and jobs both start with.
type Header struct {
	Name              string                `doc:"The name of the pipeline or job. The default is the file's."`
	ConvertedFrom     string                `setting:"advanced" doc:"The Kettle file that this one replaces. The variables that hold the file's name still hold the Kettle file's."`
	Notes             string                `doc:"Anything that a reader should know."`
	CanvasNotes       []flow.Pad            `setting:"advanced" doc:"Notes that have a place on the canvas."`
	Params            map[string]flow.Param `doc:"Named parameters, which each run may set, and which are used as variables."`
	Connections       map[string]db.Config  `doc:"Databases by name, each a URL or a mapping."`
	KettleConventions bool                  `setting:"advanced" role:"verbatim" doc:"Starts from Kettle's conventions: its default masks, and empty text as null."`
	Conventions       value.Conventions     `setting:"advanced" doc:"How values are treated throughout."`
	Logging           flow.Logging          `setting:"advanced" doc:"Tables in which each run is recorded, as in Kettle."`
	VariablesAreSQL   bool                  `setting:"advanced" role:"verbatim" doc:"Lets any variable hold SQL outside quotes, as Kettle does."`
}

// PipelineFile is the top level of a pipeline's file.
type PipelineFile struct {
	Header
	Steps  []*setting.Node       `setting:"required" doc:"The steps, each a name and one step type with its settings."`
	Layout map[string]flow.Point `setting:"advanced" doc:"Where each step sits on the canvas."`
}

// StepHeader is what every step has besides its type and settings.
type StepHeader struct {
	Name       string              `doc:"The step's name, unique in the file. The default is its type."`
	Notes      string              `doc:"Anything that a reader should know."`
	From       []string            `role:"step" doc:"The steps whose rows it reads, one after the other. The default is the step above; [] is none."`
	OnError    *flow.ErrorHandling `doc:"The step that takes its rejected rows, alone or with limits."`
	Distribute bool                `setting:"advanced" role:"verbatim" doc:"Sends each row to one of the next steps, in turn, rather than to all of them."`
	Copies     int                 `setting:"advanced" default:"1" doc:"How many copies of the step run. Each gets every row, unless the step before has distribute or as many copies. Steps that can use all cores already do."`

	Disabled     bool     `role:"verbatim" doc:"Leaves the step out of the run, with those that get rows only through it."`
	DisabledHops []string `setting:"advanced" role:"step" doc:"The steps to which its hops carry no rows."`
}

// unresolved reads settings before variables have values.
func unresolved(p *setting.Property, scalar *setting.Node) (string, bool) {
	return scalar.Text, p.Role == setting.RoleVerbatim || p.Role == setting.RoleStep || !vars.HasReference(scalar.Text)
}

// ParsePipeline reads the pipeline, or the job, in data, which came from path. Its error is a flow.Problems.
func ParsePipeline(path string, data []byte) (*flow.Pipeline, error) {
	r := newReader(path)
	root, err := parseTree(data)
	if err == nil && (root == nil || root.Kind != setting.Mapping) {
		err = errors.New("this is not a pipeline or a job: it needs a list called steps, or one called entries")
	}
	if err != nil {
		r.fail(nil, err)
		return nil, r.problems
	}
	r.read(root)
	if len(r.problems) == len(r.inSettings) {
		r.checkNames()
	}
	if len(r.problems) == len(r.inSettings) {
		r.link()
		r.leaveOutIdle()
	}
	if len(r.problems) > 0 {
		return nil, r.problems
	}
	return r.pipeline, nil
}

type pipelineReader struct {
	pipeline *flow.Pipeline
	links    map[*flow.Step]*links
	unnamed  []*flow.Step
	problems flow.Problems
	// inSettings are those of the problems that failSettings has recorded.
	inSettings flow.Problems
	// likeKettle means that the file has Kettle's conventions, and so that steps without input run as they do there.
	likeKettle bool
}

func newReader(path string) *pipelineReader {
	return &pipelineReader{pipeline: &flow.Pipeline{Path: path}, links: map[*flow.Step]*links{}}
}

// links are the names of other steps in a step's settings.
type links struct {
	source, needsInput    bool
	explicit              bool // its hops are written out: from for a step, or where success leads for an entry
	from, inputs, targets []*setting.Node
	onError               *setting.Node
}

func (r *pipelineReader) fail(step *flow.Step, err error) { r.problems.Add(r.pipeline.At(step), err) }

// failSettings records a fault in the settings of a step's type, which matters only if the step runs.
func (r *pipelineReader) failSettings(step *flow.Step, err error) {
	before := len(r.problems)
	r.fail(step, err)
	r.inSettings = append(r.inSettings, r.problems[before:]...)
}

// link adds the hops, once all steps have been read.
func (r *pipelineReader) link() {
	if r.pipeline.IsJob {
		r.connectEntries()
	} else {
		r.connect()
	}
	r.checkDisabledHops()
}

func (r *pipelineReader) read(root *setting.Node) {
	var file PipelineFile
	p, list, readOne := r.pipeline, "steps", r.readStep
	p.IsJob = root.Get("entries") != nil
	if p.IsJob {
		var job JobFile
		r.fail(nil, setting.Decode(root, &job, unresolved))
		file = PipelineFile{job.Header, job.Entries, job.Layout}
		list, readOne = "entries", r.readEntry
	} else {
		r.fail(nil, setting.Decode(root, &file, unresolved))
	}
	p.ConvertedFrom = file.ConvertedFrom
	p.Name, p.Notes = file.Name, file.Notes
	p.Pads = file.CanvasNotes
	r.likeKettle = file.KettleConventions
	p.VariablesAreSQL = file.VariablesAreSQL
	p.Conventions = root.Get("conventions")
	p.Logging = root.Get("logging")
	if file.KettleConventions {
		given := cmp.Or(p.Conventions, setting.NewMapping())
		p.Conventions = flow.KettleConventions()
		for _, entry := range given.Entries {
			p.Conventions.Set(entry.Key, entry.Value)
		}
	}
	if p.Name == "" {
		p.Name = strings.TrimSuffix(filepath.Base(p.Path), filepath.Ext(p.Path))
	}
	if params := root.Get("params"); params != nil {
		for _, entry := range params.Entries {
			param := file.Params[entry.Key]
			param.Name = entry.Key
			p.Params = append(p.Params, param)
		}
	}
	p.Connections = map[string]*setting.Node{}
	for name := range file.Connections {
		p.Connections[name] = root.Get("connections").Get(name)
	}
	if len(file.Steps) > flow.MaxSteps {
		r.fail(nil, root.Errorf("the file has more than %d steps; split it", flow.MaxSteps))
		return
	}
	for _, node := range file.Steps {
		if node == nil || node.Kind != setting.Mapping {
			r.fail(nil, root.Get(list).Errorf("each of the %s must be a mapping with a name and a type", list))
			continue
		}
		p.Steps = append(p.Steps, readOne(node))
	}
	if p.IsJob {
		r.numberUnnamed()
	}
	for _, step := range p.Steps {
		if place, ok := file.Layout[step.Name]; ok {
			step.Place = &place
		}
	}
}

// readCommon reads what steps and entries have in common: a header, and one key that is the type. It returns that
// type's empty settings, or nil if there is none.
func (r *pipelineReader) readCommon(node *setting.Node, header any) (step *flow.Step, settings any) {
	step = &flow.Step{Position: node.Position}
	if name := node.Get("name"); name != nil {
		step.Name = name.Text
	}
	noun := "step"
	types := engine.Types
	headerKeys := setting.ShapeOf(header).Keys()
	if r.pipeline.IsJob {
		noun, types = "entry", engine.EntryTypes
	}
	headerNode := &setting.Node{Kind: setting.Mapping, Position: node.Position}
	faults := len(r.problems)
	for _, entry := range node.Entries {
		found := engine.NewSettings(entry.Key, r.pipeline.IsJob)
		switch {
		case slices.Contains(headerKeys, entry.Key):
			headerNode.Entries = append(headerNode.Entries, entry)
		case found == nil:
			hint := suggest.Hint(entry.Key, slices.Concat(types(), headerKeys))
			if settings != nil && setting.ShapeOf(settings).Property(entry.Key) != nil {
				hint = "indent it under " + step.Type
			}
			r.fail(step, entry.Errorf("unknown key %q; %s", entry.Key, hint))
		case settings != nil:
			r.fail(step, entry.Errorf("each %s has one type, and this one is already a %s; start the next with a dash", noun, step.Type))
		default:
			settings, step.Type = found, entry.Key
			step.Settings = cmp.Or(entry.Value, &setting.Node{Kind: setting.Mapping, Position: entry.Position})
		}
	}
	if settings == nil && len(r.problems) == faults {
		r.fail(step, fmt.Errorf("the %s has no type; %s", noun, suggest.Hint("", types())))
	}
	if step.Name == "" {
		step.Name = step.Type
		r.unnamed = append(r.unnamed, step)
	}
	r.fail(step, setting.Decode(headerNode, header, unresolved))
	return step, settings
}

func (r *pipelineReader) readStep(node *setting.Node) *flow.Step {
	var header StepHeader
	step, settings := r.readCommon(node, &header)
	if settings == nil {
		return step
	}
	step.Copies, step.OnError = node.Get("copies"), node.Get("on_error")
	spec := engine.Lookup(step.Type)
	l := &links{source: spec.Source, explicit: node.Get("from") != nil}
	note := func(p *setting.Property, scalar *setting.Node) (string, bool) {
		switch {
		case scalar.Text == "":
		case p.Role == setting.RoleInput:
			l.inputs = append(l.inputs, scalar)
		case p.Role == setting.RoleTarget:
			l.targets = append(l.targets, scalar)
		}
		return unresolved(p, scalar)
	}
	r.failSettings(step, setting.Decode(step.Settings, settings, note))
	standalone, isStandalone := settings.(engine.Standalone)
	l.needsInput = !spec.Source && !spec.SeedRow && (!isStandalone || !standalone.WorksWithoutInput())
	step.Notes = header.Notes
	step.Disabled, step.DisabledHops = header.Disabled, header.DisabledHops
	step.Distribute = header.Distribute
	step.Unfed = l.explicit && len(header.From) == 0
	for _, name := range header.From {
		l.from = append(l.from, &setting.Node{Text: name, Position: node.Get("from").Position})
	}
	if header.OnError != nil && header.OnError.Step != "" {
		l.onError = &setting.Node{Text: header.OnError.Step, Position: step.OnError.Position}
	}
	r.links[step] = l
	return step
}

// numberUnnamed numbers the entries that would otherwise share the name of their type. None keeps the bare name, so no
// hop can lead to the wrong one.
func (r *pipelineReader) numberUnnamed() {
	uses, last := map[string]int{}, map[string]int{}
	for _, step := range r.pipeline.Steps {
		uses[step.Name]++
	}
	for _, step := range r.unnamed {
		for uses[step.Name] > 1 || step.Name != step.Type && uses[step.Name] > 0 {
			last[step.Type]++
			step.Name = fmt.Sprint(step.Type, " ", last[step.Type])
		}
	}
}

func (r *pipelineReader) checkNames() {
	taken := map[string]bool{}
	for _, step := range r.pipeline.Steps {
		if taken[step.Name] {
			r.fail(step, errors.New("another step has this name; give each its own"))
		}
		taken[step.Name] = true
	}
}

func indexesOf(steps []*flow.Step) map[string]int {
	indexes := make(map[string]int, len(steps))
	for i, step := range steps {
		indexes[step.Name] = i
	}
	return indexes
}

// connect adds the hops: those that the steps name, and one from the step above for a step that is fed by no other.
func (r *pipelineReader) connect() {
	p := r.pipeline
	names := p.StepNames()
	indexes := indexesOf(p.Steps)
	added, fed := map[flow.Hop]bool{}, map[string]bool{}
	addHop := func(step *flow.Step, named *setting.Node, hop flow.Hop) {
		if _, exists := indexes[named.Text]; !exists {
			r.fail(step, named.Errorf("no step is named %q; %s", named.Text, suggest.Hint(named.Text, names)))
		} else if !added[hop] {
			added[hop] = true
			p.Hops = append(p.Hops, hop)
		}
	}
	for _, step := range p.Steps {
		if named := r.links[step].onError; named != nil {
			fed[named.Text] = true
		}
		for _, named := range r.links[step].targets {
			fed[named.Text] = true
		}
	}
	for i, step := range p.Steps {
		l := r.links[step]
		if !l.explicit && !l.source && !fed[step.Name] && i > 0 {
			l.from = []*setting.Node{setting.Text(names[i-1])}
		}
		for _, named := range slices.Concat(l.from, l.inputs) {
			addHop(step, named, flow.Hop{From: named.Text, To: step.Name})
		}
		for _, named := range l.targets {
			addHop(step, named, flow.Hop{From: step.Name, To: named.Text})
		}
		if l.onError != nil {
			addHop(step, l.onError, flow.Hop{From: step.Name, To: l.onError.Text, Errors: true})
		}
	}
	for _, hop := range p.Hops {
		if hop.Errors && added[flow.Hop{From: hop.From, To: hop.To}] {
			r.fail(p.Step(hop.To), errors.New("it takes the rejected rows of "+hop.From+", so it cannot also read its good rows; "+
				"leave that step out of from"))
		}
	}
}
