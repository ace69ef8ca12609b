// Package aggregate reduces groups of rows to values. Each value takes the rows of its group in their order, so the
// result is the same to the last bit at any batch size, worker count or budget.
package aggregate

import (
	"fmt"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/packed"
)

// Function names what is made of a group's values.
type Function string

// The functions.
const (
	Sum              Function = "sum"
	Average          Function = "average"
	Min              Function = "min"
	Max              Function = "max"
	Count            Function = "count"
	CountRows        Function = "count_rows"
	CountDistinct    Function = "count_distinct"
	First            Function = "first"
	Last             Function = "last"
	FirstRow         Function = "first_row"
	LastRow          Function = "last_row"
	Concat           Function = "concat"
	Median           Function = "median"
	Percentile       Function = "percentile"
	NearestRank      Function = "nearest_rank"
	Deviation        Function = "deviation"
	SampleDeviation  Function = "sample_deviation"
	RunningSum       Function = "running_sum"
	RunningAverage   Function = "running_average"
	RunningRowNumber Function = "row_number"
)

// Choices lists the functions.
func (Function) Choices() []string {
	return []string{
		"sum", "average", "min", "max", "count", "count_rows", "count_distinct", "first", "last", "first_row", "last_row",
		"concat", "median", "percentile", "nearest_rank", "deviation", "sample_deviation", "running_sum", "running_average",
		"row_number",
	}
}

// IsRunning reports whether f has a value of its own for each row of a group.
func (f Function) IsRunning() bool {
	return f == RunningSum || f == RunningAverage || f == RunningRowNumber
}

// CountsRows reports whether f needs no field.
func (f Function) CountsRows() bool { return f == CountRows || f == RunningRowNumber }

// Arguments are the settings that some functions take.
type Arguments struct {
	Separator string   `default:", " doc:"What concat puts between values."`
	Percent   *float64 `doc:"The share of the values, above 0 and up to 100, that lies below a percentile or nearest_rank."`
}

// Nulls are the settings that change what nulls give.
type Nulls struct {
	NullIsZero  bool `setting:"advanced" doc:"Gives 0 where a numeric result would be null."`
	NullIsLeast bool `setting:"advanced" doc:"Makes min null in a group that holds a null."`
}

// Measure is one outgoing field of a grouping.
type Measure struct {
	Field value.Field
	// Part limits the measure to the rows in one of the parts of Grouping.Split, counted from 1.
	Part int

	subject    packed.Reader
	running    bool
	start      func(*state) accumulator
	convert    batch.Converter
	nullIsZero bool
}

// accumulator works out one measure for groups that are numbered from 0.
type accumulator interface {
	// grow makes room for so many groups.
	grow(groups int)
	add(values batch.Column, groups []int) error
	// results is called after the last add, for each range of groups in turn.
	results(from, to int) (batch.Column, error)
}

// runner is an accumulator that can also tell each row the result so far.
type runner interface {
	run(values batch.Column, groups []int) (batch.Column, error)
}

// New binds a function to what it reads, which is nothing if it counts rows. The result has the name of the subject.
func New(env *engine.Env, function Function, subject packed.Reader, arguments Arguments, nulls Nulls) (m Measure, err error) {
	m = Measure{Field: value.NewField(subject.Field.Name, value.Number), subject: subject, running: function.IsRunning()}
	m.nullIsZero = nulls.NullIsZero
	if takes := function == Percentile || function == NearestRank; takes != (arguments.Percent != nil) {
		return m, fmt.Errorf("percent goes with percentile and nearest_rank, which need it; this is %s", function)
	}
	switch function {
	case Count, CountRows, RunningRowNumber:
		if function.CountsRows() {
			m.subject.Read = func(*batch.Batch) (batch.Column, error) { return nil, nil }
		}
		m.Field.Type = value.Integer
		m.start = func(*state) accumulator { return new(counter) }
	case CountDistinct:
		subject.Field.CompareExactly()
		m.Field.Type, m.start = value.Integer, func(s *state) accumulator { return newDistinct(s, subject.Field) }
	case Sum, Average, RunningSum, RunningAverage:
		if !subject.Field.Type.IsNumeric() {
			m.subject, err = subject.As(env, value.Number)
		}
		t, average := m.subject.Field.Type, function == Average || function == RunningAverage
		if t != value.Integer || !average {
			m.Field.Type = t
		}
		m.start = func(*state) accumulator { return newSum(t, average, env.Conventions.AreKettles()) }
	case Min, Max, First, Last, FirstRow, LastRow:
		m.Field = subject.Field
		m.start = func(s *state) accumulator { return newPick(s, subject.Field, function, nulls.NullIsLeast) }
	case Concat:
		m.subject, err = subject.As(env, value.String)
		m.subject = m.subject.SeeingEmpty()
		m.Field.Type = value.String
		givesEmpty := env.Conventions.EmptyIsNull || env.Conventions.AreKettles()
		m.start = func(s *state) accumulator { return newConcat(s, arguments.Separator, givesEmpty) }
	case Deviation, SampleDeviation:
		m.subject, err = subject.As(env, value.Number)
		m.start = func(*state) accumulator { return &deviation{sample: function == SampleDeviation} }
	case Median, Percentile, NearestRank:
		percent := 50.0
		if function != Median {
			if percent = *arguments.Percent; !(percent > 0 && percent <= 100) {
				return m, fmt.Errorf("percent is %g, and must be above 0 and at most 100", percent)
			}
		}
		m.subject, err = subject.As(env, value.Number)
		m.start = func(s *state) accumulator { return newPercentile(s, percent, function == NearestRank) }
	}
	return m, err
}

// Keep returns the measure that gives a field as it is in the first or the last row of each group.
func Keep(in value.Fields, index int, row Function) Measure {
	m, _ := New(nil, row, packed.Raw(in, index), Arguments{}, Nulls{}) // picking converts nothing, so it cannot fail
	return m
}

// Convert changes the type of the results. Text is read and written in the format that Field has so far.
func (m *Measure) Convert(env *engine.Env, to value.Type) (err error) {
	m.convert, err = batch.NewConverter(m.Field, to, env.Conventions)
	converted := value.NewField(m.Field.Name, to)
	converted.TakeJavaClass(m.Field)
	m.Field = converted
	return err
}

// finish makes the measure's column of what an accumulator gave.
func (m *Measure) finish(column batch.Column, err error) (batch.Column, error) {
	if err == nil && m.convert != nil {
		var faults []batch.Fault
		if column, faults = m.convert(column); faults != nil {
			err = faults[0].Err
		}
	}
	if err != nil {
		return nil, m.name(err)
	}
	if m.nullIsZero {
		switch c := column.(type) { // where a row is null, its value is already zero
		case *batch.Integers:
			return batch.Of(c.Values...), nil
		case *batch.Numbers:
			return batch.Of(c.Values...), nil
		case *batch.BigNumbers:
			return batch.Of(c.Values...), nil
		}
	}
	return column, nil
}

func (m *Measure) name(err error) error { return fmt.Errorf("field %q: %w", m.Field.Name, err) }

// grown adds zeros up to length n. It doubles the room, where append would copy a long slice at each quarter more.
func grown[T any](values []T, n int) []T {
	if n <= cap(values) {
		return values[:n]
	}
	longer := make([]T, n, max(n, 2*cap(values)))
	copy(longer, values)
	return longer
}

// collect makes a column of the groups' results, with null for those that have none.
func collect[T any](from, to int, result func(group int) (T, bool)) *batch.Vector[T] {
	out := batch.Of(make([]T, to-from)...)
	for i := range out.Values {
		var ok bool
		if out.Values[i], ok = result(from + i); !ok {
			out.SetNull(i)
		}
	}
	return out
}
