package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/db"
)

// A pooler such as PgBouncer may give each transaction another server session, which other clients use too. So through
// a pooler every transaction makes the settings for itself alone. With a session of our own they are made once.

// setting is a server parameter, and the SQL for its value.
type setting struct{ name, value string }

// textSettings make every value's text read back as the same value, in any session.
var textSettings = []setting{
	{"DateStyle", "'ISO'"}, {"IntervalStyle", "'postgres'"}, {"extra_float_digits", "'3'"}, {"bytea_output", "'hex'"},
}

// purgeSettings are those that a delete and its undo depend on.
var purgeSettings = []setting{
	{"array_nulls", "'on'"}, {"xmloption", "'content'"}, {"quote_all_identifiers", "'off'"}, {"row_security", "'on'"},
	// A journal calls a transaction committed once the server has, so the server must not be able to lose it.
	{"synchronous_commit", "coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'local')"},
}

// settingsSQL gives a query that makes the settings. Its one column is the SQL condition local.
func settingsSQL(settings []setting, local string) string {
	sql := "SELECT " + local
	for _, s := range settings {
		sql += fmt.Sprintf(", set_config('%s', %s, %s)", s.name, s.value, local)
	}
	return sql
}

// start makes the text settings, and finds out whether there is a pooler: it gives a process id of its own making.
func (s *session) start(ctx context.Context) error {
	isPooled := fmt.Sprint("pg_backend_pid() <> ", s.conn.PID())
	apply := func(settings ...setting) error {
		rows, err := db.Texts(ctx, s, settingsSQL(settings, isPooled))
		if err == nil {
			s.pooled = rows[0][0] == "t"
			s.textSettings = append(s.textSettings, settings...)
		}
		return err
	}
	err := apply(textSettings...)
	if err == nil || db.ClassOf(err) == db.Lost || ctx.Err() != nil {
		return err
	}
	// A server such as Redshift lacks some of them, and has only one way to write those values.
	for _, one := range slices.Concat([]setting{{"extra_float_digits", "'2'"}}, textSettings) {
		if err := apply(one); db.ClassOf(err) == db.Lost || ctx.Err() != nil {
			return err
		}
	}
	return nil
}

func (s *session) Tune(ctx context.Context, tuning db.Tuning) error {
	if tuning == (db.Tuning{}) {
		return nil
	}
	s.tuning = tuning
	_, err := s.Run(ctx, s.currentSettings(), nil, nil)
	return err
}

// currentSettings gives the query that makes all the settings which the session needs.
func (s *session) currentSettings() string {
	settings := slices.Clone(s.textSettings)
	if s.readOnly && s.pooled {
		settings = append(settings, setting{"transaction_read_only", "'on'"})
	} else if s.readOnly {
		settings = append(settings, setting{"default_transaction_read_only", "'on'"})
	}
	if s.tuning.Purging {
		settings = append(settings, purgeSettings...)
	}
	if s.tuning.Purging && s.conn.ParameterStatus("is_superuser") == "on" {
		settings = append(settings, setting{"track_counts", "'on'"})
	}
	if wait := s.tuning.LockWait; wait > 0 {
		settings = append(settings, setting{"lock_timeout", fmt.Sprintf("'%d'", max(1, wait.Milliseconds()))})
	}
	return settingsSQL(settings, fmt.Sprint(s.pooled))
}

// lacksSettings reports whether the next statement has to bring the settings with it.
func (s *session) lacksSettings() bool {
	if s.conn.TxStatus() == 'I' {
		s.begun = false
	}
	return s.pooled && !s.begun
}

// needsOwnTransaction reports whether a statement may refuse to share its transaction, as VACUUM does. Such statements are
// among those that neither read nor write values.
func (s *session) needsOwnTransaction(sql string) bool {
	verb := strings.ToUpper(s.Traits().Syntax.Verb(sql))
	return !slices.Contains([]string{"SELECT", "WITH", "TABLE", "VALUES", "INSERT", "UPDATE", "DELETE", "MERGE", "FETCH", ""}, verb)
}
