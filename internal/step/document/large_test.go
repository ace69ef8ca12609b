package document

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/jsondoc"
	"gooseneck/internal/format/xmldoc"
	"gooseneck/internal/kit/source"
)

func noting(rows *[]string) addRow {
	return func(cells []batch.Cell, line int64) error {
		*rows = append(*rows, fmt.Sprint(line, cells))
		return nil
	}
}

func textColumn(name string) source.Column {
	return source.Column{Field: value.NewField(name, value.String)}
}

func pick(t *rapid.T, from ...string) string { return rapid.SampledFrom(from).Draw(t, "choice") }

func someJSON(t *rapid.T, depth int) string {
	gap := pick(t, "", "", "\n", " ")
	if depth == 0 {
		return gap + pick(t, "1", "2", "null", `"x,]"`, "{}", "[]")
	}
	parts := make([]string, rapid.IntRange(0, 5).Draw(t, "size"))
	isObject := rapid.Bool().Draw(t, "object")
	for i := range parts {
		parts[i] = someJSON(t, rapid.IntRange(0, depth-1).Draw(t, "depth"))
		if isObject {
			parts[i] = pick(t, `"a":`, `"b":`, `"\u0061":`) + parts[i]
		}
	}
	if isObject {
		return gap + "{" + strings.Join(parts, gap+",") + "}"
	}
	return gap + "[" + strings.Join(parts, gap+",") + gap + "]"
}

func TestJSONInPartsGivesTheRowsOfTheWhole(t *testing.T) {
	divided := 0
	rapid.Check(t, func(t *rapid.T) {
		items := make([]string, rapid.IntRange(0, 9).Draw(t, "items"))
		for i := range items {
			items[i] = someJSON(t, 2)
		}
		array := "[" + strings.Join(items, ",") + "]"
		other := someJSON(t, 2)
		texts := []string{"\n" + array, "\n{\"b\":" + other + ",\n\"a\":" + array + "}", `{"a":` + array + `,"a":` + other + "}"}
		for _, c := range [][]string{
			{"", "", ""}, {"$[*]", "a", "b[*]"}, {"$.a[*].b", "a", "@"}, {"$.a[?(@.a)]", "a", "..b"}, {"$.a.*..a", "@", ""},
			{"", "$.a[*].a", "$.a[*].b.a"}, {"", "$[*].a", "$[*].b[0]"}, {"", "$.a[*]", "$.a[*].a"},
		} {
			j := &jsonPaths{Loop: c[0], NullRows: nullRows(pick(t, "keep", "lone")), Spelling: jsondoc.Plain}
			j.Fields = []jsonField{{Column: textColumn("a"), Path: c[1]}, {Column: textColumn("b"), Path: c[2]}}
			if _, err := j.compile(new(engine.Env)); err != nil || j.array() == nil {
				t.Fatalf("%q cannot be read in parts: %v", c, err)
			}
			for _, text := range texts {
				division, err := jsondoc.Divide(strings.NewReader(text), *j.array(), 1)
				if err != nil {
					continue
				}
				divided++
				var got, want []string
				wantErr := j.newReader().read(context.Background(), text, noting(&want))
				for part, unread := range division.Parts(strings.NewReader(text)) {
					if err = cmp.Or(unread, j.newReader().readPart(context.Background(), part, noting(&got))); err != nil {
						break
					}
				}
				if !slices.Equal(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
					t.Fatalf("%q in %s gives\n%q, %v; want\n%q, %v", c, text, got, err, want, wantErr)
				}
			}
		}
	})
	if divided == 0 {
		t.Error("no document was divided")
	}
}

func someXML(t *rapid.T, depth int) string {
	name := pick(t, "a", "a", "a", "b", "p:a")
	text := "<" + name + pick(t, "", ` n="1"`, ` n="2"`) + ">"
	for range rapid.IntRange(0, depth*2).Draw(t, "size") {
		text += pick(t, "", "\n", "x", "<!--c-->") + someXML(t, depth-1)
	}
	return text + pick(t, "", "y") + "</" + name + ">"
}

func TestXMLInPartsGivesTheRowsOfTheWhole(t *testing.T) {
	streamed := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		text := `<r xmlns:p="urn:p" n="0">` + someXML(t, 3) + someXML(t, 3) + "</r>"
		for _, path := range []string{
			".", "a", "@n", "../@n", "../../@n", "../b", "..", "../../b/@n", "/r/b", "count(a)", "a[last()]", "last()", "position()",
			"following-sibling::a", ".//b | a", "count(//a)", "concat(a, /r/b)", "name(..)", "p:a",
		} {
			x := &xmlPaths{Loop: pick(t, "/r/a", "/r/a/a", "/r/a/p:a", "/r/a/a/b", "/r/a/@n", "/r/a[2]")}
			x.Fields = []xmlField{{Column: textColumn("f"), Path: path, Markup: rapid.Bool().Draw(t, "markup")}}
			if _, err := x.compile(new(engine.Env)); err != nil {
				t.Fatal(err)
			}
			reader, _ := x.newReader()
			streamAt := xmldoc.StreamAt(reader.loop, reader.paths)
			streamed[streamAt != nil]++
			var got, want []string
			wantErr := reader.read(context.Background(), strings.NewReader(text), xmldoc.Options{}, noting(&want))
			options := xmldoc.Options{StreamAt: streamAt, DropOthers: streamAt != nil}
			err := reader.read(context.Background(), strings.NewReader(text), options, noting(&got))
			if !slices.Equal(got, want) || err != nil || wantErr != nil {
				t.Fatalf("%s and %s in %s give\n%q, %v; want\n%q, %v", x.Loop, path, text, got, err, want, wantErr)
			}
		}
	})
	if len(streamed) < 2 {
		t.Errorf("streamed: %v", streamed)
	}
}
