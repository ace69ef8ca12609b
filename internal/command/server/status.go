package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gooseneck/internal/command/supervise"
	"gooseneck/internal/engine"
)

// named returns the runs that a request means, oldest first: by their id, or else by the name of the file.
func (s *Server) named(k kind, r *http.Request) ([]*supervise.Run, error) {
	id := r.Form.Get("id")
	name := r.Form.Get("name")
	runs := slices.DeleteFunc(s.runs.Runs(), func(run *supervise.Run) bool {
		file := run.Outermost()
		if id != "" || file.IsJob != k.isJob {
			return run.ID != id || file.IsJob != k.isJob
		}
		base := filepath.Base(file.Path)
		return name != file.Name && name != base && name != strings.TrimSuffix(base, filepath.Ext(base))
	})
	if len(runs) == 0 {
		return nil, refusef(http.StatusNotFound, "no run of a %s is known as %q", k, cmp.Or(id, name))
	}
	return runs, nil
}

// status describes the latest run with a name. For a transformation that is the one that ended last, because a client
// that asks by name has just seen executeTrans return.
func (s *Server) status(k kind, r *http.Request) (any, error) {
	runs, err := s.named(k, r)
	if err != nil {
		return nil, err
	}
	run := runs[len(runs)-1]
	for _, other := range runs {
		if !k.isJob && other.Ended().After(run.Ended()) {
			run = other
		}
	}
	from, _ := strconv.Atoi(r.Form.Get("from")) // anything else is the start
	report := describe(run)
	report.addLog(from, run.Log(from))
	return report, nil
}

func (s *Server) overview(*http.Request) (any, error) {
	all := overview{Status: "Online"}
	for _, run := range s.runs.Runs() {
		report := describe(run)
		report.Steps = nil
		if run.Outermost().IsJob {
			all.Jobs = append(all.Jobs, report)
		} else {
			all.Transformations = append(all.Transformations, report)
		}
	}
	return all, nil
}

func (s *Server) stop(k kind, r *http.Request) (any, error) {
	runs, err := s.named(k, r)
	if err != nil {
		return nil, err
	}
	open := slices.DeleteFunc(slices.Clone(runs), (*supervise.Run).HasEnded)
	if len(open) > 1 {
		return nil, refusef(http.StatusConflict, "%d runs have that name; give the id of one", len(open))
	}
	if len(open) == 1 {
		runs = open
	}
	run := runs[len(runs)-1]
	run.Stop()
	return result{Result: "OK", Message: "The run was told to stop", ID: run.ID}, nil
}

func (s *Server) remove(k kind, r *http.Request) (any, error) {
	runs, err := s.named(k, r)
	if err != nil {
		return nil, err
	}
	if !runs[0].HasEnded() {
		return nil, refusef(http.StatusConflict, "run %s has not ended; stop it first", runs[0].ID)
	}
	s.runs.Forget(runs[0])
	return result{Result: "OK", Message: "The run was removed", ID: runs[0].ID}, nil
}

var descriptions = map[engine.State]string{
	engine.Waiting: "Waiting", engine.Running: "Running", engine.Finished: "Finished",
	engine.Failed: "Finished (with errors)", engine.Stopped: "Stopped",
}

func describe(run *supervise.Run) *report {
	ended := run.HasEnded() // read first: if the run has ended, all that is read afterwards is final
	file := run.Outermost()
	status := file.Status()
	if !ended && status.State != engine.Waiting {
		status.State = engine.Running
	}
	r := newReport(file.IsJob, file.Name)
	r.ID = run.ID
	r.Status = descriptions[status.State]
	r.Date = run.Started.Format(dateLayout)
	var total counts
	for _, s := range status.Steps {
		if !file.IsJob {
			r.Steps = append(r.Steps, stepReport{
				Name: s.Step, Copy: s.Copy, Read: s.Read, Written: s.Written, Input: s.Input, Output: s.Output,
				Updated: s.Updated, Rejected: s.Rejected, Errors: s.Errors(), Status: descriptions[s.State],
			})
			total.include(s)
		}
	}
	if ended {
		r.Outcome = &outcome{counts: total, OK: flag(status.State == engine.Finished), Stopped: flag(status.State == engine.Stopped)}
	}
	if status.State == engine.Failed {
		r.Outcome.Errors = 1
	}
	if ended && status.Error != "" { // a stopped run has an error only if it had to be killed
		r.Error = explain(run, status)
	}
	return r
}

// explain says why a run did not finish. A job's own error is only that it failed, so the log gives the cause.
func explain(run *supervise.Run, status supervise.Status) string {
	lines := slices.DeleteFunc(run.Log(0), func(line supervise.Line) bool {
		return line.Level < slog.LevelError || line.Message == status.Error
	})
	if run.Outermost().IsJob && !status.Aborted && len(lines) > 0 {
		return lines[len(lines)-1].Subject + ": " + lines[len(lines)-1].Message
	}
	return cmp.Or(status.Error, "it was stopped")
}
