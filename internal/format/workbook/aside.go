package workbook

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/format/xmldoc"
)

const rowsStart, rowsEnd = "<sheetData>", "</sheetData>"

// RowsAside holds the rows of a workbook's sheets, while the rest of it is edited. Fill puts them back, unread.
// A nil one holds none.
type RowsAside struct{ sheets []sheetRows }

type sheetRows struct {
	name     string
	part     *zip.File
	from, to int64 // where the rows are in the part
	last     int
}

// SetRowsAside returns a copy of an .xlsx workbook whose sheets have no rows. A sheet keeps its rows if it is spelled in an
// unusual way, or if its last row has no value. If all do, or the workbook cannot be read, the results are nil.
func SetRowsAside(archive *zip.Reader) (aside *RowsAside, rest []byte) {
	x := new(xlsx)
	sheets, err := x.open(archive)
	if err != nil {
		return nil, nil
	}
	aside = new(RowsAside)
	frames := map[*zip.File][]byte{}
	for _, sheet := range sheets {
		var text bytes.Buffer
		text.Grow(int(min(sheet.part.UncompressedSize64, maxHeld)) + bytes.MinRead)
		err := decode(sheet.part, func(content io.Reader) error {
			_, err := text.ReadFrom(content)
			return err
		})
		if rows, ok := x.findRows(text.Bytes()); err == nil && ok {
			rows.name, rows.part = sheet.Name, sheet.part
			aside.sheets = append(aside.sheets, rows)
			frames[sheet.part] = slices.Concat(text.Bytes()[:rows.from], text.Bytes()[rows.to:])
		}
	}
	rest, err = withParts(archive, frames)
	if err != nil || len(frames) == 0 {
		return nil, nil
	}
	return aside, rest
}

func (x *xlsx) findRows(text []byte) (rows sheetRows, ok bool) {
	from, to := bytes.Index(text, []byte(rowsStart)), bytes.Index(text, []byte(rowsEnd))
	// Where there is no comment or CDATA, whatever looks like a tag is one.
	if from < 0 || to < from || bytes.Contains(text, []byte("<!")) || !isUTF8(text[:from]) {
		return rows, false
	}
	last := bytes.LastIndex(text[:to], []byte(`<row r="`))
	if last < from || xmldoc.Check(bytes.NewReader(text)) != nil {
		return rows, false
	}
	rows = sheetRows{from: int64(from + len(rowsStart)), to: int64(to)}
	lastRow := io.MultiReader(strings.NewReader("<worksheet>"), bytes.NewReader(text[last:to]), strings.NewReader("</worksheet>"))
	err := x.readRows(lastRow, func(row Row) bool {
		rows.last = int(row.Number)
		ok = slices.ContainsFunc(row.Cells, func(cell batch.Cell) bool { return cell.Text != "" })
		return true
	})
	return rows, ok && err == nil
}

func isUTF8(head []byte) bool {
	declaration, _, _ := strings.Cut(strings.ToLower(string(head)), "?>")
	return !strings.Contains(declaration, "encoding") || strings.Contains(declaration, "utf-8")
}

// withParts copies an archive, with other content for some of its members.
func withParts(archive *zip.Reader, contents map[*zip.File][]byte) ([]byte, error) {
	var copied bytes.Buffer
	out := zip.NewWriter(&copied)
	for _, part := range archive.File {
		content, isReplaced := contents[part]
		if !isReplaced {
			if err := out.Copy(part); err != nil {
				return nil, err
			}
			continue
		}
		to, err := out.CreateHeader(&zip.FileHeader{Name: part.Name, Method: zip.Store})
		if err == nil {
			_, err = to.Write(content)
		}
		if err != nil {
			return nil, err
		}
	}
	err := out.Close()
	return copied.Bytes(), err
}

// of returns the rows of a sheet, or nil.
func (a *RowsAside) of(name string) *sheetRows {
	for i := 0; a != nil && i < len(a.sheets); i++ {
		if strings.EqualFold(a.sheets[i].name, name) {
			return &a.sheets[i]
		}
	}
	return nil
}

// LastRow returns the number of a sheet's last row, or 0 if it holds none of that sheet.
func (a *RowsAside) LastRow(sheet string) int {
	if rows := a.of(sheet); rows != nil {
		return rows.last
	}
	return 0
}

// Drop forgets the rows of a sheet.
func (a *RowsAside) Drop(sheet string) {
	if a != nil {
		a.sheets = slices.DeleteFunc(a.sheets, func(rows sheetRows) bool { return strings.EqualFold(rows.name, sheet) })
	}
}

// writeTo writes the rows as the workbook had them.
func (r *sheetRows) writeTo(out io.Writer) error {
	content, err := r.part.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if _, err := io.CopyN(io.Discard, content, r.from); err != nil {
		return err
	}
	_, err = io.CopyN(out, content, r.to-r.from)
	return err
}
