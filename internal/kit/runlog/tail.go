package runlog

import (
	"strings"
	"sync"
)

// maxLogTail is how much of its log a run keeps for a log table.
const maxLogTail = 1 << 20

// logTail keeps the last lines that are written to it.
type logTail struct {
	mu    sync.Mutex
	lines []string
	size  int
}

func (l *logTail) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, string(data))
	l.size += len(data)
	for l.size > maxLogTail {
		l.lines, l.size = l.lines[1:], l.size-len(l.lines[0])
	}
	return len(data), nil
}

// about returns the lines of one subject, or with "" all.
func (l *logTail) about(subject string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var text strings.Builder
	for _, line := range l.lines {
		if subject == "" || strings.Contains(line, " - "+subject+" - ") {
			text.WriteString(line)
		}
	}
	return text.String()
}
