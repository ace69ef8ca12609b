package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/purge"
)

// keyFile is the flags that name a file of keys and say how to read it.
type keyFile struct {
	file                       string
	keys                       []string
	separator, encoding, sheet string
	noHeader                   bool
}

func (f *keyFile) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.file, "keys", "", "the `FILE` that holds the keys, or - for standard input")
	flags.StringArrayVar(&f.keys, "key", nil, "a key, as `COLUMN[=FIELD]`; repeat it for a composite one (default: the primary key)")
	flags.StringVar(&f.separator, "separator", "", "what separates the file's columns (default: comma, semicolon, tab or pipe)")
	flags.StringVar(&f.encoding, "encoding", "", "the file's encoding (default: UTF-8, or as its byte order mark says)")
	flags.StringVar(&f.sheet, "sheet", "", "the workbook's sheet (default: the only one whose header names the keys)")
	flags.BoolVar(&f.noHeader, "no-header", false, "the file has no header; FIELD may be a column's number")
}

// givenKeys returns the keys that --key names, or nil.
func (f keyFile) givenKeys() (keys []purge.Key) {
	for _, given := range f.keys {
		column, field, _ := strings.Cut(given, "=")
		keys = append(keys, purge.Key{Column: strings.TrimSpace(column), Field: strings.TrimSpace(field)})
	}
	return keys
}

// step returns the step that reads the keys' fields, and the index of each key's field in its rows.
func (f keyFile) step(keys []purge.Key) (_ *flow.Step, places []int) {
	var names []string
	fields := setting.ListOf()
	for _, key := range keys {
		name := cmp.Or(key.Field, key.Column)
		if !slices.Contains(names, name) {
			names = append(names, name)
			fields.Items = append(fields.Items, setting.Literal(name))
		}
		places = append(places, slices.Index(names, name))
	}
	settings := setting.NewMapping().
		Set("file", setting.Text(f.file)).Set("fields", fields).Set("no_header", setting.Text(strconv.FormatBool(f.noHeader))).
		Set("separator", setting.Text(f.separator)).Set("encoding", setting.Text(f.encoding)).Set("sheet", setting.Text(f.sheet))
	return &flow.Step{Name: keysStep, Type: "key_file", Settings: settings}, places
}
