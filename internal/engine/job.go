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
	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
)

// ErrJobFailed is the error of a job whose last entry ended false. The entries' own errors are in the log.
var ErrJobFailed = errors.New("the job ended in failure")

// compileJob finds what would stop the job whatever its variables come to hold.
func (p *Program) compileJob() {
	if p.options.Preview != "" || p.options.DryRun {
		p.fail(nil, errors.New("a job cannot be previewed; preview one of its pipelines"))
	}
	for _, step := range p.pipeline.Steps {
		p.problems = append(p.problems, step.Faults...)
		if step.Faults == nil && LookupEntry(step.Type) == nil {
			p.fail(step, fmt.Errorf("there is no entry type %q", step.Type))
		}
	}
}

// Turn decodes an entry with the job's present variables. The entry gets a program of its own, which holds
// its problems and what it must finish at its end.
func (p *Program) Turn(step *flow.Step) Turn {
	p.mu.Lock()
	scope := p.scope.Clone()
	p.mu.Unlock()
	own := &Program{
		pipeline: p.pipeline, options: p.options, scope: scope, conventions: p.conventions, started: p.started,
		used: map[string]vars.Variable{}, params: p.params, caller: p, depth: p.depth, isEntry: true, recorder: p.recorder,
	}
	entry := LookupEntry(step.Type).New()
	r := &resolver{program: own, step: step, scope: scope}
	r.decode(step.Settings, entry)
	env := own.newEnv(&node{program: own, model: step, incomplete: r.incomplete}, scope)
	env.Log = p.options.Log.With(kettlelog.SubjectKey, step.Name)
	env.databases = r.databases
	return Turn{entry, env, p}
}

// examineEntries notes the variables that the entries use, and returns those that call other files.
func (p *Program) examineEntries() (calls []call) {
	var defined []string
	for _, step := range p.pipeline.Steps {
		if step.Faults != nil || LookupEntry(step.Type) == nil {
			continue
		}
		turn := p.Turn(step)
		own := turn.node.program
		maps.Copy(p.used, own.used)
		if definer, ok := turn.Entry.(Definer); ok {
			defined = append(defined, definer.Defines()...)
		}
		for _, problem := range own.problems {
			if !slices.Contains(defined, problem.Variable) && !slices.Contains(p.undefined, problem.Variable) {
				p.doubts = append(p.doubts, problem)
				p.undefined = appendName(p.undefined, problem.Variable)
			}
		}
		if caller, ok := turn.Entry.(Caller); ok {
			calls = append(calls, call{caller, turn.Env})
		}
	}
	return calls
}

func (p *Program) runJob(ctx context.Context) Outcome {
	var aborted, repeats atomic.Bool
	first := p.pipeline.Steps[0]
	walk := Walk{
		Job: p.pipeline,
		Execute: func(step *flow.Step, previous Outcome) Outcome {
			turn := p.Turn(step)
			turn.Announce()
			if turn.Repeats() {
				repeats.Store(true)
			}
			ended := p.watchEntry(step.Name)
			outcome := turn.Execute(ctx, previous)
			ended(outcome.OK)
			outcome = turn.Record(ctx, outcome)
			aborted.CompareAndSwap(false, outcome.Aborted)
			return outcome
		},
		Stopped: func() bool { return aborted.Load() || ctx.Err() != nil || p.Runaway() != nil },
		Repeats: repeats.Load,
		Unwound: func(entry string, outcome Outcome) {
			if entry != first.Name {
				p.narrate(fmt.Sprintf("Finished job entry [%s] (result=[%t])", entry, outcome.OK))
			}
		},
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
	return walk.From(StartAt(first.Name, p.given()))
}

// given announces the job, and returns the outcome that its first entry gets.
func (p *Program) given() Outcome {
	p.narrate("Start of job execution")
	given := Outcome{OK: true, Rows: p.options.Previous.Rows}
	given.TakeFiles(p.options.Previous)
	if p.caller != nil {
		given.EntryNumber = p.options.Previous.EntryNumber + 1
	}
	return given
}

// End ends a job whose walk has come to an outcome, and returns the error of the run.
func (p *Program) End(ctx context.Context, outcome Outcome) (err error) {
	p.narrate("Job execution finished")
	p.outcome = outcome
	if !outcome.OK {
		err = cmp.Or(context.Cause(ctx), ErrJobFailed)
	}
	return p.conclude(ctx, p.finish(ctx, err))
}

// Turn is one execution of an entry.
type Turn struct {
	Entry Entry
	*Env
	Job *Program
}

// Announce logs that the entry starts.
func (t Turn) Announce() {
	if t.node.model != t.Job.pipeline.Steps[0] || !t.Job.options.Narrate {
		t.Job.log().Info(fmt.Sprintf("Starting entry [%s]", t.Name))
	}
}

// Repeats reports whether the entry has its job start over whenever it ends.
func (t Turn) Repeats() bool {
	repeating, ok := t.Entry.(Repeating)
	return ok && repeating.Repeats()
}

// IsRepeatable reports whether the entry may run again, though nobody knows how far it came.
func (t Turn) IsRepeatable() bool {
	repeater, ok := t.Entry.(Repeater)
	return LookupEntry(t.node.model.Type).Harmless || ok && repeater.Repeatable()
}

// Execute runs the entry.
func (t Turn) Execute(ctx context.Context, previous Outcome) Outcome {
	return t.Do(ctx, previous, func(outcome *Outcome) (bool, error) { return t.Entry.Execute(ctx, t.Env, outcome) })
}

// Do runs work in the entry's place, unless its settings are at fault. It logs and counts an error.
func (t Turn) Do(ctx context.Context, outcome Outcome, work func(*Outcome) (bool, error)) Outcome {
	own, ok := t.node.program, false
	if !LookupEntry(t.node.model.Type).KeepsErrors {
		outcome.Lines = nil
	}
	err := own.problems.Err()
	if err == nil {
		ok, err = work(&outcome)
	}
	if err = own.finish(ctx, err); err != nil {
		t.Log.Error(t.Vars.Secrets.Mask(err.Error()))
		outcome.Errors++
	}
	outcome.OK = ok && err == nil
	outcome.AddFiles(t.node.resultFiles...)
	return outcome
}

// Record writes the entry's outcome to the job's log tables, and fails it if that cannot be done.
func (t Turn) Record(ctx context.Context, outcome Outcome) Outcome {
	if err := t.Job.recordEntry(ctx, t.node.model, outcome); err != nil {
		t.Log.Error(err.Error())
		outcome.OK, outcome.Errors = false, outcome.Errors+1
	}
	return outcome
}

// inspectEntries tries the connections of the entries whose variables have values.
func (p *Program) inspectEntries(ctx context.Context) (problems flow.Problems) {
	tried := map[db.Config]bool{}
	for _, step := range p.pipeline.Steps {
		if step.Faults != nil {
			continue
		}
		env := p.Turn(step).Env
		for _, config := range env.databases {
			if !env.node.incomplete && !tried[config] {
				tried[config] = true
				where := p.pipeline.At(step)
				where.Missing = true
				conn, err := db.Open(ctx, config)
				problems.Add(where, errors.Join(err, conn.Close()))
			}
		}
	}
	return problems
}
