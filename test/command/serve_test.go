package command

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gooseneck/internal/testkit/nettest"
)

func TestServeOverTLS(t *testing.T) {
	config, certificateFile := nettest.Certificate(t)
	pair := config.Certificates[0]
	dir := t.TempDir()
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	orFatal(t, err)
	orFatal(t, os.WriteFile(filepath.Join(dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	orFatal(t, os.WriteFile(filepath.Join(dir, "one.yaml"), []byte("steps: [generate_rows: {count: 1}]"), 0o600))

	server := exec.CommandContext(t.Context(), "gooseneck", "serve", "--user", nettest.User, "--listen", "127.0.0.1:0", "--tls-cert", certificateFile, "--tls-key", "key.pem")
	server.Dir, server.Env = dir, append(os.Environ(), "GOOSENECK_PASSWORD="+nettest.Password, "KETTLE_HOME="+dir)
	output, err := server.StdoutPipe()
	orFatal(t, err)
	orFatal(t, server.Start())
	var address string
	_, err = fmt.Fscan(output, &address)
	orFatal(t, err)

	certificate, err := x509.ParseCertificate(pair.Certificate[0])
	orFatal(t, err)
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableKeepAlives: true}}
	for _, c := range []struct {
		address, password string
		want              int
	}{
		{address, nettest.Password, http.StatusOK},
		{address, "wrong", http.StatusUnauthorized},
		{strings.Replace(address, "https:", "http:", 1), nettest.Password, http.StatusBadRequest},
	} {
		request, err := http.NewRequest(http.MethodGet, c.address+"/kettle/executeTrans?trans=one", nil)
		orFatal(t, err)
		request.SetBasicAuth(nettest.User, c.password)
		response, err := client.Do(request)
		orFatal(t, err)
		response.Body.Close()
		if response.StatusCode != c.want {
			t.Errorf("%s with the password %q: got %s, want %d", c.address, c.password, response.Status, c.want)
		}
	}
	orFatal(t, server.Process.Signal(os.Interrupt))
	orFatal(t, server.Wait())
}

func orFatal(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
