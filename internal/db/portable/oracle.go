package portable

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"

	ora "github.com/sijms/go-ora/v2"
	"github.com/sijms/go-ora/v2/network"

	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/db"
)

func init() {
	db.Register(db.Product{Schemes: []string{"oracle"}, Rewrite: rewriteOracle, Parse: parseOracle})
}

var oracle = &Flavour{
	Traits: db.Traits{
		Server: "Oracle", Quote: `"`, NoTable: " FROM dual",
		WriteTraits: db.WriteTraits{Truncation: db.TruncateCommits, NextValue: "SELECT {}.NEXTVAL FROM dual"},
		TransactionTraits: db.TransactionTraits{
			Lock: " FOR UPDATE", Savepoints: db.Savepoints{Set: "SAVEPOINT", Undo: "ROLLBACK TO SAVEPOINT"},
		},
	},
	// Statements that differ only in their literals are then parsed once.
	Writing:  []string{"ALTER SESSION SET CURSOR_SHARING = FORCE"},
	Deferred: "SET CONSTRAINTS ALL IMMEDIATE",

	Database: "SELECT SYS_CONTEXT('USERENV', 'DB_NAME') FROM dual",
	Tables: `SELECT owner, object_name FROM all_objects WHERE object_type IN ('TABLE', 'VIEW')
		AND UPPER(owner) = UPPER(COALESCE(?, SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))) ORDER BY 2`,
	Columns: `SELECT column_name, LOWER(data_type), data_precision, data_scale, DECODE(nullable, 'Y', 1, 0), 0
		FROM all_tab_columns WHERE owner = ? AND table_name = ? ORDER BY column_id`,
	Indexes: `SELECT i.index_name, c.column_name, DECODE(i.uniqueness, 'UNIQUE', 1, 0), (SELECT COUNT(*) FROM all_constraints k
			WHERE k.owner = i.table_owner AND k.table_name = i.table_name AND k.index_name = i.index_name
			AND k.constraint_type = 'P' AND i.uniqueness = 'UNIQUE')
		FROM all_indexes i JOIN all_ind_columns c ON c.index_owner = i.owner AND c.index_name = i.index_name
		WHERE i.table_owner = ? AND i.table_name = ? AND i.index_type IN ('NORMAL', 'NORMAL/REV', 'BITMAP', 'IOT - TOP')
		ORDER BY i.index_name, c.column_position`,
	Triggers: `SELECT trigger_name, CASE WHEN triggering_event LIKE '%DELETE%' THEN 'DELETE' ELSE triggering_event END
		FROM all_triggers WHERE table_owner = ? AND table_name = ? AND status = 'ENABLED'`,

	// A DATE has a time of day.
	Kinds: Kinds(map[db.Kind]string{
		db.KindText: "char,nchar,varchar2,nvarchar2", db.KindDecimal: "number,float", db.KindFloat: "binary_double,ibdouble",
		db.KindFloat32: "binary_float,ibfloat", db.KindTimestamp: "date,timestamp,timestampdty",
		db.KindInstant: "timestamp with time zone,timestamp with local time zone," +
			"timestamptz,timestamptz_dty,timestampltz_dty,timestampeltz",
		db.KindBinary: "raw,blob,long raw,longraw,ocibloblocator",
	}),
	Literal: oracleLiteral,
	Classify: func(err error) error {
		server, answered := errors.AsType[*network.OracleError](err)
		if !answered {
			return nil
		}
		number := server.ErrCode
		if number > 20000 && number <= 20999 { // an application's own
			number = 20000
		}
		return errorOfClass(strings.TrimSpace(server.Error()), number, map[db.Class][]int{
			db.Retry: {54, 60, 8177, 30006}, db.Lost: {28, 1012, 1089, 3113, 3114, 3135},
			db.BadRow: {
				1, 1400, 1407, 1426, 1438, 1476, 1704, 1722, 1830, 1839, 1841, 1843, 1847, 1858, 1861, 2290, 2291, 2292,
				12899, 14400, 20000,
			},
		})
	},
}

func oracleLiteral(c *db.Column, cell string) string {
	const mask, longest = `'YYYY-MM-DD HH24:MI:SS.FF'`, 4000
	quote := sqltext.Syntax{}.Quote
	switch {
	case c.Kind == db.KindBinary:
		return "HEXTORAW('" + hex.EncodeToString([]byte(cell)) + "')"
	case c.Kind == db.KindTimestamp && c.Type == "date" && !strings.Contains(cell, "."): // a timestamp would hide it from its index
		return "TO_DATE(" + quote(cell) + ", 'YYYY-MM-DD HH24:MI:SS')"
	case c.Kind == db.KindTimestamp:
		return "TO_TIMESTAMP(" + quote(cell) + ", " + mask + ")"
	case c.Kind == db.KindInstant:
		return "FROM_TZ(TO_TIMESTAMP(" + quote(strings.TrimSuffix(cell, "+00")) + ", " + mask + "), '+00:00')"
	case len(cell) > longest:
		var pieces []string
		for piece := range slices.Chunk([]rune(cell), longest/4) {
			pieces = append(pieces, "TO_CLOB("+quote(string(piece))+")")
		}
		return strings.Join(pieces, " || ")
	case c.Kind == db.KindText && strings.HasPrefix(c.Type, "n"): // the database's own character set may lack its characters
		var escaped strings.Builder
		for _, unit := range utf16.Encode([]rune(cell)) {
			if unit > 0x7e || unit == '\\' {
				fmt.Fprintf(&escaped, `\%04X`, unit)
			} else {
				escaped.WriteByte(byte(unit))
			}
		}
		return "UNISTR(" + quote(escaped.String()) + ")"
	}
	return quote(cell)
}

// rewriteOracle reads the URLs of the thin JDBC driver: a SID, a service or a descriptor after an @.
func rewriteOracle(text string) (string, error) {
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
	place, secure := strings.CutPrefix(place, "tcps:")
	place = strings.TrimPrefix(strings.TrimPrefix(place, "tcp:"), "//")
	if secure {
		options.Set("ssl", "true")
	}
	host, service, hasService := strings.Cut(place, "/")
	colon := strings.LastIndexByte(place, ':')
	switch {
	case strings.HasPrefix(place, "("):
		target.Path = "/"
		options.Set("connStr", place)
	case hasService:
		target.Host, target.Path = host, "/"+service
	case strings.Count(place, ":") == 2:
		target.Host, target.Path = place[:colon], "/"
		options.Set("SID", place[colon+1:])
	default:
		return "", errors.New("names from tnsnames.ora are not supported; write jdbc:oracle:thin:@//HOST:PORT/SERVICE")
	}
	target.RawQuery = options.Encode() + "&" + query
	return target.String(), nil
}

// oracleOptions are the driver's options that can be given, each with its other names.
var oracleOptions = [][]string{
	{"SID"}, {"connStr"}, {"INSTANCE NAME"}, {"DBA PRIVILEGE", "internal_logon"}, {"SSL"}, {"SSL VERIFY"},
	{"WALLET", "wallet_location", "oracle.net.wallet_location"}, {"WALLET PASSWORD", "oracle.net.wallet_password"},
	{"ENCRYPTION", "oracle.net.encryption_client"}, {"DATA INTEGRITY", "oracle.net.crypto_checksum_client"},
}

func parseOracle(a db.Address) (db.Connector, error) {
	target, err := oracleTarget(a)
	return func(ctx context.Context) (db.Dialect, error) {
		return oracle.Open(ctx, ora.NewConnector(target), a.Config)
	}, err
}

// oracleTarget gives the driver's own URL.
func oracleTarget(a db.Address) (string, error) {
	a.Take("defaultRowPrefetch", "loginTimeout", "defaultFetchSize", "useCursorFetch", "oracle.jdbc.ReadTimeout",
		"oracle.net.CONNECT_TIMEOUT", "oracle.jdbc.timezoneAsRegion")
	options := takeOptions(a, oracleOptions)
	// The driver reads any word that it does not know as false, and lets a descriptor turn TLS off.
	for _, name := range []string{"SSL", "SSL VERIFY"} {
		if given := strings.ToLower(options.Get(name)); given != "" && given != "true" && given != "false" {
			return "", fmt.Errorf("the connection option %s must be true or false", name)
		}
	}
	descriptor := strings.ToUpper(strings.Join(strings.Fields(options.Get("connStr")), ""))
	asked := strings.EqualFold(options.Get("SSL"), "true")
	verifies := strings.EqualFold(options.Get("SSL VERIFY"), "true")
	verifies = strings.EqualFold(a.Take("oracle.net.ssl_server_dn_match", "ssl_server_dn_match"), "true") || verifies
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
