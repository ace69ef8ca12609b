//go:build unix

package cluster

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"testing"
)

// The development server speaks no TLS, so a proxy in front of it does, and asks for the key.
func TestTLSAndAPIKeyComeFromTheEnvironment(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"job.yaml": `entries: [{shell: 'echo "<${TEMPORAL_API_KEY:-no key}>"'}]`})
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: r.address})
	plain := &http.Transport{Protocols: new(http.Protocols)}
	plain.Protocols.SetUnencryptedHTTP2(true)
	proxy.Transport, proxy.ErrorHandler = plain, func(http.ResponseWriter, *http.Request, error) {}
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "Bearer the-key" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, request)
	}))
	front.EnableHTTP2 = true
	front.StartTLS()
	t.Cleanup(front.Close)
	r.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
	trust := "TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + filepath.Join(r.dir, "ca.pem")
	key := "TEMPORAL_API_KEY=the-key"
	r.address = front.Listener.Addr().String()

	r.worker([]string{trust, key})
	run := []string{"run", "job.yaml", "--temporal", r.address, "--task-queue", r.queue}
	r.start([]string{trust, key}, run...).exits(0, "<no key>")
	r.start([]string{trust}, run...).exits(1, "Unauthorized")
	r.start([]string{key}, run...).exits(1, "certificate")
}
