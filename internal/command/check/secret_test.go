package check_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/command/check"
	"gooseneck/internal/engine"
)

// wantNoSecret tries each secret at the SECRET of each file. Every word of a secret holds Zq.
func wantNoSecret(t *testing.T, name string, files, secrets []string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	for _, file := range files {
		for _, secret := range secrets {
			text := strings.ReplaceAll(file, "SECRET", secret)
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			shown, err := json.Marshal(check.Examine(t.Context(), path, engine.Options{Vars: vars.NewScope()}, false).Findings)
			if err != nil || strings.Contains(string(shown), "Zq") {
				t.Errorf("%q gave %s, %v", text, shown, err)
			}
		}
	}
}

func TestNoFindingQuotesASecretInYAML(t *testing.T) {
	const query = "\nsteps:\n  - table_input: {connection: db, sql: select 1}\n"
	const useParam = "\nconnections: {db: {url: 'postgres://h/d', password: '${DB_PASSWORD}'}}" + query
	secrets := []string{"!!Zq1", "!!int Zq1", "!Zq{Zq", "{Zq1}", "[Zq1]", `"Zq1\Zq2"`, "Zq1,!Zq2 Zq3", "Zq1%Zq"}
	for _, c := range "*&!@`%|>'\"{}[],?:-#<=\\/ \t" {
		secrets = append(secrets, string(c)+"Zq1", string(c)+" Zq1", "Zq1"+string(c)+"Zq2", "Zq1"+string(c)+" Zq2", "Zq1"+string(c))
	}
	wantNoSecret(t, "f.yaml", []string{
		"connections:\n  db:\n    url: postgres://h/d\n    password: SECRET" + query,
		"connections:\n  db:\n    password: SECRET\n    url: postgres://h/d" + query,
		"connections:\n  db:\n    password:SECRET\n    url: postgres://h/d" + query,
		"connections: {db: {password: SECRET, url: 'postgres://h/d'}}" + query,
		"connections: {db: {url: 'postgres://h/d', password:SECRET}}" + query,
		"connections:\n  db: postgres://u:SECRET@h/d" + query,
		"connections: {db: {url: postgres://u:SECRET@h/d}}" + query,
		"params:\n  DB_PASSWORD: SECRET" + useParam,
		"params: {DB_PASSWORD: SECRET}" + useParam,
		"params:\n  DB_PASSWORD: {default: SECRET}" + useParam,
		"steps:\n  - table_input:\n      sql: select 1\n      connection: postgres://u:SECRET@h/d",
		"entries:\n  - http:\n      url: http://h/\n      password: SECRET",
		"entries:\n  - http:\n      url: http://u:SECRET@h/",
	}, append(secrets, "Zq1%%Zq2%%Zq3", "Zq1${Zq2}"))
	// In what is no URL, nothing tells a variable's name from a part of the password.
	wantNoSecret(t, "f.yaml", []string{
		"steps:\n  - table_input:\n      sql: select 1\n      connection: postgres:u:SECRET@h/d",
		"steps:\n  - table_input:\n      sql: select 1\n      connection: host=h password=SECRET",
	}, secrets)
}

func TestNoFindingQuotesASecretInXML(t *testing.T) {
	var files []string
	for _, tags := range []string{
		"<password>SECRET</password>",
		"<keyfilepass>SECRET</keyfilepass>",
		"<url>http://u:SECRET@h/</url>",
		"<header>\n<name>Authorization</name>\n<value>SECRET</value>\n</header>",
		"<header>\n<value>SECRET</value>\n<name>Authorization</name>\n</header>",
	} {
		files = append(files, "<transformation>\n<step><name>a</name><type>Dummy</type>\n"+tags+"\n</step></transformation>")
	}
	wantNoSecret(t, "f.ktr", files, []string{
		"Zq1", "Zq1&Zq2", "Zq1&Zq2;", "&#Zq1", "Zq1<Zq2", "Zq1<Zq2>", "Zq1</Zq2>", "Zq1</Zq2 Zq3", "<1Zq", "<Zq1 Zq2>", "<?Zq1", "<!Zq1",
	})
}
