package copying

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"gooseneck/internal/engine"
	parquetformat "gooseneck/internal/format/parquet"
	"gooseneck/internal/purge/record"
)

// Count is what a copy has done to one target.
type Count struct {
	Source  string `json:"source"`
	Target  string `json:"target"`
	Created bool   `json:"created"`
	// Read leaves out the rows that a cursor has passed over.
	Read     int64 `json:"read"`
	Inserted int64 `json:"inserted"`
	Updated  int64 `json:"updated"`
	// Deleted holds the rows of a table that were replaced, and those that the source lacked.
	Deleted int64 `json:"deleted"`
}

// Prepare counts the rows that the steps' own counters will not account for: those that are about to be replaced, and those of a
// table that may drop or replace a row without a word, by a trigger or by SQLite's ON CONFLICT.
func (p *Plan) Prepare(ctx context.Context) error {
	for _, item := range p.Items {
		if item.target == nil || item.merges || p.Mode != Replace && !p.mayDropRows(item) {
			continue
		}
		rows, err := p.target.CountAll(ctx, item.target)
		if err != nil {
			return err
		}
		item.rowsBefore = &rows
	}
	return nil
}

func (p *Plan) mayDropRows(item *Item) bool {
	return item.target.Triggered || p.target.Traits().DynamicTypes
}

// Counts says what a run of the pipeline has done, which is nothing to a table unless it succeeded.
func (p *Plan) Counts(ctx context.Context, stats []engine.Stats, reports []any, succeeded bool) ([]Count, error) {
	byStep := statsByStep(stats)
	counts := make([]Count, len(p.Items))
	for i, item := range p.Items {
		writer := byStep[p.stepName("write", item)]
		c := &counts[i]
		*c = Count{Source: item.Source, Target: item.Target, Read: writer.Read, Inserted: writer.Output, Updated: writer.Updated}
		if !p.to.isDatabase { // its output counts the header too
			c.Inserted = 0
			if writer.State == engine.Finished {
				c.Inserted, c.Created = writer.Read, !item.Exists && !p.to.isStream()
			}
			continue
		}
		if !succeeded {
			continue
		}
		c.Created = !item.Exists
		for _, report := range reports {
			if receipt, ok := report.(record.Receipt); ok && receipt.Step == p.stepName("delete", item) {
				c.Deleted = receipt.RowsOfTarget()
			}
		}
		if err := p.recount(ctx, item, c); err != nil {
			return counts, err
		}
	}
	return counts, nil
}

// recount completes a count from what Prepare has noted.
func (p *Plan) recount(ctx context.Context, item *Item, c *Count) error {
	if item.rowsBefore == nil {
		return nil
	}
	if p.Mode == Replace {
		c.Deleted = *item.rowsBefore
	}
	if !p.mayDropRows(item) {
		return nil
	}
	if err := p.target.Reconnect(ctx); err != nil { // the server may have ended a session that was idle for so long
		return err
	}
	rows, err := p.target.CountAll(ctx, item.target)
	if err == nil {
		c.Inserted = max(0, min(c.Inserted, rows-*item.rowsBefore+c.Deleted)) // others may have added rows meanwhile
	}
	return err
}

// Progress says how far the table is that is being copied.
func (p *Plan) Progress(stats []engine.Stats) engine.Progress {
	byStep := statsByStep(stats)
	for _, item := range p.Items {
		if deletion := byStep[p.stepName("delete", item)]; deletion.State == engine.Running && deletion.Progress != nil {
			return *deletion.Progress
		}
	}
	if ahead := byStep[readAhead]; ahead.State == engine.Running && ahead.Progress != nil {
		progress := *ahead.Progress
		progress.Activity = "choosing the types of " + p.Items[0].Source
		return progress
	}
	for _, item := range p.Items {
		reader, writer := byStep[p.stepName("read", item)], byStep[p.stepName("write", item)]
		if writer.State == engine.Finished {
			continue
		}
		progress := engine.Progress{Activity: "copying to " + item.Target, Done: writer.Read}
		switch {
		case reader.State == engine.Finished && p.Cursor == "":
			progress.Total = reader.Written
		case reader.Progress != nil:
			progress = *reader.Progress
			progress.Activity = "reading " + item.Source
		case item.source != nil && p.Cursor == "" && item.source.Rows > writer.Read:
			progress.Total = item.source.Rows
		}
		return progress
	}
	return engine.Progress{Activity: "committing"}
}

func statsByStep(stats []engine.Stats) map[string]engine.Stats {
	byStep := make(map[string]engine.Stats, len(stats))
	for _, s := range stats {
		byStep[s.Step] = s
	}
	return byStep
}

// PrepareRetry reports whether a run has failed only since a late value did not fit the types of a Parquet file that was being
// streamed. If so, it changes the plan to choose those types after the last row.
func (p *Plan) PrepareRetry(runErr error, stats []engine.Stats) bool {
	if p.holdsParquet || !errors.Is(runErr, parquetformat.ErrTypeSettled) {
		return false
	}
	p.holdsParquet = true
	byStep := statsByStep(stats)
	for _, item := range p.Items {
		item.isWritten = byStep[p.stepName("write", item)].State == engine.Finished
	}
	return true
}

// Explain words the failure of a run by its tables, since the user has not heard of the steps, and says what is left of it.
func (p *Plan) Explain(runErr error) error {
	failure, ok := errors.AsType[*engine.StepError](runErr)
	if !ok { // the commit itself has failed, and says what that means
		return runErr
	}
	err := failure.Err
	for _, item := range p.Items {
		if len(p.Items) > 1 && strings.HasSuffix(failure.Step, p.stepName("", item)) {
			err = fmt.Errorf("%s: %w", item.Source, err)
		}
	}
	if p.to.isDatabase && p.Warnings() == nil {
		return fmt.Errorf("%w\nthe target is as it was", err)
	}
	return err
}
