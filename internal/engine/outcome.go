package engine

import (
	"slices"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
)

// Outcome is what a pipeline, a job or an entry hands to whatever runs next. Its slices are shared between copies,
// so they are replaced, never changed in place.
type Outcome struct {
	OK          bool
	Errors      int64
	Aborted     bool             // the job is to run nothing more, or the pipeline was stopped early
	ExitStatus  int              // of the last command
	EntryNumber int64            // of the entry that gets it: how many entries have run before, on its way through the jobs
	Lines       map[string]int64 // counts of rows by kind, such as read or written, for a file that says which steps count
	Rows        []Rows
	Files       []File
	// Stored says where the lines, rows and files are, for a runner that keeps them out of the walk.
	Stored string

	pile *filePile
}

// RowCount returns the number of result rows.
func (o Outcome) RowCount() (n int64) {
	for _, rows := range o.Rows {
		n += int64(rows.Len)
	}
	return n
}

// Join returns the outcome of an entry that has launched parallel branches: its own, with their errors, and the rows
// and files that they add.
func (o Outcome) Join(branches []Outcome) Outcome {
	all, given := o, len(o.Rows)
	for _, branch := range branches {
		all.Errors += branch.Errors
		all.Aborted = all.Aborted || branch.Aborted
		all.AddFiles(branch.Files...)
		if len(branch.Rows) >= given && slices.EqualFunc(branch.Rows[:given], o.Rows, func(a, b Rows) bool { return a.Batch == b.Batch }) {
			branch.Rows = branch.Rows[given:]
		}
		all.Rows = slices.Concat(all.Rows, branch.Rows)
	}
	return all
}

// Previous returns the outcome that the run started from. It is empty unless a job or a step called this file.
func (e *Env) Previous() Outcome { return e.node.program.options.Previous }

// AddResultRows adds rows to the run's result. Once a step has called it, even with a nil batch, the rows that the
// run started from are not handed on.
func (e *Env) AddResultRows(fields value.Fields, b *batch.Batch) error {
	e.node.givesRows = true
	if b == nil {
		return nil
	}
	rows, err := e.Keep(fields, b)
	e.node.resultRows = append(e.node.resultRows, rows)
	return err
}

// Outcome returns what the run has left, once it has ended.
func (p *Program) Outcome() Outcome { return p.outcome }

// Yield is what one step adds to the outcome of its pipeline.
type Yield struct {
	GivesRows bool
	Rows      []Rows
	Files     []File
}

// Witness is told of each copy of a step whose work is done for good, before any other step can learn of it.
type Witness func(step string, copyNumber int, yield Yield) error

func (n *node) yield() Yield {
	n.program.mu.Lock()
	defer n.program.mu.Unlock()
	return Yield{n.givesRows, n.resultRows, n.resultFiles}
}

// Defer says that what the step changes lasts only if the whole run ends well.
func (e *Env) Defer() { e.node.deferred = e.node.spec.Writes }

func (n *node) testify() error {
	if witness := n.program.options.Witness; witness != nil && !n.deferred {
		return witness(n.model.Name, n.env.Copy, n.yield())
	}
	return nil
}

// collect gathers the steps' results in the order of the steps, so that timing plays no part.
func (p *Program) collect(err error) {
	p.outcome = Outcome{OK: err == nil, Rows: p.options.Previous.Rows}
	p.outcome.TakeFiles(p.options.Previous)
	if err != nil {
		p.outcome.Errors = 1
	}
	var rows []Rows
	for _, yield := range p.yields() {
		rows = append(rows, yield.Rows...)
		if yield.GivesRows {
			p.outcome.Rows = rows
		}
		p.outcome.AddFiles(yield.Files...)
	}
}

func (p *Program) yields() (all []Yield) {
	if p.options.Earlier == nil {
		for _, n := range p.nodes {
			all = append(all, n.yield())
		}
		return all
	}
	for _, step := range p.order(p.pipeline.Steps) {
		if p.copies[step.Name] == nil {
			all = append(all, p.options.Earlier[step.Name]...)
		}
		for _, n := range p.copies[step.Name] {
			all = append(all, n.yield())
		}
	}
	return all
}
