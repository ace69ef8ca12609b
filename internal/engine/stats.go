package engine

import "time"

// State is how far a step has come.
type State string

// The states of a step.
const (
	Waiting  State = "waiting"
	Running  State = "running"
	Finished State = "finished"
	Failed   State = "failed"
	Stopped  State = "stopped" // because another step failed, or the run was cancelled
)

// Stats are the counters of one copy of a step.
type Stats struct {
	Step     string        `json:"step"`
	Type     string        `json:"type"`
	Copy     int           `json:"copy"`
	State    State         `json:"state"`
	Input    int64         `json:"input"`  // from outside
	Output   int64         `json:"output"` // to outside
	Read     int64         `json:"read"`
	Written  int64         `json:"written"`
	Updated  int64         `json:"updated"`
	Rejected int64         `json:"rejected"`
	Elapsed  time.Duration `json:"elapsed_ns"`
	Progress *Progress     `json:"-"`
}

// Errors counts as Kettle does: the rejected rows, and the step's own failure.
func (s Stats) Errors() int64 {
	if s.State == Failed {
		return s.Rejected + 1
	}
	return s.Rejected
}

// Stats returns the counters of every copy of every step. It may be called during the run.
func (p *Pipeline) Stats() []Stats {
	stats := make([]Stats, len(p.nodes))
	for i, n := range p.nodes {
		stats[i] = Stats{
			Step:     n.model.Name,
			Type:     n.model.Type,
			Copy:     n.env.Copy,
			State:    n.state.Load().(State),
			Input:    n.env.Input.Load(),
			Output:   n.env.Output.Load(),
			Read:     n.read.Load(),
			Written:  n.written.Load(),
			Updated:  n.env.Updated.Load(),
			Rejected: n.rejected.Load(),
			Elapsed:  time.Duration(n.elapsed.Load()),
			Progress: n.env.progress.Load(),
		}
	}
	return stats
}

// Traffic is how many rows a hop has carried.
type Traffic struct {
	From string `json:"from"`
	To   string `json:"to"`
	Rows int64  `json:"rows"`
}

// Traffic counts the rows of each hop, over all copies of its steps. It may be called during the run.
func (p *Pipeline) Traffic() []Traffic {
	all := []Traffic{}
	index := map[Traffic]int{}
	for _, n := range p.nodes {
		for _, q := range n.queues {
			hop := Traffic{From: n.model.Name, To: q.to}
			if _, seen := index[hop]; !seen {
				index[hop] = len(all)
				all = append(all, hop)
			}
			all[index[hop]].Rows += q.sent.Load()
		}
	}
	return all
}
