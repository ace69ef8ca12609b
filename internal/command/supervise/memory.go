package supervise

import (
	"cmp"
	"slices"
)

// DefaultMaxBytes is the default of Manager.MaxBytes.
const DefaultMaxBytes = 64 << 20

func (m *Manager) maxBytes() int { return cmp.Or(m.MaxBytes, DefaultMaxBytes) }

// receiver returns a function that hands a run its events, and trims whenever the run has logged a small share of the limit.
func (m *Manager) receiver(r *Run) func(event any) {
	logged := 0
	return func(event any) {
		r.receive(event)
		if line, ok := event.(Line); ok {
			logged += line.size()
		}
		if logged > m.maxBytes()/64 {
			logged = 0
			m.trim()
		}
	}
}

// trim brings all runs' logs and samples within MaxBytes. The runs that ended longest ago lose theirs first. If that is not
// enough, those that are still running lose their oldest lines, starting with the longest log.
func (m *Manager) trim() {
	m.mu.Lock()
	defer m.mu.Unlock()
	excess := -m.maxBytes()
	var ended, running []*Run
	for _, r := range m.runs {
		if r.IsPreview() { // it has a limit of its own, and is forgotten when the next run starts
			continue
		}
		excess += r.log.size()
		for _, f := range r.Files() {
			excess += f.samplesSize()
		}
		if r.HasEnded() {
			ended = append(ended, r)
		} else {
			running = append(running, r)
		}
	}
	if excess <= 0 {
		return
	}
	slices.SortFunc(ended, func(a, b *Run) int { return a.Ended().Compare(b.Ended()) })
	for _, r := range ended {
		for _, f := range r.Files() {
			if excess > 0 {
				excess -= f.dropSamples()
			}
		}
		if excess > 0 {
			excess -= r.log.drop(excess)
		}
	}
	slices.SortFunc(running, func(a, b *Run) int { return b.log.size() - a.log.size() })
	for _, r := range running {
		if excess > 0 {
			excess -= r.log.drop(excess)
		}
	}
}
