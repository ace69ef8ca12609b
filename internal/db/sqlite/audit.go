package sqlite

import (
	"cmp"
	"context"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"gooseneck/internal/db"
)

// Identify has little to tell, since a file is known by its path alone.
func (s *session) Identify(context.Context) (server db.Server, _ error) {
	if s.isReadOnly("main") {
		server.ReadOnly = "the file is open only for reading"
	}
	return server, nil
}

// Versions gives one for the whole file.
func (s *session) Versions(ctx context.Context, tables []db.TableName) ([]string, error) {
	versions := make([]string, len(tables))
	bySchema := map[string]string{}
	for i, t := range tables {
		if bySchema[t.Schema] == "" {
			rows, err := s.texts(ctx, "PRAGMA "+s.traits.QuoteName(cmp.Or(t.Schema, "main"))+".schema_version")
			if err != nil {
				return nil, err
			}
			bySchema[t.Schema] = rows[0][0]
		}
		versions[i] = bySchema[t.Schema]
	}
	return versions, nil
}

// listen calls the listener before each change to a row, while work runs.
func (s *session) listen(listener func(*sqlite3.PreUpdateData), work func() error) error {
	s.listeners = append(s.listeners, listener)
	s.conn.PreUpdateHook(func(change sqlite3.PreUpdateData) {
		for _, listener := range s.listeners {
			listener(&change)
		}
	})
	err := work()
	s.listeners = s.listeners[:len(s.listeners)-1]
	if len(s.listeners) == 0 {
		s.conn.PreUpdateHook(nil)
	}
	return err
}

func tableOf(change *sqlite3.PreUpdateData) db.TableName {
	if change.Schema == "main" {
		return db.TableName{Name: change.Table}
	}
	return db.TableName{Schema: change.Schema, Name: change.Table}
}

func (s *session) CountChanges(ctx context.Context, work func() error) (db.ChangeCounts, error) {
	counts := db.ChangeCounts{}
	err := s.listen(func(change *sqlite3.PreUpdateData) {
		name := tableOf(change)
		count := counts[name]
		count.Root = name
		switch change.Op {
		case sqlite3.AUTH_INSERT:
			count.Inserted++
		case sqlite3.AUTH_UPDATE:
			count.Updated++
		default:
			count.Deleted++
		}
		counts[name] = count
	}, work)
	if err != nil {
		return nil, err
	}
	return counts, s.foldShadowTables(ctx, counts)
}

// foldShadowTables replaces the counts of the tables in which a virtual table keeps its data by one for that table.
func (s *session) foldShadowTables(ctx context.Context, counts db.ChangeCounts) error {
	for name, count := range counts {
		at := strings.LastIndex(name.Name, "_")
		if at < 0 || count.Virtual {
			continue
		}
		rows, err := s.texts(ctx, "SELECT 1 FROM pragma_table_list(?) WHERE schema = ? AND type = 'shadow'", name.Name,
			cmp.Or(name.Schema, "main"))
		if err != nil {
			return err
		}
		if rows == nil {
			continue
		}
		delete(counts, name)
		// These have one row for each of the virtual table's.
		if suffix := name.Name[at:]; suffix == "_docsize" || suffix == "_content" || suffix == "_rowid" {
			name.Name = name.Name[:at]
			if !counts[name].OwnsCells {
				counts[name] = db.ChangeCount{
					Inserted: count.Inserted, Deleted: count.Deleted, Root: name, Virtual: true, OwnsCells: suffix != "_docsize",
				}
			}
		}
	}
	return nil
}

// MayOverride allows all: the engine is in this process.
func (*session) MayOverride(context.Context, db.Override) (bool, error) { return true, nil }

func (s *session) Override(ctx context.Context, override db.Override, work func() error) error {
	switch override {
	case db.DeferConstraints:
		return s.withPragma("defer_foreign_keys", func() error {
			if err := work(); err != nil {
				return err
			}
			return s.CheckDeferred(ctx)
		})
	case db.SkipConstraints:
		return s.withPragma("ignore_check_constraints", func() error { return s.withoutFeature(sqlite3.DBCONFIG_ENABLE_FKEY, work) })
	case db.SkipTriggers:
		return s.withoutFeature(sqlite3.DBCONFIG_ENABLE_TRIGGER, work)
	}
	return work()
}

func (s *session) withPragma(name string, work func() error) error {
	if err := s.conn.Exec("PRAGMA " + name + " = on"); err != nil {
		return err
	}
	err := work()
	return cmp.Or(err, s.conn.Exec("PRAGMA "+name+" = off"))
}

// withoutFeature switches a feature off by the C interface, which unlike a pragma works inside a transaction.
func (s *session) withoutFeature(feature sqlite3.DBConfig, work func() error) error {
	was, err := s.conn.Config(feature)
	if err != nil {
		return err
	}
	if _, err := s.conn.Config(feature, false); err != nil {
		return err
	}
	failure := work()
	_, err = s.conn.Config(feature, was)
	return cmp.Or(failure, err)
}
