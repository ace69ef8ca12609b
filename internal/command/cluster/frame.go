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

// frame is one run of a job's file: the outermost, or one that an entry has called.
type frame struct {
	engine.JobState
	Source   source
	Logs     []program.LogCopy // the files that its callers copy its log to
	TableLog string            // the one of them that a log table takes
	Rows     []int             // those of its callers that it is for, from 1
	Aborted  bool
	// The entry that has called it, and the outcome that this run of that entry has started from.
	Caller string
	Start  engine.Outcome
}

// source is a file as it was when its run or its entry began. A later change to it is for later runs.
type source struct {
	Path string
	Data ref
}

func framePath(name string) string { return filepath.Join(workFolder, filepath.Base(name)+".frame") }

func outlinePath(name string) string {
	return filepath.Join(workFolder, filepath.Base(name)+".outline")
}

func readOutline(_ context.Context, job *folder, o order) (file outline, err error) {
	return file, job.read(outlinePath(o.Frame), &file)
}

func (t *task) keep(path string) (source, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return source{}, err
	}
	at, err := t.put(data)
	return source{path, at}, err
}

func (t *task) parse(s source, scope *vars.Scope) (*flow.Pipeline, error) {
	if !t.workerFolder.Holds(filepath.Dir(s.Path)) {
		return nil, fmt.Errorf("%s is outside this worker's folder; give all workers of a task queue the same one", s.Path)
	}
	var data []byte
	if err := t.get(s.Data, &data); err != nil {
		return nil, err
	}
	return load.Parse(s.Path, data, scope)
}

// begin starts the outermost job.
func (t *task) begin(ctx context.Context) (result, error) {
	if t.job.isStopped() {
		return stopped(engine.Outcome{}), nil
	}
	options := t.options
	options.Vars, options.Params, options.Args = options.Vars.Clone(), maps.Clone(t.request.Params), t.request.Args
	for name, text := range t.request.Vars {
		options.Vars.Set(name, vars.Variable{Value: text, Origin: vars.Flag})
	}
	if dir, _ := os.Getwd(); dir != t.request.Dir {
		options.Log.Info("relative paths are taken from the workers' folder, " + dir)
	}
	var v verdict
	f, file, err := t.requested(options.Vars)
	if err == nil {
		v, err = t.beginFrame(ctx, f, file, options)
	}
	if err != nil {
		_, invalid := errors.AsType[flow.Problems](err)
		return stopped(engine.Outcome{}), t.halt(Halt{err.Error(), invalid})
	}
	return result{Verdict: v}, nil
}

func (t *task) requested(scope *vars.Scope) (f frame, file *flow.Pipeline, err error) {
	refuse := func(why string) error { return flow.Problems{{Path: t.request.Path, Message: why}} }
	if !t.workerFolder.Holds(t.request.Path) {
		return f, nil, refuse("worker " + t.workerName + " has no such file in the folder that it was given")
	}
	if f.Source, err = t.keep(t.request.Path); err != nil {
		return f, nil, err
	}
	if file, err = t.parse(f.Source, scope); err == nil && file.Checksum != t.request.Checksum {
		err = refuse("it has changed since the job was handed over, or worker " + t.workerName + " sees another file there")
	}
	return f, file, err
}

// beginFrame starts a job, for a workflow to walk.
func (t *task) beginFrame(ctx context.Context, f frame, file *flow.Pipeline, options engine.Options) (verdict, error) {
	shape, err := outlineOf(file)
	if err != nil {
		return verdict{}, flow.Problems{{Message: err.Error()}}
	}
	job, _ := engine.CompileJob(file, options) // Begin returns its problems
	state, given, err := job.Begin(ctx, t.options.Vars)
	if err != nil {
		return verdict{}, err
	}
	f.JobState = state
	if runlog.Tail(job.Execution) != nil {
		f.TableLog = filepath.Join(workFolder, t.name+".log")
	}
	if _, err := t.put(f); err != nil { // so that its secrets are shared
		return verdict{}, err
	}
	given, err = t.shelf.store(given, nil)
	return verdict{Frame: t.name, Outcome: given}, errors.Join(err, t.job.write(outlinePath(t.name), shape), t.job.write(framePath(t.name), f))
}

// logs returns the files that get a copy of what the frame's entries log.
func (t *task) logs(f frame) []program.LogCopy {
	if f.TableLog == "" {
		return slices.Clip(f.Logs)
	}
	return append(slices.Clip(f.Logs), program.LogCopy{Path: t.job.path(f.TableLog), Level: "basic"})
}

// restore makes a frame's job ready.
func (t *task) restore(ctx context.Context, f frame) (*engine.Job, error) {
	if err := t.learnSecrets(); err != nil {
		return nil, err
	}
	options, scope := t.options, t.options.Vars.Clone()
	scope.Apply(f.Vars...)
	file, err := t.parse(f.Source, scope)
	if err != nil {
		return nil, err
	}
	for _, row := range f.Rows {
		options.Log = options.Log.With(rowKey, row)
	}
	for _, log := range t.logs(f) {
		var closeFile func()
		if options.Log, closeFile, err = log.Open(options.Log, t.secrets); err != nil {
			return nil, err
		}
		t.atClose = append(t.atClose, closeFile)
	}
	job, err := engine.RestoreJob(file, options, f.JobState, func(a engine.Assignment) { t.assign(a) })
	t.atClose = append(t.atClose, func() { _ = job.SharedRun().Close(ctx) }) // only connections are left to close
	return job, err
}

// recallLog hands a job what other tasks have logged, for its log table.
func (t *task) recallLog(f frame, job *engine.Job) error {
	if f.TableLog == "" {
		return nil
	}
	logged, err := os.ReadFile(t.job.path(f.TableLog))
	for line := range strings.Lines(string(logged)) {
		fmt.Fprint(runlog.Tail(job.Execution), line)
	}
	return err
}

// end ends a job. Its outcome is that of a run of the entry that has called it.
func (t *task) end(ctx context.Context) (result, error) {
	var f frame
	if err := t.job.read(framePath(t.Frame), &f); err != nil {
		return result{}, err
	}
	job, err := t.restore(ctx, f)
	if err == nil {
		err = t.recallLog(f, job)
	}
	if err != nil {
		return result{}, err
	}
	outcome, assigned, err := t.shelf.load(f.Start)
	if err != nil {
		return result{}, err
	}
	last, _, err := t.shelf.load(t.Outcome)
	if err != nil {
		return result{}, err
	}
	failure := job.End(ctx, last)
	log := t.options.Log.With(kettlelog.SubjectKey, f.Caller)
	outcome.OK = program.Conclude(&outcome, job.Outcome(), true, failure, log, t.secrets)
	outcome, err = t.shelf.store(outcome, assigned.With(f.Assigned.Beyond()...))
	return result{Verdict: verdict{Outcome: outcome}}, err
}

// join merges the outcomes of parallel branches.
func (t *task) join(context.Context) (result, error) {
	launched, _, err := t.shelf.load(t.Outcome)
	branches := make([]engine.Outcome, len(t.Others))
	for i := 0; i < len(branches) && err == nil; i++ {
		branches[i], _, err = t.shelf.load(t.Others[i])
	}
	if err != nil {
		return result{}, err
	}
	joined, err := t.shelf.store(launched.Join(branches), nil)
	return result{Verdict: verdict{Outcome: joined}}, err
}
