package network

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Go's HTTP client gives header names a spelling of its own, such as Etag for ETag. To learn the server's, this file
// keeps a copy of the start of each response as it comes from the connection.

// ReadyWithSpellings is Ready for a client whose Spellings are wanted. It speaks HTTP/1.1, since HTTP/2 has no capitals.
func (w *Web) ReadyWithSpellings() error {
	if err := w.Ready(); err != nil {
		return err
	}
	w.head = new(headCopy)
	transport := w.client.Transport.(*http.Transport)
	transport.ForceAttemptHTTP2 = false
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := w.dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &copyingConn{conn, w.head}, nil
	}
	transport.DialTLSContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		conn, err := w.dialTLS(ctx, address, transport.TLSClientConfig.Clone())
		if err != nil {
			return nil, err
		}
		return &copyingConn{conn, w.head}, nil
	}
	transport.Proxy = func(request *http.Request) (*url.URL, error) {
		through, err := w.Proxy.choose(request)
		if request.URL.Scheme == "https" && isPlainProxy(through) {
			return nil, nil // dialTLS goes through it, since the transport would hide the decrypted connection
		}
		return through, err
	}
	return nil
}

func isPlainProxy(through *url.URL) bool { return through != nil && through.Scheme == "http" }

func (w *Web) dialTLS(ctx context.Context, address string, config *tls.Config) (net.Conn, error) {
	target := &url.URL{Scheme: "https", Host: address}
	through, err := w.Proxy.choose(&http.Request{URL: target})
	if err != nil {
		return nil, err
	}
	var conn net.Conn
	if isPlainProxy(through) {
		conn, err = w.tunnel(ctx, through, address)
	} else {
		conn, err = w.dial(ctx, "tcp", address)
	}
	if err != nil {
		return nil, err
	}
	config.ServerName = target.Hostname()
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close() // the handshake's error says more
		return nil, err
	}
	return secure, nil
}

// tunnel has a proxy connect to an address.
func (w *Web) tunnel(ctx context.Context, through *url.URL, address string) (net.Conn, error) {
	conn, err := w.dial(ctx, "tcp", net.JoinHostPort(through.Hostname(), cmp.Or(through.Port(), "80")))
	if err != nil {
		return nil, err
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user := through.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := askProxy(conn, request); err != nil {
		_ = conn.Close() // the proxy's answer says more
		return nil, err
	}
	return conn, nil
}

func askProxy(conn net.Conn, request *http.Request) error {
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxHead)), request) //nolint:bodyclose // the body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the proxy answers %s", response.Status)
	}
	return err
}

// maxHead is how much of a response's start is kept.
const maxHead = 1 << 20

// headCopy is what has been read from the connection of the latest request, until its response was returned.
type headCopy struct {
	mu   sync.Mutex
	from net.Conn
	data []byte
}

type copyingConn struct {
	net.Conn
	head *headCopy
}

func (c *copyingConn) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	c.head.mu.Lock()
	defer c.head.mu.Unlock()
	if c.head.from == c && len(c.head.data) < maxHead {
		c.head.data = append(c.head.data, data[:n]...)
	}
	return n, err
}

// follow returns a context whose requests are copied. A redirect starts the copy again.
func (h *headCopy) follow(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { h.restart(got.Conn) }})
}

// restart returns what was copied so far, and goes on with another connection, or with none.
func (h *headCopy) restart(from net.Conn) []byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	data := h.data
	h.from, h.data = from, nil
	return data
}

// Spellings gives the server's spelling of the header names of the latest response, by Go's. It needs ReadyWithSpellings.
func (w *Web) Spellings() map[string]string {
	spellings := map[string]string{}
	interim := false // a head such as that of 100 Continue, which another follows
	for line := range bytes.Lines(w.head.restart(nil)) {
		text := strings.TrimRight(string(line), "\r\n")
		if strings.HasPrefix(text, "HTTP/") {
			_, status, _ := strings.Cut(text, " ")
			interim = strings.HasPrefix(status, "1")
		} else if name, _, isHeader := strings.Cut(text, ":"); isHeader && !interim {
			spellings[http.CanonicalHeaderKey(name)] = name
		} else if text == "" && !interim {
			break
		}
	}
	return spellings
}

// transportHeaders are those that Go's client looks for under its own spelling.
var transportHeaders = []string{
	"Authorization", "Connection", "Content-Length", "Expect", "Host", "Proxy-Authorization", "Range", "Referer", "Trailer",
	"Transfer-Encoding", "Upgrade", "User-Agent",
}

// respell gives a request's headers the names that the user wrote, since some servers know SOAPAction but not Soapaction.
func respell(header http.Header, written []Pair) {
	for _, pair := range written {
		name := http.CanonicalHeaderKey(pair.Name)
		if values := header[name]; values != nil && !slices.Contains(transportHeaders, name) {
			delete(header, name)
			header[pair.Name] = values
		}
	}
}
