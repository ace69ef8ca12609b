// Package nettest starts real servers on loopback, for tests and the benchmark.
package nettest

import (
	"crypto/tls"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
)

// The login that the servers accept.
const (
	User     = "ann"
	Password = "open sesame"
)

// Owner is the test or the benchmark that starts a server. The server stops when its owner ends.
type Owner interface {
	Helper()
	Fatal(args ...any)
	Cleanup(func())
	TempDir() string
}

func must(t Owner, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t Owner) (_ net.Listener, port string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// Silent returns a port that accepts connections and never answers.
func Silent(t Owner) string {
	_, port := listen(t)
	return port
}

// Certificate returns a server's TLS settings for 127.0.0.1, and the PEM file by which a client can trust them.
func Certificate(t Owner) (_ *tls.Config, caFile string) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	caFile = filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return &tls.Config{Certificates: server.TLS.Certificates}, caFile
}
