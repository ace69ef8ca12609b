package oracle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"strings"

	ora "github.com/sijms/go-ora/v2"

	"gooseneck/internal/db"
	"gooseneck/internal/db/portable"
)

func init() {
	db.Register(db.Product{Schemes: []string{"oracle"}, Syntax: syntax, Rewrite: rewriteJDBC, Resolve: resolveFolder, Parse: parse})
}

// rewriteJDBC reads the URLs of the JDBC driver: a SID, a service, a descriptor or a name from tnsnames.ora after an @.
func rewriteJDBC(text string) (string, error) {
	rest, isThin := strings.CutPrefix(text, "oracle:thin:")
	if !isThin {
		return text, nil
	}
	at := strings.LastIndexByte(rest, '@')
	if at < 0 {
		return "", errors.New("the URL is malformed; write jdbc:oracle:thin:@//HOST:PORT/SERVICE")
	}
	target, options := url.URL{Scheme: "oracle"}, url.Values{}
	if user, password, _ := strings.Cut(rest[:at], "/"); user != "" {
		target.User = url.UserPassword(user, strings.Trim(password, `"`))
	}
	place, query, _ := strings.Cut(strings.TrimSpace(rest[at+1:]), "?")
	readPlace(place, &target, options)
	target.RawQuery = options.Encode() + "&" + query
	return target.String(), nil
}

// readPlace writes into a URL and its options what follows the @ of a JDBC URL.
func readPlace(place string, target *url.URL, options url.Values) {
	place, secure := strings.CutPrefix(place, "tcps:")
	place = strings.TrimPrefix(strings.TrimPrefix(place, "tcp:"), "//")
	if secure {
		options.Set("ssl", "true")
	}
	host, service, hasService := strings.Cut(place, "/")
	colon := strings.LastIndexByte(place, ':')
	target.Path = "/"
	switch {
	case strings.HasPrefix(place, "("):
		options.Set("connStr", place)
	case hasService:
		target.Host, target.Path = host, "/"+service
	case strings.Count(place, ":") == 2:
		target.Host = place[:colon]
		options.Set("SID", place[colon+1:])
	default:
		options.Set("tns", place)
	}
}

// driverOptions are the driver's options that can be given, each with its other names.
var driverOptions = [][]string{
	{"SID"}, {"connStr"}, {"INSTANCE NAME"}, {"DBA PRIVILEGE", "internal_logon"}, {"SSL"}, {"SSL VERIFY"},
	{"WALLET", "wallet_location", "oracle.net.wallet_location"}, {"WALLET PASSWORD", "oracle.net.wallet_password"},
	{"ENCRYPTION", "oracle.net.encryption_client"}, {"DATA INTEGRITY", "oracle.net.crypto_checksum_client"},
}

// parse leaves tnsnames.ora unread until it connects, since a file may be checked on a machine that lacks it.
func parse(a db.Address) (db.Connector, error) {
	_, err := driverURL(a, func(string, string) (string, error) { return "(PROTOCOL=TCPS)", nil })
	return func(ctx context.Context) (db.Dialect, error) {
		target, err := driverURL(a, lookUpName)
		if err != nil {
			return nil, err
		}
		return open(ctx, ora.NewConnector(target), a.Config)
	}, err
}

// driverURL gives the driver's own URL. It calls lookUp for the descriptor of a name from tnsnames.ora.
func driverURL(a db.Address, lookUp func(folder, name string) (string, error)) (string, error) {
	a.URL, a.Options = new(*a.URL), maps.Clone(a.Options)
	if place := strings.TrimSpace(a.Take("tns")); place != "" {
		readPlace(place, a.URL, a.Options)
	}
	folder := a.Take(folderOptions...)
	if name := a.Take("tns"); name != "" {
		descriptor, err := lookUp(folder, name)
		if err != nil {
			return "", err
		}
		readPlace(descriptor, a.URL, a.Options)
	}
	a.Take("defaultRowPrefetch", "loginTimeout", "defaultFetchSize", "useCursorFetch", "oracle.jdbc.ReadTimeout",
		"oracle.net.CONNECT_TIMEOUT", "oracle.jdbc.timezoneAsRegion")
	if err := a.NormaliseSwitches("oracle.net.ssl_server_dn_match", "ssl_server_dn_match"); err != nil {
		return "", err
	}
	options := portable.TakeOptions(a, driverOptions)
	// The driver reads any word that it does not know as false, and lets a descriptor turn TLS off.
	for _, name := range []string{"SSL", "SSL VERIFY"} {
		if given := strings.ToLower(options.Get(name)); given != "" && given != "true" && given != "false" {
			return "", fmt.Errorf("the connection option %s must be true or false", name)
		}
	}
	descriptor := strings.ToUpper(strings.Join(strings.Fields(options.Get("connStr")), ""))
	asked := strings.EqualFold(options.Get("SSL"), "true")
	verifies := strings.EqualFold(options.Get("SSL VERIFY"), "true")
	verifies = a.Take("oracle.net.ssl_server_dn_match", "ssl_server_dn_match") == "true" || verifies
	switch {
	case strings.Contains(descriptor, "SSL_SERVER_CERT_DN"), strings.Contains(descriptor, "WALLET"):
		return "", errors.New("a descriptor's SSL_SERVER_CERT_DN and wallet are not supported; " +
			"the host's name is checked, and the option wallet names a wallet")
	case (asked || verifies) && strings.Contains(descriptor, "PROTOCOL=TCP)"),
		verifies && !asked && !strings.Contains(descriptor, "PROTOCOL=TCPS"):
		return "", errors.New("the options ask for TLS but the address does not; add ssl=true, and use TCPS in a descriptor")
	}
	options.Set("PREFETCH_ROWS", "1000")
	host := net.JoinHostPort(a.Hostname(), cmp.Or(a.Port(), "1521"))
	target := url.URL{Scheme: "oracle", User: a.User, Host: host, Path: a.Path, RawQuery: options.Encode()}
	return target.String(), a.RefuseRest()
}
