package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/db"
)

// ErrJobFailed is the error of a job whose last entry ended false. The entries' own errors are in the log.
var ErrJobFailed = errors.New("the job ended in failure")

// Job is a job that is ready to run once.
type Job struct{ *Execution }

// CompileJob is Compile for a job. It finds only what would stop the job whatever its variables come to hold, because
// each entry is decoded when the job reaches it.
func CompileJob(file *flow.Pipeline, options Options) (*Job, error) {
	j := &Job{newExecution(file, options)}
	if !j.prepare() {
		return j, j.diagnostics.problems
	}
	if options.Preview != "" || options.DryRun {
		j.diagnostics.fail(nil, errors.New("a job cannot be previewed; preview one of its pipelines"))
	}
	for _, entry := range file.Steps {
		j.diagnostics.problems = append(j.diagnostics.problems, entry.Faults...)
		if entry.Faults == nil && LookupEntry(entry.Type) == nil {
			j.diagnostics.fail(entry, fmt.Errorf("there is no entry type %q", entry.Type))
		}
	}
	var calls []call
	if j.parent == nil {
		calls = j.examineEntries()
	}
	return j, j.finishCompiling(calls)
}

// soundEntries returns the entries that can be decoded.
func (j *Job) soundEntries() []*flow.Step {
	return slices.DeleteFunc(slices.Clone(j.model.Steps), func(s *flow.Step) bool { return s.Faults != nil || LookupEntry(s.Type) == nil })
}

// examineEntries notes the variables that the entries use, and returns the entries that call other files.
func (j *Job) examineEntries() (calls []call) {
	var defined []string
	for _, model := range j.soundEntries() {
		entry := j.PrepareEntry(model)
		maps.Copy(j.diagnostics.used, entry.diagnostics.used)
		defined = append(defined, entry.Traits().Defines...)
		for _, problem := range entry.diagnostics.problems {
			if !slices.Contains(defined, problem.Variable) && !slices.Contains(j.diagnostics.undefined, problem.Variable) {
				j.warnings = append(j.warnings, problem)
				j.diagnostics.undefined = appendName(j.diagnostics.undefined, problem.Variable)
			}
		}
		if caller, ok := entry.Entry.(Caller); ok {
			calls = append(calls, call{caller, entry.Env})
		}
	}
	return calls
}

// Run implements Program.
func (j *Job) Run(ctx context.Context) error {
	if err := j.start(ctx); err != nil {
		j.outcome = j.options.Previous.handedOn(err)
		return j.end(ctx, err)
	}
	first := StartAt(j.model.Steps[0].Name, j.firstOutcome())
	return j.End(ctx, j.newWalk(ctx).From(first))
}

// newWalk returns a walk that runs the entries in this process, with a goroutine for each parallel branch.
func (j *Job) newWalk(ctx context.Context) Walk {
	var aborted, restarts atomic.Bool
	walk := Walk{
		Job: j.model,
		Execute: func(model *flow.Step, previous Outcome) Outcome {
			entry := j.PrepareEntry(model)
			restarts.CompareAndSwap(false, entry.Traits().RestartsJob)
			entry.Start()
			outcome := entry.End(ctx, entry.Execute(ctx, previous))
			aborted.CompareAndSwap(false, outcome.Aborted)
			return outcome
		},
		Stopped:     func() bool { return aborted.Load() || ctx.Err() != nil || j.run.CheckDepth() != nil },
		Restarts:    restarts.Load,
		BranchEnded: j.watches.branchEnd,
	}
	walk.Branches = func(entries []*flow.Step, launched Outcome) Outcome {
		var all sync.WaitGroup
		branches := make([]Outcome, len(entries))
		for i, entry := range entries {
			all.Go(func() { branches[i] = walk.From(BranchAt(entry.Name, launched)) })
		}
		all.Wait()
		return launched.Join(branches)
	}
	return walk
}

// firstOutcome returns the outcome that the job's first entry gets.
func (j *Job) firstOutcome() Outcome {
	first := j.options.Previous.handedOn(nil)
	if j.parent != nil {
		first.EntryNumber = j.options.Previous.EntryNumber + 1
	}
	return first
}

// End ends a job whose last entry has given an outcome, and returns the error of its run.
func (j *Job) End(ctx context.Context, outcome Outcome) error {
	j.outcome = outcome
	var err error
	if !outcome.OK {
		err = cmp.Or(context.Cause(ctx), ErrJobFailed)
	}
	return j.end(ctx, j.cleanUp(ctx, err))
}

// Stats implements Program.
func (j *Job) Stats() []Stats { return []Stats{} }

// Callees implements Program.
func (j *Job) Callees() map[string]string { return calleePaths(j.examineEntries()) }

// Inspect implements Program. It tries the connections of the entries whose variables have values.
func (j *Job) Inspect(ctx context.Context) (problems flow.Problems) {
	tried := map[db.Config]bool{}
	for _, model := range j.soundEntries() {
		entry := j.PrepareEntry(model)
		entry.Env.makeReadOnly()
		for connection := range entry.Env.databases {
			config := entry.Env.Database(connection)
			if entry.incomplete || tried[config] {
				continue
			}
			tried[config] = true
			conn, err := db.Open(ctx, config)
			problems.Add(missingAt(j.model, model), errors.Join(err, conn.Close()))
		}
	}
	return problems
}
