package engine

import (
	"slices"

	"gooseneck/internal/base/flow"
)

// Walk is the order in which a job's entries run, apart from how they run. It starts no goroutine and reads no
// clock, so it can also be replayed.
type Walk struct {
	Job *flow.Pipeline
	// Execute runs one entry.
	Execute func(entry *flow.Step, previous Outcome) Outcome
	// Branches walks from each of the entries, side by side, and returns launched.Join of their outcomes.
	Branches func(entries []*flow.Step, launched Outcome) Outcome
	// Stopped says that no further entry may start.
	Stopped func() bool
	// Restarts says that the job starts over whenever it ends.
	Restarts func() bool
	// BranchEnded is told the outcome of an entry and of all that followed it.
	BranchEnded func(entry string, outcome Outcome)
}

// Position is how far a walk has come. It can be saved as JSON, so that another process can continue from it.
type Position struct {
	Pending []Visit // the last is next
	Last    Outcome // of the last entry to run
	Again   *Visit  // where a job that repeats starts over; nil in a branch
}

// Visit is an entry that is yet to run, or one that has run and waits for all that follows it.
type Visit struct {
	Entry     string
	Previous  Outcome `json:",omitzero"`
	Unwinding bool    `json:",omitzero"`
}

// BranchAt returns the position before the first entry of a parallel branch.
func BranchAt(entry string, previous Outcome) Position {
	return Position{Pending: []Visit{{Entry: entry, Previous: previous}}, Last: previous}
}

// StartAt returns the position before the first entry of a job.
func StartAt(entry string, given Outcome) Position {
	at := BranchAt(entry, given)
	at.Again = new(at.Pending[0])
	return at
}

// From runs all that is pending and, depth first, all that its hops lead to. The outcome is that of the last entry.
func (w Walk) From(at Position) Outcome {
	for len(at.Pending) > 0 {
		w.Step(&at)
	}
	return at.Last
}

// Step makes the next visit. The walk is over when none is pending.
func (w Walk) Step(at *Position) {
	visit := at.Pending[len(at.Pending)-1]
	at.Pending = at.Pending[:len(at.Pending)-1]
	switch {
	case visit.Unwinding:
		w.BranchEnded(visit.Entry, at.Last)
	case w.Stopped():
		at.Last.OK = false
	default:
		w.enter(at, w.Job.Step(visit.Entry), visit.Previous)
	}
	if len(at.Pending) == 0 && at.Again != nil && w.Restarts() && !w.Stopped() {
		at.Pending = append(at.Pending, *at.Again)
	}
}

func (w Walk) enter(at *Position, entry *flow.Step, previous Outcome) {
	if spec := LookupEntry(entry.Type); spec == nil || !spec.KeepsErrors {
		previous.Errors = 0
	}
	outcome := w.Execute(entry, previous)
	outcome.EntryNumber = previous.EntryNumber + 1
	next := w.next(entry, outcome)
	if entry.Parallel {
		outcome, next = w.Branches(next, outcome), nil
	}
	at.Last = outcome
	at.Last.OK = outcome.OK && outcome.Errors == 0
	if slices.ContainsFunc(at.Pending, func(v Visit) bool { return v.Unwinding && v.Entry == entry.Name }) {
		w.BranchEnded(entry.Name, at.Last) // a loop, which must not pile up
	} else {
		at.Pending = append(at.Pending, Visit{Entry: entry.Name, Unwinding: true})
	}
	for _, following := range slices.Backward(next) {
		at.Pending = append(at.Pending, Visit{Entry: following.Name, Previous: outcome})
	}
}

func (w Walk) next(from *flow.Step, outcome Outcome) (entries []*flow.Step) {
	for _, hop := range w.Job.Hops {
		if hop.From == from.Name && (hop.When == flow.Always || outcome.OK == (hop.When == flow.OnSuccess)) {
			entries = append(entries, w.Job.Step(hop.To))
		}
	}
	return entries
}
