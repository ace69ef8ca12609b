package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gooseneck/internal/format/delimited"
	"gooseneck/internal/kit/sample"
)

// shape describes the keys in a part of a list, so that another row can be compared with them.
type shape struct {
	records []sample.Record
	looks   map[sample.Look]int // how many keys have each look
	texts   []string            // of the keys, or of their first columns
}

func (f *keyFilter) shapeOf(records []sample.Record) shape {
	s := shape{records: records, looks: map[sample.Look]int{}}
	for _, record := range records {
		if !sample.IsTotalLabel(record.Cell(f.keys[0].Cell)) {
			s.add(sample.LookOf(record, f.keys)&^sample.HasOtherCells, record.Cell(f.keys[0].Cell))
		}
	}
	return s
}

// above returns the shape of the list above a line.
func (f *keyFilter) above(line int64) shape {
	end := slices.IndexFunc(f.first, func(record sample.Record) bool { return record.Line >= line })
	if end >= 0 {
		return f.shapeOf(f.first[:end])
	}
	s := f.shapeOf(f.first)
	for _, key := range f.recent {
		s.add(key.look, key.text)
	}
	return s
}

func (s *shape) add(look sample.Look, text string) {
	if look != 0 {
		s.looks[look]++
		s.texts = append(s.texts, text)
	}
}

// commonest returns how many keys have the commonest look.
func (s *shape) commonest() (most int) {
	for _, n := range s.looks {
		most = max(most, n)
	}
	return most
}

// isUnlike reports whether no key has a look, though nearly all look alike or all have something that it lacks.
// One or two keys say little: words are unlike numbers, codes and addresses, and only a code is like a number.
func (s *shape) isUnlike(look sample.Look) bool {
	keys := len(s.texts)
	if look == 0 || keys == 0 || s.looks[look] > 0 {
		return false
	}
	shared := ^sample.Look(0)
	for other := range s.looks {
		shared &= other
	}
	switch {
	case keys >= fewKeys:
		return shared&^look != 0 || s.commonest() >= max(fewKeys, keys-1)
	case s.looks[sample.HasDigit] == keys:
		return look != sample.HasDigit|sample.HasLetter
	}
	const notOfWords = sample.HasDigit | sample.HasAt
	return shared&notOfWords != 0 && look&notOfWords == 0
}

// differsBeside reports whether a record differs outside its keys, in a column where all the records above agree.
// Its cell there may be empty, or filled, or made of other characters.
func (s *shape) differsBeside(record sample.Record, keys []delimited.Column) bool {
	if len(s.records) == 0 {
		return false
	}
	for cell := range max(len(record.Cells), len(s.records[0].Cells)) {
		shared, seen := ^sample.Look(0), sample.Look(0)
		for _, other := range s.records {
			look := sample.LookOfText(other.Cell(cell))
			shared, seen = shared&look, seen|look
		}
		look := sample.LookOfText(record.Cell(cell))
		if !isKeyCell(keys, cell) && (shared != 0 && look&shared == 0 || seen == 0 && look != 0) {
			return true
		}
	}
	return false
}

func (s *shape) hasNoGaps() bool {
	n := len(s.records)
	return n > 0 && s.records[n-1].Line-s.records[0].Line == int64(n-1)
}

// outline reduces a text to the kinds of its characters, with one for each run: "AB-12" gives "A-9", and "Total" gives "Aa".
func outline(text string) string {
	var kinds []rune
	for _, r := range strings.TrimSpace(text) {
		switch {
		case unicode.IsDigit(r):
			r = '9'
		case unicode.IsUpper(r):
			r = 'A'
		case unicode.IsLower(r):
			r = 'a'
		case unicode.IsLetter(r): // of a script that has no capitals
			r = 'x'
		case unicode.IsMark(r):
			continue
		}
		kinds = append(kinds, r)
	}
	return string(slices.Compact(kinds))
}

// hasOutlineOf reports whether some key has the same outline as a text.
func (s *shape) hasOutlineOf(text string) bool {
	wanted := outline(text)
	return slices.ContainsFunc(s.texts, func(key string) bool { return outline(key) == wanted })
}

// isOddWord reports whether a word is written unlike the keys, which are all written alike: in another case or
// script, or longer than codes that have one length.
func (s *shape) isOddWord(word string) bool {
	if len(s.texts) < 2 || slices.ContainsFunc(s.texts, func(key string) bool { return strings.EqualFold(key, word) }) {
		return false
	}
	common := outline(s.texts[0])
	length := utf8.RuneCountInString(s.texts[0])
	sameLength := true
	for _, key := range s.texts {
		if outline(key) != common {
			return false
		}
		sameLength = sameLength && utf8.RuneCountInString(key) == length
	}
	own := outline(word)
	if own == common {
		return common == "A" && sameLength && len(s.texts) >= fewKeys && utf8.RuneCountInString(word) > length
	}
	// Names such as McKay and Anne-Marie have outlines of their own, and are no labels.
	return slices.Contains([]string{"A", "Aa", "x"}, own) || strings.HasSuffix(own, ":") || own == "a" && len(s.texts) >= fewKeys
}

// hasOddLabel reports whether a record has, beside its keys, a word that is written unlike all the cells above it,
// or is twice as long as any of them.
func (s *shape) hasOddLabel(record sample.Record, keys []delimited.Column) bool {
	for cell := range record.Cells {
		label := record.Cell(cell)
		if isKeyCell(keys, cell) || !isWord(label) {
			continue
		}
		isLongest, isNewOutline := true, true
		for _, other := range s.records {
			isLongest = isLongest && len(label) >= 2*len(other.Cell(cell))
			isNewOutline = isNewOutline && outline(label) != outline(other.Cell(cell))
		}
		if isLongest || isNewOutline {
			return true
		}
	}
	return false
}

// isWord reports whether a text has letters, and no digit, blank or @.
func isWord(text string) bool { return sample.LookOfText(text) == sample.HasLetter }

func isKeyCell(keys []delimited.Column, cell int) bool {
	return slices.ContainsFunc(keys, func(key delimited.Column) bool { return key.Cell == cell })
}
