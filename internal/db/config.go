// Package db is the seam between Gooseneck and the databases. A Dialect, in a package of its own, knows one
// database's wire, catalogue and spelling; a Conn builds the set-based statements on top, once for all of them.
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

	// ReadOnly is set for the connections of a preview, which must change nothing.
	ReadOnly bool `setting:"-" json:"-"`
}
