package mysql

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gooseneck/internal/db"
)

// applyOptionFile takes what an address leaves out from ~/.my.cnf, as the mysql client would. A JDBC URL does not.
// The password is used only for the user and the host that the file names, if it names any.
func applyOptionFile(a db.Address) error {
	home, err := os.UserHomeDir()
	if err != nil || a.IsJDBC {
		return nil // with no home there is no file
	}
	path := filepath.Join(home, ".my.cnf")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return fmt.Errorf("reading the client's options: %w", err)
	}
	options := clientOptions(string(data))
	if a.Host == "" && !a.Options.Has("socket") {
		if socket := options["socket"]; socket != "" && cmp.Or(options["host"], "localhost") == "localhost" {
			a.Options.Set("socket", socket)
		}
		a.Host = net.JoinHostPort(cmp.Or(options["host"], defaultHost), cmp.Or(options["port"], defaultPort))
	}
	host := options["host"]
	sameHost := host == "" || a.Host == "" || host == a.Hostname() || isLocal(host) && isLocal(a.Hostname())
	if !sameHost {
		return nil
	}
	if a.Port() == "" && a.Host != "" && options["port"] != "" {
		a.Host = net.JoinHostPort(a.Hostname(), options["port"])
	}
	if a.Database() == "" {
		a.Path = "/" + options["database"]
	}
	user := cmp.Or(a.User.Username(), options["user"])
	password := a.Password()
	if options["user"] == "" || options["user"] == user {
		password = cmp.Or(password, os.Getenv("MYSQL_PWD"), options["password"])
	}
	if user != "" || password != "" {
		a.User = url.UserPassword(user, password)
	}
	for _, name := range []string{"ssl-mode", "ssl-ca", "ssl-cert", "ssl-key"} {
		if options[name] != "" && !a.Options.Has(name) {
			a.Options.Set(name, options[name])
		}
	}
	return nil
}

const defaultHost, defaultPort = "127.0.0.1", "3306"

func isLocal(host string) bool { return host == "localhost" || host == defaultHost || host == "::1" }

var optionEscapes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\b`, "\b", `\s`, " ", `\"`, `"`, `\'`, `'`)

// clientOptions reads the groups of an option file that the mysql client does.
func clientOptions(text string) map[string]string {
	options, wanted := map[string]string{}, false
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimSpace(withoutComment(line))
		if group, isGroup := strings.CutPrefix(line, "["); isGroup {
			group = strings.ToLower(strings.TrimSpace(strings.TrimSuffix(group, "]")))
			wanted = slices.Contains([]string{"client", "mysql", "client-server", "client-mariadb", "mariadb-client"}, group)
			continue
		}
		name, value, hasValue := strings.Cut(line, "=")
		if !wanted || !hasValue {
			continue
		}
		value = strings.TrimSpace(value)
		if len(value) > 1 && (value[0] == '"' || value[0] == '\'') && value[len(value)-1] == value[0] {
			value = value[1 : len(value)-1]
		}
		options[strings.ReplaceAll(strings.TrimSpace(name), "_", "-")] = optionEscapes.Replace(value)
	}
	return options
}

// withoutComment cuts a line at the first # outside quotes.
func withoutComment(line string) string {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != 0:
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && c == '#':
			return line[:i]
		}
	}
	return line
}

func resolve(a db.Address) {
	_ = applyOptionFile(a) // connecting reports a file that cannot be read
	a.Host = net.JoinHostPort(cmp.Or(a.Hostname(), defaultHost), cmp.Or(a.Port(), defaultPort))
}
