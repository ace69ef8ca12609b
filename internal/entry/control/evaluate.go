package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"gooseneck/internal/base/operator"
	"gooseneck/internal/base/value"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "evaluate", Title: "Evaluate", Category: "Conditions", Harmless: true,
		Doc: "Tests a variable, or a field of the first result row, and succeeds if the test holds.",
		Example: `
- evaluate: {variable: user.dir, is: '!=', value: /}`,
		New: func() engine.Entry { return new(evaluate) },
	})
	kettle.RegisterEntry("SIMPLE_EVAL", "evaluate", readSimpleEval)
}

type evaluate struct {
	Variable string `role:"verbatim" doc:"The name of the variable to test, or a text with references. One that is undefined stays as text."`
	Field    string `doc:"The field to test, in place of a variable."`
	Type     kind   `default:"text" doc:"How both sides are read."`
	Is       test   `default:"=" doc:"The test, one of the [operators](values.md#conditions). A variable is present if it is defined."`
	Value    string `role:"verbatim" doc:"What to compare with: a list with commas for in, the lower bound for between."`
	Max      string `doc:"The upper bound for between. Both bounds are included."`
	Format   string `default:"M/d/yy h:mm a" doc:"The mask of dates."`
}

type kind string

func (kind) Choices() []string { return []string{"text", "number", "date", "boolean"} }

// test is an operator that applies to a variable.
type test operator.Operator

func (test) Choices() []string {
	return operator.Names(operator.Common(), []operator.Operator{operator.Between})
}

func (t *test) UnmarshalText(text []byte) error { return operator.Read(t, text) }

func (t test) is(op operator.Operator) bool { return operator.Operator(t) == op }

func readSimpleEval(m *kettle.Map) {
	m.Cosmetic("fieldname", "variablename", "fieldtype", "mask", "comparevalue", "minvalue", "maxvalue",
		"successcondition", "successnumbercondition", "successbooleancondition", "successwhenvarset")
	if !strings.EqualFold(m.Get("valuetype"), "variable") {
		m.Text("field", "fieldname")
	} else {
		m.Text("variable", "variablename")
		if m.On("successwhenvarset") {
			m.Set("is", "present")
			return
		}
	}
	tests := map[string]string{
		"": "=", "equal": "=", "different": "!=", "inlist": "in", "notinlist": "not_in", "regexp": "matches_whole",
		"contains": "contains", "notcontains": "not_contains", "startswith": "starts_with", "notstatwith": "not_starts_with",
		"endswith": "ends_with", "notendwith": "not_ends_with", "between": "between",
		"smaller": "<", "smallequal": "<=", "greater": ">", "greaterequal": ">=",
	}
	m.Enum("type", "fieldtype", map[string]string{"string": "", "number": "number", "datetime": "date", "boolean": "boolean"})
	switch strings.ToLower(m.Get("fieldtype")) {
	case "boolean":
		m.TextOr("value", "successbooleancondition", "true")
		return
	case "datetime":
		m.Text("format", "mask")
		fallthrough
	case "number":
		m.Enum("is", "successnumbercondition", tests)
		if m.Get("successnumbercondition") == "between" {
			m.Text("value", "minvalue")
			m.Text("max", "maxvalue")
			return
		}
	default:
		m.Enum("is", "successcondition", tests)
	}
	m.Text("value", "comparevalue")
}

func (e *evaluate) Execute(ctx context.Context, env *engine.Env, previous *engine.Outcome) (bool, error) {
	if (e.Variable == "") == (e.Field == "") {
		return false, errors.New("give either a variable or a field to test")
	}
	expected, err := e.expandedValue(env.Vars)
	if err != nil {
		return false, err
	}
	expanded := *e
	expanded.Value = expected
	return expanded.decide(ctx, env, previous)
}

// expandedValue substitutes the variables in Value. One that is undefined stays as text, and so does \$[12] in a pattern.
func (e *evaluate) expandedValue(scope *vars.Scope) (string, error) {
	expander := vars.Expander{Scope: scope}
	expand := expander.Text
	if op, _ := operator.Operator(e.Is).Positive(); op == operator.MatchesWhole || op == operator.ContainsMatch {
		expand = expander.Pattern
	}
	text := expand(e.Value)
	if _, undefined := errors.AsType[*vars.UndefinedError](expander.Err()); undefined {
		return text, nil
	}
	return text, expander.Err()
}

func (e *evaluate) decide(ctx context.Context, env *engine.Env, previous *engine.Outcome) (bool, error) {
	if e.Field != "" {
		for row, err := range child.Each(previous.Rows, env.Conventions) {
			text, missing := row.Text(e.Field)
			if err = cmp.Or(err, missing); err != nil {
				return false, err
			}
			return e.holds(ctx, text, env.Conventions)
		}
		return false, errors.New("there is no result row to test")
	}
	reference := e.Variable
	if !vars.HasReference(reference) {
		reference = "${" + reference + "}"
	}
	_, defined := env.Vars.Get(strings.Trim(strings.TrimSpace(reference), "${}%"))
	text := env.Vars.ExpandMessage(reference)
	switch {
	case e.Is.is(operator.Present), e.Is.is(operator.Missing):
		return defined == e.Is.is(operator.Present), nil
	case e.Is.is(operator.Equal) && e.Type == "text" && e.Value == "" && !defined && text == reference:
		return true, nil
	}
	return e.holds(ctx, text, env.Conventions)
}

func (e *evaluate) holds(ctx context.Context, text string, conventions value.Conventions) (bool, error) {
	var faults []error
	compare := func(other string) int {
		order, err := e.compare(text, other, conventions)
		faults = append(faults, err)
		return order
	}
	op, negated := operator.Operator(e.Is).Positive()
	var holds bool
	switch {
	case op == operator.Between:
		low, high := compare(e.Value), compare(e.Max)
		holds = low >= 0 && high <= 0
	case op == operator.In:
		holds = slices.ContainsFunc(strings.Split(e.Value, ","), func(item string) bool { return compare(strings.TrimSpace(item)) == 0 })
	case op == operator.Missing, op == operator.Present:
		holds = (text != "") == (op == operator.Present)
	case op.TextTest() != nil:
		test, err := op.TextTest()(e.Value)
		if err != nil {
			return false, err
		}
		holds, err = test(ctx, text)
		faults = append(faults, err)
	default:
		holds = op.Holds(compare(e.Value))
	}
	return holds != negated, cmp.Or(faults...)
}

func (e *evaluate) compare(a, b string, conventions value.Conventions) (int, error) {
	switch e.Type {
	case "number":
		return compareAs(a, b, parseNumber, (*apd.Decimal).Cmp)
	case "date":
		dates, err := conventions.Instants(value.Date, value.Format{Mask: e.Format, Lenient: true})
		if err != nil {
			return 0, err
		}
		return compareAs(a, b, dates.Parse, value.Instant.Compare)
	case "boolean":
		return compareAs(a, b, value.ParseBoolean, func(x, y bool) int { return strings.Compare(fmt.Sprint(x), fmt.Sprint(y)) })
	}
	return value.CompareText(a, b), nil
}

func compareAs[T any](a, b string, parse func(string) (T, error), compare func(T, T) int) (int, error) {
	x, errA := parse(a)
	y, errB := parse(b)
	if err := cmp.Or(errA, errB); err != nil {
		return 0, err
	}
	return compare(x, y), nil
}

func parseNumber(text string) (*apd.Decimal, error) {
	number, _, err := apd.NewFromString(strings.TrimSpace(text))
	if err != nil || number.Form != apd.Finite {
		return nil, fmt.Errorf("%s is not a number", value.Quote(text))
	}
	return number, nil
}
