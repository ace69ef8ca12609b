package record

import "time"

// State is how a run stands.
type State string

// The states of a run.
const (
	Running      State = "running"
	Unfinished   State = "unfinished" // it can be resumed
	Finished     State = "finished"
	Stopped      State = "stopped" // it has not dealt with all its keys, and cannot be resumed
	RolledBack   State = "rolled back"
	PartlyUndone State = "partly undone"
	Undone       State = "undone"
	Unreadable   State = "unreadable"
)

// Overview is a run as it is shown.
type Overview struct {
	Run       string    `json:"run"`
	Title     string    `json:"title"`
	Started   time.Time `json:"started"`
	State     State     `json:"state"`
	Bytes     int64     `json:"bytes"`
	Deletes   []Receipt `json:"deletes"`
	Forgotten int64     `json:"rows_forgotten,omitempty"`
	Expires   time.Time `json:"expires,omitzero"`
	Problem   string    `json:"problem,omitempty"` // why it is unreadable
}

// Overview reads the run's state. It needs no lock.
func (r *Run) Overview() Overview {
	o := Overview{Run: r.ID, Title: r.Title, Started: r.Started, State: Finished, Bytes: r.Size(), Deletes: []Receipt{}}
	var undoing, resumable, stopped, incomplete bool
	var toRestore int64
	deletes, err := r.Deletes()
	o.Expires = expiry(deletes)
	for _, d := range deletes {
		receipt, history, failure := d.Status()
		if failure != nil {
			err = failure
			break
		}
		o.Deletes = append(o.Deletes, receipt)
		undoing = undoing || history.Undoing()
		resumable = resumable || receipt.Resumable
		isCutShort := receipt.KeysPending > 0 && !receipt.OutOfTime
		incomplete = incomplete || isCutShort
		stopped = stopped || isCutShort && receipt.RowsChanged() > 0
		o.Forgotten += history.RowsForgotten()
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
	case stopped:
		o.State = Stopped
	case incomplete:
		o.State = RolledBack
	}
	return o
}
