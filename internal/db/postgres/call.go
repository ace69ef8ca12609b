package postgres

import (
	"context"
	"fmt"
	"strings"

	"gooseneck/internal/db"
)

// PlanCall asks the catalogue which kind of routine it is, since a function is also called for its out arguments alone.
func (s *session) PlanCall(ctx context.Context, call db.Call) ([]db.CallStatement, error) {
	procedures, err := db.Texts(ctx, s, "SELECT 1 FROM pg_proc WHERE prokind = 'p' AND oid = to_regproc($1)", call.Name)
	if err != nil {
		return nil, err
	}
	isProcedure := procedures != nil
	statement := db.CallStatement{Returns: call.IsFunction}
	var list []string
	for _, direction := range call.Arguments {
		if direction != db.In {
			statement.Returns = true
		}
		if direction != db.Out {
			list = append(list, marker(len(statement.Inputs)))
			statement.Inputs = append(statement.Inputs, len(statement.Inputs))
		} else if isProcedure { // a function's out arguments are left out of its call
			list = append(list, "NULL")
		}
	}
	format := "SELECT * FROM %s(%s)"
	if isProcedure {
		format = "CALL %s(%s)"
	}
	statement.SQL = fmt.Sprintf(format, call.Name, strings.Join(list, ", "))
	return []db.CallStatement{statement}, nil
}
