package copying

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
	"gooseneck/internal/purge"
)

// Plan is a request, with what has been learnt of its sources and targets.
type Plan struct {
	Request
	// Items has one for each table, with those that others refer to first.
	Items []*Item

	from, to       end
	connections    *db.Cache
	files          files.System
	source, target *db.Conn // nil for a file, and for a SQLite target that is yet to be made
	sameDatabase   bool
	sourceBytes    int64        // the size of a source that is an ordinary file on this machine, and so can be read twice; else 0
	holdsParquet   bool         // see PrepareRetry
	queried        db.TableName // the one table that the query reads, if that is known
}

// Item is the copy of one table, query or file.
type Item struct {
	Source, Target  string // as people are shown them
	Exists, HasRows bool   // of the target

	name           string    // what its steps are called by
	source, target *db.Table // nil for a file, a query or a missing table
	targetName     db.TableName
	targetFile     string

	keys []string
	// merges means that rows are written by their keys, and deletes that those with other keys go.
	merges, deletes bool
	isWritten       bool   // by an attempt that has then failed on another file
	isEmptiable     *bool  // see Plan.canEmpty; nil until it is asked
	rowsBefore      *int64 // set if the table must be counted afterwards; see Plan.Prepare
}

// NewPlan looks at both ends, and changes nothing. The caller closes the plan.
func NewPlan(ctx context.Context, r Request, scope *vars.Scope, secrets *vars.Secrets, connections *db.Cache) (*Plan, error) {
	p := &Plan{Request: r, connections: connections, files: files.System{}.WithVariables(scope)}
	if err := p.examine(ctx, scope, secrets); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Plan) examine(ctx context.Context, scope *vars.Scope, secrets *vars.Secrets) error {
	var fromErr, toErr error
	p.from, fromErr = newEnd("--from", p.From, p.FromFormat, scope, secrets)
	p.to, toErr = newEnd("--to", p.To, p.ToFormat, scope, secrets)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	if err := p.check(p.from, p.to); err != nil {
		return err
	}
	if err := p.findSources(ctx, scope); err != nil {
		return err
	}
	if !p.to.isDatabase {
		return p.findTargetFiles(ctx)
	}
	if err := p.findTargetTables(ctx); err != nil {
		return err
	}
	p.putParentsFirst()
	for _, item := range p.Items {
		if err := p.chooseMethod(item); err != nil {
			return err
		}
	}
	return p.checkSourceHasBytes(ctx)
}

// checkSourceHasBytes keeps a file with nothing in it, which a failed export leaves, from emptying a table.
func (p *Plan) checkSourceHasBytes(ctx context.Context) error {
	if p.from.format != jsonLines || p.from.isStream() || !p.ChangesRows() || p.Mode == Sync && !p.DeleteMissing {
		return nil
	}
	info, err := p.files.StatIfExists(ctx, p.from.file)
	if info != nil && info.Mode().IsRegular() && info.Size() == 0 {
		return wrongf("%s is empty, as after a failed export; if the table is to be emptied, use gooseneck delete", shown(p.from.file))
	}
	return err
}

// Close ends the plan's own connections.
func (p *Plan) Close() error { return errors.Join(p.source.Close(), p.target.Close()) }

// Place names the target's database or file, with no password.
func (p *Plan) Place() string {
	if p.to.isDatabase {
		return p.to.config.Place()
	}
	if p.to.isStream() {
		return "standard output"
	}
	return shown(p.to.file)
}

// ReadsStdin reports whether standard input brings the rows.
func (p *Plan) ReadsStdin() bool { return p.from.isStream() }

// ChangesRows reports whether rows that a target has may be changed or removed.
func (p *Plan) ChangesRows() bool {
	return (p.Mode == Replace || p.Mode == Sync) && slices.ContainsFunc(p.Items, func(item *Item) bool { return item.HasRows })
}

// Deletes reports whether the pipeline has a Delete step.
func (p *Plan) Deletes() bool {
	return slices.ContainsFunc(p.Items, func(item *Item) bool { return item.deletes })
}

// Refusal returns the reason for which the targets, as they are now, rule the copy out. It is nil if there is none.
func (p *Plan) Refusal() error {
	var reasons []string
	for _, item := range p.Items {
		switch {
		case p.Mode == Fill && item.HasRows && p.to.isDatabase:
			reasons = append(reasons, "table "+item.Target+" has rows; add --append, --replace or --sync")
		case p.Mode == Fill && item.HasRows && p.to.format.isAppendable():
			reasons = append(reasons, item.Target+" exists; add --append or --replace")
		case p.Mode == Fill && item.HasRows:
			reasons = append(reasons, item.Target+" exists; add --replace")
		case p.Mode == Replace && item.HasRows && item.target != nil && item.target.NoRollback:
			reasons = append(reasons, "table "+item.Target+" cannot roll back, so a failure would lose its rows; "+
				"give it an engine with transactions, or copy to a new table")
		}
	}
	if reasons == nil {
		return nil
	}
	return &purge.Refusal{Reason: strings.Join(reasons, "\n") + "\nnothing was changed"}
}

// Warnings lists where the copy cannot be all or nothing.
func (p *Plan) Warnings() (warnings []string) {
	for _, item := range p.Items {
		if item.target != nil && item.target.NoRollback {
			warnings = append(warnings, "table "+item.Target+" cannot roll back, so a failure would leave some of the rows in it")
		}
	}
	return warnings
}

// Action says in a few words what will be done to an item's target.
func (p *Plan) Action(item *Item) string {
	var action string
	switch {
	case !item.Exists:
		return "create"
	case !item.HasRows:
		return "fill"
	case p.Mode == Replace && item.merges:
		return "replace all rows, by " + strings.Join(item.keys, ", ") + " since other rows refer to them"
	case p.Mode == Replace:
		return "replace all rows"
	case p.Mode == Sync:
		action = "insert or update by " + cmp.Or(strings.Join(item.keys, ", "), "key")
	default:
		action = "append"
	}
	if p.Cursor != "" {
		action += ", from the greatest " + p.Cursor + " on"
	}
	if item.deletes {
		action += "; delete the rows that the source lacks"
	}
	return action
}

func (p *Plan) findTargetFiles(ctx context.Context) error {
	if len(p.Items) > 1 && !strings.Contains(p.to.file, tableMark) {
		return wrongf("there are %d tables, and each needs a file of its own; put %s in the name in --to", len(p.Items), tableMark)
	}
	for _, item := range p.Items {
		if strings.Contains(p.to.file, tableMark) && (item.name == "" || item.name == ".." || strings.ContainsAny(item.name, `/\`)) {
			return wrongf("%q cannot stand for %s in the name of a file; copy it by itself, to a name without that", item.name, tableMark)
		}
		item.targetFile = strings.ReplaceAll(p.to.file, tableMark, item.name)
		item.Target = shown(item.targetFile)
		if p.to.isStream() {
			continue
		}
		if p.isFileInUse(item.targetFile) {
			return wrongf("%s would be copied onto itself; name another target", item.Target)
		}
		info, err := p.files.StatIfExists(ctx, item.targetFile)
		if err != nil {
			return err
		}
		item.Exists = info != nil
		item.HasRows = item.Exists && info.Mode().IsRegular() && info.Size() > 0
	}
	return p.checkTargetsDiffer()
}

// isFileInUse reports whether a file is the source, under any of its names.
func (p *Plan) isFileInUse(file string) bool {
	source, err := os.Stat(cmp.Or(p.from.file, p.from.config.FilePath()))
	target, otherErr := os.Stat(file)
	return file == p.from.file || err == nil && otherErr == nil && os.SameFile(source, target)
}

func (p *Plan) checkTargetsDiffer() error {
	sources := map[string]string{}
	for _, item := range p.Items {
		if other, isTaken := sources[item.Target]; isTaken {
			return wrongf("both %s and %s would be copied to %s; copy one of them by itself", other, item.Source, item.Target)
		}
		sources[item.Target] = item.Source
	}
	return nil
}

// chooseMethod decides how the rows get into an item's table.
func (p *Plan) chooseMethod(item *Item) error {
	item.keys = p.Keys
	item.merges = p.Mode == Sync
	item.deletes = p.DeleteMissing && item.Exists
	if p.Mode == Replace && item.HasRows && !p.canEmpty(item, nil) {
		item.merges, item.deletes = true, true
	}
	for _, table := range []*db.Table{item.target, item.source} {
		if item.merges && item.keys == nil && table != nil {
			item.keys = table.PrimaryKey // which in SQLite may allow nulls, and is then not the identity
			if item.keys == nil {
				item.keys = table.Identity()
			}
		}
	}
	isDeclaredLater := item.source == nil && item.target == nil && (p.from.isDatabase || p.from.format == parquet)
	switch {
	case item.merges && item.keys == nil && p.Mode == Replace:
		return wrongf("other rows refer to those of %s, and it has no primary key to keep them by; use --sync with --key", item.Target)
	case item.merges && item.keys == nil && !isDeclaredLater:
		return wrongf("neither %s nor %s has a primary key; say with --key which columns identify a row", item.Source, item.Target)
	case item.target == nil:
		return nil
	}
	if _, err := item.target.Column(p.Cursor); err != nil && p.Cursor != "" {
		return wrongf("--cursor: %w", err)
	}
	return item.checkKeys()
}

// checkKeys spells the keys as the target table does.
func (item *Item) checkKeys() error {
	item.keys = slices.Clone(item.keys)
	isExact := true
	for i, name := range item.keys {
		column, err := item.target.Column(name)
		if err != nil {
			return wrongf("the key: %w", err)
		}
		item.keys[i] = column.Name
		isExact = isExact && column.Exact
	}
	// Deleting the key ABC would also take a row abc that the source still has.
	if item.deletes && !isExact && !item.target.IsUnique(item.keys) {
		return wrongf("%s may hold one key in several spellings, so it is not certain which rows the source lacks; "+
			"give it a unique index on %s", item.Target, strings.Join(item.keys, ", "))
	}
	return nil
}

// itemFor returns the item whose target is the given table, or nil.
func (p *Plan) itemFor(name db.TableName) *Item {
	for _, item := range p.Items {
		if item.target != nil && item.target.TableName == name {
			return item
		}
	}
	return nil
}

// referrers returns the foreign keys that refer to an item's target.
func (item *Item) referrers() []db.ForeignKey {
	if item.target == nil {
		return nil
	}
	return item.target.ReferencedBy
}

// canEmpty reports whether every table that refers to an item's target is being replaced too, and can be emptied before it.
// Otherwise deleting all its rows would fail, or cascade to rows that are to stay. The path holds the items that it refers to.
func (p *Plan) canEmpty(item *Item, path []*Item) bool {
	if item == nil || slices.Contains(path, item) {
		return false
	}
	if item.isEmptiable == nil {
		path = append(path, item)
		isHeld := slices.ContainsFunc(item.referrers(), func(key db.ForeignKey) bool { return !p.canEmpty(p.itemFor(key.Child), path) })
		item.isEmptiable = new(!isHeld)
	}
	return *item.isEmptiable
}

// putParentsFirst orders the items by the foreign keys of their targets. It cuts a cycle where it first meets it.
func (p *Plan) putParentsFirst() {
	parents := map[*Item][]*Item{}
	for _, item := range p.Items {
		for _, key := range item.referrers() {
			child := p.itemFor(key.Child)
			parents[child] = append(parents[child], item)
		}
	}
	var ordered []*Item
	seen := map[*Item]bool{}
	var visit func([]*Item)
	visit = func(items []*Item) {
		for _, item := range items {
			if !seen[item] {
				seen[item] = true
				visit(parents[item])
				ordered = append(ordered, item)
			}
		}
	}
	visit(p.Items)
	p.Items = ordered
}

// hasRelations reports whether some target refers to itself, or to another.
func (p *Plan) hasRelations() bool {
	return slices.ContainsFunc(p.Items, func(item *Item) bool {
		return slices.ContainsFunc(item.referrers(), func(key db.ForeignKey) bool { return p.itemFor(key.Child) != nil })
	})
}

func connectError(flag string, err error) error { return fmt.Errorf("%s: %w", flag, err) }
