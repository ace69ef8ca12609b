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
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/preview"
	"gooseneck/internal/load/kettle"
)

// HTTPClient is the settings of an HTTP client, and the client. Call Init first, and Close at the end.
type HTTPClient struct {
	User     string `doc:"The user for basic authentication."`
	Password string `setting:"secret" doc:"That user's password."`
	Dialer
	MaxTime time.Duration `default:"1h" setting:"advanced" doc:"How long one call may take in all."`
	Proxy   *proxy        `setting:"advanced" doc:"The proxy to use. The default is from HTTPS_PROXY, HTTP_PROXY and NO_PROXY."`
	Certificates

	env       *engine.Env
	client    *http.Client
	keepsCase bool // of the names of headers
}

type proxy struct {
	Host     string `setting:"short" doc:"Its name or address. An empty one means the default."`
	Port     int    `default:"8080" doc:"Its port."`
	User     string `doc:"The user to log in to the proxy as."`
	Password string `setting:"secret" doc:"That user's password."`
	Except   string `doc:"The hosts to reach directly, such as *.example.com|localhost."`
}

// ReadHTTP maps the tags of a login and a proxy. With loginIsForProxy, the login goes to the proxy if there is one.
func ReadHTTP(m *kettle.Map, user, password, proxyHost, proxyPort string, loginIsForProxy bool) {
	login := func(m *kettle.Map) {
		m.Cosmetic(password)
		if m.Get(user) != "" {
			m.Text("user", user)
			readSecret(m, "password", password)
		}
	}
	readTimeout(m)
	m.Cosmetic(proxyPort, "non_proxy_hosts")
	if m.Get(proxyHost) == "" || !loginIsForProxy {
		login(m)
	}
	if m.Get(proxyHost) != "" {
		m.Object("proxy", func(p *kettle.Map) {
			p.Text("host", proxyHost)
			p.Int("port", proxyPort, 8080)
			p.Text("except", "non_proxy_hosts")
			if loginIsForProxy {
				login(p)
			}
		})
	}
}

func (p *proxy) urlFor(request *http.Request) (*url.URL, error) {
	if p == nil || p.Host == "" {
		return http.ProxyFromEnvironment(request)
	}
	for pattern := range strings.SplitSeq(p.Except, "|") {
		if direct, _ := path.Match(strings.TrimSpace(pattern), request.URL.Hostname()); direct {
			return nil, nil
		}
	}
	proxyURL := &url.URL{Scheme: "http", Host: hostPort(p.Host, p.Port)}
	if p.User != "" {
		proxyURL.User = url.UserPassword(p.User, p.Password)
	}
	return proxyURL, nil
}

// MaxCallsAtOnce is how many calls a step may have under way.
const MaxCallsAtOnce = 256

// Init makes the client, which keeps connections between calls.
func (c *HTTPClient) Init(ctx context.Context, env *engine.Env) error {
	c.env = env
	config, err := c.tlsConfig(ctx, env.Files, "")
	transport := &http.Transport{
		DialContext: c.dial, TLSClientConfig: config, Proxy: c.Proxy.urlFor, ForceAttemptHTTP2: true,
		MaxIdleConnsPerHost: MaxCallsAtOnce,
		IdleConnTimeout:     c.Timeout / 2, // so that an idle connection is closed before it would time out
	}
	c.client = &http.Client{Transport: transport, CheckRedirect: checkRedirect, Timeout: c.MaxTime}
	return err
}

// Close ends the kept connections.
func (c *HTTPClient) Close() error {
	if c.client != nil {
		c.client.CloseIdleConnections()
	}
	return nil
}

const maxRedirects = 10

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	first := earlier[0]
	last := earlier[len(earlier)-1]
	switch {
	case !IsSafe(first.Method): // it would go on as a GET without its body, and seem to have worked
		return http.ErrUseLastResponse
	case len(earlier) > maxRedirects:
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	case last.URL.Scheme == "https" && next.URL.Scheme != "https":
		return fmt.Errorf("it redirects to %s, which is not encrypted", RedactURL(next.URL))
	case next.URL.Host != first.URL.Host: // any header may hold a secret, and so may the query in Referer
		clear(next.Header)
	}
	return nil
}

// IsSafe reports whether a method only reads.
func IsSafe(method string) bool {
	return slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, method)
}

// RedactURL returns a URL for messages, without the parts that may hold a secret.
func RedactURL(u *url.URL) string {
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
	BodyFile               *string // in place of Body: the name of a file to send
	ContentType            string  // of the body, unless a header gives it
	Cursor                 Pair    // if it has a name: a parameter that replaces any other of that name in the query

	isAnonymous bool // it goes to another host than the one that the login is for
}

// Follow makes r the request for a link in the answer that came from an address. As with a redirect, another host gets none
// of the headers and no login, and encryption is never given up.
func (r *Request) Follow(from *url.URL, link string) error {
	first, err := r.address()
	if err != nil {
		return err
	}
	to, err := from.Parse(strings.TrimSpace(link))
	if err != nil {
		return fmt.Errorf("the link is malformed: %w", errors.Unwrap(err))
	}
	if from.Scheme == "https" && to.Scheme == "http" {
		if to.Hostname() != from.Hostname() {
			return fmt.Errorf("the link leads to %s, which is not encrypted", RedactURL(to))
		}
		to.Scheme, to.Host = from.Scheme, from.Host // a server behind a proxy often does not know that it is reached by HTTPS
	}
	if to.Host != first.Host {
		r.Headers, r.isAnonymous = nil, true
	} else if to.User == nil {
		to.User = first.User
	}
	r.URL, r.Query, r.Matrix = to.String(), nil, nil
	return nil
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
	// Parse accepts blanks and other bytes in a query that a request must escape.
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
	if r.Cursor.Name != "" {
		u.RawQuery = replaceParameter(u.RawQuery, r.Cursor)
	}
	return u, nil
}

// replaceParameter leaves the order and the spelling of the other parameters as they are.
func replaceParameter(query string, parameter Pair) string {
	others := slices.DeleteFunc(strings.Split(query, "&"), func(part string) bool {
		escaped, _, _ := strings.Cut(part, "=")
		name, _ := url.QueryUnescape(escaped) // a malformed name is not ours
		return part == "" || name == parameter.Name
	})
	return strings.Join(append(others, Encode([]Pair{parameter}, "")), "&")
}

// Call sends a request. No status is an error, and the caller closes the response's body. A preview sends only requests
// whose method IsSafe, and gets preview.ErrSkipped for the others.
func (c *HTTPClient) Call(ctx context.Context, r *Request) (*http.Response, error) {
	if !IsSafe(r.Method) {
		if err := preview.Guard(c.env); err != nil {
			return nil, err
		}
	}
	if c.keepsCase {
		ctx = recordHead(ctx)
	}
	request, err := c.build(ctx, r)
	if err != nil {
		return nil, err
	}
	if r.BodyFile != nil {
		if err := c.setBodyFile(ctx, request, *r.BodyFile); err != nil {
			return nil, err
		}
	}
	response, err := c.client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", r.Method, RedactURL(request.URL), withTrustHint(errors.Unwrap(err)))
	}
	return response, nil
}

func (c *HTTPClient) build(ctx context.Context, r *Request) (*http.Request, error) {
	u, err := r.address()
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, u.String(), r.Body)
	if err != nil {
		return nil, err
	}
	for _, header := range r.Headers {
		if strings.ContainsAny(header.Value, "\r\n") {
			return nil, fmt.Errorf("the value of the header %s holds a line break", header.Name)
		}
		request.Header.Add(header.Name, header.Value)
	}
	request.Host = request.Header.Get("Host")
	hasBody := r.Body != nil || r.BodyFile != nil
	if hasBody && request.Header.Get("Content-Type") == "" {
		request.Header.Set("Content-Type", r.ContentType)
	}
	if c.User != "" && !r.isAnonymous && request.Header.Get("Authorization") == "" {
		request.SetBasicAuth(c.User, c.Password)
	}
	// The transport decompresses an answer only if it has asked for compression itself.
	request.Header.Del("Accept-Encoding")
	restoreCase(request.Header, r.Headers)
	return request, nil
}

// setBodyFile opens a file as the request's body, which the transport closes.
func (c *HTTPClient) setBodyFile(ctx context.Context, request *http.Request, name string) error {
	name, err := files.Absolute(name)
	if err != nil {
		return err
	}
	in, err := c.env.Files.Open(ctx, name)
	if err != nil {
		return err
	}
	request.Body, request.ContentLength = in, in.Size
	return nil
}

// StatusError returns an error for a response that is not a success, with the start of its body.
func StatusError(response *http.Response) error {
	if response.StatusCode/100 == 2 {
		return nil
	}
	start, _ := io.ReadAll(io.LimitReader(response.Body, 200))
	return fmt.Errorf("%s %s: the answer is %s %q",
		response.Request.Method, RedactURL(response.Request.URL), response.Status, strings.TrimSpace(string(start)))
}

// ReadLongerTimeout sets timeout to the longer of the two that Kettle's checks of a web service have.
func ReadLongerTimeout(m *kettle.Map) {
	longer := "readTimeOut"
	if m.GetInt("connectTimeOut", 0) > m.GetInt(longer, 0) {
		longer = "connectTimeOut"
	}
	m.Duration("timeout", longer, "ms")
}
