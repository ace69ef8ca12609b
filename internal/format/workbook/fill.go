package workbook

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zip"

	"gooseneck/internal/format/xmldoc"
)

// Value is what a cell is to hold. The zero Value leaves it empty.
type Value struct {
	Kind   Kind
	Text   string
	Number float64
}

// Kind says what a Value is.
type Kind uint8

// The kinds of value.
const (
	Text    Kind = iota + 1 // which XML must be able to hold
	Formula                 // in Text, without its =
	Number
	Boolean // 0 or 1
	Time    // seconds since 1970 by the clock on the wall, from the year 1900 on
)

// Filler writes a copy of a workbook, and streams rows into one sheet of it.
type Filler struct {
	numbers
	archive *zip.Writer
	part    io.Writer
	pending []byte
	tail    []byte   // what follows the rows in the part
	columns []string // their letters, as far as they have been needed
}

// ErrOccupied says that a sheet has rows in the way, even if only their styles.
var ErrOccupied = errors.New("the sheet has rows in the way")

// Fill starts to copy an .xlsx workbook as excelize spells it, to add rows to the named sheet from firstRow on.
// It puts back the rows that were set aside. With ErrOccupied, it has written nothing.
func Fill(to io.Writer, book []byte, aside *RowsAside, name string, firstRow int) (*Filler, error) {
	archive, err := zip.NewReader(bytes.NewReader(book), int64(len(book)))
	if err != nil {
		return nil, err
	}
	x := new(xlsx)
	sheets, err := x.open(archive)
	if err != nil {
		return nil, err
	}
	sheet, err := (&Book{"the workbook", sheets}).Sheet(name)
	if err != nil {
		return nil, err
	}
	own, err := readFrame(sheet)
	if err != nil {
		return nil, err
	} else if max(own.lastRow(), aside.LastRow(name)) >= firstRow {
		return nil, ErrOccupied
	}
	f := &Filler{numbers: x.numbers, archive: zip.NewWriter(to), tail: own.tail}
	for _, part := range archive.File {
		i := slices.IndexFunc(sheets, func(s Sheet) bool { return s.part == part })
		switch {
		case err != nil || part == sheet.part:
		case i >= 0 && aside.of(sheets[i].Name) != nil:
			err = f.restore(sheets[i], aside)
		default:
			err = f.archive.Copy(part)
		}
	}
	if err == nil {
		err = f.startPart(sheet, own, aside)
	}
	return f, err
}

// frame is the text of a sheet, cut at the end of its rows.
type frame struct{ head, tail []byte }

func readFrame(sheet Sheet) (f frame, err error) {
	err = decode(sheet.part, func(part io.Reader) error {
		text, err := io.ReadAll(part)
		end := bytes.Index(text, []byte(rowsEnd))
		if err != nil || end < 0 {
			return cmp.Or(err, errors.New("it has no place for rows"))
		}
		f = frame{text[:end], slices.Clone(text[end:])}
		return nil
	})
	return f, err
}

func (f frame) lastRow() int {
	const start = `<row r="`
	at := bytes.LastIndex(f.head, []byte(start))
	if at < 0 {
		return 0
	}
	digits, _, _ := bytes.Cut(f.head[at+len(start):], []byte(`"`))
	number, _ := strconv.Atoi(string(digits))
	return number
}

// startPart writes a sheet up to the end of its old rows.
func (f *Filler) startPart(sheet Sheet, text frame, aside *RowsAside) (err error) {
	if f.part, err = f.archive.Create(sheet.part.Name); err != nil {
		return err
	}
	_, err = f.part.Write(text.head)
	if rows := aside.of(sheet.Name); rows != nil && err == nil {
		err = rows.writeTo(f.part)
	}
	return err
}

// restore writes a sheet that gets no new rows, with those that were set aside.
func (f *Filler) restore(sheet Sheet, aside *RowsAside) error {
	text, err := readFrame(sheet)
	if err == nil {
		err = f.startPart(sheet, text, aside)
	}
	if err == nil {
		_, err = f.part.Write(text.tail)
	}
	return err
}

// Row adds a row below the last, with a style for each value. Rows count from 1, and columns from 0.
func (f *Filler) Row(number, firstColumn int, values []Value, styles []int) (err error) {
	for len(f.columns) < firstColumn+len(values) {
		f.columns = append(f.columns, ColumnName(len(f.columns)))
	}
	digits := strconv.AppendInt(make([]byte, 0, 8), int64(number), 10)
	text := append(append(append(f.pending, `<row r="`...), digits...), `">`...)
	for i, v := range values {
		if v.Kind == 0 {
			continue
		}
		text = append(append(append(text, `<c r="`...), f.columns[firstColumn+i]...), digits...)
		if styles[i] != 0 {
			text = strconv.AppendInt(append(text, `" s="`...), int64(styles[i]), 10)
		}
		text = append(f.appendValue(text, v), "</c>"...)
	}
	text = append(text, "</row>"...)
	if f.pending = text; len(f.pending) >= 64<<10 {
		_, err = f.part.Write(f.pending)
		f.pending = f.pending[:0]
	}
	return err
}

// appendValue starts inside the last attribute of a cell's tag.
func (f *Filler) appendValue(dst []byte, v Value) []byte {
	switch v.Kind {
	case Text:
		dst = append(dst, `" t="inlineStr"><is><t`...)
		if len(strings.TrimSpace(v.Text)) < len(v.Text) || strings.Contains(v.Text, "\n") {
			dst = append(dst, ` xml:space="preserve"`...)
		}
		return append(xmldoc.AppendText(append(dst, '>'), escape(v.Text), false, nil), "</t></is>"...)
	case Formula:
		return append(xmldoc.AppendText(append(dst, `" t="str"><f>`...), v.Text, false, nil), "</f>"...)
	case Boolean:
		dst = append(dst, `" t="b`...)
	case Time:
		serial := f.serial(v.Number)
		if serial < 0 {
			return f.appendValue(dst, Value{Kind: Text, Text: v.Time().Format(timeLayout)})
		}
		v.Number = serial
	}
	return append(strconv.AppendFloat(append(dst, `"><v>`...), v.Number, 'f', -1, 64), "</v>"...)
}

// Close completes the copy.
func (f *Filler) Close() error {
	if _, err := f.part.Write(append(f.pending, f.tail...)); err != nil {
		return err
	}
	return f.archive.Close()
}

// Time returns a Time as if its wall were in UTC.
func (v Value) Time() time.Time { return time.UnixMicro(int64(math.Round(v.Number * 1e6))).UTC() }

// escape keeps text that looks like _x000D_ from being read as a character.
func escape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	parts := strings.Split(text, "_")
	for i := 1; i < len(parts)-1; i++ {
		if part := parts[i]; len(part) == len("x000D") && escaped().MatchString("_"+part+"_") {
			parts[i] = "x005F_" + part
		}
	}
	return strings.Join(parts, "_")
}
