package text_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gooseneck/internal/testkit/steptest"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

func utf16(text string, mark unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, mark).NewEncoder().String(text)
	return encoded
}

func TestKeyFileAsPeopleSaveIt(t *testing.T) {
	const clean = "order_id,note,code\n1,x,Zoë\n007,y,b c\n"
	for name, content := range map[string]string{
		"clean":                 clean,
		"semicolons":            strings.ReplaceAll(clean, ",", ";"),
		"tabs":                  strings.ReplaceAll(clean, ",", "\t"),
		"pipes":                 strings.ReplaceAll(clean, ",", "|"),
		"blank after separator": strings.ReplaceAll(clean, ",", ", "),
		"padded and quoted":     "\"order_id\", \"code\"\n1, \"Zoë\"\n\"007\", \"b c\"\n",
		"padded but for quotes": "order_id, code\n1, Zoë\n007,\"b c\"\n",
		"aligned":               " order_id | code\n        1 | Zoë \n      007 | b c \n",
		"Excel's sep line":      "sep=:\n" + strings.ReplaceAll(clean, ",", ":"),
		"byte order mark":       "\ufeff" + clean,
		"UTF-16":                utf16(clean, unicode.UseBOM),
		"Ctrl-Z":                clean + "\x1a",
		"NUL beside the keys":   strings.ReplaceAll(clean, ",x,", ",x\x00,"),
		"units beside the keys": strings.Replace(clean, "\n", "\n,$,\n", 1),
		"CRLF":                  strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                    strings.ReplaceAll(clean, "\n", "\r"),
		"no last line end":      strings.TrimSpace(clean),
		"gzip":                  gzipped(clean),
		"zip":                   steptest.Zip("keys.csv", clean, "__MACOSX/._keys.csv", "\x00"),
		"titles":                "\"Leavers\" of 2024, final\nExported 2024-05-01,,\n\n" + clean,
		"filler":                "\n,,\norder_id,note,code\n\n1,x,Zoë\n,,\n \n007,y,b c\n\n",
		"loose header":          " Order ID ,note,CODE\n1,x,Zoë\n007,y,b c\n",
		"other order":           "code;order_id;\nZoë;1;\nb c;007;\n",
		"commas in a cell":      "order_id;note;code\n1;a,b,c;Zoë\n007;\"d;\ne\";b c\n",
		"a name as a value":     "order_id,note,code\n1,order_id,Zoë\n007,code,b c\n",
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "keys", content)
			steptest.RunStep(t, "key_file: {file: keys, fields: [code, order_id]}").WantRows(t, "read", "Zoë|1", "b c|007")
		})
	}
}

func TestKeyFileRows(t *testing.T) {
	for name, c := range map[string]struct{ content, settings, want string }{
		"empty":                   {"", "fields: [id]", ""},
		"only blank lines":        {"\n\r\n,,\n", "fields: [id], no_header: true", ""},
		"only a header":           {"id,name\n", "fields: [id]", ""},
		"empty cells are null":    {"id,n\n,a\n\"\",b\n", "fields: [id]", "NULL/NULL"},
		"one column with commas":  {"name\nSmith, John\n\"a,b\"\n,,\n", "fields: [name]", "Smith, John/a,b"},
		"blanks in keys stay":     {"id,code\n1, a\n2,b \n", "fields: [code]", " a/b "},
		"a title that is a name":  {"id\nid,name\n1,a\n", "fields: [id]", "1"},
		"long separator":          {"\"id\"@@\"n\"\n\"123\"@@\"x\"\n", "fields: [id, n], separator: '@@'", "123|x"},
		"tab by name":             {"1\ta,b\n", "fields: [a, b], no_header: true, separator: tab", "1|a,b"},
		"no header":               {"1\n2\n", "fields: [id], no_header: true", "1/2"},
		"positions":               {"a;1;x\nb;2;y,z\n", "fields: [3, 2], no_header: true", "x|1/y,z|2"},
		"joined with their marks": {"\ufeff1\n\ufeff2\n", "fields: [id], no_header: true", "1/2"},
		"stated encoding":         {"id\nZo\xeb\n", "fields: [id], encoding: windows-1252", "Zoë"},
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "keys", c.content)
			want := strings.FieldsFunc(c.want, func(r rune) bool { return r == '/' })
			steptest.RunStep(t, "key_file: {file: keys, "+c.settings+"}").WantRows(t, "read", want...)
		})
	}
}

func TestKeyFileNamesWhatIsAmbiguous(t *testing.T) {
	const id, bare = "fields: [id]", "fields: [id], no_header: true"
	for name, c := range map[string]struct {
		content, settings string
		want              []string
	}{
		"no header":         {"\n17\n18\n", id, []string{"line 2", `"17"`, "--no-header", "--key COLUMN=FIELD"}},
		"half a header":     {"Title\nid,cod\n1,2\n", "fields: [id, code]", []string{"line 2", `names "code"`}},
		"sorted file":       {"1\n2\nid\n", id, []string{"line 1", "above the header"}},
		"text above":        {"a@x.org,A\nid,name\nb@x.org,B\n", id, []string{"line 1", "above the header"}},
		"named twice":       {"id,x,ID\n1,2,3\n", id, []string{"twice", "1 and 3"}},
		"joined":            {"id\n1\n\ufeffid\n2\n", id, []string{"line 3", "header comes again"}},
		"joined, reordered": {"id,n\n1,2\nn,id\n3,4\n", id, []string{"line 3", "header comes again"}},
		"joined, renamed":   {"id,n,x\n1,5,q\nn,y,id\n7,z,2\n", id, []string{"line 3", "header comes again"}},
		"surplus":           {"n,id\nSmith,7,1\n", id, []string{"line 2", "3 fields"}},
		"hidden columns":    {"id\n1\tAna\n", id, []string{"line 2", "one column"}},
		"unclosed quote":    {"id\n1\n\"2\n3\n", id, []string{"line 3", "not closed"}},
		"more columns":      {"1,2\n", bare, []string{"2 columns", "COLUMN=NUMBER"}},
		"fewer columns":     {"1\n", "fields: [a, b], no_header: true", []string{"no column 2"}},
		"same column":       {"1,2\n", "fields: [a, 1], no_header: true", []string{"both stand for column 1"}},
		"two separators":    {"1,5;2\n", "fields: [1], no_header: true", []string{`","`, `";"`, "--separator"}},
		"header after all":  {"ID\n1\n", bare, []string{"looks like a header"}},
		"wrong encoding":    {"id\nok\nZo\xeb\n", id, []string{"line 3", "encoding"}},
		"broken UTF-16":     {utf16("id\nok\n", unicode.UseBOM) + "\x00\xd8a\x00", id, []string{"line 3", "encoding"}},
		"unmarked UTF-16":   {utf16("id\n1\n", unicode.IgnoreBOM), id, []string{"UTF-16"}},
		"xlsx":              {steptest.Zip("[Content_Types].xml", "<Types/>"), id, []string{"spreadsheet", "CSV"}},
		"xls":               {"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00", id, []string{"damaged"}},
		"two in an archive": {steptest.Zip("a", "id\n1\n", "b", "id\n2\n"), id, []string{"holds 2 files"}},
		"cut-off archive":   {gzipped("id\n1\n22\n")[:24], id, []string{"unexpected EOF"}},
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "keys", c.content)
			steptest.RunStep(t, "key_file: {file: keys, "+c.settings+"}").WantError(t, c.want...)
		})
	}
}

func TestKeyFileFromAPipe(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func(old *os.File) { os.Stdin = old }(os.Stdin)
	os.Stdin = r
	fmt.Fprint(w, gzipped("id\n1\n"))
	w.Close()
	steptest.RunStep(t, "key_file: {file: '-', fields: [id]}").WantRows(t, "read", "1")
}

// FuzzKeyFile checks that no content crashes the step, and that a file with no header keeps its first key.
func FuzzKeyFile(f *testing.F) {
	f.Add("sep=:\n:::\n", true)
	f.Add("title\nid, a\n1, \"x\"\n", false)
	f.Add("7;a\n8;b\n", true)
	f.Fuzz(func(t *testing.T, content string, noHeader bool) {
		steptest.InFolder(t, "keys", content)
		o := steptest.RunStep(t, fmt.Sprintf("key_file: {file: keys, fields: [%s], no_header: %t}", map[bool]string{true: "1", false: "id"}[noHeader], noHeader))
		if rows := o.Rows("read"); noHeader && o.Err == nil && strings.HasPrefix(content, "7") && (len(rows) == 0 || rows[0][0] != '7') {
			t.Errorf("the first key is missing from %q", rows)
		}
	})
}
