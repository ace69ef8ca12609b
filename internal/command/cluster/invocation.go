package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/entry/program"
	"gooseneck/internal/kit/runlog"
	"gooseneck/internal/load"
)

// invocation is the state of one run of a job file: the outermost, or one that an entry has called. It is kept in a file
// that is named after the task which began it, and every task restores the job from there.
type invocation struct {
	Standing engine.JobState // its variables and parameters; the name is part of the stored format
	Source   fileSnapshot
	Logs     []program.LogCopy // the files that its callers copy its log to
	TableLog string            // the file that collects its log for a log table, if it has one
	Rows     []int             // for each calling entry with per_row, the number of the row, from 1
	Aborted  bool
	Caller   string         // the entry that has called it
	Start    engine.Outcome // what that entry's run has started from
}

// fileSnapshot is a file as it was when its job or its entry began, so that a later edit does not affect that job or entry.
type fileSnapshot struct {
	Path string
	Data ref
}

func invocationFile(name string) string {
	return filepath.Join(workFolder, filepath.Base(name)+".frame")
}

func graphFile(invocationName string) string {
	return filepath.Join(workFolder, filepath.Base(invocationName)+".outline")
}

func (f *jobFolder) readInvocation(name string) (invocation, error) {
	var inv invocation
	err := f.read(invocationFile(name), &inv)
	return inv, err
}

func (t *task) snapshot(path string) (fileSnapshot, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return fileSnapshot{}, err
	}
	at, err := t.file.put(data)
	return fileSnapshot{path, at}, err
}

func (t *task) parse(snapshot fileSnapshot, scope *vars.Scope) (*flow.Pipeline, error) {
	if !t.workerFolder.Holds(filepath.Dir(snapshot.Path)) {
		return nil, fmt.Errorf("%s is outside this worker's folder; give all workers of a task queue the same one", snapshot.Path)
	}
	var data []byte
	if err := t.file.get(snapshot.Data, &data); err != nil {
		return nil, err
	}
	return load.Parse(snapshot.Path, data, scope)
}

// beginJob begins the outermost job.
func (t *task) beginJob(ctx context.Context) (taskResult, error) {
	if t.job.isStopped() {
		return stopped(engine.Outcome{}), nil
	}
	options := t.options
	options.Vars = options.Vars.Clone()
	options.Params = maps.Clone(t.request.Params)
	options.Args = t.request.Args
	for name, text := range t.request.Vars {
		options.Vars.Set(name, vars.Variable{Value: text, Origin: vars.Flag})
	}
	if dir, _ := os.Getwd(); dir != t.request.Dir {
		options.Log.Info("relative paths are taken from the workers' folder, " + dir)
	}
	var output taskOutput
	snapshot, file, err := t.loadRequestedJob(options.Vars)
	if err == nil {
		output, err = t.beginInvocation(ctx, invocation{Source: snapshot}, file, options)
	}
	if err != nil {
		_, invalid := errors.AsType[flow.Problems](err)
		return stopped(engine.Outcome{}), t.failJob(Failure{Reason: err.Error(), Invalid: invalid})
	}
	return taskResult{Output: output}, nil
}

func (t *task) loadRequestedJob(scope *vars.Scope) (fileSnapshot, *flow.Pipeline, error) {
	refuse := func(why string) error { return flow.Problems{{Path: t.request.Path, Message: why}} }
	if !t.workerFolder.Holds(t.request.Path) {
		return fileSnapshot{}, nil, refuse("worker " + t.workerName + " has no such file in the folder that it was given")
	}
	snapshot, err := t.snapshot(t.request.Path)
	if err != nil {
		return snapshot, nil, err
	}
	file, err := t.parse(snapshot, scope)
	if err == nil && file.Checksum != t.request.Checksum {
		err = refuse("it has changed since the job was handed over, or worker " + t.workerName + " sees another file there")
	}
	return snapshot, file, err
}

// beginInvocation begins a job, and stores what a workflow and its tasks need to run the entries.
func (t *task) beginInvocation(ctx context.Context, inv invocation, file *flow.Pipeline, options engine.Options) (taskOutput, error) {
	graph, err := graphOf(file)
	if err != nil {
		return taskOutput{}, flow.Problems{{Message: err.Error()}}
	}
	job, _ := engine.CompileJob(file, options) // Begin returns its problems
	state, initial, err := job.Begin(ctx, t.options.Vars)
	if err != nil {
		return taskOutput{}, err
	}
	inv.Standing = state
	if runlog.Tail(job.Execution) != nil {
		inv.TableLog = filepath.Join(workFolder, t.name+".log")
	}
	if _, err := t.file.put(inv); err != nil { // nothing reads this copy, but put tells the other workers of the secrets in it
		return taskOutput{}, err
	}
	initial, err = t.outcomes.store(initial, nil)
	err = errors.Join(err, t.job.write(graphFile(t.name), graph), t.job.write(invocationFile(t.name), inv))
	return taskOutput{Invocation: t.name, Outcome: initial}, err
}

// logCopies returns the files that get a copy of what the invocation's entries log.
func (t *task) logCopies(inv invocation) []program.LogCopy {
	copies := slices.Clip(inv.Logs)
	if inv.TableLog != "" {
		copies = append(copies, program.LogCopy{Path: t.job.path(inv.TableLog), Level: "basic"})
	}
	return copies
}

// restoreJob makes the job of an invocation ready to do an entry.
func (t *task) restoreJob(ctx context.Context, inv invocation) (*engine.Job, error) {
	if err := t.file.learnSecrets(); err != nil {
		return nil, err
	}
	scope := t.options.Vars.Clone()
	scope.Apply(inv.Standing.Vars...)
	file, err := t.parse(inv.Source, scope)
	if err != nil {
		return nil, err
	}
	options := t.options
	for _, row := range inv.Rows {
		options.Log = options.Log.With(rowKey, row)
	}
	for _, logCopy := range t.logCopies(inv) {
		log, closeLog, err := logCopy.Open(options.Log, t.secrets)
		if err != nil {
			return nil, err
		}
		options.Log = log
		t.atClose = append(t.atClose, closeLog)
	}
	job, err := engine.RestoreJob(file, options, inv.Standing, func(a engine.Assignment) { t.assign(a) })
	t.atClose = append(t.atClose, func() { _ = job.SharedRun().Close(ctx) }) // only connections are left to close
	return job, err
}

// restoreTableLog gives a job the lines that other tasks have logged, which its log table is to hold.
func (t *task) restoreTableLog(inv invocation, job *engine.Job) error {
	if inv.TableLog == "" {
		return nil
	}
	logged, err := os.ReadFile(t.job.path(inv.TableLog))
	for line := range strings.Lines(string(logged)) {
		fmt.Fprint(runlog.Tail(job.Execution), line)
	}
	return err
}

// endJob ends an invocation. It returns the outcome of the calling entry's run.
func (t *task) endJob(ctx context.Context) (taskResult, error) {
	inv, err := t.job.readInvocation(t.input.Invocation)
	if err != nil {
		return taskResult{}, err
	}
	job, err := t.restoreJob(ctx, inv)
	if err != nil {
		return taskResult{}, err
	}
	if err := t.restoreTableLog(inv, job); err != nil {
		return taskResult{}, err
	}
	outcome, assigned, err := t.outcomes.load(inv.Start)
	if err != nil {
		return taskResult{}, err
	}
	last, _, err := t.outcomes.load(t.input.Outcome)
	if err != nil {
		return taskResult{}, err
	}
	failure := job.End(ctx, last)
	log := t.options.Log.With(kettlelog.SubjectKey, inv.Caller)
	outcome.OK = program.Conclude(&outcome, job.Outcome(), true, failure, log, t.secrets)
	outcome, err = t.outcomes.store(outcome, assigned.With(inv.Standing.Assigned.Beyond()...))
	return taskResult{Output: taskOutput{Outcome: outcome}}, err
}

// joinBranches merges the outcomes of parallel branches.
func (t *task) joinBranches(context.Context) (taskResult, error) {
	launched, _, err := t.outcomes.load(t.input.Outcome)
	if err != nil {
		return taskResult{}, err
	}
	branches := make([]engine.Outcome, len(t.input.Others))
	for i, stored := range t.input.Others {
		if branches[i], _, err = t.outcomes.load(stored); err != nil {
			return taskResult{}, err
		}
	}
	joined, err := t.outcomes.store(launched.Join(branches), nil)
	return taskResult{Output: taskOutput{Outcome: joined}}, err
}
