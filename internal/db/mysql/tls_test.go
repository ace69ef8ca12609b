package mysql

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"gooseneck/internal/db"
)

// The server is this test's own. Its certificate is for example.com, and is its own authority.
func TestEachSSLModeVerifiesWhatItPromises(t *testing.T) {
	server := httptest.NewUnstartedServer(nil)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err !=
		nil {
		t.Fatal(err)
	}
	trusting := "&ssl-ca=" + url.QueryEscape(authority)
	for _, c := range []struct {
		name, options    string
		accepts, isPlain bool // isPlain allows a server that has no TLS
	}{
		{"other.test", "", true, true},
		{"other.test", "ssl-mode=REQUIRED", true, false},
		{"other.test", "useSSL=true&verifyServerCertificate=false", true, false},
		{"other.test", "ssl-mode=verify_ca" + trusting, true, false},
		{"example.com", "ssl-mode=verify-ca", false, false},
		{"example.com", trusting, true, false},
		{"other.test", trusting, false, false},
		{"example.com", "requireSSL=true", false, false},
		{"example.com", "requireSSL=Yes", false, false},
		{"example.com", "ssl", false, false},
		{"other.test", "useSSL=1&verifyServerCertificate=no", true, false},
	} {
		options, _ := url.ParseQuery(c.options)
		secure, err := parseTLS(db.Address{URL: &url.URL{Host: c.name}, Options: options})
		if err != nil {
			t.Fatal(err)
		}
		config := mysql.NewConfig()
		if err := secure(config); err != nil {
			t.Fatal(err)
		}
		conn, err := tls.Dial("tcp", server.Listener.Addr().String(), config.TLS)
		if err == nil {
			_ = conn.Close()
		}
		if (err == nil) != c.accepts || config.AllowFallbackToPlaintext != c.isPlain {
			t.Errorf("%s?%s: the handshake gave %v, and plain text is allowed: %v", c.name, c.options, err, config.AllowFallbackToPlaintext)
		}
	}
}

func TestAnUnknownSSLModeIsRefused(t *testing.T) {
	err := db.Config{URL: "mysql://db.example/shop?ssl-mode=strict"}.Check(func(string) {})
	if err == nil || !strings.Contains(err.Error(), "none of disabled") {
		t.Errorf("got %v", err)
	}
}
