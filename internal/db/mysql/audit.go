package mysql

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gooseneck/internal/db"
)

func (s *session) Identify(ctx context.Context) (db.Server, error) {
	system := "@@server_uuid"
	if s.isMariaDB { // it has no id of its own
		system = "concat(" + serverName + ", ':', @@datadir)"
	}
	scope := "@@session."
	if s.config.ReadOnly { // the session is read-only by our own doing, and a real run's would not be
		scope = "@@global."
	}
	sessionIsReadOnly := scope + "tx_read_only"
	if !s.isMariaDB && s.version.atLeast(8) {
		sessionIsReadOnly = scope + "transaction_read_only"
	}
	rows, err := db.Texts(ctx, s, "SELECT "+system+", "+serverName+", current_user(), "+
		"CASE WHEN concat(@@read_only) NOT IN ('0', 'OFF') THEN 'read_only is on' "+
		"WHEN "+sessionIsReadOnly+" THEN 'transaction_read_only is on' END")
	if err != nil {
		return db.Server{}, err
	}
	facts := rows[0]
	at := strings.LastIndex(facts[2], "@")
	user := s.traits.Syntax.Quote(facts[2][:max(at, 0)]) + "@" + s.traits.Syntax.Quote(facts[2][at+1:])
	return db.Server{System: facts[0], Database: s.traits.Database, Instance: facts[1], User: user, ReadOnly: facts[3]}, nil
}

// nextNumber is the one part of a table's definition that inserts change.
var nextNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` AUTO_INCREMENT=\d+`) })

// Versions gives each table's definition, its triggers, and the foreign keys that refer to it.
func (s *session) Versions(ctx context.Context, tables []db.TableName) ([]string, error) {
	keys, err := s.referringKeys(ctx, tables)
	if err != nil {
		return nil, err
	}
	versions := make([]string, len(tables))
	for i, t := range tables {
		definition, err := s.definition(ctx, t)
		if err != nil {
			return nil, err
		}
		triggers, err := s.triggers(ctx, t)
		if err != nil {
			return nil, err
		}
		versions[i] = fmt.Sprint(nextNumber().ReplaceAllString(definition, ""), triggers, keys[foldedName(t)])
	}
	return versions, nil
}

// definition is empty for a table that is gone, or that the user may not see.
func (s *session) definition(ctx context.Context, t db.TableName) (string, error) {
	rows, err := db.Texts(ctx, s, "SHOW CREATE TABLE "+s.traits.QuoteName(t.Schema, t.Name))
	switch {
	case err == nil:
		return rows[0][1], nil
	case db.ClassOf(err) == db.Fatal && ctx.Err() == nil:
		return "", nil
	}
	return "", err
}

// triggers gives the name, event and body of each trigger that the user may see.
func (s *session) triggers(ctx context.Context, t db.TableName) ([][]string, error) {
	return db.Texts(ctx, s, `SELECT trigger_name, event_manipulation, action_statement FROM information_schema.triggers
		WHERE event_object_schema = ? AND event_object_table = ? ORDER BY 1`, t.Schema, t.Name)
}

// foldedName spells a table as InnoDB's dictionary does, if its name is plain, and in lower case.
func foldedName(t db.TableName) string { return strings.ToLower(t.Schema + "/" + t.Name) }

// referringKeys lists the foreign keys that refer to each table, by its foldedName.
func (s *session) referringKeys(ctx context.Context, tables []db.TableName) (map[string][]string, error) {
	keys := map[string][]string{}
	var unlisted []string
	for _, t := range tables {
		children, listed, err := s.childrenInDictionary(ctx, t)
		if err != nil {
			return nil, err
		}
		keys[foldedName(t)] = children
		if !listed {
			unlisted = append(unlisted, s.traits.Syntax.Quote(t.Name))
		}
	}
	if unlisted == nil {
		return keys, nil
	}
	rows, err := db.Texts(ctx, s, `SELECT referenced_table_schema, referenced_table_name, table_schema, table_name, constraint_name
		FROM information_schema.key_column_usage WHERE `+inUserSchemas+` AND referenced_table_name IN (`+strings.Join(unlisted, ", ")+`)
		ORDER BY 3, 4, 5`)
	for _, row := range rows {
		parent := foldedName(db.TableName{Schema: row[0], Name: row[1]})
		keys[parent] = append(keys[parent], strings.Join(row[2:], "/"))
	}
	return keys, err
}

// childrenInDictionary gives the child table of each foreign key that refers to t, from InnoDB's own dictionary. That is
// far quicker than the catalogue and hides nothing, but it needs the PROCESS privilege and encodes unusual names.
func (s *session) childrenInDictionary(ctx context.Context, t db.TableName) (children []string, listed bool, _ error) {
	isPlain := strings.Trim(foldedName(t), "abcdefghijklmnopqrstuvwxyz0123456789_") == "/"
	if s.dictionaryDenied || !isPlain {
		return nil, false, nil
	}
	dictionary := "innodb_sys_foreign"
	if !s.isMariaDB && s.version.atLeast(8) {
		dictionary = "innodb_foreign"
	}
	rows, err := db.Texts(ctx, s, "SELECT for_name FROM information_schema."+dictionary+
		" WHERE CAST(ref_name AS BINARY) IN (?, IF(@@lower_case_table_names, ?, '')) ORDER BY 1", t.Schema+"/"+t.Name, foldedName(t))
	if err != nil && db.ClassOf(err) == db.Fatal && ctx.Err() == nil {
		s.dictionaryDenied = true
		return nil, false, nil
	}
	return db.Pluck(rows, 0), true, err
}

// CountChanges goes by the calls that the server has made to its storage engines.
func (s *session) CountChanges(ctx context.Context, work func() error) (db.ChangeCounts, error) {
	return db.CountAround(func() (db.ChangeCounts, error) {
		rows, err := db.Texts(ctx, s, `SHOW SESSION STATUS WHERE variable_name IN ('Handler_delete', 'Handler_update',
			'Com_insert', 'Com_insert_select', 'Com_replace', 'Com_replace_select', 'Com_update', 'Com_update_multi')`)
		var count db.ChangeCount
		for _, row := range rows {
			n, _ := strconv.ParseInt(row[1], 10, 64) // the server gives a number
			switch row[0] {
			case "Handler_delete":
				count.Deleted = n
			case "Handler_update":
				count.Updated = n
			default:
				count.Writes += n
			}
		}
		return db.ChangeCounts{{}: count}, err
	}, work)
}

func (s *session) RollbackWasPartial(ctx context.Context) bool {
	const notCompleteRollback = "1196"
	warnings, _ := db.Texts(ctx, s, "SHOW WARNINGS") // a lost connection shows at the next statement
	return slices.Contains(db.Pluck(warnings, 1), notCompleteRollback)
}

func (*session) MayOverride(_ context.Context, override db.Override) (bool, error) {
	return override != db.SkipTriggers, nil
}

func (s *session) Override(ctx context.Context, override db.Override, work func() error) error {
	modes := "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES"
	if !s.traits.Syntax.DoubleQuoted { // conditions from the catalogue are quoted for this mode
		modes += ",ANSI_QUOTES"
	}
	switch {
	case override == db.AcceptAnyCell:
		return s.withVariables(ctx, []string{"time_zone", "sql_mode"}, []string{"+00:00", modes}, work)
	case override == db.AcceptFittingCell:
		return s.withVariables(ctx, []string{"time_zone", "sql_mode"}, []string{"+00:00", modes + ",STRICT_ALL_TABLES"}, work)
	case override == db.SkipConstraints && s.isMariaDB:
		return s.withVariables(ctx, []string{"foreign_key_checks", "check_constraint_checks"}, []string{"0", "0"}, work)
	case override == db.SkipConstraints:
		return s.withVariables(ctx, []string{"foreign_key_checks"}, []string{"0"}, work)
	}
	return work()
}

// withVariables gives session variables other values while work runs.
func (s *session) withVariables(ctx context.Context, names, values []string, work func() error) error {
	set := func(values []string) error {
		assignments := slices.Clone(names)
		for i, value := range values {
			if !db.IsNumber(value) || names[i] == "time_zone" {
				value = s.traits.Syntax.Quote(value)
			}
			assignments[i] += " = " + value
		}
		return s.execute(ctx, "SET "+strings.Join(assignments, ", "))
	}
	old, err := db.Texts(ctx, s, "SELECT @@"+strings.Join(names, ", @@"))
	if err != nil {
		return err
	}
	if err := set(values); err != nil {
		return err
	}
	err = work()
	return cmp.Or(err, set(old[0]))
}
