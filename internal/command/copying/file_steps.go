package copying

import (
	"cmp"
	"strconv"

	"gooseneck/internal/base/setting"
	"gooseneck/internal/db"
)

// How a file is read and written. The flags for its form describe the source, or the target if they do not suit the source.

func (b *builder) fileReader(item *Item) (stepType string, settings *setting.Node) {
	settings = mapping("file", b.from.fileSetting(b.from.file, b.fromPassword))
	switch format := b.from.format; {
	case format.isDelimited():
		return "csv_input", with(settings, "separator", separatorOf(format, b.Separator), "encoding", b.Encoding, "verbatim", true)
	case format.isJSON():
		return "json_input", with(settings, "lines", strconv.FormatBool(format == jsonLines), "encoding", b.Encoding,
			"json_members", item.jsonColumns())
	case format == workbook:
		return "excel_input", with(settings, "sheets", b.Sheet, "verbatim", true)
	}
	return "parquet_input", with(settings, "cut_nanoseconds", b.CutNanoseconds)
}

// jsonColumns names the columns of the target table that hold JSON. It gives nil only if there is no such table yet.
func (item *Item) jsonColumns() []string {
	if item.target == nil {
		return nil
	}
	names := []string{}
	for _, column := range item.target.Columns {
		if column.IsJSON() {
			names = append(names, column.Name)
		}
	}
	return names
}

func (b *builder) fileWriter(item *Item) (stepType string, settings *setting.Node) {
	settings = mapping("file", b.to.fileSetting(item.targetFile, b.toPassword), "only_if_empty", b.Mode == Fill && !item.isWritten,
		"append", b.Mode == Append, "atomic", b.Mode == Append)
	separator, encoding, sheet := b.Separator, b.Encoding, b.Sheet
	switch format := b.from.format; {
	case format.isDelimited():
		separator, encoding = "", ""
	case format.isJSON():
		encoding = ""
	case format == workbook:
		sheet = ""
	}
	switch format := b.to.format; {
	case format.isDelimited():
		return "text_output", with(settings, "separator", separatorOf(format, separator), "encoding", encoding)
	case format.isJSON():
		return "json_output", with(settings, "lines", strconv.FormatBool(format == jsonLines), "encoding", encoding, "nested", true)
	case format == workbook:
		return "excel_output", with(settings, "sheet", sheet)
	}
	canRepeat := (b.from.isDatabase || b.from.format == parquet || b.sourceBytes > 0) && !b.to.isStream()
	return "parquet_output", with(settings, "stream", canRepeat && !b.holdsParquet)
}

func separatorOf(f format, given string) string {
	if f == tsv {
		return cmp.Or(given, "tab")
	}
	return given
}

// inference returns the settings of infer_types for the source file, or nil if its rows are best left as they are read.
func (b *builder) inference(item *Item) *setting.Node {
	if b.from.format == parquet || b.to.format.isDelimited() {
		return nil
	}
	settings := mapping()
	if b.from.format.isJSON() { // which tells the text "7" from the number
		if b.to.format.isJSON() {
			return nil
		}
		with(settings, "types", []string{"Date", "Timestamp", "Binary"})
	}
	if item.target == nil {
		return settings
	}
	// A table reads text by the types of its columns. Only SQLite would keep each time as it happens to be spelled.
	var times []string
	for _, column := range item.target.Columns {
		if b.target.Traits().DynamicTypes && (column.Kind == db.KindTimestamp || column.Kind == db.KindInstant) {
			times = append(times, column.Name)
		}
	}
	if times == nil {
		return nil
	}
	return with(settings, "only", times, "types", []string{"Date", "Timestamp"})
}
