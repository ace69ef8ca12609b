package purge

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// Settings say how to delete. They are both the Delete step's settings and what a run stores in order to be resumed.
type Settings struct {
	Keys      []Key  `json:"keys" doc:"The columns to compare, each with a field. The default is the table's primary key, with fields of the same names."`
	Where     string `json:"where,omitempty" role:"sql" doc:"A condition that rows must also satisfy. A key with no such row is counted as spared. In a step with no input and no keys, it selects the rows by itself."`
	Commit    Commit `json:"commit" default:"auto" doc:"When to commit: row, a number of keys, all (one transaction), or auto (about four times a second)."`
	BatchSize int    `json:"batch_size,omitempty" setting:"advanced" doc:"The most keys in one statement. The default suits the database."`
	MaxErrors *int64 `json:"max_errors,omitempty" doc:"How many rejected keys to tolerate. The default is none, or any number if the step has an error hop."`
	MaxRows   *int64 `json:"max_rows,omitempty" doc:"Refuses to delete anything if more of the table's rows than this would go."`
	Cascade   bool   `json:"cascade,omitempty" doc:"Also deletes the rows that refer to these and would block them, through all levels."`
	Undo      bool   `json:"undo" default:"true" doc:"Archives every row before it goes, so that an undo can put it back. Turn it off to erase."`

	Match        Matching           `json:"match,omitempty" default:"exact" doc:"How keys are compared with text columns. loose ignores case, and blanks at both ends."`
	MaxNotFound  *int64             `json:"max_not_found,omitempty" doc:"Refuses to delete anything if more keys than this match no row."`
	MaxTotalRows *int64             `json:"max_total_rows,omitempty" doc:"Refuses to delete anything if more rows than this would be deleted or updated, in all tables together."`
	Set          map[string]*string `json:"set,omitempty" setting:"advanced" role:"column" doc:"Updates the rows in place of deleting them: the new value of each column, which may be null. See [anonymising](deleting.md#anonymising)."`
	ArchiveTo    string             `json:"archive_to,omitempty" role:"table" doc:"A table to which the deleted rows are copied, in the same transaction or in the database of archive_db. Or a .csv or .jsonl file, or a .parquet folder, to which they are added."`
	RunTime      time.Duration      `json:"run_time,omitempty" doc:"Stops cleanly after this long. The keys that are left have the outcome not reached."`
	Note         string             `json:"note,omitempty" doc:"A text for the receipt, such as the number of an erasure request. It also asks for a check afterwards that no row remains."`
	// Relations holds the rules. The Delete step reads them from its setting rules, which may name a file.
	Relations []Rule `json:"rules,omitempty" setting:"-"`

	KeepFor *record.Age `json:"keep_for,omitempty" doc:"How long to keep the run and its undo archive after it has finished, such as 30d. The default is until it is pruned."`

	AcceptLoss bool `json:"accept_loss,omitempty" setting:"advanced" doc:"Goes ahead with undo although it could not put everything back, as when a trigger deletes rows that cannot be archived. What triggers change is then counted, but not archived."`

	HideKeys bool `json:"hide_keys,omitempty" setting:"advanced" doc:"Keeps the values of keys and rows out of messages and reasons, as is always done without undo."`

	Rate          float64 `json:"rate,omitempty" doc:"The most rows to delete in a second."`
	ThrottleQuery string  `json:"throttle_query,omitempty" setting:"advanced" role:"sql" doc:"A query that gives one number, such as a replica's lag. The delete waits while that is above throttle_above."`
	ThrottleAbove float64 `json:"throttle_above,omitempty" setting:"advanced" doc:"The highest answer of throttle_query at which the delete goes on."`
	PauseFile     string  `json:"pause_file,omitempty" setting:"advanced" role:"file" doc:"The delete waits while this file exists."`

	LockWait    time.Duration `json:"lock_wait" setting:"advanced" default:"3s" doc:"How long to wait for a lock before the transaction is rolled back and tried again."`
	Retries     int           `json:"retries" setting:"advanced" default:"8" doc:"How often to try a transaction again after a deadlock, a lock timeout or a lost connection."`
	Connections int           `json:"connections" setting:"advanced" default:"2" doc:"How many connections may delete at once, where the order is free."`
	RowByRow    bool          `json:"row_by_row,omitempty" setting:"advanced" doc:"Acts as one statement for each key would, as in Kettle, where that can differ: with delete triggers, in a table that refers to itself, and in one that cannot roll back."`
}

// Key compares one column with the incoming rows.
type Key struct {
	Column    string       `json:"column" setting:"required,short" doc:"The table's column."`
	Field     string       `json:"field,omitempty" role:"field" doc:"The field to compare it with. The default is the one named like the column."`
	Condition db.Condition `json:"condition" default:"=" doc:"How to compare; the column is on the left."`
	To        string       `json:"to,omitempty" role:"field" doc:"For between, the field that holds the upper end."`
}

// Fields returns the fields that the key reads.
func (k Key) Fields() []string {
	if k.Field == "" {
		k.Field = k.Column
	}
	return []string{k.Field, k.To}[:k.Condition.Values()]
}

// Commit is how many keys a transaction takes, or one of the constants.
type Commit int

// The modes of committing.
const (
	CommitAuto Commit = 0
	CommitRow  Commit = 1
	CommitAll  Commit = -1
)

var commitNames = map[Commit]string{CommitAuto: "auto", CommitRow: "row", CommitAll: "all"}

// MarshalText gives the mode's name, or the number.
func (c Commit) MarshalText() ([]byte, error) {
	if name, ok := commitNames[c]; ok {
		return []byte(name), nil
	}
	return strconv.AppendInt(nil, int64(c), 10), nil
}

// UnmarshalText reads a mode or a number. As in Kettle, 0 is row.
func (c *Commit) UnmarshalText(text []byte) error {
	given := strings.ToLower(strings.TrimSpace(string(text)))
	for mode, name := range commitNames {
		if given == name {
			*c = mode
			return nil
		}
	}
	n, err := strconv.Atoi(given)
	if err != nil {
		return fmt.Errorf("%s is none of row, all, auto and a number of keys", value.Quote(given))
	}
	*c = max(Commit(n), CommitRow)
	return nil
}

const maxConnections = 32

// Check finds what is wrong with the settings without looking at a database.
func (s *Settings) Check(pooled bool) error {
	for _, key := range s.Keys {
		if (key.Condition == db.Between) != (key.To != "") {
			return fmt.Errorf("key %s: the condition between, and no other, takes a second field in to", key.Column)
		}
	}
	isNegative := func(limit *int64) bool { return limit != nil && *limit < 0 }
	switch {
	case s.RunTime < 0:
		return errors.New("run_time cannot be negative")
	case s.RunTime > 0 && (pooled || s.Commit == CommitAll):
		return errors.New("run_time stops between transactions, and this delete has only one; commit more often, or leave it out")
	case len(s.Set) > 0 && s.ArchiveTo != "":
		return errors.New("set deletes nothing, so there is nothing for archive_to to take; leave one of them out")
	case len(s.Set) > 0 && s.Cascade:
		return errors.New("set deletes nothing, so there is nothing to cascade to; leave one of them out")
	case isNegative(s.MaxTotalRows), isNegative(s.MaxNotFound):
		return errors.New("max_total_rows and max_not_found cannot be negative")
	case s.BatchSize < 0, s.Retries < 0, !(s.Rate >= 0), isNegative(s.MaxErrors), isNegative(s.MaxRows):
		return errors.New("batch_size, retries, rate, max_errors and max_rows cannot be negative")
	case s.Connections < 1 || s.Connections > maxConnections:
		return fmt.Errorf("connections must be from 1 to %d", maxConnections)
	case s.LockWait <= 0:
		return errors.New("lock_wait must be more than zero")
	case s.isThrottled() && (pooled || s.Commit == CommitAll):
		return errors.New("a rate, throttle or pause file would make the one transaction hold its locks for longer; commit more often, " +
			"or leave it out")
	}
	return nil
}

// isThrottled reports whether the delete may have to wait between its transactions.
func (s *Settings) isThrottled() bool {
	return s.Rate > 0 || s.ThrottleQuery != "" || s.PauseFile != ""
}

// needsExactUndo reports whether undo must be able to put back all that the delete changes.
func (s *Settings) needsExactUndo() bool { return s.Undo && !s.AcceptLoss }

// isErasure reports whether the rows are meant to leave no copy. A Kettle file has undo off without meaning that.
func (s *Settings) isErasure() bool { return !s.Undo && !s.RowByRow }

// hidesKeys reports whether messages must quote no key and no row.
func (s *Settings) hidesKeys() bool { return !s.Undo || s.HideKeys }

// describeRejection returns the message for a key that the database has refused. Some of its messages quote the key.
func (s *strategy) describeRejection(conn *db.Conn, key db.Key, err error) string {
	message := s.settings.redactRowValues(err).Error()
	if !s.settings.hidesKeys() || s.settings.RowByRow {
		return message
	}
	for _, cell := range key {
		message = maskValue(message, conn.Display(&db.Column{}, []byte(cell)))
	}
	return message
}

// redactRowValues takes the values of rows out of a database's error if keys are hidden, since an erasure must not log them.
func (s *Settings) redactRowValues(err error) error {
	if e, ok := errors.AsType[*db.Error](err); ok && s.hidesKeys() && (e.Detail != "" || e.ValueQuote != "") {
		return e.WithoutValues()
	}
	return err
}

// Refusal is the error of a guard. The delete or undo that it refuses has changed nothing.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

func refusef(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

// refuseLoss refuses a delete that could not be undone completely.
func refuseLoss(format string, args ...any) error {
	return refusef("deleting could not be undone: %s\nto go ahead all the same, "+
		"accept the loss (--accept-loss) or turn undo off (--no-undo)",
		fmt.Sprintf(format, args...))
}

func is[T error](err error) bool {
	_, found := errors.AsType[T](err)
	return found
}
