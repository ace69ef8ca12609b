package aggregate

import (
	"unsafe"

	"gooseneck/internal/base/batch"
)

// textPick is a pick that copies the texts that it keeps, each of which would otherwise pin the batch that it is from.
// It holds no pointer for a group, so the collector has nothing to scan. What it picks is a number: a row of the batch
// being added, or ^group for the group's own copy.
type textPick struct {
	*pick[int]
	adding []string
	rows   []int // 0, 1, 2 and so on
	copies []span
	pages  [][]byte
	size   *int64
}

// span is where a text is, and how long the next one may be to take its place.
type span struct{ page, start, len, room uint32 }

const maxPage = 256 << 10

func (o *textPick) grow(groups int) {
	o.pick.grow(groups)
	o.copies = grown(o.copies, groups)
}

func (o *textPick) own(group int) []byte {
	if s := o.copies[group]; s.len > 0 {
		return o.pages[s.page][s.start:][:s.len]
	}
	return nil
}

// text is only for comparing, since a copy may be overwritten later.
func (o *textPick) text(picked int) string {
	if picked >= 0 {
		return o.adding[picked]
	}
	own := o.own(^picked)
	return unsafe.String(unsafe.SliceData(own), len(own))
}

func (o *textPick) add(values batch.Column, groups []int) error {
	if o.isFinal() {
		return nil
	}
	for len(o.rows) < len(groups) {
		o.rows = append(o.rows, len(o.rows))
	}
	texts := values.(*batch.Strings)
	o.adding = texts.Values
	err := o.pick.add(&batch.Vector[int]{Values: o.rows, Nulls: texts.Nulls, Blanks: texts.Blanks}, groups)
	for _, group := range groups {
		if row := o.values[group]; row >= 0 && o.holds[group] == holdsValue {
			o.keep(group, o.adding[row])
		}
	}
	o.adding = nil
	return err
}

// keep at least doubles the room of a text that outgrows it, which bounds the room that is left behind.
func (o *textPick) keep(group int, text string) {
	s := &o.copies[group]
	if len(text) > int(s.room) {
		*s = o.allocate(max(len(text), 2*int(s.room)))
	}
	s.len = uint32(len(text))
	o.values[group] = ^group
	copy(o.own(group), text)
}

func (o *textPick) allocate(room int) span {
	last := len(o.pages) - 1
	if last < 0 || len(o.pages[last])+room > cap(o.pages[last]) {
		size := max(room, min(64<<min(len(o.pages), 20), maxPage))
		o.pages = append(o.pages, make([]byte, 0, size))
		last++
		*o.size += int64(size)
	}
	start := len(o.pages[last])
	o.pages[last] = o.pages[last][:start+room]
	return span{page: uint32(last), start: uint32(start), room: uint32(room)}
}

func (o *textPick) results(from, to int) (batch.Column, error) {
	var texts batch.TextBuilder
	for group := from; group < to; group++ {
		if o.holds[group] == holdsValue {
			texts.Append(o.own(group))
		} else {
			texts.AppendNull()
		}
	}
	return o.withBlanks(texts.Column(), from), nil
}
