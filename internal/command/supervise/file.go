package supervise

import (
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

	mu      sync.Mutex
	program *engine.Program // nil once it has ended, so that the steps' memory is freed
	status  Status
	points  []Point
	entered map[string]time.Time // when each entry last started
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

func newFile(r *Run, p *engine.Program) *File {
	model := p.File()
	f := &File{
		Call: Call{Caller: -1, Path: model.Path, Name: model.Name, IsJob: model.IsJob},
		run:  r, model: model, program: p, started: time.Now(), conventions: p.Conventions(), samples: map[string]*Sample{},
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

type watcher struct{ run *Run }

func (w watcher) Watch(p, caller *engine.Program, step string) engine.Watch {
	r := w.run
	r.mu.Lock()
	defer r.mu.Unlock()
	if caller == nil {
		return watch{r.files[0]}
	}
	f := newFile(r, p)
	r.calls++
	f.ID, f.Step = r.calls, step
	oldest := -1
	for i, other := range r.files {
		other.mu.Lock()
		if other.program == caller {
			f.Caller = other.ID
		} else if other.program == nil && oldest < 0 {
			oldest = i
		}
		other.mu.Unlock()
	}
	if r.files = append(r.files, f); len(r.files) > MaxFiles && oldest > 0 {
		r.files = slices.Delete(r.files, oldest, oldest+1)
	}
	return watch{f}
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
	if f.program == nil || f.status.State == engine.Waiting {
		return
	}
	f.status.Elapsed = time.Since(f.started)
	if !f.IsJob {
		f.status.Steps, f.status.Hops = f.program.Stats(), f.program.Traffic()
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
	if n := len(f.points); f.program != nil && (n == 0 || elapsed-f.points[n-1].Elapsed > elapsed/maxPoints) {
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

// watch is the engine's side of a File.
type watch struct{ *File }

func (w watch) Rows(step string, fields value.Fields, b *batch.Batch) {
	err := w.samples[step].Take(fields, b, w.conventions)
	if err != nil && w.ID == 0 && step == w.run.request.Options.Preview {
		w.run.stop(err)
	}
}

func (w watch) Entry(name string, state engine.State, elapsed time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.status.Errors, name)
	if state == engine.Running {
		w.entered[name] = time.Now()
	} else if state == engine.Failed {
		w.status.Errors[name] = w.run.lastError(name, w.entered[name])
	}
	w.status.Steps = slices.DeleteFunc(w.status.Steps, func(s engine.Stats) bool { return s.Step == name })
	w.status.Steps = append(w.status.Steps, engine.Stats{Step: name, Type: w.model.Step(name).Type, State: state, Elapsed: elapsed})
}

func (w watch) End(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.addPoint()
	w.program = nil
	switch {
	case err == nil || errors.Is(err, ErrEnough):
		w.status.State = engine.Finished
	case errors.Is(err, errStopped):
		w.status.State = engine.Stopped
	default:
		w.status.State, w.status.Error = engine.Failed, w.run.secrets.Mask(err.Error())
		if failure, ok := errors.AsType[*engine.StepError](err); ok {
			w.status.Errors[failure.Step] = w.run.secrets.Mask(failure.Err.Error())
		}
		if w.ID == 0 { // a caller logs its child's
			w.run.write(slog.LevelError, w.Name, err.Error())
		}
	}
}
