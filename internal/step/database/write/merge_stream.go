package write

import (
	"context"
	"errors"

	"gooseneck/internal/db"
	"gooseneck/internal/kit/dbstep"
)

// A trigger can do anything to its table, but nearly all leave the rows of other keys alone. So a merger works out the
// changes for a run of different keys from one reading, and streams them, each behind a query that checks what it assumed.
// If that was wrong the run is rolled back, and the table gets a row at a time from then on.

// The sizes of a run. A shorter one would save no round trip.
const shortestRun, longestRun = 8, 2000

var errOtherKeyChanged = &db.Error{Class: db.BadRow, Message: "the table has changed the rows of another key"}

func (m *merger) applyStreamed(ctx context.Context, g dbstep.Group) error {
	for len(g.Items) > 0 {
		run := differentKeys(g)
		if err := m.applyRun(ctx, run); err != nil {
			return err
		}
		g.Items = g.Items[len(run.Items):]
		g.Members = g.Members[len(run.Items):]
	}
	return nil
}

func (m *merger) applyRun(ctx context.Context, run dbstep.Group) error {
	if len(run.Items) >= shortestRun && m.streams {
		if err := m.Conn.Try(ctx, func() error { return m.stream(ctx, run) }); !errors.Is(err, errOtherKeyChanged) {
			return err
		}
		m.streams = false
		for i := range run.Items {
			run.Items[i].Outcome = dbstep.Outcome{}
		}
	}
	return m.InGroups(ctx, run.Items, dbstep.NeverGroup, func(one dbstep.Group) error { return m.applySets(ctx, one) })
}

// differentKeys gives the first items of a group, up to one whose key comes again.
func differentKeys(g dbstep.Group) (run dbstep.Group) {
	seen := map[int]bool{}
	for _, member := range g.Members[:min(len(g.Members), longestRun)] {
		if seen[member] {
			break
		}
		if member >= 0 {
			seen[member] = true
			run.Keys = append(run.Keys, g.Keys[member])
			member = len(run.Keys) - 1
		}
		run.Members = append(run.Members, member)
	}
	run.Items = g.Items[:len(run.Members)]
	return run
}

func (m *merger) stream(ctx context.Context, run dbstep.Group) error {
	members, wanted, err := m.load(ctx, run)
	if err != nil {
		return err
	}
	changes := make([]db.Change, len(run.Items))
	assumed := make([]storedRows, len(run.Items))
	for i, member := range run.Members {
		if member >= 0 {
			assumed[i] = members[member]
		}
		state := assumed[i]
		changes[i] = m.decide(&run.Items[i], member, &state, wanted[i])
	}
	if m.skipsLookup {
		return m.Conn.Stream(ctx, changes, nil, nil)
	}
	return m.Conn.Stream(ctx, changes, new(m.search()), func(i int, rows []db.Row) error {
		var found storedRows
		for _, row := range rows {
			found.note(row)
		}
		if !found.equal(assumed[i]) {
			return errOtherKeyChanged
		}
		return nil
	})
}

func (s *storedRows) equal(other storedRows) bool {
	return s.exists == other.exists && s.mixed == other.mixed && (s.mixed || s.cells.Equal(other.cells))
}
