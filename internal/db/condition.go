package db

import "gooseneck/internal/base/operator"

// Condition compares a column with a key.
type Condition string

// The conditions that need special treatment. The others stand between the column and one value.
const (
	Equal     Condition = "="
	Like      Condition = "like"
	NotLike   Condition = "not like"
	Between   Condition = "between"
	IsNull    Condition = "is null"
	IsNotNull Condition = "is not null"
)

// conditions gives the SQL of each operator that a database can apply.
var conditions = map[operator.Operator]Condition{
	"=": Equal, "!=": "<>", "<": "<", "<=": "<=", ">": ">", ">=": ">=", "like": Like, "not_like": NotLike,
	operator.Between: Between, operator.Missing: IsNull, operator.Present: IsNotNull,
}

// Choices lists the operators as settings name them.
func (Condition) Choices() []string {
	return operator.Names(operator.Orders(), []operator.Operator{operator.Between, operator.Missing, operator.Present, "like", "not_like"})
}

// UnmarshalText reads any spelling of an operator, and keeps SQL's.
func (c *Condition) UnmarshalText(text []byte) error {
	if len(text) == 0 { // a stored key may have none
		*c = ""
		return nil
	}
	var name Condition
	err := operator.Read(&name, text)
	*c = conditions[operator.Operator(name)]
	return err
}

// Name gives the operator as settings name it.
func (c Condition) Name() string {
	var name Condition
	_ = operator.Read(&name, []byte(c)) // every condition is a spelling of its operator
	return string(name)
}

// Values returns how many values the condition takes.
func (c Condition) Values() int {
	switch c {
	case IsNull, IsNotNull:
		return 0
	case Between:
		return 2
	}
	return 1
}

// EqualOrNull is Equal, except that a null key matches NULL. It is for keys that are given as rows, which can hold one.
const EqualOrNull Condition = "= or null"
