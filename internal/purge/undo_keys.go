package purge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// selectRows chooses the rows for an undo by keys, in the two passes that undo_select.go describes.
func (p *undoPasses) selectRows(ctx context.Context, receipt *SelectionReceipt) error {
	keys := newKeyFile(*p.options.Only, p.options.Environment.Budget)
	defer keys.close()
	if err := p.nameTable(keys); err != nil {
		return err
	}
	receipt.ByKeys = true
	selectors := map[string]*selector{} // by database
	selections := map[*record.Delete]*selection{}
	relations := map[*record.Delete][]*relation{}
	scope := p.options.Environment.Vars
	err := p.each(ctx, func(stored *record.Delete, u *undo) error {
		p.options.Environment.Progress("choosing rows", int64(len(selections)), int64(2*len(p.deletes)))
		place := u.conn.Config.Place()
		if selectors[place] == nil {
			selectors[place] = newSelector(receipt)
		}
		s := selectors[place]
		scan, err := newArchiveScan(ctx, u.restorer, stored, s.relations, scope)
		if err != nil {
			return err
		}
		s.relations = scan.relations
		relations[stored] = scan.relations
		if s.keys, err = bindToArchive(ctx, keys, u.restorer, stored.Table); err != nil {
			return err
		}
		if selections[stored], err = s.choose(ctx, scan); err != nil || s.keys == nil {
			return err
		}
		return keys.noteFound(ctx, u.conn, s.keys)
	})
	if err != nil {
		return err
	}
	if !keys.isRead {
		return refusef("the run deleted no rows from a table named %s; gooseneck runs show lists its tables", keys.Table)
	}
	selected := map[*record.Delete]map[int64][]int{}
	err = p.each(ctx, func(stored *record.Delete, u *undo) error {
		scan, err := newArchiveScan(ctx, u.restorer, stored, relations[stored], scope)
		if err == nil {
			selected[stored], err = selectors[u.conn.Config.Place()].holdBack(ctx, scan, selections[stored])
		}
		return err
	})
	if err != nil {
		return err
	}
	p.selected = selected
	receipt.KeyCounts, err = keys.counts(true)
	return err
}

// nameTable gives the keys the run's target table, unless they name one.
func (p *undoPasses) nameTable(keys *keyFile) error {
	if keys.Table.Name != "" {
		return nil
	}
	var names []string
	for _, stored := range p.deletes {
		name := stored.Table.Name
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > 1 {
		return refusef("the run deleted from several tables (%s); say which the keys belong to, with --table", strings.Join(names, ", "))
	}
	keys.Table.Name = strings.Join(names, "")
	return nil
}

// bindToArchive converts the keys for the table of their name in a delete, and prefers its target. It returns nil if
// the delete has no such table.
func bindToArchive(ctx context.Context, keys *keyFile, r *restorer, target db.TableName) (*keyMatcher, error) {
	given := keys.Table.String()
	isNamed := func(name db.TableName, equal func(a, b string) bool) bool {
		return equal(name.Name, given) || equal(name.String(), given)
	}
	names := []db.TableName{target}
	for _, section := range r.history.Sections {
		if section.IsDeleted() {
			names = append(names, section.Table)
		}
	}
	for _, equal := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		at := slices.IndexFunc(names, func(name db.TableName) bool { return isNamed(name, equal) })
		if at < 0 {
			continue
		}
		table, err := r.table(ctx, names[at])
		if err != nil {
			return nil, fmt.Errorf("reading the keys: %w", err)
		}
		return keys.bind(ctx, r.conn, table)
	}
	return nil, nil
}
