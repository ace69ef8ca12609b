// Package mysql is the dialect of MySQL and MariaDB. Its cells are the text protocol's, but for the few types whose
// text loses something; see describeColumn.
package mysql

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/db"
)

var defaultSyntax = sqltext.Syntax{MySQL: true, Backslash: true, DoubleQuoted: true, Backticks: true}

func init() {
	db.Register(db.Product{Schemes: []string{"mysql", "mariadb"}, Syntax: defaultSyntax, Resolve: resolve, Parse: parse})
}

// driverTuning are options about a driver's own workings. Text always travels as UTF-8 here.
var driverTuning = []string{
	"useUnicode", "characterEncoding", "characterSetResults", "charset", "defaultFetchSize", "useCursorFetch",
	"rewriteBatchedStatements", "useServerPrepStmts", "cachePrepStmts", "prepStmtCacheSize", "prepStmtCacheSqlLimit",
	"useCompression", "autoReconnect", "autoReconnectForPools", "maxReconnects", "failOverReadOnly", "tcpKeepAlive",
	"socketTimeout", "loginTimeout", "allowPublicKeyRetrieval", "allowMultiQueries", "useOldAliasMetadataBehavior",
	"useLegacyDatetimeCode", "useJDBCCompliantTimezoneShift", "serverTimezone", "netTimeoutForStreamingResults",
	"useBulkStmts", "allowLoadLocalInfile", "allowLocalInfile", "maxAllowedPacket", "parseTime",
}

func parse(a db.Address) (db.Connector, error) {
	if err := applyOptionFile(a); err != nil {
		return nil, err
	}
	config := mysql.NewConfig()
	config.User = a.User.Username()
	config.Passwd = cmp.Or(a.Password(), os.Getenv("MYSQL_PWD"))
	config.DBName = a.Database()
	config.Net = "tcp"
	config.Addr = net.JoinHostPort(cmp.Or(a.Hostname(), defaultHost), cmp.Or(a.Port(), defaultPort))
	if socket := a.Take("socket", "localSocket"); socket != "" {
		config.Net, config.Addr = "unix", socket
	}
	config.Timeout = 30 * time.Second
	config.Logger = &mysql.NopLogger{}
	config.ClientFoundRows = true
	config.MaxAllowedPacket = 0
	// With no packet size of its own, the driver takes the server's, and so splits a long argument to fit.
	if ms, err := strconv.Atoi(a.Take("connectTimeout")); err == nil && ms > 0 {
		config.Timeout = time.Duration(ms) * time.Millisecond
	}
	flagsAreBooleans := a.Config.LocalTimes && !strings.EqualFold(a.Take("tinyInt1isBit"), "false") // as JDBC has it
	if err := config.Apply(mysql.TinyInt1IsBool(flagsAreBooleans)); err != nil {
		return nil, err
	}
	variables := a.Take("sessionVariables")
	portably := a.Take("portable") == "true"
	// A lax server would cut a value that does not fit, and so would any for a table that cannot roll back.
	if !strings.EqualFold(a.Take("jdbcCompliantTruncation"), "false") {
		variables = "sql_mode = concat(@@sql_mode, ',STRICT_ALL_TABLES'), " + variables
	}
	zeroIsNull := strings.EqualFold(strings.ReplaceAll(a.Take("zeroDateTimeBehavior"), "_", ""), "convertToNull")
	secure, err := parseTLS(a)
	if err != nil {
		return nil, err
	}
	a.Take(append(driverTuning, "tinyInt1isBit")...)
	if a.IsJDBC {
		a.Take("wait_timeout") // people add this server variable, which no JDBC driver passes on
	}
	return func(ctx context.Context) (db.Dialect, error) {
		if err := secure(config); err != nil {
			return nil, err
		} else if portably {
			return connectPortably(ctx, config, a.Config)
		}
		return connect(ctx, config, a.Config, variables, zeroIsNull)
	}, a.RefuseRest()
}

// parseTLS reads the many spellings of how far to trust the server. The function it returns reads the files.
func parseTLS(a db.Address) (func(*mysql.Config) error, error) {
	is := func(word string, names ...string) bool { return strings.EqualFold(a.Take(names...), word) }
	useSSL := a.Take("useSSL", "ssl")
	required := is("true", "requireSSL")
	trusting := is("false", "verifyServerCertificate")
	trusting = is("true", "trustServerCertificate") || trusting
	authority := a.Take("ssl-ca", "sslrootcert", "serverSslCert")
	certificate := a.Take("ssl-cert", "sslcert")
	key := a.Take("ssl-key", "sslkey")
	mode := strings.ReplaceAll(strings.ToLower(a.Take("ssl-mode", "sslMode", "tls")), "_", "-")
	switch wanted := required || strings.EqualFold(useSSL, "true") || authority != "" || certificate != ""; {
	case mode != "":
	case wanted && trusting:
		mode = "required"
	case wanted:
		mode = "verify-identity"
	case strings.EqualFold(useSSL, "false"):
		mode = "disabled"
	}
	config := &tls.Config{ServerName: a.Hostname()}
	optional := false
	switch mode {
	case "disabled", "disable", "false":
		return func(*mysql.Config) error { return nil }, nil
	case "", "preferred", "prefer":
		config.InsecureSkipVerify, optional = true, true
	case "required", "require", "trust", "skip-verify":
		config.InsecureSkipVerify = true
	case "verify-ca":
		config.InsecureSkipVerify, config.VerifyConnection = true, verifyChain(config)
	case "verify-identity", "verify-full", "true":
	default:
		return nil, fmt.Errorf("ssl-mode %q is none of disabled, preferred, required, verify-ca and verify-identity", mode)
	}
	return func(into *mysql.Config) error {
		into.TLS, into.AllowFallbackToPlaintext = config, optional
		return loadCertificates(config, authority, certificate, key)
	}, nil
}

func loadCertificates(config *tls.Config, authority, certificate, key string) error {
	if authority != "" {
		pem, err := os.ReadFile(authority)
		if config.RootCAs = x509.NewCertPool(); err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("ssl-ca: %w", cmp.Or(err, errors.New(authority+" holds no PEM certificate")))
		}
	}
	if certificate == "" {
		return nil
	}
	pair, err := tls.LoadX509KeyPair(certificate, cmp.Or(key, certificate))
	config.Certificates = []tls.Certificate{pair}
	return err
}

// verifyChain checks who signed the server's certificate, but not whose name it bears.
func verifyChain(config *tls.Config) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}

// noSelectLimit is the value of sql_select_limit that means none. DEFAULT would take the server's.
const noSelectLimit = "18446744073709551615"

// ownDefaults replaces the server's defaults that would change what a statement does. The long timeout keeps the
// server from hanging up on a slow reader, such as a step that waits.
const ownDefaults = "SET NAMES utf8mb4, autocommit = 1, completion_type = 0, sql_select_limit = " + noSelectLimit +
	", sql_big_selects = 1, sql_auto_is_null = 0, unique_checks = 1, sql_quote_show_create = 1, net_write_timeout = 3600" +
	", sql_mode = replace(replace(@@sql_mode, 'PAD_CHAR_TO_FULL_LENGTH', ''), 'EMPTY_STRING_IS_NULL', '')" +
	" /*M!100304 , system_versioning_asof = DEFAULT */"

func connect(ctx context.Context, config *mysql.Config, settings db.Config, variables string, zeroIsNull bool) (db.Dialect, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	conn, err := connector.Connect(ctx)
	if err != nil {
		return nil, wrapError(ctx, err)
	}
	s := &session{conn: conn.(driverConn), config: settings, zeroIsNull: zeroIsNull, canceller: canceller{connector: connector}}
	_, err = s.conn.ExecContext(ctx, ownDefaults, nil)
	if variables = strings.TrimSuffix(variables, ", "); err == nil && variables != "" {
		_, err = s.conn.ExecContext(ctx, "SET "+variables, nil)
	}
	if err = cmp.Or(wrapError(ctx, err), s.readSession(ctx)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	// Asked by itself, a proxy gives the number that it takes in a KILL.
	id, err := db.Texts(ctx, s, "SELECT CONNECTION_ID()")
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.canceller.session = id[0][0]
	return s, nil
}

// readSession learns the facts that statements depend on.
func (s *session) readSession(ctx context.Context) error {
	rows, err := db.Texts(ctx, s, "SELECT version(), @@sql_mode, @@log_bin AND @@binlog_format = 'STATEMENT', database(), "+serverName+
		", @@max_allowed_packet, @@time_zone, @@system_time_zone")
	if err != nil {
		return err
	}
	facts := rows[0]
	s.zone = zoneNamed(facts[6], facts[7])
	s.losslessQuery = ""
	number, _, _ := strings.Cut(facts[0], "-")
	s.isMariaDB = strings.Contains(facts[0], "MariaDB")
	s.logsStatements = facts[2] == "1"
	t := db.Traits{
		Server: "MySQL " + number, Database: facts[3], Syntax: defaultSyntax, Quote: "`", Marker: func(int) string { return "?" },
		Lock: " FOR UPDATE", WeakLock: " LOCK IN SHARE MODE", DeleteLimit: true, Savepoints: savepoints, ValuesRow: valuesRowOf(facts[0]),
		KeyFilter: "IF({}, 1, 0)", HasCell: hasCell, ReadsForeignKeys: true,
		// Past some thousands of ranges, MariaDB gives up on the index.
		MaxKeys: 10_000, MaxTuples: 1_000,
		LimitPicksIndex: !s.logsStatements, // a log of statements warns of each LIMIT
	}
	t.Syntax.Backslash = !strings.Contains(facts[1], "NO_BACKSLASH_ESCAPES")
	t.Syntax.DoubleQuoted = !strings.Contains(facts[1], "ANSI_QUOTES")
	if s.isMariaDB {
		t.Server = "MariaDB " + number
		t.Returning = true
		t.ReturnKey = " RETURNING {}"
		t.NextValue, t.Series = nextValue, " FROM seq_1_to_%d"
	}
	t.MaxStatement, _ = strconv.Atoi(facts[5]) // the server gives a number
	t.Counting, err = s.counting(ctx, versionOf(facts[0]))
	s.traits = t
	s.canceller.server = facts[4]
	s.version = versionOf(facts[0])
	return err
}

// counting tells whether foreign keys act in the engine, where nothing counts their rows, or above it.
func (s *session) counting(ctx context.Context, v version) (db.Counting, error) {
	if s.isMariaDB || !v.atLeast(9, 6) {
		return db.CountsStatements, nil
	}
	rows, err := db.Texts(ctx, s, "SELECT @@innodb_native_foreign_keys")
	if err != nil || rows[0][0] == "1" {
		return db.CountsStatements, err
	}
	return db.CountsTotals, nil
}

type version [3]int

func versionOf(text string) (v version) {
	_, _ = fmt.Sscanf(text, "%d.%d.%d", &v[0], &v[1], &v[2]) // what cannot be read counts as old
	return v
}

func (v version) atLeast(number ...int) bool { return slices.Compare(v[:], number) >= 0 }

var savepoints = db.Savepoints{Set: db.StandardSavepoints.Set, Undo: db.StandardSavepoints.Undo}

// valuesRowOf gives Traits.Tuple for a server's version.
func valuesRowOf(text string) string {
	switch isMariaDB := strings.Contains(text, "MariaDB"); {
	case isMariaDB && versionOf(text).atLeast(10, 6):
		return "("
	case !isMariaDB && versionOf(text).atLeast(8, 0, 31):
		return "ROW("
	}
	return ""
}
