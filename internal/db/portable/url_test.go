package portable

import (
	"net/url"
	"strings"
	"testing"

	"github.com/microsoft/go-mssqldb/msdsn"
	"github.com/sijms/go-ora/v2/configurations"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
)

func TestJDBCSpellings(t *testing.T) {
	for given, want := range map[string][2]string{
		"jdbc:sqlserver://h:1444;databaseName=shop;user=u;password={a;b}}c};encrypt=true;": {"sqlserver://h:1444/shop", "a;b}c"},
		`jdbc:sqlserver://h\dev;database=shop;password=secret`:                             {"sqlserver://h/shop", "secret"},
		"jdbc:jtds:sqlserver://h:1433/shop;instance=dev;ssl=require;domain=D":              {"sqlserver://h:1433/shop", ""},
		"sqlserver://u:a;b@h?database=shop":                                                {"sqlserver://h/shop", "a;b"},
		"jdbc:oracle:thin:u/secret@h:1521:ORCL":                                            {"oracle://h:1521/ORCL", "secret"},
		"jdbc:oracle:thin:@//h:1521/shop":                                                  {"oracle://h:1521/shop", ""},
		"jdbc:oracle:thin:@//h:1521/shop?loginTimeout=120":                                 {"oracle://h:1521/shop", ""},
		"jdbc:oracle:thin:@tcps://h:2484/shop?wallet_location=/w":                          {"oracle://h:2484/shop", ""},
		"jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(PROTOCOL=TCPS)(HOST=h)(PORT=1)))":        {"oracle:///", ""},
	} {
		config, password := db.Config{URL: given}, ""
		if err := config.Check(func(secret string) { password = secret }); err != nil || config.Place() != want[0] || password != want[1] {
			t.Errorf("%s: place %q, password %q, error %v", given, config.Place(), password, err)
		}
		if shown := vars.MaskURLs(given) + config.Storable().URL; password != "" && strings.Contains(shown, password[:3]) {
			t.Errorf("%s shows its password", shown)
		}
	}
}

func TestTLSOptionsAreNeverDropped(t *testing.T) {
	for _, given := range []string{
		"jdbc:sqlserver://h;encrypt=true;trustStore=/a.jks", "jdbc:sqlserver://h;encrypt=on", "jdbc:jtds:sqlserver://h/d;ssl=yes",
		"sqlserver://h?encrypt=false&certificate=/ca.pem", "jdbc:sqlserver://h;selectMethod=cursor?sslProtocol=TLS",
		"oracle://h/s?ssl=yes", "oracle://h/s?ssl+verify=true", "jdbc:oracle:thin:@//h/s?javax.net.ssl.trustStore=/a.jks",
		"jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=h)))?ssl=true",
	} {
		if (db.Config{URL: given}).Check(func(string) {}) == nil {
			t.Errorf("%s was accepted", given)
		}
	}
}

func TestSQLServerEncryption(t *testing.T) {
	for _, c := range []struct {
		options, jtds string
		encryption    msdsn.Encryption
		verifies      bool
	}{
		{"", "", msdsn.EncryptionRequired, false},
		{"encrypt=true", "", msdsn.EncryptionRequired, true},
		{"encrypt=true&TrustServerCertificate=true", "", msdsn.EncryptionRequired, false},
		{"hostNameInCertificate=x", "", msdsn.EncryptionRequired, true},
		{"encrypt=strict", "", msdsn.EncryptionStrict, true},
		{"", "require", msdsn.EncryptionRequired, false},
		{"", "authenticate", msdsn.EncryptionRequired, true},
		{"", "off", msdsn.EncryptionOff, false},
	} {
		options, _ := url.ParseQuery(c.options)
		if err := resolveEncryption(options, c.jtds); err != nil {
			t.Fatal(err)
		}
		driver, err := msdsn.Parse("sqlserver://h?" + options.Encode())
		if err != nil || driver.Encryption != c.encryption || driver.TLSConfig.InsecureSkipVerify == c.verifies {
			t.Errorf("%+v: the driver has encryption %v, error %v", c, driver.Encryption, err)
		}
	}
}

func TestOracleDriverReadsOurAddress(t *testing.T) {
	text, _ := rewriteOracle("oracle:thin:u/p@tcps://h:2484/shop")
	address, _ := url.Parse(text)
	target, err := oracleTarget(db.Address{URL: address, Options: address.Query()})
	if err != nil {
		t.Fatal(err)
	}
	driver, err := configurations.ParseConfig(target)
	if err != nil || !driver.SSL || !driver.SSLVerify || driver.ServiceName != "shop" || driver.UserID != "u" ||
		driver.Servers[0].Port != 2484 {
		t.Errorf("%s gives %+v, error %v", target, driver, err)
	}
}

func TestLiterals(t *testing.T) {
	text, moment := db.Column{Kind: db.KindText, Type: "varchar"}, db.Column{Kind: db.KindTimestamp, Type: "datetime"}
	for _, c := range []struct {
		flavour    *Flavour
		column     db.Column
		cell, want string
	}{
		{sqlServer, text, "it's", "'it''s'"},
		{sqlServer, text, "東", "N'東'"},
		{sqlServer, text, "a\\\nb", "(CAST(N'' AS nvarchar(max)) + N'a\\' + N'\nb')"},
		{sqlServer, moment, "2024-02-03 04:05:06.5", "'2024-02-03T04:05:06.5'"},
		{sqlServer, moment, "2024-02-03 04:05:06.1234", "CAST('2024-02-03 04:05:06.1234' AS datetime2)"},
		{sqlServer, db.Column{Kind: db.KindInteger}, "1-1", "'1-1'"},
		{oracle, db.Column{Kind: db.KindText, Type: "nvarchar2"}, `'\😀`, `UNISTR('''\005C\D83D\DE00')`},
		{
			oracle, db.Column{Kind: db.KindTimestamp, Type: "date"}, "2024-02-03 04:05:06",
			"TO_DATE('2024-02-03 04:05:06', 'YYYY-MM-DD HH24:MI:SS')",
		},
		{oracle, text, strings.Repeat("a", 4001), strings.Repeat("TO_CLOB('"+strings.Repeat("a", 1000)+"') || ", 4) + "TO_CLOB('a')"},
	} {
		if got := (&session{flavour: c.flavour}).Literals(nil, &c.column, c.cell)[0]; got != c.want {
			t.Errorf("%s: got %.80s, want %.80s", c.flavour.Server, got, c.want)
		}
	}
}
