package network

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"gooseneck/internal/base/files"
	"gooseneck/internal/load/kettle"
)

// Web is the settings of an HTTP client, and the client. Call Ready first, and Close at the end.
type Web struct {
	User     string `doc:"The user for basic authentication."`
	Password string `setting:"secret" doc:"That user's password."`
	Patience
	MaxTime time.Duration `default:"1h" setting:"advanced" doc:"How long one call may take in all."`
	Proxy   *proxy        `setting:"advanced" doc:"The proxy to go through. The default is from HTTPS_PROXY, HTTP_PROXY and NO_PROXY."`
	Trust

	client *http.Client
	head   *headCopy // nil unless the spellings of header names are wanted
}

type proxy struct {
	Host     string `setting:"short" doc:"Its name or address. An empty one means the default."`
	Port     int    `default:"8080" doc:"Its port."`
	User     string `doc:"The user that it wants."`
	Password string `setting:"secret" doc:"That user's password."`
	Except   string `doc:"The hosts to reach directly, such as *.example.com|localhost."`
}

// ReadWeb sets a Web from the tags of a login and a proxy. With loginIsProxys, the login is for the proxy if there is one.
func ReadWeb(m *kettle.Map, user, password, proxyHost, proxyPort string, loginIsProxys bool) {
	login := func(m *kettle.Map) {
		m.Cosmetic(password)
		if m.Get(user) != "" {
			m.Text("user", user)
			readSecret(m, "password", password)
		}
	}
	readPatience(m)
	m.Cosmetic(proxyPort, "non_proxy_hosts")
	if m.Get(proxyHost) == "" || !loginIsProxys {
		login(m)
	}
	if m.Get(proxyHost) != "" {
		m.Object("proxy", func(p *kettle.Map) {
			p.Text("host", proxyHost)
			p.Int("port", proxyPort, 8080)
			p.Text("except", "non_proxy_hosts")
			if loginIsProxys {
				login(p)
			}
		})
	}
}

func (p *proxy) choose(request *http.Request) (*url.URL, error) {
	if p == nil || p.Host == "" {
		return http.ProxyFromEnvironment(request)
	}
	for pattern := range strings.SplitSeq(p.Except, "|") {
		if direct, _ := path.Match(strings.TrimSpace(pattern), request.URL.Hostname()); direct {
			return nil, nil
		}
	}
	through := &url.URL{Scheme: "http", Host: hostPort(p.Host, p.Port)}
	if p.User != "" {
		through.User = url.UserPassword(p.User, p.Password)
	}
	return through, nil
}

// Ready makes the client, which keeps connections between calls.
func (w *Web) Ready() error {
	config, err := w.config("")
	transport := &http.Transport{
		DialContext: w.dial, TLSClientConfig: config, Proxy: w.Proxy.choose, ForceAttemptHTTP2: true,
		IdleConnTimeout: w.Timeout / 2, // before the silence of a kept connection counts against it
	}
	w.client = &http.Client{Transport: transport, CheckRedirect: mayFollow, Timeout: w.MaxTime}
	return err
}

// Close ends the kept connections.
func (w *Web) Close() error {
	if w.client != nil {
		w.client.CloseIdleConnections()
	}
	return nil
}

const maxRedirects = 10

func mayFollow(next *http.Request, earlier []*http.Request) error {
	first := earlier[0]
	last := earlier[len(earlier)-1]
	switch {
	case !IsSafe(first.Method): // it would go on as a GET without its body, and seem to have worked
		return http.ErrUseLastResponse
	case len(earlier) > maxRedirects:
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	case last.URL.Scheme == "https" && next.URL.Scheme != "https":
		return fmt.Errorf("it redirects to %s, which is not encrypted", Shown(next.URL))
	case next.URL.Host != first.URL.Host: // any header may hold a key, and the referrer's query too
		clear(next.Header)
	}
	return nil
}

// IsSafe reports whether a method only reads.
func IsSafe(method string) bool {
	return slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, method)
}

// Shown returns a URL for messages, without the parts that may hold a secret.
func Shown(u *url.URL) string {
	plain, _, _ := strings.Cut(u.Path, ";")
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: plain}).String()
}

// Pair is a header or a parameter.
type Pair struct{ Name, Value string }

// Encode writes pairs in their order, as a query or a form has them.
func Encode(pairs []Pair, separator string) string {
	escape := func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
	parts := make([]string, len(pairs))
	for i, pair := range pairs {
		parts[i] = escape(pair.Name) + "=" + escape(pair.Value)
	}
	return strings.Join(parts, separator)
}

// Request is one call.
type Request struct {
	Method, URL            string
	Headers, Query, Matrix []Pair
	Body                   io.Reader
	Length                 int64  // of the body, if it is not held in memory
	ContentType            string // of the body, unless a header gives it
}

// Attach makes a file the body, and returns it for the caller to close.
func (r *Request) Attach(ctx context.Context, name string) (io.Closer, error) {
	path, err := files.Absolute(name)
	if err != nil {
		return nil, err
	}
	in, err := files.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	r.Body, r.Length = io.NopCloser(in), in.Size
	return in, nil
}

func (r *Request) address() (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(r.URL))
	switch {
	case err != nil && strings.Contains(r.URL, "@"): // the parser's own message could quote a part of the password
		return nil, errors.New("the URL is malformed; percent-encode any of @ : / ? # % in its password")
	case err != nil:
		return nil, fmt.Errorf("the URL is malformed: %w", errors.Unwrap(err)) // without its text
	case u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return nil, errors.New("the URL must start with http:// or https:// and a host")
	}
	if r.Matrix != nil {
		u.RawPath = cmp.Or(u.EscapedPath(), "/") + ";" + Encode(r.Matrix, ";")
		u.Path, _ = url.PathUnescape(u.RawPath) // it has just been escaped
	}
	// Parse leaves in a query what no request may carry.
	var query []byte
	for _, c := range []byte(u.RawQuery) {
		if c <= ' ' || c > '~' {
			query = fmt.Appendf(query, "%%%02X", c)
		} else {
			query = append(query, c)
		}
	}
	if len(query) > 0 && r.Query != nil {
		query = append(query, '&')
	}
	u.RawQuery = string(query) + Encode(r.Query, "&")
	return u, nil
}

// Call sends a request. Any status is an answer, and the caller closes its body.
func (w *Web) Call(ctx context.Context, r *Request) (*http.Response, error) {
	u, err := r.address()
	if err != nil {
		return nil, err
	}
	if w.head != nil {
		ctx = w.head.follow(ctx)
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, u.String(), r.Body)
	if err != nil {
		return nil, err
	}
	request.ContentLength = cmp.Or(r.Length, request.ContentLength)
	for _, header := range r.Headers {
		if strings.ContainsAny(header.Value, "\r\n") {
			return nil, fmt.Errorf("the value of the header %s holds a line break", header.Name)
		}
		request.Header.Add(header.Name, header.Value)
	}
	request.Host = request.Header.Get("Host")
	if r.Body != nil && request.Header.Get("Content-Type") == "" {
		request.Header.Set("Content-Type", r.ContentType)
	}
	if w.User != "" && request.Header.Get("Authorization") == "" {
		request.SetBasicAuth(w.User, w.Password)
	}
	// The transport unpacks only what it has asked for itself.
	request.Header.Del("Accept-Encoding")
	respell(request.Header, r.Headers)
	response, err := w.client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", r.Method, Shown(u), explain(errors.Unwrap(err)))
	}
	return response, nil
}

// StatusError returns an error for a response that is not a success, with the start of its body.
func StatusError(response *http.Response) error {
	if response.StatusCode/100 == 2 {
		return nil
	}
	start, _ := io.ReadAll(io.LimitReader(response.Body, 200))
	return fmt.Errorf("%s %s: the answer is %s %q", response.Request.Method, Shown(response.Request.URL), response.Status, strings.TrimSpace(string(start)))
}
