package record

import "time"

// State is how a run stands.
type State string

// The states of a run.
const (
	Running      State = "running"
	Unfinished   State = "unfinished" // it can be resumed
	Finished     State = "finished"
	RolledBack   State = "rolled back"
	PartlyUndone State = "partly undone"
	Undone       State = "undone"
	Unreadable   State = "unreadable"
)

// Overview is a run as it is shown.
type Overview struct {
	Run     string    `json:"run"`
	Title   string    `json:"title"`
	Started time.Time `json:"started"`
	State   State     `json:"state"`
	Bytes   int64     `json:"bytes"`
	Deletes []Receipt `json:"deletes"`
	Problem string    `json:"problem,omitempty"` // why it is unreadable
}

// Overview reads the run's state. It needs no lock.
func (r *Run) Overview() Overview {
	o := Overview{Run: r.ID, Title: r.Title, Started: r.Started, State: Finished, Bytes: r.Size(), Deletes: []Receipt{}}
	var undoing, resumable, incomplete bool
	var toRestore int64
	deletes, err := r.Deletes()
	for _, d := range deletes {
		receipt, history, failure := d.Status()
		if failure != nil {
			err = failure
			break
		}
		o.Deletes = append(o.Deletes, receipt)
		undoing = undoing || history.Undoing()
		resumable = resumable || receipt.Resumable
		incomplete = incomplete || receipt.KeysPending > 0 && !receipt.OutOfTime
		toRestore += history.RowsToRestore() + receipt.Unarchived
		if !d.Undoable {
			toRestore += receipt.RowsChanged()
		}
	}
	switch {
	case err != nil:
		o.State = Unreadable
		o.Problem = err.Error()
	case r.IsBusy():
		o.State = Running
	case undoing && toRestore > 0:
		o.State = PartlyUndone
	case undoing:
		o.State = Undone
	case resumable:
		o.State = Unfinished
	case incomplete:
		o.State = RolledBack
	}
	return o
}
