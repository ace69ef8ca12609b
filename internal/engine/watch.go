package engine

import (
	"maps"
	"slices"
	"time"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
)

// Watcher follows a run and every file that it calls, if it is among Options.Services.
type Watcher interface {
	// Watch is told that a file starts. The caller is nil for the outermost; step is its step or entry that called.
	Watch(p, caller *Program, step string) Watch
}

// Watch follows one run of one file.
type Watch interface {
	// Rows takes the place of Options.Tap.
	Rows(step string, fields value.Fields, b *batch.Batch)
	// Entry is told when an entry of a job starts, and how it ends.
	Entry(name string, state State, elapsed time.Duration)
	End(err error)
}

type unwatched struct{}

func (unwatched) Rows(string, value.Fields, *batch.Batch) {}
func (unwatched) Entry(string, State, time.Duration)      {}
func (unwatched) End(error)                               {}

func (p *Program) startWatch() {
	watcher := p.options.Services.Watcher
	if watcher == nil {
		p.watch = unwatched{}
		return
	}
	caller, step := p.caller, ""
	if caller != nil {
		step = p.options.caller.Name
		if caller.isEntry {
			caller = caller.caller
		}
	}
	p.watch = watcher.Watch(p, caller, step)
	if p.options.Tap == nil {
		p.options.Tap = p.watch.Rows
	}
}

// watchEntry reports an entry's start, and returns what reports its end.
func (p *Program) watchEntry(name string) (end func(ok bool)) {
	start := time.Now()
	p.watch.Entry(name, Running, 0)
	return func(ok bool) {
		p.watch.Entry(name, map[bool]State{true: Finished, false: Failed}[ok], time.Since(start))
	}
}

// File returns the pipeline or job that the program runs.
func (p *Program) File() *flow.Pipeline { return p.pipeline }

// Traffic is how many rows a hop has carried.
type Traffic struct {
	From string `json:"from"`
	To   string `json:"to"`
	Rows int64  `json:"rows"`
}

// Traffic counts the rows of each hop, over all copies of its steps. It may be called during the run.
func (p *Program) Traffic() []Traffic {
	all, places := []Traffic{}, map[Traffic]int{}
	for _, n := range p.nodes {
		for _, q := range n.queues {
			hop := Traffic{From: n.model.Name, To: q.to}
			if _, seen := places[hop]; !seen {
				places[hop], all = len(all), append(all, hop)
			}
			all[places[hop]].Rows += q.sent.Load()
		}
	}
	return all
}

// Incoming returns the fields that reach a step, those of its side inputs last, if Compile or Inspect could tell them.
func (p *Program) Incoming(step string) (fields value.Fields, known bool) {
	if len(p.copies[step]) == 0 {
		return nil, false
	}
	n := p.copies[step][0]
	inputs := []*Input{n.port.In}
	for _, name := range slices.Sorted(maps.Keys(n.sides)) {
		inputs = append(inputs, n.sides[name])
	}
	for _, in := range inputs {
		if i := slices.IndexFunc(in.queues, func(q *queue) bool { return q.declared }); i >= 0 {
			fields = append(fields, in.queues[i].fields...)
		} else if len(in.queues) > 0 {
			return nil, false
		}
	}
	return fields, true
}

// Callees returns, by step or entry, the paths of the files that are known to be called. It is not for a program
// that is to run.
func (p *Program) Callees() map[string]string {
	paths := map[string]string{}
	for _, c := range p.calls() {
		if file, _ := c.Callee(c.env); file != nil { // Doubts has the reason for one that is not there
			paths[c.env.Name] = file.Path
		}
	}
	return paths
}

// Database resolves the name of a connection, or a URL, as a step's setting would. Its error is a flow.Problems.
func (p *Program) Database(connection string) (db.Config, error) {
	var link struct {
		Connection string `setting:"required,short" role:"connection" doc:"The name of a connection, or a URL."`
	}
	own := &Program{pipeline: p.pipeline, scope: p.scope, used: p.used}
	r := &resolver{program: own, scope: p.scope}
	r.decode(setting.Text(connection), &link)
	return r.databases[link.Connection], own.problems.Err()
}
