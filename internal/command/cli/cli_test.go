package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge"
)

func TestEachKindOfErrorHasItsExitCode(t *testing.T) {
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	refusal := &purge.Refusal{Reason: "too many rows"}
	for _, test := range []struct {
		ctx  context.Context
		err  error
		code int
		said string
	}{
		{t.Context(), nil, 0, ""},
		{t.Context(), exitStatus(7), 7, ""},
		{t.Context(), errors.New("one\ntwo hunter2"), exitFailed, "error: one\nerror: two " + vars.Masked + "\n"},
		{t.Context(), usagef("no such flag"), exitUsage, "error: no such flag\n"},
		{t.Context(), flow.Problems{{Path: "a.yaml", Message: "bad"}}, exitUsage, "error: a.yaml: bad\n"},
		{t.Context(), fmt.Errorf("step: %w", refusal), exitRefused, "error: step: too many rows\n"},
		{interrupted, refusal, exitInterrupted, "error: interrupted\n"},
	} {
		var stderr strings.Builder
		a := &app{stderr: &stderr, secrets: &vars.Secrets{}}
		a.secrets.Add("hunter2")
		if code := a.exit(test.ctx, test.err); code != test.code || stderr.String() != test.said {
			t.Errorf("%v: got %d and %q, want %d and %q", test.err, code, stderr.String(), test.code, test.said)
		}
	}
}

func TestAValueCannotMoveTheCursor(t *testing.T) {
	var out strings.Builder
	log := slog.New(&logHandler{out: &out, level: slog.LevelInfo, secrets: &vars.Secrets{}}).With("step", "keys")
	log.Debug("hidden")
	log.Warn("a\x1b[2Jb\r\nerror: forged\u202e")
	if want := `warning: keys: a\x1b[2Jb\r` + "\n" + `warning: keys: error: forged\u202e` + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestColumnsAlignByTheirWidthOnScreen(t *testing.T) {
	var rows table
	rows.add("東京", int64(1234567), "x")
	rows.add("Ulm", int64(5), "")
	var out strings.Builder
	rows.print(&out)
	if want := "東京  1,234,567  x\nUlm           5\n"; out.String() != want {
		t.Errorf("got\n%swant\n%s", out.String(), want)
	}
}

func TestProgressGivesRateAndTimeLeft(t *testing.T) {
	var pace meter
	start := time.Now()
	for _, test := range []struct {
		second   time.Duration
		progress engine.Progress
		want     string
	}{
		{0, engine.Progress{Activity: "deleting", Done: 1000, Total: 10_000}, "1,000 of 10,000"},
		{2, engine.Progress{Activity: "deleting", Done: 5500, Total: 10_000}, "5,500 of 10,000, 2,250/s, 3s left"},
		{3, engine.Progress{Activity: "reading", Done: 2048, Bytes: true}, "2.0 KiB"},
		{4, engine.Progress{Activity: "reading", Done: 6144, Bytes: true}, "6.0 KiB, 4.0 KiB/s"},
	} {
		if got := pace.describe(test.progress, start.Add(test.second*time.Second)); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestProgressIsThatOfTheLastStepWhichKnowsIts(t *testing.T) {
	stats := []engine.Stats{{Step: "keys", State: engine.Running, Input: 40}, {Step: "delete", State: engine.Running, Read: 30}}
	if got := progressOf(stats); got != (engine.Progress{Activity: "keys: rows", Done: 40}) {
		t.Errorf("got %+v", got)
	}
	stats[1].Progress = &engine.Progress{Activity: "deleting", Done: 1, Total: 30}
	if got := progressOf(stats); got != (engine.Progress{Activity: "delete: deleting", Done: 1, Total: 30}) {
		t.Errorf("got %+v", got)
	}
}
