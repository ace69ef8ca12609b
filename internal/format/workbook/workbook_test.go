package workbook_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gooseneck/internal/base/files"
	"gooseneck/internal/format/workbook"
	"gooseneck/internal/testkit/steptest"
)

// xlsx returns a workbook of one sheet. Its styles are: none, a built-in date, a custom date, zeros, and a quoted unit.
func xlsx(properties, shared, rows string) string {
	relate := func(id, kind, target string) string {
		return `<Relationship Id="` + id + `" Type="http://x/` + kind + `" Target="` + target + `"/>`
	}
	return steptest.Zip("[Content_Types].xml", "<Types/>",
		"_rels/.rels", "<Relationships>"+relate("1", "officeDocument", "xl/workbook.xml")+"</Relationships>",
		"xl/_rels/workbook.xml.rels", "<Relationships>"+relate("1", "worksheet", "/xl/s.xml")+relate("2",
			"styles", "y.xml")+relate("3", "sharedStrings", "t.xml")+"</Relationships>",
		"xl/workbook.xml", `<workbook xmlns:r="r"><workbookPr `+properties+`/><sheets><sheet name="S" r:id="1"/></sheets></workbook>`,
		"xl/y.xml", `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-407]d\.m\.yy"/><numFmt numFmtId="165" formatCode="00000"/>`+
			`<numFmt numFmtId="166" formatCode="[Red]0 &quot;days&quot;"/></numFmts>`+
			`<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="166"/></cellXfs></styleSheet>`,
		"xl/t.xml", "<sst>"+shared+"</sst>", "xl/s.xml", "<worksheet><sheetData>"+rows+"</sheetData></worksheet>")
}

// read returns each row as its number and its cells, as they are shown.
func read(t *testing.T, content string) (rows []string, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "book")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	in, err := files.System{}.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	book, err := workbook.Open(in)
	if err != nil {
		return nil, err
	}
	for _, sheet := range book.Sheets {
		for row, err := range sheet.Rows() {
			if err != nil {
				return rows, err
			}
			line := fmt.Sprint(row.Number)
			if row.Hidden || sheet.Hidden {
				line += " hidden"
			}
			for _, cell := range row.Cells {
				text, _ := workbook.Shown(cell)
				line += "|" + text
			}
			rows = append(rows, line)
		}
	}
	return rows, nil
}

func TestCells(t *testing.T) {
	const shared = `<si/><si><r><t>a </t></r> <r><t>b</t></r><rPh><t>phonetic</t></rPh></si><si><t>x_x000D__x005F_x0041_</t></si>`
	for name, c := range map[string]struct{ properties, cells, want string }{
		"runs and escapes": {"", `<c t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="s"><v>2</v></c>`, "1||a b|x\r_x0041_"},
		"gaps":             {"", `<c r="C1" t="inlineStr"><is><t>007</t></is></c><c t="b"><v>1</v></c><c r="Z1" s="1"/>`, "1|||007|TRUE"},
		"numbers":          {"", `<c><v>1E3</v></c><c><v>0.30000000000000004</v></c><c s="3"><v>123</v></c><c s="4"><v>5</v></c>`, "1|1000|0.3|00123|5"},
		"long numbers":     {"", `<c><v>999999999999999</v></c><c><v>1234567890123450</v></c>`, "1|999999999999999|1.23456789012345E+15"},
		"dates":            {"", `<c s="1"><v>45351</v></c><c s="2"><v>45351.999988426</v></c><c s="1"><v>59</v></c>`, "1|2024-02-29|2024-02-29 23:59:59|1900-02-28"},
		"dates from 1904":  {`date1904="1"`, `<c s="1"><v>1</v></c><c t="d"><v>2024-02-29T00:00:00Z</v></c>`, "1|1904-01-02|2024-02-29"},
		"formulas":         {"", `<c><f>1+1</f><v>2</v></c><c t="str"><f>""</f><v/></c><c t="e"><f>x</f><v>#N/A</v></c>`, "1|2||the cell holds the error #N/A"},
	} {
		if rows, err := read(t, xlsx(c.properties, shared, "<row>"+c.cells+"</row>")); err != nil || !slices.Equal(rows, []string{c.want}) {
			t.Errorf("%s: got %q, %v; want %q", name, rows, err, c.want)
		}
	}
}

func oldWorkbook(t testing.TB) string {
	t.Helper()
	content, err := os.ReadFile("testdata/values.xls")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestOldFormat(t *testing.T) {
	want := []string{
		"1|Zoë|東京|7|-1.25|0.333333333333333|TRUE",
		"3 hidden||2024-02-29 23:59:59|00123|the cell holds the error #DIV/0!",
		"1 hidden|" + strings.Repeat("é", 9000) + "|" + strings.Repeat("東", 5000) + "|end", // each is longer than a record
	}
	if rows, err := read(t, oldWorkbook(t)); err != nil || !slices.Equal(rows, want) {
		t.Errorf("got %.200q, %v", rows, err)
	}
}

func TestRefusals(t *testing.T) {
	sound := xlsx("", "", "")
	for want, content := range map[string]string{
		"200 times its size":  xlsx("", "", strings.Repeat(" ", 33<<20)),
		"row 2 follows row 3": xlsx("", "", `<row r="3"/><row r="2"/>`),
		"outside the sheet":   xlsx("", "", `<row><c r="ZZZZZZZZZZZZZZZZ1"><v>1</v></c></row>`),
		"entity &e;":          xlsx("", "<si><t>&e;</t></si>", ""),
		"cut short":           sound[:len(sound)/2],
		"another kind":        steptest.Zip("mimetype", "application/vnd.oasis.opendocument.text"),
		"read it as CSV":      "id\n1\n",
	} {
		if _, err := read(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

// FuzzOldFormat checks that damage gives rows or an error that names the file, and no crash.
func FuzzOldFormat(f *testing.F) {
	sound := oldWorkbook(f)
	f.Add(uint16(512), []byte{0x09, 0x08, 0xff, 0xff})
	f.Add(uint16(44), []byte{0xff, 0xff, 0xff, 0x7f})
	f.Fuzz(func(t *testing.T, at uint16, damage []byte) {
		content := []byte(sound)
		copy(content[int(at)%len(content):], damage)
		if _, err := read(t, string(content)); err != nil && !strings.Contains(err.Error(), "book") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func TestACellWithBothAValueAndAnInlineString(t *testing.T) {
	for cell, want := range map[string]string{
		`<c t="inlineStr"><v>3</v><is><t>3</t></is></c>`:                       "3",
		`<c t="inlineStr"><is><r><t>a</t></r><r><t>b</t></r></is><v>0</v></c>`: "ab",
		`<c t="inlineStr"><v>3</v></c>`:                                        "3",
		`<c t="str"><v>3</v><is><t>3</t></is></c>`:                             "3",
		`<c t="s"><v>0</v><is><t>shared</t></is></c>`:                          "shared",
		`<c><v>3</v><is><t>3.00</t></is></c>`:                                  "3",
		`<c><is><t>007</t></is></c>`:                                           "007",
	} {
		rows, err := read(t, xlsx("", "<si><t>shared</t></si>", "<row>"+cell+"</row>"))
		if err != nil || !slices.Equal(rows, []string{"1|" + want}) {
			t.Errorf("%s: got %q, %v; want %q", cell, rows, err, want)
		}
	}
}
