package jsondoc_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath"
	"pgregory.net/rapid"

	"gooseneck/internal/format/jsondoc"
)

func find(t interface{ Fatal(...any) }, text, path string, keepPlaces bool) (values []string) {
	var d jsondoc.Document
	p, err := jsondoc.Compile(path)
	if err = errors.Join(err, d.Parse(text)); err != nil {
		t.Fatal(err)
	}
	nodes, err := (&jsondoc.Finder{KeepPlaces: keepPlaces}).Find(context.Background(), nil, &d, jsondoc.Root, p)
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range nodes {
		if n == jsondoc.Missing {
			values = append(values, "-")
		} else {
			values = append(values, d.Text(n, jsondoc.Plain))
		}
	}
	return values
}

func TestPaths(t *testing.T) {
	const text = `{"z": 1, "F_65+": 12345678901234567890.10, "a b": "x]", "\u00e9": 1, "é": 2, "": 3,
		"list": [{"n": 1, "in": {"v": "p"}}, {"n": 2}, {"n": 3, "in": {"v": "q"}}]}`
	for path, want := range map[string]string{
		"z": "1", "$.F_65+": "12345678901234567890.10", "$..a b": "x] - - - - -", "$.é": "2", "$['']": "3",
		"$.list.[0]": `{"n":1,"in":{"v":"p"}}`, "$.list[-1].n": "3", "$.list[::-1].n": "3 2 1", "$.list[7].n": "",
		"$.list[*].in.v": "p - q", "$.gone[*].n": "", "$.list[?(@.n > $.z)].n": "2 3",
		"$..[?(@.n == 2)].n": "2", "$[?(@['a b'] == 'x]')].z": "1",
	} {
		if got := strings.Join(find(t, text, path, true), " "); got != want {
			t.Errorf("%s gives %q; want %q", path, got, want)
		}
	}
	for _, path := range []string{"$.", "$[", "$.a.length()", "$[?(@.a =~ /x/)]"} {
		if _, err := jsondoc.Compile(path); err == nil {
			t.Errorf("%s was accepted", path)
		}
	}
}

func TestPathsSelectWhatTheLibraryDoes(t *testing.T) {
	names := rapid.SampledFrom([]string{"a", "b", "\"/"})
	var values func(depth int) *rapid.Generator[any]
	values = func(depth int) *rapid.Generator[any] {
		if depth == 0 {
			return rapid.IntRange(0, 99).AsAny()
		}
		inner := values(depth - 1)
		return rapid.OneOf(inner, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOf(names, inner).AsAny())
	}
	segments := rapid.SampledFrom([]string{".a", "..b", "[*]", "..*", "[0]", "[-1]", "[1:]", "[0,'a']", `['"/']`, "..[1]"})
	rapid.Check(t, func(t *rapid.T) {
		text, _ := json.MarshalIndent(values(4).Draw(t, "value"), "", " ")
		path := "$" + strings.Join(rapid.SliceOfN(segments, 0, 3).Draw(t, "path"), "")
		var decoded any
		_ = json.Unmarshal(text, &decoded)
		var want []string
		for _, v := range jsonpath.MustParse(path).Select(decoded) {
			compact, _ := json.Marshal(v)
			want = append(want, string(compact))
		}
		got := find(t, string(text), path, false)
		slices.Sort(got) // the library has no order for an object's members
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Fatalf("got %q; want %q", got, want)
		}
	})
}

// FuzzPaths checks that a text is taken just if it is JSON, and that no path crashes on it.
func FuzzPaths(f *testing.F) {
	f.Add(`{"a": [1, {"b\u0041": "x", "": null}], "c": -2.5e3}`, "$..a[?(@.bA == $.c)][0,'b'][-1:0:-1].*")
	f.Add(`[[], {}]`, "[*].a.b")
	f.Fuzz(func(t *testing.T, text, path string) {
		var d jsondoc.Document
		err := d.Parse(text)
		if valid := jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)); valid != (err == nil) {
			t.Fatalf("valid is %t, and the error is %v", valid, err)
		}
		p, pathErr := jsondoc.Compile(path)
		if err != nil || pathErr != nil || len(path) > 60 { // each segment can multiply what is found
			return
		}
		nodes, err := (&jsondoc.Finder{KeepPlaces: true}).Find(t.Context(), nil, &d, jsondoc.Root, p)
		if err != nil {
			return // the path is too much work
		}
		for _, n := range nodes {
			if n != jsondoc.Missing && d.IsArray(n) && !json.Valid([]byte(d.Text(n, jsondoc.Java))) {
				t.Errorf("%s is not JSON", d.Text(n, jsondoc.Java))
			}
		}
	})
}

func TestAFilterRefusesAnIntegerThatItWouldRound(t *testing.T) {
	for path, isRefused := range map[string]bool{
		"$[?(@.id==9007199254740993)]": true, "$[?@.id > -9007199254740993]": true,
		"$[?(@.id==9007199254740991)]": false, "$[?(@.id=='9007199254740993')]": false, "$[?@.x < 0.9007199254740993]": false,
	} {
		if _, err := jsondoc.Compile(path); (err != nil) != isRefused {
			t.Errorf("%s: %v", path, err)
		}
	}
}
