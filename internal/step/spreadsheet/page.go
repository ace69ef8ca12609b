package spreadsheet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"gooseneck/internal/base/files"
	"gooseneck/internal/format/workbook"
	"gooseneck/internal/kit/sink"
)

// page is one sheet being written, with its workbook.
type page struct {
	*placement
	*layout
	to      *sink.File
	book    *excelize.File
	filler  *workbook.Filler    // nil when the library sets the cells one by one, which is many times slower
	aside   *workbook.RowsAside // the old rows that book lacks; only a filler puts them back
	existed bool                // the sheet was in the kept file
	next    int                 // row
	lastOld int                 // the last row that the sheet had, wherever it now is

	valueStyles, titleStyles []int
	widths                   []int
	fitted                   map[[2]int]bool // by column and style
	trial                    *excelize.File  // where values are shown, to be measured
}

// open keeps the old rows from the library if it can, since reading and writing them would be most of the work.
func (p *page) open(ctx context.Context, system files.System) error {
	needsCells := func(c outputColumn) bool { return c.hasNotes() || c.StyleFrom != "" || c.TitleFrom != "" }
	err := p.start(ctx, system, p.TemplateSheet == "" && !slices.ContainsFunc(p.columns, needsCells))
	if err != nil || p.aside == nil || p.filler != nil {
		return err
	}
	if err := p.close(); err != nil {
		return err
	}
	*p = page{placement: p.placement, layout: p.layout, to: p.to}
	return p.start(ctx, system, false)
}

func (c outputColumn) hasNotes() bool { return c.Link != "" || c.Comment != "" }

func (p *page) start(ctx context.Context, system files.System, setsRowsAside bool) error {
	isKept, err := p.openBook(ctx, system, setsRowsAside)
	if err != nil {
		return err
	}
	if err := p.openSheet(isKept); err != nil {
		return err
	}
	p.widths = make([]int, len(p.columns))
	p.fitted = map[[2]int]bool{}
	for _, column := range p.columns {
		values, err := p.style(column.StyleFrom, p.RowStyle, column.Format)
		title, titleErr := p.style(column.TitleFrom, p.HeaderStyle, "")
		if err = cmp.Or(err, titleErr); err != nil {
			return fmt.Errorf("the style of field %q: %w", column.Name, err)
		}
		p.valueStyles = append(p.valueStyles, values)
		p.titleStyles = append(p.titleStyles, title)
	}
	if p.Protect {
		err = p.book.ProtectSheet(p.Sheet,
			&excelize.SheetProtectionOptions{Password: p.Password, SelectLockedCells: true, SelectUnlockedCells: true})
	}
	if p.Recalculate {
		err = cmp.Or(err, p.book.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: &p.Recalculate}))
	}
	// The library leaves the stated size as it was, and some readers stop there.
	if err = cmp.Or(err, p.book.SetSheetDimension(p.Sheet, "")); err != nil {
		return err
	}
	return p.startFilling()
}

// startFilling has the rows streamed, unless they need the library: for notes, or to mix with what the sheet has.
func (p *page) startFilling() error {
	if p.next <= p.lastOld || slices.ContainsFunc(p.columns, outputColumn.hasNotes) {
		return nil
	}
	values := slices.Clone(p.valueStyles)
	titles := slices.Clone(p.titleStyles)
	for i := range p.columns { // a cell has its column's style only if it says so
		own, err := p.book.GetColStyle(p.Sheet, workbook.ColumnName(p.firstColumn-1+i))
		values[i], titles[i] = p.choose(values[i], own), p.choose(titles[i], own)
		if err == nil && p.FitColumns {
			err = p.fit(i, values[i])
		}
		if err != nil {
			return err
		}
	}
	frame, err := p.book.WriteToBuffer()
	if err == nil {
		p.filler, err = workbook.Fill(p.to, frame.Bytes(), p.aside, p.Sheet, p.next)
	}
	if errors.Is(err, workbook.ErrOccupied) {
		return nil
	}
	p.valueStyles, p.titleStyles = values, titles
	return err
}

// choose returns the style of a cell that has one already, which may be 0.
func (p *page) choose(wanted, old int) int {
	if wanted == 0 || p.KeepStyles && old != 0 {
		return old
	}
	return wanted
}

// style returns the number of a style, which is 0 if nothing is asked for.
func (p *page) style(from string, how look, format string) (id int, err error) {
	if from != "" {
		sheet := p.Sheet
		if i := strings.LastIndexByte(from, '!'); i >= 0 {
			sheet = strings.Trim(from[:i], "'")
			from = from[i+1:]
		}
		id, err = p.book.GetCellStyle(sheet, from)
	}
	if err != nil || how == (look{}) && format == "" {
		return id, err
	}
	style, err := p.book.GetStyle(id)
	if err != nil {
		return 0, err
	}
	how.apply(style)
	if format != "" {
		style.CustomNumFmt = &format
	}
	return p.book.NewStyle(style)
}

// put writes the next row.
func (p *page) put(next *line) (err error) {
	row, styles := p.next, p.valueStyles
	p.next++
	if row > workbook.MaxRows {
		return errors.New("a sheet holds at most 1,048,576 rows; set split_rows, or write CSV")
	} else if next.isTitle {
		styles = p.titleStyles
	}
	if p.filler != nil {
		return p.filler.Row(row, p.firstColumn-1, next.values, styles)
	}
	if p.InsertRows && row <= p.lastOld {
		err = p.book.InsertRows(p.Sheet, row, 1)
		p.lastOld++
	}
	for i := 0; i < len(next.values) && err == nil; i++ {
		name := workbook.ColumnName(p.firstColumn-1+i) + strconv.Itoa(row)
		err = cmp.Or(p.set(name, i, next.values[i], styles[i]), p.annotate(name, next.notes[i]))
	}
	return err
}

func (p *page) set(name string, column int, v workbook.Value, style int) error {
	old, err := p.book.GetCellStyle(p.Sheet, name)
	style = p.choose(style, old)
	if p.FitColumns {
		err = cmp.Or(err, p.fit(column, style))
	}
	if v.Kind == workbook.Text && strings.Contains(v.Text, "_x") { // the library escapes _x0041_ only in rich text
		err = cmp.Or(err, p.book.SetCellRichText(p.Sheet, name, []excelize.RichTextRun{{Text: v.Text}}))
	} else {
		err = cmp.Or(err, p.book.SetCellValue(p.Sheet, name, forLibrary(v)))
	}
	if style != 0 {
		err = cmp.Or(err, p.book.SetCellStyle(p.Sheet, name, name, style))
	}
	if v.Kind == workbook.Formula {
		err = cmp.Or(err, p.book.SetCellFormula(p.Sheet, name, v.Text))
	}
	return err
}

func (p *page) annotate(name string, n note) (err error) {
	link, comment, author := n[0], n[1], n[2]
	if link != "" {
		kind := "External"
		if link[0] == '\'' { // as in 'Sheet 2'!A1
			kind = "Location"
		}
		err = p.book.SetCellHyperLink(p.Sheet, name, link, kind)
	}
	if comment != "" {
		err = cmp.Or(err, p.book.AddComment(p.Sheet, excelize.Comment{Cell: name, Author: author, Text: comment}))
	}
	return err
}

func (p *page) save() (err error) {
	if p.filler != nil {
		err = p.filler.Close()
	} else {
		err = p.book.Write(p.to)
	}
	return cmp.Or(err, p.to.End())
}

// close removes the library's temporary files. The page may be nil.
func (p *page) close() error {
	if p == nil || p.book == nil {
		return nil
	}
	return p.book.Close()
}
