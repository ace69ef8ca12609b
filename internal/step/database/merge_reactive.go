package database

import (
	"context"
	"errors"

	"gooseneck/internal/db"
)

// A trigger can do anything to its table, but nearly all leave the rows of other keys alone. So a merger works out the
// changes for a run of different keys from one reading, and streams them, each behind a query that checks what it assumed.
// If that was wrong the run is rolled back, and the table gets a row at a time from then on.

// The sizes of a run. A shorter one would save no round trip.
const shortestRun, longestRun = 8, 2000

var errSurprised = &db.Error{Class: db.BadRow, Message: "the table has changed the rows of another key"}

func (m *merger) applyInTurn(ctx context.Context, g group) error {
	for len(g.items) > 0 {
		run := g.differentKeys()
		if err := m.applyRun(ctx, run); err != nil {
			return err
		}
		g.items = g.items[len(run.items):]
		g.members = g.members[len(run.items):]
	}
	return nil
}

func (m *merger) applyRun(ctx context.Context, run group) error {
	if len(run.items) >= shortestRun && m.streamer != nil {
		if err := m.conn.Try(ctx, func() error { return m.stream(ctx, run) }); !errors.Is(err, errSurprised) {
			return err
		}
		m.streamer = nil
		for i := range run.items {
			run.items[i].outcome = outcome{}
		}
	}
	return m.inGroups(ctx, run.items, noItem, func(one group) error { return m.applySets(ctx, one) })
}

// differentKeys gives the first items of a group, up to one whose key comes again.
func (g group) differentKeys() (run group) {
	seen := map[int]bool{}
	for _, member := range g.members[:min(len(g.members), longestRun)] {
		if seen[member] {
			break
		}
		if member >= 0 {
			seen[member] = true
			run.keys = append(run.keys, g.keys[member])
			member = len(run.keys) - 1
		}
		run.members = append(run.members, member)
	}
	run.items = g.items[:len(run.members)]
	return run
}

func (m *merger) stream(ctx context.Context, run group) error {
	members, err := m.load(ctx, run)
	if err != nil {
		return err
	}
	changes := make([]db.Change, len(run.items))
	assumed := make([]stored, len(run.items))
	for i, member := range run.members {
		if member >= 0 {
			assumed[i] = members[member]
		}
		state := assumed[i]
		changes[i] = m.decide(&run.items[i], member, &state)
	}
	if m.blind {
		return m.streamer.Stream(ctx, changes, nil, nil)
	}
	return m.streamer.Stream(ctx, changes, new(m.search()), func(i int, rows []db.Row) error {
		var found stored
		for _, row := range rows {
			found.note(row)
		}
		if was := assumed[i]; found.exists != was.exists || found.mixed != was.mixed || !found.mixed && !found.cells.Equal(was.cells) {
			return errSurprised
		}
		return nil
	})
}
