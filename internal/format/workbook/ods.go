package workbook

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/zip"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/format/xmldoc"
)

const odsType = "application/vnd.oasis.opendocument.spreadsheet"

func member(archive *zip.Reader, name string) *zip.File {
	i := slices.IndexFunc(archive.File, func(f *zip.File) bool { return f.Name == name })
	if i < 0 {
		return nil
	}
	return archive.File[i]
}

// startOf returns the first bytes of a member, or "" if it is missing or cannot be read.
func startOf(archive *zip.Reader, name string) string {
	var start []byte
	if part := member(archive, name); part != nil {
		_ = decode(part, func(content io.Reader) (err error) {
			start, err = io.ReadAll(io.LimitReader(content, 1<<20))
			return err
		})
	}
	return string(start)
}

// isODS is also true of a template, whose type is that of a spreadsheet with an ending.
func isODS(archive *zip.Reader) bool { return strings.HasPrefix(startOf(archive, "mimetype"), odsType) }

// openODS lists the sheets of an OpenDocument spreadsheet. They are all in one part, which is read again for each.
func openODS(archive *zip.Reader) (sheets []Sheet, err error) {
	if strings.Contains(startOf(archive, "META-INF/manifest.xml"), "encryption-data") {
		return nil, errEncrypted
	}
	part := member(archive, "content.xml")
	if part == nil {
		return nil, fmt.Errorf("%w: it lacks its part content.xml", errDamaged)
	}
	err = decode(part, func(content io.Reader) error {
		return eachTable(content, func(t *xmldoc.Scanner, hidden bool) error {
			index := len(sheets)
			read := func(yield func(Row) bool) error {
				return decode(part, func(content io.Reader) error { return readTableAt(content, index, yield) })
			}
			sheets = append(sheets, Sheet{Name: strings.Clone(localAttribute(t, "name")), Hidden: hidden, read: read})
			return skipElement(t)
		})
	})
	return sheets, err
}

// eachTable calls visit at the start of each sheet, which visit reads to its end. It may return io.EOF to stop.
func eachTable(content io.Reader, visit func(t *xmldoc.Scanner, hidden bool) error) error {
	hiddenStyles := map[string]bool{}
	var style string
	t := xmldoc.NewScanner(content)
	for {
		err := t.Next()
		if err == nil && t.Kind == xmldoc.Start {
			switch xmldoc.Local(t.Name) {
			case "style":
				style = localAttribute(t, "name")
			case "table-properties":
				hiddenStyles[style] = localAttribute(t, "display") == "false"
			case "dde-links": // each holds a table of cached values
				err = skipElement(t)
			case "table":
				if strings.Contains(localAttribute(t, "name"), "'#") { // cached cells of another file, named 'URL'#Sheet
					err = skipElement(t)
				} else {
					err = visit(t, hiddenStyles[localAttribute(t, "style-name")])
				}
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func localAttribute(t *xmldoc.Scanner, name string) string {
	for _, a := range t.Attributes {
		if xmldoc.Local(a.Name) == name {
			return a.Value
		}
	}
	return ""
}

// repeats reads an attribute that says how often something stands in a row. Absurd counts are cut, so that sums cannot overflow.
func repeats(t *xmldoc.Scanner, name string) int {
	n, _ := strconv.Atoi(localAttribute(t, name))
	return min(max(n, 1), 2*MaxRows)
}

// eachInside visits the start tags and texts inside the element that has just started, up to its end.
// A visit that reads an element to its end says so.
func eachInside(t *xmldoc.Scanner, visit func() (consumed bool, err error)) error {
	for depth := 1; depth > 0; {
		err := t.Next()
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		if t.Kind == xmldoc.End {
			depth--
			continue
		}
		starts := t.Kind == xmldoc.Start
		consumed, err := visit()
		if err != nil {
			return err
		} else if starts && !consumed {
			depth++
		}
	}
	return nil
}

func skipElement(t *xmldoc.Scanner) error {
	return eachInside(t, func() (bool, error) { return false, nil })
}

// started returns the name of the element that has just started, or "" at any other token.
func started(t *xmldoc.Scanner) string {
	if t.Kind != xmldoc.Start {
		return ""
	}
	return xmldoc.Local(t.Name)
}

func readTableAt(content io.Reader, index int, yield func(Row) bool) error {
	seen := 0
	return eachTable(content, func(t *xmldoc.Scanner, _ bool) error {
		seen++
		if seen <= index {
			return skipElement(t)
		}
		return cmp.Or(readTable(t, yield), io.EOF)
	})
}

func readTable(t *xmldoc.Scanner, yield func(Row) bool) error {
	var row Row
	return eachInside(t, func() (bool, error) {
		if name := started(t); name == "shapes" { // a drawing may hold a table of its own
			return true, skipElement(t)
		} else if name != "table-row" {
			return false, nil
		}
		last := row.Number + int64(repeats(t, "number-rows-repeated"))
		visibility := localAttribute(t, "visibility")
		row = row.next(row.Number+1, visibility == "collapse" || visibility == "filter")
		if err := readCells(t, &row); err != nil {
			return true, err
		} else if len(row.Cells) > 0 && last > MaxRows {
			return true, fmt.Errorf("%w: it has more than %d rows", errDamaged, MaxRows)
		}
		for ; len(row.Cells) > 0 && row.Number <= last; row.Number++ {
			if !yield(row) {
				return true, io.EOF
			}
		}
		row.Number = last
		return true, nil
	})
}

func readCells(t *xmldoc.Scanner, row *Row) error {
	column := 0
	return eachInside(t, func() (bool, error) {
		if name := started(t); name != "table-cell" && name != "covered-table-cell" {
			return false, nil
		}
		end := column + repeats(t, "number-columns-repeated")
		c, err := readCell(t)
		for cell := c.cell(); err == nil && cell.Text != "" && column < end; column++ {
			err = row.set(column, cell)
			if c.formula != "" {
				row.Formulas = append(row.Formulas, FormulaCell{column, c.formula})
			}
		}
		column = end
		return true, err
	})
}

// odsCell is a cell as the file has it.
type odsCell struct {
	kind, value, formula string
	shown                string
	isError              bool
}

func readCell(t *xmldoc.Scanner) (c odsCell, err error) {
	for _, a := range t.Attributes {
		switch xmldoc.Local(a.Name) {
		case "value-type": // LibreOffice adds a second one, of its own, which alone tells an error from a text
			c.isError = c.isError || a.Value == "error"
			c.kind = cmp.Or(c.kind, a.Value)
		case "value", "date-value", "time-value", "boolean-value", "string-value":
			c.value = strings.Clone(a.Value)
		case "formula":
			c.formula = a.Value
		}
	}
	var paragraphs []string
	err = eachInside(t, func() (bool, error) {
		switch started(t) {
		case "":
			return false, nil
		case "p", "h":
			text, err := readParagraph(t)
			paragraphs = append(paragraphs, text)
			return true, err
		}
		return true, skipElement(t) // a comment or a drawing
	})
	c.shown = strings.Join(paragraphs, "\n")
	return c, err
}

func readParagraph(t *xmldoc.Scanner) (string, error) {
	var text strings.Builder
	err := eachInside(t, func() (bool, error) {
		if t.Kind == xmldoc.Text {
			text.WriteString(t.Text)
		}
		switch started(t) {
		case "s":
			if text.Len() > maxParagraph {
				return false, fmt.Errorf("a cell holds more than %d MiB", maxParagraph>>20)
			}
			text.WriteString(strings.Repeat(" ", min(repeats(t, "c"), MaxText)))
		case "tab":
			text.WriteByte('\t')
		case "line-break":
			text.WriteByte('\n')
		case "annotation":
			return true, skipElement(t)
		}
		return false, nil
	})
	return text.String(), err
}

// maxParagraph bounds the blanks that a few bytes of the file can stand for.
const maxParagraph = 1 << 20

func (c odsCell) cell() batch.Cell {
	switch {
	case c.isError:
		return errorCell(c.shown)
	case c.kind == "" && c.shown == "" && c.formula != "":
		return unsavedFormula
	}
	switch c.kind {
	case "float", "percentage", "currency":
		if v, ok := parseNumber(c.value); ok {
			var format style
			if strings.HasPrefix(c.shown, "0") && strings.Trim(c.shown, "0123456789") == "" {
				format.digits = len(c.shown)
			}
			return (&numbers{styles: []style{format}}).cell(v, 0)
		}
	case "time":
		if days, ok := parseDuration(c.value); ok {
			return (&numbers{styles: []style{styleOf("[h]:mm:ss")}}).cell(days, 0)
		}
	case "date":
		if len(c.value) == len("2024-02-29") {
			return isoCell(c.value + "T00:00:00")
		}
		return isoCell(c.value)
	case "boolean":
		return booleanCell(c.value == "true" || c.value == "1")
	default:
		return batch.Text(cmp.Or(c.value, c.shown))
	}
	return damagedCell(c.value)
}

var duration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(-?)P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$`)
})

// parseDuration gives the days in a duration of ISO 8601, such as PT12H30M00S.
func parseDuration(text string) (days float64, ok bool) {
	match := duration().FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	for i, perDay := range []float64{1, 24, 24 * 60, secondsADay} {
		n, _ := strconv.ParseFloat(match[i+2], 64) // a part that is left out is 0
		days += n / perDay
	}
	if match[1] == "-" {
		days = -days
	}
	return days, !math.IsInf(days, 0)
}
