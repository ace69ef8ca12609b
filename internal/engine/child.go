package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/kettlelog"
)

// MaxDepth is how deep files may call files.
const MaxDepth = 100

var errRunaway = fmt.Errorf("files call each other more than %d deep; look for one that calls itself without end", MaxDepth)

func (p *Program) root() *Program {
	for p.caller != nil {
		p = p.caller
	}
	return p
}

// Runaway returns an error once some call of the run has gone too deep. Nothing more may then start.
func (p *Program) Runaway() error {
	if p.root().runaway.Load() {
		return errRunaway
	}
	return nil
}

// Caller is a step or an entry that runs another file.
type Caller interface {
	// Callee loads that file. It returns nil if variables without a value leave it unknown.
	Callee(env *Env) (*flow.Pipeline, error)
}

type call struct {
	Caller
	env *Env
}

// ChildOptions returns the options for a file that this step or entry runs, with a copy of its variables. The child
// shares the run's services, memory and log, changes nothing in a preview, and adds its reports to the caller's.
func (e *Env) ChildOptions() Options {
	outer := e.node.program.options
	return Options{
		Vars: e.Vars.Clone(), Params: map[string]string{}, Args: outer.Args, Log: outer.Log, Narrate: outer.Narrate,
		Budget: outer.Budget, BatchRows: outer.BatchRows, Workers: outer.Workers, Services: outer.Services,
		caller: e,
	}
}

// Parameter returns the value that a parameter of the file had when it started.
func (e *Env) Parameter(name string) string { return e.node.program.params[name] }

// IsWithin reports whether file is the one that this step is in, or one of those that called it.
func (e *Env) IsWithin(file *flow.Pipeline) bool {
	p := e.node.program
	for p != nil && p.pipeline != file {
		p = p.caller
	}
	return p != nil
}

// SharedByAll is Shared for the outermost run and every file that it calls. A value that is an io.Closer is closed
// when all else of that run has ended.
func SharedByAll[T any](e *Env, key any, create func() (T, error)) (T, error) {
	root := e.node.program.root()
	return Shared(&Env{node: &node{program: root}}, key, func() (T, error) {
		created, err := create()
		if closer, ok := any(created).(io.Closer); ok && err == nil {
			root.mu.Lock()
			defer root.mu.Unlock()
			root.atEnd = slices.Insert(root.atEnd, 0, func(context.Context, error) error { return closer.Close() })
		}
		return created, err
	})
}

// Outermost returns the file that the run began with.
func (e *Env) Outermost() *flow.Pipeline { return e.node.program.root().pipeline }

// examineCallees makes the refusals of every file that is known to be called into problems of this one, so that a
// job does not stop half way. A child that is absent or broken only fails its caller, when its turn comes.
func (p *Program) examineCallees() {
	seen := map[*flow.Pipeline]bool{p.pipeline: true}
	var visit func(c call, top *flow.Step)
	visit = func(c call, top *flow.Step) {
		file, err := c.Callee(c.env)
		where := p.pipeline.At(top)
		where.Missing = true
		if err != nil && c.env.node.model == top {
			where.Message = err.Error()
			p.doubts = append(p.doubts, where)
		}
		if file == nil || seen[file] {
			return
		}
		seen[file] = true
		child, _ := Compile(file, c.env.ChildOptions()) // only its refusals matter, whatever its variables
		for _, problem := range child.problems {
			if problem.Feature != "" && !slices.Contains(p.problems, problem) {
				where.Message = "it leads to a file that cannot run: " + problem.String()
				p.problems = append(p.problems, where)
			}
		}
		for _, next := range child.calls() {
			visit(next, top)
		}
	}
	for _, c := range p.calls() {
		visit(c, c.env.node.model)
	}
}

func (p *Program) calls() (calls []call) {
	if p.pipeline.IsJob {
		return p.examineEntries()
	}
	for _, n := range p.nodes {
		if caller, ok := n.step.(Caller); ok && n.env.Copy == 0 {
			calls = append(calls, call{caller, n.env})
		}
	}
	return calls
}

// Doubts returns what would fail an entry or a call if it stayed as it is now, such as a variable without a value or
// a child that is not there. The run itself may yet put that right, so it does not stop for them.
func (p *Program) Doubts() flow.Problems { return p.doubts }

// ErrStopped is a step's way to end the whole run at once, without failing it.
var ErrStopped = errors.New("the run was stopped")

func (p *Program) log() *slog.Logger {
	return p.options.Log.With(kettlelog.SubjectKey, p.pipeline.Name)
}

func (p *Program) narrate(line string) {
	if p.options.Narrate {
		p.log().Info(line)
	}
}

func (p *Program) narrateSteps(ctx context.Context) {
	if !p.options.Narrate {
		return
	}
	for i, s := range p.Stats() {
		level, errs := slog.LevelInfo, s.Errors()
		if s.Input+s.Output+s.Read+s.Written+s.Updated+errs == 0 {
			level = kettlelog.LevelDetailed
		}
		p.nodes[i].env.Log.Log(ctx, level, fmt.Sprintf("Finished processing (I=%d, O=%d, R=%d, W=%d, U=%d, E=%d)",
			s.Input, s.Output, s.Read, s.Written, s.Updated, errs))
	}
}
