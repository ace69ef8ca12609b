package purge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// worker runs transactions on one connection.
type worker struct {
	// All workers share these.
	setup       *Setup
	environment Environment
	keys        *keyList
	archiveConn *db.Conn      // a delete that needs it has one worker
	appender    archiveOutput // nil unless the rows are copied to a file
	deadline    time.Time     // zero without Settings.RunTime
	scheduler   *scheduler
	committer   *committer
	throttle    *throttle // a delete that needs it has one worker

	conn          *db.Conn
	strategy      *strategy
	firstSection  int // the journal's number for the first of the strategy's sections
	chunker       *chunker
	hasCommitted  bool
	isFurther     bool // its connection is not the delete's own
	schemaCheck   schemaCheck
	triedSections map[int]bool // those whose rows a trial undo has restored
}

// transaction is one try at deleting a range of keys.
type transaction struct {
	entry record.Transaction
	// isolating runs each statement in a savepoint, to find the keys at fault. It is set only after a first try has
	// failed.
	isolating bool
	// rejected holds the keys that are known to be at fault, in their order.
	rejected []rejectedKey
	cuts     []int // the numbers of keys that must start a chunk, in order; see chunker.narrowSearch
	partial  bool  // it has taken only some of one key's rows
	// intentWritten means that the intent is in the journal already, because the table cannot roll back.
	intentWritten bool

	sectionRows []int64       // the rows that were read or returned, by the strategy's sections
	removed     int64         // the rows that the statements themselves say they deleted
	copies      []archivedRow // the rows for an archive table on another server
	lines       []fileLine    // those for an archive file
	updates     ownUpdates
	kept        keptRows
	virtual     map[db.TableName]int64 // the rows that triggers have taken out of virtual tables
	checksums   []uint64               // of the watched virtual tables, before it began
	started     time.Time
	took        time.Duration
}

type rejectedKey struct {
	number    int
	rejection record.Rejection
}

func (tx *transaction) rows() int64 {
	return record.SumCounts(tx.entry.Tables, tx.entry.Cleared, tx.entry.Updated)
}

// retryState is what the failed tries at one range of keys have found out.
type retryState struct {
	isolating bool
	rejected  []rejectedKey
	cuts      []int
	// Each of these is bounded, so that a schema or rows which keep changing end in an error.
	reloads, searches int
}

const maxReloads, maxSearches = 50, 5

func (w *worker) newTransaction(from int, t *retryState) *transaction {
	return &transaction{
		entry: record.Transaction{From: from, To: from}, isolating: t.isolating, rejected: t.rejected,
		sectionRows: make([]int64, len(w.strategy.sections)), virtual: map[db.TableName]int64{}, started: time.Now(),
		kept: keptRows{}, cuts: t.cuts,
	}
}

func (w *worker) showProgress(activity string) {
	w.environment.Progress(activity, int64(w.committer.nextKey()), int64(w.keys.len))
}

func (w *worker) limits() limits { return newLimits(w.setup, w.strategy.graph) }

func (w *worker) work(ctx context.Context) error {
	w.triedSections = map[int]bool{}
	w.chunker = w.newChunker()
	for !w.isFurther || !w.scheduler.isContended.Load() {
		from, to := w.scheduler.claim(w.chunker.scanEnd)
		if from == to {
			return nil
		}
		for from < to {
			var err error
			if from, err = w.transact(ctx, from, to); err != nil {
				return w.setup.Settings.redactRowValues(err)
			}
		}
	}
	return nil
}

// transact commits one transaction that starts at key number from, and returns the number of the first key after it. It
// retries as often as the delete allows.
func (w *worker) transact(ctx context.Context, from, to int) (int, error) {
	var t retryState
	retrier := w.newRetrier()
	for {
		if err := w.awaitThrottle(ctx); err != nil {
			return from, err
		}
		tx := w.newTransaction(from, &t)
		isAlone := w.scheduler.workers == 1 || w.scheduler.isContended.Load()
		err := w.tryOrRollBack(ctx, tx, to, isAlone)
		if err == nil {
			w.hasCommitted = true
			return tx.entry.To, nil
		}
		if db.ClassOf(err) == db.InDoubt {
			return from, err
		}
		if lasting := w.checkRolledBack(ctx, err); lasting != nil {
			return from, lasting
		}
		if db.ClassOf(err) == db.Retry && !isAlone { // the lock may be another worker's, so this does not count as a retry
			err = errTurnTimedOut
		}
		// What comes before this run is committed first, so where a delete stops does not depend on timing.
		if err := w.committer.awaitTurn(ctx, from, nil); err != nil {
			return from, err
		}
		if errors.Is(err, errKeysFound) {
			to = max(tx.entry.To, from+1) // later keys have not been searched
		}
		if err = w.prepareRetry(ctx, tx, &t, err); err != nil {
			err = retrier.Recover(ctx, w.conn, w.setup.Settings.redactRowValues(err))
		}
		if err != nil {
			return from, err
		}
	}
}

// tryOrRollBack leaves no transaction open. With isAlone, no other worker has one open meanwhile.
func (w *worker) tryOrRollBack(ctx context.Context, tx *transaction, to int, isAlone bool) error {
	lock := w.scheduler.trying.RLocker()
	if isAlone {
		if err := w.committer.awaitTurn(ctx, tx.entry.From, nil); err != nil {
			return err
		}
		lock = &w.scheduler.trying
	}
	lock.Lock()
	defer lock.Unlock()
	err := w.try(ctx, tx, to)
	if err != nil {
		w.conn.Rollback(ctx)
	}
	return err
}

// errOutOfTime ends a delete between two transactions, when Settings.RunTime has passed.
var errOutOfTime = errors.New("the run time is over")

// awaitThrottle waits until the delete may go on, or returns errOutOfTime. A first transaction that need not wait runs
// even after the deadline, so that every run makes progress.
func (w *worker) awaitThrottle(ctx context.Context) error {
	start := time.Now()
	inTime := ctx
	if !w.deadline.IsZero() {
		if w.hasCommitted && start.After(w.deadline) {
			return errOutOfTime
		}
		var cancel context.CancelFunc
		inTime, cancel = context.WithDeadline(ctx, w.deadline)
		defer cancel()
	}
	err := w.throttle.wait(inTime)
	if err != nil && inTime.Err() != nil && ctx.Err() == nil {
		return errOutOfTime
	}
	if err != nil || time.Since(start) < targetTime {
		return err
	}
	// During a long wait, a table may have been changed to one that cannot roll back. The check before the commit would
	// then be too late. Any other error will come again in the transaction, where it can be retried.
	if stale, isStale := errors.AsType[*staleError](w.strategy.checkSchema(ctx, w.conn)); isStale {
		return w.reloadStrategy(ctx, stale)
	}
	return nil
}

// checkRolledBack fails if a transaction that could not be confirmed has changed a table that cannot roll back.
func (w *worker) checkRolledBack(ctx context.Context, cause error) error {
	if !is[*Refusal](cause) && !is[*staleError](cause) || !w.conn.RollbackWasPartial(ctx) {
		return nil
	}
	return errors.New(cause.Error() + "\nthe transaction was rolled back, but it had changed a table that cannot roll back, " +
		"such as a MyISAM one; those changes stand, and are not in the archive")
}

// deleteInSavepoint deletes all keys in a transaction that someone else has begun and will commit.
func (w *worker) deleteInSavepoint(ctx context.Context) (*transaction, error) {
	w.triedSections = map[int]bool{}
	w.chunker = w.newChunker()
	t := retryState{isolating: !w.strategy.checksCounts}
	for {
		tx := w.newTransaction(0, &t)
		err := w.conn.Attempt(ctx, func() error {
			if err := w.deleteAndConfirm(ctx, tx, w.keys.len); err != nil {
				return err
			}
			return w.committer.checkLimits(&tx.entry, w.limits())
		})
		if err == nil {
			return tx, nil
		}
		if err := w.prepareRetry(ctx, tx, &t, err); err != nil {
			return nil, w.setup.Settings.redactRowValues(err)
		}
	}
}

func (w *worker) newRetrier() *db.Retrier {
	return &db.Retrier{Retries: w.setup.Settings.Retries, Reconnects: true, Waiting: func(cause error) {
		w.environment.Log.Warn("trying again: " + cause.Error())
		w.showProgress("waiting to try again")
	}}
}

// prepareRetry looks at the error of a try that has been rolled back. If another way of trying could succeed, it sets
// that up and returns nil.
func (w *worker) prepareRetry(ctx context.Context, tx *transaction, t *retryState, err error) error {
	w.chunker.forgetRowsLeft()
	class := db.ClassOf(err)
	switch {
	case errors.Is(err, errTurnTimedOut):
		w.scheduler.isContended.Store(true)
		return nil
	case errors.Is(err, errUncountedLeaves):
		w.chunker.countsLeaves = true
		return nil
	case class == db.Retry || class == db.Lost || ctx.Err() != nil:
		return err
	}
	stale, isStale := errors.AsType[*staleError](err)
	if !isStale && !tx.isolating { // a statement may have failed because it was written for another schema
		stale, isStale = errors.AsType[*staleError](w.strategy.checkSchema(ctx, w.conn))
	}
	switch {
	case isStale && t.reloads < maxReloads:
		*t = retryState{reloads: t.reloads + 1}
		return w.reloadStrategy(ctx, stale)
	case isStale:
		return fmt.Errorf("%w, again and again; resume when it has settled", stale)
	case errors.Is(err, errTooManyRejected):
		return w.committer.checkLimits(&tx.entry, w.limits())
	case errors.Is(err, errSearchGoesOn):
		t.rejected, t.cuts = tx.rejected, tx.cuts
		return nil
	case errors.Is(err, errKeysFound):
		t.isolating = false
		t.rejected = tx.rejected
		return nil
	case class == db.BadRow && !tx.isolating && t.searches < maxSearches:
		t.isolating = true
		t.rejected = nil
		t.searches++
		return nil
	}
	return err
}

func (w *worker) reloadStrategy(ctx context.Context, cause *staleError) error {
	w.environment.Log.Debug("reading the schema again, since " + cause.reason)
	reloaded, err := w.strategy.reload(ctx, w.conn, w.archiveConn, w.setup, cause)
	if err != nil {
		return err
	}
	first, err := w.committer.addSections(reloaded.sections)
	if err != nil {
		return err
	}
	w.strategy = reloaded
	w.firstSection = first
	clear(w.triedSections)
	w.chunker = w.newChunker()
	return nil
}

// try takes one transaction through all steps of the commit protocol.
func (w *worker) try(ctx context.Context, tx *transaction, to int) error {
	if err := w.chunker.locate(ctx, tx.entry.From); err != nil {
		return err
	}
	tx.started = time.Now()
	if err := w.conn.Begin(ctx, w.strategy.mode); err != nil {
		return err
	}
	latency := time.Since(tx.started)
	if err := w.deleteAndConfirm(ctx, tx, to); err != nil {
		return err
	}
	tx.took -= latency
	if !tx.intentWritten {
		if err := w.writeIntent(ctx, tx); err != nil {
			return err
		}
	}
	return w.commit(ctx, tx)
}

// writeIntent is steps 2 to 4 of the commit protocol. It syncs the archive, waits for the transaction's turn, checks
// the limits and writes the intent.
func (w *worker) writeIntent(ctx context.Context, tx *transaction) error {
	if err := makeDurable(ctx, w.conn, w.committer.archive, &tx.entry); err != nil {
		return err
	}
	timeout := max(time.Second, 2*time.Since(tx.started))
	if err := w.committer.awaitTurn(ctx, tx.entry.From, time.After(timeout)); err != nil {
		return err
	}
	if err := w.committer.checkLimits(&tx.entry, w.limits()); err != nil {
		return err
	}
	if tx.copies != nil {
		if err := w.strategy.archiveTable.commitCopies(ctx, tx.copies); err != nil {
			return err
		}
	}
	var err error
	if tx.lines != nil {
		err = w.appender.add(ctx, tx.lines, tx.entry.Token)
	}
	if err == nil {
		err = w.committer.writeIntent(&tx.entry)
	}
	if err != nil {
		return errors.Join(err, w.settleFile(ctx, db.RolledBack))
	}
	return nil
}

// makeDurable syncs the archive, and gives the entry the token with which the server can later be asked whether it
// committed.
func makeDurable(ctx context.Context, conn *db.Conn, archive *record.Archive, entry *record.Transaction) (err error) {
	if entry.Token, err = conn.Token(ctx); err != nil || entry.Blocks == nil {
		return err
	}
	return archive.Sync()
}

// commit is steps 5 and 6 of the commit protocol. If the answer to the commit is lost, it finds out the outcome before
// it returns.
func (w *worker) commit(ctx context.Context, tx *transaction) error {
	fate := db.Committed
	err := w.conn.Commit(ctx)
	if db.ClassOf(err) == db.InDoubt {
		fate, err = w.resolveCommit(ctx, &tx.entry, err)
	} else if err != nil {
		fate = db.RolledBack
	}
	unrecorded := errors.Join(w.committer.writeOutcome(fate), w.settleFile(ctx, fate))
	if fate == db.Committed {
		w.scheduler.observe(tx)
		w.throttle.spend(max(tx.rows(), int64(tx.entry.To-tx.entry.From)), tx.started)
		w.committer.logRejections(&tx.entry)
		w.committer.count(&tx.entry)
		w.showProgress("deleting")
	}
	if unrecorded != nil {
		// The journal or the archive file has no outcome for this intent, so no other transaction may follow it.
		return &db.Error{Class: db.InDoubt, Message: unrecorded.Error()}
	}
	return err
}

// resolveCommit reconnects and finds out whether a commit went through. The error is nil if it did, and has the class
// Retry if it did not.
func (w *worker) resolveCommit(ctx context.Context, entry *record.Transaction, cause error) (db.Fate, error) {
	doubt := commitInDoubt{entry, w.strategy.match, w.keys, w.committer.archive, w.committer.allSections()}
	retrier := w.newRetrier()
	err := error(&db.Error{Class: db.Lost, Message: "its answer did not come"})
	for db.ClassOf(err) == db.Lost {
		if err = retrier.Recover(ctx, w.conn, err); err != nil {
			break
		}
		var fate db.Fate
		fate, err = doubt.resolve(ctx, w.conn)
		if err == nil && fate == db.Committed {
			return fate, nil
		} else if err == nil {
			return db.RolledBack, &db.Error{Class: db.Retry, Message: "the connection was lost before the commit"}
		}
	}
	return db.Unknown, &db.Error{Class: db.InDoubt, Message: cause.Error() + "; " + err.Error()}
}
