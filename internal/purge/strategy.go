package purge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// strategy holds the tables that a delete can touch, and the decisions on how to delete from them. It reflects the
// schema at one moment, and never changes. If the schema changes or a trigger does something unforeseen, the
// transaction is rolled back and a new strategy is made.
type strategy struct {
	settings      Settings
	pooled        bool
	wantsOutcomes bool
	match         db.Match
	archiveTable  *archiveTable               // nil unless Settings.ArchiveTo names a table
	archiveFile   *archiveFile                // nil unless it names a file
	notYetUpdated string                      // with Settings.Set, the condition that a row lacks some new value
	foldKeys      map[int]func(string) string // see looseMatch.fold
	graph         *graph
	order         order
	leaves        map[*link]bool // see findLeaves

	// sections are the kinds of row that are counted and archived. Those of the graph come first.
	sections       []record.Section
	deletedSection map[*node]int
	clearedSection map[*link]int

	// watched holds the tables that triggers change. The catalogue cannot predict which of their rows change, so the
	// database is asked for them.
	watchList     watchList
	watched       []watchedTable
	watchedInUndo map[db.TableName]*db.Table // see restorer.watched

	keepsOrder     bool // the keys must go in the order of the input
	attributesKeys bool // statements must say which key matched each row
	readsFirst     bool // rows are read before they are deleted, where one statement could otherwise do both
	triggered      bool // the delete fires triggers, as far as the catalogue shows
	checksCounts   bool // a transaction is held against the database's own counts
	trialMode      trialMode
	mayTryUndo     bool // a trial undo can be rolled back
	mode           db.Mode
	maxRows        int           // in one transaction of commit: auto
	targetTime     time.Duration // of such a transaction
	// maySkipConstraints means that this user could put back rows that break a constraint.
	maySkipConstraints bool
}

// watchList names the tables to watch, during the delete and during the trial of its undo.
type watchList struct {
	inDelete, inUndo []db.TableName
	virtual          []db.TableName // these cannot be captured, so their checksums are compared
}

func (l watchList) with(more watchList) watchList {
	return watchList{slices.Concat(l.inDelete, more.inDelete), slices.Concat(l.inUndo, more.inUndo), slices.Concat(l.virtual, more.virtual)}
}

// watchedTable is a table whose archived rows come from db.Auditor.Capture.
type watchedTable struct {
	table                              *db.Table
	deletedSection, overwrittenSection int
}

func newStrategy(ctx context.Context, conn, archiveConn *db.Conn, setup *Setup, watch watchList) (*strategy, error) {
	s := &strategy{settings: setup.Settings, pooled: setup.Pooled, wantsOutcomes: setup.WantsOutcomes, watchList: watch}
	table, err := conn.Examine(ctx, setup.Table)
	if err != nil {
		return nil, err
	}
	if err := s.bindKeys(conn, table); err != nil {
		return nil, err
	}
	if s.settings.Match == MatchLoose {
		loose, err := newLooseMatch(ctx, conn, s.match)
		if err != nil {
			return nil, err
		}
		s.match = loose.Match
		s.foldKeys = loose.fold
	}
	if len(s.settings.Relations)+len(s.settings.Set) > 0 && !conn.Traits().ReadsForeignKeys {
		return nil, refusef("on %s, Gooseneck can apply neither rules nor set; use the Update step", conn.Traits().Server)
	}
	isToFile := archiveConn == nil && s.settings.ArchivesToFile()
	if s.graph, err = newGraph(ctx, conn, table, &s.settings, archiveConn != nil || isToFile); err != nil {
		return nil, err
	}
	for _, n := range s.graph.nodes {
		if !s.settings.Undo && (!n.isRoot || s.settings.ArchiveTo == "") {
			continue
		}
		if err := n.addMembers(ctx, conn, s.graph); err != nil {
			return nil, err
		}
	}
	if s.graph.update != nil {
		s.notYetUpdated = notTrue(conn.HasAssigned(*s.graph.update.assignment))
		s.match.Where = allOf(s.match.Where, s.notYetUpdated)
	}
	if isToFile {
		s.archiveFile, err = newArchiveFile(ctx, conn, s.graph, setup)
	} else if s.settings.ArchiveTo != "" {
		s.archiveTable, err = newArchiveTable(ctx, conn, archiveConn, s.graph, s.settings.ArchiveTo)
	}
	if err != nil {
		return nil, err
	}
	s.order = newOrder(s.graph)
	s.numberSections()
	if err := s.addWatched(ctx, conn); err != nil {
		return nil, err
	}
	s.choose(conn.Traits())
	s.leaves = s.findLeaves(conn.Traits())
	if err := s.refuse(ctx, conn); err != nil {
		return nil, err
	}
	return s, s.prepareForUndo(ctx, conn)
}

func (s *strategy) bindKeys(conn *db.Conn, table *db.Table) (err error) {
	if len(s.settings.Keys) == 0 {
		if s.settings.Keys, err = KeysOf(table); err != nil {
			return err
		}
	}
	if err := conn.Traits().Syntax.CheckCondition(s.settings.Where); err != nil {
		return fmt.Errorf("where: %w", err)
	}
	s.match = db.Match{Table: table, Where: s.settings.Where}
	for _, key := range s.settings.Keys {
		column, err := table.Column(key.Column)
		if err != nil {
			return err
		}
		s.match.Terms = append(s.match.Terms, db.NewTerm(*column, key.Condition))
	}
	return nil
}

func sectionOf(table *db.Table, label string) record.Section {
	section := record.Section{Table: table.TableName, Label: label}
	for _, c := range table.Columns {
		section.Columns = append(section.Columns, record.Column{Name: c.Name, Type: c.Type, Generated: c.Generated})
	}
	return section
}

func (s *strategy) addSection(section record.Section) int {
	section.Whole = s.settings.needsExactUndo()
	for _, l := range s.graph.links {
		isParent := section.Holds(l.parent.table.TableName) && (l.Member.ID == "" || l.Member.TableName == section.Table)
		if l.rule != nil && isParent && section.IsDeleted() {
			section.Referrers = append(section.Referrers, l.referrer())
		}
	}
	s.sections = append(s.sections, section)
	return len(s.sections) - 1
}

// referrer describes the link of a rule for the journal.
func (l *link) referrer() record.Referrer {
	referrer := record.Referrer{
		Name: l.Name, Table: l.child.table.TableName, Columns: l.Columns, To: l.ParentColumns, Where: l.where, Deletes: l.effect.deletes(),
	}
	if l.effect.updates() {
		referrer.Cleared = l.Cleared
	}
	if l.effect == Updates {
		referrer.Assigned = l.assignment.Cells
	}
	return referrer
}

// addSections adds a section for a node and one for each of its members, and returns the number of the first. The link is
// nil for deleted rows.
func (s *strategy) addSections(n *node, updating *link) (first int) {
	first = len(s.sections)
	for _, holder := range slices.Concat([]*node{n}, n.members) {
		section := sectionOf(holder.table, holder.label)
		if holder != n {
			section.Inherits = &n.table.TableName
		}
		if updating == nil {
			section.ListsBroken = len(holder.breakable) > 0
		} else {
			section.Cleared = updating.Cleared
			section.ToDefault = updating.assignment == nil && updating.OnDelete == db.SetDefault
		}
		if updating != nil && updating.effect == Updates {
			section.Assigned = updating.assignment.Cells
		}
		s.addSection(section)
	}
	return first
}

func (s *strategy) numberSections() {
	s.deletedSection = map[*node]int{}
	s.clearedSection = map[*link]int{}
	for _, n := range s.graph.nodes {
		if n.deleted {
			s.deletedSection[n] = s.addSections(n, nil)
		}
	}
	for _, l := range s.graph.updatingLinks() {
		s.clearedSection[l] = s.addSections(l.child, l)
	}
}

func (s *strategy) addWatched(ctx context.Context, conn *db.Conn) error {
	for _, name := range s.watchList.inDelete {
		table, err := conn.Examine(ctx, name)
		if err != nil {
			return err
		}
		// The database counts by the table that stores a row. Only the counts of a node's members are added together.
		if !s.anyNode(func(n *node) bool { return n.table.TableName == name && n.members != nil }) {
			table = table.Alone()
		}
		deleted := sectionOf(table, s.graph.label(name))
		overwritten := deleted
		overwritten.Overwritten = true
		s.watched = append(s.watched, watchedTable{table, s.addSection(deleted), s.addSection(overwritten)})
	}
	s.watchedInUndo = map[db.TableName]*db.Table{}
	for _, name := range s.watchList.inUndo {
		table, err := conn.Examine(ctx, name)
		if err != nil {
			return err
		}
		s.watchedInUndo[name] = table.Alone()
	}
	return nil
}

// watcherOf returns the watched table that holds the named one, or nil.
func (s *strategy) watcherOf(name db.TableName) *watchedTable {
	for i, w := range s.watched {
		if includesTable(w.table, name) {
			return &s.watched[i]
		}
	}
	return nil
}

func (s *strategy) anyNode(test func(*node) bool) bool {
	return slices.ContainsFunc(s.graph.nodes, test)
}

// choose decides how the statements and the transactions go.
func (s *strategy) choose(traits db.Traits) {
	root := s.graph.root
	orderMatters := len(root.table.DeleteTriggers) > 0 || root.parents != nil
	if s.graph.update != nil {
		orderMatters = len(root.table.UpdateTriggers) > 0
	}
	if s.settings.RowByRow && root.table.NoRollback {
		s.settings.Commit = CommitRow
	}
	if s.settings.RowByRow && orderMatters {
		s.settings.BatchSize = 1
	}
	s.keepsOrder = orderMatters || !s.match.IsEquality() || s.settings.Commit == CommitRow
	s.attributesKeys = s.wantsOutcomes || !s.match.IsUnique()
	readsRows := s.settings.Undo || s.attributesKeys
	readsChildren := slices.ContainsFunc(root.children, func(l *link) bool {
		return l.effect != Blocks || l.checksBlock() || l.child == root && root.identity != nil
	})
	s.readsFirst = readsChildren || root.uncovered != nil || root.members != nil || s.graph.update != nil || s.settings.ArchiveTo != "" ||
		readsRows && (!traits.Returning || root.table.NoRollback)
	if s.cannotLock() && (s.readsFirst || !s.match.IsUnique()) || len(s.watched)+len(s.watchedInUndo) > 0 {
		s.mode = db.Snapshot
	}

	s.readsFirst = s.readsFirst || traits.OnlySelectTimesOut
	s.maxRows = min(maxRows, cmp.Or(traits.MaxLockedRows, maxRows))
	s.targetTime = targetTime
	if !s.settings.isThrottled() {
		s.targetTime = max(targetTime, traits.LeastTransaction)
	}

	s.triggered = len(s.triggers()) > 0
	switch traits.Counting {
	case db.CountsNothing:
	case db.CountsByTable: // with neither triggers nor children, the statements' own counts are the whole story
		s.checksCounts = s.triggered || len(s.sections) > 1 || s.mode == db.Snapshot
	default:
		mayFireHidden := func(n *node) bool { return (n.deleted || n.isUpdatedDirectly()) && n.table.HiddenTriggers }
		s.checksCounts = s.triggered || s.settings.Undo && s.anyNode(mayFireHidden)
	}
	s.checksCounts = s.checksCounts && !root.table.NoRollback && !root.table.IsView
}

// triggers names those that the delete may fire.
func (s *strategy) triggers() (names []string) {
	for _, n := range s.graph.nodes {
		if n.deleted {
			names = append(names, n.table.DeleteTriggers...)
		}
		if n.isUpdated() {
			names = append(names, n.table.UpdateTriggers...)
		}
	}
	if s.archiveTable.isLocal() {
		names = append(names, s.archiveTable.table.InsertTriggers...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *strategy) cannotLock() bool {
	return s.anyNode(func(n *node) bool { return n.table.NoLocking && n.changes() })
}

func (s *strategy) keptInHistory() (labels []string) {
	for _, n := range s.graph.nodes {
		if (n.deleted || n.has(Updates)) && n.table.KeepsHistory {
			labels = append(labels, n.label)
		}
	}
	return labels
}

// mayChange reports whether the delete may remove or update rows of a table.
func (s *strategy) mayChange(table *db.Table) bool {
	return s.triggered || s.archiveTable != nil || table.IsView || s.match.Table.IsView || s.graph.changes(table)
}

// withoutChildren returns a strategy that counts only the rows of the target table.
func (s *strategy) withoutChildren() *strategy {
	root := *s.graph.root
	bare := *s
	root.children = nil
	root.parents = nil
	bare.graph = &graph{root: &root, nodes: []*node{&root}, update: s.graph.update}
	return &bare
}

// tables returns all that the strategy was made from.
func (s *strategy) tables() (tables []*db.Table) {
	for _, n := range s.graph.nodes {
		for _, m := range n.members {
			tables = append(tables, m.table)
		}
		tables = append(tables, n.table)
	}
	if s.archiveTable.isLocal() {
		tables = append(tables, s.archiveTable.table)
	}
	for _, w := range s.watched {
		tables = append(tables, w.table)
	}
	for _, table := range s.watchedInUndo {
		tables = append(tables, table)
	}
	return tables
}

// checkSchema returns a *staleError if a table is no longer as it was read.
func (s *strategy) checkSchema(ctx context.Context, conn *db.Conn) error {
	tables := s.tables()
	names := make([]db.TableName, len(tables))
	for i, table := range tables {
		names[i] = table.TableName
	}
	versions, err := conn.Versions(ctx, names)
	if err != nil {
		return err
	}
	for i, table := range tables {
		if versions[i] != table.Version {
			return &staleError{reason: "the schema of " + s.graph.label(table.TableName) + " has changed"}
		}
	}
	return nil
}

// staleError means that the strategy is out of date. The transaction is rolled back, and the next strategy also watches
// the tables in watch.
type staleError struct {
	reason string
	watch  watchList
}

func (e *staleError) Error() string { return e.reason }

// reload returns the strategy for the schema as it is now. The keys were converted for the old one, so their columns
// must still be the same.
func (s *strategy) reload(ctx context.Context, conn, archiveConn *db.Conn, setup *Setup, cause *staleError) (*strategy, error) {
	reloaded, err := newStrategy(ctx, conn, archiveConn, setup, s.watchList.with(cause.watch))
	if err != nil && cause.watch.inDelete == nil && cause.watch.inUndo == nil {
		return nil, fmt.Errorf("%s: %w", cause.reason, err)
	} else if err != nil {
		return nil, err
	}
	for i, term := range reloaded.match.Terms {
		was := s.match.Terms[i].Column
		now := term.Column
		if now.Kind != was.Kind || now.Scale != was.Scale || now.Kind == db.KindOther && now.Type != was.Type {
			return nil, refusef("the key column %s of %s was %s, and is now %s, so the keys may mean other rows; start the delete again",
				was.Name, setup.Table.Name, was.Type, now.Type)
		}
	}
	return reloaded, reloaded.refuseHiddenKeys()
}
