// Package server runs the files of a folder for schedulers, over the protocol of Kettle's Carte.
package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/command/subprocess"
	"gooseneck/internal/command/supervise"
	"gooseneck/internal/engine"
	"gooseneck/internal/load"
)

// Bounds on what a server holds.
const (
	MaxWaiting = 1000 // runs that have not started
	History    = 1000 // runs that have ended
	maxRequest = 1 << 20
)

// Config is what a server needs.
type Config struct {
	Dir            string // the folder whose files it runs
	Home           string // the state folder
	User, Password string
	MaxRunning     int
	Grace          time.Duration // how long a stopping server lets its runs go on
	Log            *slog.Logger
	Processes      *subprocess.Pool
	// Variables is called for each run, so that a change to kettle.properties counts at once.
	Variables func(*vars.Secrets) (*vars.Scope, error)
}

// Server takes runs until it is told to stop.
type Server struct {
	Config
	folder load.Folder
	runs   supervise.Manager

	mu       sync.Mutex
	stopping bool
	open     int // runs that have not ended
	closed   sync.WaitGroup
	ended    map[engine.State]int64
	busy     time.Duration
}

// New returns a server that has no runs.
func New(config Config) (*Server, error) {
	folder, err := load.NewFolder(config.Dir)
	if err != nil {
		return nil, err
	}
	return &Server{
		Config: config, folder: folder, ended: map[engine.State]int64{},
		runs: supervise.Manager{Processes: config.Processes, History: History, MaxRunning: config.MaxRunning},
	}, nil
}

// Serve answers requests. When ctx ends it takes no more runs, but goes on answering until those that it has are over.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelDebug),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		s.runs.Close()
		return err
	case <-ctx.Done():
	}
	s.drain()
	const lastAnswers = 5 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastAnswers)
	defer cancel()
	return server.Shutdown(ctx)
}

func (s *Server) drain() {
	s.mu.Lock()
	s.stopping = true
	if s.open > 0 {
		s.Log.Info(fmt.Sprintf("stopping: %d runs have %s to end", s.open, s.Grace))
	}
	s.mu.Unlock()
	defer time.AfterFunc(s.Grace, s.runs.Close).Stop()
	s.closed.Wait()
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", s.health)
	mux.Handle("GET /metrics", s.guard(http.HandlerFunc(s.metrics)))
	endpoints := map[string]endpoint{"status": s.overview}
	for _, k := range []kind{job, transformation} {
		endpoints["execute"+k.word] = k.with(s.execute)
		endpoints[strings.ToLower(k.word)+"Status"] = k.with(s.status)
		endpoints["stop"+k.word] = k.with(s.stop)
		endpoints["remove"+k.word] = k.with(s.remove)
	}
	mux.Handle("/kettle/", s.guard(endpoint(func(r *http.Request) (any, error) {
		name := strings.Trim(strings.TrimPrefix(r.URL.Path, "/kettle"), "/")
		if endpoints[name] == nil {
			return nil, refusef(http.StatusNotFound, "there is no endpoint %q", name)
		}
		if r.Method != http.MethodGet && r.Method != http.MethodPost {
			return nil, refusef(http.StatusMethodNotAllowed, "use GET or POST")
		}
		if err := r.ParseForm(); err != nil {
			return nil, err
		}
		return endpoints[name](r)
	})))
	return http.MaxBytesHandler(mux, maxRequest)
}

// guard asks for the password. It refuses web pages, because a browser that knows the password sends it for any site.
func (s *Server) guard(next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(s.User + ":" + s.Password))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		got := sha256.Sum256([]byte(user + ":" + password))
		if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "none" {
			answer(w, nil, refusef(http.StatusForbidden, "a web page may not call this server"))
		} else if subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			w.Header().Set("WWW-Authenticate", `Basic realm="Gooseneck", charset="UTF-8"`)
			answer(w, nil, refusef(http.StatusUnauthorized, "the user or the password is wrong"))
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// refusal is an error with an HTTP status of its own.
type refusal struct {
	error
	status int
}

func refusef(status int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status}
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.status
	}
	return http.StatusBadRequest
}
