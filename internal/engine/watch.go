package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"time"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
)

// Watcher is called for each file of a run while it is compiled, before its steps exist, and says what it wants to be
// told. Some files are compiled only to be checked, and never start.
type Watcher func(file *Execution) Watch

// Watch is a set of hooks into one execution of one file. Any of them may be nil.
type Watch struct {
	// Start is called before anything runs. Its error fails the file.
	Start func(ctx context.Context) error
	// Rows sees the rows that leave each step, on that step's goroutine. It first sees the step's fields with a nil batch.
	Rows func(step string, fields value.Fields, b *batch.Batch)
	// EntryStart and EntryEnd surround each execution of a job's entry. An error of EntryEnd fails the entry.
	EntryStart func(entry *flow.Step)
	EntryEnd   func(ctx context.Context, entry *flow.Step, outcome Outcome) error
	// BranchEnd is called when an entry and all entries that follow from it have ended.
	BranchEnd func(entry string, outcome Outcome)
	// End is called last, even if a problem kept the file from starting. It may add to the outcome, and its error fails the file.
	End func(ctx context.Context, outcome *Outcome, runErr error) error
}

type watches []Watch

func (e *Execution) startWatching() {
	if tap := e.options.Tap; tap != nil {
		e.watches = append(e.watches, Watch{Rows: tap})
	}
	for _, watcher := range e.run.services.Watchers {
		e.watches = append(e.watches, watcher(e))
	}
}

func (ws watches) start(ctx context.Context) error {
	for _, w := range ws {
		if w.Start == nil {
			continue
		}
		if err := w.Start(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (ws watches) wantRows() bool {
	return slices.ContainsFunc(ws, func(w Watch) bool { return w.Rows != nil })
}

func (ws watches) rows(step string, fields value.Fields, b *batch.Batch) {
	for _, w := range ws {
		if w.Rows != nil {
			w.Rows(step, fields, b)
		}
	}
}

func (ws watches) entryStart(entry *flow.Step) {
	for _, w := range ws {
		if w.EntryStart != nil {
			w.EntryStart(entry)
		}
	}
}

func (ws watches) entryEnd(ctx context.Context, entry *flow.Step, outcome Outcome, log *slog.Logger) Outcome {
	for _, w := range slices.Backward(ws) {
		if w.EntryEnd == nil {
			continue
		}
		if err := w.EntryEnd(context.WithoutCancel(ctx), entry, outcome); err != nil {
			log.Error(err.Error())
			outcome.fail()
		}
	}
	return outcome
}

func (ws watches) branchEnd(entry string, outcome Outcome) {
	for _, w := range slices.Backward(ws) {
		if w.BranchEnd != nil {
			w.BranchEnd(entry, outcome)
		}
	}
}

func (ws watches) end(ctx context.Context, outcome *Outcome, runErr error) error {
	for _, w := range slices.Backward(ws) {
		if w.End == nil {
			continue
		}
		if err := w.End(context.WithoutCancel(ctx), outcome, runErr); err != nil {
			outcome.fail()
			runErr = errors.Join(runErr, err)
		}
	}
	return runErr
}

// Decode is for a Watcher. It decodes settings of the file itself, and returns the databases of those of role connection.
// What is wrong with the settings becomes a problem of the file.
func (e *Execution) Decode(settings *setting.Node, into any) map[string]db.Config {
	r := e.newResolver(&e.diagnostics, nil, e.scope)
	r.decode(settings, into)
	return r.databases
}

// Refuse is for a Watcher. It adds a problem that keeps the file from running.
func (e *Execution) Refuse(err error) { e.diagnostics.fail(nil, err) }

// Log returns the log of the file, whose lines have no subject yet, and whether it is to be narrated; see Options.Narrate.
func (e *Execution) Log() (log *slog.Logger, narrate bool) { return e.options.Log, e.options.Narrate }

// SetLog is for a Watcher. It replaces the log of the file, of its steps, and of the files that it calls.
func (e *Execution) SetLog(log *slog.Logger, narrate bool) {
	e.options.Log = log
	e.options.Narrate = narrate
}

// entryLog returns the log of one of a job's entries.
func (e *Execution) entryLog(name string) *slog.Logger {
	return e.options.Log.With(kettlelog.SubjectKey, name)
}

// SharedInFile is Shared for a Watcher.
func SharedInFile[T any](e *Execution, key any, create func() (T, error)) (T, error) {
	return sharedIn(&e.lifetime, key, create)
}

// Record identifies an execution among the earlier and later ones of its file. A watcher that keeps a log table fills it
// in. Without one, ID is 0 and Since is Kettle's earliest date.
type Record struct {
	ID           int64
	Since, Until time.Time // from the start of the last execution that ended well to the start of this one
	Channel      string    `json:"-"` // a random name, unique among all executions
}

func newRecord(started time.Time) Record {
	earliest := time.Date(1899, 12, 31, 23, 0, 0, 0, time.UTC)
	return Record{Since: earliest, Until: started.Truncate(time.Millisecond), Channel: rand.Text()}
}

// Record returns the execution's record. A Watch's Start may change it.
func (e *Execution) Record() *Record { return &e.record }

// Record returns the record of the file that the step is in, or with ofJob that of the nearest job. It is complete once
// the file has started.
func (e *Env) Record(ofJob bool) Record {
	file := e.file
	for ofJob && !file.model.IsJob {
		if file.parent == nil {
			return newRecord(file.started)
		}
		file = file.parent
	}
	return file.record
}
