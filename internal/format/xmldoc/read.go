// Package xmldoc reads XML, as tokens or as a tree for XPath, and writes text into XML. No entity is ever expanded or
// fetched, apart from the five that XML itself defines.
package xmldoc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/antchfx/xpath"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
)

// MaxDepth is how deep elements may be nested.
const MaxDepth = 1000

// Options say how a document is read.
type Options struct {
	// MaxHeld is how many bytes of the document may be in memory.
	MaxHeld int64
	// Decoded says that the text is UTF-8 already, whatever it declares.
	Decoded      bool
	DropComments bool
	// StreamAt is the names of the elements on a path from the root. Each element at its end is visited, and dropped.
	StreamAt []string
	// DropOthers also drops each element that is neither on that path nor inside one that is visited.
	DropOthers bool

	keepNothing bool
	verbatim    bool // CDATA sections and processing instructions get nodes of their own
}

type parser struct {
	Options
	source  io.Reader
	token   *Scanner
	held    int64 // bytes
	kept    int64 // held, as it was after the last tag
	root    *Node
	at      *Node
	starts  []int64 // kept, before each open element
	matched int     // how many of them are on StreamAt
	lastID  uint64
	hasTop  bool
	follow  func(*Scanner) error // if set, it sees each token that has been found to be in its right place
}

// Read calls visit with the whole document, or under StreamAt with each of its parts.
func Read(source io.Reader, options Options, visit func(*Node) error) error {
	return newParser(source, options).read(visit)
}

func newParser(source io.Reader, options Options) *parser {
	p := &parser{Options: options, source: source, root: &Node{kind: uint8(xpath.RootNode), line: 1}}
	p.at, p.token = p.root, NewScanner(p)
	p.token.keepsInstructions = options.verbatim
	return p
}

func (p *parser) read(visit func(*Node) error) (err error) {
	if !p.Decoded {
		p.source, err = AsDeclared(p.source)
	}
	for err == nil {
		if err = p.token.Next(); errors.Is(err, io.EOF) {
			return p.finish(visit)
		} else if err == nil {
			err = p.take(visit)
		}
		if err == nil && p.follow != nil {
			err = p.follow(p.token)
		}
	}
	return err
}

// Check returns an error unless a document is well formed. It holds only the elements that are open.
func Check(source io.Reader) error { return Options{MaxHeld: 256 << 20}.Check(source) }

// Check is the function Check, with the options' encoding and limit.
func (o Options) Check(source io.Reader) error {
	o = Options{MaxHeld: o.MaxHeld, Decoded: o.Decoded, DropComments: true, keepNothing: true}
	return Read(source, o, func(*Node) error { return nil })
}

var declaration = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*<\?xml\s[^>]*encoding\s*=\s*["']([^"']*)`) })

// AsDeclared decodes a document by the encoding that it declares.
func AsDeclared(source io.Reader) (io.Reader, error) {
	text := bufio.NewReader(source)
	head, err := text.Peek(256)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	match := declaration().FindSubmatch(head)
	if match == nil || strings.HasPrefix(strings.ToUpper(string(match[1])), "UTF") { // as UTF-16, it would not have matched
		return text, nil
	}
	stored, err := files.Encoding(string(match[1]))
	if err != nil {
		return nil, err
	}
	return files.Decode(text, stored), nil
}

func (p *parser) Read(into []byte) (int, error) {
	if p.held > p.MaxHeld && (p.keepNothing || p.verbatim) {
		return 0, fmt.Errorf("more than %d MiB of it would be in memory at line %d, which is the limit", p.MaxHeld>>20, p.token.Line())
	} else if p.held > p.MaxHeld {
		return 0, fmt.Errorf("more than %d MiB of it would be in memory, which is the limit; set stream_at", p.MaxHeld>>20)
	}
	n, err := p.source.Read(into)
	p.held += int64(n)
	return n, err
}

func (p *parser) take(visit func(*Node) error) error {
	switch t := p.token; {
	case t.Kind == Start:
		return p.open()
	case t.Kind == End:
		return p.close(visit)
	case t.Kind == Comment:
		if !p.DropComments {
			p.at.adopt(p.node(xpath.CommentNode, "", t.Text))
		}
	case t.Kind == instruction:
		p.at.adopt(p.node(xpath.CommentNode, instructionName, t.Text))
	case p.at == p.root:
		if strings.TrimSpace(t.Text) != "" {
			return t.Errorf("%s is outside the top element", value.Quote(t.Text))
		}
	case p.keepNothing:
	case p.verbatim && t.IsCDATA:
		p.at.adopt(p.node(xpath.TextNode, cdataName, t.Text))
	case p.at.first == nil && p.at.text == "":
		p.at.text = t.Text
	case t.Text != "":
		p.at.adopt(p.node(xpath.TextNode, "", t.Text))
	}
	return nil
}

func (p *parser) node(kind xpath.NodeType, name, text string) *Node {
	p.lastID += 2
	return &Node{kind: uint8(kind), name: name, text: text, id: p.lastID, line: p.at.line, parent: p.at}
}

func (p *parser) open() error {
	t := p.token
	if p.at == p.root && p.hasTop {
		return t.Errorf("<%s> comes after the end of the top element", t.Name)
	} else if len(p.starts) == MaxDepth {
		return t.Errorf("elements are nested more than %d deep, which is the limit", MaxDepth)
	}
	if p.matched == len(p.starts) && p.matched < len(p.StreamAt) && p.StreamAt[p.matched] == t.Name {
		p.matched++
	}
	element := p.node(xpath.ElementNode, t.Name, "")
	element.line = uint32(t.Line())
	p.at.adopt(element)
	p.at, p.hasTop = element, true
	p.starts = append(p.starts, p.kept)
	p.kept = p.held
	for _, a := range slices.Backward(t.Attributes) {
		attribute := p.node(xpath.AttributeNode, a.Name, a.Value)
		attribute.next, element.attributes = element.attributes, attribute
	}
	return nil
}

func (p *parser) close(visit func(*Node) error) error {
	element := p.at
	depth := len(p.starts)
	t := p.token
	if depth == 0 {
		return t.Errorf("</%s> closes nothing", t.Name)
	} else if element.name != t.Name {
		return t.Errorf("<%s> of line %d is closed by </%s>", element.name, element.line, t.Name)
	}
	if !p.verbatim {
		element.joinTexts()
	}
	start := p.starts[depth-1]
	p.at, p.starts = element.parent, p.starts[:depth-1]
	switch {
	case p.keepNothing:
		p.at.first, p.at.last, p.held, p.kept = nil, nil, start, start
		return nil
	case p.matched < depth && (!p.DropOthers || p.matched == len(p.StreamAt)):
		p.kept = p.held
		return nil
	case depth == len(p.StreamAt) && p.matched == depth:
		if err := visit(element); err != nil {
			return err
		}
	}
	p.matched, p.held, p.kept = min(p.matched, depth-1), start, start
	for p.at.dropLast(); p.at.last != nil && !p.at.last.is(xpath.ElementNode); {
		p.at.dropLast()
	}
	return nil
}

func (p *parser) finish(visit func(*Node) error) error {
	switch {
	case p.at != p.root:
		return p.token.Errorf("it ends, and <%s> of line %d is still open", p.at.name, p.at.line)
	case !p.hasTop:
		return p.token.Errorf("it has no element")
	case p.StreamAt != nil:
		return nil
	}
	return visit(p.root)
}
