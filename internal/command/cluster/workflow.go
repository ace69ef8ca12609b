package cluster

import (
	"encoding/json"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/engine"
)

// The names by which Temporal knows the workflows.
const jobWorkflowName, walkWorkflowName, runsWorkflowName = "gooseneck.job", "gooseneck.walk", "gooseneck.runs"

// Limits that keep a workflow within Temporal's: 51,200 events, 2 MB for a payload, and 2,000 pending children.
const (
	maxEvents   = 4000
	maxPayload  = 1 << 20
	maxBranches = 1000
)

// maxAttempts bounds how many workers one task can take with it, if it is the task that kills them.
const maxAttempts = 10

// plan is what all workflows of a job know.
type plan struct {
	Job string
	Limits
}

// order is the input of a task.
type order struct {
	Job      string
	Frame    string           `json:",omitzero"` // one run of a job's file
	Entry    string           `json:",omitzero"`
	Division ref              `json:",omitzero"`
	Row      int              `json:",omitzero"`
	Outcome  engine.Outcome   `json:",omitzero"`
	Others   []engine.Outcome `json:",omitzero"` // of branches or runs
	Broken   bool             `json:",omitzero"`
}

// verdict is the result of a task or of a child workflow.
type verdict struct {
	Outcome engine.Outcome `json:",omitzero"`
	Stopped bool           `json:",omitzero"` // no further entry of this frame may start
	Repeats bool           `json:",omitzero"`
	Broken  bool           `json:",omitzero"` // some task was given up
	// Frame is set if the task has begun a job, which is now to be walked from Outcome.
	Frame string `json:",omitzero"`
	// Spread is set if the task has divided an entry, whose runs are now to be done.
	Spread *spread `json:",omitzero"`
}

// outline is all that a walk needs of a job's file.
type outline struct {
	Entries []outlined
	Hops    []flow.Hop
}

type outlined struct {
	Name, Type string
	Parallel   bool `json:",omitzero"`
}

func outlineOf(job *flow.Pipeline) (outline, error) {
	o, branches := outline{Hops: job.Hops}, map[string]int{}
	for _, hop := range job.Hops {
		branches[hop.From]++
	}
	for _, entry := range job.Steps {
		if entry.Parallel && branches[entry.Name] > maxBranches {
			return o, fmt.Errorf("on workers, entry %q may launch at most %d branches; use per_row", entry.Name, maxBranches)
		}
		o.Entries = append(o.Entries, outlined{entry.Name, entry.Type, entry.Parallel})
	}
	if !fits(o) {
		return o, fmt.Errorf("%s has too many entries and hops for workers; split it into several jobs", job.Path)
	}
	return o, nil
}

func (o outline) job() *flow.Pipeline {
	job := &flow.Pipeline{IsJob: true, Hops: o.Hops}
	for _, entry := range o.Entries {
		job.Steps = append(job.Steps, &flow.Step{Name: entry.Name, Type: entry.Type, Parallel: entry.Parallel})
	}
	return job
}

func fits(payload any) bool {
	encoded, err := json.Marshal(payload)
	return err == nil && len(encoded) <= maxPayload
}

func summary(name string) string { return fmt.Sprintf("%.50s", name) }

// foreman hands out the work of one workflow.
type foreman struct {
	plan
	broken bool
}

var retries = &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumInterval: 5 * time.Second, MaximumAttempts: maxAttempts}

// do has a worker do a task, for as long as that takes.
func (f *foreman) do(ctx workflow.Context, action string, o order) verdict {
	const century = 100 * 365 * 24 * time.Hour
	o.Job = f.Job
	options := workflow.ActivityOptions{
		StartToCloseTimeout: century, HeartbeatTimeout: f.WorkerTimeout, RetryPolicy: retries, Summary: summary(o.Entry),
		DisableEagerExecution: action == runAction, // it would keep the rows on the worker that has the workflow
	}
	return f.await(ctx, workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), action, o))
}

// here does a brief chore on the workflow's own worker, so that it need not wait for a free place.
func (f *foreman) here(ctx workflow.Context, chore string, o order, result any) error {
	o.Job = f.Job
	options := workflow.LocalActivityOptions{StartToCloseTimeout: time.Minute, RetryPolicy: retries}
	return workflow.ExecuteLocalActivity(workflow.WithLocalActivityOptions(ctx, options), chore, o).Get(ctx, result)
}

func (f *foreman) await(ctx workflow.Context, work workflow.Future) (v verdict) {
	if err := work.Get(ctx, &v); err != nil {
		return f.giveUp(ctx)
	}
	f.broken = f.broken || v.Broken
	return v
}

func (f *foreman) giveUp(ctx workflow.Context) verdict {
	f.broken = true
	_ = f.here(ctx, giveUpChore, order{}, nil) // it stops the other branches; the job fails even without it
	return verdict{Stopped: true, Broken: true}
}

// walkJob walks the job that a task has begun, if it has begun one.
func (f *foreman) walkJob(ctx workflow.Context, begun verdict) verdict {
	if begun.Frame == "" {
		return begun
	}
	return f.await(ctx, workflow.ExecuteChildWorkflow(ctx, walkWorkflowName, strand{Plan: f.plan, Frame: begun.Frame, Given: begun.Outcome}))
}

func isLong(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	return info.GetContinueAsNewSuggested() || info.GetCurrentHistoryLength() > maxEvents
}

// jobWorkflow is one run of a job. It does not pass a cancellation on, but marks it in the state folder, where it
// reaches every task, even that of a worker which has lost Temporal. All workflows then end in the ordinary way.
func jobWorkflow(cancellable workflow.Context, p plan) error {
	ctx, _ := workflow.NewDisconnectedContext(cancellable)
	f := &foreman{plan: p}
	cancel := func(ctx workflow.Context) { _ = f.here(ctx, cancelChore, order{}, nil) } // it fails only if the job has ended
	if cancellable.Err() != nil {
		cancel(ctx)
	}
	workflow.Go(ctx, func(ctx workflow.Context) {
		cancellable.Done().Receive(ctx, nil)
		cancel(ctx)
	})
	walked := f.walkJob(ctx, f.do(ctx, beginAction, order{}))
	switch concluded := f.do(ctx, concludeAction, order{Outcome: walked.Outcome, Broken: f.broken}); {
	case concluded.Outcome.OK:
		return nil
	case concluded.Stopped && cancellable.Err() != nil:
		return cancellable.Err()
	}
	return temporal.NewNonRetryableApplicationError("the job ended in failure; gooseneck follow shows its log", "", nil)
}

// strand is a walk through a whole job, or along one of its parallel branches.
type strand struct {
	Plan    plan
	Frame   string
	Given   engine.Outcome   `json:",omitzero"`
	At      *engine.Position `json:",omitzero"` // nil before the job's first entry
	Repeats bool             `json:",omitzero"`
}

func walkWorkflow(ctx workflow.Context, s strand) (verdict, error) {
	f := &foreman{plan: s.Plan}
	var file outline
	if err := f.here(ctx, outlineChore, order{Frame: s.Frame}, &file); err != nil {
		return f.giveUp(ctx), nil
	}
	if s.At == nil {
		s.At = new(engine.StartAt(file.Entries[0].Name, s.Given))
	}
	stopped := false
	heed := func(v verdict) engine.Outcome {
		stopped, s.Repeats = stopped || v.Stopped || v.Outcome.Aborted, s.Repeats || v.Repeats
		return v.Outcome
	}
	walk := engine.Walk{
		Job: file.job(),
		Execute: func(entry *flow.Step, previous engine.Outcome) engine.Outcome {
			return heed(f.execute(ctx, order{Frame: s.Frame, Entry: entry.Name, Outcome: previous}))
		},
		Branches: func(entries []*flow.Step, launched engine.Outcome) engine.Outcome {
			var branches []workflow.Future
			for _, entry := range entries {
				branch := strand{Plan: s.Plan, Frame: s.Frame, At: new(engine.BranchAt(entry.Name, launched))}
				branches = append(branches, workflow.ExecuteChildWorkflow(ctx, walkWorkflowName, branch))
			}
			join := order{Outcome: launched}
			for _, branch := range branches {
				join.Others = append(join.Others, heed(f.await(ctx, branch)))
			}
			return heed(f.do(ctx, joinAction, join))
		},
		Stopped:     func() bool { return stopped || f.broken },
		Restarts:    func() bool { return s.Repeats },
		BranchEnded: func(string, engine.Outcome) {},
	}
	for len(s.At.Pending) > 0 {
		walk.Step(s.At)
		if isLong(ctx) && !walk.Stopped() {
			if !fits(s) { // a loop that leaves more to do each time round
				return f.giveUp(ctx), nil
			}
			return verdict{}, workflow.NewContinueAsNewError(ctx, walkWorkflowName, s)
		}
	}
	v := verdict{Outcome: s.At.Last, Stopped: stopped, Repeats: s.Repeats}
	if s.At.Again != nil {
		v = f.do(ctx, endAction, order{Frame: s.Frame, Outcome: s.At.Last})
	}
	v.Broken = f.broken
	return v, nil
}

// execute has one entry done, with all its runs.
func (f *foreman) execute(ctx workflow.Context, entry order) verdict {
	v := f.do(ctx, entryAction, entry)
	if v.Spread == nil {
		return v
	}
	s := *v.Spread
	s.Plan, s.Entry = f.plan, entry.Entry
	if s.Count > 1 {
		return f.await(ctx, workflow.ExecuteChildWorkflow(ctx, runsWorkflowName, s))
	}
	v, _ = runsWorkflow(ctx, s) // one run never continues as new
	f.broken = f.broken || v.Broken
	return v
}

// spread is the runs of an entry, and how far they have come.
type spread struct {
	Plan        plan   `json:",omitzero"`
	Entry       string `json:",omitzero"`
	Division    ref
	Count, Next int
	InOrder     bool
	Start       engine.Outcome // what the next run starts from
	Sum         engine.Outcome // of the runs so far; in order, Start stands for them
}

// runsWorkflow does the runs of an entry, side by side up to the limit. After a failure it starts no more, and lets
// those that have started end.
func runsWorkflow(ctx workflow.Context, s spread) (verdict, error) {
	f, first, failed := &foreman{plan: s.Plan}, s.Next, false
	limit := min(s.Plan.Rows, s.Count-s.Next)
	if s.InOrder {
		limit = 1
	}
	var done []engine.Outcome
	lanes := workflow.NewWaitGroup(ctx)
	for range limit {
		lanes.Go(ctx, func(ctx workflow.Context) {
			for s.Next < s.Count && !failed && (s.Next == first || !isLong(ctx)) {
				row := s.Next
				s.Next = s.Next + 1
				done = append(done, engine.Outcome{})
				v := f.walkJob(ctx, f.do(ctx, runAction, order{Entry: s.Entry, Division: s.Division, Row: row, Outcome: s.Start}))
				done[row-first], failed = v.Outcome, failed || !v.Outcome.OK || f.broken
				if s.InOrder && v.Outcome.Stored != "" {
					s.Start = v.Outcome
				}
			}
		})
	}
	lanes.Wait(ctx)
	if s.InOrder && len(done) > 0 {
		last := s.Start
		last.OK = !failed
		done = []engine.Outcome{last}
	}
	sum := order{Entry: s.Entry, Division: s.Division, Row: s.Next, Outcome: s.Sum, Others: done}
	if s.Next < s.Count && !failed {
		if !s.InOrder {
			s.Sum = f.do(ctx, sumAction, sum).Outcome
		}
		if f.broken {
			return verdict{Stopped: true, Broken: true}, nil
		}
		return verdict{}, workflow.NewContinueAsNewError(ctx, runsWorkflowName, s)
	}
	v := f.do(ctx, leaveAction, sum)
	v.Broken = f.broken
	return v, nil
}
