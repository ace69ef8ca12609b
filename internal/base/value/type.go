// Package value defines the types of fields, and how their values are read from text and written as text.
package value

import (
	"fmt"
	"slices"
	"strings"

	"gooseneck/internal/base/suggest"
)

// Type is the type of a field.
type Type uint8

// The types, with what a column holds for each.
const (
	String    Type = iota // string
	Integer               // int64
	Number                // float64
	BigNumber             // apd.Decimal
	Boolean               // bool
	Date                  // Instant, in whole milliseconds
	Timestamp             // Instant
	Binary                // string
)

var typeNames = []string{"String", "Integer", "Number", "BigNumber", "Boolean", "Date", "Timestamp", "Binary"}

func (t Type) String() string { return typeNames[t] }

// Choices lists the names of all types.
func (Type) Choices() []string { return typeNames }

// MarshalText gives the type's name.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a type's name, in any case.
func (t *Type) UnmarshalText(text []byte) error {
	i := slices.IndexFunc(typeNames, func(name string) bool { return strings.EqualFold(name, string(text)) })
	if i < 0 {
		return fmt.Errorf("%q is not a type; %s", text, suggest.Hint(string(text), typeNames))
	}
	*t = Type(i)
	return nil
}

// IsNumeric reports whether t is Integer, Number or BigNumber.
func (t Type) IsNumeric() bool { return t == Integer || t == Number || t == BigNumber }

// IsTime reports whether t is Date or Timestamp.
func (t Type) IsTime() bool { return t == Date || t == Timestamp }
