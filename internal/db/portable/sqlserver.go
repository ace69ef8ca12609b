package portable

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	mssql "github.com/microsoft/go-mssqldb"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/db"
)

func init() {
	db.Register(db.Product{
		Schemes: []string{"sqlserver", "jtds"}, Syntax: sqlServer.Syntax, Rewrite: rewriteSQLServer, Parse: parseSQLServer,
	})
}

const sqlServerTable = `OBJECT_ID(QUOTENAME(?) + '.' + QUOTENAME(?))`

var sqlServer = &Flavour{
	Traits: db.Traits{
		Server: "SQL Server", Syntax: sqltext.Syntax{Brackets: true}, Quote: `"`, Call: "EXEC %s %s",
		WriteTraits: db.WriteTraits{
			// Its TRUNCATE can be rolled back, but that has never been tried here, so nothing relies on it.
			Truncation: db.TruncateCommits,
			ReturnKey:  "; SELECT CAST(SCOPE_IDENTITY() AS bigint)", NextValue: "SELECT NEXT VALUE FOR {}",
		},
		TransactionTraits: db.TransactionTraits{
			LockHint: " WITH (UPDLOCK)", Savepoints: db.Savepoints{Set: "SAVE TRANSACTION", Undo: "ROLLBACK TRANSACTION"},
		},
	},
	Setup:      []string{"SET QUOTED_IDENTIFIER ON; SET NOCOUNT OFF; SET XACT_ABORT OFF"},
	LockWait:   func(wait time.Duration) string { return fmt.Sprint("SET LOCK_TIMEOUT ", max(1, wait.Milliseconds())) },
	Describing: [2]string{"SET FMTONLY ON", "SET FMTONLY OFF"},

	Database: "SELECT DB_NAME()",
	Tables: `SELECT SCHEMA_NAME(o.schema_id), o.name FROM sys.objects o, (SELECT CAST(? AS sysname) AS wanted) given
		WHERE o.type IN ('U', 'V') AND (LOWER(SCHEMA_NAME(o.schema_id)) = LOWER(wanted)
			OR wanted IS NULL AND o.object_id = OBJECT_ID(QUOTENAME(o.name))) ORDER BY 2`,
	Columns: `SELECT name, TYPE_NAME(system_type_id), precision, scale, is_nullable, is_identity
		FROM sys.columns WHERE object_id = ` + sqlServerTable + ` ORDER BY column_id`,
	Indexes: `SELECT i.name, COL_NAME(i.object_id, c.column_id), i.is_unique, i.is_primary_key
		FROM sys.indexes i JOIN sys.index_columns c ON c.object_id = i.object_id AND c.index_id = i.index_id
		WHERE i.object_id = ` + sqlServerTable + ` AND c.key_ordinal > 0 AND i.has_filter = 0 AND i.is_disabled = 0
		ORDER BY i.name, c.key_ordinal`,
	Triggers: `SELECT t.name, e.type_desc FROM sys.triggers t JOIN sys.trigger_events e ON e.object_id = t.object_id
		WHERE t.parent_id = ` + sqlServerTable + ` AND t.is_disabled = 0`,

	Kinds: Kinds(map[db.Kind]string{
		db.KindText: "char,varchar,nchar,nvarchar", db.KindInteger: "tinyint,smallint,int,bigint",
		db.KindDecimal: "decimal,numeric,money,smallmoney", db.KindFloat: "float", db.KindFloat32: "real", db.KindBoolean: "bit",
		db.KindDate: "date", db.KindTime: "time", db.KindTimestamp: "datetime,datetime2,smalldatetime", db.KindInstant: "datetimeoffset",
		db.KindUUID: "uniqueidentifier", db.KindBinary: "binary,varbinary,image,timestamp",
	}),
	Literal: sqlServerLiteral,
	Value: func(kind db.Kind, v any) any {
		var id mssql.UniqueIdentifier
		if kind == db.KindUUID && id.Scan(v) == nil { // its bytes are not in the order of its text
			return strings.ToLower(id.String())
		}
		return v
	},
	Classify: func(err error) error {
		server, answered := errors.AsType[mssql.Error](err)
		if !answered {
			return nil
		}
		for _, earlier := range server.All { // the last may only say that the statement was ended
			if server.Number == 3621 && earlier.Number != 3621 {
				server = earlier
			}
		}
		return errorOfClass(server.Message, int(server.Number), map[db.Class][]int{
			db.Retry:  {1205, 1222, 3960},
			db.BadRow: {220, 241, 242, 245, 248, 515, 547, 550, 2601, 2627, 2628, 8114, 8115, 8134, 8152, 8169, 50000},
		})
	},
}

func sqlServerLiteral(c *db.Column, cell string) string {
	quote := sqltext.Syntax{}.Quote
	switch c.Kind {
	case db.KindBinary:
		return "0x" + hex.EncodeToString([]byte(cell))
	case db.KindTimestamp:
		// With a T it reads the same in every language. The old types round it as they round their own values.
		if strings.HasSuffix(c.Type, "datetime") && len(cell) <= len(time.DateTime+".000") {
			return quote(strings.Replace(cell, " ", "T", 1))
		}
		return "CAST(" + quote(cell) + " AS datetime2)"
	case db.KindInstant:
		if utc, ok := strings.CutSuffix(cell, "+00"); ok {
			cell = utc + " +00:00"
		}
	}
	literal := quote(cell)
	// A backslash before a line break would vanish with it.
	if parted := strings.NewReplacer("\\\n", "\\' + N'\n", "\\\r", "\\' + N'\r").Replace(literal); parted != literal {
		return "(CAST(N'' AS nvarchar(max)) + N" + parted + ")"
	}
	if isASCII(cell) && !strings.HasPrefix(c.Type, "n") { // N would hide a varchar column from its index
		return literal
	}
	return "N" + literal
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > 0x7f })
}

// rewriteSQLServer reads the URLs of Microsoft's JDBC driver and of jTDS, whose options follow semicolons.
func rewriteSQLServer(text string) (string, error) {
	text, isJTDS := strings.CutPrefix(text, "jtds:")
	head, properties, hasProperties := strings.Cut(text, ";")
	beforeOptions, _, _ := strings.Cut(text, "=")
	if !isJTDS && (strings.Contains(beforeOptions, "@") || strings.Contains(head, "?") || !hasProperties && !strings.Contains(head, `\`)) {
		return text, nil
	}
	server, ok := strings.CutPrefix(head, "sqlserver://")
	if !ok {
		return "", errors.New("the URL must start with jdbc:sqlserver:// or jdbc:jtds:sqlserver://")
	}
	server, query, _ := strings.Cut(server, "?")
	options := url.Values{}
	server, database, _ := strings.Cut(server, "/")
	if database != "" {
		options.Set("database", database)
	}
	if host, instance, named := strings.Cut(server, `\`); named {
		instance, port, _ := strings.Cut(instance, ":")
		options.Set("instance", instance)
		server = strings.TrimSuffix(host+":"+port, ":")
	}
	for properties != "" {
		name, rest, _ := strings.Cut(properties, "=")
		name = strings.Trim(name, "; ")
		var given string
		if braced, isBraced := strings.CutPrefix(rest, "{"); isBraced {
			given, properties, _ = strings.Cut(strings.ReplaceAll(braced, "}}", "\x00"), "}")
			given = strings.ReplaceAll(given, "\x00", "}")
			properties = strings.ReplaceAll(properties, "\x00", "}}")
		} else {
			given, properties, _ = strings.Cut(rest, ";")
			if !strings.EqualFold(name, "password") && strings.Contains(given, "?") {
				given, query, _ = strings.Cut(given, "?") // a Kettle connection's further options
			}
		}
		if name != "" {
			options.Set(name, given)
		}
	}
	return "sqlserver://" + server + "?" + options.Encode() + "&" + query, nil
}

// sqlServerOptions are the driver's options that can be given, each with its other names.
var sqlServerOptions = [][]string{
	{"database", "databaseName"}, {"app name", "applicationName", "appName"}, {"dial timeout", "loginTimeout"},
	{"encrypt"}, {"TrustServerCertificate"}, {"certificate"}, {"serverCertificate"}, {"hostNameInCertificate"}, {"tlsmin"},
	{"ApplicationIntent"}, {"multiSubnetFailover"}, {"failoverPartner"},
}

func parseSQLServer(a db.Address) (db.Connector, error) {
	a.Take("selectMethod", "sendStringParametersAsUnicode", "responseBuffering", "useCursors", "useLOBs", "prepareSQL", "socketTimeout",
		"sendTimeAsDatetime", "useBulkCopyForBatchInsert", "packetSize", "charset", "useNTLMv2", "defaultFetchSize", "useCursorFetch")
	if strings.EqualFold(a.Take("integratedSecurity"), "true") {
		return nil, errors.New(`integratedSecurity is not supported; give a user such as DOMAIN\name and a password`)
	}
	options := takeOptions(a, sqlServerOptions)
	options.Set("app name", cmp.Or(options.Get("app name"), "gooseneck"))
	if err := resolveEncryption(options, strings.ToLower(a.Take("ssl"))); err != nil {
		return nil, err
	}
	target := url.URL{Scheme: "sqlserver", User: a.User, Host: a.Host, Path: cmp.Or(a.Take("instance", "instanceName"), a.Database())}
	if port := a.Take("portNumber", "port"); port != "" && a.Port() == "" {
		target.Host += ":" + port
	}
	if domain := a.Take("domain"); domain != "" {
		target.User = url.UserPassword(domain+`\`+a.User.Username(), a.Password())
	}
	target.RawQuery = options.Encode()
	return func(ctx context.Context) (db.Dialect, error) {
		connector, err := mssql.NewConnector(target.String())
		if err != nil {
			return nil, err
		}
		return sqlServer.Open(ctx, connector, a.Config)
	}, a.RefuseRest()
}

// resolveEncryption spells out how far to trust the server. The driver's own default encrypts only the login.
func resolveEncryption(options url.Values, jtdsMode string) error {
	encrypt := strings.ToLower(options.Get("encrypt"))
	on := slices.Contains([]string{"true", "yes", "mandatory", "strict"}, encrypt)
	off := slices.Contains([]string{"false", "no", "optional", "disable"}, encrypt)
	namesCertificate := options.Has("certificate") || options.Has("serverCertificate") || options.Has("hostNameInCertificate")
	verifies := on || jtdsMode == "authenticate" || namesCertificate
	switch {
	case encrypt != "" && !on && !off:
		return fmt.Errorf("encrypt=%s is none of true, strict, false and disable", encrypt)
	case !slices.Contains([]string{"", "off", "request", "require", "authenticate"}, jtdsMode):
		return fmt.Errorf("ssl=%s is none of off, request, require and authenticate", jtdsMode)
	case off && (verifies || jtdsMode == "require"):
		return fmt.Errorf("encrypt=%s contradicts the other TLS options", encrypt)
	case encrypt == "":
		options.Set("encrypt", fmt.Sprint(verifies || jtdsMode != "off"))
	}
	options.Set("TrustServerCertificate", cmp.Or(options.Get("TrustServerCertificate"), fmt.Sprint(!verifies)))
	return nil
}
