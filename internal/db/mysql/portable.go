package mysql

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/go-sql-driver/mysql"

	"gooseneck/internal/db"
	"gooseneck/internal/db/portable"
)

// connectPortably lets the dialect of SQL Server and Oracle be tried on a server that is at hand.
func connectPortably(ctx context.Context, config *mysql.Config, settings db.Config) (db.Dialect, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	const table = " WHERE table_schema = ? AND table_name = ?"
	native := &session{traits: db.Traits{Syntax: defaultSyntax}}
	flavour := &portable.Flavour{
		Traits: db.Traits{
			Server: "MariaDB (portable)", Syntax: defaultSyntax, Quote: "`", Lock: " FOR UPDATE", NoTable: " FROM dual",
			ReturnKey: " RETURNING {}", NextValue: nextValue, Savepoints: savepoints,
		},
		Setup: []string{"SET sql_mode = replace(@@sql_mode, 'NO_BACKSLASH_ESCAPES', '')"}, ReadOnly: true,
		LockWait: func(wait time.Duration) string {
			return fmt.Sprint("SET innodb_lock_wait_timeout = ", math.Ceil(wait.Seconds()))
		},
		Describing: [2]string{"SET sql_select_limit = 0", "SET sql_select_limit = DEFAULT"},

		Database: "SELECT database()",
		Tables:   "SELECT table_schema, table_name FROM information_schema.tables WHERE table_schema = coalesce(?, database()) ORDER BY 2",
		Columns: "SELECT column_name, data_type, numeric_precision, numeric_scale, is_nullable = 'YES', extra LIKE '%auto_increment%' " +
			"FROM information_schema.columns" + table + " ORDER BY ordinal_position",
		Indexes:  "SELECT index_name, column_name, NOT non_unique, index_name = 'PRIMARY' FROM information_schema.statistics" + table + " ORDER BY 1, seq_in_index",
		Triggers: "SELECT trigger_name, event_manipulation FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ?",

		Kinds: portable.Kinds(map[db.Kind]string{
			db.KindText: "char,varchar,tinytext,text,mediumtext,longtext,enum,set", db.KindInteger: "tinyint,smallint,mediumint,int,bigint,year",
			db.KindDecimal: "decimal", db.KindFloat: "double", db.KindFloat32: "float", db.KindBoolean: "boolean", db.KindUUID: "uuid",
			db.KindDate: "date", db.KindTime: "time", db.KindTimestamp: "datetime,timestamp",
			db.KindBinary: "binary,varbinary,tinyblob,blob,mediumblob,longblob",
		}),
		Literal:  func(c *db.Column, cell string) string { return native.Literals(nil, c, cell)[0] },
		Classify: func(err error) error { return wrapError(context.Background(), err) },
	}
	return flavour.Open(ctx, connector, settings)
}
