package script

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/parallel"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
)

// Program is the scripts of a step, and what it makes of their variables.
type Program struct {
	Main, Start, End *Source           // all but Main may be nil
	Libraries        map[string]string // for LoadScriptFromTab
	Connections      []string          // for fireToDB
	Compatible       bool              // fields are Kettle's old Value objects
	Outputs          []Output

	env      *engine.Env
	in, out  value.Fields
	refs     []batch.Ref
	named    []int    // the incoming fields that are variables
	read     []bool   // for each incoming field, whether scripts can see it
	built    []bool   // for each outgoing field, whether scripts can set it
	wholeRow bool     // scripts can reach every field, through row
	objects  []bool   // for each named field, whether scripts could tell it from a primitive
	perRow   []string // the names that the main script declares anew for each row

	stateless   bool
	translation *translation // or nil
}

// Output takes a field's value from a variable.
type Output struct {
	Variable string
	At       int // in the outgoing fields
}

const statusName = "trans_Status"

// What a script may set trans_Status to.
const (
	failing = iota - 2
	aborting
	continuing
	skipping
)

var statuses = map[string]int{
	"ERROR_TRANSFORMATION": failing, "ABORT_TRANSFORMATION": aborting,
	"CONTINUE_TRANSFORMATION": continuing, "SKIP_TRANSFORMATION": skipping,
}

// uses reports whether any of the scripts may use a name. Those that are loaded from files may use any.
func (p *Program) uses(name string) bool {
	return slices.ContainsFunc([]*Source{p.Main, p.Start, p.End}, func(s *Source) bool {
		return s != nil && (s.names[name] || s.names["LoadScriptFile"] || s.names["LoadScriptFromTab"] || s.names["eval"])
	})
}

// Bind works out which fields the scripts touch, and returns the outgoing ones, of which those are no longer lazy.
func (p *Program) Bind(env *engine.Env, in, out value.Fields) (_ value.Fields, err error) {
	p.env, p.in, p.out = env, in, slices.Clone(out)
	p.read = make([]bool, len(in))
	p.built = make([]bool, len(out))
	if p.refs, err = batch.Refs(in, env.Conventions); err != nil {
		return nil, err
	}
	p.wholeRow = p.uses("row") || p.uses("createRowCopy") || p.uses("putRow")
	var names []string
	for i, field := range in {
		isOutput := slices.ContainsFunc(p.Outputs, func(o Output) bool { return o.Variable == field.Name })
		if isOutput || strings.Contains(p.Main.text, field.Name) && (p.uses(field.Name) || p.uses("this")) {
			p.named = append(p.named, i)
			names = append(names, field.Name)
			p.read[i] = true
		}
		p.read[i], p.built[i] = p.read[i] || p.wholeRow, p.read[i] && p.Compatible || p.wholeRow
		p.out[i].Lazy = p.out[i].Lazy && !p.built[i]
	}
	for _, o := range p.Outputs {
		p.built[o.At] = true
	}
	isField := func(name string) bool { return slices.Contains(names, name) }
	for _, s := range []*Source{p.Main, p.Start, p.End} {
		if s == nil {
			continue
		}
		if err := s.checkLexicals(isField, p.Main, p.Start, p.End); err != nil {
			return nil, err
		}
	}
	p.perRow = slices.Collect(maps.Keys(p.Main.lexicals))
	p.chooseStrategy(names)
	return p.out, nil
}

// chooseStrategy finds the quickest way of running that gives the same results.
func (p *Program) chooseStrategy(fields []string) {
	analysis := analyse(p.Main, fields, p.Start, p.End)
	p.stateless = analysis.holds && !p.Compatible && analysis.set[statusName] == p.Main.names[statusName]
	for _, name := range fields {
		p.objects = append(p.objects, analysis.fields[name] || p.uses("this"))
		p.stateless = p.stateless && p.Main.names[name]
	}
	for _, o := range p.Outputs {
		p.stateless = p.stateless && analysis.set[o.Variable]
	}
	if p.stateless {
		p.translation = p.translate()
	}
}

// asFunction compiles a stateless script as a function of its fields, whose variables are quicker than globals. It
// ends by handing its status and outputs to one more argument.
func (p *Program) asFunction() (*goja.Program, error) {
	var parameters []string
	for _, i := range p.named {
		parameters = append(parameters, p.in[i].Name)
	}
	results := []string{"CONTINUE_TRANSFORMATION"}
	if p.Main.names[statusName] {
		results[0] = statusName
	}
	for _, o := range p.Outputs {
		results = append(results, o.Variable)
	}
	return p.Main.asFunction(parameters, results)
}

// Run takes the step's rows through the scripts.
func (p *Program) Run(ctx context.Context, port *engine.Port) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	send := func(o *outcome) (err error) {
		if err = port.Reject(ctx, o.in, o.rejected); err == nil {
			err = cmp.Or(port.Emit(ctx, o.rows()), o.stop)
		}
		if err != nil {
			cancel() // which ends scripts that are busy with later rows
		}
		return err
	}
	if p.stateless {
		if function, err := p.asFunction(); err == nil { // a field may have a name that no parameter can
			return p.runOnAllCores(ctx, port, function, send)
		}
	}
	var m *interpreter
	sendAfter := func(work func() *outcome) error {
		o, err := m.awaitOutcome(work)
		if err != nil {
			return err
		}
		return send(o)
	}
	for in, err := range port.In.Batches(ctx) {
		if err != nil {
			return err
		}
		if m == nil {
			m = p.newInterpreter(ctx, send)
			defer m.close()
		}
		if err := sendAfter(func() *outcome { return m.process(in) }); err != nil {
			return err
		}
	}
	if m == nil || p.End == nil {
		return nil
	}
	return sendAfter(m.finish)
}

func (p *Program) runOnAllCores(ctx context.Context, port *engine.Port, function *goja.Program, send func(*outcome) error) error {
	idle := make(chan *interpreter, p.env.Workers)
	for range cap(idle) {
		m := p.newInterpreter(ctx, nil)
		defer m.close()
		if err := m.useFunction(function); err != nil {
			return err
		}
		idle <- m
	}
	return parallel.Ordered(ctx, cap(idle), port.In.Batches, func(in *batch.Batch) (*outcome, error) {
		m := <-idle
		defer func() { idle <- m }()
		return m.awaitOutcome(func() *outcome { return m.process(in) })
	}, send)
}
