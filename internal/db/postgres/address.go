package postgres

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"gooseneck/internal/db"
)

func encodeOptions(options url.Values) string {
	return strings.ReplaceAll(options.Encode(), "+", "%20")
}

// libpqConfig reads an address together with the PG variables, the service file and the password file.
func libpqConfig(a db.Address) (*pgconn.Config, error) {
	address := *a.URL
	address.Path = cmp.Or(address.Path, "/") // or a URL with no host would lose its slashes
	address.RawQuery = encodeOptions(a.Options)
	config, err := pgconn.ParseConfig(address.String())
	if err == nil || !a.Options.Has("service") || !isResolved(a) {
		return config, err
	}
	// A stored address names its service only for the password. The service file may be gone, or be another one.
	options := maps.Clone(a.Options)
	options.Del("service")
	address.RawQuery = encodeOptions(options)
	return pgconn.ParseConfig(address.String())
}

// isResolved reports whether an address holds all that resolve writes into one.
func isResolved(a db.Address) bool {
	hasServer := a.Port() != "" || a.Options.Has("host") && a.Options.Has("port")
	return hasServer && a.Database() != "" && a.User != nil && a.Options.Has("sslmode")
}

// resolve leaves an address that cannot be read as it is. Connecting will say what is wrong with it.
func resolve(a db.Address) {
	translated := a
	translated.Options = maps.Clone(a.Options)
	if translateOptions(translated) != nil {
		return
	}
	config, err := libpqConfig(translated)
	if err != nil {
		return
	}
	var hosts, ports, addresses []string
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	tries := append([]*pgconn.FallbackConfig{first}, config.Fallbacks...)
	for _, try := range tries {
		port := strconv.Itoa(int(try.Port))
		if address := net.JoinHostPort(try.Host, port); !slices.Contains(addresses, address) {
			hosts = append(hosts, try.Host)
			ports = append(ports, port)
			addresses = append(addresses, address)
		}
	}
	a.Take("host", "port", "dbname", "database")
	if len(hosts) == 1 && !strings.HasPrefix(hosts[0], "/") {
		a.Host = addresses[0]
	} else {
		a.Host = ""
		a.Options.Set("host", strings.Join(hosts, ","))
		a.Options.Set("port", strings.Join(ports, ","))
	}
	a.Path = "/" + cmp.Or(config.Database, config.User)
	a.User = url.User(config.User)
	if service := cmp.Or(a.Options.Get("service"), os.Getenv("PGSERVICE")); service != "" {
		a.Take("sslmode")
		a.Options.Set("service", service)
		a.Options.Set("sslmode", sslMode(tries))
	}
}

// sslMode names the mode that gave these ways to try.
func sslMode(tries []*pgconn.FallbackConfig) string {
	plain := slices.ContainsFunc(tries, func(try *pgconn.FallbackConfig) bool { return try.TLSConfig == nil })
	secure := slices.IndexFunc(tries, func(try *pgconn.FallbackConfig) bool { return try.TLSConfig != nil })
	switch {
	case secure < 0:
		return "disable"
	case plain:
		return "prefer"
	case !tries[secure].TLSConfig.InsecureSkipVerify:
		return "verify-full"
	case tries[secure].TLSConfig.VerifyPeerCertificate != nil:
		return "verify-ca"
	}
	return "require"
}
