package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"

	"gooseneck/internal/testkit/nettest"
)

// serve starts a web, a mail and an SSH server on loopback, and adds the variables by which a case reaches them.
func (b *bench) serve(values map[string]string) (stop func()) {
	o := &owner{dir: b.dir}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body) // the client sees what goes wrong
		fmt.Fprintf(w, `{"received": %d}`, size)
	}))
	o.Cleanup(web.Close)
	mail := nettest.StartSMTP(o, "starttls")
	ssh := nettest.StartSFTP(o)
	values["WEB"], values["SMTP_PORT"], values["CA_FILE"] = web.URL, mail.Port, mail.CAFile
	values["SSH_PORT"], values["KEY_FILE"], values["HOST_KEY"] = ssh.Port, ssh.KeyFile, ssh.Fingerprint
	return func() {
		for _, cleanup := range slices.Backward(o.cleanups) {
			cleanup()
		}
	}
}

// owner is to the servers what a test would be.
type owner struct {
	dir      string
	cleanups []func()
}

func (*owner) Helper()                  {}
func (*owner) Fatal(args ...any)        { panic(fmt.Sprint(args...)) }
func (o *owner) Cleanup(cleanup func()) { o.cleanups = append(o.cleanups, cleanup) }

func (o *owner) TempDir() string {
	dir := must(os.MkdirTemp(o.dir, "served"))
	o.Cleanup(func() { check(os.RemoveAll(dir)) })
	return dir
}
