package kettle_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	_ "gooseneck/internal/entry/all"
	"gooseneck/internal/load"
	"gooseneck/internal/load/kettle"
	"gooseneck/internal/testkit/steptest"
)

func transformation(parts ...string) string {
	return "<transformation>\n" + strings.Join(parts, "\n") + "\n</transformation>"
}

func step(name, kettleType, tags string) string {
	return fmt.Sprintf("<step><name>%s</name><type>%s</type><GUI><draw>Y</draw></GUI>%s</step>", name, kettleType, tags)
}

func parse(t *testing.T, text string) *flow.Pipeline {
	t.Helper()
	p, err := kettle.Parse("f.ktr", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestBadXMLNamesTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"<job>\n<name>\n</job>": "f.ktr:3: not well-formed XML: </job> does not close <name>",
		"<job>\n<name>":         "ends inside the <name> of line 2",
		"<!DOCTYPE job [<!ENTITY e SYSTEM 'other.txt'>]>\n<job>&e;</job>": "f.ktr:2: not well-formed XML: invalid character entity &e;",
		"":                          "one root element",
		"<html/>":                   "not a Kettle file",
		strings.Repeat("<a>", 1000): "nests more than",
	} {
		if _, err := kettle.Parse("f.ktr", []byte(text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q gave %v; want %q", text, err, want)
		}
	}
}

func TestEncodings(t *testing.T) {
	const body = "<TRANSFORMATION><Info><Name>caf%s</Name></Info></TRANSFORMATION>"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + fmt.Sprintf(body, "é"))
	for _, text := range []string{"\ufeff" + fmt.Sprintf(body, "é"), `<?xml version="1.0" encoding="ISO-8859-1"?>` + fmt.Sprintf(body, "\xe9"), wide} {
		if got := parse(t, text).Name; got != "café" {
			t.Errorf("the name is %q", got)
		}
	}
}

func TestOnlyWhatRunsAndIsOnIsRefused(t *testing.T) {
	p := parse(t, transformation(
		step("a", "Dummy", "<off>N</off><blank/><zero>0</zero>\n<novel><switch>Y</switch></novel><password>hunter22</password>"),
		step("b", "Unheard", ""), step("idle", "AlsoUnheard", ""),
		"<order><hop><from>A</from><to>b</to></hop><hop><from>b</from><to>idle</to><enabled>N</enabled></hop></order>",
		"<connection><name>unused</name><type>EXOTIC</type></connection>"))
	_, err := engine.Compile(p, engine.Options{})
	const want = `f.ktr:3: step "a": Dummy's setting novel/switch = "Y" is not supported
f.ktr:3: step "a": Dummy's setting password is not supported
f.ktr:4: step "b": the step type Unheard is not supported`
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestConnectionURLs(t *testing.T) {
	steptest.InFolder(t)
	attribute := func(code, text string) string {
		return "<attribute><code>" + code + "</code><attribute>" + text + "</attribute></attribute>"
	}
	for _, c := range [][4]string{
		{"POSTGRESQL", "shop", attribute("EXTRA_OPTION_POSTGRESQL.sslmode", "verify-full") + attribute("EXTRA_OPTION_MYSQL.x", "1"), "jdbc:postgresql://h:1/shop?sslmode=verify-full"},
		{"MYSQL", "shop", attribute("PORT_NUMBER", "2") + attribute("EXTRA_OPTION_MYSQL.a", "x&amp;${V}"), "jdbc:mysql://h:2/shop?a=x%26${V}"},
		{"MSSQLNATIVE", "my shop", "", "sqlserver://h:1?database=my+shop"},
		{"MSSQLNATIVE", "d", attribute("EXTRA_OPTION_MSSQLNATIVE.instance", "dev"), "sqlserver://h:1?database=d&instance=dev"},
		{"MSSQL", "d", attribute("EXTRA_OPTION_MSSQL.instance", "dev"), "sqlserver://h?database=d&instance=dev"},
		{"MSSQLNATIVE", "d", attribute("MSSQLUseIntegratedSecurity", "true"), "sqlserver://h:1?database=d&integratedSecurity=true"},
		{"ORACLE", "(DESCRIPTION=(A=b))", "", "oracle:///?tns=%28DESCRIPTION%3D%28A%3Db%29%29"},
		{"ORACLE", "/service", "", "oracle://h:1/service"},
		{"ORACLE", "orcl", "", "oracle://h:1/?SID=orcl"},
	} {
		p := parse(t, transformation(step("in", "TableInput", "<connection> DB </connection><sql>select 1</sql>"), fmt.Sprintf(
			"<connection><name>db</name><server>h</server><port>1</port><type>%s</type><database>%s</database><attributes>%s</attributes></connection>", c[0], c[1], c[2])))
		if got := p.Connections["db"].Get("url").Text; got != c[3] {
			t.Errorf("got %s; want %s", got, c[3])
		}
	}
}

func TestBrokenSharedObjectsAreNotSkipped(t *testing.T) {
	steptest.InFolder(t, ".kettle/shared.xml", "<sharedobjects>")
	_, err := engine.Compile(parse(t, transformation(step("in", "TableInput", "<connection>db</connection><sql>select 1</sql>"),
		"<connection><name>db</name><type>SQLITE</type><database>a.db</database></connection>")), engine.Options{})
	steptest.WantParts(t, fmt.Sprint(err), "shared.xml: not well-formed")
}

func TestRepositoryNamesResolveInTheTree(t *testing.T) {
	job := func(own, folder string) string {
		return `<job><directory>` + own + `</directory><entries><entry><name>START</name><type>SPECIAL</type><start>Y</start></entry>
			<entry><name>t</name><type>TRANS</type><transname>load v1.2</transname><directory>` + folder + `</directory></entry></entries>
			<hops><hop><from>START</from><to>t</to><unconditional>Y</unconditional></hop></hops></job>`
	}
	steptest.InFolder(t, "tree/lib/load v1.2.ktr", "", "tree/jobs/lib/load v1.2.ktr", "", "tree/jobs/placed.kjb", job("/jobs", "/lib"),
		"tree/jobs/unplaced.kjb", job("", "/lib/"), "tree/jobs/exported.kjb", job("/home/me/jobs", "/home/me/jobs/lib"))
	for name, want := range map[string]string{"placed": "/../lib", "unplaced": "/lib", "exported": "/lib"} {
		p, err := load.File("tree/jobs/"+name+".kjb", nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Step("t").Settings.Get("file").Text; got != kettle.OwnFolder+want+"/load v1.2.ktr" {
			t.Errorf("%s calls %s", name, got)
		}
	}
}

func FuzzParseAndCompile(f *testing.F) {
	f.Add(transformation(step("a", "Abort", "<copies>2</copies>"), step("b", "WriteToLog", "<fields><field><name>x</name></field></fields>"),
		"<order><hop><from>a</from><to>b</to></hop></order>",
		"<step_error_handling><error><source_step>a</source_step><target_step>b</target_step><is_enabled>Y</is_enabled></error></step_error_handling>"))
	f.Add(`<job><entries><entry><name>START</name><type>SPECIAL</type><start>Y</start><schedulerType>3</schedulerType></entry></entries></job>`)
	f.Fuzz(func(t *testing.T, text string) {
		p, err := kettle.Parse("f.ktr", []byte(text), nil)
		if err == nil {
			_, err = engine.Compile(p, engine.Options{})
		}
		if err != nil && !strings.Contains(err.Error(), "f.ktr") {
			t.Errorf("no file is named in: %v", err)
		}
	})
}

func TestAVariableThatHasNoEffectIsReported(t *testing.T) {
	const name = "KETTLE_SPLIT_FIELDS_REMOVE_ENCLOSURE"
	for given, want := range map[string]int{"true": 1, "false": 0, "": 0} {
		scope := vars.NewScope()
		scope.Set(name, vars.Variable{Value: given})
		p, err := kettle.Parse("f.ktr", []byte(transformation(step("a", "FieldSplitter", ""), step("b", "Dummy", ""))), scope)
		if err != nil || len(p.Differences) != want {
			t.Errorf("with %q: %v, %v", given, p.Differences, err)
		}
	}
}
