package cluster

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/base/vars"
)

// logLine is one message in a job's log.
type logLine struct {
	Level            slog.Level
	Subject, Message string
}

func (l logLine) logTo(ctx context.Context, log *slog.Logger) {
	if l.Subject != "" {
		log = log.With(kettlelog.SubjectKey, l.Subject)
	}
	log.Log(ctx, l.Level, l.Message)
}

// jobLog is what a task logs to: the worker's own log, and the job's, with secrets masked.
type jobLog struct {
	job     *jobFolder
	copyTo  func(logLine) // the worker's own log
	level   slog.Level
	secrets *vars.Secrets
	row     string
	subject string
}

const rowKey = "row"

func (h jobLog) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h jobLog) WithGroup(string) slog.Handler { return h }

func (h jobLog) WithAttrs(attributes []slog.Attr) slog.Handler {
	for _, attribute := range attributes {
		switch attribute.Key {
		case "step", kettlelog.SubjectKey:
			h.subject = attribute.Value.String()
		case rowKey:
			h.row += "row " + attribute.Value.String() + ": "
		}
	}
	return h
}

func (h jobLog) Handle(_ context.Context, record slog.Record) error {
	l := logLine{record.Level, h.secrets.Mask(strings.TrimSuffix(h.row+h.subject, ": ")), h.secrets.Mask(record.Message)}
	encoded, err := json.Marshal(l)
	if err != nil {
		return err
	}
	h.copyTo(l)

	file, err := os.OpenFile(h.job.path(logFile), os.O_WRONLY|os.O_APPEND, files.Private)
	if err != nil {
		return err
	}
	_, err = file.Write(append(encoded, '\n'))
	return errors.Join(err, file.Close())
}

func joinSubjects(outer, inner string) string { return strings.TrimSuffix(outer+": "+inner, ": ") }

// tail reads a job's log as it grows.
type tail struct {
	file    *os.File
	in      *bufio.Reader
	partial []byte
}

func (f *jobFolder) tail() (*tail, error) {
	file, err := os.Open(f.path(logFile))
	return &tail{file: file, in: bufio.NewReader(file)}, err
}

func (t *tail) copyTo(ctx context.Context, log *slog.Logger) {
	for {
		more, err := t.in.ReadBytes('\n')
		t.partial = append(t.partial, more...)
		if err != nil {
			return
		}
		var l logLine
		if json.Unmarshal(t.partial, &l) != nil {
			l = logLine{Level: slog.LevelWarn, Message: "a line of the job's log is damaged; the workers' own logs have it"}
		}
		l.logTo(ctx, log)
		t.partial = t.partial[:0]
	}
}

func (t *tail) close() { t.file.Close() }

// sdkLog passes on what Temporal's library says. Only its warnings and errors matter to a user.
type sdkLog struct{ log *slog.Logger }

func (l sdkLog) Debug(string, ...any)                {}
func (l sdkLog) Info(message string, details ...any) { l.write(slog.LevelDebug, message, details) }
func (l sdkLog) Warn(message string, details ...any) { l.write(slog.LevelWarn, message, details) }

func (l sdkLog) Error(message string, details ...any) { l.write(slog.LevelError, message, details) }

func (l sdkLog) write(level slog.Level, message string, details []any) {
	for _, detail := range details {
		if err, ok := detail.(error); ok {
			message += fmt.Sprintf(": %v", err)
		}
	}
	logLine{level, "Temporal", message}.logTo(context.Background(), l.log)
}
