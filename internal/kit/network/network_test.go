package network_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gooseneck/internal/engine"
	"gooseneck/internal/kit/network"
	"gooseneck/internal/testkit/filetest"
	"gooseneck/internal/testkit/nettest"
	"gooseneck/internal/testkit/steptest"
)

var (
	env    = &engine.Env{}
	dialer = network.Dialer{Timeout: time.Minute}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func port(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

// call returns the status and the body of the answer, or else the error.
func call(t *testing.T, client network.HTTPClient, request network.Request) string {
	t.Helper()
	if client.Timeout == 0 {
		client.Dialer = dialer
	}
	must(t, client.Init(t.Context(), env))
	defer client.Close()
	response, err := client.Call(t.Context(), &request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func TestWhatARequestSends(t *testing.T) {
	must(t, os.WriteFile(filetest.Mount(t)+"/body", []byte("from a file"), 0o600))
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		user, _, _ := r.BasicAuth()
		fmt.Fprintf(w, "%s|%s|%s|%d|%s", r.RequestURI, user, r.Header.Get("Content-Type"), r.ContentLength, body)
	})
	pairs := []network.Pair{{Name: "a b", Value: "x&y=é"}}
	for want, request := range map[string]network.Request{
		"200 /p;a%20b=x%26y%3D%C3%A9?q=1%202&a%20b=x%26y%3D%C3%A9|ann||0|": {Method: "GET", URL: address + "/p?q=1 2", Query: pairs, Matrix: pairs},
		"200 /|ann|text/csv|11|from a file":                                {Method: "PUT", URL: address, BodyFile: new(filetest.Root + "/body"), ContentType: "text/csv"},
		"the file name is empty":                                           {Method: "PUT", URL: address, BodyFile: new("")},
		"the value of the header X holds a line break":                     {Method: "GET", URL: address, Headers: []network.Pair{{Name: "X", Value: "a\nb"}}},
		"the URL must start with http:// or https:// and a host":           {Method: "GET", URL: "/only/a/path"},
	} {
		if got := call(t, network.HTTPClient{User: "ann"}, request); got != want {
			t.Errorf("got %q; want %q", got, want)
		}
	}
}

func TestRedirects(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "key=%s", r.Header.Get("X-Key")) }
	elsewhere := serve(t, echo)
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		to := map[string]string{"/near": "/echo", "/far": elsewhere, "/loop": "/loop"}[r.URL.Path]
		if to == "" {
			echo(w, r)
			return
		}
		w.Header().Set("Location", to)
		w.WriteHeader(http.StatusFound)
	})
	for _, c := range []struct{ method, path, want string }{
		{"GET", "/near", "200 key=secret"},
		{"GET", "/far", "200 key="},
		{"POST", "/near", "302 "},
		{"GET", "/loop?token=secret", "GET " + address + "/loop: it redirects more than 10 times"},
	} {
		request := network.Request{Method: c.method, URL: address + c.path, Headers: []network.Pair{{Name: "X-Key", Value: "secret"}}}
		if got := call(t, network.HTTPClient{}, request); got != c.want {
			t.Errorf("%s %s gave %q; want %q", c.method, c.path, got, c.want)
		}
	}
}

func TestACertificateMustBeTrusted(t *testing.T) {
	config, caFile := nettest.Certificate(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.TLS = config
	server.StartTLS()
	defer server.Close()
	request := network.Request{Method: "GET", URL: server.URL}
	steptest.WantParts(t, call(t, network.HTTPClient{}, request), "name its authority's certificate in ca_file")
	if got := call(t, network.HTTPClient{Certificates: network.Certificates{CAFile: caFile}}, request); got != "200 " {
		t.Errorf("with ca_file it gave %q", got)
	}
	steptest.InFolder(t, "notes.pem", "no certificate")
	client := network.HTTPClient{Certificates: network.Certificates{CAFile: "notes.pem"}}
	steptest.WantParts(t, fmt.Sprint(client.Init(t.Context(), env)), "notes.pem holds no certificate")
}

func TestASilentServerIsGivenUp(t *testing.T) {
	silent := nettest.Silent(t)
	client := network.HTTPClient{Dialer: network.Dialer{Timeout: 20 * time.Millisecond}}
	steptest.WantParts(t, call(t, client, network.Request{Method: "GET", URL: "http://127.0.0.1:" + silent}), "silent for 20ms")
	must(t, dialer.CheckPort(t.Context(), " 127.0.0.1 ", port(silent)))
	steptest.WantParts(t, fmt.Sprint(network.Dialer{}.CheckPort(t.Context(), "127.0.0.1", port(silent))), "more than zero")
}

func TestRedactURL(t *testing.T) {
	u, err := url.Parse("https://ann:secret@example.com:8443/a/b;key=secret?token=secret#secret")
	must(t, err)
	if got := network.RedactURL(u); got != "https://example.com:8443/a/b" {
		t.Errorf("got %q", got)
	}
}

func TestMailAttachments(t *testing.T) {
	steptest.InFolder(t, "a.csv", "local")
	must(t, os.WriteFile(filetest.Mount(t)+"/b.csv", []byte("remote"), 0o600))
	server := nettest.StartSMTP(t, "none")
	mailer := network.Mailer{Host: "127.0.0.1", Port: port(server.Port), Security: "none", Dialer: dialer}
	defer mailer.Close()
	send := func(to string, attached ...string) error {
		return mailer.Send(t.Context(), env, &network.Message{From: "a@example.com", To: to, Subject: "one\r\ntwo", Files: attached})
	}
	steptest.WantParts(t, fmt.Sprint(send("b@example.com", "a.csv", "gone.csv")), "gone.csv", "no such file")
	steptest.WantParts(t, fmt.Sprint(send("b@example.com", ".")), "is not a file")
	steptest.WantParts(t, fmt.Sprint(send("b@example.com\nc@example.com")), "not a list of mail addresses")
	steptest.WantParts(t, fmt.Sprint(send(" ")), "no recipient")
	must(t, send("b@example.com; c@example.com", "a.csv", filetest.Root+"/b.csv"))
	got := server.Received(t, 1)[0]
	if len(got.To) != 2 || got.Header.Get("Subject") != "one two" || got.Parts["a.csv"] != "local" || got.Parts["b.csv"] != "remote" {
		t.Errorf("the server got %+v", got)
	}
}

func sshTo(server *nettest.SFTP) network.SSH {
	return network.SSH{
		Host: "127.0.0.1", Port: port(server.Port), User: nettest.User, KeyFile: server.KeyFile, HostKey: server.Fingerprint, Dialer: dialer,
	}
}

type failingReader struct{}

func (failingReader) Read([]byte) (int, error) { return 0, context.DeadlineExceeded }

func TestAnUploadAppearsWholeOrNotAtAll(t *testing.T) {
	steptest.InFolder(t)
	ctx := t.Context()
	server := nettest.StartSFTP(t)
	upload := network.Upload{SSH: sshTo(server), CreateFolder: true}
	defer upload.Close()
	must(t, upload.Put(ctx, env, strings.NewReader("old"), "box/deep", "a"))
	if upload.Put(ctx, env, io.MultiReader(strings.NewReader("half"), failingReader{}), "box/deep", "a") == nil {
		t.Error("an upload that broke off succeeded")
	}
	steptest.WantParts(t, fmt.Sprint(upload.Put(ctx, env, strings.NewReader("x"), "box", "deep/a")), "not the name of a file")
	steptest.WantTree(t, server.Folder, "box/deep/a=old")

	must(t, upload.Put(ctx, env, strings.NewReader("B"), "box", "b"))
	if names, err := upload.List(ctx, env, "box"); err != nil || !slices.Equal(names, []string{"b"}) {
		t.Errorf("it lists %q, %v", names, err)
	}
	if upload.Download(ctx, env, "box/b", "missing/b", true) == nil {
		t.Error("a file was saved in a missing folder")
	}
	must(t, upload.Download(ctx, env, "box/b", "b", true))
	steptest.WantTree(t, ".", "b=B")
	steptest.WantTree(t, server.Folder, "box/deep/a=old")
}

func TestExecGivesTheExitStatus(t *testing.T) {
	ssh := sshTo(nettest.StartSFTP(t))
	defer ssh.Close()
	var stdout, stderr strings.Builder
	status, err := ssh.Exec(t.Context(), env, "printf out; printf err >&2; exit 4", &stdout, &stderr)
	if status != 4 || err != nil || stdout.String() != "out" || stderr.String() != "err" {
		t.Errorf("it gave %d, %v, and wrote %q and %q", status, err, &stdout, &stderr)
	}
}
