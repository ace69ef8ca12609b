package workbook

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"
)

// A workbook may unpack to maxExpansion times its size, or to freeExpansion if that is more. Real ones reach about 30.
const (
	maxExpansion  = 200
	freeExpansion = 32 << 20
	maxHeld       = 1 << 30 // of a part that is held in memory
)

// CheckSize refuses an archive that would unpack past the limits. The zip reader holds each member to its stated size.
func CheckSize(archive *zip.Reader, size int64) error {
	left := uint64(max(size*maxExpansion, freeExpansion))
	for _, member := range archive.File {
		if member.UncompressedSize64 > left {
			return fmt.Errorf("it would unpack to more than %d times its size, which is the limit", maxExpansion)
		}
		left -= member.UncompressedSize64
	}
	return nil
}

type xlsx struct {
	numbers
	parts  map[string]*zip.File // by their names in lower case; a part is taken out when it is used
	shared []string
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:",attr"`
	Target string `xml:",attr"`
}

// openZipped opens an .xlsx or an .ods file.
func openZipped(file io.ReaderAt, size int64) ([]Sheet, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, fmt.Errorf("%w, or was cut short: %w", errDamaged, err)
	}
	if err := CheckSize(archive, size); err != nil {
		return nil, err
	}
	if isODS(archive) {
		return openODS(archive)
	}
	return new(xlsx).open(archive)
}

func (x *xlsx) open(archive *zip.Reader) ([]Sheet, error) {
	x.parts = map[string]*zip.File{}
	for _, member := range archive.File {
		x.parts[strings.ToLower(strings.ReplaceAll(member.Name, `\`, "/"))] = member
	}
	top, _ := x.relationships("")
	i := slices.IndexFunc(top, func(r relationship) bool { return r.Type == "officeDocument" })
	if i < 0 || path.Base(top[i].Target) != "workbook.xml" {
		return nil, errors.New("it is another kind of spreadsheet or document; save it as .xlsx, .ods or CSV")
	}
	return x.sheets(top[i].Target)
}

func (x *xlsx) take(name string) (*zip.File, error) {
	part := x.parts[strings.ToLower(name)]
	delete(x.parts, strings.ToLower(name))
	if part == nil {
		return nil, fmt.Errorf("%w: it lacks its part %s", errDamaged, name)
	}
	return part, nil
}

// hold reads a part whose content stays in memory.
func (x *xlsx) hold(name string, read func(io.Reader) error) error {
	part, err := x.take(name)
	if err != nil {
		return err
	} else if part.UncompressedSize64 > maxHeld {
		return fmt.Errorf("its part %s is larger than %d GiB, which is the limit", name, maxHeld>>30)
	}
	return decode(part, read)
}

func decode(part *zip.File, read func(io.Reader) error) error {
	content, err := part.Open()
	if err == nil {
		defer content.Close()
		err = read(content)
	}
	if err != nil && !errors.Is(err, errDamaged) {
		return fmt.Errorf("%w: %s: %w", errDamaged, part.Name, err)
	}
	return err
}

func into(v any) func(io.Reader) error {
	return func(part io.Reader) error { return xml.NewDecoder(part).Decode(v) }
}

// relationships returns what a part refers to, with short types and whole paths.
func (x *xlsx) relationships(name string) ([]relationship, error) {
	var all struct{ Relationship []relationship }
	folder, base := path.Split(name)
	err := x.hold(folder+"_rels/"+base+".rels", into(&all))
	for i, r := range all.Relationship {
		target, isAbsolute := strings.CutPrefix(r.Target, "/")
		if !isAbsolute {
			target = path.Join(folder, target)
		}
		all.Relationship[i] = relationship{r.ID, path.Base(r.Type), target}
	}
	return all.Relationship, err
}

func (x *xlsx) sheets(name string) (sheets []Sheet, err error) {
	var book struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	related, err := x.relationships(name)
	err = cmp.Or(err, x.hold(name, into(&book)))
	targets := map[string]string{}
	for _, r := range related {
		switch r.Type {
		case "worksheet":
			targets[r.ID] = r.Target
		case "styles":
			err = cmp.Or(err, x.hold(r.Target, x.readStyles))
		case "sharedStrings":
			err = cmp.Or(err, x.hold(r.Target, x.readShared))
		}
	}
	x.from1904 = book.Properties.From1904
	for _, sheet := range book.Sheets {
		if target, hasCells := targets[sheet.ID]; hasCells { // a chart has none
			part, missing := x.take(target)
			err = cmp.Or(err, missing)
			read := func(yield func(Row) bool) error {
				return decode(part, func(content io.Reader) error { return x.readRows(content, yield) })
			}
			sheets = append(sheets, Sheet{Name: sheet.Name, Hidden: sheet.State != "" && sheet.State != "visible", read: read, part: part})
		}
	}
	return sheets, err
}

func (x *xlsx) readStyles(part io.Reader) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var all struct {
		Formats []format `xml:"numFmts>numFmt"`
		Styles  []format `xml:"cellXfs>xf"`
	}
	err := into(&all)(part)
	custom := map[int]style{}
	for _, f := range all.Formats {
		custom[f.ID] = styleOf(f.Code)
	}
	for _, s := range all.Styles {
		x.addStyle(s.ID, custom)
	}
	return err
}
