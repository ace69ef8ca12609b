package database_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/dbtest"
	"gooseneck/internal/testkit/steptest"
)

// sample is values of some column types. Row n of a column has its nth value, or null.
type sample struct {
	types  []columnType
	values [][]string
}

// newSample takes the types that both databases have, with the values that both hold.
func newSample(r *rand.Rand, from, to *database, withSpecial bool) (s sample) {
	for _, c := range columnTypes {
		if from.Pick(c.declared) == "" || to.Pick(c.declared) == "" {
			continue
		}
		values := slices.Clone(c.edges)
		for special, holders := range c.special {
			if withSpecial && slices.Contains(holders, from.Kind) && slices.Contains(holders, to.Kind) {
				values = append(values, special)
			}
		}
		for c.random != nil && len(values) < 40 {
			values = append(values, c.random(r))
		}
		s.types = append(s.types, c)
		s.values = append(s.values, values)
	}
	return s
}

func (s sample) create(d *database, table string) {
	columns := []string{"id integer"}
	for _, c := range s.types {
		columns = append(columns, c.name+" "+d.Pick(c.declared))
	}
	d.Exec("DROP TABLE IF EXISTS "+table, "CREATE TABLE "+table+" ("+strings.Join(columns, ", ")+")")
}

// fill makes a table with literals, which the server alone reads.
func (s sample) fill(d *database, table string) {
	s.create(d, table)
	var rows []string
	for n := range len(slices.MaxFunc(s.values, func(a, b []string) int { return len(a) - len(b) })) + 1 {
		row := []string{strconv.Itoa(n + 1)}
		for i, c := range s.types {
			literal := "NULL"
			if n < len(s.values[i]) {
				literal = fmt.Sprintf(cmp.Or(d.Pick(c.literal), "'%s'"), s.values[i][n])
			}
			row = append(row, literal)
		}
		rows = append(rows, "("+strings.Join(row, ", ")+")")
	}
	d.Exec(d.Pick(texts{my: "SET time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES'"}))
	d.Exec("INSERT INTO " + table + " VALUES " + strings.Join(rows, ", "))
}

// wantCopied compares the table named copied with the one named expected, as the server shows them.
func (s sample) wantCopied(t *testing.T, d *database, route string) {
	t.Helper()
	for _, c := range s.types {
		query := "SELECT " + fmt.Sprintf(cmp.Or(d.Pick(c.shown), "%s"), c.name) + " FROM %s ORDER BY id"
		got := d.Rows(fmt.Sprintf(query, "copied"))
		want := d.Rows(fmt.Sprintf(query, "expected"))
		for row := range want {
			if row >= len(got) || got[row] != want[row] {
				found := got[min(row, len(got)):min(row+1, len(got))]
				t.Errorf("%s, column %s, row %d: got %q, want %q", route, c.name, row+1, found, want[row])
				break
			}
		}
	}
}

func between(t *testing.T, from, to *database, steps ...string) *steptest.Outcome {
	t.Helper()
	allowZero := to.Pick(texts{my: "SET sql_mode = 'STRICT_ALL_TABLES'"})
	return steptest.Run(t, fmt.Sprintf("connections: {from: %q, to: {url: %q, setup: %q}}\nsteps:\n  - %s\n",
		from.URL, to.URL, allowZero, strings.Join(steps, "\n  - ")), engine.Options{})
}

const (
	readGiven   = "{name: read, table_input: {connection: from, sql: SELECT * FROM given ORDER BY id}}"
	writeCopied = "table_output: {connection: to, table: copied}"
)

func eachPair(t *testing.T, test func(t *testing.T, from, to *database)) {
	kinds := append([]dbtest.Kind{lite}, dbtest.Servers...)
	for _, source := range kinds {
		t.Run(string(source), func(t *testing.T) {
			dbtest.On(t, kinds, func(t *testing.T, to *database) { test(t, dbtest.New(t, source), to) })
		})
	}
}

// seeded follows RAPID_SEED, as the other property tests do.
func seeded(t *testing.T) *rand.Rand {
	seed, err := strconv.ParseUint(os.Getenv("RAPID_SEED"), 10, 64)
	if err != nil {
		seed = rand.Uint64()
	}
	t.Logf("RAPID_SEED=%d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}

func TestEveryTypeIsCopiedWithoutLoss(t *testing.T) {
	eachPair(t, func(t *testing.T, from, to *database) {
		s := newSample(seeded(t), from, to, true)
		s.fill(from, "given")
		s.fill(to, "expected")
		s.create(to, "copied")
		succeed(t, between(t, from, to, readGiven, "sort_rows: [id]", writeCopied))
		s.wantCopied(t, to, "table to table")
	})
}

func TestEveryTypeGoesThroughFilesWithoutLoss(t *testing.T) {
	eachPair(t, func(t *testing.T, from, to *database) {
		s := newSample(seeded(t), from, to, false)
		dir := t.TempDir()
		s.fill(from, "given")
		s.fill(to, "expected")
		csv := filepath.Join(dir, "rows.csv")
		json := filepath.Join(dir, "rows.json")
		written := succeed(t, between(t, from, to, readGiven,
			fmt.Sprintf("text_output: {file: %q}", csv), fmt.Sprintf("json_output: {file: %q}", json)))
		var typed, untyped, members []string
		for _, f := range written.Fields["read"] {
			typed = append(typed, fmt.Sprintf("{name: %s, type: %s}", f.Name, f.Type))
			members = append(members, fmt.Sprintf("{name: %s, type: %s, path: '$[*].%[1]s'}", f.Name, f.Type))
			if f.Type == value.BigNumber || f.Type == value.Boolean { // as text, these mean another thing to some other column
				untyped = append(untyped, typed[len(typed)-1])
			} else {
				untyped = append(untyped, f.Name)
			}
		}
		for route, read := range map[string]string{
			"CSV":         fmt.Sprintf("csv_input: {file: %q, fields: [%s]}", csv, strings.Join(typed, ", ")),
			"CSV as text": fmt.Sprintf("csv_input: {file: %q, fields: [%s]}", csv, strings.Join(untyped, ", ")),
			"JSON":        fmt.Sprintf("json_input: {file: %q, fields: [%s]}", json, strings.Join(members, ", ")),
		} {
			s.create(to, "copied")
			if o := between(t, from, to, read, writeCopied); o.Err != nil {
				t.Errorf("%s: %v", route, o.Err)
				continue
			}
			s.wantCopied(t, to, route)
		}
	})
}

func TestTheServersOwnExportsLoadWithoutLoss(t *testing.T) {
	dbtest.On(t, append([]dbtest.Kind{lite}, dbtest.Servers...), func(t *testing.T, d *database) {
		const query = "SELECT * FROM given ORDER BY id"
		s := newSample(seeded(t), d, d, true)
		var settings string
		var client, lossy []string
		switch d.Kind {
		case pg:
			client = []string{"psql", "-X", "-c", "COPY (" + query + ") TO STDOUT (FORMAT csv, HEADER)", d.URL}
		case lite:
			client, lossy = []string{"sqlite3", "-csv", "-header", d.Name, query}, []string{"twofold", "bytes"}
		default:
			client = []string{"mariadb", "--no-defaults", "--skip-ssl", "--default-character-set=utf8mb4", "--binary-as-hex", "-B",
				"-h", d.Host, "-P", d.Port, "-u", d.User, d.Name, "-e", query}
			settings, lossy = `separator: "\t", `, []string{"single", "words", "instant", "bits", "document", "bytes", "uid"}
		}
		for i := len(s.types) - 1; i >= 0; i-- { // the clients themselves lose these, or escape them in their own way
			if slices.Contains(lossy, s.types[i].name) {
				s.types, s.values = slices.Delete(s.types, i, i+1), slices.Delete(s.values, i, i+1)
			}
		}
		if _, err := exec.LookPath(client[0]); err != nil {
			t.Skip(err)
		}
		s.fill(d, "given")
		s.fill(d, "expected")
		s.create(d, "copied")
		export, err := exec.Command(client[0], client[1:]...).Output()
		file := filepath.Join(t.TempDir(), "export.csv")
		if err = cmp.Or(err, os.WriteFile(file, export, 0o600)); err != nil {
			t.Fatal(err)
		}
		fields := []string{"id"}
		null := d.Pick(texts{my: "NULL"})
		for _, c := range s.types {
			fields = append(fields, fmt.Sprintf("{name: %s, null_if: '%s'}", c.name, null))
		}
		read := fmt.Sprintf("csv_input: {file: %q, %sfields: [%s]}", file, settings, strings.Join(fields, ", "))
		succeed(t, between(t, d, d, read, writeCopied))
		s.wantCopied(t, d, client[0])
	})
}

func TestAValueWithNoEqualNamesColumnRowAndCure(t *testing.T) {
	eachPair(t, func(t *testing.T, from, to *database) {
		for _, c := range columnTypes {
			for special, holders := range c.special {
				// SQLite keeps as text what it has no type for, and gives that for the other database to judge.
				if !slices.Contains(holders, from.Kind) || slices.Contains(holders, to.Kind) || to.Kind == lite {
					continue
				}
				s := sample{[]columnType{c}, [][]string{{c.edges[0], special}}}
				s.fill(from, "given")
				s.create(to, "copied")
				t.Run(c.name+" "+special, func(t *testing.T) {
					between(t, from, to, readGiven, writeCopied).WantError(t, c.name, "row 2", "; ")
				})
			}
		}
	})
}
