package engine

import (
	"slices"

	"gooseneck/internal/base/flow"
)

// Caller is a step or an entry that runs another file.
type Caller interface {
	// Callee loads that file. It returns nil if its name is unknown because a variable has no value.
	Callee(env *Env) (*flow.Pipeline, error)
}

// PlainCaller is a Caller that runs the file as it is written, and does not feed it rows or change its settings. So
// whatever is wrong with that file is wrong with the call.
type PlainCaller interface {
	Caller
	// ExpectedOptions returns the options that the file will run with, as far as they are known before the run.
	ExpectedOptions(env *Env, file *flow.Pipeline) Options
}

// TemplateCaller is a Caller that fills in settings of the file, which therefore need not be able to run as it is written.
type TemplateCaller interface {
	Caller
	FillsSettings() bool
}

// Called is a call that a file makes, or that one of the files which it calls does.
type Called struct {
	From, Step string // the path of the calling file, and its step or entry
	Path       string // "" if the file is missing, or a variable in its name has no value
	IsTemplate bool   // the caller fills in its settings
}

// Called returns the calls that are known to follow from the outermost file, at any depth.
func (e *Execution) Called() []Called { return e.called }

// call is a Caller with its Env.
type call struct {
	caller Caller
	env    *Env
}

// ChildOptions returns the options for a file that this step or entry runs, with a copy of its variables. The child
// is part of the same Run, writes to the same log, changes nothing in a preview, and adds its reports to the caller's.
func (e *Env) ChildOptions() Options {
	outer := e.file.options
	return Options{
		Vars: e.Vars.Clone(), Params: map[string]string{}, Args: outer.Args, Log: outer.Log, Narrate: outer.Narrate,
		Examining: outer.Examining, caller: e,
	}
}

// CallingStep returns the step that runs this file, or nil if no step does.
func (e *Env) CallingStep() Step {
	if caller := e.file.options.caller; caller != nil && caller.node != nil {
		return caller.node.step
	}
	return nil
}

// IsWithin reports whether file is the one that this step is in, or one of those that called it.
func (e *Env) IsWithin(file *flow.Pipeline) bool {
	for outer := e.file; outer != nil; outer = outer.parent {
		if outer.model == file {
			return true
		}
	}
	return false
}

// Outermost returns the file that the run began with.
func (e *Env) Outermost() *flow.Pipeline { return e.file.run.outermost }

// checkCallees compiles every file that is known to be called, at any depth. A feature that one of them needs and we lack
// becomes a problem of this file, so that a job does not stop half way. A file that is missing or faulty is only a warning.
func (e *Execution) checkCallees(calls []call) {
	seen := map[*flow.Pipeline]bool{e.model: true}
	var visit func(c call, origin *flow.Step)
	visit = func(c call, origin *flow.Step) {
		file, err := c.caller.Callee(c.env)
		called := Called{From: c.env.Pipeline.Path, Step: c.env.Name}
		if file != nil {
			called.Path = file.Path
		}
		if filler, ok := c.caller.(TemplateCaller); ok {
			called.IsTemplate = filler.FillsSettings()
		}
		e.called = append(e.called, called)
		for _, problem := range flow.ProblemsOf(err) {
			e.warnings = appendNew(e.warnings, e.problemOfCall(origin, problem))
		}
		if file == nil || seen[file] {
			return
		}
		seen[file] = true
		for _, next := range e.checkCallee(c, file, origin) {
			visit(next, origin)
		}
	}
	for _, c := range calls {
		visit(c, c.env.model)
	}
}

// checkCallee compiles one called file, and returns the calls that it makes in turn.
func (e *Execution) checkCallee(c call, file *flow.Pipeline, origin *flow.Step) []call {
	options := c.env.ChildOptions()
	plain, isPlain := c.caller.(PlainCaller)
	if isPlain {
		options = plain.ExpectedOptions(c.env, file)
	}
	options.Examining = true
	callee, further := examine(file, options)
	for _, problem := range callee.diagnostics.problems {
		switch {
		case problem.Missing, slices.Contains(e.diagnostics.problems, problem):
		case problem.Feature != "":
			e.diagnostics.problems = append(e.diagnostics.problems, e.problemOfCall(origin, problem))
		case isPlain:
			e.warnings = append(e.warnings, e.problemOfCall(origin, problem))
		}
	}
	for _, warning := range callee.warnings {
		if !warning.Missing {
			e.warnings = append(e.warnings, e.problemOfCall(origin, warning))
		}
	}
	for _, v := range callee.verifications() {
		v.origin, v.isPlain = origin, isPlain
		e.calledVerifications = append(e.calledVerifications, v)
	}
	return further
}

// problemOfCall turns a problem of a called file into one of the step or entry that leads there.
func (e *Execution) problemOfCall(origin *flow.Step, problem flow.Problem) flow.Problem {
	own := e.model.At(origin)
	own.Missing, own.Feature, own.Broken, own.AtStart = problem.Missing, problem.Feature, problem.Broken, problem.AtStart
	own.Message = problem.String()
	if !problem.Missing {
		own.Message = "it leads to a file that cannot run: " + own.Message
	}
	return own
}

func appendNew(problems flow.Problems, problem flow.Problem) flow.Problems {
	if slices.Contains(problems, problem) {
		return problems
	}
	return append(problems, problem)
}

// examine compiles a called file, and returns it with the calls that it makes in turn.
func examine(file *flow.Pipeline, options Options) (*Execution, []call) {
	if file.IsJob {
		job, _ := CompileJob(file, options)
		return job.Execution, job.examineEntries()
	}
	pipeline, _ := CompilePipeline(file, options)
	return pipeline.Execution, pipeline.calls()
}

func calleePaths(calls []call) map[string]string {
	paths := map[string]string{}
	for _, c := range calls {
		file, _ := c.caller.Callee(c.env) // the warnings say why a file is not there
		if file != nil {
			paths[c.env.Name] = file.Path
		}
	}
	return paths
}

// CallingJobs returns the names of the jobs that the step or entry runs in, from the nearest to the outermost.
func (e *Env) CallingJobs() (names []string) {
	for file := e.file; file != nil; file = file.parent {
		if file.model.IsJob {
			names = append(names, file.model.Name)
		}
	}
	return names
}
