package expression

import (
	"cmp"
	"fmt"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/operator"
	"gooseneck/internal/base/value"
)

// Condition is a test of a row, as settings describe it: a free expression, a comparison, or a group of conditions.
type Condition struct {
	Expression string `setting:"short" role:"expression" doc:"A free expression, such as age >= 18 and country in ['MX', 'US']."`
	Comparison
	All []Condition `doc:"Conditions that must all be true."`
	Any []Condition `doc:"Conditions of which at least one must be true."`
	Xor []Condition `setting:"advanced" doc:"Conditions of which an odd number must be true."`
	Not bool        `doc:"Turns the result round."`
}

// Comparison tests a field against a value, a list or another field.
type Comparison struct {
	Field  string            `role:"field" doc:"The field to test."`
	Is     operator.Operator `doc:"The test, one of the [operators](values.md#conditions)."`
	Value  *string           `role:"pattern" doc:"The constant to test against."`
	Values []string          `doc:"The constants for in and not_in."`
	Other  string            `role:"field" doc:"The field to test against, in place of a constant."`

	As        *value.Type `doc:"Converts the fields to this type first, so that text can be compared as a number or a date."`
	ValueType *value.Type `setting:"advanced" doc:"The type of the constants. The default is the field's."`
	value.Format
}

// HoldsPattern implements setting.PatternHolder.
func (c Comparison) HoldsPattern() bool {
	test, _ := c.Is.Positive()
	return test == operator.MatchesWhole || test == operator.ContainsMatch
}

// Condition compiles a condition.
func (b *Binder) Condition(c Condition) Term {
	var forms []Term
	if c.Expression != "" {
		forms = append(forms, b.Expression(c.Expression))
	}
	if c.Field != "" || c.Is != "" || c.HasOperand() {
		forms = append(forms, b.Comparison(b.Subject(c.Comparison), c.Comparison))
	}
	differ := func(left, right Term) Term { return b.Call("xor", left, right) }
	for i, group := range [][]Condition{c.All, c.Any, c.Xor} {
		if len(group) > 0 {
			forms = append(forms, b.group(group, []func(left, right Term) Term{And, Or, differ}[i]))
		}
	}
	switch {
	case len(forms) != 1:
		return b.Fail("a condition needs exactly one of expression, field, all, any and xor")
	case c.Not:
		return b.Not(forms[0])
	}
	return forms[0]
}

func (b *Binder) group(conditions []Condition, join func(left, right Term) Term) Term {
	joined := b.Condition(conditions[0])
	for _, next := range conditions[1:] {
		joined = join(joined, b.Condition(next))
	}
	return joined
}

// HasOperand reports whether anything is given to test the field against.
func (c Comparison) HasOperand() bool { return c.Value != nil || c.Values != nil || c.Other != "" }

// Subject binds the field that a comparison tests.
func (b *Binder) Subject(c Comparison) Term {
	if c.Field == "" {
		return b.Fail("field is missing: the field to test")
	}
	return b.converted(b.Field(c.Field), c)
}

func (b *Binder) converted(field Term, c Comparison) Term {
	if c.As == nil {
		return field
	}
	if field.Field.Type == value.String {
		field.Field.Format = c.Format
	}
	return b.Convert(field, *c.As)
}

var numberOrDate = lazy.Regexp(`^\s*[-+]?\.?\d`)

// Comparison compiles the test of a subject.
func (b *Binder) Comparison(left Term, c Comparison) Term {
	op, negated := c.Is.Positive()
	wantsList, wantsNothing := op == operator.In, op == operator.Missing || op == operator.Present
	switch {
	case c.Is == "":
		return b.Fail("is is missing: the test of %s, such as = or in", c.Field)
	case wantsNothing && c.HasOperand():
		return b.Fail("%s takes no value, values or other", c.Is)
	case wantsList && (len(c.Values) == 0 || c.Value != nil || c.Other != ""):
		return b.Fail("%s takes values, a list that is not empty", c.Is)
	case !wantsList && !wantsNothing && (c.Values != nil || (c.Value == nil) == (c.Other == "")):
		return b.Fail("%s takes either value or other; to find null, use missing", c.Is)
	case op == operator.Missing:
		return b.IsNull(left)
	case op == operator.Present:
		return b.Not(b.IsNull(left))
	case negated:
		c.Is = op
		return b.Not(b.Comparison(left, c))
	case op == operator.In:
		items := make([]Term, len(c.Values))
		for i, text := range c.Values {
			items[i] = b.constant(text, left.Field, c)
		}
		return b.in(left, items)
	}
	test := op.TextTest()
	if test != nil {
		left = b.PlainText(left)
	}
	var right Term
	if c.Other != "" {
		right = b.converted(b.Field(c.Other), c)
	} else {
		right = b.constant(*c.Value, left.Field, c)
	}
	if test != nil {
		return b.testText(test, left, b.PlainText(right))
	}
	if c.Is.IsOrdering() && left.Field.Type == value.String && c.As == nil && c.Value != nil && numberOrDate().MatchString(*c.Value) {
		doubt := fmt.Sprintf("%s is text, in which 9 comes after 10, and is compared with %s", c.Field, value.Quote(*c.Value))
		if !b.Loose {
			return b.Fail("%s; set as to Integer, Number or Date, or to String if that order is meant", doubt)
		}
		b.Env.Log.Warn(doubt)
	}
	if trim := left.Field.Trim; b.Env.Conventions.LengthFormats && !trim.IsNone() && left.Field.Type == value.String &&
		right.Field.Type == value.String {
		right = Pure1(trim.Apply).Bind(b, right) // Kettle reads both sides by the left one's format
	}
	if b.Loose { // in Kettle, a sort decides this too
		return b.compare(c.Is, left, right, left.Field.TextOrder())
	}
	return b.Compare(c.Is, left, right)
}

// constant reads a text that is to be compared with a field.
func (b *Binder) constant(text string, with value.Field, c Comparison) Term {
	field := value.Field{Name: value.Quote(text), Type: *cmp.Or(c.ValueType, &with.Type), Format: c.Format}
	if field.TimeZone == "" {
		field.TimeZone, field.Holds = with.TimeZone, cmp.Or(field.Holds, with.Holds)
	}
	conventions := b.Env.Conventions
	one, err := batch.ParseOne(text, field, conventions)
	if err != nil && c.ValueType == nil && field.Type == value.Integer { // a bound of 0.5 is a fair one
		field.Type = value.BigNumber
		one, err = batch.ParseOne(text, field, conventions)
	}
	switch {
	case err != nil:
		return b.Fail("the value for %s: %w", with.Name, err)
	case conventions.EmptyIsNull, conventions.AreKettles() && c.Value != nil: // Kettle cannot save an empty value, only null
		one = batch.EmptyAsNull(one)
	case one.IsNull(0) && !b.Loose:
		return b.Fail("the value for %s is empty; give one, or use missing to find null", with.Name)
	}
	return constant(field, one)
}
