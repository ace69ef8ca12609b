package vars

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/base/sqltext"
)

func scopeOf(pairs ...string) *Scope {
	s := NewScope()
	for pair := range slices.Chunk(pairs, 2) {
		s.Set(pair[0], Variable{Value: pair[1]})
	}
	return s
}

func TestExpand(t *testing.T) {
	t.Setenv("FROM_OUTSIDE", "a${A}$[41]")
	s := scopeOf("A", "a", "EMPTY", "", "NESTED", "<${A}>", "PERCENT", "%%A%%", "NAME", "A", "SELF", "${SELF}")
	for text, want := range map[string]string{
		"${A}%%A%%": "aa", "${NESTED}": "<a>", "%%NESTED%%": "<a>", "${PERCENT}": "%%A%%", "${%%NAME%%}": "a",
		"[${EMPTY}]": "[]", "${EMPTY:-d}${NONE:-e}${A:-f}": "dea", "$[41,42]": "AB", "${A": "${A", "100%": "100%",
		"${env:FROM_OUTSIDE}": "a${A}$[41]",
	} {
		if got, err := s.Expand(text); got != want || err != nil {
			t.Errorf("%s gave %q, %v; want %q", text, got, err, want)
		}
	}
	for text, want := range map[string]string{"${X}${Y}${X}": "variables X, Y are not defined", "${a}": "variable a is", "${SELF}": "refers to itself"} {
		if _, err := s.Expand(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v; want %q", text, err, want)
		}
	}
}

func TestDoublingValuesAreRefused(t *testing.T) {
	s := scopeOf("V", "x")
	for name := "V"; len(name) < 40; name += "V" {
		s.Set(name+"V", Variable{Value: "${" + name + "}${" + name + "}"})
	}
	if _, err := s.Expand("${" + strings.Repeat("V", 40) + "}"); err == nil || !strings.Contains(err.Error(), "without bound") {
		t.Errorf("got %v", err)
	}
}

func TestSQL(t *testing.T) {
	s := scopeOf("N", "-5", "LIST", "1, 'a'", "TABLE", "shop.item", "BAD", "1 or 1=1", "NAME", "d'Ivoire", "PASTED", "a','b")
	for _, c := range []struct {
		sql, want string
		anySQL    bool
		refused   bool
	}{
		{sql: "from ${TABLE} where x in (${LIST}) and c = '${NAME}'", want: "from shop.item where x in (1, 'a') and c = 'd''Ivoire'"},
		{sql: "1-${N}", want: "1- -5"},
		{sql: "1 -- ${UNDEFINED}", want: "1 -- ${UNDEFINED}"},
		{sql: "like '%%a%%'", want: "like '%%a%%'"},
		{sql: "where ${BAD}", refused: true},
		{sql: "where ${BAD}", anySQL: true, want: "where 1 or 1=1"},
		{sql: "in ('${PASTED}')", anySQL: true, refused: true},
	} {
		e := Expander{Scope: s, AnySQL: c.anySQL}
		if got := e.SQL(c.sql, sqltext.Syntax{}); (e.Err() != nil) != c.refused || !c.refused && got != c.want {
			t.Errorf("%s gave %q, %v", c.sql, got, e.Err())
		}
	}
}

func FuzzValueStaysInItsQuotes(f *testing.F) {
	f.Add(`a\'; drop table t --`, true)
	f.Add("''", false)
	f.Fuzz(func(t *testing.T, text string, backslash bool) {
		syntax := sqltext.Syntax{Backslash: backslash}
		e := Expander{Scope: scopeOf("V", text)}
		spans := slices.Collect(syntax.Spans(e.SQL("select '${V}' from t", syntax)))
		if e.Err() == nil && (len(spans) != 3 || spans[2].Text != " from t") {
			t.Errorf("%q changed the statement: %v", text, spans)
		}
	})
}

func TestPasswordSurvivesAURL(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[a-z@:/?#&= +é]{1,12}`).Draw(t, "password")
		e := Expander{Scope: scopeOf("P", password)}
		u, err := url.Parse(e.URL("postgres://me:${P}@host/db?x=${P}"))
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := u.User.Password(); got != password || u.Query().Get("x") != password || u.Host != "host" {
			t.Fatalf("got %v", u)
		}
	})
}

func TestObfuscation(t *testing.T) {
	s := NewScope()
	for password, stored := range map[string]string{
		"String": "Encrypted 2be98afc86aa7f2e4cb799d64cc9ba1dd", "1234567890": "Encrypted 2be98afc86aa7c3d6f84dfb2689caf68a", "": "Encrypted ",
	} {
		if got := s.Obfuscate(password); got != stored || s.Reveal(stored) != password {
			t.Errorf("%q is stored as %q, and %q reads as %q", password, got, stored, s.Reveal(stored))
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[ -~é東]{0,40}`).Draw(t, "password")
		if got := s.Reveal(s.Obfuscate(password)); got != password {
			t.Fatalf("got %q", got)
		}
	})
}

func TestSecretsAreMasked(t *testing.T) {
	s := scopeOf("DB_PASSWORD", "hunter22", "PASSENGER", "Ada Lovelace")
	got := s.Secrets.Mask("hunter22, Ada Lovelace, mysql://me:p@ss@host/db?password=x&ssl=1")
	if want := "********, Ada Lovelace, mysql://me:********@host/db?password=********&ssl=1"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestPropertiesAreUTF8OrElseLatin1(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kettle.properties")
	for _, content := range []string{"CITY=Málaga", "\ufeffCITY=Málaga", "# caf\xe9\nCITY=M\xe1laga", `CITY=M\u00e1laga`} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		s := NewScope()
		err := s.LoadProperties(path)
		if city, _ := s.Get("CITY"); err != nil || city.Value != "Málaga" {
			t.Errorf("%q gives %q, %v", content, city.Value, err)
		}
	}
}

func TestJavaOptionsAreVariables(t *testing.T) {
	t.Setenv("KETTLE_HOME", t.TempDir())
	t.Setenv("PENTAHO_DI_JAVA_OPTIONS", `-Xmx2g -DA=1 -DB="two words" "-Duser.name=etl"`)
	s, err := Process()
	if err != nil {
		t.Fatal(err)
	}
	if got := s.ExpandMessage("${A}|${B}|${user.name}"); got != "1|two words|etl" {
		t.Errorf("got %s", got)
	}
}
