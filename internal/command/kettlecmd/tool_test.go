package kettlecmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gooseneck/internal/command/kettlecmd"
	"gooseneck/internal/engine"
	_ "gooseneck/internal/entry/all"
	"gooseneck/internal/kit/host"
	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

func run(t *testing.T, tool kettlecmd.Tool, want int, words ...string) string {
	t.Helper()
	var out strings.Builder
	if code := tool.Main(t.Context(), words, &out, &out, engine.Options{Services: host.Services(nil)}); code != want {
		t.Errorf("%v exited with %d; want %d:\n%s", words, code, want, out.String())
	}
	return out.String()
}

const oneRow = `<transformation><info><name>one</name>%s<parameters><parameter><name>LIMIT</name><default_value>1</default_value></parameter></parameters></info>%s
<order><hop><from>info</from><to>check</to></hop></order>
<step><name>info</name><type>SystemInfo</type><fields><field><name>id</name><type>batch ID</type></field>
<field><name>since</name><type>start date range</type></field></fields></step>
<step><name>check</name><type>Abort</type><row_threshold>${LIMIT}</row_threshold><always_log_rows>Y</always_log_rows></step></transformation>`

func TestExitCodesAndLog(t *testing.T) {
	steptest.InFolder(t, "repo/etl/one.ktr", fmt.Sprintf(oneRow, "", ""),
		"db.yaml", "steps: [table_input: {connection: 'sqlite:absent.db', sql: select 1}]",
		".kettle/repositories.xml", "<repositories><repository><name>files</name><base_directory>repo</base_directory></repository></repositories>")
	const file = "-file=repo/etl/one.ktr"
	log := run(t, kettlecmd.Pan, 0, file, "-rep=None", "-logfile", "run.log", "-safemode=false")
	steptest.WantFile(t, "run.log", log)
	steptest.WantParts(t, log, "Start of run.", "Dispatching started for transformation [one]", "Finished!")
	if !regexp.MustCompile(`(?m)^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d - check\.0 - Finished processing \(I=0, O=0, R=1, W=1, U=0, E=0\)$`).MatchString(log) {
		t.Errorf("no summary in:\n%s", log)
	}
	if log := run(t, kettlecmd.Pan, 0, "/rep:FILES", "/dir:/etl", "/trans:one", "/level:Nothing"); log != "" {
		t.Errorf("it logged %s", log)
	}
	steptest.WantParts(t, run(t, kettlecmd.Pan, 1, file, "-param:LIMIT=0"), "ERROR (version", "E=1)", "Finished with errors")
	steptest.WantParts(t, run(t, kettlecmd.Pan, 7, "-rep=files", "-dir=etl", "-listtrans"), "one\n")
	steptest.WantParts(t, run(t, kettlecmd.Pan, 8, "--file=x"), "did you mean -file?")
	run(t, kettlecmd.Pan, 1, "-file=absent.ktr")
	run(t, kettlecmd.Pan, 3, "-file=db.yaml")
	run(t, kettlecmd.Pan, 6, "-version")
	run(t, kettlecmd.Pan, 7, "-level=Basic")
	run(t, kettlecmd.Pan, 9)
	run(t, kettlecmd.Kitchen, 7, file)
}

func logTable(tag, table string, ids ...string) string {
	text := "<" + tag + "><connection>log</connection><table>" + table + "</table>"
	for _, id := range ids {
		text += fmt.Sprintf("<field><id>%s</id><enabled>Y</enabled><name>%[1]s</name><subject>check</subject></field>", id)
	}
	return text + "<field><id>CLIENT</id><enabled>N</enabled><name>absent</name></field></" + tag + ">"
}

func TestLogTables(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *dbtest.Database) {
		moment := d.Pick(map[dbtest.Kind]string{"": "timestamp", dbtest.MariaDB: "datetime(3)"})
		d.Exec("create table runs (id_batch int, transname text, status text, lines_read bigint, errors bigint, startdate "+moment+", enddate "+moment+", log_field text)",
			"create table steps (id_batch int, stepname text, lines_written bigint)", "create table entries (jobentryname text, result char(1))")
		connection := "<connection><name>log</name><type>GENERIC</type><attributes><attribute><code>CUSTOM_URL</code><attribute>" +
			strings.ReplaceAll(d.URL, "&", "&amp;") + "</attribute></attribute></attributes></connection>"
		tables := logTable("trans-log-table", "runs", "ID_BATCH", "TRANSNAME", "STATUS", "LINES_READ", "ERRORS", "STARTDATE", "ENDDATE", "LOG_FIELD") +
			logTable("step-log-table", "steps", "ID_BATCH", "STEPNAME", "LINES_WRITTEN")
		pipeline := filepath.Join(t.TempDir(), "one.ktr")
		job := filepath.Join(t.TempDir(), "job.kjb")
		for path, text := range map[string]string{
			pipeline: fmt.Sprintf(oneRow, "<log>"+tables+"</log>", connection),
			job: "<job>" + connection + logTable("jobentry-log-table", "entries", "JOBENTRYNAME", "RESULT") +
				"<entries><entry><name>START</name><type>SPECIAL</type><start>Y</start></entry></entries></job>",
		} {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		steptest.WantParts(t, run(t, kettlecmd.Pan, 0, "-file", pipeline), "[1], [1")
		run(t, kettlecmd.Pan, 1, "-file", pipeline, "-param:LIMIT=0")
		steptest.WantParts(t, run(t, kettlecmd.Pan, 0, "-file", pipeline), "[3], [2")
		run(t, kettlecmd.Kitchen, 0, "-file", job)
		d.WantRows("select id_batch, transname, status, lines_read, errors from runs where log_field like '%Finished processing%' order by 1",
			"1|one|end|1|0", "2|one|stop|1|1", "3|one|end|1|0")
		d.WantRows("select b.id_batch from runs a join runs b on a.enddate = b.startdate where a.id_batch = 1 order by 1", "2", "3")
		d.WantRows("select stepname, lines_written from steps where id_batch = 3 order by 1", "check|1", "info|1")
		d.WantRows("select * from entries", "START|Y")
	})
}

func TestEncr(t *testing.T) {
	steptest.InFolder(t)
	var out strings.Builder
	if code := kettlecmd.Encr([]string{"-kettle", "String"}, &out, &out); code != 0 || out.String() != "Encrypted 2be98afc86aa7f2e4cb799d64cc9ba1dd\n" {
		t.Errorf("got %d, %q", code, out.String())
	}
}
