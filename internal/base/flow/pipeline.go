// Package flow is the model of a pipeline. Every file format loads into it, and the engine runs nothing else.
package flow

import (
	"slices"
	"strings"

	"gooseneck/internal/base/setting"
)

// MaxSteps is the most steps that a pipeline may have.
const MaxSteps = 10_000

// Pipeline is a graph of steps that rows flow through. A job has the same form: its Steps are entries, which run one
// after the other as its hops say, starting with the first.
type Pipeline struct {
	IsJob         bool
	Path          string // the file it came from, or ""
	Checksum      string // of that file
	Name, Notes   string
	ConvertedFrom string // the name of the Kettle file that it replaces
	Params        []Param
	Connections   map[string]*setting.Node // each a db.Config
	Conventions   *setting.Node            // a value.Conventions
	Logging       *setting.Node            // a Logging
	// VariablesAreSQL lets any variable hold SQL outside quotes, and a value that is handed on refer to others, as in Kettle.
	VariablesAreSQL bool
	Steps           []*Step
	Hops            []Hop
	DeadEnds        []Hop // hops that a step's settings name, but that are not followed: their rows are dropped

	Faults      Problems // what the file asks for outside any step, and is not supported
	Warnings    Problems // faults in how its steps are connected, which do not stop a run
	Differences Problems // where Gooseneck differs from Kettle on purpose
	// Assumes holds the texts with variables that decided how the file was read, each with its expansion at the time.
	Assumes map[string]string
	Idle    []string // the steps that were left out because they never run
	Pads    []Pad
}

// Pad is a note on the canvas.
type Pad struct {
	Text string `json:"text" setting:"required" role:"verbatim" doc:"What the note says."`
	Point
}

// Param is a named parameter.
type Param struct {
	Name        string  `setting:"-"`
	Default     *string `setting:"short" role:"verbatim" doc:"Its value when none, or an empty one, is given. Without a default the parameter is required."`
	Description string  `role:"verbatim" doc:"What the parameter is for."`
	Type        Content `default:"text" role:"verbatim" doc:"With sql, the value may be any SQL outside quotes."`
}

// AwaitsValue reports whether the parameter's default only stands in for a value that a caller is meant to give: it is
// empty, or it refers to the parameter itself. A fault that comes of such a default is no fault of the file.
func (p Param) AwaitsValue() bool {
	return p.Default != nil && (*p.Default == "" || strings.Contains(*p.Default, "${"+p.Name+"}"))
}

// Content is what a parameter's value may hold.
type Content string

// ContentSQL marks a parameter whose value is SQL.
const ContentSQL Content = "sql"

// Choices lists the kinds of content.
func (Content) Choices() []string { return []string{"text", string(ContentSQL)} }

// Step is one step of a pipeline, or one entry of a job. Its settings are decoded only when variables have values.
type Step struct {
	Name, Notes, Type string
	Settings          *setting.Node
	Copies            *setting.Node // a number; nil is 1
	Distribute        bool          // each row takes one of the hops in turn, and not all of them
	OnError           *setting.Node // an ErrorHandling; nil means that a rejected row fails the run
	Unfed             bool          // it has no input on purpose, so the fields that it names need not exist
	Parallel          bool          // the entries that follow it run side by side
	Place             *Point
	Faults            Problems // its unsupported or wrong settings, which are errors only if it is to run
	// A file's reader leaves what is disabled out of a model that is to run, so the engine never looks at these two.
	Disabled     bool
	DisabledHops []string // the steps that they lead to
	setting.Position
}

// Point is a place on the canvas.
type Point struct {
	X int `json:"x" role:"verbatim" doc:"The distance from the left."`
	Y int `json:"y" role:"verbatim" doc:"The distance from the top."`
}

// Hop carries rows from one step to another, or leads from one entry to the next.
type Hop struct {
	From, To string
	Errors   bool      // it carries From's rejected rows
	When     Condition // in a job
}

// Condition says when a job follows a hop.
type Condition int

// The conditions.
const (
	OnSuccess Condition = iota
	OnFailure
	Always
)

// ErrorHandling says what happens to the rows that a step rejects.
type ErrorHandling struct {
	Step         string `setting:"short" role:"step" doc:"The step that takes rejected rows. With none they are only counted."`
	MaxErrors    int64  `doc:"Fails the run when more rows than this are rejected. 0 is no limit."`
	MaxPercent   int64  `doc:"Fails the run when more than this share of the rows read is rejected. 0 is no limit."`
	MinRows      int64  `doc:"How many rows must be read before max_percent applies."`
	CountField   string `doc:"Adds a field with the number of errors in the row."`
	MessageField string `doc:"Adds a field with their messages."`
	FieldsField  string `doc:"Adds a field with the names of the fields at fault."`
	CodeField    string `doc:"Adds a field with their codes."`
	Optional     bool   `setting:"advanced" doc:"Allows on_error on a type of step that rejects no rows. Its hop then stays empty."`
}

// HoldsIn reports whether the file would be read the same with the variables that expand substitutes.
func (p *Pipeline) HoldsIn(expand func(string) string) bool {
	for text, assumed := range p.Assumes {
		if expand(text) != assumed {
			return false
		}
	}
	return true
}

// Step returns the named step, or nil.
func (p *Pipeline) Step(name string) *Step {
	if i := slices.IndexFunc(p.Steps, func(s *Step) bool { return s.Name == name }); i >= 0 {
		return p.Steps[i]
	}
	return nil
}

// StepNames returns the steps' names in the order of the file.
func (p *Pipeline) StepNames() []string {
	names := make([]string, len(p.Steps))
	for i, s := range p.Steps {
		names[i] = s.Name
	}
	return names
}

// Upstream returns the steps whose rows can reach the named one.
func (p *Pipeline) Upstream(name string) map[string]bool {
	return p.reach([]string{name}, func(h Hop) (string, string) { return h.To, h.From })
}

// Downstream returns the steps that rows of the named ones can reach.
func (p *Pipeline) Downstream(names ...string) map[string]bool {
	return p.reach(names, func(h Hop) (string, string) { return h.From, h.To })
}

func (p *Pipeline) reach(starts []string, ends func(Hop) (near, far string)) map[string]bool {
	next := map[string][]string{}
	for _, hop := range p.Hops {
		near, far := ends(hop)
		next[near] = append(next[near], far)
	}
	reached := map[string]bool{}
	for pending := slices.Clone(starts); len(pending) > 0; pending = pending[1:] {
		for _, name := range next[pending[0]] {
			if !reached[name] {
				reached[name] = true
				pending = append(pending, name)
			}
		}
	}
	return reached
}
