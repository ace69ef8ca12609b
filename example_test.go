package gooseneck_test

import (
	"context"
	"fmt"
	"log"

	"gooseneck"
)

func Example() {
	file, err := gooseneck.Load("testdata/count.yaml")
	if err != nil {
		log.Fatal(err)
	}
	result, err := file.Run(context.Background(), gooseneck.Options{Params: map[string]string{"ROWS": "10"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range result.Steps[:3] {
		fmt.Println(step.Step, step.Written)
	}
	// Output:
	// numbers 10
	// counter 10
	// even 5
}

// byteLength adds the length of a text in bytes.
type byteLength struct {
	Field string `setting:"required,short" role:"field" doc:"The text to measure."`

	text gooseneck.Ref
}

func (s *byteLength) Bind(env *gooseneck.Env, in gooseneck.Fields) (_ gooseneck.Fields, err error) {
	s.text, err = env.Field(in, s.Field)
	if err != nil {
		return nil, err
	}
	if s.text.Field.Type != gooseneck.String {
		return nil, fmt.Errorf("field %q is not a String", s.Field)
	}
	return in.With(gooseneck.NewField("length", gooseneck.Integer)), nil
}

func (s *byteLength) Map(_ context.Context, in *gooseneck.Batch) (gooseneck.Mapped, error) {
	column, err := s.text.Read(in)
	if err != nil {
		return gooseneck.Mapped{}, err
	}
	texts := column.(*gooseneck.Vector[string])
	lengths := &gooseneck.Vector[int64]{Values: make([]int64, in.Len), Nulls: texts.Nulls}
	for row, text := range texts.Values {
		lengths.Values[row] = int64(len(text))
	}
	return gooseneck.Mapped{Rows: in.Append(lengths)}, nil
}

func ExampleRegister() {
	gooseneck.Register(gooseneck.Spec{Type: "byte_length", Title: "Byte length", New: func() gooseneck.Step { return new(byteLength) }})

	file, err := gooseneck.Load("testdata/measure.yaml")
	if err != nil {
		log.Fatal(err)
	}
	_, err = file.Run(context.Background(), gooseneck.Options{
		Params: map[string]string{"NAME": "Zoë"},
		Rows: func(step string, fields gooseneck.Fields, rows *gooseneck.Batch) {
			if step == "byte_length" {
				fmt.Println(fields[1].Name, rows.Columns[1].Value(0))
			}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: length 4
}
