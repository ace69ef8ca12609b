package engine

import (
	"context"
	"slices"
	"time"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/vars"
)

// JobState is the state of a job between two entries. It can be saved as JSON, so that another process can continue the job.
type JobState struct {
	Vars     []vars.Change // how the job's variables differed from those of the process when it started
	Assigned Assignments   // what its entries have set since
	Params   map[string]string
	Args     []string
	Narrate  bool
	Started  time.Time
	Record   Record
	Lineage  []Ancestor // the outermost job first, and this one last
}

// Ancestor is what a called file can know of a job that runs in another process.
type Ancestor struct{ Name, Path, Channel string }

// Begin starts a job whose entries other processes will run, and returns the outcome for its first entry. The variables of
// this process are left out of the state, since they may hold secrets and each process has its own.
func (j *Job) Begin(ctx context.Context, process *vars.Scope) (JobState, Outcome, error) {
	if err := j.start(ctx); err != nil {
		return JobState{}, Outcome{}, err
	}
	state := JobState{
		Vars:    j.scope.Since(process),
		Params:  j.params,
		Args:    j.options.Args,
		Narrate: j.options.Narrate,
		Started: j.started,
		Record:  j.record,
	}
	for file := j.Execution; file != nil; file = file.parent {
		state.Lineage = append(state.Lineage, Ancestor{file.model.Name, file.model.Path, file.record.Channel})
	}
	slices.Reverse(state.Lineage)
	return state, j.firstOutcome(), nil
}

// RestoreJob makes a job that has begun elsewhere ready for PrepareEntry or End. The options have the variables of this
// process. Each variable that is set in the job goes to onAssign, one call at a time. Close the job's Run afterwards.
func RestoreJob(file *flow.Pipeline, options Options, state JobState, onAssign func(Assignment)) (*Job, error) {
	options.Args = state.Args
	options.Narrate = state.Narrate
	j := &Job{newExecution(file, options)}
	j.depth = len(state.Lineage) - 1
	for i, caller := range state.Lineage[:j.depth] {
		model := &flow.Pipeline{IsJob: true, Name: caller.Name, Path: caller.Path}
		j.parent = &Execution{run: j.run, model: model, parent: j.parent, scope: vars.NewScope(), record: Record{Channel: caller.Channel}}
		if i == 0 {
			j.run.outermost = model
		}
	}
	j.params = state.Params
	j.started = state.Started
	j.record = state.Record
	j.record.Channel = state.Lineage[j.depth].Channel
	j.onAssign = onAssign
	j.scope.Apply(state.Vars...)
	j.Decode(file.Conventions, &j.conventions)
	j.hasStarted = true
	j.startWatching()
	for _, a := range state.Assigned {
		a.applyTo(j.scope)
	}
	return j, j.diagnostics.problems.Err()
}
