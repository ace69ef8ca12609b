package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/base/suggest"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
)

// DefaultBatchRows is the size of a batch: large enough to hide the cost of a hop, small enough to stay in cache.
const DefaultBatchRows = 4096

// MaxCopies is the most copies that one step may have.
const MaxCopies = 256

// Options are the circumstances of a run. The zero value serves.
type Options struct {
	Vars      *vars.Scope // the variables from outside the file
	Params    map[string]string
	Args      []string
	Log       *slog.Logger
	Budget    *spill.Budget
	BatchRows int
	Workers   int
	// Preview names a step. Only it and what feeds it run, and nothing outside changes.
	Preview string
	// DryRun is a preview of all steps.
	DryRun bool
	// Tap sees the rows that leave each step, on that step's goroutine. A step that declares its fields is first
	// seen with no batch.
	Tap func(step string, fields value.Fields, b *batch.Batch)
	// Replay names steps that hold their own copy of their input, and gives its fields. Only they and what they
	// feed run.
	Replay map[string]value.Fields
	// Witness, if set, is told what the steps yield. In a replay, Earlier gives that back for those that do not run.
	Witness  Witness
	Earlier  map[string][]Yield
	Services Services
	// Previous is the outcome to start from: its rows and files are the run's to read.
	Previous Outcome
	// Narrate logs the course of the run in Kettle's words, which scripts look for.
	Narrate bool

	caller *Env // see Env.ChildOptions
}

// Program is a pipeline or a job made ready to run once.
type Program struct {
	pipeline         *flow.Pipeline
	dependencies     *flow.Pipeline // its hops, and one more for each step that another waits for
	options          Options
	scope            *vars.Scope
	conventions      value.Conventions
	started          time.Time
	nodes            []*node // each after all that feed it
	copies           map[string][]*node
	used             map[string]vars.Variable
	undefined        []string
	problems, doubts flow.Problems
	params           map[string]string // as they were at the start
	recorder         *recorder
	outcome          Outcome
	watch            Watch

	caller  *Program
	runaway atomic.Bool // of the outermost: some call has gone too deep, so no file may call another
	depth   int
	preview bool
	// assigned is told of the variables that reach a job which was restored.
	assigned func(Assignment)
	isEntry  bool // it stands for one execution of an entry of its caller

	shared  sync.Map
	mu      sync.Mutex
	reports []any
	atEnd   []func(context.Context, error) error
}

// Compile substitutes variables, decodes settings and binds every step whose fields can be known, touching nothing
// outside. Its error is a flow.Problems; the program then serves only to list variables.
func Compile(pipeline *flow.Pipeline, options Options) (*Program, error) {
	p := newProgram(pipeline, options)
	p.problems = slices.Clone(pipeline.Faults)
	p.preview = options.Preview != "" || options.DryRun
	if from := options.caller; from != nil {
		p.caller, p.preview = from.node.program, from.Preview
		if p.depth = p.caller.depth + 1; p.depth > MaxDepth || p.root().runaway.Load() {
			p.root().runaway.Store(true)
			p.fail(nil, errRunaway)
			return p, p.problems
		}
	}
	for _, name := range p.setParams() {
		p.undefined = append(p.undefined, name)
		where := pipeline.At(nil)
		where.Missing, where.Variable = true, name
		p.problems.Add(where, fmt.Errorf("parameter %s needs a value; give it with -p %s=VALUE", name, name))
	}
	(&resolver{program: p, scope: p.scope}).decode(pipeline.Conventions, &p.conventions)

	p.compileLogging()
	if pipeline.IsJob {
		p.compileJob()
	} else {
		p.compileSteps()
	}
	if p.caller == nil {
		p.examineCallees()
	}
	p.problems = slices.Compact(p.problems) // copies of a step say the same
	for _, problems := range []flow.Problems{p.problems, p.doubts} {
		for i := range problems {
			problems[i].Message = p.scope.Secrets.Mask(problems[i].Message)
		}
	}
	return p, p.problems.Err()
}

func newProgram(pipeline *flow.Pipeline, options Options) *Program {
	options.Vars = cmp.Or(options.Vars, vars.NewScope())
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	options.Budget = cmp.Or(options.Budget, spill.NewBudget(spill.DefaultMemory))
	options.BatchRows = cmp.Or(options.BatchRows, DefaultBatchRows)
	options.Workers = cmp.Or(options.Workers, runtime.GOMAXPROCS(0))
	return &Program{
		pipeline: pipeline, options: options, scope: pipelineScope(options.Vars, pipeline), started: time.Now(),
		copies: map[string][]*node{}, used: map[string]vars.Variable{}, params: map[string]string{},
	}
}

func (p *Program) compileSteps() {
	for _, step := range p.order(p.selected()) {
		p.instantiate(step)
	}
	p.wire()
	p.wireWaits()
	for _, n := range p.nodes {
		p.fail(n.model, n.bindEarly())
	}
}

func (p *Program) newEnv(n *node, scope *vars.Scope) *Env {
	n.env = &Env{
		Pipeline: p.pipeline, Name: n.model.Name, Copies: 1, Vars: scope, Conventions: p.conventions, Args: p.options.Args,
		Started: p.started, Budget: p.options.Budget, BatchRows: p.options.BatchRows, Workers: p.options.Workers,
		Services: p.options.Services, Preview: p.preview, HasOutput: p.options.Preview == n.model.Name, node: n,
	}
	if p.preview {
		n.env.Files = n.env.Files.ReadOnly()
	}
	return n.env
}

func (p *Program) fail(step *flow.Step, err error) { p.problems.Add(p.pipeline.At(step), err) }

// Variables returns the variables that the pipeline uses or declares, and the names of those without a value.
func (p *Program) Variables() (used map[string]vars.Variable, undefined []string) {
	for _, param := range p.pipeline.Params {
		if v, ok := p.scope.Get(param.Name); ok {
			p.used[param.Name] = v
		}
	}
	return p.used, p.undefined
}

// Scope returns the pipeline's variables.
func (p *Program) Scope() *vars.Scope { return p.scope }

// selected returns the steps that are to run.
func (p *Program) selected() []*flow.Step {
	var wanted map[string]bool
	switch preview := p.options.Preview; {
	case preview != "":
		if p.pipeline.Step(preview) == nil {
			p.fail(nil, fmt.Errorf("no step is named %q; %s", preview, suggest.Hint(preview, p.pipeline.StepNames())))
		}
		wanted = p.pipeline.Upstream(preview)
		wanted[preview] = true
	case p.options.Replay != nil:
		wanted = map[string]bool{}
		for name := range p.options.Replay {
			wanted[name] = true
			for later := range p.pipeline.Downstream(name) {
				wanted[later] = true
			}
		}
	default:
		return p.pipeline.Steps
	}
	return slices.DeleteFunc(slices.Clone(p.pipeline.Steps), func(s *flow.Step) bool { return !wanted[s.Name] })
}

// order puts each step after those that feed it, and otherwise keeps the order of the file.
func (p *Program) order(steps []*flow.Step) []*flow.Step {
	const visiting, visited = 1, 2
	byName, feeders, state := map[string]*flow.Step{}, map[string][]string{}, map[string]int{}
	for _, step := range steps {
		byName[step.Name] = step
	}
	for _, hop := range p.pipeline.Hops {
		feeders[hop.To] = append(feeders[hop.To], hop.From)
	}
	var ordered []*flow.Step
	var visit func(step *flow.Step)
	visit = func(step *flow.Step) {
		state[step.Name] = visiting
		for _, name := range feeders[step.Name] {
			if feeder := byName[name]; feeder != nil && state[name] == visiting {
				p.fail(step, fmt.Errorf("it reads from %q, which closes a loop; rows must flow one way", name))
			} else if feeder != nil && state[name] != visited {
				visit(feeder)
			}
		}
		state[step.Name] = visited
		ordered = append(ordered, step)
	}
	for _, step := range steps {
		if state[step.Name] != visited {
			visit(step)
		}
	}
	return ordered
}

// instantiate makes a node for each copy of a step.
func (p *Program) instantiate(step *flow.Step) {
	spec := Lookup(step.Type)
	p.problems = append(p.problems, step.Faults...)
	if spec == nil && step.Faults == nil {
		p.fail(step, fmt.Errorf("there is no step type %q", step.Type))
	}
	if spec == nil || step.Faults != nil {
		p.addStandIn(step)
		return
	}
	copies := 1
	if step.Copies != nil {
		(&resolver{program: p, step: step, scope: p.scope}).decode(step.Copies, &copies)
	}
	if copies < 1 || copies > MaxCopies {
		p.fail(step, fmt.Errorf("copies must be from 1 to %d", MaxCopies))
		copies = 1
	}
	standsFor := 1
	if spec.OneCopy || spec.Gate {
		copies, standsFor = 1, copies
	}
	for number := range copies {
		r := &resolver{program: p, step: step, scope: stepScope(p.scope, step.Name, number, copies)}
		n := newNode(p, step, spec)
		n.standsFor = standsFor
		env := p.newEnv(n, r.scope)
		env.Copy, env.Copies, env.Log = number, copies, p.options.Log.With("step", step.Name, "copy", number)
		r.decode(step.Settings, n.step)
		if step.OnError != nil {
			n.env.OnError = new(flow.ErrorHandling)
			r.decode(step.OnError, n.env.OnError)
			if !spec.Rejects && !n.env.OnError.Optional {
				r.fail(errors.New("this type of step rejects no rows, so on_error has no use; remove it"))
			}
		}
		n.env.databases, n.targets, n.incomplete = r.databases, r.targets, r.incomplete
		for _, name := range r.inputs {
			n.sides[name] = &Input{node: n}
		}
		p.nodes = append(p.nodes, n)
		p.copies[step.Name] = append(p.copies[step.Name], n)
	}
}

// addStandIn holds the place of a step that cannot run, so that those around it are not blamed.
func (p *Program) addStandIn(step *flow.Step) {
	n := newNode(p, step, &Spec{New: func() Step { return nil }})
	p.newEnv(n, p.scope)
	n.incomplete = true
	p.nodes = append(p.nodes, n)
	p.copies[step.Name] = []*node{n}
}

// wire makes a queue for each pair of copies that a hop joins.
func (p *Program) wire() {
	canStall := false
	for _, hop := range p.pipeline.Hops {
		producers, consumers := p.copies[hop.From], p.copies[hop.To]
		if _, replayed := p.options.Replay[hop.To]; replayed {
			consumers = nil
		}
		if len(consumers) == 1 && consumers[0].spec.OneCopy {
			consumers = slices.Repeat(consumers, consumers[0].standsFor)
		}
		for i, producer := range producers {
			switch {
			case consumers == nil:
				producer.connect(hop, nil) // it still takes its share of distributed rows
			case len(consumers) == len(producers):
				producer.connect(hop, consumers[i])
			case len(consumers) > 1 && len(consumers) == producer.standsFor && !producer.main.distribute:
				producer.connectDealing(hop, consumers)
			default:
				for _, consumer := range consumers {
					producer.connect(hop, consumer)
				}
			}
			canStall = canStall || len(producer.queues) > 1 || producer.spec.Gate
		}
	}
	for _, n := range p.nodes {
		n.inbox.canStall = canStall
		for name, side := range n.sides {
			if len(side.queues) == 0 {
				n.incomplete = true
				p.fail(n.model, fmt.Errorf("it needs the rows of %q, but no hop brings them", name))
			}
		}
		for _, name := range n.targets {
			if n.targeted[name] == nil {
				p.fail(n.model, fmt.Errorf("it sends rows to %q, but no hop leads there", name))
			}
		}
	}
}

// Unrepeatable returns the steps that would do harm, or lack rows, if a replay ran them a second time.
func (p *Program) Unrepeatable(ranBefore func(step string) bool) []string {
	var names []string
	for _, n := range p.nodes {
		if _, replayed := p.options.Replay[n.model.Name]; replayed || n.env.Copy > 0 {
			continue
		}
		repeater, ok := n.step.(Repeater)
		harmful := n.spec.Writes && (!ok || !repeater.Repeatable()) && (n.isEager() || ranBefore(n.model.Name))
		starved := slices.ContainsFunc(p.pipeline.Hops, func(h flow.Hop) bool { return h.To == n.model.Name && p.copies[h.From] == nil })
		if harmful || starved {
			names = append(names, n.model.Name)
		}
	}
	return names
}

// Conventions returns how the pipeline treats values.
func (p *Program) Conventions() value.Conventions { return p.conventions }
