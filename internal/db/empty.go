package db

import "context"

// Truncation is what TRUNCATE does in a database.
type Truncation int

// The kinds of TRUNCATE.
const (
	NoTruncate        Truncation = iota
	TruncateCommits              // it commits the open transaction
	TruncateRollsBack            // it is part of the transaction, and locks readers out until that ends
)

// Emptying says what the caller of Conn.Empty needs.
type Emptying int

// The needs.
const (
	// EmptyOutsideTransaction is for a connection with no open transaction.
	EmptyOutsideTransaction Emptying = iota
	// EmptyAndGoOn may commit the open transaction, and then begins another.
	EmptyAndGoOn
	// EmptyRevocably leaves the rows to come back if the open transaction is rolled back.
	EmptyRevocably
	// EmptyBesideReaders is EmptyRevocably, and also lets other connections read the table meanwhile.
	EmptyBesideReaders
)

// Empty removes all rows of a table, whose name is SQL. It uses TRUNCATE where that meets the need, and otherwise DELETE.
func (c *Conn) Empty(ctx context.Context, table string, need Emptying) error {
	truncation := c.Traits().Truncation
	if truncation == NoTruncate || need == EmptyBesideReaders || need == EmptyRevocably && truncation == TruncateCommits {
		_, err := c.Exec(ctx, "DELETE FROM "+table)
		return err
	}
	if _, err := c.Exec(ctx, "TRUNCATE TABLE "+table); err != nil {
		return err
	}
	if need == EmptyAndGoOn && truncation == TruncateCommits {
		return c.CommitAndBegin(ctx)
	}
	return nil
}
