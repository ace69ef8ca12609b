// Package mongojson reads and writes MongoDB's documents as text, and finds values in them by their paths.
//
// It reads MongoDB's extended JSON, also as people write it for the shell: with names that have no quotes, with single
// quotes, and with forms such as ObjectId("..."). It turns that into strict JSON, and the driver does the rest.
package mongojson

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.mongodb.org/mongo-driver/v2/bson"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/value"
)

// Template is a text of JSON values, in which ?{name} stands for a field's value.
type Template struct {
	// Holes are the places of fields, in their order.
	Holes  []Hole
	pieces []string // the strict JSON before each hole, and after the last
}

// Hole is the place of a field in a Template.
type Hole struct {
	Field    string
	InQuotes bool
}

// Variables says how the references to variables in a template are replaced.
type Variables struct {
	Expand func(reference string) (string, error)
	// AnyJSON lets a value outside quotes be any part of the text. Otherwise it must be a list of single values.
	AnyJSON bool
}

// Compile reads a template. No variable between quotes can end them.
func Compile(text string, variables Variables) (*Template, error) {
	s := scanner{rest: text, variables: &variables, template: new(Template)}
	if err := s.scan(); err != nil {
		return nil, err
	}
	s.template.pieces = append(s.template.pieces, string(s.out))
	return s.template, nil
}

// Fill returns the values of the text. Its argument has JSON for each hole outside quotes, and plain text for each inside.
func (t *Template) Fill(fillings []string) (bson.A, error) {
	text := []byte(t.pieces[0])
	for i, hole := range t.Holes {
		if hole.InQuotes {
			text = appendEscaped(text, fillings[i])
		} else {
			text = append(text, fillings[i]...)
		}
		text = append(text, t.pieces[i+1]...)
	}
	return decode(text)
}

// Parse reads one value from a text that is data, in which nothing stands for a variable or a field.
func Parse(text string) (any, error) {
	s := scanner{rest: text}
	if err := s.scan(); err != nil {
		return nil, err
	}
	values, err := decode(s.out)
	if err != nil {
		return nil, err
	}
	if len(values) != 1 {
		return nil, fmt.Errorf("it holds %d JSON values, not one", len(values))
	}
	return values[0], nil
}

// Format writes a value as the extended JSON that keeps its type.
func Format(v any) (string, error) {
	text, err := bson.MarshalExtJSON(bson.D{{Key: "v", Value: v}}, true, false)
	if err != nil {
		return "", err
	}
	return unwrap(text), nil
}

// unwrap returns the value of a document whose one member is v.
func unwrap(document []byte) string { return string(document[len(`{"v":`) : len(document)-1]) }

// decode reads strict JSON values that have commas between them.
func decode(values []byte) (bson.A, error) {
	list := append(append([]byte("["), values...), ']')
	if err := json.Unmarshal(list, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %w", err)
	}
	var wrapper struct{ V bson.A }
	if err := bson.UnmarshalExtJSON(append(append([]byte(`{"v":`), list...), '}'), false, &wrapper); err != nil {
		return nil, fmt.Errorf("it is not valid extended JSON: %w", err)
	}
	return wrapper.V, nil
}

func appendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // it replaces what is not UTF-8
	return dst
}

func appendEscaped(dst []byte, text string) []byte {
	quoted := appendQuoted(nil, text)
	return append(dst, quoted[1:len(quoted)-1]...)
}

// scanner rewrites a text as strict JSON. Whether its tokens are in a valid order is for decode to say.
type scanner struct {
	rest      string
	out       []byte
	variables *Variables // nil for data
	template  *Template
	pasted    int
}

var (
	variableAtStart = lazy.Regexp(`^(?:\$\{[^}]*\}|%%[^%'"\n]+%%|\$\[[[:xdigit:]]{2}(?:,[[:xdigit:]]{2})*\])`)
	holeAtStart     = lazy.Regexp(`^\?\{([^}]+)\}`)
	// listInQuotes matches a value that was written to close and reopen the quotes around it.
	listInQuotes = lazy.Regexp(`"\s*,\s*"|'\s*,\s*'`)
)

// shellForms are the keys of extended JSON that the shell's functions stand for.
var shellForms = map[string]string{
	"ObjectId": "$oid", "ISODate": "$date", "NumberLong": "$numberLong", "NumberDecimal": "$numberDecimal", "UUID": "$uuid",
}

func (s *scanner) scan() (err error) {
	for err == nil {
		s.rest = strings.TrimSpace(s.rest)
		if s.rest == "" {
			s.dropComma()
			return nil
		}
		switch c := s.rest[0]; {
		case c == '"' || c == '\'':
			err = s.scanString()
		case strings.IndexByte("{}[],:)", c) >= 0:
			s.scanMark()
		case s.takeHole(false):
		case s.variableAt(0) != "":
			err = s.pasteVariable(0)
		default:
			err = s.scanWord()
		}
	}
	return err
}

func (s *scanner) dropComma() {
	if last := len(s.out) - 1; last >= 0 && s.out[last] == ',' {
		s.out = s.out[:last]
	}
}

func (s *scanner) scanMark() {
	mark := s.rest[0]
	s.rest = s.rest[1:]
	switch {
	case mark == ')':
		mark = '}'
	case mark == '}' || mark == ']':
		s.dropComma()
	case mark == '{' && len(s.out) > 0 && s.out[len(s.out)-1] == '}': // the stages of a pipeline need no commas in Kettle
		s.out = append(s.out, ',')
	}
	s.out = append(s.out, mark)
}

// takeHole takes a field's place from the start of the text, if one is there.
func (s *scanner) takeHole(inQuotes bool) bool {
	if s.template == nil || s.rest[0] != '?' {
		return false
	}
	match := holeAtStart().FindStringSubmatch(s.rest)
	if match == nil {
		return false
	}
	s.template.Holes = append(s.template.Holes, Hole{match[1], inQuotes})
	s.template.pieces = append(s.template.pieces, string(s.out))
	s.out, s.rest = nil, s.rest[len(match[0]):]
	return true
}

// variableAt returns the reference to a variable that starts at a place in the text, or "".
func (s *scanner) variableAt(place int) string {
	if s.variables == nil || s.rest[place] != '$' && s.rest[place] != '%' {
		return ""
	}
	return variableAtStart().FindString(s.rest[place:])
}

// pasteVariable replaces the reference at a place outside quotes, so that its value is scanned next.
func (s *scanner) pasteVariable(place int) error {
	const mostPasted = 10_000
	reference := s.variableAt(place)
	text, err := s.variables.Expand(reference)
	if err != nil {
		return err
	}
	s.pasted++
	if s.pasted > mostPasted {
		return fmt.Errorf("more than %d variables stand outside quotes", mostPasted)
	}
	if !s.variables.AnyJSON && reference[1] != '[' && !isListOfValues(text) {
		return fmt.Errorf("outside quotes, %s may only be a number or a list of single values; write \"%[1]s\" for text", reference)
	}
	s.rest = s.rest[:place] + text + s.rest[place+len(reference):]
	return nil
}

func isListOfValues(text string) bool {
	var values []any
	if json.Unmarshal([]byte("["+text+"]"), &values) != nil || len(values) == 0 {
		return false
	}
	for _, v := range values {
		switch v.(type) {
		case []any, map[string]any:
			return false
		}
	}
	return true
}

// scanWord takes a number, a word such as true, a name without quotes, or the start of one of the shell's forms.
func (s *scanner) scanWord() error {
	end := 0
	for ; end < len(s.rest) && strings.IndexByte("{}[](),:\"' \t\r\n", s.rest[end]) < 0; end++ {
		if s.variableAt(end) != "" {
			return s.pasteVariable(end)
		}
	}
	word, after := s.rest[:end], strings.TrimSpace(s.rest[end:])
	s.rest = after
	_, err := strconv.ParseInt(word, 10, 64)
	switch {
	case strings.HasPrefix(after, ":"):
		s.out = appendQuoted(s.out, word)
	case strings.HasPrefix(after, "(") && shellForms[word] != "":
		s.out = append(s.out, `{"`+shellForms[word]+`":`...)
		s.rest = after[1:]
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("%s is too large for an integer; write NumberDecimal(\"%[1]s\")", word)
	case json.Valid([]byte(word)):
		s.out = append(append(s.out, word...), ' ')
	default:
		return fmt.Errorf("it is not valid JSON: %s is neither a value nor a name", value.Quote(word+after[:min(1, len(after))]))
	}
	return nil
}

func (s *scanner) scanString() error {
	quote := s.rest[0]
	s.out, s.rest = append(s.out, '"'), s.rest[1:]
	for s.rest != "" {
		taken := 1
		switch c := s.rest[0]; {
		case c == quote:
			s.out, s.rest = append(s.out, '"'), s.rest[1:]
			return nil
		case s.takeHole(true):
			taken = 0
		case s.variableAt(0) != "":
			taken = len(s.variableAt(0))
			if err := s.addVariable(s.rest[:taken]); err != nil {
				return err
			}
		case c == '\\' && len(s.rest) > 1 && strings.IndexByte(`"\/bfnrtu`, s.rest[1]) >= 0:
			taken = 2
			s.out = append(s.out, s.rest[:taken]...)
		case strings.HasPrefix(s.rest, `\'`):
			taken = 2
			s.out = append(s.out, '\'')
		case c < ' ' || c == '"' || c == '\\': // any other backslash is kept, as a regular expression needs it
			s.out = appendEscaped(s.out, s.rest[:1])
		default:
			s.out = append(s.out, c)
		}
		s.rest = s.rest[taken:]
	}
	return errors.New("it is not valid JSON: a quote is not closed")
}

// addVariable adds a variable's value to a string.
func (s *scanner) addVariable(reference string) error {
	text, err := s.variables.Expand(reference)
	if err == nil && s.variables.AnyJSON && listInQuotes().MatchString(text) {
		return fmt.Errorf("the value of %s was written to be pasted between quotes, but there it is text; "+
			"put the outer quotes into the value and take them off the reference", reference)
	}
	s.out = appendEscaped(s.out, text)
	return err
}
