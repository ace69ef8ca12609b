package source

import (
	"strings"

	"gooseneck/internal/load/kettle"
)

// MapFiles reads Kettle's list of files, in which the tags of all files are siblings. A file is optional unless it is
// marked as required. With allOptional, that mark is ignored. With needsOne, the only file of a list is required.
func MapFiles(m *kettle.Map, allOptional, needsOne bool) {
	names := m.Each("file/name")
	for i, name := range names {
		if name.Get(".") == "" {
			continue
		}
		nth := func(tag string) *kettle.Map {
			if all := m.Each("file/" + tag); i < len(all) {
				return all[i]
			}
			return m.In("file/" + tag + "/none")
		}
		m.Append("file", m.Nested(func(f *kettle.Map) {
			f.SetNode("path", name.Node("."))
			f.SetNode("mask", nth("filemask").Node("."))
			f.SetNode("exclude", nth("exclude_filemask").Node("."))
			f.Set("subfolders", nth("include_subfolders").On("."))
			f.Set("optional", allOptional || !nth("file_required").On(".") && (!needsOne || len(names) > 1))
		}))
	}
	IgnoreFiles(m)
}

// IgnoreFiles declares the list of files unused.
func IgnoreFiles(m *kettle.Map) {
	m.Cosmetic("file/name", "file/filemask", "file/exclude_filemask", "file/file_required", "file/include_subfolders")
}

// MapAccepted maps files that are listed, or named by the rows of another step.
func MapAccepted(m *kettle.Map, allOptional bool) {
	if !m.On("accept_filenames") {
		MapFiles(m, allOptional, false)
	} else {
		m.Literal("file_field", "accept_field")
		if len(m.Inputs()) > 1 {
			m.Refuse("accept_stepname", "leave only the hop from that step")
		}
	}
	IgnoreFiles(m)
	m.Cosmetic("accept_stepname", "accept_field")
}

// MapTolerance maps the handling of bad values, and reports whether errors are ignored.
func MapTolerance(m *kettle.Map) (tolerant bool) {
	m.Cosmetic("error_line_skipped", "bad_line_files_destination_directory", "bad_line_files_extension",
		"error_line_files_extension", "line_number_files_extension")
	if !m.On("error_ignored") {
		m.Set("bad_values", "fail")
		m.Cosmetic("line_number_files_destination_directory", "error_line_files_destination_directory")
		return false
	}
	m.Set("bad_values", "blank")
	if m.On("error_line_skipped") {
		m.Set("bad_values", "skip")
	}
	return true
}

// MapColumn maps a Column. absent is what a missing repeat tag means.
func MapColumn(f *kettle.Map, absent bool) {
	f.Field()
	f.FlagOr("repeat", "repeat", absent)
}

// MapAdded adds the field that a tag names, if it names one.
func MapAdded(m *kettle.Map, tag string, from Fact, length int) {
	if strings.TrimSpace(m.Get(tag)) == "" {
		return
	}
	m.Append("add_fields", m.Nested(func(f *kettle.Map) {
		f.Text("name", tag)
		f.Set("from", string(from))
		if length > 0 {
			f.Set("length", length)
		}
	}))
}

// MapAddedIf is MapAdded for a field that a flag switches on.
func MapAddedIf(m *kettle.Map, flag, tag string, from Fact, length int) {
	m.Cosmetic(tag)
	if m.On(flag) {
		MapAdded(m, tag, from, length)
	}
}

// The lengths that Kettle declares for the parts of a file's name, and for a row's number.
const (
	NameLength   = 100
	NumberLength = 10
)

// MapFacts adds the fields that most of Kettle's readers can give about a file.
func MapFacts(m *kettle.Map) {
	MapAdded(m, "shortFileFieldName", "name", NameLength)
	MapAdded(m, "extensionFieldName", "extension", NameLength)
	MapAdded(m, "pathFieldName", "folder", NameLength)
	MapAdded(m, "sizeFieldName", "size", 0)
	MapAdded(m, "hiddenFieldName", "hidden", 0)
	MapAdded(m, "lastModificationTimeFieldName", "modified", 0)
	MapAdded(m, "uriNameFieldName", "url", NameLength)
	MapAdded(m, "rootUriNameFieldName", "root_url", NameLength)
}
