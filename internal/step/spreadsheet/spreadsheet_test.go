package spreadsheet_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestInput(t *testing.T) {
	day := time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC)
	book := steptest.Workbook(t,
		"Plan", []any{"Title"}, []any{"ID", "Due date", "Amount"}, []any{1, day, 1.5}, []any{"2", "01/03/2024", "2,5"}, []any{}, []any{3},
		"Long", []any{"id"}, []any{1234567890123456789})
	const plan = "sheets: {name: Plan, skip_rows: 1}, "
	for settings, want := range map[string]string{
		plan + "limit: 1": "1|2024-02-29 12:00:00|1.5",
		plan + "fields: [{name: amount, type: Number, decimal: ','}, {name: id, type: Integer}]": "1.5|1/2.5|2/NULL|3",
		plan + "fields: {name: due_date, type: Date, format: dd/MM/yyyy}, stop_at_empty: true": "" +
			"2024-02-29 12:00:00/2024-03-01 00:00:00",
		plan + "fields: n, by_position: true, keep_empty_rows: true, add_fields: {name: r, from: line}": "1|3/2|4/NULL|5/3|6",
		plan + "fields: {name: id, type: Integer}, strict_types: true":                                  `!sheet "Plan", row 4: field "id"`,
		plan + "fields: {name: amount, type: Number}, bad_values: skip":                                 "1.5/NULL",
		"sheets: Plan, fields: [amount, id], limit: 1":                                                  "1.5|1",
		"sheets: Plan, fields: [id, price]":                                                             `!sheet "Plan", row 2: the header is "ID, Due date, Amount"`,
		"sheets: Plan":                                                                                  `!row 2: column C holds a value, and the header "Title" has no name for it`,
		"sheets: Plna":                                                                                  `!no sheet "Plna"`,
		"sheets: {name: Gone, optional: true}":                                                          "",
		"sheets: Long":                                                                                  "!more than the 15 digits",
		"sheets: Long, fields: {name: id, type: Integer}":                                               "!more than the 15 digits",
	} {
		t.Run(settings, func(t *testing.T) {
			steptest.InFolder(t, "in", book)
			steptest.RunStep(t, "excel_input: {file: in, "+settings+"}").Want(t, "read", want)
		})
	}
}

func TestANumberIsReadAsADateByItsMask(t *testing.T) {
	steptest.InFolder(t, "in", steptest.Workbook(t, "Plan", []any{"day"}, []any{22112006}))
	steptest.RunStep(t, "excel_input: {file: in, fields: {name: day, type: Date, format: ddMMyyyy}}").Want(t, "read", "2006-11-22 00:00:00")
}

// write copies the file in to a workbook, with each of the given settings in turn.
func write(t *testing.T, fields string, options engine.Options, settings ...string) *steptest.Outcome {
	t.Helper()
	text := "steps:\n- {name: read, csv_input: {file: in, fields: [" + fields + "]}}\n"
	for i, s := range settings {
		text += fmt.Sprintf("- {name: write%d, excel_output: {%s}}\n", i, s)
	}
	return steptest.Run(t, text, options)
}

// wantCells checks every cell of a workbook through the library, as sheet:rows.
func wantCells(t *testing.T, o *steptest.Outcome, path, want string) *excelize.File {
	t.Helper()
	content, err := os.ReadFile(path)
	if err = errors.Join(o.Err, err); err != nil {
		t.Fatal(err)
	}
	book, err := excelize.OpenReader(bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, sheet := range book.GetSheetList() {
		rows, _ := book.GetRows(sheet)
		got = append(got, fmt.Sprint(sheet, ":", rows))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("%s holds %s; want %s", path, got, want)
	}
	return book
}

func TestValuesSurvive(t *testing.T) {
	const fields = "a, {name: n, type: Integer}, {name: big, type: BigNumber}, {name: at, type: Date, time_zone: Asia/Tokyo}"
	// the last is not streamed
	for _, settings := range []string{"file: out", "file: out, fit_columns: true",
		"file: out, template: form, if_sheet_exists: overwrite"} {
		steptest.InFolder(t, "in", "a,n,big,at\n=1+1,1234567890123456789,12345678901234567.25,1899-01-01\n_x0041_ "+
			"<&>,5,0.5,2024-02-29 23:59:59\n", "form", steptest.Workbook(t, "Sheet1", []any{"old"}))
		book := wantCells(t, write(t, fields, engine.Options{}, settings), "out",
			"Sheet1:[[a n big at] [=1+1 1234567890123456789 12345678901234567.25 1899-01-01 00:00:00] [_x0041_ <&> 5 0.5 "+
				"2024-02-29 23:59:59]]")
		if size, _ := book.GetSheetDimension("Sheet1"); size == "A1" {
			t.Error("the sheet claims to have one cell")
		}
		if formula, err := book.GetCellFormula("Sheet1", "A2"); formula != "" || err != nil {
			t.Errorf("text became the formula %q, %v", formula, err)
		}
		steptest.RunStep(t, "excel_input: {file: out, fields: ["+fields+"]}").Want(t, "read",
			"=1+1|1234567890123456789|12345678901234567.25|"+local("1899-01-01 00:00:00")+
				"/_x0041_ <&>|5|0.5|"+local("2024-02-29 23:59:59"))
	}
}

func TestStreamedCellsReadBack(t *testing.T) {
	const fields = "a, {name: ok, type: Boolean}, {name: at, type: Date, format: 'yyyy-MM-dd HH:mm:ss.SSS'}"
	steptest.InFolder(t, "in",
		"a,ok,at\n\" _x0041_x0042_ \r\n\",Y,1900-02-28 12:00:00.000\né,N,1900-03-01 00:00:00.000\n,,9999-12-31 23:59:59.999\n")
	written := write(t, fields, engine.Options{}, "file: out")
	if rows := written.Rows("write0"); len(rows) != 3 {
		t.Fatalf("wrote %q, %v", rows, written.Err)
	}
	steptest.RunStep(t, "excel_input: {file: out, fields: ["+fields+"]}").WantRows(t, "read", written.Rows("write0")...)
}

func TestFittedColumns(t *testing.T) {
	steptest.InFolder(t, "in", "name,n,at\nZoë Müller,-1234567,2024-05-01\nAl,0.123456789,\n")
	o := write(t, "name, {name: n, type: Number}, {name: at, type: Date}", engine.Options{BatchRows: 1},
		"file: out, fit_columns: true, fields: [name, {name: n, format: '#,##0.00'}, {name: at, format: mmmm}, {name: n, "+
			"title: A very long title}]")
	book := wantCells(t, o, "out", "Sheet1:[[name n at A very long title] [Zoë Müller -1,234,567.00 May -1234567] [Al 0.12  0.123456789]]")
	for column, want := range map[string]float64{"A": 12, "B": 15, "C": 11, "D": 19} {
		if width, _ := book.GetColWidth("Sheet1", column); width != want {
			t.Errorf("column %s is %g wide; want %g", column, width, want)
		}
	}
}

// local returns a time of Tokyo's as the machine writes it.
func local(text string) string {
	zone, _ := time.LoadLocation("Asia/Tokyo")
	at, _ := time.ParseInLocation(time.DateTime, text, zone)
	return at.Local().Format(time.DateTime)
}

func TestPlacement(t *testing.T) {
	old := steptest.Workbook(t, "Data", []any{"h", "k"}, []any{"old"}, "Other", []any{"kept"})
	const kept = "file: old, keep_file: true, sheet: Data"
	for settings, want := range map[string]string{
		"file: old, start: B2, footer: true":  "Sheet1:[[] [ a] [ 1] [ 2] [ a]]",
		kept:                                  "Data:[[a] [1] [2]] Other:[[kept]]",
		kept + ", if_sheet_exists: overwrite": "Data:[[a k] [1] [2]] Other:[[kept]]",
		kept + ", if_sheet_exists: append, offset: 1": "" +
			"Data:[[h k] [old] [] [1] [2]] Other:[[kept]]",
		"file: old, sheet: Data, if_sheet_exists: append": "" +
			"Data:[[h k] [old] [1] [2]] Other:[[kept]]",
		kept + ", if_sheet_exists: append, repeat_header: true": "" +
			"Data:[[h k] [old] [a] [1] [2]] Other:[[kept]]",
		kept + ", if_sheet_exists: overwrite, insert_rows: true, start: A2, header: false": "" +
			"Data:[[h k] [1] [2] [old]] Other:[[kept]]",
		"file: old, template: form, sheet: New, template_sheet: Other, hide_template: true, start: B1": "" +
			"Data:[[h k] [old]] Other:[[kept]] New:[[kept a] [ 1] [ 2]]",
	} {
		t.Run(settings, func(t *testing.T) {
			steptest.InFolder(t, "in", "a\n1\n2\n", "old", old, "form", old)
			wantCells(t, write(t, "a", engine.Options{BatchRows: 1}, settings), "old", want)
		})
	}
}

func TestATemplatesStylesStay(t *testing.T) {
	for _, styleBelow := range []bool{false, true} { // rows are streamed only below all that the sheet has
		form := excelize.NewFile()
		percent, _ := form.NewStyle(&excelize.Style{NumFmt: 9})
		cents, _ := form.NewStyle(&excelize.Style{NumFmt: 2})
		err := errors.Join(form.SetCellValue("Sheet1", "A1", "Share"), form.SetColStyle("Sheet1", "A", percent))
		want := "Sheet1:[[Share] [100%] [200%]]"
		if styleBelow {
			err = errors.Join(err, form.SetCellStyle("Sheet1", "A3", "A3", cents))
			want = "Sheet1:[[Share] [100%] [2.00]]"
		}
		steptest.InFolder(t, "in", "a\n1\n2\n")
		if err = errors.Join(err, form.SaveAs("form.xlsx")); err != nil {
			t.Fatal(err)
		}
		o := write(t, "{name: a, type: Integer}", engine.Options{},
			"file: out, template: form.xlsx, if_sheet_exists: append, header: false, keep_styles: true")
		wantCells(t, o, "out", want)
	}
}

func TestAppendingStartsBelowAMergedCell(t *testing.T) {
	for _, field := range []string{"a", "{name: a, comment: a}"} {
		old := excelize.NewFile()
		steptest.InFolder(t, "in", "a\n1\n2\n")
		err := errors.Join(old.SetCellValue("Sheet1", "A1", "kept"), old.MergeCell("Sheet1", "A1", "A3"), old.SaveAs("out.xlsx"))
		if err != nil {
			t.Fatal(err)
		}
		o := write(t, "a", engine.Options{}, "file: out.xlsx, if_sheet_exists: append, fields: ["+field+"]")
		wantCells(t, o, "out.xlsx", "Sheet1:[[kept] [] [] [1] [2]]")
	}
}

func TestSeveralSheetsAndFiles(t *testing.T) {
	steptest.InFolder(t, "in", "a\n1\n2\n3\n")
	o := write(t, "a", engine.Options{BatchRows: 2}, "file: one, sheet: A",
		"file: one, sheet: B, keep_file: true", "file: part.xlsx, split_rows: 2")
	wantCells(t, o, "one", "A:[[a] [1] [2] [3]] B:[[a] [1] [2] [3]]")
	wantCells(t, o, "part_0.xlsx", "Sheet1:[[a] [1] [2]]")
	wantCells(t, o, "part_1.xlsx", "Sheet1:[[a] [3]]")
}

func TestWhatGoesWithACell(t *testing.T) {
	steptest.InFolder(t, "in", "f,to\n=1+1,'Sheet1'!A1\n")
	book := wantCells(t, write(t, "f, to", engine.Options{}, "file: out, protect: true, header_style: {bold: true}, "+
		"fields: [{name: f, title: Sum, formula: true}, {name: to, link: to, comment: f}]"), "out", "Sheet1:[[Sum to] [ 'Sheet1'!A1]]")
	formula, _ := book.GetCellFormula("Sheet1", "A2")
	_, link, _ := book.GetCellHyperLink("Sheet1", "B2")
	comments, _ := book.GetComments("Sheet1")
	id, _ := book.GetCellStyle("Sheet1", "A1")
	style, _ := book.GetStyle(id)
	if formula != "1+1" || link != "'Sheet1'!A1" || len(comments) != 1 || !style.Font.Bold {
		t.Errorf("got the formula %q, the link %q, the comments %v and the font %v", formula, link, comments, style.Font)
	}
}

func TestTheOldFileStays(t *testing.T) {
	for content, want := range map[string]string{strings.Repeat("x", 32768): "32,767", "a\x01": "U+0001"} {
		steptest.InFolder(t, "in", "a\nfine\n"+content, "out", "old")
		write(t, "a", engine.Options{BatchRows: 1}, "file: out").WantError(t, "line 3", want)
		steptest.WantFile(t, "out", "old")
	}
	steptest.InFolder(t, "in", "a\n1\n2\n", "out", "old")
	write(t, "a", engine.Options{}, "file: out, keep_file: true").WantError(t, "not an .xlsx workbook")
	write(t, "a", engine.Options{}, "file: out, start: A1048575").WantError(t, "1,048,576")
	write(t, "a", engine.Options{Preview: "write0"}, "file: out").WantRows(t, "write0", "1", "2")
	steptest.WantFile(t, "out", "old")
}

func TestKettlesWriters(t *testing.T) {
	tags := steptest.Tags
	const file = "<name>old</name><extention>xlsx</extention><sheetname>Data</sheetname>"
	reuse := tags("file", file+tags("if_file_exists", "reuse", "if_sheet_exists", "reuse"), "header", "Y")
	for _, c := range []struct{ step, tags, want string }{
		{"TypeExitExcelWriterStep",
			tags("file", file+tags("if_file_exists", "new", "if_sheet_exists", "new"), "header", "Y", "startingCell", "B1",
				"fields", tags("field", tags("name", "a", "title", "A"))), "Data:[[ A] [ =x]]"},
		{"TypeExitExcelWriterStep", reuse + tags("appendLines", "Y", "appendOmitHeader", "Y", "appendEmpty", "1"),
			"Data:[[old] [] [=x]] Other:[]"},
		{"TypeExitExcelWriterStep", reuse + tags("rowWritingMethod", "push"), "Data:[[a] [=x] [old]] Other:[]"},
		{"ExcelOutput", tags("file", file+tags("protect_sheet", "Y", "password", "Encrypted "), "header", "Y", "append", "Y",
			"custom", tags("header_font_bold", "Y", "row_font_name", "times", "row_font_size", "9", "row_background_color", "yellow")),
			"Data:[[old] [=x]] Other:[]"},
	} {
		steptest.InFolder(t, "old.xlsx", steptest.Workbook(t, "Data", []any{"old"}, "Other"))
		o := steptest.Run(t, steptest.KettlePipeline("DataGrid", steptest.KettleRow("a", "=x"), c.step, c.tags), engine.Options{})
		wantCells(t, o, "old.xlsx", c.want)
	}
}

func TestAppendingKeepsAllThatTheSheetsHave(t *testing.T) {
	old := excelize.NewFile()
	percent, _ := old.NewStyle(&excelize.Style{NumFmt: 9})
	_, err := old.NewSheet("Other")
	err = errors.Join(err, old.SetSheetRow("Sheet1", "A1", &[]any{"shared", 0.5}), old.SetCellStyle("Sheet1", "B1", "B1", percent),
		old.SetRowHeight("Sheet1", 1, 40), old.SetCellValue("Sheet1", "A3", "last"), old.MergeCell("Sheet1", "A3", "B3"),
		old.SetCellFormula("Other", "B1", "Sheet1!B1*2"), old.SetCellValue("Other", "A2", "shared"))
	steptest.InFolder(t, "in", "a\nnew\n")
	if err = errors.Join(err, old.SaveAs("old.xlsx")); err != nil {
		t.Fatal(err)
	}
	const appends = "file: old.xlsx, keep_file: true, if_sheet_exists: append, sheet: sheet1, row_style: {bold: true}"
	o := write(t, "a", engine.Options{}, appends, appends)
	book := wantCells(t, o, "old.xlsx", "Sheet1:[[shared 50%] [] [last] [new] [new]] Other:[[ ] [shared]]")
	height, _ := book.GetRowHeight("Sheet1", 1)
	formula, _ := book.GetCellFormula("Other", "B1")
	merged, _ := book.GetMergeCells("Sheet1")
	if height != 40 || formula != "Sheet1!B1*2" || len(merged) != 1 {
		t.Errorf("the height is %v, the formula %q, and the merged cells %v", height, formula, merged)
	}
}
