package supervise

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"gooseneck/internal/base/kettlelog"
)

// A run keeps its last MaxLines lines, each of at most maxLineBytes.
const (
	MaxLines     = 5000
	maxLineBytes = 8 << 10
)

// Line is one message of a run's log.
type Line struct {
	Number  int        `json:"number"` // from 1
	Time    time.Time  `json:"time"`
	Level   slog.Level `json:"level"`
	Subject string     `json:"subject"` // the step, entry or file
	Message string     `json:"message"`
}

func (l Line) size() int {
	const fixed = 72
	return fixed + len(l.Subject) + len(l.Message)
}

type logBuffer struct {
	mu    sync.Mutex
	lines []Line
	total int
	bytes int // of the lines that are kept
}

func (b *logBuffer) add(line Line) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total++
	line.Number = b.total
	b.lines = append(b.lines, line)
	b.bytes += line.size()
	if len(b.lines) > MaxLines {
		b.dropFirst()
	}
}

func (b *logBuffer) dropFirst() {
	b.bytes -= b.lines[0].size()
	b.lines[0] = Line{} // or the array would keep its text
	b.lines = b.lines[1:]
}

func (b *logBuffer) size() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.bytes
}

// drop forgets the oldest lines until it has freed the given number of bytes or none are left. It returns how many it freed.
func (b *logBuffer) drop(bytes int) (freed int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := b.bytes
	for len(b.lines) > 0 && before-b.bytes < bytes {
		b.dropFirst()
	}
	b.lines = append([]Line(nil), b.lines...) // which frees the rest of the array
	return before - b.bytes
}

// Log returns the lines after the one with the given number, as far as they are still kept.
func (r *Run) Log(after int) []Line {
	b := &r.log
	b.mu.Lock()
	defer b.mu.Unlock()
	count := min(max(b.total-after, 0), len(b.lines))
	return append([]Line{}, b.lines[len(b.lines)-count:]...)
}

func truncate(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}

// logHandler is the log of a run in its child process.
type logHandler struct {
	tracker *tracker
	subject string
}

func (h *logHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= h.tracker.request.Level
}

func (h *logHandler) WithGroup(string) slog.Handler { return h }

func (h *logHandler) WithAttrs(attributes []slog.Attr) slog.Handler {
	if i := slices.IndexFunc(attributes, func(a slog.Attr) bool { return a.Key == "step" || a.Key == kettlelog.SubjectKey }); i >= 0 {
		return &logHandler{h.tracker, attributes[i].Value.String()}
	}
	return h
}

func (h *logHandler) Handle(_ context.Context, record slog.Record) error {
	h.tracker.log(record.Level, h.subject, record.Message)
	return nil
}
