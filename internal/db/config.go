// Package db connects Gooseneck to databases. A [Dialect], in a package of its own, knows one database's protocol, its
// catalogue and how it writes values. A [Conn] builds the statements on sets of rows, once for all dialects.
//
// Values travel as cells. A cell is a value in its dialect's own text, which loses nothing, so that a row that was read
// can be matched or put back exactly.
package db

// Config says how to reach a database.
type Config struct {
	URL      string `setting:"required,short" role:"url" doc:"The database: postgres://, mysql:// (MariaDB too), sqlite:PATH, sqlserver:// or oracle://, or a JDBC URL."`
	User     string `doc:"The user, if the URL names none."`
	Password string `setting:"secret" doc:"The password, if the URL holds none. Take it from a variable, such as ${env:DB_PASSWORD}."`
	Schema   string `setting:"advanced" doc:"The schema of tables for which a step names none."`
	Setup    string `setting:"advanced" role:"message" doc:"SQL to run on every new connection."`

	IgnoreForeignKeys   bool `setting:"advanced" doc:"Leaves SQLite's foreign keys unenforced."`
	ApproximateDecimals bool `setting:"advanced" doc:"Reads decimals of up to 15 digits as Number, not BigNumber, and rounds a Number to its declared decimals when it is stored."`
	TimestampsAsDates   bool `setting:"advanced" doc:"Reads timestamps as Date, which keeps only milliseconds."`
	LocalTimes          bool `setting:"advanced" doc:"Reads times as JDBC does: in the machine's zone, and times of day as Date."`
	FoldNames           bool `setting:"advanced" doc:"Gives a field to the column of its name in lower case, where there is also one in the field's own case."`
	BooleansAsText      bool `setting:"advanced" doc:"Sends Booleans as Y and N."`

	// ReadOnly makes the connection refuse to write. It is set for a preview, which must change nothing.
	ReadOnly bool `setting:"-" json:"-"`
}
