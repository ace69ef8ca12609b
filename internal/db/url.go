package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"gooseneck/internal/base/flow"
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
		hint := suggest.Hint(scheme, known)
		err := fmt.Errorf("the URL must start with the kind of database, as in postgres://HOST/NAME or sqlite:PATH; %s", hint)
		if isJDBC && rest != "" {
			return a, flow.Lacks("database type "+strings.ToUpper(scheme), err)
		}
		return a, err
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
		return a, errors.New("the URL is malformed; write KIND://USER:PASSWORD@HOST:PORT/NAME, " +
			"with any of @ : / ? # % in the password percent-encoded")
	}
	a.Scheme = a.product.Schemes[0]
	if a.Options, err = url.ParseQuery(a.RawQuery); err != nil {
		return a, errors.New("the URL's options are malformed; write ?name=value&name=value, percent-encoded")
	}
	user := cmp.Or(a.User.Username(), a.Take("user"), c.User)
	password := cmp.Or(a.Password(), a.Take("password"), c.Password)
	switch {
	case password != "":
		a.User = url.UserPassword(user, password)
	case user != "":
		a.User = url.User(user)
	default:
		a.User = nil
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

// NormaliseSwitches gives each of the named options that the address has the value true or false. One with no value is
// true, as in JDBC. Any other word is refused, since taking it for false could mean connecting without TLS.
func (a Address) NormaliseSwitches(names ...string) error {
	for name := range a.Options {
		if !HasName(names, name) {
			continue
		}
		switch strings.ToLower(a.Options.Get(name)) {
		case "", "true", "yes", "on", "1":
			a.Options.Set(name, "true")
		case "false", "no", "off", "0":
			a.Options.Set(name, "false")
		default:
			return fmt.Errorf("the connection option %s must be true or false", name)
		}
	}
	return nil
}

// RefuseRest returns an error if any option has not been taken. Ignoring one could mean connecting without TLS.
func (a Address) RefuseRest() error {
	if len(a.Options) == 0 {
		return nil
	}
	for _, values := range a.Options {
		if values[0] == "" && a.Password() != "" { // it may be the rest of a password that holds an &
			return errors.New("the URL has an option with no value; if that is a part of the password, write its & as %26")
		}
	}
	feature := "the connection option " + strings.Join(slices.Sorted(maps.Keys(a.Options)), ", ")
	return flow.Lacks(feature, fmt.Errorf("%s is not supported; remove it, or see docs/databases.md for its equivalent", feature))
}
