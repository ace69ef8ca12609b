package mysql

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/db"
)

func (s *session) FindHazards(ctx context.Context, t *db.Table) error {
	for i := range t.Columns {
		s.readWithoutLoss(&t.Columns[i])
	}
	readable, err := s.May(ctx, t, db.MaySelect)
	if err != nil {
		return err
	}
	t.Unreadable = !readable
	finders := []func(context.Context, *db.Table) error{s.findConstraints, s.findHiddenKeys, s.findHiddenTriggers, s.findEscapes}
	for _, find := range finders {
		if err := find(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// findConstraints lists every constraint that a session can switch off. The catalogue does not say whether some session
// has done so, and left rows that break it.
func (s *session) findConstraints(ctx context.Context, t *db.Table) error {
	rows, err := db.Texts(ctx, s,
		`SELECT constraint_name, referenced_table_schema, referenced_table_name, column_name, referenced_column_name
		FROM information_schema.key_column_usage WHERE table_schema = ? AND table_name = ? AND referenced_table_name IS NOT NULL
		ORDER BY constraint_name, ordinal_position`, t.Schema, t.Name)
	if err != nil {
		return err
	}
	for _, key := range db.Groups(rows, 1) {
		parent := db.TableName{Schema: key[0][1], Name: key[0][2]}
		broken := db.OrphanedByEquality(s.traits, t.Name, db.Pluck(key, 3), parent, db.Pluck(key, 4))
		// The parent may be gone, or be hidden from this user. Only trying can then tell whether a row would go back.
		_, err := s.Run(ctx, "SELECT 1 FROM "+t.SQL+" WHERE "+broken+" LIMIT 0", nil, nil)
		switch {
		case err == nil:
			t.Constraints = append(t.Constraints, db.Constraint{Name: key[0][0], Broken: broken, Skippable: true})
		case db.ClassOf(err) == db.Lost || ctx.Err() != nil:
			return err
		default:
			t.AnyUnvalidated = true
		}
	}
	if !s.isMariaDB {
		return nil
	}
	definition, err := s.definition(ctx, t.TableName)
	for _, check := range db.SkippableChecks(s.traits.Syntax, definition) {
		if s.traits.Syntax.Backslash || !strings.Contains(check.Broken, `\`) { // a definition always escapes with backslashes
			t.Constraints = append(t.Constraints, check)
		}
	}
	return err
}

// findHiddenKeys notices foreign keys in databases that the user may not see, if the user may read InnoDB's dictionary.
func (s *session) findHiddenKeys(ctx context.Context, t *db.Table) error {
	children, _, err := s.childrenInDictionary(ctx, t.TableName)
	children = slices.DeleteFunc(children, func(child string) bool {
		isShown := func(fk db.ForeignKey) bool { return strings.EqualFold(foldedName(fk.Child), child) }
		isOwn := strings.HasPrefix(child, t.Schema+"/") // see readAccess
		return isOwn || strings.ContainsAny(child, "#@") || slices.ContainsFunc(slices.Concat(t.ReferencedBy, t.Unenforced), isShown)
	})
	if len(children) == 0 || t.HiddenKeys != "" {
		return err
	}
	server, err := s.Identify(ctx)
	schema, name, _ := strings.Cut(children[0], "/")
	t.HiddenKeys = fmt.Sprintf("Table %s.%s refers to %s, and this user may not see it. Rows that its foreign key deletes or clears "+
		"are neither counted nor archived; GRANT SELECT ON %s TO %s; closes the gap.", schema, name, t.Name,
		s.traits.QuoteName(schema, name), server.User)
	return err
}

// findHiddenTriggers takes triggers to be hidden unless the user's own grants, apart from any role's, show otherwise.
func (s *session) findHiddenTriggers(ctx context.Context, t *db.Table) error {
	const mine = ` WHERE privilege_type = 'TRIGGER' AND replace(grantee, '''', '') = current_user()`
	sql := "SELECT 1 FROM information_schema.user_privileges" + mine +
		" UNION ALL SELECT 1 FROM information_schema.schema_privileges" + mine + " AND ? LIKE table_schema" +
		" UNION ALL SELECT 1 FROM information_schema.table_privileges" + mine + " AND table_schema = ? AND table_name = ?"
	rows, err := db.Texts(ctx, s, sql, t.Schema, t.Schema, t.Name)
	t.HiddenTriggers = rows == nil
	return err
}

// findEscapes reads the triggers' text for tables that cannot roll back. What a trigger does there cannot be tried out.
func (s *session) findEscapes(ctx context.Context, t *db.Table) error {
	if !t.Triggered {
		return nil
	}
	triggers, err := s.triggers(ctx, t.TableName)
	if err != nil {
		return err
	}
	tables, err := db.Texts(ctx, s, `SELECT t.table_name FROM information_schema.tables t
		JOIN information_schema.engines e ON e.engine = t.engine WHERE t.table_schema = ? AND e.transactions = 'NO'`, t.Schema)
	if tables == nil || err != nil {
		return err
	}
	bodies, err := db.Texts(ctx, s, `SELECT routine_name, routine_definition FROM information_schema.routines WHERE routine_schema = ?
		UNION ALL SELECT event_object_table, action_statement FROM information_schema.triggers WHERE event_object_schema = ?`,
		t.Schema, t.Schema)
	for _, trigger := range triggers {
		words := s.reachableWords(trigger[2], bodies)
		destroys := words["delete"] || words["update"] || words["replace"]
		for _, table := range tables {
			switch {
			case !words[strings.ToLower(table[0])]:
			case trigger[1] != "DELETE":
				t.InsertEscapes = table[0]
			case destroys:
				t.DeleteEscapes = table[0]
			}
		}
	}
	return err
}

// reachableWords returns the words of some SQL, and of the bodies that it leads to. Each body comes after the name of its
// routine, or of its trigger's table.
func (s *session) reachableWords(sql string, bodies [][]string) map[string]bool {
	words := s.words(sql)
	pending := slices.Clone(bodies)
	for {
		at := slices.IndexFunc(pending, func(body []string) bool { return words[strings.ToLower(body[0])] })
		if at < 0 {
			return words
		}
		maps.Copy(words, s.words(pending[at][1]))
		pending = slices.Delete(pending, at, at+1)
	}
}

// words returns the keywords and names in some SQL, in lower case.
func (s *session) words(sql string) map[string]bool {
	words := map[string]bool{}
	for span := range s.traits.Syntax.Spans(strings.ToLower(sql)) {
		switch span.Kind {
		case sqltext.Name:
			words[strings.Trim(span.Text, "`\"")] = true
		case sqltext.Code:
			for _, word := range strings.FieldsFunc(span.Text, endsWord) {
				words[word] = true
			}
		}
	}
	return words
}

func endsWord(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
