// Package db connects Gooseneck to databases. A [Dialect], in a package of its own, knows one database's protocol, its
// catalogue and how it writes values. A [Conn] builds the statements on sets of rows, once for all dialects.
//
// Values travel as cells. A cell is a value in its dialect's own text, which loses nothing, so that a row that was read
// can be matched or put back exactly.
package db

import (
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"gooseneck/internal/base/sqltext"
)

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
	// CreatesFile lets the connection make a missing database file, unless the URL has a mode of its own.
	CreatesFile bool `setting:"-" json:"-"`
	// JoinsStatements lets Session.RunSeveral save round trips, where a connection must be opened for that.
	JoinsStatements bool `setting:"-" json:"-"`
}

func (c Config) connector() (Connector, error) {
	a, err := c.address()
	if err != nil {
		return nil, err
	}
	return a.product.Parse(a)
}

// Check finds what is wrong with the URL without connecting, and hands its password to noteSecret.
func (c Config) Check(noteSecret func(string)) error {
	if a, err := c.address(); err == nil {
		noteSecret(a.Password())
	}
	_, err := c.connector()
	return err
}

// Syntax returns how the database writes quotes and comments by default. A session's own is in its Traits.
func (c Config) Syntax() sqltext.Syntax {
	if a, _ := c.address(); a.product != nil {
		return a.product.Syntax
	}
	return sqltext.Syntax{}
}

// Storable returns the configuration with no password, and with an address that leads to the same database in any
// working directory and any environment.
func (c Config) Storable() Config {
	a, err := c.address()
	if err != nil {
		return Config{}
	}
	if a.product.Resolve != nil {
		a.product.Resolve(a)
	}
	maps.DeleteFunc(a.Options, func(name string, _ []string) bool { return strings.Contains(strings.ToLower(name), "password") })
	a.RawQuery = a.Options.Encode()
	c.User = ""
	c.Password = ""
	if a.User != nil {
		a.User = url.User(a.User.Username())
	}
	c.URL = a.String()
	if a.product.IsFile {
		c.URL = strings.TrimSuffix(a.Scheme+":"+realPath(a.Path)+"?"+a.RawQuery, "?")
	}
	if a.IsJDBC {
		c.URL = "jdbc:" + c.URL
	}
	return c
}

// realPath gives the file that a path leads to now, as far as that can be found out.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// MapSQL returns the configuration with change applied to each part of it that may hold SQL.
func (c Config) MapSQL(change func(string) string) Config {
	c.Setup = change(c.Setup)
	base, query, _ := strings.Cut(c.URL, "?")
	options, err := url.ParseQuery(query)
	if err != nil {
		return c
	}
	for name, values := range options {
		if !strings.EqualFold(name, "options") && !strings.EqualFold(name, "sessionVariables") {
			continue
		}
		values[0] = change(values[0])
		c.URL = base + "?" + options.Encode()
	}
	return c
}

// Place names the server and database, with no user, password or options. It is the same for two spellings of a URL.
func (c Config) Place() string {
	a, err := c.Storable().address()
	switch {
	case err != nil:
		return ""
	case a.product.IsFile:
		return a.Scheme + ":" + a.Path
	}
	if name := a.Take("database", "databaseName", "SID", "tns"); name != "" {
		a.Path = strings.TrimSuffix(a.Path, "/") + "/" + name
	}
	if socket := a.Take("socket", "localSocket"); socket != "" {
		return a.Scheme + "://" + a.Path + "?socket=" + socket
	}
	if host := a.Take("host"); host != "" {
		return a.Scheme + "://" + a.Path + "?host=" + host + "&port=" + a.Take("port")
	}
	return a.Scheme + "://" + a.Host + a.Path
}

// IsFile reports whether the database is a file, which one connection writes at a time and only while none reads.
func (c Config) IsFile() bool {
	a, _ := c.address()
	return a.product != nil && a.product.IsFile
}

// FilePath returns the path of a database that is a file, and otherwise "".
func (c Config) FilePath() string {
	a, err := c.address()
	if err != nil || !a.product.IsFile {
		return ""
	}
	return a.Path
}

// IsMissingFile reports whether the database is a file that does not exist.
func (c Config) IsMissingFile() bool {
	_, err := os.Stat(c.FilePath())
	return c.FilePath() != "" && errors.Is(err, fs.ErrNotExist)
}

// NamesDatabase reports whether the URL starts as that of a database does, even if it is faulty further on.
func (c Config) NamesDatabase() bool {
	a, _ := c.address()
	return a.IsJDBC || a.product != nil && strings.Contains(c.URL, ":")
}

// Name gives the kind of database and its name, which stay the same when it moves to another server or folder.
func (c Config) Name() string {
	a, err := c.Storable().address()
	if err != nil {
		return ""
	}
	return a.Scheme + ":" + filepath.Base(a.Path)
}
