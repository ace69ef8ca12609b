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

// call is a Caller with its Env.
type call struct {
	caller Caller
	env    *Env
}

// ChildOptions returns the options for a file that this step or entry runs, with a copy of its variables. The child
// is part of the same Run, writes to the same log, changes nothing in a preview, and adds its reports to the caller's.
func (e *Env) ChildOptions() Options {
	outer := e.file.options
	return Options{Vars: e.Vars.Clone(), Params: map[string]string{}, Args: outer.Args, Log: outer.Log, Narrate: outer.Narrate, caller: e}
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
// becomes a problem of this file, so that a job does not stop half way. A file that is missing or broken is only a warning.
func (e *Execution) checkCallees(calls []call) {
	seen := map[*flow.Pipeline]bool{e.model: true}
	var visit func(c call, origin *flow.Step)
	visit = func(c call, origin *flow.Step) {
		where := missingAt(e.model, origin)
		file, err := c.caller.Callee(c.env)
		if err != nil && c.env.model == origin {
			where.Message = err.Error()
			e.warnings = append(e.warnings, where)
		}
		if file == nil || seen[file] {
			return
		}
		seen[file] = true
		problems, further := examine(file, c.env.ChildOptions())
		for _, problem := range problems {
			if problem.Feature != "" && !slices.Contains(e.diagnostics.problems, problem) {
				where.Message = "it leads to a file that cannot run: " + problem.String()
				e.diagnostics.problems = append(e.diagnostics.problems, where)
			}
		}
		for _, next := range further {
			visit(next, origin)
		}
	}
	for _, c := range calls {
		visit(c, c.env.model)
	}
}

// examine compiles a called file, and returns its problems and the calls that it makes in turn.
func examine(file *flow.Pipeline, options Options) (flow.Problems, []call) {
	if file.IsJob {
		job, _ := CompileJob(file, options)
		return job.diagnostics.problems, job.examineEntries()
	}
	pipeline, _ := CompilePipeline(file, options)
	return pipeline.diagnostics.problems, pipeline.calls()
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
