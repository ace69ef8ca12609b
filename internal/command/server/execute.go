package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/command/supervise"
	"gooseneck/internal/engine"
	"gooseneck/internal/load/kettle"
	"gooseneck/internal/load/yaml"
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

// fileKey returns the key of the form that names the file.
func (k kind) fileKey() string { return strings.ToLower(k.word) }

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
	}
	if k.isJob {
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
	request, err := s.requestOf(k, form, secrets)
	if err != nil {
		return nil, err
	}
	loaded, err := request.Load(secrets)
	if err != nil {
		return nil, err
	}
	if loaded.File.IsJob != k.isJob {
		return nil, fmt.Errorf("%s is not a %s", form.Get(k.fileKey()), k)
	}
	if err := s.enter(); err != nil {
		return nil, err
	}
	run, err := s.runs.Start(ctx, loaded)
	if err != nil {
		s.leave(nil)
		return nil, err
	}
	go func() {
		<-run.Done()
		s.leave(run)
	}()
	return run, nil
}

// requestOf makes a request of a form. Keys that are not the protocol's own give values.
func (s *Server) requestOf(k kind, form url.Values, secrets *vars.Secrets) (*supervise.Request, error) {
	fileName := form.Get(k.fileKey())
	if fileName == "" {
		return nil, fmt.Errorf("name the file in the parameter %s", k.fileKey())
	}
	path, err := s.folder.Find(fileName, k.isJob)
	if err != nil {
		return nil, refusef(http.StatusNotFound, "%s: %w", fileName, err)
	}
	text, err := readFile(path)
	if err != nil {
		return nil, err
	}
	scope, err := s.Variables(secrets)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for name, given := range form {
		if len(slices.Compact(given)) > 1 {
			return nil, fmt.Errorf("%s is given two values; leave one out", name)
		}
		if !slices.Contains([]string{k.fileKey(), "level", "rep", "user", "pass", "xml"}, name) {
			values[name] = given[0]
		}
	}
	return &supervise.Request{
		Path: path, Text: text, Variables: supervise.VariablesOf(scope), Untrusted: values,
		Folder: s.Dir, Home: s.Home, Level: kettlelog.LevelOf(form.Get("level")).Level(), Narrate: true,
	}, nil
}

// readFile stops just past the size that the parsers refuse.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, max(kettle.MaxFileSize, yaml.MaxFileSize)+1))
}

// enter counts a new run, or refuses it if there is no room.
func (s *Server) enter() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping {
		return refusal{errors.New("the server is stopping"), http.StatusServiceUnavailable}
	}
	if s.open >= s.MaxRunning+MaxWaiting {
		return refusef(http.StatusTooManyRequests, "%d runs are waiting already; try again later", MaxWaiting)
	}
	s.open++
	s.closed.Add(1)
	return nil
}

// leave counts the end of a run. The run is nil if it never began.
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
