package workbook_test

import (
	"strings"
	"testing"

	"gooseneck/internal/testkit/steptest"
)

const odsType = "application/vnd.oasis.opendocument.spreadsheet"

// ods returns a spreadsheet in which the style named off hides a sheet.
func ods(tables string) string {
	return steptest.Zip("mimetype", odsType, "content.xml", `<office:document-content><office:automatic-styles>`+
		`<style:style style:name="off"><style:table-properties table:display="false"/></style:style></office:automatic-styles>`+
		`<office:body><office:spreadsheet>`+tables+`</office:spreadsheet></office:body></office:document-content>`)
}

func odsElement(name, attributes string, content ...string) string {
	return "<table:" + name + " " + attributes + ">" + strings.Join(content, "") + "</table:" + name + ">"
}

func odsCell(attributes, shown string) string {
	return odsElement("table-cell", attributes, "<text:p>"+shown+"</text:p>")
}

func odsNumber(value, shown string) string {
	return odsCell(`office:value-type="float" office:value="`+value+`"`, shown)
}

func odsRow(cells ...string) string { return odsElement("table-row", "", cells...) }

func odsSheet(rows ...string) string { return odsElement("table", `table:name="S"`, rows...) }

func TestOpenDocument(t *testing.T) {
	text := func(shown string) string { return odsCell(`office:value-type="string"`, shown) }
	const gap = `<table:table-cell table:number-columns-repeated="2"/>`
	for name, c := range map[string]struct{ tables, want string }{
		"numbers": {odsSheet(odsRow(odsNumber("1234.5", "1.234,50"), odsNumber("123", "00123"), odsNumber("1.23456789012346E+018", "1E18"))),
			"1|1234.5|00123|1.23456789012346E+18"},
		"other types": {odsSheet(odsRow(odsCell(`office:value-type="date" office:date-value="2024-02-29"`, "29.02.24"),
			odsCell(`office:value-type="date" office:date-value="2024-02-29T23:59:59"`, ""),
			odsCell(`office:value-type="boolean" office:boolean-value="true"`, "WAHR"),
			odsCell(`office:value-type="percentage" office:value="0.5"`, "50%"))), "1|2024-02-29|2024-02-29 23:59:59|TRUE|0.5"},
		"blanks and lines": {odsSheet(odsRow(text(`a <text:s text:c="2"/><text:span>b</text:span><text:tab/></text:p> <text:p>c`))),
			"1|a   b\t\nc"},
		"a comment": {odsSheet(odsRow(odsElement("table-cell", "",
			"<office:annotation><text:p>note</text:p></office:annotation><text:p>3</text:p>"))),
			"1|3"},
		"formulas": {odsSheet(odsRow(odsCell(`table:formula="of:=1/0" office:value-type="string" calcext:value-type="error"`, "#DIV/0!"),
			odsCell(`table:formula="of:=1+1" office:value-type="float" office:value="2"`, "2"))), "1|the cell holds the error #DIV/0!|2"},
		"repeats": {odsSheet(odsElement("table-row", `table:number-rows-repeated="2"`, gap),
			odsElement("table-row", `table:number-rows-repeated="2"`, gap, "<table:covered-table-cell/>",
				odsCell(`table:number-columns-repeated="2"`, "x")),
			odsElement("table-row", `table:number-rows-repeated="1048576"`, `<table:table-cell table:number-columns-repeated="16384"/>`)),
			"3||||x|x 4||||x|x"},
		"hidden rows and sheets": {odsSheet(odsElement("table-row-group", "",
			odsElement("table-row", `table:visibility="filter"`, text("a"))), odsRow(text("b"))) +
			odsElement("table", `table:name="T" table:style-name="off"`, odsRow(text("c"))), "1 hidden|a 2|b 1 hidden|c"},
	} {
		if rows, err := read(t, ods(c.tables)); err != nil || strings.Join(rows, " ") != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, rows, err, c.want)
		}
	}
}

func TestATimeInOpenDocument(t *testing.T) {
	got, err := read(t, ods(odsSheet(odsRow(odsCell(`office:value-type="time" office:time-value="PT12H00M00S"`, "12:00")))))
	if err != nil || len(got) != 1 || !strings.HasSuffix(got[0], "12:00:00") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestStepsReadOpenDocument(t *testing.T) {
	total := odsCell(`table:formula="of:=COUNT([.A2:.A2])" office:value-type="float" office:value="1"`, "1")
	steptest.InFolder(t, "in", ods(odsSheet(odsRow(odsCell("", "id")), odsRow(odsNumber("101", "101")), odsRow(total))))
	steptest.RunStep(t, "key_file: {file: in, fields: [id]}").Want(t, "read", "101")
	steptest.RunStep(t, "excel_input: in").Want(t, "read", "101/1")
}

func TestOpenDocumentRefusals(t *testing.T) {
	for want, content := range map[string]string{
		"password":          steptest.Zip("mimetype", odsType, "META-INF/manifest.xml", "<manifest:encryption-data/>"),
		"lacks its part":    steptest.Zip("mimetype", odsType),
		"unexpected EOF":    steptest.Zip("mimetype", odsType, "content.xml", "<table:table><table:table-row>"),
		"outside the sheet": ods(odsSheet(odsRow(odsCell(`table:number-columns-repeated="99999999999"`, "x")))),
		"1048576 rows":      ods(odsSheet(odsElement("table-row", `table:number-rows-repeated="99999999999"`, odsCell("", "x")))),
	} {
		if _, err := read(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}
