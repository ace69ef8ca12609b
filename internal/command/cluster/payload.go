package cluster

import (
	"encoding/json"
	"fmt"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/engine"
)

// The types in this file are stored in Temporal's history, so their JSON keys must not change, and they must hold no secret.

// Limits that keep a workflow within Temporal's: 51,200 events, 2 MB for a payload, and 2,000 pending children.
const (
	maxEvents   = 4000
	maxPayload  = 1 << 20
	maxBranches = 1000
)

func fitsInPayload(value any) bool {
	encoded, err := json.Marshal(value)
	return err == nil && len(encoded) <= maxPayload
}

// jobSettings are what all workflows of a job know.
type jobSettings struct {
	ID string `json:"Job"`
	Limits
}

// taskInput is the input of every activity. Each uses only some of the fields.
type taskInput struct {
	Job        string
	Invocation string           `json:"Frame,omitzero"`
	Entry      string           `json:",omitzero"`
	Template   ref              `json:"Division,omitzero"` // a runTemplate
	Row        int              `json:",omitzero"`         // which run to do, from 0; when runs are added up, how many were started
	Outcome    engine.Outcome   `json:",omitzero"`         // the one to start from
	Others     []engine.Outcome `json:",omitzero"`         // of the branches or the runs to add to it
	GaveUp     bool             `json:"Broken,omitzero"`
}

// subject names the task in a message.
func (in taskInput) subject() string {
	if in.Entry == "" {
		return "one of the job's tasks"
	}
	return fmt.Sprintf("entry %q", in.Entry)
}

// taskOutput is the result of an activity or of a child workflow.
type taskOutput struct {
	Outcome engine.Outcome `json:",omitzero"`
	Stopped bool           `json:",omitzero"`       // no further entry of this invocation may start
	Repeats bool           `json:",omitzero"`       // the job starts again when it has ended
	GaveUp  bool           `json:"Broken,omitzero"` // some task has used up its attempts
	// Invocation is set if the task has begun a job, whose entries are now to run, starting from Outcome.
	Invocation string `json:"Frame,omitzero"`
	// Runs is set if the task has only prepared an entry, whose runs are now to be done.
	Runs *runsState `json:"Spread,omitzero"`
}

// walkState is the input of walkWorkflow: how far an invocation, or one of its parallel branches, has come.
type walkState struct {
	Job        jobSettings      `json:"Plan"`
	Invocation string           `json:"Frame"`
	Initial    engine.Outcome   `json:"Given,omitzero"` // what the first entry starts from
	At         *engine.Position `json:",omitzero"`      // nil before the first entry
	Repeats    bool             `json:",omitzero"`
}

// runsState is the input of runsWorkflow: how far the runs of an entry have come.
type runsState struct {
	Job         jobSettings `json:"Plan,omitzero"`
	Entry       string      `json:",omitzero"`
	Template    ref         `json:"Division"` // a runTemplate
	Count, Next int
	InOrder     bool
	Start       engine.Outcome // what the next run starts from
	Sum         engine.Outcome // of the runs so far, unless they are in order, when Start includes them
}

// jobGraph is all that a workflow needs of a job's file.
type jobGraph struct {
	Entries []graphEntry
	Hops    []flow.Hop
}

type graphEntry struct {
	Name, Type string
	Parallel   bool `json:",omitzero"`
}

func graphOf(job *flow.Pipeline) (jobGraph, error) {
	branches := map[string]int{}
	for _, hop := range job.Hops {
		branches[hop.From]++
	}
	graph := jobGraph{Hops: job.Hops}
	for _, entry := range job.Steps {
		if entry.Parallel && branches[entry.Name] > maxBranches {
			return graph, fmt.Errorf("on workers, entry %q may launch at most %d branches; use per_row", entry.Name, maxBranches)
		}
		graph.Entries = append(graph.Entries, graphEntry{entry.Name, entry.Type, entry.Parallel})
	}
	if !fitsInPayload(graph) {
		return graph, fmt.Errorf("%s has too many entries and hops for workers; split it into several jobs", job.Path)
	}
	return graph, nil
}

func (g jobGraph) asJob() *flow.Pipeline {
	job := &flow.Pipeline{IsJob: true, Hops: g.Hops}
	for _, entry := range g.Entries {
		job.Steps = append(job.Steps, &flow.Step{Name: entry.Name, Type: entry.Type, Parallel: entry.Parallel})
	}
	return job
}
