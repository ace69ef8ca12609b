// Package mysql is the dialect of MySQL and MariaDB. Its cells are the text protocol's, but for the few types whose
// text loses something; see describeColumn.
package mysql

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"net"
	"os"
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

// driverBehaviour are the options of Connector/J and of MariaDB's driver that change results, or where a connection leads.
var driverBehaviour = strings.Fields(`allowNanAndInf assureReadOnly autocommit autoDeserialize blobsAreStrings clobCharacterEncoding
	connectionCollation connectionLifecycleInterceptors connectionTimeZone continueBatchOnError createDatabaseIfNotExist databaseTerm
	dbname emptyStringsConvertToZero exceptionInterceptors forceConnectionTimeZoneToSession functionsNeverReturnBlobs ignoreNonTxTables
	initSql localSocketAddress maxRows noDatetimeStringSync padCharsWithSpace pipe port preserveInstants propertiesTransform protocol
	queryInterceptors sendFractionalSeconds sharedMemory statementInterceptors timezone transactionIsolation transformedBitIsBoolean
	treatUtilDateAsTimestamp useAffectedRows useBlobToStoreUTF8OutsideBMP useConfigs useFractionalSeconds useGmtMillisForDatetimes
	useOldUTF8Behavior useSSPSCompatibleTimezoneShift useTimezone yearIsDateType`)

func parse(a db.Address) (db.Connector, error) {
	if err := applyOptionFile(a); err != nil {
		return nil, err
	}
	if err := a.NormaliseSwitches("tinyInt1isBit", "jdbcCompliantTruncation"); err != nil {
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
	config.DialFunc = dialBuffered
	config.Logger = &mysql.NopLogger{}
	config.ClientFoundRows = true
	config.MultiStatements = a.Config.JoinsStatements
	config.MaxAllowedPacket = 0
	// With no packet size of its own, the driver takes the server's, and so splits a long argument to fit.
	if ms, err := strconv.Atoi(a.Take("connectTimeout")); err == nil && ms > 0 {
		config.Timeout = time.Duration(ms) * time.Millisecond
	}
	flagsAreBooleans := a.Config.LocalTimes && a.Take("tinyInt1isBit") != "false" // as JDBC has it
	if err := config.Apply(mysql.TinyInt1IsBool(flagsAreBooleans)); err != nil {
		return nil, err
	}
	variables := []string{a.Take("sessionVariables")}
	// A lax server would cut a value that does not fit, and so would any for a table that cannot roll back.
	if a.Take("jdbcCompliantTruncation") != "false" {
		variables = append(variables, "sql_mode = concat(@@sql_mode, ',STRICT_ALL_TABLES')")
	}
	zeroIsNull := strings.EqualFold(strings.ReplaceAll(a.Take("zeroDateTimeBehavior"), "_", ""), "convertToNull")
	secure, err := parseTLS(a)
	if err != nil {
		return nil, err
	}
	a.Take(append(driverTuning, "tinyInt1isBit")...)
	a.DropInertOptions(func(name string) bool { return db.HasName(driverBehaviour, name) })
	return func(ctx context.Context) (db.Dialect, error) {
		if err := secure(config); err != nil {
			return nil, err
		}
		return connect(ctx, config, a.Config, variables, zeroIsNull)
	}, a.RefuseRest()
}

// bufferedConn saves most of the system calls of a large result, which the driver reads 4 KiB at a time.
type bufferedConn struct {
	net.Conn
	in *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.in.Read(p) }

func dialBuffered(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return bufferedConn{conn, bufio.NewReaderSize(conn, 128<<10)}, nil
}

// noSelectLimit is the value of sql_select_limit that means none. DEFAULT would take the server's.
const noSelectLimit = "18446744073709551615"

// ownDefaults replaces the server's defaults that would change what a statement does. The long timeout keeps the
// server from hanging up on a slow reader, such as a step that waits.
const ownDefaults = "SET NAMES utf8mb4, autocommit = 1, completion_type = 0, sql_select_limit = " + noSelectLimit +
	", sql_big_selects = 1, sql_auto_is_null = 0, unique_checks = 1, sql_quote_show_create = 1, net_write_timeout = 3600" +
	", sql_mode = replace(replace(@@sql_mode, 'PAD_CHAR_TO_FULL_LENGTH', ''), 'EMPTY_STRING_IS_NULL', '')" +
	" /*M!100304 , system_versioning_asof = DEFAULT */"

func connect(ctx context.Context, config *mysql.Config, settings db.Config, variables []string, zeroIsNull bool) (db.Dialect, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	conn, err := connector.Connect(ctx)
	if err != nil {
		return nil, wrapError(ctx, err)
	}
	s := &session{conn: conn.(driverConn), config: settings, zeroIsNull: zeroIsNull, canceller: canceller{connector: connector}}
	s.Self = s
	s.traits.Syntax = defaultSyntax
	_, err = s.conn.ExecContext(ctx, ownDefaults, nil)
	for _, assignments := range variables {
		if err == nil && assignments != "" {
			_, err = s.execText(ctx, "SET "+assignments)
		}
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
