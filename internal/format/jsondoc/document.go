// Package jsondoc finds values in JSON by their paths. It keeps the order of an object's members and all the digits
// of a number, which decoding into Go's maps and floats would lose.
package jsondoc

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Document is an index of a JSON text of less than 2 GiB. It can be used again for the next text.
type Document struct {
	text    string
	nodes   []node // in the text's order, so that all that a value holds comes right after it
	open    []Node
	parents []Node // empty until they are needed
	escapes bool   // some member's name has one
	reader  strings.Reader
	decoder jsontext.Decoder

	counted int32 // how far the lines have been counted
	breaks  int64
	part    Part
}

// Node is a value of a Document.
type Node int32

// The whole document, and a value that is not there.
const (
	Root    Node = 0
	Missing Node = -1
)

type node struct {
	name, value span // the name is without its quotes
	next        Node // the first node that it does not hold
}

type span struct{ from, to int32 }

// Parse indexes text, which must be one value.
func (d *Document) Parse(text string) error { return d.ParsePart(Part{Text: text}) }

// ParsePart is Parse, after which Line gives the lines of the larger document.
func (d *Document) ParsePart(part Part) error {
	text := part.Text
	d.part = part
	d.text, d.nodes, d.open, d.counted, d.breaks = text, d.nodes[:0], d.open[:0], 0, 0
	d.escapes, d.parents = false, d.parents[:0]
	d.reserve()
	d.reader.Reset(text)
	d.decoder.Reset(&d.reader, jsontext.AllowDuplicateNames(true))
	var name, token span
	for len(d.nodes) == 0 || len(d.open) > 0 {
		if _, err := d.decoder.ReadToken(); err != nil {
			return d.explain(err)
		}
		token = span{token.to, int32(d.decoder.InputOffset())}
		for c := text[token.from]; c <= ' ' || c == ',' || c == ':'; c = text[token.from] {
			token.from++
		}
		switch first := text[token.from]; {
		case first == '}' || first == ']':
			closed := &d.nodes[d.open[len(d.open)-1]]
			closed.value.to, closed.next, d.open = token.to, Node(len(d.nodes)), d.open[:len(d.open)-1]
		case name.to == 0 && len(d.open) > 0 && d.kind(d.open[len(d.open)-1]) == '{':
			name = span{token.from + 1, token.to - 1}
			d.escapes = d.escapes || strings.IndexByte(d.raw(name), '\\') >= 0
		default:
			if first == '{' || first == '[' {
				d.open = append(d.open, Node(len(d.nodes)))
			}
			d.nodes = append(d.nodes, node{name, token, Node(len(d.nodes) + 1)})
			name = span{}
		}
	}
	if rest := strings.TrimLeft(text[token.to:], " \t\r\n"); rest != "" {
		return fmt.Errorf("more follows the JSON value, %s; if each line is a value, set lines", d.place(len(text)-len(rest)))
	}
	return nil
}

// reserve makes room for the nodes of a large text at once, since growing by steps would take longer than parsing.
func (d *Document) reserve() {
	const large, bytesPerNode = 1 << 20, 8
	if len(d.text) < large {
		return
	}
	// Each value but the root follows one of these. The limit is for texts that hold many of them in strings.
	most := 1 + strings.Count(d.text, ",") + strings.Count(d.text, "[") + strings.Count(d.text, "{")
	if wanted := min(most, len(d.text)/bytesPerNode); wanted > cap(d.nodes) {
		d.nodes = make([]node, 0, wanted)
	}
}

func (d *Document) explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("not valid JSON %s: %w", d.place(min(int(syntax.ByteOffset), len(d.text))), syntax.Err)
	}
	return errors.New("not valid JSON: it is empty")
}

func (d *Document) place(offset int) string {
	before := d.text[:offset]
	character := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	if !strings.Contains(d.text, "\n") {
		return fmt.Sprintf("at character %d", character)
	}
	return fmt.Sprintf("at line %d, character %d", 1+strings.Count(before, "\n"), character)
}

// Line returns the line on which a value starts. It is quick when it is asked in the text's order.
func (d *Document) Line(n Node) int64 {
	at := d.nodes[n].value.from
	if at >= d.counted {
		d.breaks += int64(strings.Count(d.text[d.counted:at], "\n"))
	} else {
		d.breaks -= int64(strings.Count(d.text[at:d.counted], "\n"))
	}
	d.counted = at
	if n == Root {
		return d.part.beforeRoot + d.breaks + 1
	}
	return d.part.beforeItems + d.breaks + 1
}

// kind returns the first byte of a value.
func (d *Document) kind(n Node) byte { return d.text[d.nodes[n].value.from] }

func (d *Document) raw(s span) string { return d.text[s.from:s.to] }

// IsNull reports whether a value is null or missing.
func (d *Document) IsNull(n Node) bool { return n == Missing || d.kind(n) == 'n' }

// OwnNull is how a file spells JSON's null where that is a value, and null alone stands for none. Other programs read both as null.
const OwnNull = "null\t"

// IsOwnNull reports whether a value is spelled as OwnNull, with a comma or a brace straight after it.
func (d *Document) IsOwnNull(n Node) bool {
	if n == Missing {
		return false
	}
	rest, ok := strings.CutPrefix(d.text[d.nodes[n].value.from:], OwnNull)
	return ok && rest != "" && (rest[0] == ',' || rest[0] == '}')
}

// IsNumber reports whether a value is a number.
func (d *Document) IsNumber(n Node) bool { return d.kind(n) == '-' || d.kind(n)-'0' <= 9 }

// IsString reports whether a value is a string.
func (d *Document) IsString(n Node) bool { return d.kind(n) == '"' }

// IsArray reports whether a value is an array.
func (d *Document) IsArray(n Node) bool { return d.kind(n) == '[' }

// IsObject reports whether a value is an object.
func (d *Document) IsObject(n Node) bool { return d.kind(n) == '{' }

// Name returns the name of an object's member.
func (d *Document) Name(member Node) string { return d.unquote(d.nodes[member].name) }

// Children appends the members of an object or the items of an array.
func (d *Document) Children(dst []Node, n Node) []Node {
	for child := n + 1; child < d.nodes[n].next; child = d.nodes[child].next {
		dst = append(dst, child)
	}
	return dst
}

// OutsideArrays gives the root and the members that objects alone lead to, a few levels deep, each with its path.
func (d *Document) OutsideArrays() iter.Seq2[string, Node] {
	const maxDepth = 4
	return func(yield func(string, Node) bool) {
		var walk func(path string, n Node, depth int) bool
		walk = func(path string, n Node, depth int) bool {
			if !yield(path, n) {
				return false
			}
			if d.kind(n) != '{' || depth == maxDepth {
				return true
			}
			for _, child := range d.Children(nil, n) {
				name := d.unquote(d.nodes[child].name)
				step := "." + name
				if strings.ContainsAny(name, ".[") {
					step = "['" + name + "']"
				}
				if !walk(path+step, child, depth+1) {
					return false
				}
			}
			return true
		}
		walk("$", Root, 0)
	}
}

// member returns the last member of that name.
func (d *Document) member(object Node, name string) Node {
	found := Missing
	for child := object + 1; child < d.nodes[object].next; child = d.nodes[child].next {
		if s := d.nodes[child].name; d.escapes && d.unquote(s) == name || !d.escapes && d.raw(s) == name {
			found = child
		}
	}
	return found
}

func (d *Document) unquote(inner span) string {
	if text := d.raw(inner); strings.IndexByte(text, '\\') < 0 {
		return text
	}
	text, _ := jsontext.AppendUnquote(nil, d.raw(span{inner.from - 1, inner.to + 1})) // Parse has checked it
	return string(text)
}

// Text returns the content of a string, and any other value as compact JSON.
func (d *Document) Text(n Node, spelling Spelling) string {
	s := d.nodes[n].value
	switch d.kind(n) {
	case '"':
		return d.unquote(span{s.from + 1, s.to - 1})
	case '{', '[':
		return string(d.appendCompact(nil, n, spelling))
	default:
		if d.IsNumber(n) {
			return spelling.number(d.raw(s))
		}
		return d.raw(s)
	}
}

func (d *Document) appendCompact(dst []byte, n Node, spelling Spelling) []byte {
	kind := d.kind(n)
	if kind == '"' {
		return spelling.AppendString(dst, d.Text(n, spelling))
	} else if kind != '{' && kind != '[' {
		return append(dst, d.Text(n, spelling)...)
	}
	dst = append(dst, kind)
	for child := n + 1; child < d.nodes[n].next; child = d.nodes[child].next {
		if child > n+1 {
			dst = append(dst, ',')
		}
		if kind == '{' {
			dst = append(spelling.AppendString(dst, d.unquote(d.nodes[child].name)), ':')
		}
		dst = d.appendCompact(dst, child, spelling)
	}
	return append(dst, d.text[d.nodes[n].value.to-1])
}

// decoded returns a value as encoding/json would decode it.
func (d *Document) decoded(n Node) (v any) {
	_ = json.Unmarshal([]byte(d.raw(d.nodes[n].value)), &v) // only a number past float64's range fails, and is null
	return v
}
