package db

// Call describes a call of a stored procedure or function.
type Call struct {
	Name       string // SQL
	Arguments  []Direction
	IsFunction bool // the caller wants its result
}

// Direction says whether an argument's value goes to a procedure, comes back from it, or both.
type Direction string

// The directions.
const (
	In    Direction = "in"
	Out   Direction = "out"
	InOut Direction = "inout"
)

// Choices lists the directions as settings name them.
func (Direction) Choices() []string { return []string{string(In), string(Out), string(InOut)} }

// CallStatement is one of the statements that make a call.
type CallStatement struct {
	SQL string
	// Inputs has an item for each marker: the place of its value among the call's In and InOut arguments.
	Inputs []int
	// Returns means that the first row holds the function's result, if any, and then the Out and InOut arguments.
	Returns bool
}
