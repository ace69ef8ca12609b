package parquet

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/format/parquet"
	"gooseneck/internal/kit/infer"
)

// Hive, Spark and DuckDB split a table into folders such as year=2024/country=FR, and mostly leave those columns out of the files.

// partition is the name of one such folder.
type partition struct {
	key   string
	value *batch.Strings // one row
}

// spellsNullAsWord matches DuckDB before 1.5, which names the folder of a null as it does that of the text NULL.
var spellsNullAsWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^DuckDB($| version v?(0|1\.[0-4])\.)`) })

// partitionsOf reads the folders between the one that was asked for and a file. It asks for the file's writer only where that matters.
func partitionsOf(folder, path string, writer func() string) (found []partition) {
	below := strings.Split(filepath.ToSlash(files.Rel(folder, path)), "/")
	for _, name := range below[:len(below)-1] {
		if !files.IsPartition(name) {
			continue
		}
		key, text, _ := strings.Cut(name, "=")
		p := partition{unescape(key), batch.Of(unescape(text))}
		if text == "__HIVE_DEFAULT_PARTITION__" || text == "NULL" && spellsNullAsWord().MatchString(writer()) {
			p.value.SetNull(0)
		}
		found = append(found, p)
	}
	return found
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// partitioning is the columns that the folders of all files make.
type partitioning struct {
	ofPath map[string][]partition
	types  map[string]*infer.Column // by key
}

func newPartitioning() partitioning {
	return partitioning{map[string][]partition{}, map[string]*infer.Column{}}
}

func (p partitioning) add(folder, path string, writer func() string) {
	p.ofPath[path] = partitionsOf(folder, path, writer)
	for _, part := range p.ofPath[path] {
		if p.types[part.key] == nil {
			p.types[part.key] = new(infer.Column)
		}
		p.types[part.key].AddTexts(part.value)
	}
}

// field gives the type that all values of a key have, as far as a folder's name can tell it: 1.10 may be a version.
func (p partitioning) field(key string) value.Field {
	f := p.types[key].Field(key)
	if f.Type != value.Integer && !f.Type.IsTime() {
		f = value.NewField(key, value.String)
	}
	f.Declared = new(value.Declaration)
	return f
}

// extend returns a file's columns, followed by those of its folders that it does not hold itself, and the one value of each of these.
func (p partitioning) extend(path string, stored []parquet.Column) (columns []parquet.Column, values []batch.Column, _ error) {
	columns = slices.Clip(stored)
	for _, part := range p.ofPath[path] {
		if slices.ContainsFunc(columns, func(c parquet.Column) bool { return c.Name == part.key }) {
			continue
		}
		f := p.field(part.key)
		parse, err := batch.NewFileParser(f, value.Conventions{})
		if err != nil {
			return nil, nil, err
		}
		parsed, faults := parse(part.value)
		if faults != nil {
			return nil, nil, faults[0].Err
		}
		columns, values = append(columns, parquet.Column{Field: f}), append(values, parsed)
	}
	return columns, values, nil
}
