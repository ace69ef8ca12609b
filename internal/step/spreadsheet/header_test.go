package spreadsheet_test

import (
	"testing"
	"time"

	"gooseneck/internal/testkit/steptest"
)

func TestSheetsAsPeopleSaveThem(t *testing.T) {
	header, one, two, notes := []any{"ID", "Full name"}, []any{1, "a"}, []any{2, "b"}, []any{"Exported in May"}
	for name, c := range map[string]struct {
		book []any
		want string
	}{
		"titles and empty rows":    {[]any{"A", notes, []any{}, header, one, []any{" ", " "}, []any{}, two}, "1|a/2|b"},
		"the header again":         {[]any{"A", header, one, header, two}, "1|a/2|b"},
		"with its title":           {[]any{"A", notes, header, one, notes, header, two}, "1|a/2|b"},
		"moved, with a new name":   {[]any{"A", header, one, []any{"x", "Full name", "ID"}}, "!row 3: the header comes again"},
		"notes before":             {[]any{"Read me", notes, "A", header, one}, "1|a"},
		"notes between":            {[]any{"A", header, one, "Read me", notes, "B", notes, header, two}, "1|a/2|b"},
		"only notes":               {[]any{"Read me", notes}, `!sheet "Read me", row 1: the header is "Exported in May"`},
		"a misspelt header":        {[]any{"A", header, one, "B", []any{"id", "name", "x"}, two}, `!sheet "B", row 1`},
		"continued with no header": {[]any{"A", header, one, "B", two}, `!sheet "B", row 1`},
		"data above the header":    {[]any{"A", one, header, two}, "!row 1: \"1, a\" looks like data"},
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "in", steptest.Workbook(t, c.book...))
			steptest.RunStep(t, "excel_input: {file: in, fields: [id, full_name]}").Want(t, "read", c.want)
		})
	}
}

func TestTextThatLeavesOneReading(t *testing.T) {
	const step = "excel_input: {file: in, fields: [{name: id, type: Integer}, {name: due, type: BigNumber}]}"
	steptest.InFolder(t, "in", steptest.Workbook(t, "A", []any{"id", "due"}, []any{nil, "€"}, []any{1, "1.234,5"}, []any{2, 7}, []any{"Total", 9}))
	steptest.RunStep(t, step).Want(t, "read", "1|1234.5/2|7")
}

func TestASheetsOwnValuesHaveNoNotation(t *testing.T) {
	day := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	steptest.InFolder(t, "in", steptest.Workbook(t, "A", []any{"n", "day"}, []any{2.5, day}, []any{"1,5", "13.02.2024"}))
	steptest.RunStep(t, "excel_input: {file: in, fields: [{name: n, type: BigNumber}, {name: day, type: Date}]}").
		Want(t, "read", "2.5|2024-03-01 00:00:00/1.5|2024-02-13 00:00:00")
}
