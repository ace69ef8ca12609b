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

// isVariant reports whether a text is one or two words that are written like keys, but for a number at the end.
// So mjones7 belongs below jdoe, and New York below Paris.
func (s *shape) isVariant(text string) bool {
	words := strings.Fields(text)
	isOdd := func(word string) bool {
		word = strings.TrimRightFunc(word, unicode.IsDigit)
		return !isWord(word) || !s.hasOutlineOf(word) || sample.MayBeTotalLabel(word)
	}
	return s.looks[sample.HasLetter] > 0 && len(words) <= 2 && !slices.ContainsFunc(words, isOdd)
}

// differsBeside reports whether a record differs outside its keys, in a column where all the records above agree.
func (s *shape) differsBeside(record sample.Record, keys []delimited.Column) bool {
	for cell := range s.width(record) {
		if !isKeyCell(keys, cell) && s.differsAt(record, cell) {
			return true
		}
	}
	return false
}

func (s *shape) width(record sample.Record) int {
	if len(s.records) == 0 {
		return 0
	}
	return max(len(record.Cells), len(s.records[0].Cells))
}

// looksAt returns what all the cells of a column hold, and what any does.
func (s *shape) looksAt(cell int) (shared, seen sample.Look) {
	shared = ^sample.Look(0)
	for _, record := range s.records {
		look := sample.LookOfText(record.Cell(cell))
		shared, seen = shared&look, seen|look
	}
	return shared, seen
}

// differsAt reports whether a cell is empty, or filled, or made of other characters, unlike all those above it.
func (s *shape) differsAt(record sample.Record, cell int) bool {
	shared, seen := s.looksAt(cell)
	look := sample.LookOfText(record.Cell(cell))
	return shared != 0 && look&shared == 0 || seen == 0 && look != 0
}

// isLabelled reports whether a record is laid out as a total. It has a known label or a word among numbers, or else
// it differs to the left of its key, where a label belongs. A note or an empty cell to the right is ordinary.
func (s *shape) isLabelled(record sample.Record, keys []delimited.Column) bool {
	for cell := range s.width(record) {
		if isKeyCell(keys, cell) {
			continue
		}
		text := record.Cell(cell)
		column := shape{looks: map[sample.Look]int{}}
		for _, other := range s.records {
			column.add(sample.LookOfText(other.Cell(cell)), other.Cell(cell))
		}
		_, seen := s.looksAt(cell)
		switch {
		case slices.Contains(column.texts, text):
		case sample.HasTotalLabel(text), seen == sample.HasDigit && isWord(text):
			return true
		case cell < keys[0].Cell && (s.differsAt(record, cell) || isWord(text) && column.isOddWord(text)):
			return true
		}
	}
	return false
}

func (s *shape) hasNoGaps() bool {
	n := len(s.records)
	return n > 0 && s.records[n-1].Line-s.records[0].Line == int64(n-1)
}

// hasOutlineOf reports whether some key has the same outline as a text.
func (s *shape) hasOutlineOf(text string) bool {
	wanted := sample.Outline(text)
	return slices.ContainsFunc(s.texts, func(key string) bool { return sample.Outline(key) == wanted })
}

// isOddWord reports whether a word is written unlike the keys, which are all written alike: in another case or
// script, or longer than codes that have one length.
func (s *shape) isOddWord(word string) bool {
	if len(s.texts) < 2 || slices.ContainsFunc(s.texts, func(key string) bool { return strings.EqualFold(key, word) }) {
		return false
	}
	common := sample.Outline(s.texts[0])
	length := utf8.RuneCountInString(s.texts[0])
	sameLength := true
	for _, key := range s.texts {
		if sample.Outline(key) != common {
			return false
		}
		sameLength = sameLength && utf8.RuneCountInString(key) == length
	}
	own := sample.Outline(word)
	if own == common {
		return common == "A" && sameLength && len(s.texts) >= fewKeys && utf8.RuneCountInString(word) > length
	}
	if own == "A" && common == "Aa" && len(word) <= len("NYC") { // an abbreviation among names
		return word == "END" || word == "EOF"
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
			isNewOutline = isNewOutline && sample.Outline(label) != sample.Outline(other.Cell(cell))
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
