package jsondoc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath/spec"
)

// A large document is mostly one array. If the paths only go through that array, item by item, the document can be read in
// parts. Each part is a document of its own, with some of the items and nothing else.

// Array leads from the root to an array, by the names of members.
type Array []string

// Array returns what a path goes through, if it selects for each item of that without regard to anything else.
func (p *Path) Array() (array Array, ok bool) {
	if slices.ContainsFunc(p.segments, func(s segment) bool { return s.usesRoot }) {
		return nil, false
	}
	for _, s := range p.segments {
		if s.deep || len(s.selectors) > 1 {
			break
		}
		switch selector := s.selectors[0].(type) {
		case spec.Name:
			array = append(array, string(selector))
		case spec.WildcardSelector, *spec.FilterSelector:
			return array, true
		default:
			return nil, false
		}
	}
	return nil, false
}

// SharedArray returns the array in which each of the paths selects one value for every item.
func SharedArray(paths []*Path) (shared Array, ok bool) {
	for i, p := range paths {
		array, ok := p.Array()
		if !ok || i > 0 && !slices.Equal(array, shared) {
			return nil, false
		}
		_, takesAll := p.segments[len(array)].selectors[0].(spec.WildcardSelector)
		if rest := (Path{segments: p.segments[len(array)+1:]}); !takesAll || !rest.IsSingle() {
			return nil, false
		}
		shared = array
	}
	return shared, len(paths) > 0
}

// Part is a whole document, or one of the parts of a larger one.
type Part struct {
	Text string
	// The line breaks that the larger document has before its root, and before this part's items.
	beforeRoot, beforeItems int64
}

// Division says where the parts of a document lie.
type Division struct {
	array Array
	root  int64   // where the root starts
	ends  []int64 // where the array's bracket ends, and then the last item of each part
}

// ErrIndivisible says that a document is valid as far as it was read, but must be read whole.
var ErrIndivisible = errors.New("the document has no such array to read in parts")

// Divide checks a document, and plans parts of about size bytes. Each has at least two items.
func Divide(text io.Reader, array Array, size int64) (*Division, error) {
	decoder := jsontext.NewDecoder(bufio.NewReaderSize(text, 64<<10), jsontext.AllowDuplicateNames(true))
	d := &Division{array: array}
	if err := d.read(decoder, array, size); err != nil {
		return nil, err
	}
	if _, err := decoder.ReadToken(); err == nil {
		return nil, errors.New("more follows the JSON value; if each line is a value, set lines")
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(d.ends) < 2 {
		return nil, ErrIndivisible
	}
	return d, nil
}

// read passes one value, below which the rest of the names lead to the array.
func (d *Division) read(decoder *jsontext.Decoder, rest Array, size int64) error {
	token, err := decoder.ReadToken()
	if len(rest) == len(d.array) {
		d.root = decoder.InputOffset() - 1
	}
	switch {
	case err != nil:
		return err
	case len(rest) == 0 && token.Kind() == '[':
		return d.readItems(decoder, size)
	case len(rest) == 0 || token.Kind() != '{':
		return ErrIndivisible
	}
	for err == nil {
		token, err = decoder.ReadToken()
		switch {
		case err != nil || token.Kind() == '}':
			return err
		case token.String() == rest[0]:
			d.ends = nil // of two members with one name, the last counts
			err = d.read(decoder, rest[1:], size)
		default:
			err = decoder.SkipValue()
		}
	}
	return err
}

func (d *Division) readItems(decoder *jsontext.Decoder, size int64) error {
	d.ends = []int64{decoder.InputOffset()}
	items := 0 // since the last end
	for decoder.PeekKind() != ']' {
		if _, err := decoder.ReadValue(); err != nil {
			return err
		}
		items++
		if items >= 2 && decoder.InputOffset()-d.ends[len(d.ends)-1] >= size {
			d.ends, items = append(d.ends, decoder.InputOffset()), 0
		}
	}
	if items >= 2 {
		d.ends = append(d.ends, decoder.InputOffset())
	} else if len(d.ends) > 1 {
		d.ends[len(d.ends)-1] = decoder.InputOffset()
	}
	_, err := decoder.ReadToken()
	return err
}

// Largest returns the size of the largest part.
func (d *Division) Largest() (size int64) {
	for i := 1; i < len(d.ends); i++ {
		size = max(size, d.ends[i]-d.ends[i-1])
	}
	return size
}

// Parts reads the text that was divided, from its start.
func (d *Division) Parts(text io.Reader) iter.Seq2[Part, error] {
	var opening []byte
	for _, name := range d.array {
		opening = append(Plain.AppendString(append(opening, '{'), name), ':')
	}
	closing := "]" + strings.Repeat("}", len(d.array))
	return func(yield func(Part, error) bool) {
		var breaks lineBreaks
		text := io.TeeReader(text, &breaks)
		_, err := io.CopyN(io.Discard, text, d.root)
		part := Part{beforeRoot: int64(breaks)}
		if err == nil {
			_, err = io.CopyN(io.Discard, text, d.ends[0]-d.root)
		}
		var items []byte
		for i := 1; i < len(d.ends) && err == nil; i++ {
			part.beforeItems = int64(breaks)
			size := int(d.ends[i] - d.ends[i-1])
			items = slices.Grow(items[:0], size)[:size]
			if _, err = io.ReadFull(text, items); err != nil {
				break
			}
			if i > 1 { // the comma after the part before
				items[bytes.IndexByte(items, ',')] = ' '
			}
			part.Text = string(opening) + "[" + string(items) + closing
			if !yield(part, nil) {
				return
			}
		}
		if err != nil {
			yield(Part{}, err)
		}
	}
}

// lineBreaks counts those that are written to it.
type lineBreaks int64

func (n *lineBreaks) Write(text []byte) (int, error) {
	*n += lineBreaks(bytes.Count(text, []byte{'\n'}))
	return len(text), nil
}
