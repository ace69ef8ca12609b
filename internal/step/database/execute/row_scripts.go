package execute

import (
	"context"
	"slices"
	"time"

	"gooseneck/internal/db"
	"gooseneck/internal/kit/dbstep"
)

// rowScripts runs the statements of each row in order, and sends those of many rows together.
type rowScripts struct {
	*dbstep.Link
	commandsOf func(*dbstep.Item) ([]db.Command, error)
	// quotesSQL puts a statement before its error, where that is not the same for every row.
	quotesSQL bool
	// oneByOne keeps a row's commands from being asked for until the row before has run.
	oneByOne bool
	// guarded gives each row a savepoint.
	guarded bool
	size    int // how many rows to send next
}

const rowSavepoint = " gooseneck_row"

// A server may go on with what it has been sent after the program has died. So rows are sent together only as far as they are
// likely to take a short time.
const (
	mostRows  = 1000
	shortTime = 500 * time.Millisecond
)

// applyIn makes it the work of a task from statementTask.
func (s *rowScripts) applyIn(t *dbstep.Task) {
	s.guarded = s.Env.OnError != nil && !t.NoSavepoints && (s.PoolTx != nil || !t.Autocommit)
	t.Apply = s.apply
	t.ApplyGood = s.apply
}

// apply rejects the bad rows if there is an error hop. Otherwise it stops at the first error, and names its row.
func (s *rowScripts) apply(ctx context.Context, items []dbstep.Item) error {
	for len(items) > 0 {
		started := time.Now()
		done, failure := s.runSome(ctx, items[:min(len(items), max(1, s.size))])
		items = items[done:]
		// It also stays near the number of rows between bad ones, since what follows a bad row has to be sent again.
		s.size = min(mostRows, 4*(done+1), int(time.Duration(done)*shortTime/max(1, time.Since(started))))
		if failure == nil {
			continue
		}
		if s.Env.OnError == nil {
			return items[0].Batch.Locate(items[0].Row, failure)
		}
		if err := s.reject(ctx, &items[0], dbstep.AsBadRow(failure)); err != nil {
			return err
		}
		items = items[1:]
	}
	return nil
}

// reject returns the failure if that is no fault of the row's.
func (s *rowScripts) reject(ctx context.Context, r *dbstep.Item, failure error) error {
	if db.ClassOf(failure) != db.BadRow {
		return failure
	}
	r.Reject(failure)
	if s.guarded {
		return s.Conn.UndoSavepoint(ctx, rowSavepoint, failure)
	}
	return nil
}

// rowCommand is what runSome knows of a command.
type rowCommand struct {
	item int
	verb string
}

// runSome runs the first of the items, and returns how many are done. An error belongs to the item after those.
func (s *rowScripts) runSome(ctx context.Context, items []dbstep.Item) (done int, err error) {
	traits := s.Conn.Traits()
	var commands []db.Command
	var known []rowCommand
	add := func(command db.Command, verb string) {
		commands = append(commands, command)
		known = append(known, rowCommand{done, verb})
	}
	var unfit error // of the item at which the commands stop
	for goesOn := true; goesOn && done < len(items); done++ {
		r := &items[done]
		if s.guarded {
			add(db.Command{SQL: traits.Savepoints.Set + rowSavepoint}, "")
		}
		var own []db.Command
		own, unfit = s.commandsOf(r)
		if unfit != nil {
			break
		}
		goesOn = !s.oneByOne
		for _, command := range own {
			verb := traits.Syntax.Verb(command.SQL)
			command.Reader = rowCounter(verb, &r.Counts)
			add(command, verb)
			// Another statement may change how the server reads quotes, and so how the next script must be split.
			goesOn = goesOn && slices.Contains([]string{"INSERT", "UPDATE", "DELETE", "SELECT"}, verb)
		}
		if s.guarded {
			add(db.Command{SQL: traits.Savepoints.Release + rowSavepoint}, "")
		}
	}
	next := 0
	err = s.Conn.RunSeveral(ctx, commands, func(changed int64) error {
		if commands[next].Reader == nil {
			items[known[next].item].Counts.Add(known[next].verb, changed)
		}
		next++
		return nil
	})
	if err == nil {
		return done, unfit
	}
	next = min(next, len(commands)-1) // the connection can break after the last has succeeded
	if s.quotesSQL {
		err = quoteStatement(s.Link, commands[next].SQL, err)
	}
	return known[next].item, err
}
