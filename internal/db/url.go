package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/base/suggest"
)

// Product is a kind of database, found by the scheme of its URLs.
type Product struct {
	Schemes []string
	Syntax  sqltext.Syntax // as the server has it by default
	IsFile  bool
	// Rewrite turns a JDBC URL that is no URL into one, and leaves others alone. It may be nil.
	Rewrite func(text string) (string, error)
	// Resolve writes into an address the server, database and user that it leaves to the environment. It may be nil.
	Resolve func(Address)
	// Parse checks an address without connecting, and returns the way to connect to it.
	Parse func(Address) (Connector, error)
}

// Connector opens a session.
type Connector func(ctx context.Context) (Dialect, error)

var products []*Product

// Register adds a product. Call it from init.
func Register(p Product) { products = append(products, &p) }

// Address is a Config's URL, taken apart. The user and password are in URL.User, wherever they were given.
type Address struct {
	*url.URL
	Options url.Values
	Config  Config
	IsJDBC  bool
	product *Product
}

func (c Config) address() (Address, error) {
	text, isJDBC := strings.CutPrefix(strings.TrimSpace(c.URL), "jdbc:")
	scheme, rest, _ := strings.Cut(text, ":")
	a := Address{Config: c, IsJDBC: isJDBC}
	var known []string
	for _, p := range products {
		known = append(known, p.Schemes[0])
		if slices.Contains(p.Schemes, strings.ToLower(scheme)) {
			a.product = p
		}
	}
	if a.product == nil {
		return a, fmt.Errorf("the URL must start with the kind of database, as in postgres://HOST/NAME or sqlite:PATH; %s", suggest.Hint(scheme, known))
	}
	var err error
	if a.product.Rewrite != nil {
		if text, err = a.product.Rewrite(text); err != nil {
			return a, err
		}
	}
	if a.product.IsFile {
		path, query, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(rest, "file:"), "//"), "?")
		a.URL = &url.URL{Path: path, RawQuery: query}
		if path == "" {
			return a, errors.New("the URL names no file; write sqlite:PATH")
		}
	} else if a.URL, err = url.Parse(text); err != nil || a.Opaque != "" || a.Fragment != "" || strings.Contains(a.Path, "@") {
		// The parser's own message could quote a part of the password.
		return a, errors.New("the URL is malformed; write KIND://USER:PASSWORD@HOST:PORT/NAME, with any of @ : / ? # % in the password percent-encoded")
	}
	a.Scheme = a.product.Schemes[0]
	if a.Options, err = url.ParseQuery(a.RawQuery); err != nil {
		return a, errors.New("the URL's options are malformed; write ?name=value&name=value, percent-encoded")
	}
	user := cmp.Or(a.User.Username(), a.Take("user"), c.User)
	if password := cmp.Or(a.Password(), a.Take("password"), c.Password); password != "" {
		a.User = url.UserPassword(user, password)
	} else if a.User = nil; user != "" {
		a.User = url.User(user)
	}
	return a, nil
}

// Password returns the password, or "".
func (a Address) Password() string {
	password, _ := a.User.Password()
	return password
}

// Database returns the name of the database.
func (a Address) Database() string { return strings.TrimPrefix(a.Path, "/") }

// Take removes the options of these names, in any case, and returns the value of the first that is there.
func (a Address) Take(names ...string) (found string) {
	for _, name := range names {
		for key := range a.Options {
			if strings.EqualFold(key, name) {
				found = cmp.Or(found, a.Options.Get(key))
				delete(a.Options, key)
			}
		}
	}
	return found
}

// RefuseRest is the error for options that nothing has taken: to drop one in silence could drop TLS.
func (a Address) RefuseRest() error {
	if len(a.Options) == 0 {
		return nil
	}
	for _, values := range a.Options {
		if values[0] == "" && a.Password() != "" { // it may be the rest of a password that holds an &
			return errors.New("the URL has an option with no value; if that is a part of the password, write its & as %26")
		}
	}
	return fmt.Errorf("the connection option %s is not supported; remove it, or see docs/databases.md for its equivalent",
		strings.Join(slices.Sorted(maps.Keys(a.Options)), ", "))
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

// Syntax returns the database's default way with quotes and comments. A connection knows its session's.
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
	if name := a.Take("database", "databaseName", "SID"); name != "" {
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

// Name gives the kind of database and its name, which stay the same when it moves to another server or folder.
func (c Config) Name() string {
	a, err := c.Storable().address()
	if err != nil {
		return ""
	}
	return a.Scheme + ":" + filepath.Base(a.Path)
}
