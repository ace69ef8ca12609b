package server

import (
	"fmt"
	"maps"
	"net/http"
	"runtime/metrics"

	"gooseneck/internal/engine"
)

// health needs no password, so it says nothing but whether the server takes runs.
func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	stopping := s.stopping
	s.mu.Unlock()
	if stopping {
		http.Error(w, "stopping", http.StatusServiceUnavailable)
	} else {
		fmt.Fprintln(w, "ok")
	}
}

// metrics writes Prometheus's text format.
func (s *Server) metrics(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	open := s.open
	busy := s.busy
	ended := maps.Clone(s.ended)
	s.mu.Unlock()
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)

	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	begin := func(name, kind, help string) string {
		fmt.Fprintf(w, "# HELP gooseneck_%s %s\n# TYPE gooseneck_%[1]s %[3]s\n", name, help, kind)
		return "gooseneck_" + name
	}
	fmt.Fprintln(w, begin("runs_running", "gauge", "Runs under way."), min(open, s.MaxRunning))
	fmt.Fprintln(w, begin("runs_waiting", "gauge", "Runs that wait for their turn."), max(open-s.MaxRunning, 0))
	name := begin("runs_total", "counter", "Runs that have ended.")
	for _, state := range []engine.State{engine.Finished, engine.Failed, engine.Stopped} {
		fmt.Fprintf(w, "%s{state=%q} %d\n", name, state, ended[state])
	}
	fmt.Fprintln(w, begin("run_seconds_total", "counter", "The time that they took."), busy.Seconds())
	fmt.Fprintln(w, begin("heap_live_bytes", "gauge", "Memory in use after the last collection."), heap[0].Value.Uint64())
}
