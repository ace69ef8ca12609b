package xmldoc

import (
	"fmt"
	"strings"
	"testing"
)

// FuzzShortCuts checks that a path finds from every node what the library alone does.
func FuzzShortCuts(f *testing.F) {
	const document = `<a xmlns:x="u" n="1"><b/><b n="2" x:n="3">t<c>4</c></b><!--c--><x:b><b><c/></b></x:b></a>`
	for _, path := range []string{".", "b", "b/c", "b/@n", "@x:n", "../@n", "../../b", "/a/x:b/b", "./c", "@xmlns:x",
		"@n/b", "/..", "c | @n", ".//b[1]", "*[last()]", "c | /a/b", "c | ../b"} {
		f.Add(document, path)
	}
	f.Fuzz(func(t *testing.T, document, text string) {
		path, err := Compile(text)
		if err != nil || !path.isPlain && !path.staysInside {
			return
		}
		all, _ := Compile("//node() | //@*")
		_ = Read(strings.NewReader(document), Options{MaxHeld: 1 << 20}, func(root *Node) error { // a bad document has no nodes to try
			return all.Each(t.Context(), root, func(at *Node) error {
				got, _ := path.Evaluate(t.Context(), root, at)
				if want, err := (&Path{expr: path.expr}).Evaluate(t.Context(), root, at); got != want &&
					fmt.Sprint(got, want) != "NaN NaN" {
					t.Errorf("from %s, got %v; want %v, %v", at.Markup(), got, want, err)
				}
				return nil
			})
		})
	})
}

func TestASearchEndsAtItsLimit(t *testing.T) {
	defer func(usual int64) { spareMoves = usual }(spareMoves)
	spareMoves = 1000
	document := strings.Repeat("<a>", 900) + strings.Repeat("</a>", 900)
	for text, want := range map[string]error{"count(//a)": nil, "count(//a[.//a[.//b]])": errTooMuchWork} {
		path, _ := Compile(text)
		err := Read(strings.NewReader(document), Options{MaxHeld: 1 << 20}, func(root *Node) error {
			_, err := path.Evaluate(t.Context(), root, root)
			return err
		})
		if (err == nil) != (want == nil) || err != nil && !strings.Contains(err.Error(), want.Error()) {
			t.Errorf("%s gave the error %v; want %v", text, err, want)
		}
	}
}
