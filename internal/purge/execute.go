package purge

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"gooseneck/internal/base/parallel"
	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// Execute deletes the rows of all keys that are not yet dealt with, or of as many as Settings.RunTime allows.
func (d *Delete) Execute(ctx context.Context) error {
	defer func() { d.logOrphans(d.Receipt().Orphans) }()
	if file := d.strategy.archiveFile; file != nil {
		var err error
		if d.appender, err = file.open(ctx, d.conn, d.server, d.environment.Log); err != nil {
			return d.asPartialFailure(err)
		}
		defer d.appender.close() // all that it has written is synced
	}
	if d.committer.nextKey() < d.keys.len {
		err := d.runWorkers(ctx)
		if errors.Is(err, errOutOfTime) {
			err = d.markNotReached()
		}
		if err != nil {
			return d.asPartialFailure(d.explainPrivileges(ctx, err))
		}
	}
	receipt := d.Receipt()
	if receipt.Complete {
		nearMisses := d.countNearMisses(ctx, receipt.KeysNotFound-receipt.KeysNull)
		d.committer.amend(func(receipt *record.Receipt) { receipt.KeysLoose = nearMisses })
		d.checkAfterwards(ctx)
	}
	return d.committer.finishCounts()
}

// asPartialFailure turns a refusal into an ordinary error once rows have changed, because a refusal promises that
// nothing has.
func (d *Delete) asPartialFailure(err error) error {
	if (is[*Refusal](err) || is[*RuleError](err)) && d.Receipt().RowsChanged() > 0 {
		return errors.New("stopped part of the way: " + err.Error())
	}
	return err
}

func (d *Delete) runWorkers(ctx context.Context) error {
	if err := d.conn.Tune(ctx, db.Tuning{Purging: true, LockWait: d.setup.Settings.LockWait}); err != nil {
		return err
	}
	first, err := d.newWorker(d.connections())
	if err != nil {
		return err
	}
	if d.setup.Settings.ThrottleQuery != "" {
		probe, err := db.Open(ctx, *cmp.Or(d.setup.ThrottleDatabase, &d.conn.Config))
		if err != nil {
			return err
		}
		defer probe.Close()
		first.throttle.probe = probe
	}
	all, ctx := errgroup.WithContext(ctx)
	for range first.scheduler.workers - 1 {
		further := *first
		further.isFurther = true
		all.Go(parallel.Catching(func() (err error) {
			if further.conn, err = d.conn.Another(ctx); err != nil {
				d.environment.Log.Debug("going on without a further connection: " + err.Error())
				return nil
			}
			defer further.conn.Close()
			return further.work(ctx)
		}))
	}
	all.Go(parallel.Catching(func() error { return first.work(ctx) }))
	return all.Wait()
}

// isOrderFree reports whether the delete is to end as soon as it can, and its chunks do not depend on each other.
func (d *Delete) isOrderFree() bool {
	s := d.strategy
	areApart := s.keysAreApart(d.conn.Traits()) && (len(s.sections) == 1 || s.isTree())
	return areApart && !d.keepsOrder && !s.whereHasQuery(d.conn.Traits().Syntax) && !s.settings.isThrottled() && s.settings.RunTime == 0
}

// connections returns how many connections should delete.
func (d *Delete) connections() int {
	s := d.strategy
	few := d.keys.len-d.committer.nextKey() < s.leastParallelKeys()
	if !d.isOrderFree() || few || d.archiveConn != nil || s.settings.Commit == CommitAll || d.conn.Config.IsFile() {
		return 1
	}
	return s.settings.Connections
}

// newWorker returns the worker for the delete's own connection. Its scheduler is set up for the given number of
// workers.
func (d *Delete) newWorker(workers int) (_ *worker, err error) {
	w := &worker{
		setup: &d.setup, environment: d.environment, keys: d.keys, committer: d.committer, conn: d.conn, strategy: d.strategy,
		archiveConn: d.archiveConn, appender: d.appender,
		scheduler: newScheduler(d.strategy, d.committer.nextKey(), d.keys.len, workers),
	}
	if d.setup.Settings.RunTime > 0 {
		w.deadline = d.created.Add(d.setup.Settings.RunTime)
	}
	w.throttle = &throttle{settings: &d.setup.Settings, log: d.environment.Log, waiting: w.showProgress}
	w.firstSection, err = d.committer.addSections(d.strategy.sections)
	return w, err
}

// ExecuteShared is Execute inside a transaction that the pipeline commits. Its lock must be held.
func (d *Delete) ExecuteShared(ctx context.Context, shared *db.Shared) error {
	w, err := d.newWorker(1)
	if err != nil {
		return err
	}
	tx, err := w.deleteInSavepoint(ctx)
	if err != nil {
		return err
	}
	d.committer.logRejections(&tx.entry)
	d.logOrphans(tx.entry.Orphans)
	confirm, err := d.committer.countLater(&tx.entry)
	shared.Join(&pooledDelete{conn: d.conn, committer: d.committer, entry: &tx.entry, confirm: confirm})
	return err
}

// pooledDelete is a delete whose transaction its pipeline commits. The pipeline calls Prepare, which writes the intent,
// before that commit, and Conclude, which writes the outcome, after it.
type pooledDelete struct {
	conn      *db.Conn
	committer *committer
	entry     *record.Transaction
	confirm   func() // puts it in the receipt
}

func (p *pooledDelete) Prepare(ctx context.Context) error {
	if err := makeDurable(ctx, p.conn, p.committer.archive, p.entry); err != nil {
		return fmt.Errorf("recording a delete: %w", err)
	}
	return p.committer.writeIntent(p.entry)
}

func (p *pooledDelete) Conclude(fate db.Fate) error {
	if fate == db.Committed {
		p.confirm()
	}
	return p.committer.writeOutcome(fate)
}
