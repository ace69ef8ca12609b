package mysql

import (
	"context"
	"fmt"
	"strings"

	"gooseneck/internal/db"
)

// PlanCall passes a procedure's out and inout arguments in session variables, and then reads those.
func (s *session) PlanCall(ctx context.Context, call db.Call) ([]db.CallStatement, error) {
	if call.IsFunction {
		return s.Defaults.PlanCall(ctx, call)
	}
	var statements []db.CallStatement
	var invocation db.CallStatement
	var list, variables []string
	input := 0
	for _, direction := range call.Arguments {
		if direction == db.In {
			list = append(list, "?")
			invocation.Inputs = append(invocation.Inputs, input)
			input++
			continue
		}
		variable := fmt.Sprint("@gooseneck", len(variables))
		list = append(list, variable)
		variables = append(variables, variable)
		if direction == db.InOut {
			statements = append(statements, db.CallStatement{SQL: "SET " + variable + " = ?", Inputs: []int{input}})
			input++
		}
	}
	invocation.SQL = "CALL " + call.Name + "(" + strings.Join(list, ", ") + ")"
	statements = append(statements, invocation)
	if variables != nil {
		statements = append(statements, db.CallStatement{SQL: "SELECT " + strings.Join(variables, ", "), Returns: true})
	}
	return statements, nil
}
