package purge

import (
	"context"
	"fmt"
	"strings"

	"gooseneck/internal/db"
)

// What can need a privilege.
const theDelete, thePlan, anUndo = "the delete", "the plan", "an undo"

// need is a privilege that some work needs on a table.
type need struct {
	table     *db.Table
	label     string
	privilege db.Privilege
	by        string
}

// needs lists the privileges that the delete, its plan and its undo need.
func (s *strategy) needs() (needs []need) {
	for _, r := range s.graph.relations {
		add := func(privilege db.Privilege, by string) { needs = append(needs, need{r.table, r.label, privilege, by}) }
		if r.isRoot || r.has(Follows) {
			add(db.MaySelect, theDelete)
			add(db.MayDelete, theDelete)
		} else {
			add(db.MaySelect, thePlan)
		}
		if s.job.Undo && r.deleted {
			add(db.MayInsert, anUndo)
		}
		if s.job.Undo && r.has(Clears) {
			add(db.MayUpdate, anUndo)
		}
	}
	return needs
}

// lack is a missing privilege in words, and the statements that would give it.
type lack struct{ what, grant string }

func missingPrivileges(ctx context.Context, conn *db.Conn, needs []need) (missing []lack, _ error) {
	for _, n := range needs {
		may, err := conn.May(ctx, n.table, n.privilege)
		if err != nil {
			return nil, err
		}
		if may {
			continue
		}
		server, err := conn.Server(ctx)
		if err != nil {
			return nil, err
		}
		found := lack{what: fmt.Sprintf("the %s privilege on %s, which %s needs", n.privilege, n.label, n.by)}
		switch {
		case conn.Config.IsFile():
			found.grant = "let this user write the file and its folder, and leave mode=ro out of the URL"
		case n.table.SchemaDenied:
			found.grant = fmt.Sprintf("GRANT USAGE ON SCHEMA %s TO %s; ", conn.Traits().QuoteName(n.table.Schema), server.User)
			fallthrough
		default:
			found.grant += fmt.Sprintf("GRANT %s ON %s TO %s;", n.privilege, n.table.SQL, server.User)
		}
		missing = append(missing, found)
	}
	return missing, nil
}

func describeLacks(missing []lack) string {
	lines := make([]string, len(missing))
	for i, m := range missing {
		lines[i] = "this user lacks " + m.what + "; the cure: " + m.grant
	}
	return strings.Join(lines, "\n")
}

func refuseFor(missing []lack) error { return &Refusal{describeLacks(missing)} }
