package remote_test

import (
	"archive/zip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "gooseneck/internal/entry/all"
	"gooseneck/internal/testkit/nettest"
	"gooseneck/internal/testkit/steptest"
)

var tags = steptest.Tags

func TestHTTP(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/missing":
			w.WriteHeader(http.StatusNotFound)
		case "/cut":
			w.Header().Set("Content-Length", "1000")
		}
		fmt.Fprint(w, r.Method, " ", r.URL.Query().Get("q"), r.Header.Get("X-Key"), string(body))
	}))
	defer server.Close()
	steptest.InFolder(t, "out/a", "old ", "upload", "sent", "rows.yaml",
		"steps: [data_grid: {fields: [URL, DESTINATION], rows: [['${AT}?q=1', out/1], ['${AT}?q=2', out/2]]}, rows_to_result: null]")
	run := func(job string) *steptest.Outcome { return steptest.RunJob(t, job, "AT", server.URL, "Q", "x&y") }
	run(`entries: [http: {url: '${AT}/missing', file: out/a}]`).WantError(t, "404")
	run(`entries: [http: {url: '${AT}/cut', file: out/a, append: true}]`).WantError(t, "unexpected EOF")
	steptest.WantTree(t, "out", "a=old ")
	run(`entries: [http: {url: '${AT}?q=${Q}', file: out/a, append: true}]`).WantSuccess(t)
	run(`entries: [pipeline: rows.yaml, http: {per_row: {url: URL, file: DESTINATION}}]`).WantSuccess(t)
	run(steptest.KettleJob("HTTP", tags("url", "${AT}", "targetfilename", "out/b", "uploadfilename", "upload",
		"headers", tags("header", tags("header_name", "X-Key", "header_value", "k "))))).WantSuccess(t)
	steptest.WantTree(t, "out", "1=GET 1", "2=GET 2", "a=old GET x&y", "b=POST ksent")
}

func TestMailSecurity(t *testing.T) {
	for _, c := range []struct{ server, settings, failure string }{
		{"starttls", "ca_file: CA", ""},
		{"tls", "security: tls, ca_file: CA", ""},
		{"none", "security: none", ""},
		{"none", "", "does not offer STARTTLS"},
		{"starttls", "", "name its authority's certificate"},
		{"tls", "security: tls", "name its authority's certificate"},
		{"none", "security: none, cc: nobody@example.com", "recipient <nobody@example.com>"},
		{"none", "security: none, attach: missing.csv", "missing.csv"},
	} {
		server := nettest.StartSMTP(t, c.server)
		outcome := steptest.RunJob(t, fmt.Sprintf(`entries: [mail: {host: 127.0.0.1, port: %s, user: ann, password: %s, from: a@example.com, to: b@example.com, %s}]`,
			server.Port, nettest.Password, strings.ReplaceAll(c.settings, "CA", server.CAFile)))
		if c.failure != "" {
			outcome.WantError(t, c.failure)
			server.Received(t, 0)
		} else if outcome.WantSuccess(t); server.Received(t, 1)[0].Encrypted != (c.server != "none") {
			t.Errorf("%s: wrong encryption", c.settings)
		}
	}
}

func TestSilentServersAreGivenUp(t *testing.T) {
	steptest.InFolder(t)
	at := "host: 127.0.0.1, timeout: 20ms, port: " + nettest.Silent(t)
	steptest.RunJob(t, `entries: [mail: {from: a@example.com, to: b@example.com, `+at+`}]`).WantError(t, "silent for 20ms")
	steptest.RunJob(t, `entries: [sftp_get: {user: ann, to: in, host_key: x, `+at+`}]`).WantError(t, "silent for 20ms")
}

func TestKettlesMail(t *testing.T) {
	steptest.InFolder(t, "in/a.csv", "A", "in/sub/a.csv", "S", "logo.png", "picture")
	server := nettest.StartSMTP(t, "none")
	steptest.RunJob(t, steptest.KettleJob(
		"ADD_RESULT_FILENAMES", tags("include_subfolders", "Y", "fields", tags("field", tags("name", "in"))),
		"MAIL", tags("server", "127.0.0.1", "port", server.Port, "replyto", "a@example.com", "replytoname", "Jobs, nightly", "destination", "b@example.com c@example.com",
			"destinationBCc", "d@example.com", "subject", "${UNSET} done", "comment", "See cid:logo", "use_HTML", "Y", "contact_person", "A &amp; B",
			"use_Priority", "Y", "priority", "high", "include_files", "Y", "filetypes", tags("filetype", "GENERAL"), "zip_files", "Y", "zip_name", `C:\x\all.zip`,
			"embeddedimages", tags("embeddedimage", tags("image_name", "logo.png", "content_id", "logo"))),
	)).WantSuccess(t)
	got := server.Received(t, 1)[0]
	steptest.WantParts(t, fmt.Sprint(got.To, got.Header), "[b@example.com c@example.com d@example.com]", "Subject:[${UNSET} done]", "X-Priority:[1]", `"Jobs, nightly" <a@`)
	steptest.WantParts(t, got.Parts[""], "See cid:logo", "Entry: MAIL", "succeeded", "A &amp; B")
	packed, err := zip.NewReader(strings.NewReader(got.Parts["all.zip"]), int64(len(got.Parts["all.zip"])))
	if err != nil || len(packed.File) != 2 || got.Parts["logo.png"] != "picture" || got.Header.Get("Bcc") != "" {
		t.Errorf("sent %+v: %v", got, err)
	}
}

func TestSFTPVerifiesTheServerBeforeThePassword(t *testing.T) {
	server := nettest.StartSFTP(t)
	other := nettest.StartSFTP(t)
	steptest.InFolder(t, "empty", "", "right", server.KnownHost, "changed", strings.Replace(other.KnownHost, other.Port, server.Port, 1))
	run := func(trust string) *steptest.Outcome {
		return steptest.RunJob(t, fmt.Sprintf(`entries: [sftp_get: {host: 127.0.0.1, port: %s, user: ann, password: %s, to: in, %s}]`, server.Port, nettest.Password, trust))
	}
	run("known_hosts: empty").WantError(t, "is not known", server.Fingerprint)
	run("known_hosts: changed").WantError(t, "not the one in", "changed, line 1")
	run("host_key: '"+other.Fingerprint+"'").WantError(t, "not the one in host_key")
	if server.Passwords.Load() != 0 {
		t.Error("an unverified server was told the password")
	}
	run("known_hosts: right").WantSuccess(t)
	run("host_key: '" + server.Fingerprint + "'").WantSuccess(t)
}

func TestKettlesSFTP(t *testing.T) {
	server := nettest.StartSFTP(t)
	large := strings.Repeat("0123456789", 30_000)
	steptest.InFolder(t, "out/a.csv", "A", "out/b.csv", large, "out/c.txt", "C", "none/sub/x", "", "home/.ssh/known_hosts", server.KnownHost)
	t.Setenv("HOME", "home")
	login := tags("servername", "127.0.0.1", "serverport", server.Port, "username", nettest.User, "password", "Encrypted ", "usekeyfilename", "Y", "keyfilename", server.KeyFile)
	run := func(kind string, more ...string) *steptest.Outcome {
		return steptest.RunJob(t, steptest.KettleJob(kind, login+tags(more...)))
	}
	run("SFTPPUT", "localdirectory", "none").WantError(t, "holds no file")
	run("SFTPPUT", "localdirectory", "out", "sftpdirectory", "box", "aftersftpput", "delete").WantError(t, "folder is missing")
	run("SFTPPUT", "localdirectory", "out", "sftpdirectory", "box", "createRemoteFolder", "Y").WantSuccess(t)
	private := filepath.Join(server.Folder, "box/a.csv")
	if err := os.Chmod(private, 0o600); err != nil {
		t.Fatal(err)
	}
	run("SFTPPUT", "localdirectory", "out", "sftpdirectory", "box", "wildcard", "a.*", "aftersftpput", "delete").WantSuccess(t)
	if info, err := os.Stat(private); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the replaced file: %v, %v", info, err)
	}
	run("SFTP", "sftpdirectory", "box", "targetdirectory", "in", "createtargetfolder", "Y", "wildcard", `.*\.csv`, "remove", "Y").WantSuccess(t)
	steptest.WantTree(t, "out", "b.csv="+large, "c.txt=C")
	steptest.WantTree(t, "in", "a.csv=A", "b.csv="+large)
	steptest.WantTree(t, server.Folder, "box/c.txt=C")
}

func TestReachable(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/up" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	port := steptest.KettleJob("TELNET", tags("hostname", "127.0.0.1", "port", server.URL[strings.LastIndex(server.URL, ":")+1:], "timeout", "3000"))
	steptest.RunJob(t, port).WantSuccess(t)
	steptest.RunJob(t, steptest.KettleJob("WEBSERVICE_AVAILABLE", tags("url", server.URL+"/up", "connectTimeOut", "0", "readTimeOut", "0"))).WantSuccess(t)
	steptest.RunJob(t, "entries: [check_url: '"+server.URL+"']").WantError(t, "503")
	server.Close()
	steptest.RunJob(t, port).WantError(t, "refused")
}

func TestCheckPort(t *testing.T) {
	server := httptest.NewServer(nil)
	job := "entries: [check_port: {host: 127.0.0.1, timeout: 3s, port: " + server.URL[strings.LastIndex(server.URL, ":")+1:] + "}]"
	steptest.RunJob(t, job).WantSuccess(t)
	steptest.RunJob(t, strings.Replace(job, "3s", "0s", 1)).WantError(t, "timeout must be more than zero")
	server.Close()
	steptest.RunJob(t, job).WantError(t, "refused")
}

func TestSFTPPut(t *testing.T) {
	server := nettest.StartSFTP(t)
	steptest.InFolder(t, "out/a.csv", "A", "out/b.txt", "B", "extra/c.csv", "C", "none/sub/x", "")
	login := fmt.Sprintf("host: 127.0.0.1, port: %s, user: ann, key_file: '%s', host_key: '%s'", server.Port, server.KeyFile, server.Fingerprint)
	put := func(settings string) *steptest.Outcome {
		return steptest.RunJob(t, "entries: [add_result_files: extra, sftp_put: {"+login+", "+settings+"}]")
	}
	put("from: none, allow_empty: true").WantSuccess(t)
	put("from: out, to: box, create_folder: false, after: delete").WantError(t, "its folder is missing")
	put(`from: out, mask: '.*\.csv', result_files: true, to: box, after: move, move_to: sent`).WantSuccess(t)
	steptest.WantTree(t, server.Folder, "box/a.csv=A", "box/c.csv=C")
	steptest.WantTree(t, ".", "none/sub/x=", "out/b.txt=B", "sent/a.csv=A", "sent/c.csv=C")
}

func TestSFTPPutLosesNoFileToAnotherOfItsName(t *testing.T) {
	server := nettest.StartSFTP(t)
	steptest.InFolder(t, "north/a.csv", "N", "south/a.csv", "S")
	login := fmt.Sprintf("host: 127.0.0.1, port: %s, user: ann, key_file: '%s', host_key: '%s'", server.Port, server.KeyFile, server.Fingerprint)
	put := func(from string) *steptest.Outcome {
		return steptest.RunJob(t, "entries: [add_result_files: north, sftp_put: {"+login+", result_files: true, after: delete, from: "+from+"}]")
	}
	put("south").WantError(t, "would replace")
	steptest.WantTree(t, ".", "north/a.csv=N", "south/a.csv=S")
	put("north").WantSuccess(t) // the same file, chosen twice
	steptest.WantTree(t, server.Folder, "a.csv=N")
}
