package spreadsheet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/suggest"
	"gooseneck/internal/format/workbook"
)

// placement is the settings that say where in a workbook the rows go.
type placement struct {
	Sheet         string      `default:"Sheet1" doc:"The sheet's name."`
	Start         string      `default:"A1" doc:"The table's first cell."`
	KeepFile      bool        `doc:"Writes into the workbook if it exists, and keeps its other sheets. It is then held in memory."`
	IfSheetExists sheetAction `default:"replace" doc:"What to do if the kept file or the template has a sheet of that name: replace it, overwrite its cells from start on, or append below its last row. With no template, append also keeps the file."`
	Template      string      `role:"file" doc:"A workbook to copy when a new file is made."`
	TemplateSheet string      `setting:"advanced" doc:"A sheet to copy when a new sheet is made."`
	HideTemplate  bool        `setting:"advanced" doc:"Hides template_sheet."`
	RepeatHeader  *bool       `setting:"advanced" doc:"Whether a sheet of the kept file that has rows gets the header too. The default is that it does, unless rows are appended."`
	Offset        int         `setting:"advanced" doc:"In a sheet that exists, starts this many rows lower, or higher if it is negative."`
	InsertRows    bool        `setting:"advanced" doc:"Pushes down the rows that are in the way."`
	KeepStyles    bool        `setting:"advanced" doc:"Leaves alone the style of a cell that has one."`
	Activate      bool        `setting:"advanced" default:"true" doc:"Makes the workbook open at this sheet."`
	Recalculate   bool        `setting:"advanced" doc:"Makes the spreadsheet program recalculate every formula when it opens the workbook."`
	Protect       bool        `setting:"advanced" doc:"Locks the sheet against changes by hand. It hides nothing."`
	Password      string      `setting:"advanced,secret" doc:"The password that unlocks it."`

	firstColumn, firstRow int // from 1
}

type sheetAction string

func (sheetAction) Choices() []string { return []string{"replace", "overwrite", "append"} }

func (p *placement) bind() (err error) {
	if p.firstColumn, p.firstRow, err = excelize.CellNameToCoordinates(p.Start); err != nil {
		return fmt.Errorf("start is %q, and must be a cell such as A1", p.Start)
	}
	return nil
}

// openBook loads the kept file or the template, or else starts an empty workbook.
func (p *page) openBook(ctx context.Context, system files.System, setsRowsAside bool) (isKept bool, err error) {
	if _, err := system.Stat(ctx, p.to.Path); p.KeepFile && !errors.Is(err, fs.ErrNotExist) {
		return true, p.load(ctx, system, p.to.Path, setsRowsAside)
	}
	if p.Template == "" {
		p.book = excelize.NewFile()
		return false, p.book.SetSheetName("Sheet1", p.Sheet)
	}
	path, err := files.Resolve(p.Template)
	if err == nil {
		err = p.load(ctx, system, path, setsRowsAside)
	}
	return false, err
}

func (p *page) load(ctx context.Context, system files.System, path string, setsRowsAside bool) error {
	content, err := system.ReadFile(ctx, path)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return fmt.Errorf("%s is not an .xlsx workbook, the only kind that can be added to; save it as one, with no password", path)
	}
	if err := workbook.CheckSize(archive, int64(len(content))); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if setsRowsAside {
		if aside, rest := workbook.SetRowsAside(archive); aside != nil {
			p.aside, content = aside, rest
		}
	}
	p.book, err = excelize.OpenReader(bytes.NewReader(content))
	return err
}

// openSheet finds or makes the sheet, and the row at which to start.
func (p *page) openSheet(isKept bool) error {
	p.next = p.firstRow
	if !isKept && p.Template == "" && p.TemplateSheet == "" {
		return nil
	}
	index, err := p.book.GetSheetIndex(p.Sheet)
	if p.existed = index >= 0 && p.IfSheetExists != "replace"; !p.existed && err == nil {
		p.aside.Drop(p.Sheet)
		err = p.newSheet(index >= 0)
	}
	if err != nil {
		return err
	}
	index, _ = p.book.GetSheetIndex(p.Sheet)
	if p.Activate {
		p.book.SetActiveSheet(index)
	}
	if p.HideTemplate && p.TemplateSheet != "" {
		err = p.book.SetSheetVisible(p.TemplateSheet, false)
	}
	if err != nil {
		return err
	}
	rows, err := p.book.GetRows(p.Sheet, excelize.Options{RawCellValue: true})
	p.lastOld = max(len(rows), p.aside.LastRow(p.Sheet))
	if p.existed && p.IfSheetExists == "append" {
		last, mergeErr := p.endOfMerges(p.lastOld)
		err = cmp.Or(err, mergeErr)
		p.next = max(p.next, last+1)
	}
	if p.existed = p.existed && isKept && p.lastOld > 0; p.existed {
		p.next = max(1, p.next+p.Offset)
	}
	return err
}

// endOfMerges returns a row, or else the last one that is merged with it. A value written in between would replace the merged cell's.
func (p *page) endOfMerges(row int) (int, error) {
	merges, err := p.book.GetMergeCells(p.Sheet, true)
	last := row
	for _, merge := range merges {
		_, top, topErr := excelize.SplitCellName(merge.GetStartAxis())
		_, bottom, bottomErr := excelize.SplitCellName(merge.GetEndAxis())
		err = cmp.Or(err, topErr, bottomErr)
		if top <= row {
			last = max(last, bottom)
		}
	}
	return last, err
}

// newSheet makes the sheet, in the place of an old one if there is one.
func (p *page) newSheet(replaces bool) error {
	const draft = "gooseneck draft"
	index, err := p.book.NewSheet(draft)
	if err == nil && p.TemplateSheet != "" {
		from, _ := p.book.GetSheetIndex(p.TemplateSheet)
		if from < 0 {
			return fmt.Errorf("there is no template sheet %q; %s", p.TemplateSheet, suggest.Hint(p.TemplateSheet, p.book.GetSheetList()))
		}
		err = p.book.CopySheet(from, index)
	}
	if replaces {
		err = cmp.Or(err, p.book.MoveSheet(draft, p.Sheet), p.book.DeleteSheet(p.Sheet))
	}
	return cmp.Or(err, p.book.SetSheetName(draft, p.Sheet))
}
