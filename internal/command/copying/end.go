package copying

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
)

// format is a kind of file, under its usual ending. It is empty for a database.
type format string

const (
	csv       format = "csv"
	tsv       format = "tsv"
	jsonLines format = "jsonl"
	jsonArray format = "json"
	workbook  format = "xlsx"
	parquet   format = "parquet"
)

var formatOfEnding = map[string]format{
	"csv": csv, "tsv": tsv, "tab": tsv, "jsonl": jsonLines, "ndjson": jsonLines, "json": jsonArray,
	"xlsx": workbook, "xls": workbook, "ods": workbook, "parquet": parquet,
}

func (f format) isDelimited() bool  { return f == csv || f == tsv }
func (f format) isJSON() bool       { return f == jsonLines || f == jsonArray }
func (f format) hasEncoding() bool  { return f.isDelimited() || f.isJSON() }
func (f format) isAppendable() bool { return f.isDelimited() || f == jsonLines }

// end is the source or the target of a copy.
type end struct {
	given      string // with its variables
	isDatabase bool
	config     db.Config // of a database
	file       string
	format     format
	password   string
}

// newEnd reads the value of the flag --from or --to.
func newEnd(flag, given, givenFormat string, scope *vars.Scope, secrets *vars.Secrets) (end, error) {
	expander := vars.Expander{Scope: scope}
	e := end{given: given, config: db.Config{URL: expander.URL(given)}}
	if err := expander.Err(); err != nil {
		return e, wrongf("%s: %w", flag, err)
	}
	e.isDatabase = e.config.NamesDatabase()
	var err error
	if e.isDatabase {
		err = e.config.Check(func(password string) { e.password = password })
	} else {
		e.file, err = files.Resolve(expander.Text(given))
		_, e.password, _ = files.CutPassword(e.file)
	}
	secrets.Add(e.password)
	switch {
	case err != nil:
		return e, wrongf("%s: %w", flag, err)
	case e.isDatabase && givenFormat != "":
		return e, wrongf("%s-format is for a file, and %[1]s names a database", flag)
	case e.isDatabase:
		return e, nil
	}
	mayBeFolder := flag == "--from" && (givenFormat == string(parquet) || strings.HasSuffix(e.file, ".parquet/"))
	if mayBeFolder { // whose name the shell completes with a slash
		e.file = strings.TrimSuffix(e.file, "/")
	}
	_, ending := splitName(e.file)
	if e.isStream() {
		ending = string(csv)
	}
	ending = strings.ToLower(cmp.Or(givenFormat, ending))
	e.format = formatOfEnding[ending]
	switch {
	case e.format == "": // the name is not shown, since it may be a driver's connection string with a password in it
		cure := flag + "-format"
		if flag == "--from" {
			cure += ". A folder of Parquet files needs --from-format parquet"
		}
		return e, wrongf("%s: the file's format is not known; end its name in .csv, .tsv, .jsonl, .json, .xlsx or .parquet, or give %s. "+
			"A database is a URL, such as sqlite:PATH", flag, cure)
	case flag == "--to" && e.format == workbook && ending != string(workbook):
		return e, wrongf("--to: a workbook can be written only as .xlsx")
	}
	return e, nil
}

func (e end) isStream() bool { return e.file == files.Stream }

// splitName returns a file's own name, without its folder or its compression, as a stem and an ending.
func splitName(file string) (stem, ending string) {
	if !files.IsLocal(file) {
		file, _, _ = strings.Cut(file, "?")
	}
	name := filepath.Base(file)
	if packing := path.Ext(name); slices.Contains([]string{".gz", ".zip"}, strings.ToLower(packing)) {
		name = strings.TrimSuffix(name, packing)
	}
	ending = path.Ext(name)
	return strings.TrimSuffix(name, ending), strings.TrimPrefix(ending, ".")
}

// shown returns a file's name without the login or the signature that a URL may hold.
func shown(file string) string {
	before, _, after := files.CutPassword(file)
	file = before + after
	address, err := url.Parse(file)
	if files.IsLocal(file) || err != nil || address.User == nil && address.RawQuery == "" {
		return file
	}
	address.User, address.RawQuery = nil, ""
	return address.String()
}

// holdsPassword reports whether the password is written in the flag itself, and not taken from a variable.
func (e end) holdsPassword() bool {
	plain, err := url.PathUnescape(e.given)
	return e.password != "" && (strings.Contains(e.given, e.password) || err != nil || strings.Contains(plain, e.password))
}

// connection returns the settings of the database. If variable is not empty, it takes the place of a password.
func (e end) connection(variable, setup string) *setting.Node {
	switch {
	case variable != "" && e.holdsPassword():
		return mapping("url", e.config.Storable().URL, "password", setting.Text(variable), "setup", setup)
	case setup != "":
		return mapping("url", setting.Text(e.given), "setup", setup)
	}
	return setting.Text(e.given)
}

// fileSetting is connection for one of the end's files.
func (e end) fileSetting(file, variable string) *setting.Node {
	if variable == fromPassword && files.HasSecretQuery(file) {
		return setting.Text("${env:FROM_URL}")
	}
	before, password, after := files.CutPassword(file)
	if variable == "" || password == "" {
		return setting.Literal(file)
	}
	return setting.Text(setting.Literal(before).Text + ":" + variable + setting.Literal(after).Text)
}
