package yamldoc

import (
	"math/big"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"gooseneck/internal/base/lazy"
)

// AppendJSON appends a document as JSON, by the rules of YAML 1.2. Each value stays on its line, counted from the line
// of the document's root.
func AppendJSON(dst []byte, root *Node) []byte {
	w := jsonWriter{dst, root.Line}
	w.write(root)
	return w.out
}

type jsonWriter struct {
	out  []byte
	line int
}

func (w *jsonWriter) write(n *Node) {
	for ; w.line < n.Line; w.line++ {
		w.out = append(w.out, '\n')
	}
	if n.Kind == yaml.ScalarNode {
		w.out = appendScalar(w.out, n)
		return
	}
	brackets := "{}"
	if IsList(n) {
		brackets = "[]"
	}
	w.out = append(w.out, brackets[0])
	for i, child := range n.Content {
		isKey := !IsList(n) && i%2 == 0
		if i > 0 && (isKey || IsList(n)) {
			w.out = append(w.out, ',')
		}
		if isKey {
			w.out = append(appendString(w.out, child.Value), ':')
		} else {
			w.write(child)
		}
	}
	w.out = append(w.out, brackets[1])
}

func appendString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // the parser gives only valid UTF-8
	return dst
}

var jsonNumber = lazy.Regexp(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// appendScalar keeps a number that JSON spells otherwise, such as 007 or +5, as text. So a String field gets it as it
// is written, and a numeric field reads it as decimal.
func appendScalar(dst []byte, n *Node) []byte {
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		return append(dst, "null"...)
	case tag == "!!bool" && (strings.EqualFold(n.Value, "true") || strings.EqualFold(n.Value, "false")):
		return append(dst, strings.ToLower(n.Value)...)
	case (tag == "!!int" || tag == "!!float") && jsonNumber().MatchString(n.Value):
		return append(dst, n.Value...)
	case tag == "!!int" && (strings.HasPrefix(n.Value, "0x") || strings.HasPrefix(n.Value, "0o")):
		if whole, ok := new(big.Int).SetString(n.Value, 0); ok {
			return whole.Append(dst, 10)
		}
	}
	return appendString(dst, n.Value)
}
