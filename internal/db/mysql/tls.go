package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"

	"gooseneck/internal/db"
)

// parseTLS reads the many spellings of how far to trust the server. The function it returns reads the files.
func parseTLS(a db.Address) (func(*mysql.Config) error, error) {
	if err := a.NormaliseSwitches("useSSL", "ssl", "requireSSL", "verifyServerCertificate", "trustServerCertificate"); err != nil {
		return nil, err
	}
	useSSL := a.Take("useSSL", "ssl")
	required := a.Take("requireSSL") == "true"
	trusting := a.Take("verifyServerCertificate") == "false"
	trusting = a.Take("trustServerCertificate") == "true" || trusting
	authority := a.Take("ssl-ca", "sslrootcert", "serverSslCert")
	certificate := a.Take("ssl-cert", "sslcert")
	key := a.Take("ssl-key", "sslkey")
	mode := strings.ReplaceAll(strings.ToLower(a.Take("ssl-mode", "sslMode", "tls")), "_", "-")
	wanted := required || useSSL == "true" || authority != "" || certificate != ""
	switch {
	case mode != "":
	case wanted && trusting:
		mode = "required"
	case wanted:
		mode = "verify-identity"
	case useSSL == "false":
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
		config.RootCAs = x509.NewCertPool()
		if err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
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
