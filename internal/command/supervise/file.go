package supervise

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
)

// Bounds on what a run remembers.
const (
	MaxFiles     = 50 // past it, the oldest calls that have ended are forgotten
	maxPoints    = 120
	plotInterval = 100 * time.Millisecond
	sampleBytes  = 256 << 10
	previewBytes = 128 << 20
)

// Call says which run of which file a File is.
type Call struct {
	ID     int    `json:"id"`     // 0 is the outermost
	Caller int    `json:"caller"` // -1 for the outermost
	Step   string `json:"step"`   // the caller's step or entry
	Path   string `json:"path"`
	Name   string `json:"name"`
	IsJob  bool   `json:"job"`
}

// File is one run of one pipeline or job.
type File struct {
	Call
	run     *Run
	model   *flow.Pipeline
	started time.Time
	samples map[string]*Sample
	// conventions are copied, so that rows need no lock.
	conventions value.Conventions

	mu        sync.Mutex
	execution *engine.Execution // nil once it has ended, so that the steps' memory is freed
	status    Status
	points    []Point
	entered   map[string]time.Time // when each entry last started
}

// Status is how far a file has come.
type Status struct {
	State   engine.State      `json:"state"`
	Error   string            `json:"error"`
	Elapsed time.Duration     `json:"elapsed_ns"`
	Steps   []engine.Stats    `json:"steps"` // in a job, the entries that have started
	Hops    []engine.Traffic  `json:"hops"`
	Rows    map[string]int64  `json:"rows"`   // how many have left each step, whatever hops they took
	Errors  map[string]string `json:"errors"` // by step or entry
}

// Point is how many rows each step had handled at one time.
type Point struct {
	Elapsed time.Duration    `json:"elapsed_ns"`
	Rows    map[string]int64 `json:"rows"`
}

func newFile(r *Run, execution *engine.Execution) *File {
	model := execution.File()
	f := &File{
		Call: Call{Caller: -1, Path: model.Path, Name: model.Name, IsJob: model.IsJob},
		run:  r, model: model, execution: execution, started: time.Now(), conventions: execution.Conventions(), samples: map[string]*Sample{},
		status:  Status{State: engine.Running, Steps: []engine.Stats{}, Hops: []engine.Traffic{}, Rows: map[string]int64{}, Errors: map[string]string{}},
		entered: map[string]time.Time{},
	}
	for _, step := range model.Steps {
		f.samples[step.Name] = &Sample{Wanted: r.request.Rows, MaxBytes: sampleBytes}
	}
	if step := r.request.Options.Preview; step != "" && model == r.request.File {
		f.samples[step] = &Sample{Wanted: r.request.PreviewRows, MaxBytes: previewBytes}
	}
	return f
}

// watch is the run's engine.Watcher. A called file is listed only once it starts or fails, since some are compiled just to be checked.
func (r *Run) watch(execution *engine.Execution) engine.Watch {
	file := sync.OnceValue(func() *File { return r.addFile(execution) })
	if caller, _ := execution.Caller(); caller == nil {
		file()
	}
	return engine.Watch{
		Start: func(context.Context) error {
			file()
			return nil
		},
		Rows:       func(step string, fields value.Fields, b *batch.Batch) { file().takeRows(step, fields, b) },
		EntryStart: func(entry *flow.Step) { file().setEntry(entry, engine.Running) },
		EntryEnd: func(_ context.Context, entry *flow.Step, outcome engine.Outcome) error {
			state := engine.Finished
			if !outcome.OK {
				state = engine.Failed
			}
			file().setEntry(entry, state)
			return nil
		},
		End: func(_ context.Context, _ *engine.Outcome, err error) error {
			file().end(err)
			return nil
		},
	}
}

func (r *Run) addFile(execution *engine.Execution) *File {
	r.mu.Lock()
	defer r.mu.Unlock()
	f := newFile(r, execution)
	caller, step := execution.Caller()
	f.ID, f.Step = r.calls, step
	r.calls++
	oldest := -1
	for i, other := range r.files {
		other.mu.Lock()
		if other.execution == caller {
			f.Caller = other.ID
		} else if other.execution == nil && oldest < 0 {
			oldest = i
		}
		other.mu.Unlock()
	}
	r.files = append(r.files, f)
	if len(r.files) > MaxFiles && oldest > 0 {
		r.files = slices.Delete(r.files, oldest, oldest+1)
	}
	return f
}

// Files returns the outermost file, and then the latest that it has called, at any depth.
func (r *Run) Files() []*File {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.files)
}

// Outermost returns the file that the run began with.
func (r *Run) Outermost() *File {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.files[0]
}

func (f *File) begin() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.status.State, f.started = engine.Running, time.Now()
}

// Status may be called at any time.
func (f *File) Status() Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refresh()
	status := f.status
	status.Steps, status.Errors = slices.Clone(status.Steps), maps.Clone(status.Errors)
	return status
}

func (f *File) refresh() {
	if f.execution == nil || f.status.State == engine.Waiting {
		return
	}
	f.status.Elapsed = time.Since(f.started)
	if !f.IsJob {
		f.status.Steps, f.status.Hops = f.execution.Pipeline().Stats(), f.execution.Pipeline().Traffic()
		f.status.Rows = map[string]int64{}
		for step, sample := range f.samples {
			f.status.Rows[step] = sample.seen.Load()
		}
	}
}

// Sample returns the first rows of a step, or nil if the file has no such step.
func (f *File) Sample(step string) *Sample { return f.samples[step] }

// Points returns the course of a pipeline's counts.
func (f *File) Points() []Point {
	f.mu.Lock()
	defer f.mu.Unlock()
	return append([]Point{}, f.points...)
}

// plot adds points ever more rarely as the run goes on, and drops every other one when there are too many.
func (f *File) plot() {
	f.mu.Lock()
	defer f.mu.Unlock()
	elapsed := time.Since(f.started)
	if n := len(f.points); f.execution != nil && (n == 0 || elapsed-f.points[n-1].Elapsed > elapsed/maxPoints) {
		f.addPoint()
	}
}

func (f *File) addPoint() {
	f.refresh()
	if f.IsJob {
		return
	}
	if len(f.points) >= maxPoints {
		for i := range maxPoints / 2 {
			f.points[i] = f.points[2*i+1]
		}
		f.points = f.points[:maxPoints/2]
	}
	point := Point{f.status.Elapsed, map[string]int64{}}
	for _, s := range f.status.Steps {
		point.Rows[s.Step] += s.Read
	}
	for step, read := range point.Rows {
		point.Rows[step] = max(read, f.status.Rows[step])
	}
	f.points = append(f.points, point)
}

func (f *File) takeRows(step string, fields value.Fields, b *batch.Batch) {
	err := f.samples[step].Take(fields, b, f.conventions)
	if err != nil && f.ID == 0 && step == f.run.request.Options.Preview {
		f.run.stop(err)
	}
}

func (f *File) setEntry(entry *flow.Step, state engine.State) {
	name := entry.Name
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.status.Errors, name)
	if state == engine.Running {
		f.entered[name] = time.Now()
	} else if state == engine.Failed {
		f.status.Errors[name] = f.run.lastError(name, f.entered[name])
	}
	f.status.Steps = slices.DeleteFunc(f.status.Steps, func(s engine.Stats) bool { return s.Step == name })
	f.status.Steps = append(f.status.Steps, engine.Stats{Step: name, Type: entry.Type, State: state, Elapsed: time.Since(f.entered[name])})
}

func (f *File) end(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.addPoint()
	f.execution = nil
	switch {
	case err == nil || errors.Is(err, ErrEnough):
		f.status.State = engine.Finished
	case errors.Is(err, errStopped):
		f.status.State = engine.Stopped
	default:
		f.status.State, f.status.Error = engine.Failed, f.run.secrets.Mask(err.Error())
		if failure, ok := errors.AsType[*engine.StepError](err); ok {
			f.status.Errors[failure.Step] = f.run.secrets.Mask(failure.Err.Error())
		}
		if f.ID == 0 { // a caller logs its child's
			f.run.write(slog.LevelError, f.Name, err.Error())
		}
	}
}
