package engine

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/vars"
)

// Standing is a job between two entries, as plain data from which any process can restore it.
type Standing struct {
	Vars     []vars.Change // at its start, from those that the process has of its own
	Assigned Assignments   // since then
	Params   map[string]string
	Args     []string
	Narrate  bool
	Started  time.Time
	Record   Record
	Lineage  []Ancestor // the outermost job first, and this one last
}

// Ancestor is what the files that a job calls can know of it.
type Ancestor struct{ Name, Path, Channel string }

// Begin is the start of Run, for a job whose entries others will run. It returns the outcome for the first of them.
// Own are the variables of this process, which stay out of the standing, secrets and all.
func (p *Program) Begin(ctx context.Context, own *vars.Scope) (Standing, Outcome, error) {
	if err := cmp.Or(p.Runaway(), p.problems.Err()); err != nil {
		return Standing{}, Outcome{}, err
	}
	if err := p.recordStart(ctx); err != nil {
		return Standing{}, Outcome{}, err
	}
	s := Standing{
		Vars: p.scope.Since(own), Params: p.params, Args: p.options.Args, Narrate: p.options.Narrate,
		Started: p.started, Record: p.recorder.Record,
	}
	for job := p; job != nil; job = job.caller {
		if !job.isEntry {
			s.Lineage = append(s.Lineage, Ancestor{job.pipeline.Name, job.pipeline.Path, job.recorder.channel})
		}
	}
	slices.Reverse(s.Lineage)
	return s, p.given(), nil
}

// Restore makes a job ready for a Turn or for its End. The options' variables are those of this process. The
// variables that are set in it or above it go to assigned, which is never called twice at once.
func Restore(job *flow.Pipeline, options Options, s Standing, assigned func(Assignment)) (*Program, error) {
	options.Args, options.Narrate = s.Args, s.Narrate
	p := newProgram(job, options)
	callers := s.Lineage[:len(s.Lineage)-1]
	for _, caller := range callers {
		p.caller = &Program{
			pipeline: &flow.Pipeline{IsJob: true, Name: caller.Name, Path: caller.Path},
			scope:    vars.NewScope(), recorder: &recorder{channel: caller.Channel}, caller: p.caller,
		}
	}
	p.depth = len(callers)
	p.params = s.Params
	p.started = s.Started
	p.assigned = assigned
	p.scope.Apply(s.Vars...)
	(&resolver{program: p, scope: p.scope}).decode(job.Conventions, &p.conventions)
	p.compileLogging()
	p.recorder.Record = s.Record
	p.recorder.channel = s.Lineage[len(callers)].Channel
	for _, a := range s.Assigned {
		a.applyTo(p.scope)
	}
	return p, p.problems.Err()
}

// Assign sets variables for this turn alone, as its earlier runs have.
func (t Turn) Assign(all Assignments) {
	for _, a := range all {
		a.applyTo(t.Vars)
	}
}

// Release ends what the entries of a restored job have shared.
func (p *Program) Release(ctx context.Context) error { return p.root().finish(ctx, nil) }

// LogTail returns where the job keeps its log for a log table, or nil if no table takes it. It takes one line
// at a time.
func (p *Program) LogTail() io.Writer {
	if !p.recorder.takesLog() {
		return nil
	}
	return &p.recorder.log
}

// IsReplayed reports whether the step is to use its own copy of its input; see Options.Replay.
func (e *Env) IsReplayed() bool {
	_, replayed := e.node.program.options.Replay[e.Name]
	return replayed
}

// Reached returns the steps that rows may have come to or come from, given the gates that have let rows pass.
func (p *Program) Reached(hasPassed func(gate string) bool) map[string]bool {
	feeders, reached := map[string][]string{}, map[string]bool{}
	for _, hop := range p.pipeline.Hops {
		feeders[hop.To] = append(feeders[hop.To], hop.From)
	}
	gives := func(step string) bool {
		if Lookup(p.pipeline.Step(step).Type).Gate {
			return hasPassed(step)
		}
		return reached[step] || p.copies[step] == nil
	}
	for _, n := range p.nodes {
		from := feeders[n.model.Name]
		reached[n.model.Name] = from == nil || n.spec.Source || n.isEager() || slices.ContainsFunc(from, gives)
	}
	return reached
}
