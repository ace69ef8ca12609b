package remote_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/nettest"
	"gooseneck/internal/testkit/steptest"
)

func answerWithToken(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/moved" {
		w.Header()["NEXTPAGETOKEN"] = []string{"stale"}
		http.Redirect(w, r, "/", http.StatusFound)
		return
	}
	w.WriteHeader(http.StatusEarlyHints)
	w.Header()["Date"], w.Header()["Content-Type"], w.Header()["NextPageToken"] = nil, nil, []string{"7"}
	fmt.Fprint(w, "nextpagetoken: 0")
}

// tunnelTo returns the port of a proxy that leads only to one address, for the user a with the password b.
func tunnelTo(t *testing.T, address string) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != address || r.Header.Get("Proxy-Authorization") != "Basic YTpi" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		server, err := net.Dial("tcp", address)
		if err != nil {
			t.Error(err)
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL[strings.LastIndex(proxy.URL, ":")+1:]
}

func TestHeadersKeepTheServersSpelling(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(answerWithToken))
	secure := httptest.NewUnstartedServer(http.HandlerFunc(answerWithToken))
	defer plain.Close()
	config, caFile := nettest.Certificate(t)
	secure.TLS, secure.EnableHTTP2 = config, true
	secure.TLS.NextProtos = []string{"h2", "http/1.1"}
	secure.StartTLS()
	defer secure.Close()
	encrypted := secure.URL + ", ca_file: " + caFile
	proxied := encrypted + ", proxy: {host: 127.0.0.1, user: a, port: " + tunnelTo(t, secure.Listener.Addr().String())
	const both, asSent = `{"Content-Length":"16","NextPageToken":"7","Nextpagetoken":"7"}`, `{"Content-Length":"16","NextPageToken":"7"}`
	run := func(settings string) *steptest.Outcome {
		return steptest.Run(t, `
steps:
  - generate_rows: {count: 2}
  - http: {headers_field: h, result_field: '', url: `+settings+`}`, engine.Options{})
	}
	for settings, want := range map[string]string{
		plain.URL: both, plain.URL + "/moved": both, encrypted: both, proxied + ", password: b}": both,
		plain.URL + ", headers_as_sent: true": asSent,
	} {
		run(settings).WantRows(t, "http", want, want)
	}
	run(proxied+", password: wrong}").WantError(t, "407")
}

func TestHeadersAreSentAsWritten(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		request := make([]byte, 4096)
		n, _ := conn.Read(request)
		fmt.Fprintf(conn, "HTTP/1.0 200 OK\r\n\r\n%s", request[:n])
	}()
	const headers = "headers: [{name: SOAPAction, value: a}, {name: user-agent, value: b}]"
	o := call(t, "url: http://"+listener.Addr().String()+", "+headers, engine.Options{})
	steptest.WantParts(t, strings.Join(o.Rows("out"), ""), "SOAPAction: a", "User-Agent: b")
}
