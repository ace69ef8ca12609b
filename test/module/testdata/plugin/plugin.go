// Package plugin adds two steps and an entry to Gooseneck from a module of its own.
package plugin

import (
	"context"
	"fmt"
	"strings"

	"gooseneck"
)

func init() {
	gooseneck.Register(gooseneck.Spec{
		Type: "countdown", Title: "Countdown", Source: true, New: func() gooseneck.Step { return new(countdown) },
	})
	gooseneck.Register(gooseneck.Spec{Type: "stars", Title: "Stars", Rejects: true, New: func() gooseneck.Step { return new(stars) }})
	gooseneck.RegisterEntry(gooseneck.EntrySpec{Type: "is_even", Title: "Is even", New: func() gooseneck.Entry { return new(isEven) }})
}

// countdown is a Runner that makes rows.
type countdown struct {
	From int64 `setting:"required,short" doc:"The first number."`
}

func (*countdown) Bind(*gooseneck.Env, gooseneck.Fields) (gooseneck.Fields, error) {
	return gooseneck.Fields{gooseneck.NewField("n", gooseneck.Integer)}, nil
}

func (s *countdown) Run(ctx context.Context, port *gooseneck.Port) error {
	var numbers gooseneck.Vector[int64]
	for n := s.From; n >= 0; n-- {
		numbers.Append(n)
	}
	return port.Emit(ctx, gooseneck.NewBatch(numbers.Len(), &numbers))
}

// stars is a Mapper that rejects some rows.
type stars struct {
	Field string `setting:"required,short" role:"field" doc:"How many stars to draw."`

	count gooseneck.Ref
}

func (s *stars) Bind(env *gooseneck.Env, in gooseneck.Fields) (_ gooseneck.Fields, err error) {
	s.count, err = env.Field(in, s.Field)
	if err != nil {
		return nil, err
	}
	if s.count.Field.Type != gooseneck.Integer {
		return nil, fmt.Errorf("field %q is not an Integer", s.Field)
	}
	return in.With(gooseneck.NewField("stars", gooseneck.String)), nil
}

func (s *stars) Map(_ context.Context, in *gooseneck.Batch) (gooseneck.Mapped, error) {
	column, err := s.count.Read(in)
	if err != nil {
		return gooseneck.Mapped{}, err
	}
	var drawn gooseneck.Vector[string]
	var rejected []gooseneck.Rejection
	for row, n := range column.(*gooseneck.Vector[int64]).Values {
		if n < 1 || n > 5 {
			rejected = append(rejected, gooseneck.Rejection{Row: row, Message: fmt.Sprintf("%d is not from 1 to 5", n)})
			n = 0
		}
		drawn.Append(strings.Repeat("*", int(n)))
	}
	return gooseneck.Rejecting(in.Append(&drawn), rejected), nil
}

// isEven is an entry whose answer picks the hop to follow.
type isEven struct {
	Number int64 `setting:"required,short" doc:"The number to test."`
}

func (e *isEven) Execute(context.Context, *gooseneck.Env, *gooseneck.Outcome) (bool, error) {
	return e.Number%2 == 0, nil
}
