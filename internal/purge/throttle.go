package purge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"time"

	"gooseneck/internal/base/pause"
	"gooseneck/internal/db"
)

// These are the targets for a transaction of commit: auto.
const (
	targetTime = 250 * time.Millisecond
	maxRows    = 100_000 // in one transaction, unless one row has more below it
	firstKeys  = 1000
)

// sizer finds how many keys, or rows of one key, make a transaction of the target time.
type sizer struct {
	size, most int
	target     time.Duration
}

// observe adjusts the size after a transaction. It grows up to eightfold, because a delete may be over in a second, and
// it shrinks at once.
func (s *sizer) observe(units int, rows int64, took time.Duration) {
	const growth, fewest = 8, 10 // below which slow transactions are the network's fault, not the work's
	byTime := float64(units) * float64(s.target) / float64(max(took, time.Microsecond))
	byRows := float64(units) * maxRows / float64(max(rows, 1))
	s.size = max(1, int(min(max(byTime, fewest), byRows, float64(s.size*growth), float64(s.most))))
}

// pollInterval is how often a waiting delete looks again.
const pollInterval = 250 * time.Millisecond

// throttle holds a delete back between its transactions, when it has no locks. It never gives up by itself.
type throttle struct {
	settings *Settings
	log      *slog.Logger
	// waiting is told again and again why the delete waits.
	waiting  func(activity string)
	probe    *db.Conn // nil without a query
	answered bool
	notUntil time.Time // as the rate has it
}

// spend accounts for the rows of a transaction that began at start.
func (t *throttle) spend(rows int64, start time.Time) {
	if t.settings.Rate > 0 {
		t.notUntil = start.Add(time.Duration(float64(rows) / t.settings.Rate * float64(time.Second)))
	}
}

func (t *throttle) wait(ctx context.Context) error {
	if !t.settings.isThrottled() {
		return nil
	}
	if err := pause.Sleep(ctx, time.Until(t.notUntil)); err != nil {
		return err
	}
	for waited := false; ; waited = true {
		reason, err := t.reason(ctx)
		if err != nil || reason == "" {
			if waited && err == nil {
				t.log.Info("going on")
			}
			return err
		}
		if !waited {
			t.log.Info("waiting: " + reason)
		}
		t.waiting("waiting: " + reason)
		if err := pause.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func (t *throttle) reason(ctx context.Context) (string, error) {
	if t.settings.PauseFile != "" {
		if _, err := os.Lstat(t.settings.PauseFile); !errors.Is(err, os.ErrNotExist) {
			return "the pause file " + t.settings.PauseFile + " exists", nil
		}
	}
	if t.probe == nil {
		return "", nil
	}
	var answer lagReader
	_, err := t.probe.Run(ctx, t.settings.ThrottleQuery, nil, &answer)
	first := !t.answered
	switch {
	case err != nil && (first || ctx.Err() != nil):
		return "", fmt.Errorf("the throttle query: %w", err)
	case err != nil:
		_ = t.probe.Reconnect(ctx) // if it fails, so does the next try
		return "the throttle query fails: " + err.Error(), nil
	}
	t.answered = true
	switch {
	case answer.rows == 0 || answer.null:
		return "the throttle query gives no number", nil
	case answer.highest > t.settings.ThrottleAbove:
		return fmt.Sprintf("the throttle query gives %.6g, above %g", answer.highest, t.settings.ThrottleAbove), nil
	}
	return "", nil
}

// lagReader takes the highest number of a result: from the lag in SHOW REPLICA STATUS, or else from the last column.
type lagReader struct {
	column, rows int
	highest      float64
	null         bool
}

func (r *lagReader) Columns(describe func() []db.ResultColumn) error {
	columns := describe()
	r.column = slices.IndexFunc(columns, func(c db.ResultColumn) bool {
		return c.Name == "Seconds_Behind_Source" || c.Name == "Seconds_Behind_Master"
	})
	if r.column < 0 {
		r.column = len(columns) - 1
	}
	return nil
}

func (r *lagReader) Row(row db.Row) error {
	r.rows++
	if r.column < 0 || row[r.column] == nil {
		r.null = true
		return nil
	}
	v, err := strconv.ParseFloat(string(row[r.column]), 64)
	if err != nil {
		return fmt.Errorf("%q is not a number", row[r.column])
	}
	if r.rows == 1 || v > r.highest {
		r.highest = v
	}
	return nil
}
