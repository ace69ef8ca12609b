package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/command/supervise"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/load"
)

// kind is one of the two kinds of file, whose endpoints are alike.
type kind struct {
	isJob bool
	word  string // as the protocol has it
}

var job, transformation = kind{true, "Job"}, kind{false, "Trans"}

func (k kind) with(handle func(kind, *http.Request) (any, error)) endpoint {
	return func(r *http.Request) (any, error) { return handle(k, r) }
}

func (k kind) String() string {
	if k.isJob {
		return "job"
	}
	return "transformation"
}

// execute answers for a job at once, and for a transformation when it has ended.
func (s *Server) execute(k kind, r *http.Request) (any, error) {
	secrets := &vars.Secrets{}
	run, err := s.start(context.WithoutCancel(r.Context()), k, r.Form, secrets)
	if err != nil {
		return nil, refusef(statusOf(err), "%s", secrets.Mask(err.Error()))
	} else if k.isJob {
		return result{Result: "OK", Message: "Job started", ID: run.ID}, nil
	}
	select {
	case <-run.Done():
	case <-r.Context().Done(): // the run goes on
		return nil, r.Context().Err()
	}
	if status := run.Outermost().Status(); status.State != engine.Finished {
		return nil, refusef(http.StatusInternalServerError, "run %s: %s", run.ID, explain(run, status))
	}
	return result{Result: "OK", Message: "Transformation finished", ID: run.ID}, nil
}

func (s *Server) start(ctx context.Context, k kind, form url.Values, secrets *vars.Secrets) (*supervise.Run, error) {
	request, err := s.read(k, form, secrets)
	if err != nil {
		return nil, err
	}
	if err := s.enter(); err != nil {
		return nil, err
	}
	connections := new(db.Cache)
	request.Options.Services.Callable = s.Folder.Holds
	request.Options.Services.Connections = connections
	run, err := s.runs.Start(ctx, request)
	if err != nil {
		s.leave(nil)
		return nil, err
	}
	go func() {
		<-run.Done()
		connections.Close()
		s.leave(run)
	}()
	return run, nil
}

// read makes a request of a form. Keys that are not the protocol's own give values.
func (s *Server) read(k kind, form url.Values, secrets *vars.Secrets) (request supervise.Request, err error) {
	key := strings.ToLower(k.word)
	if form.Get(key) == "" {
		return request, fmt.Errorf("name the file in the parameter %s", key)
	}
	path, err := s.Folder.Find(form.Get(key), k.isJob)
	if err != nil {
		return request, refusef(http.StatusNotFound, "%s: %w", form.Get(key), err)
	}
	if request.Options, err = s.Options(secrets); err != nil {
		return request, err
	}
	if request.File, err = load.File(path, request.Options.Vars); err != nil {
		return request, err
	} else if request.File.IsJob != k.isJob {
		return request, fmt.Errorf("%s is not a %s", form.Get(key), k)
	}
	values := map[string]string{}
	for name, given := range form {
		if len(slices.Compact(given)) > 1 {
			return request, fmt.Errorf("%s is given two values; leave one out", name)
		} else if !slices.Contains([]string{key, "level", "rep", "user", "pass", "xml"}, name) {
			values[name] = given[0]
		}
	}
	request.Level = kettlelog.LevelOf(form.Get("level")).Level()
	request.Options.Narrate = true
	request.Options.Params, err = request.Options.Vars.Admit(values, func(name string) bool {
		return slices.ContainsFunc(request.File.Params, func(p flow.Param) bool { return p.Name == name })
	})
	return request, err
}

// enter counts a run in, if there is room for it.
func (s *Server) enter() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping {
		return refusal{errors.New("the server is stopping"), http.StatusServiceUnavailable}
	} else if s.open >= s.MaxRunning+MaxWaiting {
		return refusef(http.StatusTooManyRequests, "%d runs are waiting already; try again later", MaxWaiting)
	}
	s.open++
	s.closed.Add(1)
	return nil
}

// leave counts a run out. It is nil if it never began.
func (s *Server) leave(run *supervise.Run) {
	defer s.closed.Done()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open--
	if run != nil {
		status := run.Outermost().Status()
		s.ended[status.State]++
		s.busy += status.Elapsed
		s.Log.Info(fmt.Sprintf("%s: run %s %s after %.3fs", run.Outermost().Path, run.ID, status.State, status.Elapsed.Seconds()))
	}
}
