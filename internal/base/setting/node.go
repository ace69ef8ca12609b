// Package setting turns the settings in a file into a Go struct. The struct is the one description of a step's
// settings: the checks, the JSON Schema and the reference all derive from its fields and their tags.
//
//	doc:"…"      what the setting does; every setting has one
//	key:"name"   its name in a file; the default is the field's name in snake case
//	default:"…"  its value when absent
//	role:"…"     what its text means; see Role
//	setting:"…"  any of required, advanced, secret, short (the setting that a lone value stands for) and removes
//	             (see Property), or - for a field that is no setting
//
// A setting is text, a number, a Boolean, a duration, a type with UnmarshalText or Choices, or a pointer, slice,
// map or struct of these. An embedded struct's settings count as the outer one's. A lone item stands for a list of one.
package setting

import (
	"fmt"
	"strings"
)

// Position is a place in a file. Zero means unknown.
type Position struct{ Line, Column int }

// Node is a setting as a file holds it, before variables are substituted. A nil Node is an absent setting.
type Node struct {
	Kind    Kind
	Text    string
	Items   []*Node
	Entries []Entry
	Position
}

// Kind is the form of a Node.
type Kind int

// The forms of a Node.
const (
	Scalar Kind = iota
	List
	Mapping
)

// Entry is one key of a mapping.
type Entry struct {
	Key   string
	Value *Node
	Position
}

// Text returns a scalar.
func Text(text string) *Node { return &Node{Text: text} }

// Literal returns a scalar that stays as it is when variables are substituted.
func Literal(text string) *Node { return Text(escapes.Replace(text)) }

var escapes = strings.NewReplacer("${", "$[24]{", "$[", "$[24][", "%%", "$[25]$[25]")

// ListOf returns a list.
func ListOf(items ...*Node) *Node { return &Node{Kind: List, Items: items} }

// NewMapping returns an empty mapping.
func NewMapping() *Node { return &Node{Kind: Mapping} }

// Get returns the value of a mapping's key, or nil.
func (n *Node) Get(key string) *Node {
	if n != nil {
		for _, entry := range n.Entries {
			if entry.Key == key {
				return entry.Value
			}
		}
	}
	return nil
}

// Set gives a mapping's key a value, and returns the mapping.
func (n *Node) Set(key string, value *Node) *Node {
	for i, entry := range n.Entries {
		if entry.Key == key {
			n.Entries[i].Value = value
			return n
		}
	}
	n.Entries = append(n.Entries, Entry{Key: key, Value: value})
	return n
}

// Error is a fault at a place in a file.
type Error struct {
	Position
	Err error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an Error at p.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{p, fmt.Errorf(format, args...)}
}
