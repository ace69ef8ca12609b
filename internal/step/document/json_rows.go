package document

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/jsondoc"
)

// jsonRows is the settings that say how a row looks as JSON.
type jsonRows struct {
	Fields   []member         `doc:"The fields to write, in order. The default is all."`
	Key      *string          `doc:"Puts each array into an object, under this name."`
	Pairs    bool             `setting:"advanced" doc:"Makes each field an object of its own."`
	Spelling jsondoc.Spelling `setting:"advanced" default:"plain" doc:"With java, numbers and escapes are as Kettle's libraries write them."`

	nests bool // see jsonOutput.Nested
}

type member struct {
	Name string `setting:"required,short" role:"field" doc:"The field to write."`
	As   string `doc:"The member's name. The default is the field's."`

	ref      batch.Ref
	format   batch.Formatter
	isNested bool   // its values are JSON, and are written as they are
	before   []byte // all that comes before its value
}

func (j *jsonRows) bind(env *engine.Env, in value.Fields) (err error) {
	if len(j.Fields) == 0 {
		for _, field := range in {
			j.Fields = append(j.Fields, member{Name: field.Name})
		}
	}
	taken := map[string]bool{}
	for i := range j.Fields {
		m := &j.Fields[i]
		if m.As = cmp.Or(m.As, m.Name); taken[m.As] && !j.Pairs {
			return fmt.Errorf("two fields would be the member %q; name one otherwise with as", m.As)
		}
		taken[m.As] = true
		if m.ref, err = env.Field(in, m.Name); err != nil {
			return err
		}
		field, conventions := m.ref.Field, env.Conventions
		m.isNested = j.nests && field.Declared != nil && field.Declared.Class == value.ClassJSON
		if field.Type.IsNumeric() || field.Type == value.Boolean {
			field = value.NewField(m.Name, field.Type)
			conventions = value.Conventions{}
		}
		if m.format, err = batch.NewFormatter(field, conventions); err != nil {
			return fmt.Errorf("field %q: %w", m.Name, err)
		}
		if field.Type == value.Binary && conventions.SpellsBytes(field.Format) {
			m.format = batch.HexFormatter()
		}
		if i > 0 && j.Pairs {
			m.before = []byte("},{")
		} else if i > 0 {
			m.before = []byte(",")
		}
		m.before = append(j.Spelling.AppendString(m.before, m.As), ':')
	}
	return nil
}

func (j *jsonRows) array() frame {
	if j.Key == nil {
		return frame{head: "[", between: ",", tail: "]"}
	}
	return frame{head: "{" + string(j.Spelling.AppendString(nil, *j.Key)) + ":[", between: ",", tail: "]}"}
}

func (j *jsonRows) format(rows *batch.Batch) (*batch.Strings, error) {
	columns := make([]batch.Column, len(j.Fields))
	for i, m := range j.Fields {
		var err error
		if columns[i], err = m.ref.Read(rows); err != nil {
			return nil, err
		}
		columns[i] = batch.BlankAsEmpty(columns[i])
		if t := m.ref.Field.Type; t != value.Number && t != value.BigNumber && t != value.Binary {
			columns[i] = m.format.Texts(columns[i])
		}
	}
	var objects batch.TextBuilder
	var object []byte
	for row := range rows.Len {
		object = append(object[:0], '{')
		for i := range j.Fields {
			m := &j.Fields[i]
			var err error
			if object, err = j.appendValue(append(object, m.before...), m, columns[i], row); err != nil {
				return nil, rows.Locate(row, fmt.Errorf("field %q: %w", m.Name, err))
			}
		}
		object = append(object, '}')
		objects.Append(object)
	}
	return objects.Column(), nil
}

func (j *jsonRows) appendValue(dst []byte, m *member, column batch.Column, row int) ([]byte, error) {
	t := m.ref.Field.Type
	if column.IsNull(row) {
		return append(dst, "null"...), nil
	} else if t == value.Number {
		v := column.(*batch.Numbers).Values[row]
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, fmt.Errorf("JSON cannot hold %g; make it null first", v)
		}
		return j.Spelling.AppendNumber(dst, v), nil
	}
	if t == value.BigNumber {
		if v := &column.(*batch.BigNumbers).Values[row]; v.Form != apd.Finite {
			return nil, fmt.Errorf("JSON cannot hold %s; make it null first", v)
		}
		return m.format(column)(dst, row), nil
	}
	text := column.(*batch.Strings).Values[row]
	if t == value.Binary {
		text = string(m.format(column)(nil, row))
	}
	switch {
	case t.IsNumeric() || t == value.Boolean:
		return append(dst, text...), nil
	case !utf8.ValidString(text):
		return nil, errors.New("JSON cannot hold bytes that are not text; encode them first")
	case m.isNested:
		if nested, ok := appendNested(dst, text); ok {
			return nested, nil
		}
	}
	return j.Spelling.AppendString(dst, text), nil
}

// appendNested writes JSON on one line.
func appendNested(dst []byte, text string) (_ []byte, ok bool) {
	out := bytes.NewBuffer(dst)
	err := json.Compact(out, []byte(text))
	if string(out.Bytes()[len(dst):]) == "null" {
		return append(dst, jsondoc.OwnNull...), true
	}
	return out.Bytes(), err == nil
}

// blocks gathers rows into arrays. A full one is added to its last row, and what is left at the end to a row of nulls.
type blocks struct {
	frame
	size, count int
	text        []byte
	nulls       *batch.Batch
}

func (b *blocks) add(f formatted) *batch.Batch {
	var arrays batch.TextBuilder
	var lasts []int
	for row, object := range f.texts.Values {
		b.count++
		if b.count == 1 {
			b.text = append(b.text[:0], b.head...)
		} else {
			b.text = append(b.text, b.between...)
		}
		b.text = append(b.text, object...)
		if b.count == b.size {
			arrays.Append(append(b.text, b.tail...))
			lasts, b.count = append(lasts, row), 0
		}
	}
	if b.nulls == nil {
		b.nulls = batch.New(f.rows.Len, f.rows.Columns...).Take([]int{-1})
	}
	return f.rows.Take(lasts).Append(arrays.Column())
}

// rest may return nil.
func (b *blocks) rest() *batch.Batch {
	if b.count == 0 {
		return nil
	}
	return b.nulls.Append(batch.Of(string(b.text) + b.tail))
}
